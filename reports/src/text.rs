//! Making a subject's text safe and short enough to show.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;

use crate::Difference;

const DIFF_LINES: usize = 60;
const DIFF_LINE_CHARS: usize = 200;
const DIFF_TIME: Duration = Duration::from_secs(1);

/// `text` on one line, with every character that would steer a terminal, reorder the line, hide, or break XML spelled
/// as an escape.
pub fn visible(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(c, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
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
