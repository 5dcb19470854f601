//! Runs each SDK's client, and the official conformance suite, against our mock.

use serde_json::Value;

use super::TestRunner;
use crate::peers::{self, Peer};
use crate::shell::{Listening, output};

pub fn test_with_client(runner: &mut TestRunner, peer: &Peer) {
    for (era, revision) in [("legacy", "2025-11-25"), ("modern", "2026-07-28")] {
        for transport in ["stdio", "http"] {
            runner.run(&format!("the {} client uses the mock: {era} {transport}", peer.name), |runner| {
                let mut client = peer.command(&["client", "--era", era]);
                let mock = if transport == "http" { Some(start_http_mock(runner)?) } else { None };
                match &mock {
                    Some(mock) => client.arg(&mock.url),
                    None => client.args(["--", &runner.proctor, "mock"]),
                };
                let outcome: Value = serde_json::from_str(&output(&mut client)?)?;
                let is_as_expected = outcome["revision"] == revision && outcome["called"].is_string();
                if is_as_expected { Ok(()) } else { Err(format!("it reported {outcome}").into()) }
            });
        }
    }
}

/// The suite exits with 1 if any scored scenario fails.
pub fn test_with_official_suite(runner: &mut TestRunner) {
    runner.run("the official suite passes the mock", |runner| {
        let suite = peers::official_suite()?;
        let mock = start_http_mock(runner)?;
        for revision in ["2025-11-25", "2026-07-28"] {
            output(&mut suite.command(&["server", "--url", &mock.url, "--requirements", revision]))?;
        }
        Ok(())
    });
}

fn start_http_mock(runner: &TestRunner) -> crate::Result<Listening> {
    Listening::start(&mut runner.proctor(&["mock", "--http", "127.0.0.1:0"]))
}
