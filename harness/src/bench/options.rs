//! How a benchmark is run.

use std::time::{Duration, SystemTime};

use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::bench::{Budget, Load, Sessions};
use mcp_proctor_scenarios::Revisions;

use super::Work;
use crate::connect::target::Target;

const MAX_CONCURRENCY: usize = 10_000;
const MAX_WORKER_SESSIONS: usize = 1_000;
/// Starts in each second.
pub(super) const RATES: std::ops::RangeInclusive<f64> = 0.001..=10_000_000.0;

#[derive(Clone)]
pub struct Options {
    pub work: Work,
    pub plan: Plan,
    /// The newest of these that the server speaks is used.
    pub revisions: Revisions,
    /// The most that are in flight. By default 1 or, at a fixed rate, 256 in a shared session and else 16.
    pub concurrency: Option<usize>,
    /// Starts in each second. Without one, each end is followed by a start.
    pub rate: Option<f64>,
    pub sessions: Sessions,
    /// By default 10 s, 2 s for each rate of a sweep, or 10 cold starts.
    pub length: Length,
    /// How many starts come first, judged by the rules and not measured. By default, a second's worth up to 10,000.
    pub warmup: Option<u64>,
    /// When to begin measuring, after the warm-up.
    pub start_at: Option<SystemTime>,
    pub budgets: Vec<Budget>,
    /// The change that a comparison lets pass, as a share.
    pub tolerance: f64,
    pub secrets: Secrets,
}

#[derive(Clone, Default)]
pub enum Plan {
    #[default]
    Single,
    /// Finds the highest rate that stays within the budgets.
    Sweep,
    /// Takes turns with another server, and fails if that one is faster.
    Against(Box<Target>),
    /// Takes turns between the server's two eras.
    Eras,
}

/// Whichever comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Length {
    pub time: Option<Duration>,
    /// Starts of a request or a sequence.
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

impl Options {
    pub(super) fn load(&self) -> Load {
        let rate = self.rate.or(matches!(self.plan, Plan::Sweep).then_some(100.0));
        let usual = match (rate, self.sessions) {
            (None, _) => 1,
            (Some(_), Sessions::Shared) => 256,
            (Some(_), _) => 16,
        };
        Load { concurrency: self.concurrency.unwrap_or(usual), rate, sessions: self.sessions }
    }

    pub(super) fn length(&self) -> Length {
        let seconds = |seconds| Length { time: Some(Duration::from_secs(seconds)), count: None };
        match (&self.plan, self.sessions) {
            _ if self.length != Length::default() => self.length,
            (_, Sessions::ColdStart) => Length { time: None, count: Some(10) },
            (Plan::Sweep, _) => seconds(2),
            _ => seconds(10),
        }
    }

    pub(super) fn warmup(&self) -> Length {
        match self.warmup {
            None if self.sessions != Sessions::ColdStart => {
                Length { time: Some(Duration::from_secs(1)), count: Some(10_000) }
            }
            count => Length { time: None, count: Some(count.unwrap_or(0)) },
        }
    }

    /// Why these options cannot be run against `target`.
    pub(super) fn problem(&self, target: &Target) -> Option<String> {
        let (load, is_cold) = (self.load(), self.sessions == Sessions::ColdStart);
        let most = if self.sessions == Sessions::Shared { MAX_CONCURRENCY } else { MAX_WORKER_SESSIONS };
        let is_running =
            |target: &Target| matches!(target.address, crate::connect::target::Address::Http { launch: None, .. });
        Some(match &self.plan {
            _ if !(1..=most).contains(&load.concurrency) => format!("the concurrency must be from 1 to {most}"),
            _ if load.rate.is_some_and(|rate| !RATES.contains(&rate)) => {
                format!("the rate must be from {} to {}", RATES.start(), RATES.end())
            }
            _ if self.length.count == Some(0) => "the number of requests must be at least 1".to_owned(),
            _ if is_cold && (load.rate.is_some() || load.concurrency > 1) => {
                "cold starts are made one after another, with no rate or concurrency".to_owned()
            }
            Plan::Against(other) if is_cold && is_running(other) => "a cold start needs a command to launch".to_owned(),
            _ if is_cold && is_running(target) => "a cold start needs a command to launch".to_owned(),
            Plan::Sweep if !self.budgets.iter().any(Budget::is_on_latency) => {
                "a sweep needs a budget on latency, such as --budget 'p99<20ms'".to_owned()
            }
            _ => return None,
        })
    }
}
