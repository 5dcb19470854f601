//! The formats and ranges that a shape can ask of a value.

use std::sync::LazyLock;

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::validate;
use regex::Regex;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Right,
    /// Allowed by one reading of the specification, or made by common libraries. Holds what a strict reader expects.
    Doubtful(&'static str),
    Wrong,
}

impl From<bool> for Grade {
    fn from(right: bool) -> Self {
        if right { Grade::Right } else { Grade::Wrong }
    }
}

pub struct Format {
    name: &'static str,
    pub expected: &'static str,
    test: Test,
}

enum Test {
    Text(fn(&str) -> Grade),
    Between(f64, f64),
    MostItems(usize),
}

const fn text(name: &'static str, expected: &'static str, test: fn(&str) -> Grade) -> Format {
    Format { name, expected, test: Test::Text(test) }
}

static FORMATS: &[Format] = &[
    Format { name: "fraction", expected: "a number from 0 to 1", test: Test::Between(0.0, 1.0) },
    Format { name: "not-negative", expected: "0 or more", test: Test::Between(0.0, f64::INFINITY) },
    Format { name: "at-most-100", expected: "at most 100 items", test: Test::MostItems(100) },
    text("base64", "base64", base64),
    text("uri", "a URI", uri),
    text("file-uri", "a file:// URI", |uri| starts_with(uri, "file://").into()),
    text("icon-uri", "an http, https or data URI", |uri| {
        ["https://", "http://", "data:"].iter().any(|scheme| starts_with(uri, scheme)).into()
    }),
    text("icon-size", "a size such as \"48x48\", or \"any\"", icon_size),
    text("uri-template", "a URI template", uri_template),
    text("mime-type", "a MIME type such as \"image/png\"", mime_type),
    text("time", "an ISO 8601 time", time),
    text(
        "meta-key",
        "an optional prefix such as \"com.example/\", then letters and digits with - _ . between",
        meta_key,
    ),
    text("extension-id", "a prefix and a name, such as \"com.example/feature\"", |id| {
        meta_key(id).max(id.contains('/').into())
    }),
    text("traceparent", "a W3C traceparent", traceparent),
    text("tracestate", "a W3C tracestate", tracestate),
    text("baggage", "W3C baggage", baggage),
];

impl Format {
    pub fn named(name: &str) -> Option<&'static Format> {
        FORMATS.iter().find(|format| format.name == name)
    }

    pub fn grade(&self, value: &Value) -> Grade {
        match self.test {
            Test::Text(test) => value.as_str().map_or(Grade::Wrong, test),
            Test::Between(least, most) => value.as_f64().is_some_and(|number| (least..=most).contains(&number)).into(),
            Test::MostItems(most) => value.as_array().is_some_and(|items| items.len() <= most).into(),
        }
    }

    pub fn grade_text(&self, text: &str) -> Grade {
        match self.test {
            Test::Text(test) => test(text),
            Test::Between(..) | Test::MostItems(_) => Grade::Wrong,
        }
    }
}

/// Whether the whole text matches the parts, joined. Spaces in a pattern are only layout.
macro_rules! is_match {
    ($text:expr, $($part:expr),+) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&["(?x-u)^(?:", $($part),+, ")$"].concat()).expect("a valid pattern"));
        PATTERN.is_match($text)
    }};
}

/// A token of HTTP (RFC 9110, section 5.6.2).
const TOKEN: &str = r"[!\#$%&'*+.^_`|~0-9A-Za-z-]+";

fn starts_with(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn base64(text: &str) -> Grade {
    fn digits(text: &str) -> Option<usize> {
        let digits = text.strip_suffix("==").or_else(|| text.strip_suffix('=')).unwrap_or(text);
        // With no early exit the compiler tests many bytes at once, which matters for images.
        let is_digit =
            |byte: u8| ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'/') < 11) | (byte == b'+');
        (digits.bytes().fold(0, |strays, byte| strays | u8::from(!is_digit(byte))) == 0).then_some(digits.len())
    }
    if text.len().is_multiple_of(4) && digits(text).is_some() {
        return Grade::Right;
    }
    // The specification names no variant, and forgiving decoders take wrapped lines and missing padding.
    let joined = text.replace(['\r', '\n'], "");
    match digits(&joined) {
        Some(count) if joined.len().is_multiple_of(4) || (count == joined.len() && count % 4 != 1) => {
            Grade::Doubtful("base64 on one line, padded with \"=\"")
        }
        _ => Grade::Wrong,
    }
}

/// Characters that neither an IRI nor the output of a URL library holds.
fn is_never_in_uri(character: char) -> bool {
    character.is_control() || " \"<>\\".contains(character)
}

fn uri(text: &str) -> Grade {
    if validate::iri::<UriSpec>(text).is_ok() {
        return Grade::Right;
    }
    let has_scheme = text.split_once(':').is_some_and(|(scheme, _)| validate::scheme(scheme).is_ok());
    if has_scheme && !text.contains(is_never_in_uri) {
        Grade::Doubtful("a URI with only what RFC 3986 allows, and the rest percent-encoded")
    } else {
        Grade::Wrong
    }
}

/// The library judges only expressions, because it refuses literals that RFC 6570 allows, such as non-ASCII ones.
fn uri_template(text: &str) -> Grade {
    let literal = |text: &str| {
        let escaped = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        if text.contains(is_never_in_uri) || text.contains('}') {
            Grade::Wrong
        } else if text.contains(['^', '`', '|']) || !text.split('%').skip(1).all(escaped) {
            Grade::Doubtful("a URI template with only what RFC 6570 allows, and the rest percent-encoded")
        } else {
            Grade::Right
        }
    };
    let expression = |text: &str| match UriTemplateStr::new(text) {
        Ok(_) => Grade::Right,
        Err(_) if UriTemplateStr::new(&text.replace(|c: char| c == '-' || c.is_alphabetic(), "a")).is_ok() => {
            Grade::Doubtful("a URI template whose variables are named with ASCII letters, digits and \"_\"")
        }
        Err(_) => Grade::Wrong,
    };
    let (mut grade, mut rest) = (Grade::Right, text);
    while let Some(open) = rest.find('{') {
        let Some(length) = rest[open..].find('}') else { return Grade::Wrong };
        grade = grade.max(literal(&rest[..open])).max(expression(&rest[open..=open + length]));
        rest = &rest[open + length + 1..];
    }
    grade.max(literal(rest))
}

fn mime_type(text: &str) -> Grade {
    let essence = text.split_once(';').map_or(text, |(essence, _parameters)| essence.trim_end());
    is_match!(essence, TOKEN, "/", TOKEN).into()
}

fn icon_size(text: &str) -> Grade {
    is_match!(text, "(?i) any | [0-9]+ x [0-9]+").into()
}

fn time(text: &str) -> Grade {
    const DATE: &str = r"\d{4} - (?: (?:0[1-9]|1[0-2]) - (?:0[1-9]|1\d|2\d) | (?:0[13-9]|1[0-2]) - 30
        | (?:0[13578]|1[02]) - 31 )";
    const HOUR: &str = r"(?:[01]\d|2[0-3])";
    const OTHER_DATES: &str = r"\d{4} (?:0[1-9]|1[0-2]) [0-3]\d | \d{4} -? W[0-5]\d -? [1-7] | \d{4} -? [0-3]\d\d";
    const ANY_CLOCK: &str = r"(?:[01]\d|2[0-4]) (?: :?[0-5]\d (?: :?(?:[0-5]\d|60) )? )? (?:[.,]\d+)?";

    if is_match!(text, DATE, "[Tt]", HOUR, r":[0-5]\d : (?:[0-5]\d|60) (?:\.\d+)? (?:[Zz] | [+-]", HOUR, r":[0-5]\d)") {
        Grade::Right
    } else if is_match!(
        text,
        "(?:",
        DATE,
        "|",
        OTHER_DATES,
        r")(?:[Tt\x20]",
        ANY_CLOCK,
        r"(?:[Zz]|[+-]\d\d(?::?\d\d)?)?)?"
    ) {
        Grade::Doubtful("a time with seconds and an offset, such as \"2025-01-12T15:00:58Z\"")
    } else {
        Grade::Wrong
    }
}

fn meta_key(text: &str) -> Grade {
    const LABEL: &str = "[A-Za-z] (?: [A-Za-z0-9-]* [A-Za-z0-9] )?";
    const NAME: &str = "[A-Za-z0-9] (?: [A-Za-z0-9._-]* [A-Za-z0-9] )?";
    is_match!(text, "(?:", LABEL, r"(?:\.", LABEL, ")* /)? (?:", NAME, ")?").into()
}

fn traceparent(text: &str) -> Grade {
    // Versions after 00 may append fields. Version ff and ids of all zeros are invalid.
    let well_formed = is_match!(text, "[0-9a-f]{2} - [0-9a-f]{32} - [0-9a-f]{16} - [0-9a-f]{2} (?:-[!-~]*)?");
    let has_zero_id = text.split('-').skip(1).take(2).any(|id| id.bytes().all(|digit| digit == b'0'));
    (well_formed && !has_zero_id && !text.starts_with("ff") && (!text.starts_with("00") || text.len() == 55)).into()
}

fn list_members(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(|member| member.trim_matches([' ', '\t'])).filter(|member| !member.is_empty())
}

fn tracestate(text: &str) -> Grade {
    let is_member = |member| is_match!(member, r"[a-z0-9] [a-z0-9_*/@-]* = [\x20-\x3c\x3e-\x7e]+");
    (list_members(text).count() <= 32 && list_members(text).all(is_member)).into()
}

fn baggage(text: &str) -> Grade {
    const VALUE: &str = r"[\x20\t]* = [\x20\t]* [\x21\x23-\x2b\x2d-\x3a\x3c-\x5b\x5d-\x7e]*";
    let is_member = |member| is_match!(member, TOKEN, VALUE, r"(?:[\x20\t]* ; [\x20\t]*", TOKEN, "(?:", VALUE, ")?)*");
    list_members(text).all(is_member).into()
}
