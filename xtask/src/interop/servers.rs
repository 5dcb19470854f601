//! `check` on each SDK's server.

use super::{BOTH_ERAS, Trials, expect_errors};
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

pub fn judge(trials: &mut Trials, peer: &Peer) {
    for mode in [&["stdio"][..], &["http"], &["http", "--json"], &["http", "--stateless"]] {
        trials.run(&format!("check judges the {} server: {}", peer.name, mode.join(" ")), |trials| {
            let (mut check, arguments) = (trials.proctor(&["check", "--json"]), [&["server"], mode].concat());
            let server = (mode[0] == "http").then(|| Listening::start(&mut peer.command(&arguments))).transpose()?;
            match &server {
                Some(server) => check.arg(&server.url),
                None => check.arg("--").args(peer.words(&arguments)),
            };
            expect_errors(&mut check, &BOTH_ERAS, known_errors(peer, mode))
        });
    }
}
