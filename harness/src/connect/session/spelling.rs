//! Writes a JSON value in unusual but legal ways, to test a server's parser.

use bytes::Bytes;
use mcp_proctor_scenarios::language::Spelling;
use serde_json::Value;

pub fn write(value: &Value, spelling: &[Spelling]) -> Bytes {
    if spelling.is_empty() {
        return serde_json::to_vec(value).unwrap_or_default().into();
    }
    let value = if spelling.contains(&Spelling::Reversed) { &reversed(value) } else { value };
    // Plain text replacement is safe here: serde writes newlines only between tokens, and slashes and characters
    // beyond ASCII only inside strings.
    let mut text = if spelling.contains(&Spelling::Spaced) {
        format!(" \t{} ", format!("{value:#}").replace('\n', ""))
    } else {
        value.to_string()
    };
    if spelling.contains(&Spelling::Escaped) {
        text = escaped(&text);
    }
    if spelling.contains(&Spelling::TrailingSpace) {
        text.push(' ');
    }
    if spelling.contains(&Spelling::Crlf) {
        text.push('\r');
    }
    text.into()
}

fn reversed(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().rev().map(|(name, value)| (name.clone(), reversed(value))).collect(),
        other => other.clone(),
    }
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        match character {
            '/' => out.push_str("\\/"),
            ascii if ascii.is_ascii() => out.push(ascii),
            other => out.extend(other.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_is_other_bytes_for_the_same_value_on_one_line() {
        let value = json!({"method": "a/b", "params": {"text": "é\n𝄞"}});
        for spelling in
            [Spelling::Spaced, Spelling::Escaped, Spelling::Reversed, Spelling::TrailingSpace, Spelling::Crlf]
        {
            let written = write(&value, &[spelling]);
            assert_ne!(written, value.to_string(), "{spelling:?}");
            assert!(!written.contains(&b'\n'));
            assert_eq!(serde_json::from_slice::<Value>(&written).unwrap(), value);
        }
    }
}
