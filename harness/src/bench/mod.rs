//! The load generator. It checks every reply, and keeps failures out of the latency of successes.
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
mod options;
mod reply;
mod sessions;
mod schedule;
mod sweep;
mod usage;
mod work;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use mcp_proctor_reports::bench::{Batch, Benchmark, Comparison, Measurement, SweepStep, figure};
use mcp_proctor_reports::{Report, Severity};
use mcp_proctor_scenarios::Era;
use meter::Meter;
pub use options::{Length, Options, Plan};
use parking_lot::{Mutex, MutexGuard};
use sessions::{Rig, Server, Setup};
pub use work::Work;

use crate::Error;
use crate::connect::target::Target;
use crate::judge::{Ledger, ReportBuilder, UnmaskedReport};

/// How many turns each side of an interleaved comparison gets.
const ROUNDS: u32 = 10;

/// One benchmark. If it is interrupted, its report still holds all that was measured.
pub(crate) struct Bench {
    target: Target,
    options: Options,
    ledger: Mutex<Ledger>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    report: ReportBuilder,
    bench: Benchmark,
    /// The phase that is under way, and what it is called.
    live: Option<(String, Arc<Meter>)>,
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
        let problem = options.problem(&target);
        if let Some(problem) = problem {
            return Err(Error::Usage(problem));
        }
        Ok(Bench { target, options, ledger: Mutex::default(), state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Dropping the future ends every process that it started.
    pub async fn run(&self) {
        let mut servers = Vec::new();
        let outcome = self.run_on(&mut servers).await;
        for server in servers {
            server.connector.stop().await;
        }
        let mut state = self.state();
        if let Err(error) = outcome {
            state.report.leave_incomplete(error);
        }
        state.report.finish();
    }

    async fn run_on(&self, servers: &mut Vec<Server>) -> Result<(), String> {
        let Options { plan, revisions, .. } = &self.options;
        servers.push(Server::find(self.target.clone()).await?);
        let in_era = |era: Era| era.revisions().collect();
        let handshakes = match plan {
            Plan::Single | Plan::Sweep => vec![servers[0].handshake(*revisions).await?],
            Plan::Eras => {
                vec![servers[0].handshake(in_era(Era::Modern)).await?, servers[0].handshake(in_era(Era::Legacy)).await?]
            }
            Plan::Against(other) => {
                servers.push(Server::find(Target::clone(other)).await?);
                vec![servers[0].handshake(*revisions).await?, servers[1].handshake(*revisions).await?]
            }
        };
        // What the rules find in another server is no part of this one's report.
        let unreported = Mutex::default();
        let ledgers = [&self.ledger, if servers.len() > 1 { &unreported } else { &self.ledger }];
        let mut setups = Vec::new();
        for ((handshake, server), ledger) in handshakes.into_iter().zip(servers.iter().cycle()).zip(ledgers) {
            let (mix, remarks) = self.options.work.mix(&handshake, server.connector.transport)?;
            for remark in remarks {
                self.state().report.remark(remark);
            }
            setups.push(Setup::new(server, handshake, mix, ledger).await?);
        }
        let mut rigs = Vec::new();
        let mut outcome = self.measure(&setups, &mut rigs).await;
        for rig in rigs {
            outcome = outcome.and(rig.close().await);
        }
        outcome
    }

    async fn measure<'a>(&self, setups: &'a [Setup<'a>], rigs: &mut Vec<Rig<'a>>) -> Result<(), String> {
        for (index, setup) in setups.iter().enumerate() {
            rigs.push(Rig::open(setup, self.options.load()).await?);
            let rig = &mut rigs[index];
            rig.is_reference = index > 0 && matches!(self.options.plan, Plan::Against(_));
            self.phase("warming up".to_owned(), rig, self.options.warmup(), true).await.1?;
            rig.stop_judging();
        }
        self.wait_for_start().await;
        match (&self.options.plan, &mut rigs[..]) {
            (Plan::Sweep, [rig]) => self.sweep(rig).await,
            (_, [rig]) => {
                let (measurement, outcome) =
                    self.phase("measuring".to_owned(), rig, self.options.length(), false).await;
                self.state().bench.measurements.push(measurement);
                outcome
            }
            (_, rigs) => self.interleave(rigs).await,
        }
    }

    async fn wait_for_start(&self) {
        match self.options.start_at.map(|at| at.duration_since(SystemTime::now())) {
            Some(Ok(wait)) => tokio::time::sleep(wait).await,
            Some(Err(late)) => {
                let remark = format!("the start time was missed by {}", figure::time(late.duration()));
                self.state().report.remark(remark);
            }
            None => {}
        }
    }

    async fn phase(
        &self,
        name: String,
        rig: &mut Rig<'_>,
        length: Length,
        is_warm_up: bool,
    ) -> (Measurement, Result<(), String>) {
        let processes = if is_warm_up { None } else { rig.processes().await };
        let meter = Arc::new(Meter::start(rig.blank(), is_warm_up));
        let watch = processes.map(|tree| tree.watch(meter.clone()));
        self.state().live = Some((name, meter.clone()));
        let (seconds, outcome) = rig.run(length, &meter).await;
        watch.into_iter().for_each(usage::Watch::finish);
        self.state().live = None;
        let measured = std::mem::replace(&mut *meter.lock(), rig.blank());
        (Measurement { seconds, ..measured }, outcome)
    }

    async fn sweep(&self, rig: &mut Rig<'_>) -> Result<(), String> {
        let mut search = sweep::Search::default();
        while let Some(rate) = rig.load.rate {
            let name = format!("trying {}/s", figure::number(rate));
            let (measurement, outcome) = self.phase(name, rig, self.options.length(), false).await;
            let breach = measurement.breaches(&self.options.budgets).into_iter().next().map(|finding| finding.message);
            let broke = breach.or((!measurement.kept_rate()).then(|| "the rate could not be kept".to_owned()));
            rig.load.rate = search.after(rate, broke.is_none());
            let bench = &mut self.state().bench;
            let (per_second, latency) = (measurement.per_second(), measurement.total().latency);
            if broke.is_none() || bench.highest_rate().is_none() {
                bench.measurements = vec![measurement];
            }
            bench.sweep.push(SweepStep { rate, per_second, latency, broke });
            outcome?;
        }
        self.state().bench.highest_rate().map(drop).ok_or_else(|| "the sweep found no rate that holds".to_owned())
    }

    /// The sides take turns, and swap who goes first, so that a drift of the machine falls on both.
    async fn interleave(&self, rigs: &mut [Rig<'_>]) -> Result<(), String> {
        let (whole, mut batches) = (self.options.length(), [Vec::new(), Vec::new()]);
        for round in 0..ROUNDS {
            let share =
                |count: u64| count / u64::from(ROUNDS) + u64::from(u64::from(round) < count % u64::from(ROUNDS));
            let length = Length { time: whole.time.map(|time| time / ROUNDS), count: whole.count.map(share) };
            for side in if round % 2 == 0 { [0, 1] } else { [1, 0] } {
                let name = format!("round {} of {ROUNDS}", round + 1);
                let (measurement, outcome) = self.phase(name, &mut rigs[side], length, false).await;
                batches[side].push(Batch::of_round(&measurement));
                let measurements = &mut self.state().bench.measurements;
                match measurements.get_mut(side) {
                    Some(earlier) => earlier.append(&measurement),
                    None => measurements.push(measurement),
                }
                outcome?;
            }
        }
        let (other, tolerance) = (rigs[1].blank(), self.options.tolerance);
        let reference = if other.is_reference { other.target } else { other.revision.to_string() };
        let comparison = Comparison::of_rounds(reference, &batches[1], &batches[0], tolerance);
        self.state().bench.comparisons.push(Comparison { is_gate: other.is_reference, ..comparison });
        Ok(())
    }

    /// Nothing between phases.
    pub fn progress(&self) -> Option<Progress> {
        let (phase, meter) = self.state().live.clone()?;
        let measurement = meter.lock();
        Some(Progress { phase, elapsed: meter.began.elapsed(), ok: measurement.ok(), failed: measurement.failed() })
    }

    /// The report so far, without secrets.
    pub fn report(&self) -> Report {
        self.unmasked_report().masked()
    }

    pub(crate) fn unmasked_report(&self) -> UnmaskedReport {
        let state = self.state();
        let (mut report, mut bench) = (state.report.clone(), state.bench.clone());
        self.options.budgets.iter().for_each(|budget| bench.add_budget(budget.clone()));
        if let Some((_, meter)) =
            state.live.as_ref().filter(|(_, meter)| !meter.is_warm_up && bench.measurements.is_empty())
        {
            bench.measurements.push(meter.read());
        }
        let mut ledger = self.ledger.lock().clone();
        // What is legal but upsets some hosts has no bearing on speed.
        ledger.retain(|finding| finding.severity > Severity::Note);
        report.add_findings(&ledger);
        report.set_benchmark(bench);
        let mut secrets = self.target.secrets(&self.options.secrets);
        if let Plan::Against(other) = &self.options.plan {
            secrets = other.secrets(&secrets);
        }
        report.build(secrets)
    }
}
