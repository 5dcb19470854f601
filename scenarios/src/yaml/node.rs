//! YAML as a tree in which every key and value knows its place.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

use super::{Diagnostic, Place, Source};
use crate::json;

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 5_000_000;

#[derive(Clone, Debug)]
pub struct Node {
    pub place: Place,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_place: Place,
    pub value: Node,
}

impl Node {
    /// Every document of a file that is not empty.
    pub fn documents(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostic> {
        let text = source.text.strip_prefix('\u{feff}').unwrap_or(&source.text);
        let placer = Placer { source, shift: source.text.len() - text.len() };
        let options = serde_saphyr::options! {
            strict_booleans: true,
            reject_unsupported_tags: true,
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_depth: MAX_DEPTH,
                max_nodes: MAX_NODES,
                max_events: 2 * MAX_NODES,
                max_documents: MAX_NODES,
                enforce_alias_anchor_ratio: false,
            },
        };
        let documents: Vec<Spanned<Raw>> =
            serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| placer.explain(&error))?;
        Ok(documents.into_iter().map(|raw| placer.node(raw)).collect())
    }

    /// A map made of parts that stand elsewhere.
    pub fn map<'a>(place: &Place, members: impl IntoIterator<Item = (&'a str, &'a Node)>) -> Node {
        let entry =
            |(key, value): (&str, &Node)| Entry { key: key.into(), key_place: place.clone(), value: value.clone() };
        Node { place: place.clone(), kind: NodeKind::Map(members.into_iter().map(entry).collect()) }
    }

    /// A value that was not read from YAML, all of it at one place.
    pub fn of_value(place: &Place, value: &Value) -> Node {
        let entry = |(key, value): (&String, _)| Entry {
            key: key.clone(),
            key_place: place.clone(),
            value: Node::of_value(place, value),
        };
        let kind = match value {
            Value::Array(items) => NodeKind::List(items.iter().map(|item| Node::of_value(place, item)).collect()),
            Value::Object(members) => NodeKind::Map(members.iter().map(entry).collect()),
            scalar => NodeKind::Scalar(scalar.clone()),
        };
        Node { place: place.clone(), kind }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.place.error(message)
    }

    pub fn to_value(&self) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::List(items) => items.iter().map(Node::to_value).collect(),
            NodeKind::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), entry.value.to_value())).collect(),
        }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        self.error(format!("expected {what}, found {}", json::brief(Some(&self.to_value()))))
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let NodeKind::Map(entries) = &self.kind else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn entries(&self) -> Result<&[Entry], Diagnostic> {
        match &self.kind {
            NodeKind::Map(entries) => Ok(entries),
            _ => Err(self.expected("keys and values")),
        }
    }

    /// The items of a list, or a lone value as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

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

    /// Text, read with [`FromStr`].
    pub fn parse<T: FromStr<Err: fmt::Display>>(&self) -> Result<T, Diagnostic> {
        self.as_str()?.parse().map_err(|error: T::Err| self.error(error.to_string()))
    }

    /// A flag, a number, a name from an enumeration, or anything else that serde can read.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        serde_json::from_value(self.to_value()).map_err(|error| self.error(error.to_string()))
    }

    pub fn duration(&self) -> Result<Duration, Diagnostic> {
        let duration = self.as_str().ok().and_then(|text| humantime::parse_duration(text).ok());
        duration.ok_or_else(|| self.expected("a time with its unit, such as 200ms or 2s"))
    }

    /// A map of HTTP headers, whose names ignore letter case.
    pub(crate) fn with_lower_case_keys(&self) -> Node {
        let mut node = self.clone();
        if let NodeKind::Map(entries) = &mut node.kind {
            entries
                .iter_mut()
                .filter(|entry| !entry.key.contains('$'))
                .for_each(|entry| entry.key.make_ascii_lowercase());
        }
        node
    }

    /// Visits this node and all below it, each with the key that it stands under.
    pub fn walk<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a Node)) {
        visit(key, self);
        match &self.kind {
            NodeKind::Scalar(_) => {}
            NodeKind::List(items) => items.iter().for_each(|item| item.walk("", visit)),
            NodeKind::Map(entries) => entries.iter().for_each(|entry| entry.value.walk(&entry.key, visit)),
        }
    }
}

/// Turns the parser's locations into places.
struct Placer<'a> {
    source: &'a Arc<Source>,
    /// The length of the byte-order mark, which the parser does not see.
    shift: usize,
}

impl Placer<'_> {
    fn place(&self, location: Location) -> Place {
        let span = location.span();
        let by_characters = || self.source.text[self.shift..].char_indices().nth(span.offset() as usize);
        let start = span.byte_offset().map(|offset| offset as usize).or_else(|| Some(by_characters()?.0));
        let start = start.map_or(self.source.text.trim_end().len(), |start| self.shift + start);
        Place::new(self.source, start..start + span.byte_len().unwrap_or(1) as usize)
    }

    fn node(&self, raw: Spanned<Raw>) -> Node {
        let entry = |(key, value): (Spanned<String>, Spanned<Raw>)| Entry {
            key_place: self.place(key.referenced),
            key: key.value,
            value: self.node(value),
        };
        let kind = match raw.value {
            Raw::Scalar(value) => NodeKind::Scalar(value),
            Raw::List(items) => NodeKind::List(items.into_iter().map(|item| self.node(item)).collect()),
            Raw::Map(entries) => NodeKind::Map(entries.into_iter().map(entry).collect()),
        };
        Node { place: self.place(raw.defined), kind }
    }

    fn explain(&self, error: &serde_saphyr::Error) -> Diagnostic {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let Some(place) = error.location().map(|location| self.place(location)) else {
            return Diagnostic::unplaced(format!("{}: {message}", self.source.name));
        };
        let diagnostic = place.error(format!("invalid YAML: {message}"));
        if self.source.text[place.line_range()].contains("${") {
            return diagnostic.with_help("inside { } or [ ], a variable needs quotes: \"${name}\"");
        }
        // It comes with text that is copied from a page, and the parser stumbles only later.
        if let Some(offset) = self.source.text[..place.line_range().end].rfind(":\u{a0}") {
            let line = Place::new(self.source, offset..offset).line();
            return diagnostic.with_help(format!("line {line} has a no-break space after a colon; type a plain one"));
        }
        diagnostic
    }
}

enum Raw {
    Scalar(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Raw, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),*) => {$(
        fn $method<E>(self, value: $scalar) -> Result<Raw, E> {
            Ok(Raw::Scalar(value.into()))
        }
    )*};
}

impl<'de> de::Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Raw::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Raw::Map)
    }
}

#[cfg(test)]
pub(crate) fn yaml(text: &str) -> Node {
    Node::documents(&Source::new("test.yaml", text)).unwrap_or_else(|error| panic!("{error}")).remove(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_survive_a_byte_order_mark_crlf_and_accents() {
        let node = yaml("\u{feff}# é\r\nfirst: é\r\non: { 0: no }\r\n");
        let value = node.get("on").unwrap().get("0").unwrap();
        assert_eq!((value.place.line(), value.place.column(), value.as_str().unwrap()), (3, 10, "no"));
    }

    #[test]
    fn a_no_break_space_after_a_key_is_named() {
        let error = Node::documents(&Source::new("a.yaml", "a:\u{a0}1\nb: 2\n")).unwrap_err().to_string();
        assert!(error.contains("line 1 has a no-break space"), "{error}");
    }

    #[test]
    fn an_unquoted_variable_in_braces_is_explained() {
        let error = Node::documents(&Source::new("a.yaml", "a: 1\nb: { id: ${id} }\n")).unwrap_err().to_string();
        assert!(error.contains("a.yaml:2") && error.contains("needs quotes"), "{error}");
    }
}
