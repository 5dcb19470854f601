//! Plays scenarios against a server, in each revision that is chosen, and gathers the report.

mod calls;
#[allow(dead_code)]
mod collector;
mod depth;
mod exchange;
mod inbox;
mod instances;
mod migration;
mod mirrors;
mod named_tools;
mod oauth;
mod observed_values;
mod player;
#[allow(dead_code)]
mod rust_scenario;
mod stage;
pub mod suite;
mod survey;
mod tasks;
mod verdicts;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use collector::{Collector, Gathered};
use futures_util::StreamExt;
use mcp_proctor_reports::{Report, ScenarioResult, ScenarioStatus, Subject};
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Role, Transport};
use parking_lot::{Mutex, MutexGuard};
use player::{Played, Player};
use serde_json::Value;
use stage::Stage;
pub use survey::FACTS;

use crate::Error;
use crate::connect::detect::{self, Detection, Handshake};
use crate::connect::session::{Interrupt, Session};
use crate::connect::target::Target;
use crate::connect::transport::Connector;
use crate::judge::{Ledger, UnmaskedReport};
use crate::options::{Options, Progress, Purpose};

/// One run against one server. If it is interrupted, its report still holds all that was found.
pub struct Run {
    target: Target,
    options: Arc<Options>,
    collector: Collector,
    interrupt: Interrupt,
    listed_tools: Mutex<Vec<Option<BTreeSet<String>>>>,
}

impl Run {
    pub fn new(target: Target, options: Options) -> Run {
        let options = Arc::new(options);
        let collector = Collector::new(options.clone());
        Run { target, options, collector, interrupt: Interrupt::default(), listed_tools: Mutex::default() }
    }

    #[allow(dead_code)]
    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.collector.gathered()
    }

    /// Asks [`Run::play`] to stop early. The report then says that the run was interrupted.
    pub fn interrupt(&self) {
        self.interrupt.raise();
    }

    /// An error if a name in [`Calls::named`](crate::Calls::named) is no tool of the server.
    pub fn usage_error(&self) -> Option<Error> {
        let lists = self.listed_tools.lock().iter().cloned().collect::<Option<Vec<_>>>()?;
        if lists.is_empty() || self.interrupt.is_raised() {
            return None;
        }
        named_tools::check(&self.options.calls.named, &lists.into_iter().flatten().collect()).err()
    }

    /// Plays every scenario wherever it applies. Dropping the future ends every process that it started.
    pub async fn play(&self, scenarios: &[&Scenario]) {
        self.interrupt.stops(Box::pin(self.play_all(scenarios))).await;
        if let Some(error) = self.usage_error() {
            self.collector.leave_incomplete(error);
        }
    }

    async fn play_all(&self, scenarios: &[&Scenario]) {
        self.options.tell(Progress::Starting);
        // New connections keep one exchange's fault out of the next, and cost little without TLS.
        let keep_alive =
            self.options.purpose == Purpose::Own || self.target.http_url().is_some_and(|url| url.scheme() == "https");
        match Connector::open(self.target.clone(), keep_alive).await {
            Ok(mut connector) => {
                // A session that one instance lacks would otherwise fail every scenario.
                connector.spreads = self.options.purpose == Purpose::Own;
                let mut detection = match connector.denial() {
                    None => detect::detect(&mut connector, true).await,
                    Some(error) => Detection { failure: Some(error.to_string()), ..Detection::default() },
                };
                let (parts, scenarios): (Vec<_>, Vec<_>) = scenarios
                    .iter()
                    .partition(|one| self.options.purpose == Purpose::Conformance && oauth::is_part(one));
                let handshakes = detect::choose_revisions(self.options.revisions, &connector, &mut detection).await;
                self.introduce(connector.transport, &handshakes, &mut detection);
                let mut listed = Value::Null;
                for handshake in &handshakes {
                    listed = self.play_revision(&connector, &detection, handshake, &scenarios, listed).await;
                }
                let spoken: Vec<_> = handshakes.iter().map(|handshake| handshake.revision).collect();
                oauth::judge(&self.collector, &connector, &spoken, &parts).await;
                connector.stop().await;
            }
            Err(error) => self.gathered().report.leave_incomplete(error),
        }
        self.gathered().report.finish();
    }

    fn introduce(&self, transport: Transport, handshakes: &[Handshake], detection: &mut Detection) {
        let revisions: Vec<Revision> = handshakes.iter().map(|handshake| handshake.revision).collect();
        let mut ledger = std::mem::take(&mut detection.ledger);
        if self.options.revisions.is_some() && !revisions.is_empty() {
            ledger.retain(|finding| revisions.contains(&finding.revision));
        }
        self.absorb(ledger, None);
        let mut gathered = self.gathered();
        let identity = handshakes.iter().find_map(Handshake::identity);
        gathered.report.add_subject(Subject::new(
            Role::Server,
            self.target.to_string(),
            identity,
            transport,
            revisions,
        ));
        detection.failure.take().into_iter().for_each(|reason| gathered.report.leave_incomplete(reason));
    }

    /// `earlier` is the names that the revision before this one listed. Returns this one's.
    async fn play_revision(
        &self,
        connector: &Connector,
        detection: &Detection,
        handshake: &Handshake,
        all: &[&Scenario],
        earlier: Value,
    ) -> Value {
        let revision = handshake.revision;
        let mut scenarios: Vec<_> =
            all.iter().filter(|one| one.heading.when.applies_to(revision, connector.transport)).collect();
        self.options.tell(Progress::Revision { revision, scenarios: scenarios.len() });
        let mut stage = Stage::new(connector, self.options.clone(), detection, handshake);
        let mut shared = None;
        if self.options.purpose == Purpose::Conformance || scenarios.iter().any(|one| survey::is_needed_by(one)) {
            let reads_calls = |one: &&&Scenario| one.inputs.iter().any(|(name, _)| name == "calls");
            let rehearse = self.options.purpose == Purpose::Conformance && scenarios.iter().any(reads_calls);
            match stage.survey(rehearse).await {
                Ok(session) => shared = Some(session),
                Err(reason) => self.gathered().report.leave_incomplete(reason),
            }
            shared.iter_mut().for_each(|session| self.absorb(stage::take_verdicts(session), None));
        }
        self.listed_tools.lock().push(stage.knows_all_tools.then(|| stage.permitted.keys().cloned().collect()));
        if self.options.purpose == Purpose::Conformance && detection.modern.is_none() {
            let has_sessions = shared.as_ref().is_some_and(|session| session.session_id().is_some());
            self.gathered().report.remark(migration::advice(&stage.capabilities, connector.transport, has_sessions));
        }
        Arc::make_mut(&mut stage.facts).insert("listed_earlier".to_owned(), earlier);
        // A user's client declares less than the survey's did.
        if self.options.isolate || self.options.purpose == Purpose::Own {
            self.retire(&stage, shared.take()).await;
        }
        if self.options.isolate {
            let alone = async |scenario| self.play_scenario(&stage, scenario, &mut None, true).await;
            let mut played = futures_util::stream::iter(scenarios)
                .map(|scenario| alone(scenario))
                .buffered(self.options.jobs.max(1));
            while let Some(result) = played.next().await {
                self.finish_scenario(result);
            }
        } else {
            // A server may hold a lock or a port, so only one of its processes runs at a time.
            scenarios.sort_by_key(|scenario| scenario.client.is_some());
            for scenario in scenarios {
                if scenario.client.is_some() {
                    self.retire(&stage, shared.take()).await;
                }
                self.finish_scenario(
                    self.play_scenario(&stage, scenario, &mut shared, scenario.client.is_some()).await,
                );
            }
            self.retire(&stage, shared).await;
        }
        let (remarks, incomplete) = stage.closing_words();
        let mut gathered = self.gathered();
        remarks.into_iter().for_each(|remark| gathered.report.remark(remark));
        incomplete.into_iter().for_each(|reason| gathered.report.leave_incomplete(reason));
        let names = |listing: Listing| {
            let entries = stage.facts.get(listing.name()).and_then(Value::as_array).into_iter().flatten();
            (listing.name(), entries.map(|entry| entry[listing.key()].clone()).collect::<Value>())
        };
        Listing::ALL.into_iter().map(names).collect()
    }

    async fn retire(&self, stage: &Stage<'_>, session: Option<Session>) {
        if let Some(session) = session {
            self.absorb(stage.close(session).await.0, None);
        }
    }

    async fn play_scenario(
        &self,
        stage: &Stage<'_>,
        scenario: &Scenario,
        shared: &mut Option<Session>,
        alone: bool,
    ) -> ScenarioResult {
        let began = Instant::now();
        let mut played = Player::play(stage, scenario, shared, alone).await;
        // A server may end a session at any time, and a correct client then starts over.
        if played.session_expired && self.options.purpose == Purpose::Conformance {
            self.absorb(played.ledger, Some(scenario));
            played = Player::play(stage, scenario, shared, alone).await;
        }
        let Played { status, reason, ledger, conversation, .. } = played;
        let mut broken: Vec<_> = ledger.findings.iter().map(|finding| finding.requirement.clone()).collect();
        broken.dedup();
        self.absorb(ledger, Some(scenario));
        let result = ScenarioResult::new(&scenario.heading.name, stage.revision, stage.connector.transport, status);
        ScenarioResult { reason, broken, conversation, seconds: began.elapsed().as_secs_f64(), ..result }
    }

    fn finish_scenario(&self, result: ScenarioResult) {
        self.collector.finish_scenario(result);
    }

    fn absorb(&self, ledger: Ledger, scenario: Option<&Scenario>) {
        self.collector.absorb(ledger, scenario);
    }

    /// The report so far, without secrets.
    pub fn report(&self) -> Report {
        self.unmasked_report().masked()
    }

    pub(crate) fn unmasked_report(&self) -> UnmaskedReport {
        let mut report = self.collector.report();
        let nothing_played = report.scenarios().iter().all(|scenario| scenario.status == ScenarioStatus::Skipped);
        if nothing_played && report.is_complete() && !self.options.is_shard {
            report.leave_incomplete("no scenario applies to this server");
        }
        report.build(self.target.secrets(&self.options.secrets))
    }
}
