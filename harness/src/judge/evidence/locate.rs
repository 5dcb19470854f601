//! Finds the bytes of a frame that a [`Spot`] stands for.

use std::collections::BTreeMap;
use std::ops::Range;

use mcp_proctor_scenarios::{Frame, Message, json};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Spot;

pub struct Found<'a> {
    pub bytes: Range<usize>,
    /// The message that holds the spot, if that is a JSON value.
    pub message: Option<Message<'a>>,
    /// The names and indexes that lead to it from that message.
    pub path: Vec<String>,
}

pub fn in_frame<'a>(frame: &'a Frame, spot: &Spot<'_>) -> Option<Found<'a>> {
    let only_bytes = |bytes| Found { bytes, message: None, path: Vec::new() };
    match spot {
        Spot::Value(value) => in_json(frame, |candidate, _| std::ptr::eq(candidate, *value), ""),
        Spot::Below(value, pointer) => in_json(frame, |candidate, _| std::ptr::eq(candidate, *value), pointer),
        Spot::Text(text) => {
            let is_part_of = |whole: &str| whole.as_bytes().as_ptr_range().contains(&text.as_ptr());
            let holds_text = |value: &Value, name: &str| is_part_of(name) || value.as_str().is_some_and(is_part_of);
            in_json(frame, holds_text, "").or_else(|| {
                let start = memchr::memmem::find(frame.bytes(), text.as_bytes())?;
                Some(only_bytes(start..start + text.len()))
            })
        }
        Spot::In(other, _) if !other.is_same_as(frame) => None,
        Spot::Bytes(range) | Spot::In(_, range) => {
            let end = range.end.min(frame.bytes().len());
            Some(only_bytes(range.start.min(end)..end))
        }
        Spot::Whole | Spot::Status | Spot::Header(_) | Spot::Parameter(_) => None,
    }
}

/// Finds the first value that `is_wanted`, given with its name, and goes on from there as far as `pointer` leads.
fn in_json<'a>(frame: &'a Frame, is_wanted: impl Fn(&Value, &str) -> bool, pointer: &str) -> Option<Found<'a>> {
    let root = frame.json().ok()?;
    let mut path = path_to(root, "", &is_wanted)?;
    path.extend(json::pointer_steps(pointer));
    let bytes = span(std::str::from_utf8(frame.bytes()).ok()?, &path)?;
    let message = match root {
        Value::Array(batch) if !path.is_empty() => batch.get(path.remove(0).parse::<usize>().ok()?)?,
        single => single,
    };
    Some(Found { bytes, message: Some(Message(message)), path })
}

/// The parser limits the depth of a value, and so that of this recursion.
fn path_to(value: &Value, name: &str, is_wanted: &impl Fn(&Value, &str) -> bool) -> Option<Vec<String>> {
    if is_wanted(value, name) {
        return Some(Vec::new());
    }
    let (step, mut path) = match value {
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            let path = path_to(item, "", is_wanted)?;
            Some((index.to_string(), path))
        }),
        Value::Object(members) => members.iter().find_map(|(name, member)| {
            let path = path_to(member, name, is_wanted)?;
            Some((name.clone(), path))
        }),
        _ => None,
    }?;
    path.insert(0, step);
    Some(path)
}

/// The bytes of the deepest value that exists on `path`, with its name if it is a member.
fn span(json: &str, path: &[String]) -> Option<Range<usize>> {
    let range_of = |raw: &RawValue| {
        let start = raw.get().as_ptr().addr() - json.as_ptr().addr();
        start..start + raw.get().len()
    };
    let mut value: &RawValue = serde_json::from_str(json).ok()?;
    let mut span = range_of(value);
    for step in path {
        if let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(value.get()) {
            let Some(member) = members.get(step) else { break };
            let Range { start, end } = range_of(member);
            // The member's name starts at the first quote after the member before it.
            let earlier_ends = members.values().map(|other| range_of(other).end).filter(|other| *other <= start);
            let after_earlier = earlier_ends.max().unwrap_or(range_of(value).start);
            span = after_earlier + json[after_earlier..].find('"')?..end;
            value = member;
        } else {
            let items = serde_json::from_str::<Vec<&RawValue>>(value.get()).unwrap_or_default();
            let Some(item) = step.parse().ok().and_then(|index: usize| items.get(index)) else { break };
            span = range_of(item);
            value = item;
        }
    }
    Some(span)
}
