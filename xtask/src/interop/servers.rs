//! Runs `check` on each SDK's server.

use super::{TestRunner, expect_errors, expect_errors_allowing};
use crate::peers::Peer;
use crate::shell::Listening;

/// The MUSTs that the SDKs really break. `xtask/interop/README.md` explains each.
fn known_errors(peer: &Peer, mode: &[&str]) -> &'static [&'static str] {
    match (peer.name, mode) {
        ("typescript", ["stdio"]) => &["versioning.unsupported-version-error"],
        ("rust", ["http"] | ["http", "--json"]) => &["http.event-id-unique"],
        _ => &[],
    }
}

/// What an SDK breaks only in some runs.
pub fn occasional_findings(peer: &Peer) -> &'static [&'static str] {
    match peer.name {
        "python" => &["cancellation.stops-work"],
        "rust" => &["http.no-response-on-get-stream"],
        _ => &[],
    }
}

pub fn test_check(runner: &mut TestRunner, peer: &Peer) {
    for mode in [&["stdio"][..], &["http"], &["http", "--json"], &["http", "--stateless"]] {
        runner.run(&format!("check judges the {} server: {}", peer.name, mode.join(" ")), |runner| {
            let arguments = [&["server"], mode].concat();
            let mut check = runner.proctor(&["check", "--json"]);
            if mode[0] == "stdio" {
                return expect_errors(check.arg("--").args(peer.words(&arguments)), known_errors(peer, mode));
            }
            let server = Listening::start(&mut peer.command(&arguments))?;
            expect_errors_allowing(check.arg(&server.url), known_errors(peer, mode), occasional_findings(peer))
        });
    }
}
