//! The formats and ranges that a shape can demand, such as `uri` or `fraction`, and the test of each.

use std::sync::LazyLock;

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::validate;
use regex::Regex;
use serde_json::Value;

/// How well a value fits a format. The variants go from best to worst, so `max` gives the worse of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Right,
    /// Only a strict reading of the specification refuses it. The text says what that reading expects.
    Doubtful(&'static str),
    Wrong,
}

impl From<bool> for Grade {
    fn from(right: bool) -> Self {
        if right { Grade::Right } else { Grade::Wrong }
    }
}

pub struct Format {
    /// The name in the shape files.
    name: &'static str,
    /// The words that follow "expected" in a message.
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
    text("file-uri", "a file:// URI", |uri| has_prefix(uri, "file://").into()),
    text("icon-uri", "an http, https or data URI", |uri| {
        ["https://", "http://", "data:"].iter().any(|scheme| has_prefix(uri, scheme)).into()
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

/// Whether the whole text matches the regular expression that the parts make when joined. Spaces in it are ignored.
macro_rules! is_match {
    ($text:expr, $($part:expr),+) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&["(?x-u)^(?:", $($part),+, ")$"].concat()).expect("a valid pattern"));
        PATTERN.is_match($text)
    }};
}

/// A token of HTTP (RFC 9110, section 5.6.2).
const TOKEN: &str = r"[!\#$%&'*+.^_`|~0-9A-Za-z-]+";

/// Whether `text` starts with `prefix`, in any letter case.
fn has_prefix(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn base64(text: &str) -> Grade {
    if text.len().is_multiple_of(4) && count_base64_digits(text).is_some() {
        return Grade::Right;
    }
    // The specification names no variant of base64, and many decoders accept wrapped lines and missing padding.
    let joined = text.replace(['\r', '\n'], "");
    let Some(digits) = count_base64_digits(&joined) else { return Grade::Wrong };
    let is_padded = joined.len().is_multiple_of(4);
    let only_lacks_padding = digits == joined.len() && digits % 4 != 1;
    if is_padded || only_lacks_padding {
        Grade::Doubtful("base64 on one line, padded with \"=\"")
    } else {
        Grade::Wrong
    }
}

/// Returns the number of digits before the padding, or `None` if there is any other character.
fn count_base64_digits(text: &str) -> Option<usize> {
    let digits = text.strip_suffix("==").or_else(|| text.strip_suffix('=')).unwrap_or(text);
    // With no branch and no early exit, the compiler tests many bytes at once, which matters for large images.
    let invalid = digits.bytes().fold(0, |invalid, byte| {
        let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
        // In ASCII, `/` comes just before `0` to `9`.
        let is_slash_or_digit = byte.wrapping_sub(b'/') < 11;
        invalid | u8::from(!(is_letter | is_slash_or_digit | (byte == b'+')))
    });
    if invalid == 0 { Some(digits.len()) } else { None }
}

/// Whether a character is one that even lenient URL libraries escape.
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

/// Grades each `{expression}` and the text around them, and returns the worst grade.
fn uri_template(text: &str) -> Grade {
    let mut grade = Grade::Right;
    let mut rest = text;
    while let Some(open) = rest.find('{') {
        let Some(length) = rest[open..].find('}') else { return Grade::Wrong };
        let close = open + length;
        grade = grade.max(template_literal(&rest[..open])).max(template_expression(&rest[open..=close]));
        rest = &rest[close + 1..];
    }
    grade.max(template_literal(rest))
}

/// iri-string is not used here, because it refuses text that RFC 6570 allows, such as letters outside ASCII.
fn template_literal(text: &str) -> Grade {
    let starts_with_hex_pair = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let has_valid_escapes = text.split('%').skip(1).all(starts_with_hex_pair);
    if text.contains(is_never_in_uri) || text.contains('}') {
        Grade::Wrong
    } else if text.contains(['^', '`', '|']) || !has_valid_escapes {
        Grade::Doubtful("a URI template with only what RFC 6570 allows, and the rest percent-encoded")
    } else {
        Grade::Right
    }
}

fn template_expression(text: &str) -> Grade {
    if UriTemplateStr::new(text).is_ok() {
        return Grade::Right;
    }
    // Names such as `{user-id}` are common, though RFC 6570 does not allow them.
    let with_plain_names = text.replace(|c: char| c == '-' || c.is_alphabetic(), "a");
    if UriTemplateStr::new(&with_plain_names).is_ok() {
        Grade::Doubtful("a URI template whose variables are named with ASCII letters, digits and \"_\"")
    } else {
        Grade::Wrong
    }
}

fn mime_type(text: &str) -> Grade {
    let essence = text.split_once(';').map_or(text, |(essence, _parameters)| essence.trim_end());
    is_match!(essence, TOKEN, "/", TOKEN).into()
}

fn icon_size(text: &str) -> Grade {
    is_match!(text, "(?i) any | [0-9]+ x [0-9]+").into()
}

/// A time in the form of RFC 3339 is right. The other forms of ISO 8601, which few parsers read, are doubtful.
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
    let is_well_formed = is_match!(text, "[0-9a-f]{2} - [0-9a-f]{32} - [0-9a-f]{16} - [0-9a-f]{2} (?:-[!-~]*)?");
    let has_zero_id = text.split('-').skip(1).take(2).any(|id| id.bytes().all(|digit| digit == b'0'));
    let is_reserved_version = text.starts_with("ff");
    // Only versions after 00 may append fields.
    let is_too_long = text.starts_with("00") && text.len() != 55;
    if !is_well_formed || has_zero_id || is_reserved_version || is_too_long { Grade::Wrong } else { Grade::Right }
}

/// Splits a list with commas, as `tracestate` and `baggage` are.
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
