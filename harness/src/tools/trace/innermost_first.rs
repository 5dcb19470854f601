//! Reads the traces of Node, Rust, Go, .NET and the JVM, which give the exception, then the frames from the innermost on.

use std::sync::LazyLock;

use regex::Regex;

use super::frame::Frame;
use super::{Read, Trace, expression, shown};
use crate::tools::outcome;

/// How far above its frames an exception is looked for, as its message may have many lines.
const MAX_MESSAGE_LINES: usize = 50;

/// Each form has two groups, for the file and the line.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"^\s+at .* in (.+):line ([0-9]+)$",                             // .NET
        r"^\s+at \S+\(([^():]+):([0-9]+)\)",                             // the JVM
        r"^\s+at (?:.*? \(|async )?(.+?):([0-9]+):[0-9]+\)?(?: \{)?,?$", // Node and Rust
        r"^\t(.+\.go):([0-9]+)",                                         // Go
        r"^\s+at (?:\S.*\)(?: \{)?|<anonymous>)()()$",                   // any with no file
    ];
    expression(&forms.join("|"))
});
static PANIC: LazyLock<Regex> = LazyLock::new(|| expression(r"^thread .* panicked at (.+):([0-9]+):[0-9]+:$"));
/// Lines that runtimes write among the frames.
static BETWEEN_FRAMES: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        r"^\s*(--- End of |\.\.\. [0-9]+ |stack backtrace:$|[0-9]+: |Emitted 'error' event|created by |\S+\(.*\)$)",
    )
});
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[[:word:].$]*(?:Error|Exception|Rejection)(?: \[[[:word:]]+\]| \([[:word:]]+\))?";
    expression(&format!(r"(?:^|\s)({name}(?:: .*)?)$|^((?:panic|fatal error): .*)"))
});
/// Types that JavaScript throws by itself, in more wordings than can be listed.
const BUILT_IN_TYPES: [&str; 4] = ["TypeError", "RangeError", "ReferenceError", "SyntaxError"];

/// Reads the trace whose frames start with the first of `lines`, if one does.
pub fn read(before: &[&str], lines: &[&str]) -> Option<Read> {
    if let Some(parts) = PANIC.captures(lines.first()?) {
        return Some(read_panic(Frame::new(&format!("at {}:{}", &parts[1], &parts[2]), &parts[1], &parts[2]), lines));
    }
    let is_go = frame(lines[0])?.file.ends_with(".go");
    let (frames, length) = frames(lines);
    let named = before.iter().enumerate().rev().take(MAX_MESSAGE_LINES).find_map(|(index, line)| {
        let parts = EXCEPTION.captures(line)?;
        Some((index, parts.get(1).or(parts.get(2))?.as_str()))
    });
    // The goroutines after the first have done nothing wrong.
    let unnamed = || before.last().filter(|_| !is_go).map(|line| (before.len() - 1, line.trim()));
    let trace = named.or_else(unnamed).map(|(index, exception)| {
        let (mut trace, is_thrown_by_author) = with_lines(before[..index].last(), exception, &frames);
        trace.is_deliberate = is_thrown_by_author
            && !is_go
            && !BUILT_IN_TYPES.iter().any(|name| exception.starts_with(name))
            && !outcome::is_runtimes_own(exception);
        trace
    });
    Some(Read { trace, length })
}

/// The message is on the line after the place, and a backtrace may follow.
fn read_panic(place: Frame, lines: &[&str]) -> Read {
    let Some(message) = lines.get(1) else { return Read { trace: None, length: 1 } };
    let (mut frames, length) = frames(&lines[2..]);
    frames.retain(|frame| !frame.file.ends_with(&place.file) || frame.line_number != place.line_number);
    frames.insert(0, place);
    let (trace, _) = with_lines(None, message, &frames);
    Read { trace: Some(Trace { is_panic: true, ..trace }), length: 2 + length }
}

/// Also returns whether the innermost frame is the author's.
fn with_lines(heading: Option<&&str>, exception: &str, frames: &[Frame]) -> (Trace, bool) {
    let (mut trace, own) = Trace::new(heading, exception, frames);
    trace.lines.push(shown(exception));
    trace.lines.extend(own.iter().map(|frame| shown(&format!("  {}", frame.text))));
    (trace, own.first().is_some_and(|frame| std::ptr::eq(*frame, &frames[0])))
}

/// The frames at the start of `lines`, and how many lines they take.
fn frames(lines: &[&str]) -> (Vec<Frame>, usize) {
    let (mut frames, mut length) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        if let Some(frame) = frame(line) {
            frames.push(frame);
            length = index + 1;
        } else if !BETWEEN_FRAMES.is_match(line) {
            break;
        }
    }
    (frames, length)
}

fn frame(line: &str) -> Option<Frame> {
    let captures = FRAME.captures(line)?;
    let mut parts = captures.iter().skip(1).flatten().map(|part| part.as_str());
    Some(Frame::new(line.trim_end_matches(" {"), parts.next()?, parts.next()?))
}
