//! Tells a deliberate refusal from a bug, by the words of a reply. SDKs turn both into the same kind of error.

#[cfg(test)]
mod tests;
mod wordings;

use std::sync::LazyLock;

use mcp_proctor_scenarios::{Message, json};
use regex::Regex;
use serde_json::Value;

use self::wordings::{
    BARE_KEY, CATCH_ALL, EACH_UNCAUGHT, ERROR_START, EXCUSES, HIDDEN, INVALID_OUTPUT, LOGGED, MISTAKE, REFUSAL,
    REFUSING_MODEL, REJECTION, SENTENCE, SURROUNDINGS, UNCAUGHT, WRAPPER, WRITTEN,
};
use super::words;

/// How much of a message is searched.
const MAX_READ_BYTES: usize = 4096;
/// A success that is longer than this is content, whatever it starts with.
const MAX_ERROR_BYTES: usize = 2000;
/// How many wrappers or catch-alls in a row are removed.
const MAX_LAYERS: usize = 8;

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

/// Reads the `result` or `error` of `reply`, which is a response or an ended task. `definition` is that of the tool.
pub fn read<'a>(reply: Message<'a>, definition: &Value) -> Outcome<'a> {
    let (text, has_failed) = match reply.error() {
        Some(error) => (error["message"].as_str().unwrap_or_default(), true),
        None => (first_text(reply.result().unwrap_or(&Value::Null)), reply.is_tool_error()),
    };
    let reading = if has_failed { read_failure(text, definition) } else { read_success(text, definition) };
    Outcome { reading, text }
}

fn first_text(result: &Value) -> &str {
    json::items(&result["content"]).iter().find_map(|block| block["text"].as_str()).unwrap_or_default()
}

fn read_failure(text: &str, definition: &Value) -> Reading {
    let text = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
    let in_json = JsonError::parse(text);
    let text = in_json.as_ref().map_or(text, |error| &error.message);
    let unwrapped = without_wrappers(text);
    let refusing_model = REFUSING_MODEL.captures(unwrapped);
    if INVALID_OUTPUT.is_match(unwrapped)
        || refusing_model.is_some_and(|model| definition["outputSchema"]["title"] == model[1])
    {
        Reading::InvalidOutput
    } else if HIDDEN.is_match(text.trim_end()) || HIDDEN.is_match(unwrapped.trim_end()) {
        Reading::HiddenException
    } else if Failure::new(text).is_bug_of(definition) {
        Reading::Exception
    } else {
        Reading::Refusal
    }
}

/// Many tools catch every exception, and return its message as they would a result.
fn read_success(text: &str, definition: &Value) -> Reading {
    if text.len() > MAX_ERROR_BYTES || !may_report_an_error(text) {
        return Reading::Success;
    }
    let in_json = JsonError::parse(text).filter(|error| error.stands_alone);
    let (message, otherwise) = match &in_json {
        Some(error) => (error.message.as_str(), Reading::Success),
        None if ERROR_START.is_match(text) => (text, Reading::UnflaggedError),
        None => return Reading::Success,
    };
    // An exception further down is a part of some report.
    let first_line = without_wrappers(message).lines().next().unwrap_or_default();
    if !Failure::new(first_line).is_bug_of(definition) {
        return otherwise;
    }
    if may_quote_exceptions(definition) { Reading::Success } else { Reading::Exception }
}

/// Whether a refusal may be an exception in words that we do not know, which a trace on stderr would show.
pub fn may_be_logged_exception(text: &str, definition: &Value) -> bool {
    // Such a tool passes its input to something, such as a database, whose every objection is a refusal.
    let passes_input_on = || {
        let tool = words_of(definition);
        EXCUSES.iter().any(|excuse| excuse.tool.as_ref().is_some_and(|words| words.is_match(&tool)))
    };
    LOGGED.is_match(text) && !is_about_surroundings(text) && !passes_input_on()
}

fn words_of(definition: &Value) -> String {
    let [name, description] = ["name", "description"].map(|key| definition[key].as_str().unwrap_or_default());
    format!("{name}\n{description}\n{}", definition["inputSchema"]["properties"])
}

/// Whether a tool's name says that its successes may hold the errors of other programs.
pub fn may_quote_exceptions(definition: &Value) -> bool {
    words::any_in(&words::stems(definition["name"].as_str().unwrap_or_default()), &WRITTEN.quoting_tools)
}

/// Spares ordinary successes the cost of compiling an expression.
fn may_report_an_error(text: &str) -> bool {
    let start = text[..text.floor_char_boundary(60)].to_ascii_lowercase();
    ["error", "exception", "failed", "unable", "false"].iter().any(|word| start.contains(word))
}

/// Whether the data of a success, such as `{"ok": false}`, tells of a failure.
pub fn says_it_failed(data: &Value) -> bool {
    let has_error = data["error"] == true || data["error"].is_string() || data["error"].is_object();
    has_error || data["success"] == false || data["ok"] == false || data["status"] == "error"
}

/// A failure in a form such as `{"error": "…"}` or `{"success": false, "message": "…"}`.
struct JsonError {
    message: String,
    /// The object holds nothing else of note.
    stands_alone: bool,
}

impl JsonError {
    fn parse(text: &str) -> Option<JsonError> {
        let object: Value = text.starts_with('{').then(|| serde_json::from_str(text).ok())??;
        let message = (object["error"].as_str())
            .or(object["error"]["message"].as_str())
            .or(object["message"].as_str().filter(|_| says_it_failed(&object)))?;
        let stands_alone = object.as_object()?.keys().all(|member| WRITTEN.error_members.contains(member));
        Some(JsonError { message: message.to_owned(), stands_alone })
    }
}

/// The text of a failure, and the message at its core.
struct Failure<'a> {
    text: &'a str,
    /// What follows the wrappers and the catch-alls.
    message: &'a str,
    is_after_catch_all: bool,
}

impl Failure<'_> {
    fn new(text: &str) -> Failure<'_> {
        let mut failure = Failure { text, message: without_wrappers(text), is_after_catch_all: false };
        for _ in 0..MAX_LAYERS {
            let Some(opening) = CATCH_ALL.find(failure.message) else { break };
            if REJECTION.is_match(failure.message) || UNCAUGHT.is_match(failure.message) {
                break;
            }
            failure.message = without_wrappers(&failure.message[opening.end()..]);
            failure.is_after_catch_all = true;
        }
        failure
    }

    fn is_bug_of(&self, definition: &Value) -> bool {
        self.is_worded_by_runtime() && !is_about_surroundings(self.text) && !self.is_excused(definition)
    }

    fn is_worded_by_runtime(&self) -> bool {
        let is_example =
            |start: usize| ["such as", "e.g.", "for example"].iter().any(|it| self.text[..start].contains(it));
        UNCAUGHT.is_match(self.message)
            || MISTAKE.find(self.message).is_some_and(|mistake| mistake.start() == 0)
            || (MISTAKE.find(self.text).is_some_and(|it| !is_example(it.start())) && !REJECTION.is_match(self.message))
            || (BARE_KEY.is_match(self.message.trim_end()) && !SENTENCE.is_match(self.message))
    }

    fn is_excused(&self, definition: &Value) -> bool {
        let tool = words_of(definition);
        EXCUSES.iter().any(|excuse| {
            (self.is_after_catch_all || !excuse.after_catch_all)
                && excuse.message.as_ref().is_none_or(|words| words.is_match(self.message))
                && excuse.tool.as_ref().is_none_or(|words| words.is_match(&tool))
        })
    }
}

/// A message without what SDKs put before it.
pub fn without_wrappers(mut text: &str) -> &str {
    for _ in 0..MAX_LAYERS {
        let Some(wrapper) = WRAPPER.find(text) else { break };
        text = &text[wrapper.end()..];
    }
    text
}

/// Whether a short text says that the call was turned down, as many tools do without `isError`.
pub fn reads_as_refusal(text: &str) -> bool {
    /// Further on, such words are more likely a part of the content.
    const MAX_BYTES: usize = 160;
    text.len() <= MAX_BYTES && text.lines().count() < 3 && REFUSAL.is_match(text)
}

/// Whether the message of an exception is one that a runtime or a library has worded, and not the server's author.
pub fn is_runtimes_own(message: &str) -> bool {
    Failure::new(message).is_worded_by_runtime()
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
    let text = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
    let in_json = JsonError::parse(text);
    let words = json::clip(without_wrappers(in_json.as_ref().map_or(text, |error| &error.message)), 400);
    let plain = VALUE.replace_all(&words, "$kept").replace("validation errors", "validation error");
    plain.split_whitespace().take(12).collect::<Vec<_>>().join(" ")
}

/// What one bug's messages have in common. The details after a colon often differ with the input.
pub fn gist(text: &str) -> String {
    const LEAST_WORDS: usize = 3;
    // A library has many ways to say that it cannot use a value.
    let message = Failure::new(text).message;
    if let Some(kind) = UNCAUGHT.is_match(message).then(|| EACH_UNCAUGHT.matches(message).into_iter().next()).flatten()
    {
        return format!("uncaught {kind}");
    }
    let plain = without_values(text);
    let words: Vec<&str> = plain.split(' ').collect();
    let colon = words.iter().skip(LEAST_WORDS - 1).position(|word| word.ends_with(':'));
    words[..colon.map_or(words.len(), |position| position + LEAST_WORDS)].join(" ")
}
