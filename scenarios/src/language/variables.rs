//! Variables, and text that refers to them as `${name.member[0]}`.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Diagnostic, Node, Place};
use crate::json;

/// A scenario's own variables, over those that it was given.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    given: Arc<Map<String, Value>>,
    own: Map<String, Value>,
}

impl Variables {
    pub fn over(given: Arc<Map<String, Value>>) -> Variables {
        Variables { given, own: Map::new() }
    }

    pub fn set(&mut self, name: impl Into<String>, value: Value) {
        self.own.insert(name.into(), value);
    }

    /// Takes back the values that `earlier` had, and keeps what was set since.
    pub fn restore(&mut self, earlier: Variables) {
        self.own.extend(earlier.own);
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.own.get(name).or_else(|| self.given.get(name))
    }
}

/// Text with references. `${name?}` may be missing, and `$${` is a literal `${`.
#[derive(Clone, Debug)]
pub struct Text {
    pub place: Place,
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Reference(Reference),
}

#[derive(Clone, Debug)]
struct Reference {
    path: Vec<String>,
    optional: bool,
}

impl Text {
    pub fn parse(node: &Node) -> Result<Text, Diagnostic> {
        Text::new(node.as_str()?, &node.place)
    }

    pub fn new(text: &str, place: &Place) -> Result<Text, Diagnostic> {
        let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                literal.extend([before, "${"]);
                rest = after;
                continue;
            }
            let invalid = || place.error("expected `${name}`").with_help("write `$${` for a literal `${`");
            let (inside, after) = after.split_once('}').ok_or_else(invalid)?;
            literal.push_str(before);
            parts.extend((!literal.is_empty()).then(|| Part::Literal(std::mem::take(&mut literal))));
            parts.push(Part::Reference(Reference::parse(inside.trim()).ok_or_else(invalid)?));
            rest = after;
        }
        literal.push_str(rest);
        parts.extend((!literal.is_empty() || parts.is_empty()).then_some(Part::Literal(literal)));
        Ok(Text { place: place.clone(), parts })
    }

    /// The text, if it refers to no variable.
    pub fn literal(&self) -> Option<&str> {
        match &self.parts[..] {
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// The names of the variables that it reads.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Reference(reference) => Some(reference.path[0].as_str()),
            Part::Literal(_) => None,
        })
    }

    /// The same, without those that are read as `${name?}`.
    pub(crate) fn required_variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Reference(Reference { path, optional }) if !optional || path.len() > 1 => Some(path[0].as_str()),
            _ => None,
        })
    }

    /// A lone reference keeps its value's type, or is nothing if optional and missing. Anything else is a string.
    pub fn value(&self, variables: &Variables) -> Result<Option<Value>, Diagnostic> {
        match &self.parts[..] {
            [Part::Reference(reference)] => Ok(reference.resolve(variables, &self.place)?.cloned()),
            _ => self.string(variables).map(|text| Some(text.into())),
        }
    }

    pub fn string(&self, variables: &Variables) -> Result<String, Diagnostic> {
        let text = |part: &Part| match part {
            Part::Literal(text) => Ok(text.clone()),
            Part::Reference(reference) => {
                Ok(reference.resolve(variables, &self.place)?.map(json::text).unwrap_or_default())
            }
        };
        self.parts.iter().map(text).collect()
    }
}

impl Reference {
    fn parse(text: &str) -> Option<Reference> {
        let name = text.strip_suffix('?').unwrap_or(text);
        let mut path = Vec::new();
        // Brackets hold an index, or a key that has dots in it.
        for (position, piece) in name.split(['[', ']']).enumerate() {
            if position % 2 == 1 {
                path.push(piece.to_owned());
            } else {
                path.extend(piece.split('.').filter(|key| !key.is_empty()).map(str::to_owned));
            }
        }
        let well_named = path.first()?.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
        well_named.then_some(Reference { path, optional: name != text })
    }

    fn resolve<'a>(&self, variables: &'a Variables, place: &Place) -> Result<Option<&'a Value>, Diagnostic> {
        let member = |value: &'a Value, key: &String| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
        match variables.get(&self.path[0]).and_then(|root| self.path[1..].iter().try_fold(root, member)) {
            None if !self.optional => Err(place.error(format!("`{}` has no value", self.path.join(".")))),
            value => Ok(value),
        }
    }
}
