//! The stderr of a server that we launched, which may explain a failed step, or a bug that the rules have found.

use std::cell::LazyCell;
use std::time::Duration;

use mcp_proctor_reports::Finding;
use mcp_proctor_scenarios::catalogue::{Tag, ids};

use super::session::Session;
use crate::connect::transport::OutputLog;
use crate::judge::Ledger;
use crate::tools::outcome;
use crate::tools::trace::{self, Trace};

/// A trace is written just before the reply, and is read by another task.
const ARRIVAL_TIME: Duration = Duration::from_millis(1);
/// After a step has failed, there is time to wait for what a server logs once it has replied.
const ARRIVAL_TIME_AFTER_FAILURE: Duration = Duration::from_millis(20);

pub(super) struct Stderr {
    log: OutputLog,
    /// What is before this position belongs to earlier verdicts.
    position: usize,
    /// Where it was when the step before the current one began, and when the current one did.
    step_positions: [usize; 2],
}

impl Stderr {
    pub(super) fn new(log: OutputLog) -> Stderr {
        Stderr { position: log.end(), step_positions: [log.end(); 2], log }
    }
}

impl Session {
    /// What the server has written since the verdicts were last taken, or since [`Session::skip_stderr`].
    pub fn recent_stderr(&self) -> Option<String> {
        self.stderr.as_ref().map(|stderr| stderr.log.lines_since(stderr.position))
    }

    /// The end of all that it has written.
    pub fn last_stderr(&self) -> Option<String> {
        const BYTES: usize = 32 << 10;
        self.stderr.as_ref().map(|stderr| stderr.log.lines_since(stderr.log.end().saturating_sub(BYTES)))
    }

    pub fn skip_stderr(&mut self) {
        if let Some(stderr) = &mut self.stderr {
            stderr.position = stderr.log.end();
        }
    }

    pub fn begin_step(&mut self) {
        if let Some(stderr) = &mut self.stderr {
            stderr.step_positions = [stderr.step_positions[1], stderr.log.end()];
        }
    }

    /// What the server has written since [`Session::begin_step`], as lines for a report. If it `has_exited` without a word
    /// in this step, it may have died just before, so the step before counts too.
    pub fn stderr_of_step(&self, has_exited: bool) -> impl Future<Output = Vec<String>> + use<> {
        let since = self.stderr.as_ref().map(|stderr| (stderr.log.clone(), stderr.step_positions));
        async move {
            let Some((log, [previous, current])) = since else { return Vec::new() };
            tokio::time::sleep(ARRIVAL_TIME_AFTER_FAILURE).await;
            trace::shortened(&log.lines_since(if has_exited && log.end() == current { previous } else { current }))
        }
    }

    pub async fn let_stderr_arrive(&mut self) {
        if self.stderr.is_some() {
            self.pause(ARRIVAL_TIME).await;
        }
    }

    /// Gives each finding on an exception its stack trace, which may show that it was a refusal after all.
    pub(super) fn attach_traces(&mut self, ledger: &mut Ledger) {
        let suspicions = std::mem::take(&mut ledger.suspicions);
        if (!suspicions.is_empty() || ledger.findings.iter().any(|finding| finding.has_tag(Tag::Crash)))
            && let Some(stderr) = self.recent_stderr()
        {
            let traces = trace::all(&stderr);
            let earlier = LazyCell::new(|| trace::all(&self.last_stderr().unwrap_or_default()));
            ledger.revise(|finding| {
                if !finding.has_tag(Tag::Crash) {
                    return Some(finding);
                }
                let mut own = traces_of(&finding, &traces);
                if own.is_empty() && is_hidden(&finding) && traces.len() == 1 {
                    own.push(&traces[0]);
                }
                // Of calls that overlap, the first to be judged has taken the traces of all.
                if own.is_empty() {
                    own.extend(traces_of(&finding, &earlier).pop());
                }
                with_trace(finding, &own)
            });
            for suspicion in suspicions {
                let mut own = quoted_by(&suspicion, &traces);
                own.retain(|trace| trace.place.is_some());
                if let Some(finding) = with_trace(suspicion, &own).filter(|_| !own.is_empty()) {
                    ledger.add(finding);
                }
            }
        }
        self.skip_stderr();
    }

    /// Whether the verdicts so far may depend on a stack trace.
    pub fn awaits_trace(&self) -> bool {
        self.findings().any(|finding| finding.has_tag(Tag::Crash))
            || self.judge().is_some_and(|judge| !judge.ledger.suspicions.is_empty())
    }
}

fn is_hidden(finding: &Finding) -> bool {
    finding.requirement == ids::BUGS_HIDDEN_EXCEPTION
}

fn traces_of<'a>(finding: &Finding, traces: &'a [Trace]) -> Vec<&'a Trace> {
    if is_hidden(finding) { naming(finding, traces) } else { quoted_by(finding, traces) }
}

/// Returns nothing if the finding's traces show a refusal, or a fault in the server's surroundings.
fn with_trace(mut finding: Finding, own: &[&Trace]) -> Option<Finding> {
    let shows_bug = |trace: &&&Trace| !trace.is_deliberate && !outcome::is_about_surroundings(exception_of(trace));
    let Some(trace) = own.iter().find(shows_bug) else { return own.is_empty().then_some(finding) };
    if is_hidden(&finding) {
        finding = revealed(finding, trace);
    }
    finding.signature = trace.place.clone().or(finding.signature);
    finding.stderr.clone_from(&trace.lines);
    Some(finding)
}

fn exception_of(trace: &Trace) -> &str {
    trace.exception.as_deref().unwrap_or_default()
}

/// The traces that name what the finding is about. A panic names nothing, and is taken for its own too.
fn naming<'a>(finding: &Finding, traces: &'a [Trace]) -> Vec<&'a Trace> {
    let has_name = |line: &String| {
        let mut words = line.split(|c: char| c.is_whitespace() || "'\"(),".contains(c));
        words.any(|word| Some(word) == finding.about.name())
    };
    let mut own: Vec<&Trace> = traces.iter().filter(|trace| has_name(&trace.heading)).collect();
    if own.is_empty() {
        own.extend(traces.iter().filter(|trace| trace.is_panic || trace.lines.iter().any(has_name)));
    }
    own
}

/// The traces whose exception's message is in the finding's.
fn quoted_by<'a>(finding: &Finding, traces: &'a [Trace]) -> Vec<&'a Trace> {
    // A log may break and punctuate a message in its own way.
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let message = letters(&finding.message);
    let is_quoted = |trace: &&Trace| {
        let words = letters(outcome::without_wrappers(exception_of(trace)));
        if words.is_empty() { message.is_empty() } else { message.contains(&words) }
    };
    traces.iter().filter(is_quoted).collect()
}

/// The finding on a hidden exception, as it would be had the reply told what the trace does.
fn revealed(hidden: Finding, trace: &Trace) -> Finding {
    let exception = exception_of(trace);
    // With no frame of the author's own, the SDK failed on what the tool returned.
    let is_about_output = trace.place.is_none() && exception.contains("ValidationError");
    let id = if is_about_output { ids::BUGS_INVALID_OUTPUT } else { ids::BUGS_UNHANDLED_EXCEPTION };
    let named = Ledger::finding(id.requirement(), hidden.role, hidden.revision, hidden.transport, exception.to_owned());
    let signature = format!("{}: {}", hidden.about.name().unwrap_or_default(), outcome::gist(exception));
    Finding { signature: Some(signature), evidence: hidden.evidence, about: hidden.about, count: hidden.count, ..named }
}
