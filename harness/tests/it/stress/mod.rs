//! Servers that hang, flood or break off. Each run ends in a report, and our limits are never the server's fault.

mod circumstances;
mod http;
#[cfg(unix)]
mod stdio;
#[cfg(unix)]
mod surroundings;

use crate::support::Finished;

/// One revision and one scenario, which is enough to meet a fault in every reply.
const SHORT_CHECK: [&str; 6] = ["check", "--json", "--revision", "2025-11-25", "--only", "tools/list"];

/// Whether one of the lines in a part of the JSON report, such as `remarks`, has these words.
fn says(run: &Finished, part: &str, words: &str) -> bool {
    mcp_proctor::scenarios::json::items(&run.json()[part]).iter().any(|line| line.as_str().unwrap().contains(words))
}

fn assert_incomplete(run: &Finished, reason: &str) {
    assert_eq!((run.status, run.findings("error")), (3, Vec::new()), "{}", run.stdout);
    assert!(says(run, "incomplete", reason), "{}", run.json()["incomplete"]);
}

fn assert_unanswered(run: &Finished) {
    assert!(run.findings("error").contains(&"jsonrpc.request-answered".to_owned()), "{}", run.stdout);
}
