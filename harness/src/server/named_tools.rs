//! Checks that each name given with `--call` is a tool that the server lists.

use std::collections::BTreeSet;

use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::language::nearest;

use crate::Error;

/// An error for the names in `named` that are not in `listed`, the tools of every revision that was played.
pub fn check(named: &[String], listed: &BTreeSet<String>) -> Result<(), Error> {
    let problems: Vec<_> =
        named.iter().filter(|name| !listed.contains(*name)).map(|name| describe(name, listed)).collect();
    if problems.is_empty() { Ok(()) } else { Err(Error::Usage(problems.join("\n"))) }
}

fn describe(name: &str, listed: &BTreeSet<String>) -> String {
    let names: Vec<_> = listed.iter().map(String::as_str).collect();
    let hint = match nearest(name, names.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if names.is_empty() => "it lists no tools".to_owned(),
        None => format!("it lists {}", clip(&names.join(", "), 400)),
    };
    format!("--call names `{name}`, but the server has no such tool; {hint}")
}
