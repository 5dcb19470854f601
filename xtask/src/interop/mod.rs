//! Tests mcp-proctor against the official SDKs. Our rules and our mock could share a mistake, which would go unnoticed
//! if they were only tested against each other.

mod authorization;
mod clients;
mod example;
mod fuzz;
mod mock;
mod sdk_findings;
mod servers;

use std::collections::BTreeSet;
use std::process::Command;

use mcp_proctor_scenarios::json;
use serde_json::Value;

use crate::shell::Profile;
use crate::{Result, peers, shell};

const BOTH_ERAS: [&str; 2] = ["2025-11-25", "2026-07-28"];

/// Runs named tests, and counts their results.
struct TestRunner {
    /// The path of the binary under test.
    proctor: String,
    filter: String,
    passed: usize,
    failed: usize,
}

pub fn run(filter: String) -> Result {
    let mut runner = TestRunner { proctor: shell::build_proctor(Profile::Dev)?, filter, passed: 0, failed: 0 };
    let peers = peers::install_all(Profile::Dev)?;
    let version_1 = peers::install_version_1()?;
    runner.run("peers are lint-free", |_| peers::lint());
    runner.run("the library judges rmcp in memory", |_| {
        peers::cargo_on_rust_peer("test", Profile::Dev, &["--test", "mcp", "--test", "client"]).map(drop)
    });
    for peer in &peers {
        servers::test_check(&mut runner, peer);
        authorization::test_signing_in(&mut runner, peer);
        clients::test_check_client(&mut runner, peer);
        mock::test_with_client(&mut runner, peer);
    }
    example::test_all(&mut runner);
    sdk_findings::test_all(&mut runner, peers.iter().chain(&version_1));
    fuzz::test_all(&mut runner, peers.iter().chain(&version_1));
    mock::test_with_official_suite(&mut runner);
    println!("interop: {} passed, {} failed", runner.passed, runner.failed);
    if runner.failed == 0 && runner.passed > 0 { Ok(()) } else { Err("interop did not pass".into()) }
}

impl TestRunner {
    fn run(&mut self, name: &str, test: impl FnOnce(&TestRunner) -> Result) {
        if !name.contains(&self.filter) {
            return;
        }
        match test(self) {
            Ok(()) => {
                self.passed += 1;
                println!("ok      {name}");
            }
            Err(error) => {
                self.failed += 1;
                println!("FAILED  {name}: {error}");
            }
        }
    }

    fn proctor(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.proctor);
        command.args(arguments).env_remove("GITHUB_ACTIONS");
        command
    }
}

/// Runs a command that prints a JSON report. The run must be complete.
fn report_of(command: &mut Command) -> Result<Value> {
    let output = command.output()?;
    let report: Value = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("no report: {}", String::from_utf8_lossy(&output.stderr)))?;
    match json::items(&report["incomplete"]).first() {
        Some(reason) => Err(format!("the run is incomplete: {reason}").into()),
        None => Ok(report),
    }
}

/// Runs a command that prints a JSON report. The run must be complete, cover both eras, and find exactly these errors.
fn expect_errors(command: &mut Command, expected: &[&str]) -> Result {
    expect_errors_allowing(command, expected, &[])
}

/// The same, for a peer with `occasional` errors, which show only when it loses a race.
fn expect_errors_allowing(command: &mut Command, expected: &[&str], occasional: &[&str]) -> Result {
    let report = report_of(command)?;
    let items = |key: &str| json::items(&report[key]).iter();
    let errors: Vec<_> = items("findings").filter(|finding| finding["severity"] == "error").collect();
    let mut found: BTreeSet<_> = errors.iter().filter_map(|finding| finding["requirement"].as_str()).collect();
    found.retain(|id| !occasional.contains(id));
    if found != expected.iter().copied().collect() {
        let messages: Vec<_> = errors.iter().map(|one| format!("{}: {}", one["requirement"], one["message"])).collect();
        return Err(format!("expected the errors {expected:?}, found:\n{}", messages.join("\n")).into());
    }
    let has_a_pass =
        |revision: &str| items("requirements").any(|one| one["revision"] == revision && one["status"] == "passed");
    match BOTH_ERAS.iter().find(|revision| !has_a_pass(revision)) {
        Some(revision) => Err(format!("nothing passed in {revision}").into()),
        None => Ok(()),
    }
}
