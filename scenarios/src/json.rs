//! Helpers for reading, comparing and showing JSON values.

use std::cmp::Ordering;

use serde_json::{Number, Value};

/// How many characters of a value a one-line message shows.
const BRIEF_CHARS: usize = 120;

/// Up to this many members, comparing their names is quicker than hashing one.
const FEW_MEMBERS: usize = 16;

/// Returns the member `name` of an object. It does what [`Value::get`] does, but faster on small objects.
#[inline]
pub fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    match object.as_object()? {
        few if few.len() <= FEW_MEMBERS => few.iter().find(|(key, _)| *key == name).map(|(_, value)| value),
        many => many.get(name),
    }
}

/// Returns the member `name` of an object, or `null` if there is none.
#[inline]
pub fn at<'a>(object: &'a Value, name: &str) -> &'a Value {
    member(object, name).unwrap_or(&Value::Null)
}

/// Returns the items of an array. Any other value has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the JSON Schema name of a value's type.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Whether a value is a whole number. JSON does not tell `1.0` from `1`.
pub fn is_integer(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

/// Whether two values are equal. Unlike with `==`, `1.0` equals `1`. The order of members does not count.
pub fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => compare_numbers(a, b).is_eq(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => left == right,
    }
}

/// The first innermost part of `found` that differs from `wanted`, or `found` itself if it only lacks something.
pub fn first_difference<'a>(wanted: &Value, found: &'a Value) -> &'a Value {
    let differs = |(wanted, found): &(&Value, &Value)| !equal(wanted, found);
    let inner = match (wanted, found) {
        (Value::Array(_), Value::Array(items)) => {
            items.iter().enumerate().map(|(index, item)| (&wanted[index], item)).find(differs)
        }
        (Value::Object(_), Value::Object(members)) => {
            members.iter().map(|(name, member)| (&wanted[name], member)).find(differs)
        }
        _ => None,
    };
    inner.map_or(found, |(wanted, found)| first_difference(wanted, found))
}

/// Compares two integers exactly, and any other numbers as floats.
pub(crate) fn compare_numbers(left: &Number, right: &Number) -> Ordering {
    match (left.as_i128(), right.as_i128()) {
        (Some(left), Some(right)) => left.cmp(&right),
        // JSON has no NaN, so floats always have an order.
        _ => left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal),
    }
}

/// Returns a string without its quotes, and any other value as JSON.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Returns the JSON pointer to the member `name` of what `parent` points to.
pub fn pointer_to(parent: &str, name: &str) -> String {
    format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// Returns the names and indexes that a JSON pointer consists of.
pub fn pointer_steps(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

/// Returns a list of numbers from 0 to 255 as bytes. An empty list, or any other value, gives `None`.
pub fn listed_bytes(value: &Value) -> Option<Vec<u8>> {
    let items = value.as_array().filter(|items| !items.is_empty())?;
    items.iter().map(|item| u8::try_from(item.as_u64()?).ok()).collect()
}

/// Returns at most `limit` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Returns a value as JSON that is short enough for a one-line message, or "nothing" for `None`.
pub fn brief(value: Option<&Value>) -> String {
    value.map_or_else(|| "nothing".to_owned(), |value| clip(&value.to_string(), BRIEF_CHARS))
}

/// Returns the message of a parse error, without its line and column.
pub fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).to_owned()
}
