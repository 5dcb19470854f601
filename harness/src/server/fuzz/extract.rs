//! Reads the values out of a result: from structured content, from JSON in text, and from prose and Markdown.

use std::sync::LazyLock;

use mcp_proctor_scenarios::json::{items, pointer_to};
use regex::Regex;
use serde_json::Value;

use super::marker;

const MAX_VALUES: usize = 300;
/// Of a long list, only the first and the last items are read.
const FIRST_ITEMS: usize = 3;
const LAST_ITEMS: usize = 8;
/// Of a long text, only this much of its start and of its end is searched for words that identify something.
const SEARCHED_BYTES: usize = 1000;
/// A longer text identifies nothing.
pub const MAX_IDENTIFIER_BYTES: usize = 400;

/// Where a value is, in such a way that it can be found again in another reply to the same call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Locator {
    /// A JSON pointer into the call's own arguments.
    Argument(String),
    /// A JSON pointer into the result.
    Result(String),
    /// A pointer to a text in the result, and one into the JSON that the text holds.
    Json { text: String, inner: String },
    /// A pointer to a text in the result, and an expression whose group `value` matches in it.
    Text { text: String, regex: String },
}

#[derive(Clone, Debug)]
pub struct Observed {
    pub value: Value,
    /// The names of the members that lead to the value, or the words before it.
    pub label: String,
    pub locator: Locator,
}

/// What a result holds.
#[derive(Default)]
pub struct Content {
    pub values: Vec<Observed>,
    /// Its texts that are not JSON.
    pub prose: Vec<String>,
    /// Its structured content, or else the JSON in its texts.
    pub data: Vec<Value>,
}

pub fn from_arguments(arguments: &Value) -> Vec<Observed> {
    let mut values = Vec::new();
    add_json(&mut values, arguments, "", "", &Locator::Argument);
    values
}

pub fn from_result(result: &Value) -> Content {
    let mut content = Content::default();
    // Python's SDK wraps a result that is no object.
    let structured = result
        .get("structuredContent")
        .filter(|it| !(it["result"].is_string() && it.as_object().is_some_and(|it| it.len() == 1)));
    if let Some(structured) = structured {
        add_json(&mut content.values, structured, "/structuredContent", "", &Locator::Result);
        content.data.push(structured.clone());
    }
    for (list, inner) in
        [("content", "/text"), ("content", "/resource/text"), ("contents", "/text"), ("messages", "/content/text")]
    {
        for (index, block) in ends_of(items(&result[list])) {
            let Some(text) = block.pointer(inner).and_then(Value::as_str) else { continue };
            let pointer = format!("/{list}/{index}{inner}");
            let is_json = text.trim_start().starts_with(['{', '[']);
            if is_json && structured.is_some() {
                continue;
            }
            match is_json.then(|| serde_json::from_str::<Value>(text).ok()).flatten() {
                Some(data) => {
                    add_json(&mut content.values, &data, "", "", &|inner| Locator::Json {
                        text: pointer.clone(),
                        inner,
                    });
                    content.data.push(data);
                }
                None => {
                    add_prose(&mut content.values, text, &pointer);
                    content.prose.push(text.to_owned());
                }
            }
        }
    }
    for (index, block) in ends_of(items(&result["content"])).filter(|(_, block)| block["uri"].is_string()) {
        add_json(&mut content.values, &block["uri"], &format!("/content/{index}/uri"), "uri", &Locator::Result);
    }
    content
}

fn ends_of(items: &[Value]) -> impl Iterator<Item = (usize, &Value)> {
    items.iter().enumerate().filter(|(index, _)| *index < FIRST_ITEMS || index + LAST_ITEMS >= items.len())
}

fn add_json(values: &mut Vec<Observed>, value: &Value, pointer: &str, label: &str, locate: &dyn Fn(String) -> Locator) {
    match value {
        _ if values.len() >= MAX_VALUES => {}
        Value::Array(items) => {
            for (index, item) in ends_of(items) {
                add_json(values, item, &format!("{pointer}/{index}"), label, locate);
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter().take(MAX_VALUES) {
                let pointer = pointer_to(pointer, name);
                // The keys of a map are data, and would make a new label each time.
                let is_data =
                    marker::is_in(name) || name.contains(|c: char| c.is_ascii_digit() || c == ' ') || name == "result";
                add_json(
                    values,
                    member,
                    &pointer,
                    &if is_data { label.to_owned() } else { format!("{label} {name}") },
                    locate,
                );
            }
        }
        Value::String(text) if text.is_empty() => {}
        // A search may find a long text by its marker.
        Value::String(text) if text.len() > MAX_IDENTIFIER_BYTES => {
            let start = &text[..text.floor_char_boundary(marker::EXAMPLE.len())];
            if marker::is_in(start) {
                add_json(values, &start.into(), pointer, label, locate);
            }
        }
        Value::String(_) | Value::Number(_) => {
            values.push(Observed {
                value: value.clone(),
                label: label.trim().to_owned(),
                locator: locate(pointer.to_owned()),
            });
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// What a word that identifies something may consist of.
const WORD: &str = r"[\w/][\w./:@+-]*\w|\w";

/// Adds each word that may identify something: one with a digit, a slash or a marker in it, one that is set off, as by
/// quotes, and one that follows a label.
fn add_prose(values: &mut Vec<Observed>, text: &str, pointer: &str) {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(WORD).expect("the expression is valid"));
    let mut columns: Vec<&str> = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        offset += line.len();
        if offset - line.len() > SEARCHED_BYTES && offset + SEARCHED_BYTES < text.len() {
            continue;
        }
        let line = &line[..line.floor_char_boundary(SEARCHED_BYTES)];
        let separator = if line.starts_with('|') { '|' } else { ',' };
        let is_row = columns.len() == line.matches(separator).count() + 1 && columns.len() > 1;
        if !is_row && line.contains(separator) && !line.contains(|c: char| c.is_ascii_digit()) && !marker::is_in(line) {
            columns = line.split(separator).collect();
            continue;
        }
        // The plain words just before the current one, and where the last word that is not plain ended.
        let mut plain: Vec<&str> = Vec::new();
        let mut context_start = 0;
        for word in WORDS.find_iter(line) {
            let before = &line[..word.start()];
            let is_variable = word.as_str().contains(|c: char| c.is_ascii_digit() || "/@".contains(c))
                || marker::is_in(word.as_str());
            let is_set_off = before.ends_with(['`', '"', '\'', '[', '=', '*'])
                || before.ends_with(": ")
                || (plain.is_empty() && before.ends_with("- "))
                || (is_row
                    && before.trim_end().ends_with(separator)
                    && line[word.end()..].trim_start().starts_with(separator));
            if (is_variable || is_set_off) && values.len() < MAX_VALUES {
                let column = before.matches(separator).count();
                let (label, lead) = if is_row {
                    (
                        columns[column].trim().to_owned(),
                        format!(r"(?m)^(?:[^{separator}\n]*\{separator}){{{column}}}\W*?"),
                    )
                } else {
                    let anchor = if context_start == 0 { "(?m)^" } else { "" };
                    (label_of(&plain, before), format!("{anchor}{}", regex::escape(&line[context_start..word.start()])))
                };
                let shape = if word.as_str().bytes().all(|byte| byte.is_ascii_digit()) { r"\d+" } else { WORD };
                let locator = Locator::Text { text: pointer.to_owned(), regex: format!("{lead}(?<value>{shape})") };
                values.push(Observed { value: word.as_str().into(), label, locator });
            }
            if is_variable {
                plain.clear();
                context_start = word.end();
            } else {
                plain.push(word.as_str());
            }
        }
    }
}

/// A word with no name before it, or only `#`, is most often an id.
fn label_of(plain: &[&str], before: &str) -> String {
    let label = plain[plain.len().saturating_sub(2)..].join(" ");
    let is_named = before.trim_end().ends_with([':', '=']) || label.to_ascii_lowercase().ends_with("id");
    if is_named && !label.is_empty() { label } else { format!("{label} id").trim().to_owned() }
}
