//! Templates build JSON from YAML and variables, or edit JSON that is already there.

use serde_json::{Map, Value};

use super::{Diagnostic, Entry, Fields, Node, NodeKind, Place, Text, Variables};
use crate::wire::{MAX_FRAME_BYTES, TooLarge, headers};

const OPERATORS: [&str; 9] = ["$absent", "$exact", "$each", "$at", "$append", "$repeat", "$json", "$sentinel", "$sum"];

/// Keywords of JSON Schema, which are ordinary keys.
const SCHEMA_KEYWORDS: [&str; 9] =
    ["$ref", "$schema", "$defs", "$id", "$anchor", "$comment", "$dynamicRef", "$dynamicAnchor", "$vocabulary"];

impl Entry {
    /// The member that this key names, or nothing if it is an operator. `$$name` names the member `$name`.
    pub(super) fn member_name(&self) -> Option<&str> {
        match self.key.strip_prefix('$') {
            Some(escaped) if escaped.starts_with('$') => Some(escaped),
            Some(_) if !SCHEMA_KEYWORDS.contains(&self.key.as_str()) && !self.key.starts_with("${") => None,
            _ => Some(&self.key),
        }
    }

    /// The member's name as text, which may refer to variables.
    pub(super) fn member(&self) -> Option<Result<Text, Diagnostic>> {
        let name = if self.key.starts_with("$${") { &self.key } else { self.member_name()? };
        Some(Text::new(name, &self.key_place))
    }
}

#[derive(Clone, Debug)]
pub struct Template {
    pub place: Place,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Constant(Value),
    Text(Text),
    List(Vec<Template>),
    Object(Vec<(Text, Template)>),
    Absent,
    Exact(Box<Template>),
    Each(Box<Template>),
    At(Vec<(usize, Template)>),
    Append(Vec<Template>),
    Repeat { value: Box<Template>, times: usize },
    Json(Box<Template>),
    Sentinel(Text),
    Sum(Vec<Template>),
}

impl Template {
    pub fn parse(node: &Node) -> Result<Template, Diagnostic> {
        let kind = match &node.kind {
            NodeKind::Scalar(Value::String(_)) => Kind::Text(Text::parse(node)?),
            NodeKind::Scalar(value) => Kind::Constant(value.clone()),
            NodeKind::List(_) => Kind::List(node.each(Template::parse)?),
            NodeKind::Map(entries) => match entries.iter().find(|entry| entry.member_name().is_none()) {
                Some(operator) => Self::parse_operator(operator, entries.len())?,
                None => {
                    let member =
                        |entry: &Entry| Some(entry.member()?.and_then(|name| Ok((name, Self::parse(&entry.value)?))));
                    Kind::Object(entries.iter().filter_map(member).collect::<Result<_, _>>()?)
                }
            },
        };
        Ok(Template { place: node.place.clone(), kind })
    }

    fn parse_operator(entry: &Entry, keys: usize) -> Result<Kind, Diagnostic> {
        let node = &entry.value;
        let inner = |node: &Node| Template::parse(node).map(Box::new);
        let indexed = |entry: &Entry| {
            let index = entry.key.parse().map_err(|_| entry.key_place.error("expected an index, counted from 0"))?;
            Ok((index, Template::parse(&entry.value)?))
        };
        let kind = match entry.key.as_str() {
            "$absent" if node.read()? => Kind::Absent,
            "$absent" => return Err(node.expected("true")),
            "$exact" => Kind::Exact(inner(node)?),
            "$each" => Kind::Each(inner(node)?),
            "$at" => Kind::At(node.entries()?.iter().map(indexed).collect::<Result<_, _>>()?),
            "$append" => Kind::Append(node.each(Template::parse)?),
            "$repeat" => Fields::read(node, |fields| {
                let value = fields.required("value", inner)?;
                Ok(Kind::Repeat { value, times: fields.required("times", Node::read)? })
            })?,
            "$json" => Kind::Json(inner(node)?),
            "$sentinel" => Kind::Sentinel(Text::parse(node)?),
            "$sum" => Kind::Sum(node.each(Template::parse)?),
            other => return Err(entry.key_place.unknown("operator", other, &OPERATORS)),
        };
        if keys > 1 {
            return Err(entry.key_place.error(format!("`{}` must be the only key here", entry.key)));
        }
        Ok(kind)
    }

    /// The value that this builds from nothing. What is absent becomes `null`.
    pub fn render(&self, variables: &Variables) -> Result<Value, Diagnostic> {
        Ok(self.apply(None, variables)?.unwrap_or_default())
    }

    /// Lays this over `base`: objects are merged, member by member, and anything else is replaced.
    pub fn overlay(&self, base: &mut Value, variables: &Variables) -> Result<(), Diagnostic> {
        *base = self.apply(Some(base.take()), variables)?.unwrap_or_default();
        Ok(())
    }

    /// The value after the edit, or nothing if it is removed.
    pub fn apply(&self, base: Option<Value>, variables: &Variables) -> Result<Option<Value>, Diagnostic> {
        let build = |items: &[Template]| -> Result<Vec<Value>, Diagnostic> {
            items.iter().filter_map(|item| item.apply(None, variables).transpose()).collect()
        };
        Ok(Some(match (&self.kind, base) {
            (Kind::Constant(value), _) => value.clone(),
            (Kind::Text(text), base) => return Ok(text.value(variables)?.map(|value| merged(base, value))),
            (Kind::List(items), _) => build(items)?.into(),
            (Kind::Object(members), base) => {
                let mut object = if let Some(Value::Object(object)) = base { object } else { Map::new() };
                for (name, template) in members {
                    let name = name.string(variables)?;
                    match template.apply(object.get_mut(&name).map(Value::take), variables)? {
                        Some(value) => object.insert(name, value),
                        None => object.shift_remove(&name),
                    };
                }
                object.into()
            }
            (Kind::Absent, _) => return Ok(None),
            (Kind::Exact(inner), _) => return inner.apply(None, variables),
            (Kind::Each(edit), Some(Value::Array(items))) => edit_items(items, |_| Some(edit), variables)?,
            (Kind::Each(edit), Some(Value::Object(mut members))) => {
                members.values_mut().try_for_each(|value| edit.overlay(value, variables))?;
                members.into()
            }
            (Kind::At(edits), Some(Value::Array(items))) => {
                edit_items(items, |index| Some(&edits.iter().find(|(at, _)| *at == index)?.1), variables)?
            }
            (Kind::Each(_) | Kind::At(_), other) => return Ok(other),
            (Kind::Append(more), Some(Value::Array(items))) => items.into_iter().chain(build(more)?).collect(),
            (Kind::Append(more), _) => build(more)?.into(),
            (Kind::Repeat { value, times }, _) => self.repeat(value.render(variables)?, *times)?,
            (Kind::Json(inner), _) => inner.render(variables)?.to_string().into(),
            (Kind::Sentinel(text), _) => headers::wrap(&text.string(variables)?).into(),
            (Kind::Sum(terms), _) => {
                let sum: f64 = build(terms)?.iter().filter_map(Value::as_f64).sum();
                if sum as i64 as f64 == sum { (sum as i64).into() } else { sum.into() }
            }
        }))
    }

    fn repeat(&self, value: Value, times: usize) -> Result<Value, Diagnostic> {
        if crate::json::text(&value).len().max(1).saturating_mul(times) > MAX_FRAME_BYTES {
            return Err(self.place.error(TooLarge.to_string()));
        }
        Ok(match value {
            Value::String(text) => text.repeat(times).into(),
            Value::Array(items) => std::iter::repeat_n(items, times).flatten().collect(),
            other => vec![other; times].into(),
        })
    }
}

fn edit_items<'a>(
    items: Vec<Value>,
    edit_at: impl Fn(usize) -> Option<&'a Template>,
    variables: &Variables,
) -> Result<Value, Diagnostic> {
    let edited = items.into_iter().enumerate().filter_map(|(index, item)| match edit_at(index) {
        Some(edit) => edit.apply(Some(item), variables).transpose(),
        None => Some(Ok(item)),
    });
    edited.collect()
}

/// A variable that holds an object is laid over its base as a written object would be.
fn merged(base: Option<Value>, value: Value) -> Value {
    match (base, value) {
        (Some(Value::Object(mut object)), Value::Object(members)) => {
            for (name, value) in members {
                let value = merged(object.get_mut(&name).map(Value::take), value);
                object.insert(name, value);
            }
            object.into()
        }
        (_, value) => value,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::yaml::yaml;

    fn edited(mut base: Value, edit: &str) -> Value {
        let mut variables = Variables::default();
        variables.set("note", json!({"id": 7, "tags": ["a"], "x.y": true}));
        Template::parse(&yaml(edit)).unwrap().overlay(&mut base, &variables).unwrap();
        base
    }

    #[test]
    fn references_keep_their_type_unless_inside_text() {
        let edit = "{a: '${note.id}', b: 'n/${note.tags[0]}', c: '${note.none?}', d: '$${x}', '$$e': '${note[x.y]}'}";
        assert_eq!(edited(Value::Null, edit), json!({"a": 7, "b": "n/a", "d": "${x}", "$e": true}));
    }

    #[test]
    fn edits_merge_remove_and_replace() {
        let base = json!({"keep": 1, "drop": 2, "swap": {"a": 1}, "all": [{"a": 1}, {"a": 2}], "one": [1, 2]});
        let edit = "{drop: {$absent: true}, swap: {$exact: {b: null}}, all: {$each: {a: 0}}, one: {$at: {1: 9}}}";
        let expected = json!({"keep": 1, "swap": {"b": null}, "all": [{"a": 0}, {"a": 0}], "one": [1, 9]});
        assert_eq!(edited(base, edit), expected);
    }

    #[test]
    fn a_misspelt_operator_is_refused() {
        let error = Template::parse(&yaml("{a: {$absnt: true}}")).unwrap_err();
        assert_eq!(error.help.as_deref(), Some("did you mean `$absent`?"));
    }
}
