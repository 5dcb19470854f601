//! Makes small changes to a `requestState` that keep its form.
//!
//! Any server refuses a state that it cannot decode. Only one that still decodes shows whether there is a signature.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};
use serde_json::Value;

use crate::server::spread;

/// Each change costs a round of the tool.
const MAX_CHANGES: usize = 4;

/// States that each differ from `state` in one value. There are none if it has nothing to change.
pub fn altered_states(state: &str) -> Vec<String> {
    let mut altered = altered_json(state);
    if altered.is_empty() {
        let parts: Vec<&str> = state.split('.').collect();
        for (position, part) in parts.iter().enumerate() {
            altered.extend(altered_base64(part).into_iter().map(|part| {
                let mut parts = parts.clone();
                parts[position] = &part;
                parts.join(".")
            }));
        }
    }
    if altered.is_empty() {
        altered.extend(altered_text(state));
    }
    spread::entries(&altered, MAX_CHANGES).cloned().collect()
}

fn altered_base64(part: &str) -> Vec<String> {
    let decoded = [STANDARD, URL_SAFE, URL_SAFE_NO_PAD, STANDARD_NO_PAD].into_iter().find_map(|engine| {
        let text = String::from_utf8(engine.decode(part).ok()?).ok()?;
        text.chars().all(|c| !c.is_control() || c.is_ascii_whitespace()).then_some((engine, text))
    });
    let Some((engine, text)) = decoded else { return Vec::new() };
    let mut altered = altered_json(&text);
    if altered.is_empty() {
        altered.extend(altered_text(&text));
    }
    altered.iter().map(|text| engine.encode(text)).collect()
}

fn altered_json(text: &str) -> Vec<String> {
    let Ok(value) = serde_json::from_str::<Value>(text) else { return Vec::new() };
    altered_values(&value).iter().map(Value::to_string).collect()
}

/// Copies of `value`, each with one number, boolean or string changed.
fn altered_values(value: &Value) -> Vec<Value> {
    let mut altered = Vec::new();
    match value {
        Value::Null => {}
        Value::Bool(flag) => altered.push((!flag).into()),
        Value::Number(number) => altered.extend(number.as_i64().map(|integer| Value::from(integer ^ 1))),
        Value::String(text) => altered.extend(altered_text(text).map(Value::from)),
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate().take(MAX_CHANGES) {
                altered.extend(altered_values(item).into_iter().map(|item| replaced(value, position, item)));
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter().take(2 * MAX_CHANGES) {
                altered.extend(altered_values(member).into_iter().map(|member| replaced(value, name, member)));
            }
        }
    }
    spread::entries(&altered, 2 * MAX_CHANGES).cloned().collect()
}

fn replaced(whole: &Value, place: impl serde_json::value::Index, part: Value) -> Value {
    let mut whole = whole.clone();
    whole[place] = part;
    whole
}

/// Changes a digit, or else a letter, into its neighbour.
///
/// It takes one from the middle, as a server may rightly ignore a version at the start, or the last bits of Base64.
fn altered_text(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let positions_of = |is_wanted: fn(&u8) -> bool| {
        let is_inside_word = |position: usize| bytes.get(position + 1).is_some_and(u8::is_ascii_alphanumeric);
        let is_too_short_to_sign = bytes.len() < 16;
        (0..bytes.len()).filter(move |at| is_wanted(&bytes[*at]) && (is_too_short_to_sign || is_inside_word(*at)))
    };
    let middle = |is_wanted| positions_of(is_wanted).min_by_key(|position| position.abs_diff(bytes.len() / 2));
    let position = middle(u8::is_ascii_digit).or_else(|| middle(u8::is_ascii_alphabetic))?;
    let mut altered = bytes.to_vec();
    altered[position] = match bytes[position] {
        first @ (b'0' | b'1' | b'a' | b'A') => first + 1,
        later => later - 1,
    };
    String::from_utf8(altered).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_stays_json_inside_its_encoding() {
        assert_eq!(
            altered_states(r#"{"paid":false,"price":100}"#),
            [r#"{"paid":true,"price":100}"#, r#"{"paid":false,"price":101}"#]
        );
        let token = |json: &str| format!("{}.~", URL_SAFE_NO_PAD.encode(json));
        assert_eq!(altered_states(&token(r#"{"step":2}"#)), [token(r#"{"step":3}"#)]);
    }

    #[test]
    fn other_text_keeps_its_alphabet() {
        assert_eq!(altered_states("step=1"), ["step=2"]);
        assert_eq!(altered_states("v1:ffffffff5fffffff"), ["v1:ffffffff4fffffff"]);
        assert_eq!(altered_states(""), [""; 0]);
    }
}
