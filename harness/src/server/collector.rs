//! Collects what a run finds while it is played, so that a report can be made at any moment.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_reports::{Finding, MigrationStep, ScenarioResult, ScenarioStatus, Subject, Withheld};
use mcp_proctor_scenarios::catalogue::sdks;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Role, Transport};
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::judge::{Ledger, ReportBuilder};
use crate::options::{Options, Progress, Purpose, Repeat};

pub struct Collector {
    options: Arc<Options>,
    /// A user's scenario may meet the data that it left in another revision.
    may_see_leftovers: bool,
    gathered: Mutex<Gathered>,
}

struct Gathered {
    ledger: Ledger,
    report: ReportBuilder,
    /// By name, why the built-in suite may not call a tool.
    withheld: HashMap<String, Withheld>,
    /// By name, a revision in which a scenario has passed.
    passed_in: HashMap<String, Revision>,
}

impl Collector {
    pub fn new(options: Arc<Options>, launch_uses_scratch: bool) -> Collector {
        let mut report = ReportBuilder::new(options.strict);
        report.note_coverage(options.measures_coverage);
        let gathered =
            Gathered { ledger: Ledger::default(), report, withheld: HashMap::default(), passed_in: HashMap::default() };
        let may_see_leftovers = options.purpose == Purpose::Own && !launch_uses_scratch;
        Collector { options, may_see_leftovers, gathered: Mutex::new(gathered) }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock()
    }

    pub fn add_subject(&self, subject: Subject) {
        self.gathered().report.add_subject(subject);
    }

    /// Notes that the server was judged in one more revision.
    pub fn add_revision(&self, revision: Revision) {
        self.gathered().report.add_revision(revision);
    }

    /// Adds a remark. Those of the built-in suite are routine, and the terminal shows them only when it is verbose.
    pub fn remark(&self, remark: impl Into<String>) {
        match self.options.purpose {
            Purpose::Conformance => self.gathered().report.routine_remark(remark.into()),
            Purpose::Own => self.caveat(remark),
        }
    }

    /// Adds a remark that is always shown, because it says that something was not judged.
    pub fn caveat(&self, remark: impl Into<String>) {
        self.gathered().report.remark(remark);
    }

    /// Notes the listed tools, and which of them the built-in suite may not call. A user's scenarios call what they name.
    pub fn note_tools(&self, tools: &[Value]) {
        self.gathered().ledger.note_listed(Listing::Tools, tools);
        let withheld = |tool: &Value| Some((tool["name"].as_str()?.to_owned(), self.options.calls.withholds(tool)?));
        if self.options.purpose == Purpose::Conformance {
            self.gathered().withheld.extend(tools.iter().filter_map(withheld));
        }
    }

    /// Notes the entries of another list, if the report is to say which of them were touched.
    pub fn note_listed(&self, listing: Listing, entries: &[Value]) {
        if self.options.measures_coverage {
            self.gathered().ledger.note_listed(listing, entries);
        }
    }

    /// Notes that the report is one of `fuzz`.
    pub fn set_seed(&self, seed: u64) {
        self.gathered().report.set_seed(seed);
    }

    /// Reports the tools that work in only one era. Returns the revisions in which any fails.
    pub fn compare_eras(&self, transport: Transport) -> Vec<Revision> {
        let mut gathered = self.gathered();
        let mut verdicts = gathered.ledger.compare_eras(transport);
        for finding in &mut verdicts.findings {
            finding.again = self.options.repeat.as_ref().map(Repeat::whole_run);
        }
        let revisions = verdicts.findings.iter().map(|finding| finding.revision).collect();
        gathered.ledger.absorb(verdicts);
        revisions
    }

    pub fn set_migration(&self, steps: Vec<MigrationStep>) {
        self.gathered().report.set_migration(steps);
    }

    pub fn leave_incomplete(&self, reason: impl ToString) {
        self.gathered().report.leave_incomplete(reason);
    }

    /// Adds a ledger's verdicts. Each finding gets the scenario's name, and the command that repeats it.
    pub fn absorb(&self, mut ledger: Ledger, scenario: Option<&Scenario>) {
        let name = scenario.map(|scenario| scenario.heading.name.as_str());
        let passed_in = name.and_then(|name| self.gathered().passed_in.get(name).copied());
        for finding in &mut ledger.findings {
            if let Some(earlier) = passed_in.filter(|_| finding.requirement == Finding::EXPECTATION) {
                finding.help.get_or_insert_with(|| help_on_leftovers(earlier));
            }
            finding.scenario = name.map(str::to_owned);
            finding.sdks = sdks::that_break(&finding.requirement, finding.revision, finding.transport, name);
            finding.again = self.options.repeat.as_ref().map(|repeat| repeat.command(name, finding.revision));
        }
        self.gathered().ledger.absorb(ledger);
    }

    /// For a scenario whose findings have been added already.
    pub fn announce_and_finish(&self, result: ScenarioResult) {
        self.options.tell(Progress::Played { result: &result, findings: &[] });
        self.finish_scenario(result);
    }

    pub fn finish_scenario(&self, result: ScenarioResult) {
        let mut gathered = self.gathered();
        if self.may_see_leftovers && result.status == ScenarioStatus::Passed {
            gathered.passed_in.insert(result.name.clone(), result.revision);
        }
        gathered.report.add_scenario(result);
    }

    /// Notes that the run came to its end. Until then, its report says that it was interrupted.
    pub fn finish(&self) {
        self.gathered().report.finish();
    }

    /// A copy of the report so far, with the findings and the status of every requirement. `ledger` adds to them.
    pub fn report(&self, mut ledger: Ledger) -> ReportBuilder {
        let gathered = self.gathered();
        let mut report = gathered.report.clone();
        ledger.absorb(gathered.ledger.clone());
        report.add_findings(&ledger);
        for tool in report.tools_mut().iter_mut().filter(|tool| tool.calls == 0) {
            tool.withheld = gathered.withheld.get(&tool.name).copied();
        }
        for subject in gathered.report.subjects() {
            for revision in &subject.revisions {
                report.add_requirements(&ledger, Role::Server, *revision, subject.transport);
            }
        }
        report
    }
}

fn help_on_leftovers(earlier: Revision) -> String {
    format!(
        "this scenario passed in {earlier}, and may now meet the data that it left there. Give the server a new place \
         for its data, as in --env 'DB={{temp_dir}}/test.db', or use ${{unique}} in names. --fresh-server restarts an \
         HTTP server for each scenario"
    )
}
