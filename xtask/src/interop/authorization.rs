//! Runs `check` on servers that an SDK's own OAuth middleware protects, with our mock as the authorization server.

use mcp_proctor_scenarios::json;

use super::{TestRunner, expect_errors};
use crate::peers::Peer;
use crate::shell::{Listening, output};

/// The requirements that can pass only if the server was seen to refuse a bad token.
const REFUSALS: [&str; 4] = [
    "auth.invalid-token-refused",
    "auth.expired-token-refused",
    "auth.audience-validated",
    "auth.insufficient-scope-status",
];

pub fn test_signing_in(runner: &mut TestRunner, peer: &Peer) {
    // The Rust SDK has no such middleware.
    if peer.name == "rust" {
        return;
    }
    let ways = [
        ("a person", &["--sign-in"][..]),
        ("a machine", &["--client-id", "mock-client", "--client-secret-env", "MOCK_SECRET"]),
    ];
    for (who, flags) in ways {
        runner.run(&format!("check signs in to the protected {} server: as {who}", peer.name), |runner| {
            let mut mock = Listening::start(&mut runner.proctor(&["mock", "--http", "127.0.0.1:0", "--protect"]))?;
            let server = Listening::start(&mut peer.command(&["server", "http", "--issuer", &mock.next_url()?]))?;
            let check = |arguments: &[&str]| {
                let mut check = runner.proctor(&["check", "--json", &server.url]);
                check.args(flags).args(arguments).env("MOCK_SECRET", "mock-secret");
                check
            };
            expect_errors(&mut check(&[]), &[])?;
            let report: serde_json::Value = serde_json::from_str(&output(&mut check(&["--only", "authorization"]))?)?;
            let results = json::items(&report["requirements"]);
            for id in REFUSALS {
                if !results.iter().any(|result| result["id"] == id && result["status"] == "passed") {
                    return Err(format!("{id} did not pass").into());
                }
            }
            Ok(())
        });
    }
}
