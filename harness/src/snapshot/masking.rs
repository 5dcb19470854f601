//! Takes secrets out of a snapshot that is to be saved, and lets a saved one be compared in spite of that.

use std::sync::LazyLock;

use mcp_proctor_reports::{MASK, Secrets};
use mcp_proctor_scenarios::json;
use regex::Regex;
use serde_json::{Map, Value};

use super::{Entries, Snapshot};

/// The members of a tool or a prompt that hold prose, and not a name or a schema.
const PROSE_MEMBERS: [&str; 4] = ["description", "title", "icons", "_meta"];

/// `[redacted]`, or `[redacted 2]` where two names would otherwise become one.
static ANY_MASK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[redacted( \d+)?\]").expect("the expression is valid"));

impl Snapshot {
    /// The snapshot as it may be saved. Only a credential alters the names and schemas of tools and prompts, and an
    /// ordinary word or number alters nothing.
    pub fn masked(mut self, secrets: &Secrets) -> Snapshot {
        let in_names = secrets.only_credentials();
        let in_prose = secrets.without_words();
        self.name = self.name.map(|name| in_names.mask(&name).into_owned());
        self.instructions = self.instructions.map(|text| in_prose.mask(&text).into_owned());
        in_names.mask_json(&mut self.capabilities);
        for entries in [&mut self.tools, &mut self.prompts] {
            *entries = masked_entries(std::mem::take(entries), &in_names, &in_prose);
        }
        // A resource's URI often holds a folder that was given with `--env`.
        for entries in [&mut self.resources, &mut self.templates] {
            *entries = masked_entries(std::mem::take(entries), &in_prose, &in_prose);
        }
        self
    }

    /// Fills in each masked part from `other`, wherever the rest of the text agrees, so that a mask is not a change.
    pub(super) fn unmasked_by(&self, other: &Snapshot) -> Snapshot {
        let mut own = serde_json::json!(self);
        fill_masks(&mut own, &serde_json::json!(other));
        serde_json::from_value(own).unwrap_or_else(|_| self.clone())
    }
}

fn masked_entries(entries: Entries, in_names: &Secrets, in_prose: &Secrets) -> Entries {
    let mut masked = Entries::new();
    for (key, mut entry) in entries {
        in_names.mask_json(&mut entry);
        for member in PROSE_MEMBERS {
            if let Some(prose) = entry.get_mut(member) {
                in_prose.mask_json(prose);
            }
        }
        let masked_key = in_names.mask(&key);
        let mut unique_key = masked_key.to_string();
        let mut number = 1;
        while masked.contains_key(&unique_key) {
            number += 1;
            unique_key = masked_key.replacen(MASK, &format!("[redacted {number}]"), 1);
        }
        masked.insert(unique_key, entry);
    }
    masked
}

fn fill_masks(own: &mut Value, other: &Value) {
    match (&mut *own, other) {
        (Value::String(text), Value::String(_) | Value::Number(_)) if fits(text, &json::text(other)) => {
            *own = other.clone();
        }
        (Value::Array(items), Value::Array(other_items)) => {
            for (item, other_item) in items.iter_mut().zip(other_items) {
                fill_masks(item, other_item);
            }
        }
        (Value::Object(members), Value::Object(other_members)) => {
            fill_masked_keys(members, other_members);
            for (key, member) in members {
                if let Some(other_member) = other_members.get(key) {
                    fill_masks(member, other_member);
                }
            }
        }
        _ => {}
    }
}

/// Gives each masked key the name of one that only `other` has. No name is given twice, so a removal still shows.
fn fill_masked_keys(own: &mut Map<String, Value>, other: &Map<String, Value>) {
    let mut masked_keys: Vec<String> =
        own.keys().filter(|key| ANY_MASK.is_match(key) && !other.contains_key(*key)).cloned().collect();
    if masked_keys.is_empty() {
        return;
    }
    // A key of which more is known has fewer candidates, so it chooses first.
    masked_keys.sort_by_key(|key| std::cmp::Reverse(ANY_MASK.replace_all(key, "").len()));
    let mut free_keys: Vec<&String> = other.keys().filter(|key| !own.contains_key(*key)).collect();
    // Members that are otherwise unchanged are paired first.
    for must_be_unchanged in [true, false] {
        for key in &masked_keys {
            let Some(member) = own.get(key) else { continue };
            let is_partner = |free_key: &&String| {
                fits(key, free_key) && (!must_be_unchanged || is_same_but_for_masks(member, &other[*free_key]))
            };
            if let Some(position) = free_keys.iter().position(is_partner) {
                let member = own.swap_remove(key).unwrap_or_default();
                own.insert(free_keys.remove(position).clone(), member);
            }
        }
    }
}

fn is_same_but_for_masks(own: &Value, other: &Value) -> bool {
    let mut filled = own.clone();
    fill_masks(&mut filled, other);
    filled == *other
}

/// Whether `masked` has a mask, and becomes `text` when something is put in the place of each.
fn fits(masked: &str, text: &str) -> bool {
    let parts: Vec<&str> = ANY_MASK.split(masked).collect();
    let [first, middle @ .., last] = &parts[..] else { return false };
    let Some(mut rest) = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last)) else { return false };
    for part in middle {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    !rest.is_empty()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_tools(tools: Value) -> Snapshot {
        let empty = json!({});
        let whole = json!({
            "format": 1, "speaks": [], "revision": "2025-11-25", "name": null, "instructions": null,
            "capabilities": empty, "tools": tools, "prompts": empty, "resources": empty, "templates": empty,
        });
        serde_json::from_value(whole).unwrap()
    }

    #[test]
    fn names_that_differ_only_in_a_credential_stay_apart() {
        let secrets = Secrets::default();
        secrets.add("hunter2");
        secrets.add("hunter3");
        let live = with_tools(json!({"as_hunter2": {"title": "a"}, "as_hunter3": {"title": "b hunter3"}}));
        let saved = live.clone().masked(&secrets);
        assert!(!saved.to_json().contains("hunter"));
        assert_eq!(saved.changes_to(&live), []);

        let changes = saved.changes_to(&with_tools(json!({"as_hunter3": {"title": "b hunter3"}})));
        let names: Vec<_> = changes.iter().map(|change| (change.breaking, change.name.as_str())).collect();
        assert_eq!(names, [(true, "as_[redacted]")]);
    }

    #[test]
    fn a_masked_number_matches_any_number_but_other_changes_show() {
        let saved =
            with_tools(json!({"a": {"inputSchema": {"maxProperties": "[redacted]"}, "title": "at [redacted]"}}));
        let live = |title: &str| with_tools(json!({"a": {"inputSchema": {"maxProperties": 100000}, "title": title}}));
        assert_eq!(saved.changes_to(&live("at home")), []);
        assert_eq!(saved.changes_to(&live("in town")).len(), 1);
    }
}
