//! Making text that came from a server or a client safe to print.
//!
//! Such text could steer a terminal, hide part of a line, or give orders to the CI service that reads our log. Nothing
//! that the `visible` functions return can do so, wherever on a line it is printed.

use std::borrow::Cow;

use serde::Serialize;

/// GitHub Actions obeys a line such as `::error::text`, even after leading spaces.
const COMMAND_AT_START: &str = "::";
/// It also obeys the older form `##[error]text`, anywhere in a line.
const COMMAND_ANYWHERE: &str = "##[";

/// Whether a character would steer a terminal, reorder a line, hide text, or break XML.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' | '\u{e0000}'..='\u{e007f}')
}

/// Returns `text` as one line, with escapes in the place of hidden characters and of the start of a CI command.
pub fn visible(text: &str) -> Cow<'_, str> {
    let mut shown = Cow::Borrowed(text);
    if text.contains(is_hidden) {
        shown = Cow::Owned(escape_hidden(text));
    }
    if shown.trim_start().starts_with(COMMAND_AT_START) {
        shown = Cow::Owned(shown.replacen(':', r"\u{3a}", 1));
    }
    if shown.contains(COMMAND_ANYWHERE) {
        shown = Cow::Owned(shown.replace(COMMAND_ANYWHERE, r"##\u{5b}"));
    }
    shown
}

fn escape_hidden(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_hidden(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Like [`visible`], for a line with a marked part. It also shows the white space that could be the fault: a mark of
/// nothing else, unusual spaces inside the mark, and spaces at the end of the line.
pub fn visible_parts([before, marked, after]: [&str; 3]) -> [String; 3] {
    let mut parts = [before, marked, after].map(|part| visible(part).into_owned());
    parts[1] = parts[1]
        .chars()
        .map(|c| if is_unusual_space(c) { c.escape_unicode().collect() } else { String::from(c) })
        .collect();
    for index in 0..parts.len() {
        let is_at_end = parts[index + 1..].iter().all(String::is_empty);
        let kept = parts[index].trim_end_matches(' ');
        if is_at_end || (index == 1 && kept.is_empty()) {
            parts[index] = format!("{kept}{}", "␣".repeat(parts[index].len() - kept.len()));
        }
    }
    // Each part is safe alone, but a command could be put together from two.
    if let Cow::Owned(escaped) = visible(&parts.concat()) {
        return [String::new(), escaped, String::new()];
    }
    parts
}

fn is_unusual_space(c: char) -> bool {
    (c.is_whitespace() && c != ' ') || matches!(c, '\u{ad}' | '\u{200c}' | '\u{2060}')
}

/// Like [`visible`], but keeps the line breaks.
pub fn visible_lines(text: &str) -> String {
    text.lines().map(visible).collect::<Vec<_>>().join("\n")
}

/// Returns `value` as indented JSON with a final newline. It uses JSON's own escapes, so it reads back unchanged.
///
/// # Panics
/// If `value` holds a map whose keys are not text.
pub fn visible_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("keys are text");
    let mut shown = String::with_capacity(json.len() + 1);
    let mut copied = 0;
    // serde_json has escaped the control characters below U+007F, and those that remain are its own line breaks.
    for (start, character) in json.match_indices(|c| c >= '\u{7f}' && is_hidden(c)) {
        shown += &json[copied..start];
        shown.extend(character.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        copied = start + character.len();
    }
    shown += &json[copied..];
    shown.push('\n');
    // No line of JSON can start with a colon, so only this form of command needs care.
    shown.replace(COMMAND_ANYWHERE, r"##\u005b")
}

/// Returns a number with its noun, such as `1 error`, `2 errors` or `2 entries`.
pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y') {
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}
