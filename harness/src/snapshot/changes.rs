//! What changed between two snapshots, and whether a client of the old one could break.

use std::collections::BTreeSet;
use std::fmt;

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::Era;
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::Listing;
use serde::Serialize;
use serde_json::{Map, Value};

use super::Snapshot;
use super::schema::{self, Direction};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub breaking: bool,
    /// `server`, `capability`, `tool`, `prompt`, `resource` or `template`.
    pub kind: &'static str,
    /// Which one of its kind.
    pub name: String,
    /// Which part of it, such as `input.filter.tags[]`. Empty for the whole.
    pub path: String,
    pub message: String,
}

impl Change {
    /// What it is a change of, such as `tool add_note`.
    pub fn subject(&self) -> String {
        format!("{} {}", self.kind, self.name).trim_end().to_owned()
    }

    /// Masks changes that were found in a live server, which may quote its secrets.
    pub fn mask_all(changes: &mut [Change], secrets: &Secrets) {
        let in_prose = secrets.without_words();
        for change in changes {
            let is_uri = matches!(change.kind, "resource" | "template");
            change.name =
                if is_uri { in_prose.mask(&change.name) } else { secrets.mask_name(&change.name) }.into_owned();
            change.path = secrets.mask_name(&change.path).into_owned();
            change.message = in_prose.mask(&change.message).into_owned();
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.path.is_empty() { String::new() } else { format!(": {}", self.path) };
        write!(f, "{}{path} {}", self.subject(), self.message)
    }
}

/// Collects the changes of one thing, such as a tool.
struct Changes<'a> {
    all: &'a mut Vec<Change>,
    kind: &'static str,
    name: &'a str,
}

impl Snapshot {
    /// The changes from this snapshot to `new`, the breaking ones first. What is masked in either is not a change.
    pub fn changes_to(&self, new: &Snapshot) -> Vec<Change> {
        self.unmasked_by(new).with_plain_numbers().compare(&new.unmasked_by(self).with_plain_numbers())
    }

    fn with_plain_numbers(mut self) -> Snapshot {
        let lists = [&mut self.tools, &mut self.prompts, &mut self.resources, &mut self.templates];
        for value in lists.into_iter().flat_map(|entries| entries.values_mut()).chain([&mut self.capabilities]) {
            write_whole_numbers_plainly(value);
        }
        self
    }

    fn compare(&self, new: &Snapshot) -> Vec<Change> {
        let mut all = Vec::new();
        Changes { all: &mut all, kind: "server", name: "" }.server(self, new);
        capabilities(&mut all, "", &self.capabilities, &new.capabilities);
        for listing in Listing::ALL {
            let old = self.entries(listing);
            let new = new.entries(listing);
            let kind = listing.name().trim_end_matches('s');
            for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                Changes { all: &mut all, kind, name }.entry(old.get(name), new.get(name));
            }
        }
        all.sort_by_key(|change| !change.breaking);
        all
    }
}

impl Changes<'_> {
    fn add(&mut self, breaking: bool, path: &str, message: impl Into<String>) {
        self.all.push(Change {
            breaking,
            kind: self.kind,
            name: self.name.to_owned(),
            path: path.to_owned(),
            message: message.into(),
        });
    }

    /// Adds a change if the two values differ.
    fn value(&mut self, breaking: bool, path: &str, old: &Value, new: &Value) {
        let before = brief(Some(old));
        let after = brief(Some(new));
        let message = match (old, new) {
            _ if old == new => return,
            (Value::Null, _) => format!("is now {after}"),
            (_, Value::Null) => format!("was removed (it was {before})"),
            _ if before == after => format!("changed, but still starts with {before}"),
            _ => format!("is now {after} (it was {before})"),
        };
        self.add(breaking, path, message);
    }

    fn server(&mut self, old: &Snapshot, new: &Snapshot) {
        for era in [Era::Legacy, Era::Modern] {
            let [old, new] =
                [old, new].map(|snapshot| snapshot.speaks.iter().filter(|revision| revision.era() == era).max());
            match (old, new) {
                (Some(old), _) if new < Some(old) => self.add(true, "", format!("no longer speaks {old}")),
                (_, Some(new)) if old < Some(new) => self.add(false, "", format!("now speaks {new}")),
                _ => {}
            }
        }
        if old.revision != new.revision {
            let message =
                format!("is read in {} (it was in {}), which may explain other changes", new.revision, old.revision);
            self.add(false, "", message);
        }
        self.value(false, "name", &old.name.clone().into(), &new.name.clone().into());
        self.value(false, "instructions", &old.instructions.clone().into(), &new.instructions.clone().into());
    }

    fn entry(&mut self, old: Option<&Value>, new: Option<&Value>) {
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) if old != new => (old, new),
            (Some(_), None) => return self.add(true, "", "was removed"),
            (None, Some(_)) => return self.add(false, "", "was added"),
            _ => return,
        };
        for member in keys(old, new) {
            let before = &old[member];
            let after = &new[member];
            match member {
                _ if before == after => {}
                "inputSchema" => {
                    self.schema("input", &as_object_schema(before), &as_object_schema(after), Direction::Input)
                }
                "outputSchema" if before.is_null() => self.add(false, "output", "now has a schema"),
                "outputSchema" if after.is_null() => self.add(true, "output", "no longer has a schema"),
                "outputSchema" => self.schema("output", before, after, Direction::Output),
                "arguments" => self.arguments(before, after),
                "annotations" | "execution" if before.is_object() || after.is_object() => {
                    for key in keys(before, after) {
                        let breaking = takes_back_a_promise(key, before, after);
                        self.value(breaking, &format!("{member}.{key}"), &before[key], &after[key]);
                    }
                }
                _ => self.value(member == "mimeType" && !before.is_null(), member, before, after),
            }
        }
    }

    fn schema(&mut self, part: &str, old: &Value, new: &Value, direction: Direction) {
        for change in schema::compare(old, new, direction) {
            self.add(change.breaking, &format!("{part}{}", change.path), change.message);
        }
    }

    /// The arguments of a prompt.
    fn arguments(&mut self, old: &Value, new: &Value) {
        let [old, new] = [old, new].map(|list| {
            let named = |argument: &Value| Some((argument["name"].as_str()?.to_owned(), argument.clone()));
            json::items(list).iter().filter_map(named).collect::<Value>()
        });
        for name in keys(&old, &new) {
            let path = format!("arguments.{name}");
            let before = &old[name];
            let after = &new[name];
            match (before["required"] == true, after["required"] == true) {
                _ if after.is_null() => self.add(true, &path, "was removed"),
                (false, true) => self.add(true, &path, "is now required"),
                (true, false) => self.add(false, &path, "is no longer required"),
                _ if before.is_null() => self.add(false, &path, "was added"),
                _ => {
                    for key in keys(before, after) {
                        self.value(false, &format!("{path}.{key}"), &before[key], &after[key]);
                    }
                }
            }
        }
    }
}

/// Turns `1.0` and `1e3` into `1` and `1000`, as their spelling is no change.
fn write_whole_numbers_plainly(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(write_whole_numbers_plainly),
        Value::Object(members) => members.values_mut().for_each(write_whole_numbers_plainly),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i128);
            if let Some(plain) = whole.and_then(serde_json::Number::from_i128) {
                *number = plain;
            }
        }
        _ => {}
    }
}

/// Arguments are always an object, whether or not their schema says so.
fn as_object_schema(schema: &Value) -> Value {
    let mut keywords = schema.as_object().cloned().unwrap_or_default();
    keywords.entry("type").or_insert("object".into());
    keywords.into()
}

/// Whether a change of `key` takes back what hosts rely on: that a tool needs no confirmation, or how it is called.
fn takes_back_a_promise(key: &str, old: &Value, new: &Value) -> bool {
    let harmless = |hints: &Value| hints["readOnlyHint"] == true || hints["destructiveHint"] == false;
    let tasks = |execution: &Value| execution["taskSupport"].as_str().unwrap_or("forbidden").to_owned();
    match key {
        "readOnlyHint" => old[key] == true && new[key] != true,
        "destructiveHint" => harmless(old) && !harmless(new),
        "taskSupport" => tasks(old) != tasks(new) && tasks(new) != "optional",
        _ => false,
    }
}

/// Compares a capability and those nested in it. One is offered if its value is anything but `false`.
fn capabilities(all: &mut Vec<Change>, name: &str, old: &Value, new: &Value) {
    let offered = |value: &Value| !value.is_null() && *value != false;
    // The root, `experimental` and `extensions` only hold capabilities, so being empty is the same as being absent.
    if ["", "experimental", "extensions"].contains(&name) || (old.is_object() && new.is_object()) {
        for key in keys(old, new) {
            capabilities(all, format!("{name}.{key}").trim_start_matches('.'), &old[key], &new[key]);
        }
        return;
    }
    let mut changes = Changes { all, kind: "capability", name };
    match (offered(old), offered(new)) {
        (true, true) => changes.value(false, "", old, new),
        (true, false) => changes.add(true, "", "was removed"),
        (false, true) => changes.add(false, "", "was added"),
        (false, false) => {}
    }
}

fn keys<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a str> {
    [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str).collect()
}
