//! Finds a misspelt variable when a script is loaded, and not only when a request first needs it.

use crate::language::inputs::{references_in, walk_body};
use crate::yaml::{Diagnostic, Node};

/// The variables that the mock supplies.
const SUPPLIED: &str = "message id method params tool arguments text http path headers revision capabilities nth sent \
    status sent_headers index raw_head";

/// Fails if the script reads a variable that the mock does not supply and the script does not set.
pub(super) fn check(document: &Node) -> Result<(), Diagnostic> {
    check_with(document, None).map(drop)
}

/// Like [`check`], where one `further` variable is supplied too. Returns whether the script reads that.
pub(super) fn check_with(document: &Node, further: Option<&str>) -> Result<bool, Diagnostic> {
    let mut known: Vec<&str> = SUPPLIED.split(' ').chain(further).collect();
    let mut references = Vec::new();
    walk_body(document, |key, node| match key {
        "$capture" => known.extend(node.as_str().ok()),
        "set" | "share" | "ask" => {
            known.extend(node.entries().unwrap_or_default().iter().map(|entry| entry.key.as_str()));
        }
        "$regex" | "regex" => {}
        _ => references.extend(references_in(node)),
    });
    match references.iter().find(|reference| !known.contains(&reference.variable.as_str())) {
        Some(unknown) => Err(unknown.place.unknown("variable", &unknown.variable, &known)),
        None => Ok(references.iter().any(|reference| Some(reference.variable.as_str()) == further)),
    }
}
