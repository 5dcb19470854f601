//! The stderr of a server that we launched, which may hold the stack trace of a bug that the rules have found.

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

pub(super) struct Stderr {
    log: OutputLog,
    /// What is before this position belongs to earlier verdicts.
    position: usize,
}

impl Stderr {
    pub(super) fn new(log: OutputLog) -> Stderr {
        Stderr { position: log.end(), log }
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

    pub async fn let_stderr_arrive(&mut self) {
        if self.stderr.is_some() {
            self.pause(ARRIVAL_TIME).await;
        }
    }

    /// Gives each finding on an exception its stack trace, which may show that it was a refusal after all.
    pub(super) fn attach_traces(&mut self, ledger: &mut Ledger) {
        if ledger.findings.iter().any(|finding| finding.has_tag(Tag::Crash))
            && let Some(stderr) = self.recent_stderr()
        {
            let traces = trace::all(&stderr);
            ledger.revise(
                |finding| if finding.has_tag(Tag::Crash) { with_trace(finding, &traces) } else { Some(finding) },
            );
        }
        self.skip_stderr();
    }
}

fn with_trace(mut finding: Finding, traces: &[Trace]) -> Option<Finding> {
    let is_hidden = finding.requirement == ids::BUGS_HIDDEN_EXCEPTION;
    let is_its_own = |trace: &&Trace| {
        let names_it = finding
            .about
            .name()
            .is_some_and(|name| trace.heading.contains(name) || trace.lines.iter().any(|line| line.contains(name)));
        let words = trace
            .exception
            .as_deref()
            .map(|exception| exception.split_once(": ").map_or(exception, |(_, words)| words));
        let quotes_it = words.is_some_and(|words| finding.message.contains(words.trim_end_matches('…')));
        if is_hidden { names_it || traces.len() == 1 } else { quotes_it }
    };
    let own: Vec<&Trace> = traces.iter().filter(is_its_own).collect();
    let Some(trace) = own.iter().find(|trace| !trace.is_deliberate) else { return own.is_empty().then_some(finding) };
    let exception = trace.exception.as_deref().unwrap_or_default();
    if is_hidden {
        if outcome::is_about_surroundings(exception) {
            return None;
        }
        // With no frame of the author's own, the SDK failed on what the tool returned.
        let is_about_output = trace.place.is_none() && exception.contains("ValidationError");
        let id = if is_about_output { ids::BUGS_INVALID_OUTPUT } else { ids::BUGS_UNHANDLED_EXCEPTION };
        let named =
            Ledger::finding(id.requirement(), finding.role, finding.revision, finding.transport, exception.to_owned());
        finding = Finding { evidence: finding.evidence, about: finding.about, count: finding.count, ..named };
        finding.signature =
            Some(format!("{}: {}", finding.about.name().unwrap_or_default(), outcome::without_values(exception)));
    }
    if let Some(place) = &trace.place {
        finding.signature = Some(place.rsplit(['/', '\\']).next().unwrap_or(place).to_owned());
    }
    finding.stderr.clone_from(&trace.lines);
    Some(finding)
}
