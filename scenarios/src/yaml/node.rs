//! A YAML document as a tree in which every key and value knows its position, and ways to read typed values from it.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use humantime::DurationError;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Diagnostic, Place, Source, parser};
use crate::json;

/// The longest time that a file may give. Adding a much longer one to a clock would overflow.
const MAX_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);

/// A YAML value, and where it is written.
#[derive(Clone, Debug)]
pub struct Node {
    pub place: Place,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    /// Text, a number, a boolean or null.
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

/// One key of a map, with its value.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_place: Place,
    pub value: Node,
}

impl Node {
    /// Parses each document of a file, and leaves out the empty ones.
    pub fn documents(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostic> {
        parser::parse(source)
    }

    /// Builds a map from existing nodes. Its keys are not in the file, so errors about them point at `place`.
    pub fn map<'a>(place: &Place, members: impl IntoIterator<Item = (&'a str, &'a Node)>) -> Node {
        let mut entries = Vec::new();
        for (key, value) in members {
            entries.push(Entry { key: key.to_owned(), key_place: place.clone(), value: value.clone() });
        }
        Node { place: place.clone(), kind: NodeKind::Map(entries) }
    }

    /// Builds a tree from a JSON value. Errors about any part of it point at `place`.
    pub fn of_value(place: &Place, value: &Value) -> Node {
        let kind = match value {
            Value::Array(items) => NodeKind::List(items.iter().map(|item| Node::of_value(place, item)).collect()),
            Value::Object(members) => {
                let entries = members.iter().map(|(key, value)| Entry {
                    key: key.clone(),
                    key_place: place.clone(),
                    value: Node::of_value(place, value),
                });
                NodeKind::Map(entries.collect())
            }
            scalar => NodeKind::Scalar(scalar.clone()),
        };
        Node { place: place.clone(), kind }
    }

    pub fn to_value(&self) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::List(items) => items.iter().map(Node::to_value).collect(),
            NodeKind::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), entry.value.to_value())).collect(),
        }
    }

    /// Returns an error that points at this node.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.place.error(message)
    }

    /// Returns the error "expected `what`, found" and this node's value.
    pub fn expected(&self, what: &str) -> Diagnostic {
        self.error(format!("expected {what}, found {}", json::brief(Some(&self.to_value()))))
    }

    /// Returns the value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let NodeKind::Map(entries) = &self.kind else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// Returns the entries of a map. Any other value is an error.
    pub fn entries(&self) -> Result<&[Entry], Diagnostic> {
        match &self.kind {
            NodeKind::Map(entries) => Ok(entries),
            _ => Err(self.expected("keys and values")),
        }
    }

    /// Reads each value of a map, and pairs it with its key.
    pub(crate) fn each_entry<T>(
        &self,
        read: impl Fn(&Node) -> Result<T, Diagnostic>,
    ) -> Result<Vec<(String, T)>, Diagnostic> {
        self.entries()?.iter().map(|entry| Ok((entry.key.clone(), read(&entry.value)?))).collect()
    }

    /// Returns the items of a list, or any other value as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Reads each of [`Node::items`].
    pub fn each<T>(&self, read: impl Fn(&Node) -> Result<T, Diagnostic>) -> Result<Vec<T>, Diagnostic> {
        self.items().iter().map(read).collect()
    }

    pub fn as_str(&self) -> Result<&str, Diagnostic> {
        match &self.kind {
            NodeKind::Scalar(Value::String(text)) => Ok(text),
            NodeKind::Scalar(Value::Null) | NodeKind::List(_) | NodeKind::Map(_) => Err(self.expected("text")),
            NodeKind::Scalar(_) => Err(self.expected("text").with_help("put it in quotes")),
        }
    }

    pub fn string(&self) -> Result<String, Diagnostic> {
        self.as_str().map(str::to_owned)
    }

    /// Reads text with [`FromStr`].
    pub fn parse<T: FromStr<Err: fmt::Display>>(&self) -> Result<T, Diagnostic> {
        self.as_str()?.parse().map_err(|error: T::Err| self.error(error.to_string()))
    }

    /// Reads `true` or `false`.
    pub(crate) fn boolean(&self) -> Result<bool, Diagnostic> {
        self.to_value().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// Reads a whole number that is `least` or more.
    pub(crate) fn count(&self, least: usize) -> Result<usize, Diagnostic> {
        let count = self.read().ok().filter(|count| *count >= least);
        count.ok_or_else(|| self.expected(&format!("a whole number of at least {least}")))
    }

    /// Reads a whole number within `range`.
    pub(crate) fn number_in<T>(&self, range: RangeInclusive<T>) -> Result<T, Diagnostic>
    where
        T: DeserializeOwned + Ord + fmt::Display,
    {
        let number = self.read().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| self.expected(&format!("a whole number from {} to {}", range.start(), range.end())))
    }

    /// Reads a variant of an enum, or anything else that serde can.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        serde_json::from_value(self.to_value()).map_err(|error| self.error(error.to_string()))
    }

    /// Reads a time such as `200ms`, of at most a year.
    pub fn duration(&self) -> Result<Duration, Diagnostic> {
        match self.as_str().map(humantime::parse_duration) {
            Ok(Ok(duration)) if duration <= MAX_DURATION => Ok(duration),
            Ok(Ok(_) | Err(DurationError::NumberOverflow)) => Err(self.expected("a time of at most a year (365 days)")),
            _ => Err(self.expected("a time with its unit, such as 200ms or 2s")),
        }
    }

    /// Returns a copy of a map of HTTP headers with the names in lower case. Operators and variables keep their case.
    pub(crate) fn with_lower_case_keys(&self) -> Node {
        let mut node = self.clone();
        if let NodeKind::Map(entries) = &mut node.kind {
            for entry in entries {
                if !entry.key.contains('$') {
                    entry.key.make_ascii_lowercase();
                }
            }
        }
        node
    }

    /// Visits this node and every node inside it, each with its key. The key of a list's item is empty.
    pub fn walk<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a Node)) {
        visit(key, self);
        match &self.kind {
            NodeKind::Scalar(_) => {}
            NodeKind::List(items) => {
                for item in items {
                    item.walk("", visit);
                }
            }
            NodeKind::Map(entries) => {
                for entry in entries {
                    entry.value.walk(&entry.key, visit);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::yaml;

    #[test]
    fn a_time_may_be_a_year_and_no_longer() {
        assert_eq!(yaml("365d").duration().unwrap(), MAX_DURATION);
        for time in ["365d 1s", "500000000000y", "99999999999999999999999s"] {
            let error = yaml(time).duration().unwrap_err();
            assert!(error.message.contains("at most a year"), "{error}");
        }
    }
}
