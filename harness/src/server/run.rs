//! One run against one server: connects, detects what it speaks, plays each revision, and makes the report.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use mcp_proctor_reports::{Finding, Report, ScenarioStatus, Subject};
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::{Revision, Role};
use parking_lot::Mutex;

use super::blame::repeats::Precedents;
use super::collector::Collector;
use super::context::ServerContext;
use super::fuzz::{self, Bug, FoundBugs, Fuzzing};
use super::history::CallRecord;
use super::policy::Policy;
use super::revision::RevisionRun;
use super::{check_exceptions, migration, oauth};
use crate::Error;
use crate::connect::Connector;
use crate::connect::detect::{Detection, Detector, Handshake};
use crate::connect::session::Interrupt;
use crate::connect::target::{Launch, Target};
use crate::judge::{Ledger, UnmaskedReport};
use crate::options::{Options, Progress, Purpose, Repeat};

/// One run against one server. Its report can be read at any time, and holds all that was found until then.
pub struct Run {
    target: Target,
    options: Arc<Options>,
    collector: Collector,
    interrupt: Interrupt,
    usage_error: OnceLock<Error>,
    bugs: FoundBugs,
}

/// What a run does once it has reached the server.
#[derive(Clone, Copy)]
enum Work<'a> {
    Scenarios(&'a [&'a Scenario]),
    Fuzz(&'a Fuzzing),
}

impl Run {
    pub fn new(target: Target, options: Options) -> Run {
        let options = Arc::new(options);
        let collector = Collector::new(options.clone(), target.launch().is_some_and(Launch::uses_scratch));
        Run {
            target,
            options,
            collector,
            interrupt: Interrupt::default(),
            usage_error: OnceLock::new(),
            bugs: FoundBugs::default(),
        }
    }

    /// Plays every scenario wherever it applies. Dropping the future ends every process that it started.
    pub async fn play(&self, scenarios: &[&Scenario]) {
        self.work(Work::Scenarios(scenarios)).await;
    }

    /// Looks for bugs in the code of the server's own tools, in place of playing scenarios.
    pub async fn fuzz(&self, fuzzing: &Fuzzing) {
        self.collector.set_seed(fuzzing.seed);
        self.work(Work::Fuzz(fuzzing)).await;
    }

    pub(crate) fn bugs(&self) -> Vec<Bug> {
        self.bugs.all()
    }

    async fn work(&self, work: Work<'_>) {
        self.options.tell(Progress::Starting);
        let policy = Policy::of(self.options.purpose);
        // A new connection for each request costs little, except with TLS.
        let uses_tls = self.target.http_url().is_some_and(|url| url.scheme() == "https");
        let keeps_alive = policy.keeps_connections_alive || uses_tls || matches!(work, Work::Fuzz(_));
        let opening = Connector::open(self.target.clone(), keeps_alive);
        match self.interrupt.stops(Box::pin(opening)).await {
            Some(Ok(mut connector)) => {
                connector.spreads = policy.spreads_over_replicas;
                Box::pin(self.judge_server(&mut connector, &policy, work)).await;
                connector.stop().await;
            }
            Some(Err(error)) => self.collector.leave_incomplete(error),
            None => {}
        }
        if !self.interrupt.is_raised() {
            self.collector.finish();
        }
    }

    /// Asks [`Run::play`] to wind down, and returns at once.
    ///
    /// The steps under way stop, and their scenarios' `cleanup` is played for ten seconds at most. Sessions are then
    /// closed and servers ended as usual, and the report says that the run was interrupted.
    pub fn interrupt(&self) {
        self.interrupt.raise();
    }

    /// After [`Run::play`]: an error if a name or pattern in [`Calls`](crate::Calls) matches no tool of the server in
    /// any revision that was played. The report is then incomplete too.
    pub fn usage_error(&self) -> Option<Error> {
        self.usage_error.get().cloned()
    }

    /// The report so far, without secrets.
    pub fn report(&self) -> Report {
        self.unmasked_report().masked()
    }

    pub(crate) fn unmasked_report(&self) -> UnmaskedReport {
        let mut bugs = Ledger::default();
        for finding in self.bugs.findings() {
            let again = self.options.repeat.as_ref().map(Repeat::whole_run);
            bugs.add(Finding { again, ..finding });
        }
        let mut report = self.collector.report(bugs);
        let nothing_was_played = report.scenarios().iter().all(|scenario| scenario.status == ScenarioStatus::Skipped);
        if nothing_was_played && report.is_complete() && !self.options.is_partial {
            report.leave_incomplete("no scenario applies to this server");
        }
        report.build(self.target.secrets(&self.options.secrets))
    }

    async fn judge_server(&self, connector: &mut Connector, policy: &Policy, work: Work<'_>) {
        let mut detection = Detection::default();
        match connector.denial() {
            Some(error) => detection.failure = Some(error.to_string()),
            None => Detector::new(&mut detection, &self.interrupt).detect(connector, true).await,
        }
        let mut detector = Detector::new(&mut detection, &self.interrupt);
        let handshakes = detector.choose_revisions(connector, self.options.revisions).await;
        let revisions: Vec<_> = handshakes.iter().map(|handshake| handshake.revision).collect();
        let identity = handshakes.iter().find_map(Handshake::identity);
        let target = self.target.to_string();
        self.collector.add_subject(Subject::new(
            Role::Server,
            target,
            identity,
            connector.transport,
            revisions.clone(),
        ));
        if let Work::Fuzz(_) = work {
            // How the server opens a conversation is for `check` to judge.
            detection.ledger = Ledger::default();
        }
        self.report_detection(&mut detection, &revisions);
        let exceptions = check_exceptions(&self.options.calls, connector, &handshakes);
        if let Err(error) = self.interrupt.fails(Box::pin(exceptions)).await {
            return self.stop_for(error);
        }
        let scenarios = match work {
            Work::Scenarios(scenarios) => scenarios,
            Work::Fuzz(fuzzing) => return self.fuzz_revisions(connector, &detection, &handshakes, fuzzing).await,
        };

        if policy.judges_whole_server && handshakes.is_empty() {
            self.advise_on_migration(connector, &detection).await;
        }
        let (about_authorization, conversations): (Vec<&Scenario>, Vec<&Scenario>) =
            scenarios.iter().partition(|scenario| policy.judges_whole_server && oauth::is_part(scenario));
        self.play_revisions(connector, &detection, &handshakes, &conversations).await;
        let authorization = oauth::judge(&self.collector, connector, &revisions, &about_authorization);
        self.interrupt.stops(Box::pin(authorization)).await;
    }

    /// Gives a checklist to a legacy server that was to be checked in a modern revision.
    async fn advise_on_migration(&self, connector: &Connector, detection: &Detection) {
        let wants_modern = self.options.revisions.is_some_and(|wanted| wanted.iter().any(Revision::is_modern));
        if let (true, Some(legacy), None) = (wants_modern, &detection.legacy, &detection.modern) {
            let handshakes = std::slice::from_ref(legacy);
            let exceptions = check_exceptions(&self.options.calls, connector, handshakes);
            if let Err(error) = self.interrupt.fails(Box::pin(exceptions)).await {
                return self.stop_for(error);
            }
            let precedents = Mutex::new(Precedents::default());
            let context = ServerContext::new(connector, &self.options, &self.interrupt, detection, legacy, &precedents);
            self.collector.set_migration(Box::pin(migration::checklist(&context)).await);
        }
    }

    fn stop_for(&self, error: Error) {
        match error {
            Error::Interrupted => {}
            Error::Usage(_) => self.collector.leave_incomplete(self.usage_error.get_or_init(|| error)),
            _ => self.collector.leave_incomplete(error),
        }
    }

    /// `listed` has the names of each revision's tools, or `None` where they could not all be read.
    fn check_tool_names(&self, listed: Vec<Option<BTreeSet<String>>>) {
        let Some(lists) = listed.into_iter().collect::<Option<Vec<_>>>().filter(|lists| !lists.is_empty()) else {
            return;
        };
        if let Err(error) = self.options.calls.check_names(&lists.into_iter().flatten().collect()) {
            self.stop_for(error);
        }
    }

    fn report_detection(&self, detection: &mut Detection, revisions: &[Revision]) {
        let mut ledger = std::mem::take(&mut detection.ledger);
        // Detection tries both eras, but a user who names revisions wants findings in those alone.
        if self.options.revisions.is_some() && !revisions.is_empty() {
            ledger.retain(|finding| revisions.contains(&finding.revision));
        }
        self.collector.absorb(ledger, None);
        if let Some(failure) = detection.failure.take() {
            self.collector.leave_incomplete(failure);
        }
    }

    async fn play_revisions(
        &self,
        connector: &Connector,
        detection: &Detection,
        handshakes: &[Handshake],
        scenarios: &[&Scenario],
    ) {
        let mut listed_earlier = None;
        let precedents = Mutex::new(Precedents::default());
        let mut calls = Vec::new();
        let mut tool_names = Vec::new();
        for handshake in handshakes {
            if self.interrupt.is_raised() || self.options.halt.holds_back_work() {
                return;
            }
            let context =
                ServerContext::new(connector, &self.options, &self.interrupt, detection, handshake, &precedents);
            let context = RevisionRun::new(context, &self.collector).play(scenarios, listed_earlier).await;
            listed_earlier = Some(context.survey().listed_names());
            if context.policy().judges_whole_server {
                calls.push((handshake.revision, context.history().calls().clone()));
            }
            tool_names.push(context.permissions().all_names());
        }
        if self.options.purpose == Purpose::Conformance {
            let explained = self.collector.compare_eras(connector.transport);
            self.report_refused_calls(&calls, &explained);
        }
        self.check_tool_names(tool_names);
    }

    /// The oldest revision, which most hosts still speak, comes last and gets most of the time.
    async fn fuzz_revisions(
        &self,
        connector: &Connector,
        detection: &Detection,
        handshakes: &[Handshake],
        fuzzing: &Fuzzing,
    ) {
        let precedents = Mutex::new(Precedents::default());
        let mut newest_first: Vec<&Handshake> = handshakes.iter().collect();
        newest_first.sort_by_key(|handshake| std::cmp::Reverse(handshake.revision));
        let mut tool_names = Vec::new();
        for (position, handshake) in newest_first.into_iter().enumerate() {
            let mut context =
                ServerContext::new(connector, &self.options, &self.interrupt, detection, handshake, &precedents);
            let others = handshakes.len() - 1;
            fuzz::in_revision(&mut context, &self.collector, fuzzing, &self.bugs, others, position == others).await;
            tool_names.push(context.permissions().all_names());
        }
        self.collector.compare_eras(connector.transport);
        self.check_tool_names(tool_names);
    }

    /// A tool may refuse the arguments that we made up. That cannot be the reason if another revision serves calls.
    /// In the revisions that are `explained`, a finding says so already.
    fn report_refused_calls(&self, calls: &[(Revision, CallRecord)], explained: &[Revision]) {
        let is_served_anywhere = calls.iter().any(|(_, record)| record.has_result);
        for (revision, record) in calls {
            if let Some(refusal) = &record.refusal
                && !record.has_result
                && (record.is_regardless_of_arguments || (is_served_anywhere && !explained.contains(revision)))
            {
                self.collector
                    .leave_incomplete(format!("every ordinary tool call was refused in {revision}: {refusal}"));
            }
        }
    }
}
