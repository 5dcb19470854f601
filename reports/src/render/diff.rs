//! The line-by-line difference between an expected and a found value.

use std::time::Duration;

use mcp_proctor_scenarios::json::clip;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::model::Difference;
use crate::text::{counted, visible};

const MAX_LINES: usize = 60;
const MAX_LINE_CHARS: usize = 200;
/// How many unchanged lines are shown around a change.
const CONTEXT_LINES: usize = 3;
/// After this long, the search for the shortest diff settles for a longer one.
const SEARCH_TIME: Duration = Duration::from_secs(1);

pub struct DiffLine {
    /// `Delete` for a line that was expected, and `Insert` for one that was found.
    pub tag: ChangeTag,
    /// The line, which starts with `-`, `+` or a space.
    pub text: String,
}

impl DiffLine {
    /// A line that stands for lines that are left out.
    fn omission(text: &str) -> DiffLine {
        DiffLine { tag: ChangeTag::Equal, text: format!("  {text}") }
    }
}

pub fn lines(difference: &Difference) -> Vec<DiffLine> {
    let expected = as_lines(&difference.expected);
    let found = as_lines(&difference.found);
    let diff = TextDiff::configure().timeout(SEARCH_TIME).diff_lines(&expected, &found);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push(DiffLine::omission("…"));
        }
        for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let text = clip(change.value().trim_end_matches('\n'), MAX_LINE_CHARS);
            lines.push(DiffLine { tag: change.tag(), text: format!("{} {}", change.tag(), visible(&text)) });
        }
    }
    if lines.len() > MAX_LINES {
        let left_out = lines.len() - MAX_LINES;
        lines.truncate(MAX_LINES);
        lines.push(DiffLine::omission(&format!("… and {}", counted(left_out, "more line"))));
    }
    lines
}

/// Writes text of several lines as it is, and any other value as indented JSON with sorted keys.
fn as_lines(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains('\n') => format!("{text}\n"),
        _ => {
            let mut sorted = value.clone();
            sorted.sort_all_objects();
            format!("{sorted:#}\n")
        }
    }
}
