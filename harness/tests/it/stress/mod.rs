//! Servers that hang, flood or break off. Each run ends in a report, and our limits are never the server's fault.

mod http;
#[cfg(unix)]
mod stdio;
#[cfg(unix)]
mod surroundings;

use crate::support::Finished;

/// One revision and one scenario, which is enough to meet a fault in every reply.
const BRIEFLY: [&str; 6] = ["check", "--json", "--revision", "2025-11-25", "--only", "tools/list"];

fn says(run: &Finished, part: &str, words: &str) -> bool {
    run.json()[part].as_array().into_iter().flatten().any(|line| line.as_str().unwrap().contains(words))
}

fn assert_incomplete(run: &Finished, reason: &str) {
    assert_eq!((run.status, run.findings("error")), (3, Vec::new()), "{}", run.stdout);
    assert!(says(run, "incomplete", reason), "{}", run.json()["incomplete"]);
}

fn assert_unanswered(run: &Finished) {
    assert!(run.findings("error").contains(&"jsonrpc.request-answered".to_owned()), "{}", run.stdout);
}
