//! The options of a benchmark, their defaults, and the combinations that are refused.

use std::time::{Duration, SystemTime};

use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::bench::{Budget, Load, Sessions};
use mcp_proctor_scenarios::Revisions;

use super::Work;
use crate::Error;
use crate::connect::target::{Address, Target};

const MAX_CONCURRENCY: usize = 10_000;
const MAX_WORKER_SESSIONS: usize = 1_000;
/// The rates that can be asked for, in starts a second.
pub(super) const RATES: std::ops::RangeInclusive<f64> = 0.001..=10_000_000.0;

/// The first rate of a sweep, unless one is given.
const FIRST_SWEEP_RATE: f64 = 100.0;

/// How a benchmark is run. A *start* is one request, or one run through a scenario's steps.
#[derive(Clone)]
pub struct Options {
    pub work: Work,
    pub plan: Plan,
    /// The newest of these that the server speaks is used.
    pub revisions: Revisions,
    /// The most starts that are in flight at once. By default 1 or, at a fixed rate, 256 in a shared session and else 16.
    pub concurrency: Option<usize>,
    /// Starts a second. Without a rate, a new one is made as soon as one ends.
    pub rate: Option<f64>,
    pub sessions: Sessions,
    /// By default 10 s, 2 s for each rate of a sweep, or 10 cold starts.
    pub length: Length,
    /// How many starts come first, judged by the rules and not measured. By default, a second's worth up to 10,000.
    pub warmup: Option<u64>,
    /// When to begin measuring, after the warm-up.
    pub start_at: Option<SystemTime>,
    pub budgets: Vec<Budget>,
    /// How much slower a comparison allows the server to be: 0.1 is 10%.
    pub tolerance: f64,
    /// Values to keep out of the report, besides the target's own secrets.
    pub secrets: Secrets,
}

/// What a benchmark measures.
#[derive(Clone, Default)]
pub enum Plan {
    /// One server under one load.
    #[default]
    Single,
    /// Finds the highest rate that stays within the budgets.
    Sweep,
    /// Takes turns with another server, and fails if that one is faster.
    Against(Box<Target>),
    /// Takes turns between the server's two eras.
    Eras,
}

/// When to stop: at whichever limit comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Length {
    pub time: Option<Duration>,
    /// The number of starts.
    pub count: Option<u64>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            work: Work::default(),
            plan: Plan::Single,
            revisions: Revisions::ALL,
            concurrency: None,
            rate: None,
            sessions: Sessions::Shared,
            length: Length::default(),
            warmup: None,
            start_at: None,
            budgets: Vec::new(),
            tolerance: 0.1,
            secrets: Secrets::default(),
        }
    }
}

impl Length {
    fn of_seconds(seconds: u64) -> Length {
        Length { time: Some(Duration::from_secs(seconds)), count: None }
    }

    pub(super) fn of_count(count: u64) -> Length {
        Length { time: None, count: Some(count) }
    }

    /// One of `parts` equal parts. Starts that are left over go to the first parts.
    pub(super) fn share(self, part: u32, parts: u32) -> Length {
        let share_of = |count: u64| {
            let gets_extra = u64::from(part) < count % u64::from(parts);
            count / u64::from(parts) + u64::from(gets_extra)
        };
        Length { time: self.time.map(|time| time / parts), count: self.count.map(share_of) }
    }
}

impl Options {
    /// The load, with its defaults filled in.
    pub(super) fn load(&self) -> Load {
        let rate = match self.plan {
            Plan::Sweep => self.rate.or(Some(FIRST_SWEEP_RATE)),
            _ => self.rate,
        };
        let default_concurrency = match (rate, self.sessions) {
            (None, _) => 1,
            (Some(_), Sessions::Shared) => 256,
            (Some(_), _) => 16,
        };
        Load { concurrency: self.concurrency.unwrap_or(default_concurrency), rate, sessions: self.sessions }
    }

    /// The length of a measured phase, or of all rounds of a comparison together.
    pub(super) fn length(&self) -> Length {
        if self.length != Length::default() {
            self.length
        } else if self.sessions == Sessions::ColdStart {
            Length::of_count(10)
        } else if matches!(self.plan, Plan::Sweep) {
            Length::of_seconds(2)
        } else {
            Length::of_seconds(10)
        }
    }

    pub(super) fn warmup(&self) -> Length {
        match self.warmup {
            Some(count) => Length::of_count(count),
            None if self.sessions == Sessions::ColdStart => Length::of_count(0),
            None => Length { time: Some(Duration::from_secs(1)), count: Some(10_000) },
        }
    }

    /// Raises the limit on open files as far as the load needs. macOS starts with 256, and running out in mid-run would
    /// look like a failure of the server. A server that we launch inherits the new limit.
    pub(super) fn reserve_open_files(&self, target: &Target) -> Result<(), Error> {
        const FOR_ALL_ELSE: usize = 64;
        let for_each_start = match (&target.address, self.sessions) {
            (Address::Http { .. }, Sessions::Shared) => 1,
            (Address::Http { .. }, _) => 2,
            (Address::Command(_), Sessions::PerWorker | Sessions::PerRequest) => 4,
            _ => 0,
        };
        let sides = if matches!(self.plan, Plan::Against(_) | Plan::Eras) { 2 } else { 1 };
        let needed = (FOR_ALL_ELSE + sides * for_each_start * self.load().concurrency) as u64;
        // Connections that are closing still count, so twice as many are asked for.
        match rlimit::increase_nofile_limit(needed * 2) {
            Ok(allowed) if allowed < needed => Err(Error::Usage(format!(
                "this load needs {needed} open files, and the system allows {allowed}; lower the concurrency"
            ))),
            _ => Ok(()),
        }
    }

    /// Fails if these options cannot be run against `target`.
    pub(super) fn validate(&self, target: &Target) -> Result<(), Error> {
        let refuse = |why: &str| Err(Error::Usage(why.to_owned()));
        let load = self.load();
        let most = if self.sessions == Sessions::Shared { MAX_CONCURRENCY } else { MAX_WORKER_SESSIONS };
        if !(1..=most).contains(&load.concurrency) {
            return refuse(&format!("the concurrency must be from 1 to {most}"));
        }
        if load.rate.is_some_and(|rate| !RATES.contains(&rate)) {
            return refuse(&format!("the rate must be from {} to {}", RATES.start(), RATES.end()));
        }
        if self.length.count == Some(0) {
            return refuse("the number of requests must be at least 1");
        }
        if self.sessions == Sessions::ColdStart {
            if load.rate.is_some() || load.concurrency > 1 {
                return refuse("cold starts are made one after another, with no rate or concurrency");
            }
            let is_only_a_url = |target: &Target| matches!(target.address, Address::Http { launch: None, .. });
            if is_only_a_url(target) || matches!(&self.plan, Plan::Against(other) if is_only_a_url(other)) {
                return refuse("a cold start needs a command to launch");
            }
        }
        if matches!(self.plan, Plan::Sweep) && !self.budgets.iter().any(Budget::is_on_latency) {
            return refuse("a sweep needs a budget on latency, such as --budget 'p99<20ms'");
        }
        Ok(())
    }
}
