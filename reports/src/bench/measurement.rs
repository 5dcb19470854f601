//! What one server did under one load.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use mcp_proctor_scenarios::{Revision, Transport};
use serde::{Deserialize, Serialize};

use super::{Latencies, Timeline};

/// Past this, every other sample of a process is dropped.
const MAX_USAGE_SAMPLES: usize = 256;
/// No saved time is taken to be longer than this.
const MAX_SECONDS: f64 = 1e10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// The server's command or URL, without secrets.
    pub target: String,
    /// Its name and version, as it gave them.
    pub identity: Option<String>,
    pub revision: Revision,
    pub transport: Transport,
    /// It was measured only for another to be compared with, so no gate applies to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reference: bool,
    pub load: Load,
    /// Seconds since 1970.
    pub started: f64,
    pub seconds: f64,
    /// One for each request of the work.
    pub operations: Vec<Operation>,
    /// One for each sequence of several requests, timed as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sequences: Vec<Operation>,
    /// At a fixed rate, how late the generator sent what it had room for.
    #[serde(rename = "lag_us", default, skip_serializing_if = "Latencies::is_empty")]
    pub lag: Latencies,
    /// At a fixed rate, how many requests had to wait because the most that may be in flight were.
    #[serde(default)]
    pub held_back: u64,
    /// What the reader should know about these figures.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The launched server and all that it started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub usage: Vec<Usage>,
    pub timeline: Timeline,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// The most that are in flight.
    pub concurrency: usize,
    /// Starts in each second. Without one, each end is followed by a start.
    pub rate: Option<f64>,
    pub sessions: Sessions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sessions {
    #[default]
    Shared,
    PerWorker,
    /// Opening the session is part of the latency.
    PerRequest,
    /// The server is launched each time, and timed up to its first reply.
    ColdStart,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Operation {
    pub name: String,
    /// The successes, and nothing else.
    #[serde(rename = "latency_us")]
    pub latency: Latencies,
    /// Up to the head of the HTTP response.
    #[serde(rename = "first_byte_us", default, skip_serializing_if = "Latencies::is_empty")]
    pub first_byte: Latencies,
    #[serde(rename = "first_progress_us", default, skip_serializing_if = "Latencies::is_empty")]
    pub first_progress: Latencies,
    pub failures: BTreeMap<FailureKind, Failures>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The connection failed, or the exchange ended with no reply.
    Transport,
    /// An HTTP error status with no JSON-RPC error.
    HttpStatus,
    /// The reply is no valid JSON-RPC response to the request.
    Malformed,
    JsonRpcError,
    /// A result with `isError: true`.
    ToolError,
    Expectation,
    Timeout,
    /// At a fixed rate, it was given up after waiting too long for its turn.
    NotSent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failures {
    pub count: u64,
    pub first: String,
}

/// One look at a process tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub seconds: f64,
    /// Since the run began.
    pub cpu_seconds: f64,
    pub memory_bytes: u64,
}

/// Time from a saved file, which may be anything.
pub(crate) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(MAX_SECONDS)).unwrap_or_default()
}

impl Operation {
    pub fn named(name: impl Into<String>) -> Operation {
        Operation { name: name.into(), ..Operation::default() }
    }

    pub fn failed(&self) -> u64 {
        self.failures.values().fold(0, |sum, failures| sum.saturating_add(failures.count))
    }

    pub fn fail(&mut self, kind: FailureKind, count: u64, why: impl FnOnce() -> String) {
        let failures = self.failures.entry(kind).or_insert_with(|| Failures { count: 0, first: why() });
        failures.count = failures.count.saturating_add(count);
    }

    fn add(&mut self, other: &Operation) {
        self.latency.add(&other.latency);
        self.first_byte.add(&other.first_byte);
        self.first_progress.add(&other.first_progress);
        other.failures.iter().for_each(|(kind, failures)| self.fail(*kind, failures.count, || failures.first.clone()));
    }
}

impl Measurement {
    /// One in which nothing has happened yet.
    pub fn new(target: String, revision: Revision, transport: Transport, load: Load) -> Measurement {
        Measurement {
            target,
            identity: None,
            revision,
            transport,
            is_reference: false,
            load,
            started: 0.0,
            seconds: 0.0,
            operations: Vec::new(),
            sequences: Vec::new(),
            lag: Latencies::default(),
            held_back: 0,
            notes: Vec::new(),
            usage: Vec::new(),
            timeline: Timeline::default(),
        }
    }

    /// Counts a success of the operation at this index, which ended `at` that time of the run.
    pub fn succeed(&mut self, operation: usize, at: Duration, latency: Duration) {
        self.operations[operation].latency.record(latency);
        self.timeline.at(at).latency.record(latency);
    }

    pub fn fail(
        &mut self,
        operation: usize,
        at: Duration,
        kind: FailureKind,
        count: u64,
        why: impl FnOnce() -> String,
    ) {
        self.operations[operation].fail(kind, count, why);
        self.timeline.at(at).failed += count;
    }

    pub fn note_usage(&mut self, usage: Usage) {
        if self.usage.len() >= MAX_USAGE_SAMPLES {
            let later_with_peak = |pair: &[Usage]| Usage {
                memory_bytes: pair[0].memory_bytes.max(pair[pair.len() - 1].memory_bytes),
                ..pair[pair.len() - 1]
            };
            self.usage = self.usage.chunks(2).map(later_with_peak).collect();
        }
        self.usage.push(usage);
    }

    /// All operations as one.
    pub fn total(&self) -> Operation {
        let mut total = Operation::named("all");
        self.operations.iter().for_each(|operation| total.add(operation));
        total
    }

    pub fn ok(&self) -> u64 {
        self.operations.iter().map(|operation| operation.latency.count()).sum()
    }

    pub fn failed(&self) -> u64 {
        self.operations.iter().fold(0, |sum, operation| sum.saturating_add(operation.failed()))
    }

    /// The share of requests that failed, from 0 to 1.
    pub(crate) fn failed_share(&self) -> f64 {
        self.failed() as f64 / (self.ok() as f64 + self.failed() as f64).max(1.0)
    }

    /// Successes in each second.
    pub fn per_second(&self) -> f64 {
        if self.seconds > 0.0 { self.ok() as f64 / self.seconds } else { 0.0 }
    }

    /// Adds a later round against the same server, as if it had followed with no pause.
    pub fn append(&mut self, round: &Measurement) {
        let cpu_seconds = self.usage.last().map_or(0.0, |usage| usage.cpu_seconds);
        for usage in &round.usage {
            let (seconds, cpu_seconds) = (self.seconds + usage.seconds, cpu_seconds + usage.cpu_seconds);
            self.note_usage(Usage { seconds, cpu_seconds, ..*usage });
        }
        self.add(round, self.seconds);
        self.seconds += round.seconds;
    }

    /// Adds what another generator measured, which began no earlier. A pause between the two is left out.
    pub(super) fn join(&mut self, other: &Measurement, began_before_end: f64) {
        let offset = (self.seconds - began_before_end.max(0.0)).max(0.0);
        if began_before_end > self.seconds / 2.0 {
            self.load.concurrency = self.load.concurrency.saturating_add(other.load.concurrency);
            self.load.rate = self.load.rate.zip(other.load.rate).map(|(own, other)| own + other);
        }
        self.add(other, offset);
        self.seconds = self.seconds.max(offset + other.seconds);
        // Each generator watched a process of its own.
        self.usage.clear();
    }

    fn add(&mut self, other: &Measurement, offset: f64) {
        for (own, others) in [(&mut self.operations, &other.operations), (&mut self.sequences, &other.sequences)] {
            for operation in others {
                match own.iter_mut().find(|own| own.name == operation.name) {
                    Some(own) => own.add(operation),
                    None => own.push(operation.clone()),
                }
            }
        }
        self.lag.add(&other.lag);
        self.held_back = self.held_back.saturating_add(other.held_back);
        self.timeline.add(&other.timeline, duration(offset));
    }
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sessions = match self.sessions {
            Sessions::Shared => "one session",
            Sessions::PerWorker => "a session for each worker",
            Sessions::PerRequest => "a session for each request",
            Sessions::ColdStart => return f.write_str("cold start"),
        };
        self.rate.map_or(Ok(()), |rate| write!(f, "{}/s, at most ", super::figure::number(rate)))?;
        write!(f, "{} in flight, {sessions}", self.concurrency)
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
