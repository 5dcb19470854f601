//! Judges a client: each scenario starts a mock, launches the client against it, and watches what it sends.
//!
//! The plain errand comes first, and shows which eras the client speaks and how it usually ends.

pub mod cases;
mod docket;
mod errand;
mod moment;
mod oauth;
mod play;
pub(crate) mod relay;
mod report;
mod subject;
mod verdicts;
mod watch;

use std::time::Instant;

pub use cases::Case;
use futures_util::StreamExt;
use mcp_proctor_reports::Report;
use mcp_proctor_scenarios::language::script::ClientScenario;
use parking_lot::{Mutex, MutexGuard};
use play::Stage;
use report::Gathered;
pub use subject::{Client, Errand};
pub(crate) use subject::{Ending, placeholders};
use tokio::sync::RwLock;
use verdicts::Played;
pub(crate) use watch::Watch;

use crate::judge::UnmaskedReport;
use crate::options::{Options, Progress, Purpose};

/// One run against one client. If it is interrupted, its report still holds all that was found.
pub struct ClientRun {
    client: Client,
    options: Options,
    gathered: Mutex<Gathered>,
    /// Each play shares it, and one that must run alone takes all of it.
    machine: RwLock<()>,
}

impl ClientRun {
    pub fn new(client: Client, options: Options) -> ClientRun {
        let gathered = Mutex::new(Gathered::new(options.strict));
        ClientRun { client, options, gathered, machine: RwLock::new(()) }
    }

    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock()
    }

    /// Plays every case wherever it applies. Dropping the future ends every process that it started.
    pub async fn play(&self, chosen: &[&Case]) {
        self.options.tell(Progress::Starting);
        let conformance = self.options.purpose == Purpose::Conformance;
        let stages = match conformance && chosen.iter().any(|case| case.scenario.announce.is_none()) {
            true => self.try_errand().await,
            false => self.stages(),
        };
        let needed = |case: &&Case| {
            let is_needed = |habit| chosen.iter().any(|one| one.scenario.needs.contains(habit));
            case.scenario.shows().any(is_needed) && !chosen.iter().any(|one| one.is(case))
        };
        let cases: Vec<_> =
            cases::all(true).into_iter().filter(|_| conformance).filter(needed).chain(chosen.iter().copied()).collect();
        for stage in &stages {
            let applies = |case: &&Case| {
                case.scenario.heading.when.applies_to(stage.revision, stage.transport)
                    && (case.rig.is_none() || stage.transport.is_http())
                    && !(conformance && case.is(cases::errand()))
            };
            let cases: Vec<_> = cases.iter().copied().filter(applies).collect();
            self.options.tell(Progress::Revision { revision: stage.revision, scenarios: cases.len() });
            // Those that show a habit come first, so that those that need it in vain cost no launch.
            let waves: (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.scenario.shows().next().is_some());
            for wave in <[_; 2]>::from(waves) {
                let plays = futures_util::stream::iter(wave).map(|case| self.play_case(case, stage));
                let mut plays = plays.buffer_unordered(self.options.jobs.max(1));
                while let Some(played) = plays.next().await {
                    self.keep(played);
                }
            }
        }
        self.gathered().report.finish();
    }

    async fn play_case(&self, case: &Case, stage: &Stage) -> Played {
        let scenario = &case.scenario;
        let lacking = self.gathered().lacking(&scenario.needs, stage.revision);
        if let Some(reason) = lacking.filter(|_| scenario.shows().next().is_none()) {
            return Played::skipped(scenario, stage, reason);
        }
        let shared = self.machine.read().await;
        let played = self.play_once(case, stage).await;
        drop(shared);
        if !played.doubtful {
            return played;
        }
        let _alone = self.machine.write().await;
        self.play_once(case, stage).await
    }

    async fn play_once(&self, case: &Case, stage: &Stage) -> Played {
        let began = Instant::now();
        match play::play(&self.client, case, stage).await {
            Ok(play) => self.judge(&case.scenario, stage, play, began),
            Err(reason) => {
                Played { incomplete: Some(reason.clone()), ..Played::skipped(&case.scenario, stage, reason) }
            }
        }
    }

    fn judge(&self, scenario: &ClientScenario, stage: &Stage, play: play::Play, began: Instant) -> Played {
        self.gathered().meet(&play.conduct.record);
        let mut played = verdicts::judge(scenario, stage, play, self.options.purpose, self.options.keep_conversations);
        played.result.seconds = began.elapsed().as_secs_f64();
        played
    }

    fn keep(&self, played: Played) {
        self.options.tell(Progress::Played(&played.result));
        self.gathered().played.push(played);
    }

    /// The report so far, without secrets.
    pub fn report(&self) -> Report {
        self.unmasked_report().masked()
    }

    pub(crate) fn unmasked_report(&self) -> UnmaskedReport {
        let report = self.gathered().report(&self.client, &self.options);
        let mut secrets = self.options.secrets.clone();
        if let Some(launch) = self.client.launch() {
            secrets = launch.secrets(&secrets);
        }
        report.build(secrets)
    }
}

/// Judges a client against the specification, with the built-in suite.
pub async fn check(client: Client, options: Options) -> Report {
    let cases = cases::all(options.calls.fixtures);
    let run = ClientRun::new(client, options);
    run.play(&cases).await;
    run.report()
}
