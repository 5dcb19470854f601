//! Text that refers to variables, such as `notes://${note.ids[0]}`.

use serde_json::Value;

use super::Variables;
use crate::json;
use crate::yaml::{Diagnostic, Node, Place, nearest};

/// Text with references to variables. `${name?}` may have no value, and `$${` is a literal `${`.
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

/// One `${…}`.
#[derive(Clone, Debug)]
pub(super) struct Reference {
    pub place: Place,
    pub variable: String,
    /// The keys and indexes that lead from the variable to the value.
    pub members: Vec<String>,
    /// Whether it ends with `?`, and so may have no value.
    pub is_optional: bool,
}

impl Text {
    pub fn parse(node: &Node) -> Result<Text, Diagnostic> {
        Text::new(node.as_str()?, &node.place)
    }

    pub fn new(text: &str, place: &Place) -> Result<Text, Diagnostic> {
        let invalid = || {
            place
                .error("`${` must be followed by a variable's name and `}`")
                .with_help("write `$${` for a literal `${`")
        };
        let mut parts = Vec::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before_escape) = before.strip_suffix('$') {
                literal.push_str(before_escape);
                literal.push_str("${");
                rest = after;
                continue;
            }
            literal.push_str(before);
            if !literal.is_empty() {
                parts.push(Part::Literal(std::mem::take(&mut literal)));
            }
            let (inside, after_reference) = after.split_once('}').ok_or_else(invalid)?;
            parts.push(Part::Reference(Reference::parse(inside.trim(), place).ok_or_else(invalid)?));
            rest = after_reference;
        }
        literal.push_str(rest);
        if !literal.is_empty() || parts.is_empty() {
            parts.push(Part::Literal(literal));
        }
        Ok(Text { place: place.clone(), parts })
    }

    /// Returns the text, if it refers to no variable.
    pub fn literal(&self) -> Option<&str> {
        match &self.parts[..] {
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }

    pub(super) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.parts.iter().filter_map(|part| match part {
            Part::Reference(reference) => Some(reference),
            Part::Literal(_) => None,
        })
    }

    /// Returns the names of the variables that the text reads.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.references().map(|reference| reference.variable.as_str())
    }

    /// Fills in the references. Text that is only one reference gives that value with its own type, or `None` if it
    /// is optional and has no value. Any other text gives a string.
    pub fn value(&self, variables: &Variables) -> Result<Option<Value>, Diagnostic> {
        match &self.parts[..] {
            [Part::Reference(reference)] => Ok(reference.resolve(variables)?.cloned()),
            _ => Ok(Some(self.string(variables)?.into())),
        }
    }

    /// Fills in the references, writing values other than strings as JSON.
    pub fn string(&self, variables: &Variables) -> Result<String, Diagnostic> {
        let mut text = String::new();
        for part in &self.parts {
            match part {
                Part::Literal(literal) => text.push_str(literal),
                Part::Reference(reference) => {
                    if let Some(value) = reference.resolve(variables)? {
                        text.push_str(&json::text(value));
                    }
                }
            }
        }
        Ok(text)
    }
}

impl Reference {
    /// Parses what is between `${` and `}`.
    fn parse(text: &str, place: &Place) -> Option<Reference> {
        let mut path = Vec::new();
        for (position, piece) in text.strip_suffix('?').unwrap_or(text).split(['[', ']']).enumerate() {
            // Brackets hold an index, or a key that has dots in it.
            let is_in_brackets = position % 2 == 1;
            if is_in_brackets {
                path.push(piece.to_owned());
            } else {
                path.extend(piece.split('.').filter(|key| !key.is_empty()).map(str::to_owned));
            }
        }
        let (variable, members) = path.split_first()?;
        if !variable.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
            return None;
        }
        Some(Reference {
            place: place.clone(),
            variable: variable.clone(),
            members: members.to_vec(),
            is_optional: text.ends_with('?'),
        })
    }

    /// Looks the value up. Having none is an error, unless the reference is optional.
    pub fn resolve<'a>(&self, variables: &'a Variables) -> Result<Option<&'a Value>, Diagnostic> {
        let value = variables.get(&self.variable).and_then(|root| self.members.iter().try_fold(root, child));
        if value.is_none() && !self.is_optional {
            return Err(self.place.error(self.explain_missing(variables)));
        }
        Ok(value)
    }

    /// Says which part of the reference leads nowhere, and what may have been meant.
    fn explain_missing(&self, variables: &Variables) -> String {
        let mut parent_path = self.variable.clone();
        let mut parent = variables.get(&self.variable);
        let mut detail = String::new();
        for key in &self.members {
            if let Some(value) = parent
                && child(value, key).is_none()
            {
                detail = format!(": `{parent_path}` has no `{key}`");
                let keys = value.as_object().into_iter().flat_map(|members| members.keys());
                if let Some(meant) = nearest(key, keys.map(String::as_str)) {
                    detail += &format!("; did you mean `{meant}`?");
                }
            }
            parent = parent.and_then(|value| child(value, key));
            parent_path = format!("{parent_path}.{key}");
        }
        format!("`{parent_path}` has no value{detail}")
    }
}

/// Returns the member of an object, or the item of an array, that `key` names.
fn child(parent: &Value, key: impl AsRef<str>) -> Option<&Value> {
    match parent {
        Value::Array(items) => items.get(key.as_ref().parse::<usize>().ok()?),
        _ => parent.get(key.as_ref()),
    }
}
