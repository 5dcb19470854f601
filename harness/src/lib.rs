//! A test harness and conformance suite for the Model Context Protocol.
//!
//! Scenarios provoke a server, its bytes are recorded, and rules judge the record.

// Without the command line, the code that only its commands use is left unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod bench;
#[cfg(feature = "cli")]
mod call;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod client;
mod connect;
mod error;
mod judge;
mod options;
pub mod own;
mod recording;
mod server;
mod snapshot;
mod tools;
pub mod trials;

pub use connect::oauth;
pub use connect::target::{Address, ByteStream, Launch, Target, Timeouts};
pub use error::Error;
pub use mcp_proctor_mock as mock;
pub use mcp_proctor_reports as reports;
pub use mcp_proctor_scenarios as scenarios;
pub use options::{Calls, Options, Progress, Purpose};
pub use recording::audit::audit;
pub use server::{Fuzzing, Run, suite};

/// Judges a server against the specification, with the built-in suite.
pub async fn check(target: Target, options: Options) -> reports::Report {
    let fixtures = if options.calls.fixtures { suite::fixtures() } else { &[] };
    let run = Run::new(target, options);
    run.play(&suite::server().iter().chain(fixtures).collect::<Vec<_>>()).await;
    run.report()
}

/// Looks for bugs in the code of a server's own tools. It calls the tools that `options.calls` permits.
pub async fn fuzz(target: Target, options: Options, fuzzing: &Fuzzing) -> reports::Report {
    let run = Run::new(target, options);
    run.fuzz(fuzzing).await;
    run.report()
}

/// Measures a server's latency and throughput. It fails only if the options contradict each other or the target.
pub async fn bench(target: Target, options: bench::Options) -> Result<reports::Report, Error> {
    let bench = bench::Bench::new(target, options)?;
    bench.run().await;
    Ok(bench.report())
}
