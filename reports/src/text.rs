//! Making a subject's text safe and short enough to show.

use std::borrow::Cow;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

use crate::Difference;

const DIFF_LINES: usize = 60;
const DIFF_LINE_CHARS: usize = 200;
const DIFF_TIME: Duration = Duration::from_secs(1);

/// Whether a character would steer a terminal, reorder a line, hide text, or break XML.
fn hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' | '\u{e0000}'..='\u{e007f}')
}

/// `text` on one line, with each hidden character spelled as an escape.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// Like [`visible`], but line breaks stay.
pub fn visible_lines(text: &str) -> String {
    text.lines().map(visible).collect::<Vec<_>>().join("\n")
}

/// Indented JSON with a final newline, in which hidden characters are escaped as well.
///
/// # Panics
/// If `value` holds a map whose keys are not text.
pub fn visible_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("keys are text");
    let (mut shown, mut done) = (String::with_capacity(json.len() + 1), 0);
    for (start, character) in json.match_indices(|c| c >= '\u{7f}' && hidden(c)) {
        shown += &json[done..start];
        shown.extend(character.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        done = start + character.len();
    }
    shown + &json[done..] + "\n"
}

/// A number with its noun, such as `1 error` or `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        (_, None) => format!("{count} {noun}s"),
    }
}

impl Difference {
    /// The lines of a diff from what was expected to what was found. Each starts with `-`, `+` or a space.
    pub(crate) fn lines(&self) -> Vec<String> {
        let (expected, found) = (comparable(&self.expected), comparable(&self.found));
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&expected, &found);
        let mut lines = Vec::new();
        for (index, group) in diff.grouped_ops(3).iter().enumerate() {
            lines.extend((index > 0).then(|| "  …".to_owned()));
            lines.extend(group.iter().flat_map(|op| diff.iter_changes(op)).map(|change| {
                let text = mcp_proctor_scenarios::json::clip(change.value().trim_end_matches('\n'), DIFF_LINE_CHARS);
                format!("{} {}", change.tag(), visible(&text))
            }));
        }
        if lines.len() > DIFF_LINES {
            let more = lines.drain(DIFF_LINES..).count();
            lines.push(format!("  … and {}", counted(more, "more line")));
        }
        lines
    }
}

/// A value as lines, in which the order of keys makes no difference.
fn comparable(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains('\n') => format!("{text}\n"),
        _ => {
            let mut sorted = value.clone();
            sorted.sort_all_objects();
            format!("{sorted:#}\n")
        }
    }
}
