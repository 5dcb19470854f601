//! The load generator. It checks every reply, and keeps failures out of the latency of successes.
//!
//! A benchmark runs in *phases*: a warm-up, and then one or more that are measured. In a phase, a schedule says when
//! the next *start* is due. Each start plays one *sequence*, which is a single request or a scenario's steps.
//!
//! ```
//! use mcp_proctor::bench::{Length, Options, Work};
//! use mcp_proctor::{Target, mock::Mock};
//!
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! let work = Work::tool("echo", serde_json::json!({"text": "hi"}), Some("content: [{ text: hi }]")).unwrap();
//! let options = Options { work, length: Length { count: Some(100), time: None }, warmup: Some(10), ..Options::default() };
//! let report = mcp_proctor::bench(Target::mock(Mock::new(Default::default())), options).await.unwrap();
//! assert_eq!(report.bench.unwrap().measurements[0].ok(), 100);
//! # });
//! ```

mod client;
mod meter;
mod mix;
mod opener;
mod options;
mod reply;
mod schedule;
mod sessions;
mod sweep;
mod usage;
mod work;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use mcp_proctor_reports::bench::{Batch, Benchmark, Comparison, Measurement, SweepStep, figure};
use mcp_proctor_reports::{Report, Severity};
use mcp_proctor_scenarios::Era;
use meter::Meter;
use opener::{DetectedServer, SessionOpener};
pub use options::{Length, Options, Plan};
use parking_lot::Mutex;
use sessions::{LoadSessions, PhaseEnd};
use sweep::RateSearch;
pub use work::Work;

use crate::Error;
use crate::connect::detect::Handshake;
use crate::connect::session::Interrupt;
use crate::connect::target::Target;
use crate::judge::{Ledger, ReportBuilder, UnmaskedReport};

/// How many turns each side of a comparison gets.
const ROUNDS: u32 = 10;

/// One benchmark. If it is interrupted, its report still holds all that was measured.
pub(crate) struct Bench {
    target: Target,
    options: Options,
    /// What the rules found during the warm-up.
    ledger: Mutex<Ledger>,
    state: Mutex<State>,
    interrupt: Interrupt,
}

#[derive(Default)]
struct State {
    report: ReportBuilder,
    bench: Benchmark,
    current_phase: Option<Phase>,
    /// Sessions are open whose `cleanup` steps are yet to be played.
    owes_cleanup: bool,
}

#[derive(Clone)]
struct Phase {
    name: String,
    meter: Arc<Meter>,
}

struct PhaseResult {
    /// It is worth reporting even if the phase was cut short.
    measurement: Measurement,
    outcome: Result<(), Error>,
}

/// How the current phase is going.
#[derive(Clone, Debug)]
pub(crate) struct Progress {
    pub phase: String,
    pub elapsed: Duration,
    pub ok: u64,
    pub failed: u64,
}

impl Bench {
    /// Fails if the options contradict each other or the target.
    pub fn new(target: Target, options: Options) -> Result<Bench, Error> {
        options.validate(&target)?;
        options.reserve_open_files(&target)?;
        Ok(Bench {
            target,
            options,
            ledger: Mutex::default(),
            state: Mutex::default(),
            interrupt: Interrupt::default(),
        })
    }

    /// Asks [`Bench::run`] to stop measuring, play `cleanup` and close its sessions.
    pub fn interrupt(&self) {
        self.interrupt.raise();
    }

    /// Dropping the future ends every process that it started.
    pub async fn run(&self) {
        let mut servers = Vec::new();
        let outcome = self.connect_and_measure(&mut servers).await;
        for server in servers {
            server.connector.stop().await;
        }
        let mut state = self.state.lock();
        match outcome {
            // A report that is not finished says that it was interrupted.
            Err(Error::Interrupted) => return,
            Err(error) => state.report.leave_incomplete(error),
            Ok(()) => {}
        }
        state.report.finish();
    }

    /// Adds each server that it reaches to `servers`, so that the caller can stop them after an error too.
    async fn connect_and_measure(&self, servers: &mut Vec<DetectedServer>) -> Result<(), Error> {
        let revisions = self.options.revisions;
        servers.push(self.interrupt.fails(DetectedServer::detect(self.target.clone())).await?);
        // What the rules find in another server is no part of this one's report.
        let unreported = Mutex::default();
        let openers = match &self.options.plan {
            Plan::Single | Plan::Sweep => {
                let handshake = servers[0].handshake(revisions).await?;
                vec![self.opener(&servers[0], handshake, &self.ledger).await?]
            }
            Plan::Eras => {
                let modern = servers[0].handshake(Era::Modern.revisions().collect()).await?;
                let legacy = servers[0].handshake(Era::Legacy.revisions().collect()).await?;
                vec![
                    self.opener(&servers[0], modern, &self.ledger).await?,
                    self.opener(&servers[0], legacy, &self.ledger).await?,
                ]
            }
            Plan::Against(other) => {
                servers.push(self.interrupt.fails(DetectedServer::detect(Target::clone(other))).await?);
                let own = servers[0].handshake(revisions).await?;
                let reference = servers[1].handshake(revisions).await?;
                vec![
                    self.opener(&servers[0], own, &self.ledger).await?,
                    self.opener(&servers[1], reference, &unreported).await?,
                ]
            }
        };

        self.state.lock().owes_cleanup = openers.iter().any(|opener| opener.mix.has_cleanup());
        let mut sides = Vec::new();
        let mut outcome = self.interrupt.fails(self.measure(&openers, &mut sides)).await;
        for side in sides {
            outcome = outcome.and(side.close().await);
        }
        self.state.lock().owes_cleanup = false;
        outcome
    }

    async fn opener<'a>(
        &self,
        server: &'a DetectedServer,
        handshake: Handshake,
        ledger: &'a Mutex<Ledger>,
    ) -> Result<SessionOpener<'a>, Error> {
        let mix = self.options.work.mix(&handshake, server.connector.transport)?;
        for name in &mix.left_out {
            let remark = format!("`{name}` does not apply in {}, and was left out", handshake.revision);
            self.state.lock().report.remark(remark);
        }
        SessionOpener::new(&server.connector, handshake, mix, ledger).await
    }

    /// Warms up one side for each opener, and measures them. Adds them to `sides`, for the caller to close.
    async fn measure<'a>(
        &self,
        openers: &'a [SessionOpener<'a>],
        sides: &mut Vec<LoadSessions<'a>>,
    ) -> Result<(), Error> {
        for (index, opener) in openers.iter().enumerate() {
            let is_reference = index > 0 && matches!(self.options.plan, Plan::Against(_));
            sides.push(LoadSessions::open(opener, self.options.load(), is_reference).await?);
            self.warm_up(&mut sides[index]).await?;
        }
        self.wait_for_start().await;
        match self.options.plan {
            Plan::Single => {
                let phase = self.measure_phase("measuring".to_owned(), &mut sides[0], self.options.length()).await;
                self.state.lock().bench.measurements.push(phase.measurement);
                phase.outcome
            }
            Plan::Sweep => self.sweep(&mut sides[0]).await,
            Plan::Eras | Plan::Against(_) => self.compare(sides).await,
        }
    }

    async fn wait_for_start(&self) {
        let Some(start) = self.options.start_at else { return };
        match start.duration_since(SystemTime::now()) {
            Ok(wait) => tokio::time::sleep(wait).await,
            Err(late) => {
                let remark = format!("the start time was missed by {}", figure::time(late.duration()));
                self.state.lock().report.remark(remark);
            }
        }
    }

    /// The rules judge only the warm-up, so that they cost nothing while we measure.
    async fn warm_up(&self, side: &mut LoadSessions<'_>) -> Result<(), Error> {
        let meter = Arc::new(Meter::start(side.empty_measurement(), true));
        self.state.lock().current_phase = Some(Phase { name: "warming up".to_owned(), meter: meter.clone() });
        let phase = side.run(self.options.warmup(), &meter).await;
        self.state.lock().current_phase = None;
        side.stop_judging();
        // Showing messages would take longer than many servers do.
        crate::connect::live::turn_off();
        phase.outcome
    }

    async fn measure_phase(&self, name: String, side: &mut LoadSessions<'_>, length: Length) -> PhaseResult {
        let processes = side.processes().await;
        let meter = Arc::new(Meter::start(side.empty_measurement(), false));
        let sampler = processes.map(|processes| processes.start_sampling(meter.clone()));
        self.state.lock().current_phase = Some(Phase { name, meter: meter.clone() });
        let PhaseEnd { seconds, outcome } = side.run(length, &meter).await;
        if let Some(sampler) = sampler {
            sampler.finish();
        }
        self.state.lock().current_phase = None;
        let measured = std::mem::replace(&mut *meter.lock(), side.empty_measurement());
        PhaseResult { measurement: Measurement { seconds, ..measured }, outcome }
    }

    /// Tries one rate after another. The report keeps the measurement of the highest that held.
    async fn sweep(&self, side: &mut LoadSessions<'_>) -> Result<(), Error> {
        let mut search = RateSearch::default();
        while let Some(rate) = side.load.rate {
            let name = format!("trying {}/s", figure::number(rate));
            let PhaseResult { measurement, outcome } = self.measure_phase(name, side, self.options.length()).await;
            let broke = self.why_rate_failed(&measurement);
            let has_held = broke.is_none();
            side.load.rate = search.next_rate(rate, has_held);
            let step =
                SweepStep { rate, per_second: measurement.per_second(), latency: measurement.total().latency, broke };
            let bench = &mut self.state.lock().bench;
            if has_held || bench.highest_rate().is_none() {
                bench.measurements = vec![measurement];
            }
            bench.sweep.push(step);
            outcome?;
        }
        if self.state.lock().bench.highest_rate().is_none() {
            return Err(Error::Unusable("the sweep found no rate that meets the budgets".to_owned()));
        }
        Ok(())
    }

    fn why_rate_failed(&self, measurement: &Measurement) -> Option<String> {
        match measurement.breaches(&self.options.budgets).into_iter().next() {
            Some(breach) => Some(breach.message),
            None if measurement.kept_rate() => None,
            None => Some("the rate could not be kept".to_owned()),
        }
    }

    /// Two sides take turns, and swap who goes first, so that a change in the machine's speed affects both alike.
    async fn compare(&self, sides: &mut [LoadSessions<'_>]) -> Result<(), Error> {
        let mut batches = [Vec::new(), Vec::new()];
        for round in 0..ROUNDS {
            let length = self.options.length().share(round, ROUNDS);
            let order = if round % 2 == 0 { [0, 1] } else { [1, 0] };
            for side in order {
                let name = format!("round {} of {ROUNDS}", round + 1);
                let PhaseResult { measurement, outcome } = self.measure_phase(name, &mut sides[side], length).await;
                batches[side].push(Batch::of_round(&measurement));
                let measurements = &mut self.state.lock().bench.measurements;
                match measurements.get_mut(side) {
                    Some(earlier) => earlier.append(&measurement),
                    None => measurements.push(measurement),
                }
                outcome?;
            }
        }
        let other = sides[1].empty_measurement();
        let reference = if other.is_reference { other.target } else { other.revision.to_string() };
        let comparison = Comparison::of_rounds(reference, &batches[1], &batches[0], self.options.tolerance);
        self.state.lock().bench.comparisons.push(Comparison { is_gate: other.is_reference, ..comparison });
        Ok(())
    }

    /// `None` between phases.
    pub fn progress(&self) -> Option<Progress> {
        let Phase { name, meter } = self.state.lock().current_phase.clone()?;
        let measurement = meter.lock();
        Some(Progress {
            phase: name,
            elapsed: meter.began.elapsed(),
            ok: measurement.ok(),
            failed: measurement.failed(),
        })
    }

    /// The report so far, without secrets.
    pub fn report(&self) -> Report {
        self.unmasked_report().masked()
    }

    pub(crate) fn unmasked_report(&self) -> UnmaskedReport {
        let state = self.state.lock();
        let mut bench = state.bench.clone();
        for budget in &self.options.budgets {
            bench.add_budget(budget.clone());
        }
        // If the first measured phase was interrupted, what it has so far is all that there is to report.
        if let Some(phase) = &state.current_phase
            && !phase.meter.is_warm_up
            && bench.measurements.is_empty()
        {
            bench.measurements.push(phase.meter.read());
        }
        let mut ledger = self.ledger.lock().clone();
        // Notes are about what upsets some hosts, which has no bearing on speed.
        ledger.retain(|finding| finding.severity > Severity::Note);

        let mut report = state.report.clone();
        report.add_findings(&ledger);
        report.set_benchmark(bench);
        if state.owes_cleanup {
            report.remark("the `cleanup` steps were not played, as the run was interrupted");
        }
        let mut secrets = self.target.secrets(&self.options.secrets);
        if let Plan::Against(other) = &self.options.plan {
            secrets = other.secrets(&secrets);
        }
        report.build(secrets)
    }
}
