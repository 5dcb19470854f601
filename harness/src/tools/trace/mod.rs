//! Finds stack traces in what a server wrote to stderr, and the place in its author's code that each comes from.

mod frame;
mod innermost_first;
mod python;
mod rich;
#[cfg(test)]
mod tests;

use anstream::adapter::strip_str;
use mcp_proctor_scenarios::json::clip;

use self::frame::Frame;

const MAX_SHOWN_FRAMES: usize = 5;
const MAX_SHOWN_CHARS: usize = 200;
/// How much of a line is read.
const MAX_LINE_CHARS: usize = 1000;
const MAX_LINES_IN_REPORT: usize = 400;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The line before it, in which an SDK often names the tool.
    pub heading: String,
    /// The exception and the innermost frames in the author's own code, in the runtime's order.
    pub lines: Vec<String>,
    /// The file's name and the line of the innermost of those frames, which are the same on every machine.
    pub place: Option<String>,
    /// The exception's type and message.
    pub exception: Option<String>,
    /// The author's own code raised it, in its own words.
    pub is_deliberate: bool,
    /// It is a Rust panic, which ends one task and may leave its call unanswered.
    pub is_panic: bool,
}

/// Every whole trace in `stderr`. A chain of Python exceptions gives one, for the exception that was not handled.
pub fn all(stderr: &str) -> Vec<Trace> {
    read_all(stderr).0
}

/// The lines of `stderr` for a report, with only the author's own frames in each trace.
pub fn shortened(stderr: &str) -> Vec<String> {
    bounded(read_all(stderr).1)
}

/// Lines of stderr without colours and tabs. Of very many, the middle is left out.
pub fn bounded(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_LINES_IN_REPORT {
        let middle = MAX_LINES_IN_REPORT / 2..lines.len() - MAX_LINES_IN_REPORT / 2;
        let notice = format!("({} more lines, which -v shows as they come)", middle.len());
        lines.splice(middle, [notice]);
    }
    let plain = |line: &String| clip(&strip_str(line).to_string().replace('\t', "    "), MAX_LINE_CHARS);
    lines.iter().map(plain).collect()
}

/// Returns the traces, and all lines with each trace in its short form.
fn read_all(stderr: &str) -> (Vec<Trace>, Vec<String>) {
    let clipped: Vec<String> = stderr.lines().map(|line| clip(line, MAX_LINE_CHARS)).collect();
    let lines = rich::undo_layout(clipped.iter().map(String::as_str));
    let lines: Vec<&str> = lines.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty()).collect();
    let (mut traces, mut shown) = (Vec::new(), Vec::<String>::new());
    let (mut end_of_last, mut index) = (0, 0);
    while index < lines.len() {
        let (before, rest) = (&lines[end_of_last..index], &lines[index..]);
        let Some(Read { trace, length }) = python::read(before, rest).or_else(|| innermost_first::read(before, rest))
        else {
            shown.push(lines[index].to_owned());
            index += 1;
            continue;
        };
        match &trace {
            // Most runtimes write the exception before the frames, so it has been shown.
            Some(trace) => {
                let is_shown = |line: &&String| before.iter().any(|earlier| earlier.contains(line.as_str()));
                shown.extend(trace.lines.iter().skip_while(is_shown).cloned());
            }
            None => shown.extend(rest[..length].iter().map(|line| (*line).to_owned())),
        }
        traces.extend(trace);
        index += length;
        end_of_last = index;
    }
    (traces, shown)
}

/// Some lines that belong to a trace.
struct Read {
    /// There is none if they name no exception.
    trace: Option<Trace>,
    /// How many they are, which is at least one.
    length: usize,
}

impl Trace {
    /// A trace with no `lines` yet, and the frames to show in them. Frames go from the innermost on.
    fn new<'a>(heading: Option<&&str>, exception: &str, frames: &'a [Frame]) -> (Trace, Vec<&'a Frame>) {
        let mut own = frame::authors_own(frames);
        own.truncate(MAX_SHOWN_FRAMES);
        let trace = Trace {
            heading: shown(heading.unwrap_or(&"")),
            place: own.iter().find_map(|frame| frame.place()),
            exception: Some(shown(exception)),
            ..Trace::default()
        };
        (trace, own)
    }
}

fn shown(line: &str) -> String {
    clip(line, MAX_SHOWN_CHARS)
}

fn expression(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("the expression is valid")
}
