//! Tells a deliberate refusal from a bug, by the words of a reply. SDKs turn both into the same kind of error.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use mcp_proctor_scenarios::language::Node;
use mcp_proctor_scenarios::{Message, data, json};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

/// How much of a message is searched.
const MAX_READ_BYTES: usize = 4096;
/// A success that is longer than this is content, whatever it starts with.
const MAX_ERROR_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Success,
    /// A success whose text reads as an error.
    UnflaggedError,
    Refusal,
    Exception,
    /// The SDK says that there was an exception, but not which.
    HiddenException,
    InvalidOutput,
}

pub struct Outcome<'a> {
    pub reading: Reading,
    /// The error's message or the result's first text, borrowed from the reply.
    pub text: &'a str,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    wrappers: Vec<String>,
    hidden: Vec<String>,
    invalid_output: Vec<String>,
    mistakes: BTreeMap<String, Vec<String>>,
    uncaught: BTreeMap<String, Vec<String>>,
    uncaught_sql: Vec<String>,
    surroundings: String,
    bare_key: String,
    refusal: String,
    error_start: String,
    runs_code: String,
}

static WRITTEN: LazyLock<Written> = LazyLock::new(|| data::load_file("tool-calls/wordings.yaml", Node::read));

/// Each expression is compiled when it is first needed, as most runs see few errors.
macro_rules! wording {
    ($name:ident, $around:literal, $patterns:expr) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| {
            let alternatives: Vec<&str> = $patterns.into_iter().map(String::as_str).collect();
            Regex::new(&format!($around, alternatives.join("|"))).expect("the built-in wordings are valid")
        });
    };
}
wording!(WRAPPER, "^(?:{})", &WRITTEN.wrappers);
wording!(HIDDEN, "^(?:{})$", &WRITTEN.hidden);
wording!(INVALID_OUTPUT, "^(?:{})", &WRITTEN.invalid_output);
wording!(MISTAKE, "{}", WRITTEN.mistakes.values().flatten());
wording!(UNCAUGHT, "^(?:{})", WRITTEN.uncaught.values().flatten());
wording!(UNCAUGHT_SQL, "^(?:{})", &WRITTEN.uncaught_sql);
wording!(SURROUNDINGS, "{}", [&WRITTEN.surroundings]);
wording!(BARE_KEY, "{}", [&WRITTEN.bare_key]);
wording!(REFUSAL, "{}", [&WRITTEN.refusal]);
wording!(ERROR_START, "{}", [&WRITTEN.error_start]);
wording!(RUNS_CODE, "{}", [&WRITTEN.runs_code]);

/// Reads the `result` or `error` of `reply`, which is a response or an ended task. `definition` is that of the tool.
pub fn read<'a>(reply: Message<'a>, definition: &Value) -> Outcome<'a> {
    let (text, has_failed) = match reply.error() {
        Some(error) => (error["message"].as_str().unwrap_or_default(), true),
        None => (first_text(reply.result().unwrap_or(&Value::Null)), reply.is_tool_error()),
    };
    let start = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
    let reading = if has_failed {
        read_failure(start, definition).unwrap_or(Reading::Refusal)
    } else if text.len() <= MAX_ERROR_BYTES && may_start_an_error(text) && ERROR_START.is_match(text) {
        read_failure(start, definition).unwrap_or(Reading::UnflaggedError)
    } else {
        Reading::Success
    };
    Outcome { reading, text }
}

/// Spares ordinary successes the cost of compiling an expression.
fn may_start_an_error(text: &str) -> bool {
    let start = text[..text.floor_char_boundary(60)].to_ascii_lowercase();
    ["error", "exception", "failed", "unable"].iter().any(|word| start.contains(word))
}

fn first_text(result: &Value) -> &str {
    json::items(&result["content"]).iter().find_map(|block| block["text"].as_str()).unwrap_or_default()
}

fn read_failure(text: &str, definition: &Value) -> Option<Reading> {
    let own_words = without_wrappers(text);
    if INVALID_OUTPUT.is_match(own_words) {
        return Some(Reading::InvalidOutput);
    }
    if HIDDEN.is_match(own_words.trim_end()) {
        return Some(Reading::HiddenException);
    }
    let is_from_python = text.starts_with("Error ") && own_words.len() < text.len();
    let is_missing_key = is_from_python && BARE_KEY.is_match(own_words) && !REFUSAL.is_match(own_words);
    let takes_sql = || super::words::any_in(&super::words::split(&definition.to_string()), "sql");
    let is_exception = is_missing_key
        || MISTAKE.is_match(text)
        || UNCAUGHT.is_match(own_words)
        || (UNCAUGHT_SQL.is_match(own_words) && !takes_sql());
    let runs_code =
        || ["name", "description"].iter().any(|key| RUNS_CODE.is_match(definition[key].as_str().unwrap_or_default()));
    (is_exception && !runs_code() && !is_about_surroundings(text)).then_some(Reading::Exception)
}

/// A message without what SDKs put before it.
pub fn without_wrappers(mut text: &str) -> &str {
    while let Some(wrapper) = WRAPPER.find(text) {
        text = &text[wrapper.end()..];
    }
    text
}

/// Whether a short text says that the call was turned down, as many tools do without `isError`.
pub fn reads_as_refusal(text: &str) -> bool {
    /// Further on, such words are more likely a part of the content.
    const MAX_BYTES: usize = 160;
    text.len() <= MAX_BYTES && REFUSAL.is_match(text)
}

/// Whether the message of an exception is one that a runtime or a library has worded, and not the server's author.
pub fn is_runtimes_own(message: &str) -> bool {
    MISTAKE.is_match(message) || UNCAUGHT.is_match(message)
}

/// Whether an exception says that a backend cannot be reached, or that something was not found.
pub fn is_about_surroundings(exception: &str) -> bool {
    SURROUNDINGS.is_match(exception)
}

/// What is left of a message without the values in it, so that one cause gives one text.
pub fn without_values(text: &str) -> String {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        // The names of types and properties stay, as they tell one bug from another.
        let kept = r"(?<kept>reading '[a-zA-Z_]+'|'\w+' object|attribute '\w+')";
        let value = r#"(?s:'.*'|".*"|`.*`)|/.*/\w*:|\S*(\d|(?i:mcpq)|[^\x00-\x7f])\S*"#;
        Regex::new(&format!("{kept}|{value}")).expect("the expression is valid")
    });
    let words = json::clip(without_wrappers(text), 400);
    let plain = VALUE.replace_all(&words, "$kept");
    plain.split_whitespace().take(12).collect::<Vec<_>>().join(" ")
}
