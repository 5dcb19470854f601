//! The record of how one server performed under one load.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use mcp_proctor_scenarios::{Revision, Transport};
use serde::{Deserialize, Serialize};

use super::{Latencies, Timeline, figure};

/// When there are this many samples of CPU and memory use, every other one is dropped.
const MAX_USAGE_SAMPLES: usize = 256;

/// How one server performed under one load.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurement {
    /// The server's command or URL, without secrets.
    pub target: String,
    /// Its name and version, as it gave them.
    pub identity: Option<String>,
    pub revision: Revision,
    pub transport: Transport,
    /// Whether it was measured only to compare another server with. Budgets do not apply to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reference: bool,
    pub load: Load,
    /// When it started, in seconds since 1970.
    pub started: f64,
    pub seconds: f64,
    /// The results of each kind of request that was sent.
    pub operations: Vec<Operation>,
    /// The results of each sequence of several requests, timed as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sequences: Vec<Operation>,
    /// At a fixed rate, how late the load generator itself was in sending each request.
    #[serde(rename = "lag_us", default, skip_serializing_if = "Latencies::is_empty")]
    pub lag: Latencies,
    /// At a fixed rate, how many requests had to wait because the concurrency limit was reached.
    #[serde(default)]
    pub held_back: u64,
    /// What the reader should know about these figures.
    #[serde(default)]
    pub notes: Vec<String>,
    /// Samples of the CPU and memory use of a server that we launched, with its child processes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub usage: Vec<Usage>,
    pub timeline: Timeline,
}

/// How requests are sent to the server.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// The most requests that may be in flight at once.
    pub concurrency: usize,
    /// How many requests start in each second. With `None`, a new one starts whenever one ends.
    pub rate: Option<f64>,
    pub sessions: Sessions,
}

/// Which requests share a session.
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

/// The results of one kind of request, such as the calls of one tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Operation {
    pub name: String,
    /// The latencies of the successes. Failures are not timed.
    #[serde(rename = "latency_us")]
    pub latency: Latencies,
    /// The time until the headers of the HTTP response arrived.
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
    /// The reply is not a valid JSON-RPC response to the request.
    Malformed,
    JsonRpcError,
    /// A result with `isError: true`.
    ToolError,
    /// The reply is not what the scenario expects.
    Expectation,
    Timeout,
    /// At a fixed rate, the request waited too long for the concurrency limit and was dropped.
    NotSent,
}

/// The failures of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failures {
    pub count: u64,
    /// What went wrong the first time.
    pub first: String,
}

/// One sample of the CPU and memory use of the server's processes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    /// When it was taken, from the start of the run.
    pub seconds: f64,
    /// The CPU time used since the start of the run.
    pub cpu_seconds: f64,
    pub memory_bytes: u64,
}

impl Operation {
    #[doc(hidden)]
    pub fn named(name: impl Into<String>) -> Operation {
        Operation { name: name.into(), ..Operation::default() }
    }

    pub fn failed(&self) -> u64 {
        self.failures.values().fold(0, |sum, failures| sum.saturating_add(failures.count))
    }

    /// Counts failures. `why` is called only for the first of a kind.
    #[doc(hidden)]
    pub fn fail(&mut self, kind: FailureKind, count: u64, why: impl FnOnce() -> String) {
        let failures = self.failures.entry(kind).or_insert_with(|| Failures { count: 0, first: why() });
        failures.count = failures.count.saturating_add(count);
    }

    fn add(&mut self, other: &Operation) {
        self.latency.add(&other.latency);
        self.first_byte.add(&other.first_byte);
        self.first_progress.add(&other.first_progress);
        for (kind, failures) in &other.failures {
            self.fail(*kind, failures.count, || failures.first.clone());
        }
    }
}

impl Measurement {
    /// Returns a measurement with no requests yet.
    #[doc(hidden)]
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

    /// Counts a success of the operation with this index. `at` is when it ended, from the start of the run.
    #[doc(hidden)]
    pub fn succeed(&mut self, operation: usize, at: Duration, latency: Duration) {
        self.operations[operation].latency.record(latency);
        self.timeline.at(at).latency.record(latency);
    }

    /// Counts failures, as [`Measurement::succeed`] counts a success.
    #[doc(hidden)]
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

    #[doc(hidden)]
    pub fn note_usage(&mut self, usage: Usage) {
        if self.usage.len() >= MAX_USAGE_SAMPLES {
            // Of each pair, keep the later sample, with the higher memory so that the peak is not lost.
            let joined = |pair: &[Usage]| {
                let later = pair[pair.len() - 1];
                Usage { memory_bytes: pair[0].memory_bytes.max(later.memory_bytes), ..later }
            };
            self.usage = self.usage.chunks(2).map(joined).collect();
        }
        self.usage.push(usage);
    }

    /// Returns the results of all operations added together.
    pub fn total(&self) -> Operation {
        let mut total = Operation::named("all");
        for operation in &self.operations {
            total.add(operation);
        }
        total
    }

    /// Returns the number of successes.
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
    #[doc(hidden)]
    pub fn append(&mut self, round: &Measurement) {
        let cpu_seconds_so_far = self.usage.last().map_or(0.0, |usage| usage.cpu_seconds);
        for usage in &round.usage {
            self.note_usage(Usage {
                seconds: self.seconds + usage.seconds,
                cpu_seconds: cpu_seconds_so_far + usage.cpu_seconds,
                memory_bytes: usage.memory_bytes,
            });
        }
        self.add_requests(round, self.seconds);
        self.seconds += round.seconds;
    }

    /// Merges what several load generators measured of one server. Time in which none of them ran is left out.
    pub(super) fn merge(mut parts: Vec<Measurement>) -> Option<Measurement> {
        parts.sort_by(|a, b| a.started.total_cmp(&b.started));
        let mut parts = parts.into_iter();
        let mut merged = parts.next()?;
        let mut ended = merged.started + merged.seconds;
        for part in parts {
            merged.add_generator(&part, (ended - part.started).max(0.0));
            ended = ended.max(part.started + part.seconds);
        }
        Some(merged)
    }

    /// Adds the measurement of another generator, which started `overlap` seconds before this one ended.
    fn add_generator(&mut self, other: &Measurement, overlap: f64) {
        let ran_together = overlap > self.seconds / 2.0;
        if ran_together {
            self.load.concurrency = self.load.concurrency.saturating_add(other.load.concurrency);
            self.load.rate = self.load.rate.zip(other.load.rate).map(|(own, other)| own + other);
        }
        let offset = (self.seconds - overlap).max(0.0);
        self.add_requests(other, offset);
        self.seconds = self.seconds.max(offset + other.seconds);
        // Each generator launched its own server process, so their usage cannot be combined.
        self.usage.clear();
    }

    /// Adds the requests of a measurement that started `offset` seconds after this one.
    fn add_requests(&mut self, other: &Measurement, offset: f64) {
        add_by_name(&mut self.operations, &other.operations);
        add_by_name(&mut self.sequences, &other.sequences);
        self.lag.add(&other.lag);
        self.held_back = self.held_back.saturating_add(other.held_back);
        self.timeline.add(&other.timeline, figure::clamped_duration(offset));
    }
}

fn add_by_name(operations: &mut Vec<Operation>, others: &[Operation]) {
    for other in others {
        match operations.iter_mut().find(|operation| operation.name == other.name) {
            Some(operation) => operation.add(other),
            None => operations.push(other.clone()),
        }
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
        if let Some(rate) = self.rate {
            write!(f, "{}, at most ", figure::rate(rate))?;
        }
        write!(f, "{} in flight, {sessions}", self.concurrency)
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
