//! Parses YAML with serde-saphyr, and turns its values into [`Node`]s and its errors into [`Diagnostic`]s.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser};
use serde_saphyr::{Location, NonFiniteFloatPolicy, Spanned};

use super::scalar::{self, NumberError};
use super::{Diagnostic, Entry, Node, NodeKind, Place, Source};

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 5_000_000;

/// Parses each document of `source`, and leaves out the empty ones.
pub(super) fn parse(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostic> {
    let text = source.text.strip_prefix('\u{feff}').unwrap_or(&source.text);
    let builder = TreeBuilder { source, text, plain_scalars: OnceCell::new() };
    let options = serde_saphyr::options! {
        strict_booleans: true,
        allow_numeric_underscores: false,
        // We refuse these numbers ourselves, with a message that says what to do.
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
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
    let documents: Vec<Spanned<Parsed>> =
        serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| builder.explain(&error))?;
    documents.into_iter().map(|document| builder.node(document)).collect()
}

struct TreeBuilder<'a> {
    source: &'a Arc<Source>,
    /// What the parser is given: the source's text without a byte-order mark.
    text: &'a str,
    /// Where each scalar with no quotes and no tag starts. Finding them takes a second parse, which few files need.
    plain_scalars: OnceCell<HashSet<usize>>,
}

impl TreeBuilder<'_> {
    fn node(&self, parsed: Spanned<Parsed>) -> Result<Node, Diagnostic> {
        let place = self.place(parsed.defined);
        let kind = match parsed.value {
            Parsed::Scalar(value) => NodeKind::Scalar(self.scalar(value, &place)?),
            Parsed::List(items) => {
                NodeKind::List(items.into_iter().map(|item| self.node(item)).collect::<Result<_, _>>()?)
            }
            Parsed::Map(members) => {
                let mut entries = Vec::with_capacity(members.len());
                for (key, value) in members {
                    let key_place = self.place(key.referenced);
                    entries.push(Entry { key: key.value, key_place, value: self.node(value)? });
                }
                NodeKind::Map(entries)
            }
        };
        Ok(Node { place, kind })
    }

    /// Corrects the parser's reading of a scalar where the core schema of YAML 1.2 reads it differently.
    fn scalar(&self, parsed: Result<Value, NumberError>, place: &Place) -> Result<Value, Diagnostic> {
        let written = &self.source.text[place.range.clone()];
        let is_parsed_as_number = matches!(parsed, Ok(Value::Number(_)) | Err(_));
        let by_core_schema = match scalar::number(written) {
            None if is_parsed_as_number => Some(Ok(written.into())),
            number => number,
        };
        let value = match by_core_schema {
            Some(value) if value != parsed && self.is_plain(place) => value,
            _ => parsed,
        };
        value.map_err(|error| place.error(error.to_string()).with_help("to use it as text, put it in quotes"))
    }

    /// Whether the scalar at `place` has no quotes, block indicator or tag, so that its spelling decides its type.
    fn is_plain(&self, place: &Place) -> bool {
        let starts = self.plain_scalars.get_or_init(|| {
            let mut starts = HashSet::new();
            for (event, span) in Parser::new_from_str(self.text).map_while(Result::ok) {
                if let Event::Scalar { style, tag: None, .. } = event
                    && style.is_plain()
                    && let Some(offset) = span.start.byte_offset()
                {
                    starts.insert(self.mark_len() + offset);
                }
            }
            starts
        });
        starts.contains(&place.range.start)
    }

    /// The length of the byte-order mark, which the parser's offsets do not count.
    fn mark_len(&self) -> usize {
        self.source.text.len() - self.text.len()
    }

    fn place(&self, location: Location) -> Place {
        let span = location.span();
        let offset = match span.byte_offset() {
            Some(bytes) => Some(bytes as usize),
            None => self.text.char_indices().nth(span.offset() as usize).map(|(bytes, _)| bytes),
        };
        let start = self.mark_len() + offset.unwrap_or_else(|| self.text.trim_end().len());
        Place::new(self.source, start..start + span.byte_len().unwrap_or(1) as usize)
    }

    /// Describes a syntax error, with a hint for common mistakes that the parser's own message does not reveal.
    fn explain(&self, error: &serde_saphyr::Error) -> Diagnostic {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let Some(location) = error.location() else {
            return Diagnostic::unplaced(format!("{}: {message}", self.source.name));
        };
        let place = self.place(location);
        let diagnostic = place.error(format!("invalid YAML: {message}"));
        if self.text.lines().any(|line| line.starts_with("```")) {
            return diagnostic.with_help("remove the lines that start with ```, which belong to Markdown");
        }
        if self.source.text[place.line_range()].contains("${") {
            return diagnostic.with_help("inside { } or [ ], a variable needs quotes: \"${name}\"");
        }
        // Text copied from a web page can have a no-break space, which the parser reports only on a later line.
        if let Some(offset) = self.source.text[..place.line_range().end].rfind(":\u{a0}") {
            let line = Place::new(self.source, offset..offset).line();
            return diagnostic.with_help(format!("line {line} has a no-break space after a colon; type a plain one"));
        }
        diagnostic
    }
}

/// A value as serde-saphyr delivers it.
enum Parsed {
    Scalar(Result<Value, NumberError>),
    List(Vec<Spanned<Parsed>>),
    Map(Vec<(Spanned<String>, Spanned<Parsed>)>),
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Parsed, D::Error> {
        deserializer.deserialize_any(ParsedVisitor)
    }
}

struct ParsedVisitor;

impl<'de> de::Visitor<'de> for ParsedVisitor {
    type Value = Parsed;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(Ok(Value::Null)))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(Ok(value.into())))
    }

    fn visit_str<E>(self, value: &str) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(Ok(value.into())))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(Ok(value.into())))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(Ok(value.into())))
    }

    fn visit_i128<E>(self, _: i128) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(Err(NumberError::IntegerTooLarge)))
    }

    fn visit_u128<E>(self, _: u128) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(Err(NumberError::IntegerTooLarge)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Parsed, E> {
        Ok(Parsed::Scalar(scalar::float(value)))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Parsed, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Parsed::List(items))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Parsed, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = map.next_entry()? {
            members.push(member);
        }
        Ok(Parsed::Map(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::yaml;

    fn error(text: &str) -> String {
        parse(&Source::new("a.yaml", text)).unwrap_err().to_string()
    }

    #[test]
    fn places_survive_a_byte_order_mark_crlf_and_accents() {
        let node = yaml("\u{feff}# é\r\nfirst: é\r\non: { 0: no }\r\nmonth: 08\r\n");
        let value = node.get("on").unwrap().get("0").unwrap();
        assert_eq!(value.as_str().unwrap(), "no");
        assert_eq!((value.place.line(), value.place.column()), (3, 10));
        assert_eq!(node.to_value()["month"].to_string(), "8");
    }

    #[test]
    fn a_no_break_space_after_a_key_is_named() {
        let error = error("a:\u{a0}1\nb: 2\n");
        assert!(error.contains("line 1 has a no-break space"), "{error}");
    }

    #[test]
    fn a_markdown_fence_is_named() {
        assert!(error("```yaml\na: 1\n```\n").contains("Markdown"));
    }

    #[test]
    fn an_unquoted_variable_in_braces_is_explained() {
        let error = error("a: 1\nb: { id: ${id} }\n");
        assert!(error.contains("a.yaml:2") && error.contains("needs quotes"), "{error}");
    }
}
