//! Our rules and our mock could share a mistake, so each is tried against the official SDKs.

mod authorization;
mod clients;
mod mock;
mod servers;

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::{Result, peers, shell};

const BOTH_ERAS: [&str; 2] = ["2025-11-25", "2026-07-28"];

/// The binary under test, and how the trials have gone.
struct Trials {
    proctor: String,
    filter: String,
    passed: usize,
    failed: usize,
}

pub fn run(filter: String) -> Result {
    let mut trials = Trials { proctor: shell::build_proctor("dev")?, filter, passed: 0, failed: 0 };
    let peers = peers::all()?;
    trials.run("peers are lint-free", |_| peers::lint());
    trials.run("the library judges rmcp in memory", |_| {
        peers::cargo_on_rust_peer("test", &["--test", "mcp", "--test", "client"]).map(drop)
    });
    for peer in &peers {
        servers::judge(&mut trials, peer);
        authorization::judge(&mut trials, peer);
        clients::judge(&mut trials, peer);
        mock::serve_client(&mut trials, peer);
    }
    mock::face_official_suite(&mut trials);
    println!("interop: {} passed, {} failed", trials.passed, trials.failed);
    if trials.failed == 0 && trials.passed > 0 { Ok(()) } else { Err("interop did not pass".into()) }
}

impl Trials {
    fn run(&mut self, name: &str, trial: impl FnOnce(&Trials) -> Result) {
        if !name.contains(&self.filter) {
            return;
        }
        match trial(self) {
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

/// Runs a judging command with `--json`. It must be completed, in these revisions, and find exactly these errors.
fn expect_errors(command: &mut Command, revisions: &[&str], expected: &[&str]) -> Result {
    let output = command.output()?;
    let report: Value = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("no report: {}", String::from_utf8_lossy(&output.stderr)))?;
    let items = |key: &str| report[key].as_array().into_iter().flatten();
    let errors: Vec<_> = items("findings").filter(|finding| finding["severity"] == "error").collect();
    let found: BTreeSet<_> = errors.iter().filter_map(|finding| finding["requirement"].as_str()).collect();
    if found != expected.iter().copied().collect() {
        let messages: Vec<_> = errors.iter().map(|one| format!("{}: {}", one["requirement"], one["message"])).collect();
        return Err(format!("expected the errors {expected:?}, found:\n{}", messages.join("\n")).into());
    }
    if let Some(reason) = items("incomplete").next() {
        return Err(format!("the run is incomplete: {reason}").into());
    }
    let judged =
        |revision: &str| items("requirements").any(|one| one["revision"] == revision && one["status"] == "passed");
    match revisions.iter().find(|revision| !judged(revision)) {
        Some(revision) => Err(format!("nothing passed in {revision}").into()),
        None => Ok(()),
    }
}
