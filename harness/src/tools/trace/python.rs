//! Reads Python's tracebacks, which give the frames from the outermost on, and then the exception.

use std::sync::LazyLock;

use regex::Regex;

use super::frame::Frame;
use super::{Read, Trace, expression, shown};
use crate::tools::outcome;

pub const START: &str = "Traceback (most recent call last)";

static FRAME: LazyLock<Regex> = LazyLock::new(|| expression(r#"^ *File "([^"]+)", ?line ([0-9]+)"#));
/// What stands to the left of each line in an exception group.
static MARGIN: LazyLock<Regex> = LazyLock::new(|| expression(r"^ +\|( |$)"));
/// The first complaint of pydantic: the model, the field if there is one, and the reason.
static VALIDATION: LazyLock<Regex> =
    LazyLock::new(|| expression(r"^(.* validation errors? for \S+)\s+(?:(\S+)\n )?\s*([^\n]*?) ?\[type="));

struct Traceback {
    trace: Trace,
    is_raised_by_sdk: bool,
}

/// Reads the traceback that starts with the first of `lines`, if one does, and those that are chained to it.
pub fn read(before: &[&str], lines: &[&str]) -> Option<Read> {
    if !lines.first()?.contains(START) {
        return None;
    }
    let (mut unhandled, mut length) = read_one(before, lines);
    while let Some(cause) = &unhandled
        && let [link, start, ..] = &lines[length..]
        && start.contains(START)
    {
        let is_member = cause.exception_type().ends_with("ExceptionGroup") && link.contains(" 1 -");
        if !is_member && !link.contains("above exception") {
            break;
        }
        let (next, next_length) = read_one(before, &lines[length + 1..]);
        length += 1 + next_length;
        if next.as_ref().is_some_and(|next| is_member || next.replaces(cause)) {
            unhandled = next;
        }
        length += lines[length..].iter().take_while(|line| is_end_of_group(line)).count();
    }
    Some(Read { trace: unhandled.map(|traceback| traceback.trace), length })
}

fn is_end_of_group(line: &str) -> bool {
    line.trim_start().strip_prefix('+').is_some_and(|rule| rule.chars().all(|c| c == '-'))
}

/// Also returns how many lines it has.
fn read_one(before: &[&str], lines: &[&str]) -> (Option<Traceback>, usize) {
    let mut frames: Vec<Frame> = Vec::new();
    for (index, line) in lines.iter().enumerate().skip(1) {
        let line = without_margin(line);
        if line.contains(START) {
            return (None, index);
        } else if let Some(parts) = FRAME.captures(line) {
            frames.push(Frame::new(line, &parts[1], &parts[2]));
        } else if !line.is_empty() && !line.starts_with([' ', '^', '~']) {
            frames.reverse();
            let (exception, length) = exception(line, &lines[index + 1..]);
            return (Some(Traceback::new(before, &exception, &frames)), index + length);
        } else if let Some(frame) = frames.last_mut() {
            frame.code.get_or_insert_with(|| line.trim().to_owned());
        }
    }
    (None, lines.len())
}

fn without_margin(line: &str) -> &str {
    MARGIN.find(line).map_or(line, |margin| &line[margin.end()..])
}

/// The exception on one line, and how many lines it had. Only pydantic's are known to go on after the first.
fn exception(first: &str, following: &[&str]) -> (String, usize) {
    if !first.contains("ValidationError: ") {
        return (first.to_owned(), 1);
    }
    let following = || following.iter().map(|line| without_margin(line));
    let is_field = |line: &str, next: &str| !line.contains(' ') && next.starts_with("  ");
    let pairs = following().zip(following().skip(1).chain([""]));
    let more = pairs.take_while(|(line, next)| line.starts_with("  ") || is_field(line, next)).count();
    let text = [first].into_iter().chain(following().take(more.min(2))).collect::<Vec<_>>().join("\n");
    let Some(parts) = VALIDATION.captures(&text) else { return (first.to_owned(), 1 + more) };
    let parts: Vec<&str> = parts.iter().skip(1).flatten().map(|part| part.as_str()).collect();
    (parts.join(": ").trim_start_matches("pydantic_core._pydantic_core.").to_owned(), 1 + more)
}

impl Traceback {
    /// Frames go from the innermost on.
    fn new(before: &[&str], exception: &str, frames: &[Frame]) -> Traceback {
        let (mut trace, own) = Trace::new(before.last(), exception, frames);
        for frame in own.iter().rev() {
            trace.lines.push(shown(&frame.text));
            trace.lines.extend(frame.code.as_ref().map(|code| shown(&format!("  {code}"))));
        }
        trace.lines.push(shown(exception));

        let innermost_own = own.first().filter(|frame| std::ptr::eq(**frame, &frames[0]));
        let code = innermost_own.and_then(|frame| frame.code.as_deref()).unwrap_or_default();
        let is_raised = code.starts_with("raise ") || code.contains(": raise ");
        // pydantic passes on what the author's validator raised.
        let is_from_validator = exception.contains(": Value error, ") && !own.is_empty();
        trace.is_deliberate = (is_raised && !exception.starts_with("AssertionError")) || is_from_validator;
        Traceback { trace, is_raised_by_sdk: frames.first().is_some_and(Frame::is_in_sdk) }
    }

    fn exception_type(&self) -> &str {
        self.trace.exception.as_deref().and_then(|exception| exception.split(':').next()).unwrap_or_default()
    }

    /// Whether this exception, which was raised while `cause` was handled, is the one that matters.
    fn replaces(&self, cause: &Traceback) -> bool {
        let only_quotes_it = self.trace.is_deliberate
            && self.trace.exception.as_deref().is_some_and(outcome::is_runtimes_own)
            && cause.trace.place.is_some();
        self.trace.place.is_some() && !self.is_raised_by_sdk && !only_quotes_it
    }
}
