//! The one run behind a set of tests, and each test's share of its report.

use std::collections::HashMap;
use std::sync::OnceLock;

use libtest_mimic::{Completion, Failed};
use mcp_proctor_reports::text::visible_lines;
use mcp_proctor_reports::{Baseline, Finding, Report, ScenarioResult, ScenarioStatus};
use mcp_proctor_scenarios::Revision;
use parking_lot::Mutex;

use super::tested::{Planned, Tested};
use crate::connect::transport::Process;
use crate::options::Options;

/// The status of a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

pub struct Playing {
    tested: Tested,
    options: Options,
    scenarios: Vec<Planned>,
    baseline: Option<Baseline>,
    outcome: OnceLock<Outcome>,
}

struct Outcome {
    results: HashMap<String, Vec<ScenarioResult>>,
    /// The text of each finding that fails the run.
    failures: HashMap<Blame, Vec<String>>,
    /// What is wrong besides.
    troubles: Vec<String>,
}

/// A requirement, a revision and, for a user's own expectation, its scenario.
type Blame = (String, Revision, Option<String>);

impl Playing {
    /// `options.is_shard` says that the test of the whole run is not among those chosen.
    pub fn new(tested: Tested, options: Options, scenarios: Vec<Planned>, baseline: Option<Baseline>) -> Playing {
        tested.launch().into_iter().flat_map(|launch| &launch.env).for_each(|(_, value)| options.secrets.add(value));
        if let Tested::Server(target) = &tested {
            target.headers.values().filter_map(|value| value.to_str().ok()).for_each(|it| options.secrets.add(it));
            target.http_url().iter().flat_map(|url| url.query_pairs()).for_each(|(_, it)| options.secrets.add(&it));
        }
        Playing { tested, options, scenarios, baseline, outcome: OnceLock::new() }
    }

    pub fn whole_run(&self) -> Result<(), Failed> {
        fail_on(self.outcome().troubles.iter())
    }

    pub fn scenario(&self, name: &str, revision: Option<Revision>) -> Result<Completion, Failed> {
        let Outcome { results, failures, troubles } = self.outcome();
        let results = results.get(name).into_iter().flatten();
        let results: Vec<_> =
            results.filter(|result| revision.is_none_or(|wanted| wanted == result.revision)).collect();
        let blames = results.iter().flat_map(|result| {
            let owners = [None, Some(name.to_owned())];
            result.broken.iter().flat_map(move |id| owners.clone().map(|owner| (id.clone(), result.revision, owner)))
        });
        // With no test of the whole run to fail, as under nextest, each test must tell of its troubles.
        let troubles = troubles.iter().filter(|_| self.options.is_shard);
        fail_on(blames.filter_map(|blame| failures.get(&blame)).flatten().chain(troubles))?;
        if results.iter().any(|result| result.status != ScenarioStatus::Skipped) {
            return Ok(Completion::Completed);
        }
        let reason = results.iter().find_map(|result| result.reason.as_deref());
        Ok(Completion::ignored_with(visible_lines(reason.unwrap_or("it was not played"))))
    }

    fn outcome(&self) -> &Outcome {
        self.outcome.get_or_init(|| {
            let mut report = self.play();
            self.baseline.iter().for_each(|baseline| report.apply(baseline));
            let mut outcome =
                Outcome { results: HashMap::new(), failures: HashMap::new(), troubles: self.troubles(&report) };
            for finding in report.findings.iter().filter(|finding| report.fails_on(finding)) {
                let blame =
                    (finding.requirement.clone(), finding.revision, finding.failed_scenario().map(str::to_owned));
                outcome.failures.entry(blame).or_default().push(finding.to_string());
            }
            for result in report.scenarios {
                outcome.results.entry(result.name.clone()).or_default().push(result);
            }
            outcome
        })
    }

    fn play(&self) -> Report {
        // A server may hold a lock or a port, so one run goes on at a time.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let runtime = tokio::runtime::Runtime::new().expect("a runtime can be started");
        // A launched server is in a process group of its own, which Ctrl-C does not reach.
        let launches = self.tested.launch().is_some();
        let report = runtime.block_on(async {
            tokio::select! {
                report = self.tested.play(&self.scenarios, self.options.clone()) => Some(report),
                () = async { Process::interruption().await }, if launches => None,
            }
        });
        runtime.shutdown_background();
        report.unwrap_or_else(|| std::process::exit(INTERRUPTED))
    }

    fn troubles(&self, report: &Report) -> Vec<String> {
        let mut troubles: Vec<_> = report.incomplete.iter().map(|why| format!("incomplete: {why}")).collect();
        if troubles.is_empty() {
            let role = if let Tested::Client(_) = self.tested { "client" } else { "server" };
            let is_spoken = |revision: &Revision| report.subjects.iter().any(|one| one.revisions.contains(revision));
            let unspoken = self.options.revisions.iter().flat_map(|wanted| wanted.iter()).filter(|it| !is_spoken(it));
            troubles.extend(unspoken.map(|revision| format!("the {role} does not speak {revision}")));
        }
        let is_apart = |finding: &&Finding| finding.scenario.is_none() && report.fails_on(finding);
        troubles.extend(report.findings.iter().filter(is_apart).map(Finding::to_string));
        // What passes in a part of the run may fail in the rest.
        let stale = report.stale.iter().filter(|_| !self.options.is_shard);
        troubles.extend(stale.map(|stale| format!("{}: `{}` passes now; remove it", stale.location, stale.entry)));
        troubles
    }
}

fn fail_on<'a>(texts: impl Iterator<Item = &'a String>) -> Result<(), Failed> {
    let texts: indexmap::IndexSet<&str> = texts.map(String::as_str).collect();
    if texts.is_empty() { Ok(()) } else { Err(visible_lines(&Vec::from_iter(texts).join("\n\n")).into()) }
}
