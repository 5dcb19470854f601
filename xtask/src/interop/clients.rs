//! Runs `check-client` on each SDK's client.

use super::{TestRunner, expect_errors};
use crate::peers::Peer;

/// The MUSTs that the SDKs really break. `docs/clients.md` explains each.
fn known_errors(peer: &Peer) -> &'static [&'static str] {
    match peer.name {
        "python" => &["jsonrpc.unknown-result-type-invalid"],
        _ => &[],
    }
}

pub fn test_check_client(runner: &mut TestRunner, peer: &Peer) {
    for (transport, arguments) in [("http", &["client", "{url}"][..]), ("stdio", &["client", "--", "{server}"])] {
        runner.run(&format!("check-client judges the {} client: {transport}", peer.name), |runner| {
            let mut check = runner.proctor(&["check-client", "--json", "--"]);
            expect_errors(check.args(peer.words(arguments)), known_errors(peer))
        });
    }
}
