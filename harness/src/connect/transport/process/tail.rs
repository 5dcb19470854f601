//! The last lines that a process wrote, to be shown when it fails.
//!
//! The masker finds a secret that is whole, or whose start is followed by `…`. So a line is kept whole or dropped
//! whole, one that is still being written ends in `…`, and two streams never mix within a line.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

/// How much is kept, so that an error can be found before a long text of usage or a stack trace.
const KEPT_BYTES: usize = 32 << 10;
/// How much of the end is shown.
const MAX_BYTES: usize = 4 << 10;
const SHOWN_LINES: usize = 12;
const LINES_AFTER_ERROR: usize = 6;

#[derive(Default)]
pub struct Tail {
    /// Whole lines, each with its newline.
    lines: VecDeque<u8>,
    /// For each stream, the line that it is in the middle of. One that is longer than `MAX_BYTES` is never shown.
    unfinished: Vec<Vec<u8>>,
}

impl Tail {
    /// Returns the number that stands for the new stream.
    pub fn add_stream(&mut self) -> usize {
        self.unfinished.push(Vec::new());
        self.unfinished.len() - 1
    }

    pub fn push(&mut self, stream: usize, bytes: &[u8]) {
        let unfinished = &mut self.unfinished[stream];
        let after_last_newline = memchr::memrchr(b'\n', bytes).map_or(0, |position| position + 1);
        let (finished, rest) = bytes.split_at(after_last_newline);
        if !finished.is_empty() {
            self.lines.extend(unfinished.drain(..));
            self.lines.extend(finished);
        }
        unfinished.extend_from_slice(rest);
        unfinished.truncate(MAX_BYTES + 1);
        self.drop_oldest_lines();
    }

    /// Takes a last line that has no newline as whole.
    pub fn end_stream(&mut self, stream: usize) {
        if !self.unfinished[stream].is_empty() {
            self.push(stream, b"\n");
        }
    }

    fn drop_oldest_lines(&mut self) {
        let excess = self.lines.len().saturating_sub(KEPT_BYTES);
        if excess > 0 {
            self.lines.drain(..excess - 1);
            let newline = self.lines.iter().position(|byte| *byte == b'\n').expect("every line has its newline");
            self.lines.drain(..=newline);
        }
    }

    /// The last few lines that are not blank, after the last one that reports an error if that is not among them.
    pub fn last_lines(&mut self) -> Vec<String> {
        let whole = String::from_utf8_lossy(self.lines.make_contiguous());
        let is_shown = |line: &&str| !line.trim().is_empty() && line.len() <= MAX_BYTES;
        let mut lines: Vec<_> = whole.lines().filter(is_shown).map(without_colours).collect();
        for unfinished in self.unfinished.iter().filter(|line| line.len() <= MAX_BYTES) {
            let text = String::from_utf8_lossy(unfinished);
            // Half a character would stand between the start of a secret and the ellipsis.
            let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
            if !text.trim().is_empty() {
                lines.push(without_colours(text) + "…");
            }
        }
        let mut first = lines.len().saturating_sub(SHOWN_LINES);
        while first + 1 < lines.len() && lines[first..].iter().map(String::len).sum::<usize>() > MAX_BYTES {
            first += 1;
        }
        match lines.iter().rposition(|line| reports_error(line)) {
            Some(error) if error < first => {
                let kept = lines.len().saturating_sub(LINES_AFTER_ERROR).max(first);
                let left_out = (kept > error + 1).then(|| format!("({} more lines)", kept - error - 1));
                [lines[error].clone()].into_iter().chain(left_out).chain(lines.split_off(kept)).collect()
            }
            _ => lines.split_off(first),
        }
    }
}

/// The lines of a usage text and of a stack trace are indented, whatever words they have.
fn reports_error(line: &str) -> bool {
    static ERROR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?i)error|exception|panic|fatal").expect("the expression is valid"));
    !line.starts_with(char::is_whitespace) && ERROR.is_match(line)
}

fn without_colours(line: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the expression is valid"));
    COLOUR.replace_all(line, "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_shown_whole_or_as_its_start_with_an_ellipsis() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let mut tail = Tail::default();
            let mut line = |letter: &str| format!("<{}>", letter.repeat(rng.usize(..3000)));
            let written = ["é", "x"].map(|letter| [(); 5].map(|()| line(letter)));
            let mut unread = written.clone().map(|lines| (tail.add_stream(), lines.join("\n").into_bytes()));
            while unread.iter().any(|(_, bytes)| !bytes.is_empty()) {
                let (stream, bytes) = &mut unread[rng.usize(..2)];
                let chunk: Vec<_> = bytes.drain(..rng.usize(..2500).min(bytes.len())).collect();
                tail.push(*stream, &chunk);
                for shown in tail.last_lines() {
                    let is_source = |line: &String| match shown.strip_suffix('…') {
                        Some(start) => line.starts_with(start),
                        None => *line == shown,
                    };
                    assert!(written.as_flattened().iter().any(is_source), "{shown}");
                }
            }
        }
    }

    #[test]
    fn an_error_is_not_pushed_out_by_the_usage_text_after_it() {
        let mut tail = Tail::default();
        let stream = tail.add_stream();
        let usage = "  --log-level LEVEL  error, warning or info\n".repeat(200);
        tail.push(stream, format!("starting\n\x1b[31mError:\x1b[0m bad input\nUsage:\n{usage}").as_bytes());
        assert_eq!(tail.last_lines()[..2], ["Error: bad input", "(195 more lines)"]);
    }

    #[test]
    fn the_last_line_needs_no_newline_once_its_stream_has_ended() {
        let mut tail = Tail::default();
        let stream = tail.add_stream();
        tail.push(stream, format!("{}\nlast", "old\n".repeat(5000)).as_bytes());
        assert_eq!(tail.last_lines()[10..], ["old", "last…"]);
        tail.end_stream(stream);
        assert_eq!(tail.last_lines()[10..], ["old", "last"]);
    }
}
