//! Runs `fuzz` on a small application on each SDK, with and without its bugs, and then plays what it saved.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use mcp_proctor_scenarios::json;
use serde_json::Value;

use super::{TestRunner, report_of};
use crate::Result;
use crate::peers::Peer;

/// A busy machine makes fewer calls in the same time, so a search that misses a bug is made again for longer.
const DURATIONS: [&str; 3] = ["2s", "8s", "30s"];
/// The one that every SDK speaks. The correct applications are searched in both eras.
const REVISION_WITH_BUGS: &str = "2025-11-25";

/// A bug's name in `NOTES_BUGS`, and the requirement under which it is found.
type Bug = (&'static str, &'static str);

const EXCEPTION: Bug = ("exception", "bugs.unhandled-exception");
const REFUSED_OUTPUT: Bug = ("output", "bugs.invalid-output");
/// rmcp sends a result without checking it.
const UNCHECKED_OUTPUT: Bug = ("output", "tools.output-matches-schema");
const DEATH: Bug = ("death", "bugs.process-died");
const HANG: Bug = ("hang", "bugs.call-hangs");
const DAMAGED_TEXT: Bug = ("text", "bugs.text-damaged");

/// The bugs that are switched on together. Those that look the same on every SDK are tried on one.
fn sets_of_bugs(peer: &Peer) -> &'static [&'static [Bug]] {
    match peer.name {
        "rust" => &[&[EXCEPTION, UNCHECKED_OUTPUT, HANG, DAMAGED_TEXT]],
        "typescript" => &[&[EXCEPTION, REFUSED_OUTPUT], &[DEATH]],
        _ => &[&[EXCEPTION, REFUSED_OUTPUT]],
    }
}

pub fn test_all<'a>(runner: &mut TestRunner, peers: impl Iterator<Item = &'a Peer>) {
    for peer in peers {
        runner.run(&format!("fuzz finds nothing in the correct notes on {}", peer.name), |runner| {
            Notes { runner, peer }.expect_no_findings()
        });
        for bugs in sets_of_bugs(peer) {
            runner.run(
                &format!("fuzz finds and saves the bugs in the notes on {}: {}", peer.name, names(bugs)),
                |runner| {
                    let (notes, folder) = (Notes { runner, peer }, tempfile::tempdir()?);
                    let saved = folder.path().join("bugs.yaml").display().to_string();
                    notes.expect_found(bugs, &saved)?;
                    notes.expect_failures_until_mended(bugs, &saved)
                },
            );
        }
    }
}

struct Notes<'a> {
    runner: &'a TestRunner,
    peer: &'a Peer,
}

impl Notes<'_> {
    fn expect_no_findings(&self) -> Result {
        let report = self.fuzz(&[], &["--duration", "2s"])?;
        if report["verdict"] == "pass" && findings(&report).is_empty() { Ok(()) } else { unexpected("none", &report) }
    }

    fn expect_found(&self, bugs: &[Bug], saved: &str) -> Result {
        let expected: BTreeSet<&str> = bugs.iter().map(|(_, requirement)| *requirement).collect();
        let mut report = Value::Null;
        for duration in DURATIONS {
            report = self
                .fuzz(bugs, &["--revision", REVISION_WITH_BUGS, "--duration", duration, "--save", saved, "--force"])?;
            let found: BTreeSet<&str> = findings(&report).iter().filter_map(|it| it["requirement"].as_str()).collect();
            if !found.is_subset(&expected) || found.len() < findings(&report).len() {
                break;
            }
            if found == expected {
                return Ok(());
            }
        }
        unexpected(&format!("one each of {expected:?}"), &report)
    }

    fn expect_failures_until_mended(&self, bugs: &[Bug], saved: &str) -> Result {
        let run = ["run", saved, "--strict", "--revision", REVISION_WITH_BUGS];
        for (bugs_present, status) in [(bugs, "failed"), (&[], "passed")] {
            let report = report_of(&mut self.proctor(&run, bugs_present))?;
            let scenarios = json::items(&report["scenarios"]);
            if scenarios.len() != bugs.len() || scenarios.iter().any(|scenario| scenario["status"] != status) {
                let (file, scenarios) = (std::fs::read_to_string(saved)?, &report["scenarios"]);
                return Err(format!("expected a {status} scenario for each bug: {scenarios:#}\n{file}").into());
            }
        }
        Ok(())
    }

    fn fuzz(&self, bugs: &[Bug], flags: &[&str]) -> Result<Value> {
        report_of(&mut self.proctor(&[&["fuzz", "--call-all", "--seed", "1"], flags].concat(), bugs))
    }

    fn proctor(&self, arguments: &[&str], bugs: &[Bug]) -> Command {
        let mut command = self.runner.proctor(arguments);
        // A hang is waited out several times. Only the server on Rust starts quickly enough for a short timeout.
        if bugs.contains(&HANG) {
            command.args(["--timeout", "2s"]);
        }
        command.env("NOTES_BUGS", names(bugs)).args(["--json", "--"]).args(self.words());
        command
    }

    /// The application is a mode of the peer on Rust, and a file beside each other peer.
    fn words(&self) -> Vec<String> {
        let [interpreter, script] = &self.peer.words(&[])[..] else { return self.peer.words(&["notes"]) };
        let beside = |name: &str| Path::new(script).with_file_name(name).display().to_string();
        match self.peer.sdk.strip_prefix("TypeScript ") {
            Some(version) => vec![interpreter.clone(), beside("notes.js"), version.to_owned()],
            None => vec![interpreter.clone(), beside("notes.py")],
        }
    }
}

fn names(bugs: &[Bug]) -> String {
    bugs.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(",")
}

fn findings(report: &Value) -> &[Value] {
    json::items(&report["findings"])
}

fn unexpected(expected: &str, report: &Value) -> Result {
    let found: Vec<_> = findings(report).iter().map(|it| format!("{}: {}", it["requirement"], it["message"])).collect();
    Err(format!("expected as findings {expected}, found:\n{}", found.join("\n")).into())
}
