//! The messages and the source line that a finding points at, with carets under the offending part.

use anstyle::Style;
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::wire::meta;
use serde_json::{Deserializer, Map, Value};
use unicode_width::UnicodeWidthStr;

use super::printer::{CYAN, DIM, Detail, Printer, WIDTH, keep_end, keep_start, paint, split_at_width, styled_width};
use crate::evidence::Line;
use crate::model::{Finding, Location};
use crate::text::{visible, visible_parts};

/// The columns that an arrow takes, with its indentation.
const MARGIN: usize = 4;
const ROW: usize = WIDTH - MARGIN;
/// What is kept before a long marked part, and after a short one, to show where it lies.
const MIN_CONTEXT: usize = 22;
/// The most rows for a line without a mark.
const MAX_ROWS: usize = 3;
/// What nearly every message has, and so is the first to be left out of one that is too long.
const ROUTINE_PARTS: [(&str, &str); 2] = [
    (" · accept: application/json, text/event-stream · content-type: application/json", " · …"),
    (r#"{"jsonrpc":"2.0","#, "{…"),
];

impl Printer {
    pub(super) fn evidence(&mut self, finding: &Finding, style: Style) {
        let last_marked = finding.evidence.iter().rposition(|line| line.mark.is_some());
        for (index, line) in finding.evidence.iter().enumerate() {
            if line.mark.is_some() {
                // Where there is a place in a file, the message stands there.
                let has_message = Some(index) == last_marked && finding.location.is_none();
                self.marked_line(line, style, if has_message { &finding.message } else { "" });
            } else if self.is_verbose() {
                self.rows(&arrow(line), &visible_parts(line.split()).concat(), usize::MAX);
            } else if self.detail == Detail::Normal {
                let is_earlier_reply = line.sender == finding.role && Some(index) < last_marked;
                let text = without_routine_parts(line, finding);
                let rows = if is_earlier_reply { 1 } else { MAX_ROWS };
                self.rows(&arrow(line), &visible_parts([&text, "", ""]).concat(), rows);
            }
        }
    }

    /// Writes the part around the mark in one row, so that the carets stay under it.
    fn marked_line(&mut self, line: &Line, style: Style, message: &str) {
        let parts = visible_parts(line.split());
        let shown = around_mark(&parts, ROW);
        self.line(format_args!("{}{}", arrow(line), shown.concat()));
        self.carets(&" ".repeat(MARGIN + shown[0].width()), &shown[1], style, message);
        if self.is_verbose() && shown != parts {
            self.rows(&format!("  {DIM}={DIM:#} "), &parts.concat(), usize::MAX);
        }
    }

    /// Writes `text`, which is visible already, in at most `max_rows` rows.
    fn rows(&mut self, prefix: &str, text: &str, max_rows: usize) {
        let mut start = prefix.to_owned();
        let mut rest = text;
        for _ in 1..max_rows {
            let (row, later) = split_row(rest);
            if later.is_empty() {
                break;
            }
            self.line(format_args!("{start}{}", visible(row)));
            start = " ".repeat(MARGIN);
            rest = later;
        }
        self.line(format_args!("{start}{}", visible(&keep_start(rest, ROW))));
    }

    /// Writes `prefix` and a caret under each column of `marked`. The message follows, or goes below if it is long.
    fn carets(&mut self, prefix: &str, marked: &str, style: Style, message: &str) {
        let carets = format!("{prefix}{}", paint(style.bold(), &"^".repeat(marked.width().max(1))));
        let first_line = visible(message.lines().next().unwrap_or_default());
        if message.is_empty() {
            self.line(carets);
        } else if styled_width(&carets) + 1 + first_line.width() <= WIDTH {
            self.text(&format!("{carets} "), MARGIN, message);
        } else {
            self.line(carets);
            self.labelled("seen", message);
        }
    }

    /// Shows a place in a file as a compiler would.
    pub(super) fn source_line(&mut self, location: &Location, style: Style, message: &str) {
        self.line(format_args!("  {CYAN}-->{CYAN:#} {}", visible(&location.to_string())));
        if location.text.is_empty() {
            return self.labelled("seen", message);
        }
        let number = location.line.to_string();
        let gutter = format!("  {CYAN}{} |{CYAN:#} ", " ".repeat(number.len()));
        let shown = around_mark(&visible_parts(location.split()), WIDTH - styled_width(&gutter));
        self.line(format_args!("  {CYAN}{number} |{CYAN:#} {}", shown.concat()));
        self.carets(&(gutter + &" ".repeat(shown[0].width())), &shown[1], style, message);
    }
}

fn arrow(line: &Line) -> String {
    format!("  {DIM}{}{DIM:#} ", if line.sender == Role::Client { '→' } else { '←' })
}

/// Splits off one row, after a comma or a space if there is one near its end.
fn split_row(text: &str) -> (&str, &str) {
    let (row, rest) = split_at_width(text, ROW);
    match row.rfind([',', ' ']) {
        Some(position) if !rest.is_empty() && position > row.len() / 2 => text.split_at(position + 1),
        _ => (row, rest),
    }
}

/// Shortens the three parts of a line to `columns` in all. The marked part is the last to be cut.
fn around_mark([before, marked, after]: &[String; 3], columns: usize) -> [String; 3] {
    let room_before = columns.saturating_sub(marked.width() + after.width().min(MIN_CONTEXT));
    let before = keep_end(before, room_before.max(MIN_CONTEXT));
    let room = columns.saturating_sub(before.width());
    if marked.width() + after.width().min(1) > room {
        return [before, format!("{}…", split_at_width(marked, room.saturating_sub(1)).0), String::new()];
    }
    [before, marked.clone(), keep_start(after, room - marked.width())]
}

/// Leaves out of a long line what every request has, so that what is special about this one stays in view.
fn without_routine_parts(line: &Line, finding: &Finding) -> String {
    let mut text = line.text.clone();
    if line.sender == Role::Client && finding.role == Role::Server {
        text = without_routine_meta(&text, finding).unwrap_or(text);
    }
    for (routine, ellipsis) in ROUTINE_PARTS {
        if text.width() > ROW {
            text = text.replacen(routine, ellipsis, 1);
        }
    }
    text
}

/// Returns `None` unless `_meta` has all that each modern request has. If it lacks some, that may be the point.
fn without_routine_meta(text: &str, finding: &Finding) -> Option<String> {
    const NAME: &str = r#""_meta":"#;
    let (before, rest) = text.rsplit_once(NAME)?;
    let mut values = Deserializer::from_str(rest).into_iter::<Map<String, Value>>();
    let mut members = values.next()?.ok()?;
    let version = members.shift_remove(meta::PROTOCOL_VERSION)?;
    let info = members.shift_remove(meta::CLIENT_INFO)?;
    let capabilities = members.shift_remove(meta::CLIENT_CAPABILITIES)?;
    if version != finding.revision.as_str() || !info.is_object() || !capabilities.is_object() {
        return None;
    }
    let others: String = members.iter().map(|(name, value)| format!(",{}:{value}", Value::from(&**name))).collect();
    Some(format!("{before}{NAME}{{…{others}}}{}", &rest[values.byte_offset()..]))
}
