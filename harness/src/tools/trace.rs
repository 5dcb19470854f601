//! Finds stack traces in what a server wrote to stderr, and the place in its author's code that each comes from.

use std::sync::LazyLock;

use mcp_proctor_scenarios::json::clip;
use regex::Regex;

use super::outcome;

const MAX_SHOWN_LINES: usize = 12;
const MAX_LINE_CHARS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The line before it, in which an SDK often names the tool.
    pub heading: String,
    /// The exception and the frames in the author's own code.
    pub lines: Vec<String>,
    /// The file and line of the innermost of those frames.
    pub place: Option<String>,
    /// The exception's type and message.
    pub exception: Option<String>,
    /// The author's own code raised it, in its own words.
    pub is_deliberate: bool,
    /// It is a Rust panic, which ends one task and leaves its call unanswered.
    pub is_panic: bool,
}

static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"^\s*File "(?<a>[^"]+)", line (?<b>\d+)"#,
        // Python's `rich` draws a box around its frames.
        r"^\s*│ (?<c>\S+\.py):(?<d>\d+) in ",
        r"(?:^\s+at |panicked at )(?:.*[( ])?(?:file://)?(?<e>\S+?\.\w+):(?:line )?(?<f>\d+)",
        r"^\t(?<g>\S+\.go):(?<h>\d+)",
    ];
    Regex::new(&forms.join("|")).expect("the expression is valid")
});
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    let line = r"^\s*((\w+\.)*(\w*(Error|Exception)|StopIteration|InvalidOperation|error)( \[\w+\])?(: .*)?|(panic|fatal error): .*)$";
    Regex::new(line).expect("the expression is valid")
});

/// Parts of the paths of code that the author did not write.
const LIBRARIES: [&str; 11] = [
    "site-packages",
    "dist-packages",
    "/lib/python",
    "\\Lib\\",
    "<frozen",
    "<string>",
    "node_modules",
    "node:",
    "/rustc/",
    ".cargo",
    "/pkg/mod/",
];

/// Every trace in `stderr`. Of a chain of Python exceptions, the first is kept, as it is the cause.
pub fn all(stderr: &str) -> Vec<Trace> {
    let lines: Vec<&str> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut traces = Vec::new();
    let mut index = 0;
    while index < lines.len() {
        let rest = &lines[index..];
        if rest[0].contains("Traceback (most recent call last)") {
            let (mut trace, length) = python(rest);
            trace.heading = clip(lines[..index].last().unwrap_or(&""), MAX_LINE_CHARS);
            let is_consequence = index > 0 && lines[index - 1].contains("above exception");
            let has_own_cause = traces.last().is_some_and(|cause: &Trace| cause.place.is_some());
            // Code that catches one exception and raises its own has handled the first.
            if is_consequence && (trace.is_deliberate || !has_own_cause && trace.place.is_some()) {
                traces.pop();
                traces.push(trace);
            } else if !is_consequence {
                traces.push(trace);
            }
            index += length;
        } else if FRAME.is_match(rest[0]) {
            let (trace, length) = innermost_first(&lines[..index], rest);
            traces.push(trace);
            index += length;
        } else {
            index += 1;
        }
    }
    traces
}

/// The file and line of a frame, and whether that is the author's own code.
fn frame(line: &str) -> Option<(String, bool)> {
    let captures = FRAME.captures(line)?;
    let mut parts = captures.iter().skip(1).flatten().map(|part| part.as_str());
    let (file, number) = (parts.next()?, parts.next()?);
    let is_library = LIBRARIES.iter().any(|library| line.contains(library)) || file.contains("/src/runtime/");
    Some((format!("{file}:{number}"), !is_library))
}

/// Reads a Python traceback, whose innermost frame comes last. Returns how many lines it has, too.
fn python(lines: &[&str]) -> (Trace, usize) {
    let mut trace = Trace::default();
    let mut is_in_own_frame = false;
    let mut is_raised_there = false;
    for (index, line) in lines.iter().enumerate().skip(1) {
        let code = line.trim_start_matches([' ', '│']).trim_end_matches([' ', '│']);
        if let Some((place, is_own)) = frame(line) {
            is_in_own_frame = is_own;
            is_raised_there = false;
            if is_own {
                trace.place = Some(place);
                trace.add(code);
            }
        } else if EXCEPTION.is_match(line) || !line.starts_with([' ', '│', '╭', '╰']) {
            let message = code.split_once(": ").map_or("", |(_, message)| message);
            trace.is_deliberate = is_raised_there && !message.is_empty() && !outcome::is_runtimes_own(message);
            trace.exception = Some(clip(code, MAX_LINE_CHARS));
            trace.add(code);
            return (trace, index + 1);
        } else if is_in_own_frame && (!line.contains('│') || line.contains('❱')) && code.contains(char::is_alphanumeric)
        {
            let source = code.trim_start_matches(|c: char| "❱│ ".contains(c) || c.is_ascii_digit());
            is_raised_there |= source.starts_with("raise ") || source.contains(": raise ");
            trace.add(&format!("  {source}"));
        }
    }
    (trace, lines.len())
}

/// Reads a trace of the kind that most runtimes write: the exception, and then the frames from the innermost on.
fn innermost_first(before: &[&str], lines: &[&str]) -> (Trace, usize) {
    let mut trace = Trace { is_panic: lines[0].contains("panicked at"), ..Trace::default() };
    let exception = if trace.is_panic {
        lines.get(1)
    } else {
        before.iter().rev().take(6).find(|line| EXCEPTION.is_match(line)).or(before.last())
    };
    if let Some(exception) = exception {
        trace.exception = Some(clip(exception.trim(), MAX_LINE_CHARS));
        trace.add(exception.trim());
    }
    let mut length = 0;
    for (index, line) in lines.iter().enumerate() {
        match frame(line) {
            Some(_) if index > 0 && line.contains("panicked at") => break,
            Some((place, is_own)) => {
                length = index + 1;
                if is_own {
                    trace.place.get_or_insert(place);
                    trace.add(&format!("  {}", line.trim()));
                }
            }
            // Go gives each frame's function a line of its own.
            None if line.trim_start().starts_with("at ") || (index == length && line.ends_with(')')) => {}
            None => break,
        }
    }
    (trace, length)
}

impl Trace {
    fn add(&mut self, line: &str) {
        // The first line and the latest ones are kept, since either end may hold the exception.
        if self.lines.len() == MAX_SHOWN_LINES {
            self.lines.remove(MAX_SHOWN_LINES / 2);
        }
        self.lines.push(clip(line, MAX_LINE_CHARS));
    }
}
