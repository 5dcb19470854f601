//! Methods write their messages for the newest revision. This module takes out what the client's revision lacks.

use mcp_proctor_scenarios::Revision::{self, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};

/// Names of members, each with the revision that added it.
type Additions = [(&'static str, Revision)];

const ENTRY: &Additions = &[("title", V2025_06_18), ("_meta", V2025_06_18), ("icons", V2025_11_25)];
const TOOL: &Additions = &[("annotations", V2025_03_26), ("outputSchema", V2025_06_18), ("execution", V2025_11_25)];
const RESULT: &Additions = &[
    ("structuredContent", V2025_06_18),
    ("resultType", V2026_07_28),
    ("ttlMs", V2026_07_28),
    ("cacheScope", V2026_07_28),
];

/// Removes the members that were added after `revision`.
fn strip(value: &mut Value, additions: &Additions, revision: Revision) {
    let Some(members) = value.as_object_mut() else { return };
    for (name, added_in) in additions {
        if revision < *added_in {
            members.shift_remove(*name);
        }
    }
}

fn remove(value: &mut Value, member: &str) {
    if let Some(members) = value.as_object_mut() {
        members.shift_remove(member);
    }
}

/// The items of the array under `member`, or none if there is no such array.
fn items<'a>(value: &'a mut Value, member: &str) -> &'a mut [Value] {
    match value.get_mut(member) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}

/// The result of any method.
pub(super) fn result(result: &mut Value, revision: Revision) {
    if !revision.has_core_tasks() {
        for tool in items(result, "tools") {
            remove(tool, "execution");
        }
    }
    if revision.is_modern() {
        return;
    }
    strip(result, RESULT, revision);
    // Nothing inside a result was added after 2025-11-25.
    if revision >= V2025_11_25 {
        return;
    }
    for listing in Listing::ALL {
        for entry in items(result, listing.member()) {
            entry_or_block(entry, revision);
        }
    }
    for tool in items(result, "tools") {
        strip(tool, TOOL, revision);
    }
    for contents in items(result, "contents") {
        strip(contents, ENTRY, revision);
    }
    for block in items(result, "content") {
        content_block(block, revision);
    }
    for message in items(result, "messages") {
        if let Some(block) = message.get_mut("content") {
            content_block(block, revision);
        }
    }
}

/// The members that list entries and content blocks have in common.
fn entry_or_block(entry: &mut Value, revision: Revision) {
    strip(entry, ENTRY, revision);
    for argument in items(entry, "arguments") {
        strip(argument, ENTRY, revision);
    }
    if let Some(annotations) = entry.get_mut("annotations") {
        strip(annotations, &[("lastModified", V2025_06_18)], revision);
    }
}

/// A block of a type that `revision` lacks becomes text.
fn content_block(block: &mut Value, revision: Revision) {
    let text = match block["type"].as_str() {
        Some("audio") if revision < V2025_03_26 => "A sound, which this revision cannot carry.".into(),
        Some("resource_link") if revision < V2025_06_18 => block["uri"].clone(),
        _ => return entry_or_block(block, revision),
    };
    *block = json!({"type": "text", "text": text});
}

/// The parameters of a progress notification.
pub(super) fn progress(params: &mut Value, revision: Revision) {
    strip(params, &[("message", V2025_03_26)], revision);
}

/// The parameters of a request for input.
pub(super) fn question(params: &mut Value, revision: Revision) {
    strip(params, &[("mode", V2025_11_25)], revision);
    if revision.is_modern() {
        remove(params, "elicitationId");
    }
}
