//! Handlers write for the newest revision. This takes out what an older one lacks.

use mcp_proctor_scenarios::Revision::{self, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};

/// Members, each with the revision that brought it.
type Additions = [(&'static str, Revision)];

const ENTRY: &Additions = &[("title", V2025_06_18), ("_meta", V2025_06_18), ("icons", V2025_11_25)];
const TOOL: &Additions = &[("annotations", V2025_03_26), ("outputSchema", V2025_06_18), ("execution", V2025_11_25)];
const RESULT: &Additions = &[
    ("structuredContent", V2025_06_18),
    ("resultType", V2026_07_28),
    ("ttlMs", V2026_07_28),
    ("cacheScope", V2026_07_28),
];

fn strip(value: &mut Value, additions: &Additions, revision: Revision) {
    let Some(members) = value.as_object_mut() else { return };
    for (name, _) in additions.iter().filter(|(_, since)| revision < *since) {
        members.shift_remove(*name);
    }
}

fn items<'a>(value: &'a mut Value, member: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.get_mut(member).and_then(Value::as_array_mut).into_iter().flatten()
}

pub(super) fn result(result: &mut Value, revision: Revision) {
    if !revision.has_core_tasks() {
        items(result, "tools").filter_map(Value::as_object_mut).for_each(|tool| drop(tool.shift_remove("execution")));
    }
    if revision.is_modern() {
        return;
    }
    strip(result, RESULT, revision);
    if revision >= V2025_11_25 {
        return;
    }
    for listing in Listing::ALL {
        items(result, listing.member()).for_each(|entry| described(entry, revision));
    }
    items(result, "tools").for_each(|tool| strip(tool, TOOL, revision));
    items(result, "contents").for_each(|contents| strip(contents, ENTRY, revision));
    items(result, "content").for_each(|block| content(block, revision));
    items(result, "messages")
        .filter_map(|message| message.get_mut("content"))
        .for_each(|block| content(block, revision));
}

fn described(entry: &mut Value, revision: Revision) {
    strip(entry, ENTRY, revision);
    items(entry, "arguments").for_each(|argument| strip(argument, ENTRY, revision));
    if let Some(annotations) = entry.get_mut("annotations") {
        strip(annotations, &[("lastModified", V2025_06_18)], revision);
    }
}

fn content(block: &mut Value, revision: Revision) {
    let text = match block["type"].as_str() {
        Some("audio") if revision < V2025_03_26 => "A sound, which this revision cannot carry.".into(),
        Some("resource_link") if revision < V2025_06_18 => block["uri"].clone(),
        _ => return described(block, revision),
    };
    *block = json!({"type": "text", "text": text});
}

pub(super) fn progress(params: &mut Value, revision: Revision) {
    strip(params, &[("message", V2025_03_26)], revision);
}

/// The parameters of a request for input.
pub(super) fn question(params: &mut Value, revision: Revision) {
    strip(params, &[("mode", V2025_11_25)], revision);
    if let Some(members) = params.as_object_mut().filter(|_| revision.is_modern()) {
        members.shift_remove("elicitationId");
    }
}
