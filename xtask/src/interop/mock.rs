//! Our mock, as each SDK's client and the official suite see it.

use serde_json::Value;

use super::Trials;
use crate::peers::{self, Peer};
use crate::shell::{Listening, output};

pub fn serve_client(trials: &mut Trials, peer: &Peer) {
    for (era, revision) in [("legacy", "2025-11-25"), ("modern", "2026-07-28")] {
        for transport in ["stdio", "http"] {
            trials.run(&format!("the {} client uses the mock: {era} {transport}", peer.name), |trials| {
                let mut client = peer.command(&["client", "--era", era]);
                let mock = (transport == "http").then(|| listening(trials)).transpose()?;
                match &mock {
                    Some(mock) => client.arg(&mock.url),
                    None => client.args(["--", &trials.proctor, "mock"]),
                };
                let outcome: Value = serde_json::from_str(&output(&mut client)?)?;
                let as_asked = outcome["revision"] == revision && outcome["called"].is_string();
                if as_asked { Ok(()) } else { Err(format!("it reported {outcome}").into()) }
            });
        }
    }
}

/// The suite exits with 1 if any scored scenario fails.
pub fn face_official_suite(trials: &mut Trials) {
    trials.run("the official suite passes the mock", |trials| {
        let (suite, mock) = (peers::official_suite()?, listening(trials)?);
        for revision in ["2025-11-25", "2026-07-28"] {
            output(&mut suite.command(&["server", "--url", &mock.url, "--requirements", revision]))?;
        }
        Ok(())
    });
}

fn listening(trials: &Trials) -> crate::Result<Listening> {
    Listening::start(&mut trials.proctor(&["mock", "--http", "127.0.0.1:0"]))
}
