//! `check-client` on each SDK's client.

use super::{BOTH_ERAS, Trials, expect_errors};
use crate::peers::Peer;

/// The MUSTs that the SDKs really break. `docs/clients.md` explains each.
fn known_errors(peer: &Peer, transport: &str) -> &'static [&'static str] {
    match (peer.name, transport) {
        ("typescript", "http") => &["http.new-session-after-404"],
        ("python", "http") => &["http.new-session-after-404", "jsonrpc.unknown-result-type-invalid"],
        ("python", _) => &["jsonrpc.unknown-result-type-invalid"],
        _ => &[],
    }
}

pub fn judge(trials: &mut Trials, peer: &Peer) {
    for (transport, arguments) in [("http", &["client", "{url}"][..]), ("stdio", &["client", "--", "{server}"])] {
        trials.run(&format!("check-client judges the {} client: {transport}", peer.name), |trials| {
            let mut check = trials.proctor(&["check-client", "--json", "--"]);
            expect_errors(check.args(peer.words(arguments)), &BOTH_ERAS, known_errors(peer, transport))
        });
    }
}
