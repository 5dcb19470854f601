//! Builds styled text in lines that fit a terminal.

use std::fmt;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::visible;

/// The columns that evidence and prose may take. Titles, links and commands are never broken.
pub const WIDTH: usize = 100;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// How much is shown of a finding. The first two are for a pass that would otherwise be long.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Like `Short`, and a note takes one line.
    Shortest,
    /// Only the offending line and the cure.
    Short,
    Normal,
    Verbose,
}

/// Any text from a report must go through [`visible`], as the methods that take a `text`, and [`paint`], do.
pub struct Printer {
    pub detail: Detail,
    pub written: String,
}

impl Printer {
    pub fn new(detail: Detail) -> Printer {
        Printer { detail, written: String::new() }
    }

    pub fn is_verbose(&self) -> bool {
        self.detail == Detail::Verbose
    }

    pub fn line(&mut self, line: impl fmt::Display) {
        self.written += &format!("{line}\n");
    }

    /// Ends a paragraph, if one has begun.
    pub fn blank_line(&mut self) {
        if !self.written.is_empty() && !self.written.ends_with("\n\n") {
            self.written.push('\n');
        }
    }

    /// Writes `prefix` and `text`, with no line broken.
    pub fn text(&mut self, prefix: &str, indent: usize, text: &str) {
        let mut lines = text.trim_end().lines();
        self.line(format_args!("{prefix}{}", visible(lines.next().unwrap_or_default())));
        self.further_lines(indent, lines);
    }

    /// Like [`Printer::text`], but breaks the first line between words. Further lines are quoted output, and stay.
    pub fn prose(&mut self, prefix: &str, indent: usize, text: &str) {
        let mut lines = text.trim_end().lines();
        let first = visible(lines.next().unwrap_or_default());
        let prefix_width = styled_width(prefix);
        let mut rest = &*first;
        let mut start = prefix.to_owned();
        loop {
            let (row, later) = split_at_word(rest, WIDTH.saturating_sub(prefix_width));
            self.line(format_args!("{start}{}", visible(row)));
            if later.is_empty() {
                break;
            }
            rest = later;
            start = " ".repeat(prefix_width);
        }
        self.further_lines(indent, lines);
    }

    /// Each starts with a bar, so that none looks like one of ours.
    fn further_lines<'a>(&mut self, indent: usize, lines: impl Iterator<Item = &'a str>) {
        for line in lines {
            self.line(format_args!("{:indent$}{DIM}│{DIM:#} {}", "", visible(line)));
        }
    }

    pub fn labelled(&mut self, label: &str, text: &str) {
        self.prose(&label_prefix(label), 4, text);
    }

    /// Writes a command or a link, which must stay in one piece to be copied.
    pub fn labelled_unbroken(&mut self, label: &str, text: &str) {
        self.text(&label_prefix(label), 4, text);
    }
}

pub fn label_prefix(label: &str) -> String {
    format!("  {BOLD}{label}:{BOLD:#} ")
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", visible(text))
}

pub fn styled_width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// Splits `text` at its last space within `columns`. A longer word stays whole.
fn split_at_word(text: &str, columns: usize) -> (&str, &str) {
    let (fitting, rest) = split_at_width(text, columns);
    if rest.is_empty() || rest.starts_with(' ') {
        return (fitting, rest.trim_start_matches(' '));
    }
    let end = fitting.rfind(' ').or_else(|| Some(fitting.len() + rest.find(' ')?)).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start_matches(' '))
}

/// Splits `text` after as many characters as fit in `columns`.
pub fn split_at_width(text: &str, columns: usize) -> (&str, &str) {
    text.split_at(fitting_bytes(text.chars(), columns))
}

fn fitting_bytes(chars: impl Iterator<Item = char>, columns: usize) -> usize {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or_default();
        used <= columns
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

/// Keeps as much of the start of `text` as fits in `columns`, with an ellipsis if that is not all.
pub fn keep_start(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    format!("{}…", split_at_width(text, columns.saturating_sub(1)).0)
}

/// Like [`keep_start`], for the end of `text`.
pub fn keep_end(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    format!("…{}", &text[text.len() - fitting_bytes(text.chars().rev(), columns.saturating_sub(1))..])
}
