//! Signing in to, and judging, servers that an SDK's own middleware protects.

use super::{BOTH_ERAS, Trials, expect_errors};
use crate::peers::Peer;
use crate::shell::{Listening, output};

/// What only a token that was refused can show.
const REFUSALS: [&str; 4] = [
    "auth.invalid-token-refused",
    "auth.expired-token-refused",
    "auth.audience-validated",
    "auth.insufficient-scope-status",
];

pub fn judge(trials: &mut Trials, peer: &Peer) {
    // The Rust SDK has no such middleware.
    if peer.name == "rust" {
        return;
    }
    let ways = [
        ("a person", &["--sign-in"][..]),
        ("a machine", &["--client-id", "mock-client", "--client-secret-env", "MOCK_SECRET"]),
    ];
    for (who, flags) in ways {
        trials.run(&format!("check signs in to the protected {} server: as {who}", peer.name), |trials| {
            let mut mock = Listening::start(&mut trials.proctor(&["mock", "--http", "127.0.0.1:0", "--protect"]))?;
            let server = Listening::start(&mut peer.command(&["server", "http", "--issuer", &mock.next_url()?]))?;
            let check = |arguments: &[&str]| {
                let mut check = trials.proctor(&["check", "--json", &server.url]);
                check.args(flags).args(arguments).env("MOCK_SECRET", "mock-secret");
                check
            };
            expect_errors(&mut check(&[]), &BOTH_ERAS, &[])?;
            let report: serde_json::Value = serde_json::from_str(&output(&mut check(&["--only", "authorization"]))?)?;
            let results = || report["requirements"].as_array().into_iter().flatten();
            match REFUSALS.iter().find(|id| !results().any(|one| one["id"] == **id && one["status"] == "passed")) {
                Some(id) => Err(format!("{id} was not seen to hold").into()),
                None => Ok(()),
            }
        });
    }
}
