//! Judges a client. For each scenario we start a mock server, launch the client against it, and watch what it sends.
//!
//! In most scenarios the client has the same job, called the *errand*: connect, list the tools, call one, and exit. One
//! launch of the client for one scenario is called a *play*.
//!
//! A run first plays the errand against an ordinary mock (`errand`), to learn which revisions the client speaks and how
//! it normally ends. Then each scenario is played (`play`) and judged (`verdicts`) in each of those revisions.

pub mod cases;
mod ending;
mod errand;
mod event_view;
mod expectations;
mod marks;
mod oauth;
mod play;
mod progress;
pub(crate) mod received;
pub(crate) mod relay;
mod report;
mod servers;
mod setting;
mod subject;
mod traffic;
mod verdicts;
mod watch;
mod watchdog;

use std::time::Instant;

use futures_util::StreamExt;
use futures_util::future::join_all;
use mcp_proctor_reports::Report;
use mcp_proctor_scenarios::language::script::ClientScenario;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::RwLock;

pub use self::cases::Case;
use self::play::Observed;
use self::report::Results;
use self::setting::ClientSetting;
pub(crate) use self::subject::placeholders;
pub use self::subject::{Client, Errand};
use self::verdicts::JudgedPlay;
pub(crate) use self::watch::Watch;
use crate::judge::UnmaskedReport;
use crate::options::{Options, Progress, Purpose};

/// Judges a client against the specification, with the built-in suite.
pub async fn check(client: Client, options: Options) -> Report {
    let cases = cases::all(options.calls.fixtures);
    let run = ClientRun::new(client, options);
    run.play(&cases).await;
    run.report()
}

/// One run against one client. If it is interrupted, its report still holds all that was found.
pub struct ClientRun {
    client: Client,
    options: Options,
    results: Mutex<Results>,
    /// Every play that is not idle holds this for reading, except one that must run alone, which holds it for writing.
    machine: RwLock<()>,
}

impl ClientRun {
    pub fn new(client: Client, options: Options) -> ClientRun {
        let results = Mutex::new(Results::new(options.strict));
        ClientRun { client, options, results, machine: RwLock::new(()) }
    }

    /// Plays every case wherever it applies. Dropping the future ends every process that it started.
    pub async fn play(&self, chosen: &[&Case]) {
        self.options.tell(Progress::Starting);
        let uses_errand = chosen.iter().any(|case| case.scenario.announce.is_none());
        let settings = if self.is_conformance() && uses_errand {
            self.find_working_settings().await
        } else {
            ClientSetting::requested(&self.client, self.options.revisions)
        };
        let mut cases = if self.is_conformance() { cases::prerequisites_of(chosen) } else { Vec::new() };
        cases.extend(chosen);
        // An idle client takes no processor time, so its waits overlap with the rest, unless only one may run.
        let (idle, busy): (Vec<_>, Vec<_>) =
            cases.into_iter().partition(|case| case.is_idle() && self.options.jobs > 1);
        let play_idle = settings.iter().map(|setting| self.play_in(setting, self.to_play_in(setting, &idle)));
        let play_busy = async {
            for setting in &settings {
                let cases = self.to_play_in(setting, &busy);
                let scenarios = cases.len() + self.to_play_in(setting, &idle).len();
                self.options.tell(Progress::Revision { revision: setting.revision, scenarios });
                self.play_in(setting, cases).await;
            }
        };
        tokio::join!(play_busy, join_all(play_idle));
        self.results().report.finish();
    }

    /// The report so far, without secrets.
    pub fn report(&self) -> Report {
        self.unmasked_report().masked()
    }

    pub(crate) fn unmasked_report(&self) -> UnmaskedReport {
        let report = self.results().build_report(&self.client, &self.options);
        let secrets = match self.client.launch() {
            Some(launch) => launch.secrets(&self.options.secrets),
            None => self.options.secrets.clone(),
        };
        report.build(secrets)
    }

    fn is_conformance(&self) -> bool {
        self.options.purpose == Purpose::Conformance
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock()
    }

    fn to_play_in<'a>(&self, setting: &ClientSetting, cases: &[&'a Case]) -> Vec<&'a Case> {
        let was_played_first = |case: &Case| self.is_conformance() && case.has_name_of(cases::errand());
        cases.iter().copied().filter(|case| case.applies_to(setting) && !was_played_first(case)).collect()
    }

    async fn play_in(&self, setting: &ClientSetting, cases: Vec<&Case>) {
        // Scenarios with `shows` run first, so that those with unmet `needs` are skipped without starting the client.
        let (first, rest): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.can_show_behaviour());
        for group in [first, rest] {
            let to_play = group.iter().copied().take_while(|_| !self.options.halt.holds_back_work());
            let plays = futures_util::stream::iter(to_play).map(|case| self.play_case(case, &group, setting));
            let mut plays = plays.buffer_unordered(self.options.jobs.max(1));
            while let Some(judged) = plays.next().await {
                self.keep(judged);
            }
        }
    }

    /// The cases `beside` it are played at the same time.
    async fn play_case(&self, case: &Case, beside: &[&Case], setting: &ClientSetting) -> JudgedPlay {
        let may_yet_be_shown =
            |need: &String| beside.iter().any(|other| other.scenario.shows().any(|shown| shown == need));
        let settled: Vec<String> = case.scenario.needs.iter().filter(|need| !may_yet_be_shown(need)).cloned().collect();
        let unmet_need = self.results().unmet_need(&settled, setting.revision);
        if let Some(reason) = unmet_need {
            return JudgedPlay::skipped(&case.scenario, setting, reason);
        }
        if case.is_idle() {
            return self.play_once(case, setting).await;
        }
        let shared = self.machine.read().await;
        let judged = self.play_once(case, setting).await;
        drop(shared);
        if !judged.may_be_due_to_load {
            return judged;
        }
        let _alone = self.machine.write().await;
        self.play_once(case, setting).await
    }

    async fn play_once(&self, case: &Case, setting: &ClientSetting) -> JudgedPlay {
        let began = Instant::now();
        match play::play(&self.client, case, setting).await {
            Ok(observed) => self.judge(&case.scenario, setting, observed, began),
            Err(error) => {
                let mut judged = JudgedPlay::skipped(&case.scenario, setting, error.to_string());
                judged.incomplete = Some(error.to_string());
                judged
            }
        }
    }

    fn judge(
        &self,
        scenario: &ClientScenario,
        setting: &ClientSetting,
        observed: Observed,
        began: Instant,
    ) -> JudgedPlay {
        self.results().note_identity(&observed.traffic);
        let mut judged = verdicts::judge(scenario, setting, observed, &self.options);
        judged.result.seconds = began.elapsed().as_secs_f64();
        judged
    }

    fn keep(&self, judged: JudgedPlay) {
        let findings = [&judged.rule_verdicts.findings[..], &judged.expectation_verdicts.findings].concat();
        self.options.tell(Progress::Played { result: &judged.result, findings: &findings });
        self.results().add(judged);
    }
}
