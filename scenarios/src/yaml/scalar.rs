//! Decides which unquoted values are numbers, by the core schema of YAML 1.2.
//!
//! serde-saphyr gets null and the booleans right, but not the numbers: it takes `08` for a float and `0b11` for 3.

use serde_json::Value;

/// Why a number in a file cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum NumberError {
    #[error("this integer does not fit in 64 bits, so mcp-proctor cannot keep all its digits")]
    IntegerTooLarge,
    #[error("this number is infinite, too large or undefined, so JSON cannot hold it")]
    NotFinite,
}

/// Returns the number that unquoted `text` stands for, or `None` if it is not written as a number.
pub(super) fn number(text: &str) -> Option<Result<Value, NumberError>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if has_only_digits(unsigned, 10) {
        return Some(integer(text, 10));
    }
    for (prefix, radix) in [("0o", 8), ("0x", 16)] {
        if let Some(digits) = text.strip_prefix(prefix)
            && has_only_digits(digits, radix)
        {
            // One that is too long for a number is an id, such as a hash or an address.
            return integer(digits, radix).ok().map(Ok);
        }
    }
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(Err(NumberError::NotFinite));
    }
    // Rust writes floats as YAML does, except that it also accepts words such as `inf`.
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    text.parse().ok().map(float)
}

pub(super) fn float(number: f64) -> Result<Value, NumberError> {
    if number.is_finite() { Ok(number.into()) } else { Err(NumberError::NotFinite) }
}

fn has_only_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|digit| digit.is_digit(radix))
}

fn integer(digits: &str, radix: u32) -> Result<Value, NumberError> {
    i64::from_str_radix(digits, radix)
        .map(Value::from)
        .or_else(|_| u64::from_str_radix(digits, radix).map(Value::from))
        .map_err(|_| NumberError::IntegerTooLarge)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::yaml::{Node, Source, yaml};

    /// Reads `text` as a value in a block, in braces, and through an alias. Returns it as JSON text.
    fn read(text: &str) -> String {
        let document = yaml(&format!("é: &a {text} # note\nflow: {{ b: {text} }}\nalias: *a\n")).to_value();
        assert_eq!(document["é"], document["flow"]["b"], "{text}");
        assert_eq!(document["é"], document["alias"], "{text}");
        document["é"].to_string()
    }

    #[test]
    fn numbers_booleans_and_null_follow_the_core_schema() {
        for (text, json) in [
            ("08", "8"),
            ("-007", "-7"),
            ("010", "10"),
            ("+1", "1"),
            ("0o17", "15"),
            ("0x1F", "31"),
            ("18446744073709551615", "18446744073709551615"),
            ("-9223372036854775808", "-9223372036854775808"),
            ("1e3", "1000.0"),
            (".5", "0.5"),
            ("-1.", "-1.0"),
            ("08.5", "8.5"),
            ("~", "null"),
            ("Null", "null"),
            ("TRUE", "true"),
            ("False", "false"),
        ] {
            assert_eq!(read(text), json, "{text}");
        }
    }

    #[test]
    fn everything_else_is_text() {
        let texts = "2024_01 1_000 1_0.5 0b11 1:30 yes No on tRUE nULL 0X1F 0O17 -0x1F +0o7 0o8 0x 1e . 1.2.3 \
            inf NaN Infinity -inf .iNf -.nan +-1 2024-01-31 0xffffffffffffffffffffffffffffffffffffffff";
        for text in texts.split(' ') {
            assert_eq!(read(text), json!(text).to_string());
        }
    }

    #[test]
    fn quotes_tags_and_blocks_decide_the_type_themselves() {
        for (text, json) in [("'08'", r#""08""#), ("!!str 08", r#""08""#), ("!!str .inf", r#"".inf""#)] {
            assert_eq!(read(text), json, "{text}");
        }
        assert_eq!(read("!!float 1"), "1.0");
        assert_eq!(read("!!int '12'"), "12");
        assert_eq!(yaml("a: |-\n  08\n").to_value(), json!({"a": "08"}));
    }

    #[test]
    fn a_number_that_json_would_change_is_refused() {
        let long_decimal = "9".repeat(60);
        let integers = ["18446744073709551616", "-9223372036854775809", &long_decimal];
        let floats = [".inf", "-.INF", ".nan", "1e999", "!!float .inf"];
        for (texts, reason) in [(&integers[..], "64 bits"), (&floats[..], "JSON cannot hold")] {
            for text in texts {
                let error =
                    Node::documents(&Source::new("a.yaml", format!("a: 1\nb: {text}"))).unwrap_err().to_string();
                assert!(error.contains("a.yaml:2") && error.contains(reason) && error.contains("quotes"), "{error}");
            }
        }
    }
}
