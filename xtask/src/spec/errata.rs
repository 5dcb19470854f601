//! The cases in which our verdict differs from the official `schema.json` on purpose.

use std::collections::BTreeSet;

use regex::Regex;

/// A pattern for the line that describes a difference, and the reason for it.
const ERRATA: &[(&str, &str)] = &[
    (
        r"^2026-07-28 .*([cC]apabilities|/params/metadata)/\S+ = (null|1\.5): only they refuse$",
        "JSONValue takes null and fractions in schema.ts, but not in schema.json",
    ),
    (
        r#"(/inputResponses/[^/]+|"elicitation/create"\) /result)/content/[^/]+ = 1\.5: only they refuse$"#,
        "an answer to an elicitation may be any number in schema.ts, but only an integer in schema.json",
    ),
    (
        r#"^2025-11-25 Params\("notifications/cancelled"\) /params removed: only they refuse$"#,
        "we read absent params as empty ones, and these have no required member",
    ),
    (r"^2026-07-28 tasks/(get|cancel): we have Some.*they have None$", "the tasks extension is not in schema.json"),
    (
        r"has 101 items: only we refuse: \[completion\.at-most-100-values\]",
        "before 2026-07-28, only a comment and the prose limit a completion to 100 values",
    ),
    (
        r#"/resultType = "\{ \?": only we refuse: \[jsonrpc\.result-type-known\]"#,
        "only the prose limits resultType to the values of the core and its extensions",
    ),
    (
        r"(\}|(inputRequests|requestState) removed): only we refuse: \[mrtr\.result-not-empty\]",
        "only a comment and the prose ask for inputRequests or requestState",
    ),
    (
        r#"/mimeType = "\{ \?": only we refuse: \[prompts\.media-encoded\]"#,
        "only the prose asks for a valid MIME type on media in a prompt",
    ),
    (
        r#"At = "\{ \?": only we refuse: \[tasks\.timestamps-present\]"#,
        "only comments and the prose ask for ISO 8601 in the times of a task",
    ),
];

/// Returns the differences that no erratum explains, and the errata that explain none.
pub fn unexplained(mut differences: BTreeSet<String>) -> Vec<String> {
    let mut stale = Vec::new();
    for (pattern, reason) in ERRATA {
        let pattern = Regex::new(pattern).expect("a valid pattern");
        let before = differences.len();
        differences.retain(|difference| !pattern.is_match(difference));
        match before - differences.len() {
            0 => stale.push(format!("this erratum explains nothing: {reason}")),
            count => println!("erratum ({count} differences): {reason}"),
        }
    }
    differences.into_iter().chain(stale).collect()
}
