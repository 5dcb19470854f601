//! Templates build JSON from YAML and variables, or edit JSON that already exists.
//!
//! A step's `arguments` is a template that builds a value. Its `envelope` is one that edits the message.

use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use super::text::Reference;
use super::{Text, Variables, key};
use crate::json;
use crate::wire::{MAX_FRAME_BYTES, TooLarge, headers};
use crate::yaml::{Diagnostic, Entry, Fields, Node, NodeKind, Place};

const OPERATORS: [&str; 9] = ["$absent", "$exact", "$each", "$at", "$append", "$repeat", "$json", "$sentinel", "$sum"];

#[derive(Clone, Debug)]
pub struct Template {
    pub place: Place,
    kind: Kind,
}

/// The plain values, and then one variant for each operator. `docs/scenarios.md` says what each builds.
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
            NodeKind::Map(entries) => parse_map(entries)?,
        };
        Ok(Template { place: node.place.clone(), kind })
    }

    /// Builds the value from nothing. A value that is absent becomes `null`.
    pub fn render(&self, variables: &Variables) -> Result<Value, Diagnostic> {
        Ok(self.apply(None, variables)?.unwrap_or_default())
    }

    /// Returns each variable that the template reads, with the members that lead from it to the value.
    pub fn reads(&self) -> Vec<(String, Vec<String>)> {
        let mut references = Vec::new();
        self.collect_references(&mut references);
        references.into_iter().map(|reference| (reference.variable, reference.members)).collect()
    }

    /// Edits `base`: objects are merged member by member, and anything else is replaced.
    pub fn overlay(&self, base: &mut Value, variables: &Variables) -> Result<(), Diagnostic> {
        *base = self.apply(Some(base.take()), variables)?.unwrap_or_default();
        Ok(())
    }

    /// Edits HTTP headers as an object with lower-case names. A list of values repeats the header.
    pub fn overlay_headers(&self, base: &mut HeaderMap, variables: &Variables) -> Result<(), Diagnostic> {
        let edited = self.apply(Some(headers::as_json(base)), variables)?;
        base.clear();
        let Some(Value::Object(edited)) = edited else { return Ok(()) };
        for (name, values) in &edited {
            let invalid = || self.place.error(format!("the header `{name}` has a character that HTTP does not allow"));
            let header = HeaderName::try_from(name).map_err(|_| invalid())?;
            let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
            for value in values {
                let value = HeaderValue::from_bytes(json::text(value).as_bytes()).map_err(|_| invalid())?;
                base.try_append(&header, value).map_err(|_| self.place.error("there are too many headers"))?;
            }
        }
        Ok(())
    }

    /// Returns `base` after the edit, or `None` if the template removes it.
    pub fn apply(&self, base: Option<Value>, variables: &Variables) -> Result<Option<Value>, Diagnostic> {
        let value = match (&self.kind, base) {
            (Kind::Constant(value), _) => value.clone(),
            (Kind::Text(text), base) => return Ok(text.value(variables)?.map(|value| merge(base, value))),
            (Kind::List(items), _) => render_items(items, variables)?.into(),
            (Kind::Object(edits), Some(Value::Object(object))) => edit_members(object, edits, variables)?,
            (Kind::Object(edits), _) => edit_members(Map::new(), edits, variables)?,
            (Kind::Absent, _) => return Ok(None),
            (Kind::Exact(inner), _) => return inner.apply(None, variables),
            (Kind::Each(edit), Some(Value::Array(items))) => edit_items(items, |_| Some(edit), variables)?,
            (Kind::Each(edit), Some(Value::Object(mut members))) => {
                for value in members.values_mut() {
                    edit.overlay(value, variables)?;
                }
                members.into()
            }
            (Kind::At(edits), Some(Value::Array(items))) => {
                let edit_at = |index| edits.iter().find(|(at, _)| *at == index).map(|(_, edit)| edit);
                edit_items(items, edit_at, variables)?
            }
            (Kind::Each(_) | Kind::At(_), without_items) => return Ok(without_items),
            (Kind::Append(more), Some(Value::Array(mut items))) => {
                items.extend(render_items(more, variables)?);
                items.into()
            }
            (Kind::Append(more), _) => render_items(more, variables)?.into(),
            (Kind::Repeat { value, times }, _) => self.repeat(value.render(variables)?, *times)?,
            (Kind::Json(inner), _) => inner.render(variables)?.to_string().into(),
            (Kind::Sentinel(text), _) => headers::wrap(&text.string(variables)?).into(),
            (Kind::Sum(terms), _) => sum(&render_items(terms, variables)?),
        };
        Ok(Some(value))
    }

    fn repeat(&self, value: Value, times: usize) -> Result<Value, Diagnostic> {
        let bytes = json::text(&value).len().max(1).saturating_mul(times);
        if bytes > MAX_FRAME_BYTES {
            return Err(self.place.error(TooLarge.to_string()));
        }
        Ok(match value {
            Value::String(text) => text.repeat(times).into(),
            Value::Array(items) => std::iter::repeat_n(items, times).flatten().collect(),
            other => vec![other; times].into(),
        })
    }

    /// Adds each `${…}` in the template to `found`.
    pub(super) fn collect_references(&self, found: &mut Vec<Reference>) {
        match &self.kind {
            Kind::Constant(_) | Kind::Absent => {}
            Kind::Text(text) | Kind::Sentinel(text) => found.extend(text.references().cloned()),
            Kind::Exact(inner) | Kind::Each(inner) | Kind::Json(inner) | Kind::Repeat { value: inner, .. } => {
                inner.collect_references(found);
            }
            Kind::List(items) | Kind::Append(items) | Kind::Sum(items) => {
                for item in items {
                    item.collect_references(found);
                }
            }
            Kind::Object(members) => {
                for (name, value) in members {
                    found.extend(name.references().cloned());
                    value.collect_references(found);
                }
            }
            Kind::At(edits) => {
                for (_, edit) in edits {
                    edit.collect_references(found);
                }
            }
        }
    }
}

/// Reads a map, which is either an object or a single operator.
fn parse_map(entries: &[Entry]) -> Result<Kind, Diagnostic> {
    if let Some(operator) = entries.iter().find(|entry| key::is_operator(entry)) {
        let kind = parse_operator(operator)?;
        if entries.len() > 1 {
            return Err(operator.key_place.error(format!("`{}` must be the only key here", operator.key)));
        }
        return Ok(kind);
    }
    let mut members = Vec::new();
    for entry in entries {
        members.push((key::member_name(entry)?, Template::parse(&entry.value)?));
    }
    Ok(Kind::Object(members))
}

fn parse_operator(entry: &Entry) -> Result<Kind, Diagnostic> {
    let node = &entry.value;
    let parse_boxed = |node: &Node| Template::parse(node).map(Box::new);
    Ok(match entry.key.as_str() {
        "$absent" if node.boolean()? => Kind::Absent,
        "$absent" => return Err(node.expected("true")),
        "$exact" => Kind::Exact(parse_boxed(node)?),
        "$each" => Kind::Each(parse_boxed(node)?),
        "$at" => Kind::At(node.entries()?.iter().map(parse_indexed_edit).collect::<Result<_, _>>()?),
        "$append" => Kind::Append(node.each(Template::parse)?),
        "$repeat" => Fields::read(node, |fields| {
            let value = fields.required("value", parse_boxed)?;
            Ok(Kind::Repeat { value, times: fields.required("times", |node| node.count(0))? })
        })?,
        "$json" => Kind::Json(parse_boxed(node)?),
        "$sentinel" => Kind::Sentinel(Text::parse(node)?),
        "$sum" => Kind::Sum(node.each(Template::parse)?),
        other => return Err(entry.key_place.unknown("operator", other, &OPERATORS)),
    })
}

fn parse_indexed_edit(entry: &Entry) -> Result<(usize, Template), Diagnostic> {
    let index = entry.key.parse().map_err(|_| entry.key_place.error("expected an index, counted from 0"))?;
    Ok((index, Template::parse(&entry.value)?))
}

/// Builds the items of a list, and leaves out those that are absent.
fn render_items(templates: &[Template], variables: &Variables) -> Result<Vec<Value>, Diagnostic> {
    templates.iter().filter_map(|template| template.apply(None, variables).transpose()).collect()
}

fn edit_members(
    mut object: Map<String, Value>,
    edits: &[(Text, Template)],
    variables: &Variables,
) -> Result<Value, Diagnostic> {
    for (name, edit) in edits {
        let name = name.string(variables)?;
        let old = object.get_mut(&name).map(Value::take);
        match edit.apply(old, variables)? {
            Some(new) => object.insert(name, new),
            None => object.shift_remove(&name),
        };
    }
    Ok(object.into())
}

/// Edits each item for whose index `edit_at` returns a template.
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

/// Merges a variable's value into `base`, in the same way as an object that is written in the template.
fn merge(base: Option<Value>, value: Value) -> Value {
    match (base, value) {
        (Some(Value::Object(mut object)), Value::Object(members)) => {
            for (name, value) in members {
                let merged = merge(object.get_mut(&name).map(Value::take), value);
                object.insert(name, merged);
            }
            object.into()
        }
        (_, value) => value,
    }
}

/// Adds up the numbers among `terms`. A whole sum is written without `.0`.
fn sum(terms: &[Value]) -> Value {
    let sum: f64 = terms.iter().filter_map(Value::as_f64).sum();
    let whole = sum as i64;
    if whole as f64 == sum { whole.into() } else { sum.into() }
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
    fn headers_are_kept_removed_and_repeated() {
        let mut headers = HeaderMap::new();
        headers.insert("keep", HeaderValue::from_static("1"));
        headers.insert("drop", HeaderValue::from_static("2"));
        let overlay = |edit: &str, headers: &mut HeaderMap| {
            Template::parse(&yaml(edit)).unwrap().overlay_headers(headers, &Variables::default())
        };
        overlay("{drop: {$absent: true}, twice: [a, 3]}", &mut headers).unwrap();
        assert_eq!(format!("{headers:?}"), r#"{"keep": "1", "twice": "a", "twice": "3"}"#);
        assert!(overlay(r#"{split: "a\nb"}"#, &mut headers).unwrap_err().message.contains("`split`"));
    }

    #[test]
    fn a_misspelt_operator_is_refused() {
        let error = Template::parse(&yaml("{a: {$absnt: true}}")).unwrap_err();
        assert_eq!(error.help.as_deref(), Some("did you mean `$absent`?"));
    }
}
