//! Undoes the layout of Python's `rich`, through which the SDKs log when it is installed. It breaks lines to fit a
//! narrow column, even within a path, and may draw a traceback as a box.

use std::sync::LazyLock;

use regex::Regex;

use super::{expression, python};

/// The columns of the time and the level, which start a record. A time that repeats is left blank.
static GUTTER: LazyLock<Regex> = LazyLock::new(|| {
    expression(r"^(?:\[[0-9/]{8} [0-9:]{8}\]| {19}) (?<level>DEBUG    |INFO     |WARNING  |ERROR    |CRITICAL )?")
});
/// The last column of a record's first line.
static LOGGED_AT: LazyLock<Regex> = LazyLock::new(|| expression(r" +\S+\.py:[0-9]+ *$"));
/// What starts a line of its own, even after a full one.
static LINE_START: LazyLock<Regex> = LazyLock::new(|| {
    let exception = r"[[:word:].]*([A-Z][[:word:]]*:( |$)|(Error|Exception|Iteration)$)";
    expression(&format!(r"^([ │╭╰]|Traceback \(|Error (calling|reading|rendering) |{exception})"))
});
static BOXED_FRAME: LazyLock<Regex> = LazyLock::new(|| expression(r"^(\S+\.py):([0-9]+)(?: ?in (\S+)| ?in$|$)"));
const BOX_STARTS: [char; 3] = ['│', '╭', '╰'];

/// The lines as Python alone would have written them. Those that are not from `rich` stay as they are.
pub fn undo_layout<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut lines = lines.peekable();
    let mut whole_lines = Vec::new();
    while let Some(line) = lines.next() {
        let Some(gutter) = GUTTER.captures(line).filter(|gutter| !line[gutter[0].len()..].starts_with(' ')) else {
            whole_lines.push(line.to_owned());
            continue;
        };
        let width = gutter[0].len();
        let first = LOGGED_AT.replace(&line[width..], "");
        let mut column = vec![first.trim_end()];
        let is_in_record = |line: &&str| {
            line.get(..width).is_some_and(|start| start.trim().is_empty())
                && (gutter.name("level").is_some() || GUTTER.captures(line).is_none_or(|it| it.name("level").is_none()))
        };
        while let Some(line) = lines.next_if(is_in_record) {
            column.push(line[width..].trim_end());
        }
        whole_lines.extend(rejoin(&column));
    }
    without_boxes(&whole_lines)
}

/// Joins the lines that were broken to fit a column.
fn rejoin(column: &[&str]) -> Vec<String> {
    let length = |text: &str| text.chars().count();
    let width = column.iter().map(|line| length(line)).max().unwrap_or_default();
    let is_part_of_word = |line: &str| length(line) == width && !line.contains(' ') && !line.starts_with(BOX_STARTS);
    let mut lines: Vec<String> = Vec::new();
    let mut previous = "";
    for pieces in column.chunk_by(|line, next| is_part_of_word(line) && !next.starts_with(' ')) {
        let line = pieces.concat();
        let first_word = line.split(' ').next().unwrap_or_default();
        let was_broken = !previous.is_empty()
            && !previous.starts_with(BOX_STARTS)
            && !line.is_empty()
            && length(previous) + 1 + length(first_word) > width
            && !LINE_START.is_match(&line);
        match lines.last_mut() {
            Some(last) if was_broken => last.extend([" ", &line]),
            _ => lines.push(line),
        }
        previous = pieces[pieces.len() - 1];
    }
    lines
}

/// Rewrites each traceback in a box as a plain one.
fn without_boxes(lines: &[String]) -> Vec<String> {
    let mut plain = Vec::new();
    let mut is_in_traceback = false;
    let mut start_of_path = String::new();
    for line in lines {
        let inside = within_borders(line);
        if inside.starts_with('╭') && inside.contains(python::START) {
            is_in_traceback = true;
            plain.push(python::START.to_owned());
        } else if inside.starts_with('╭') && inside.contains("Sub-exception #1 ") {
            plain.push("+---- 1 ----".to_owned());
        } else if inside.starts_with('╰') {
            is_in_traceback = false;
        } else if !is_in_traceback {
            plain.push(inside.to_owned());
        } else if !inside.contains(' ') {
            start_of_path.push_str(inside);
        } else {
            plain.extend(plain_frame_line((std::mem::take(&mut start_of_path) + inside).trim_end()));
        }
    }
    plain
}

/// Keeps the padding, which shows whether the text fills the box.
fn within_borders(mut line: &str) -> &str {
    while let Some(inside) = line.strip_prefix("│ ").and_then(|rest| rest.trim_end().strip_suffix(" │")) {
        line = inside;
    }
    line
}

/// Of the code around a frame, only the line with the arrow is kept.
fn plain_frame_line(boxed: &str) -> Option<String> {
    if let Some(numbered) = boxed.strip_prefix('❱') {
        let code = numbered.trim_start_matches(|c: char| c == ' ' || c == '│' || c.is_ascii_digit());
        return Some(format!("    {code}"));
    }
    let parts = BOXED_FRAME.captures(boxed)?;
    let function = parts.get(3).map(|name| format!(", in {}", name.as_str())).unwrap_or_default();
    Some(format!("  File \"{}\", line {}{function}", &parts[1], &parts[2]))
}
