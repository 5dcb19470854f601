//! The last lines that a process wrote, to be shown when it fails.
//!
//! The masker finds a secret that is whole, or whose start is followed by `…`. So a line is kept whole or dropped
//! whole, one that is still being written ends in `…`, and two streams never mix within a line.

use std::collections::VecDeque;

const MAX_BYTES: usize = 4 << 10;
const SHOWN_LINES: usize = 12;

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
        let excess = self.lines.len().saturating_sub(MAX_BYTES);
        if excess > 0 {
            self.lines.drain(..excess - 1);
            let newline = self.lines.iter().position(|byte| *byte == b'\n').expect("every line has its newline");
            self.lines.drain(..=newline);
        }
    }

    /// The last few lines that are not blank.
    pub fn last_lines(&mut self) -> Vec<String> {
        let whole = String::from_utf8_lossy(self.lines.make_contiguous());
        let mut lines: Vec<_> = whole.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
        for unfinished in self.unfinished.iter().filter(|line| line.len() <= MAX_BYTES) {
            let text = String::from_utf8_lossy(unfinished);
            // Half a character would stand between the start of a secret and the ellipsis.
            let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
            if !text.trim().is_empty() {
                lines.push(format!("{text}…"));
            }
        }
        lines.split_off(lines.len().saturating_sub(SHOWN_LINES))
    }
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
    fn the_last_line_needs_no_newline_once_its_stream_has_ended() {
        let mut tail = Tail::default();
        let stream = tail.add_stream();
        tail.push(stream, format!("{}\nlast", "old\n".repeat(5000)).as_bytes());
        assert_eq!(tail.last_lines()[10..], ["old", "last…"]);
        tail.end_stream(stream);
        assert_eq!(tail.last_lines()[10..], ["old", "last"]);
    }
}
