//! Finding a misspelt variable when a script is loaded, and not when a request first needs it.

use serde_json::Value;

use crate::language::{Diagnostic, Node, NodeKind, Text};

/// The variables that the mock supplies.
const SUPPLIED: &str = "message id method params tool arguments text http path headers revision capabilities nth sent \
    status sent_headers index raw_head";

pub(super) fn check(document: &Node) -> Result<(), Diagnostic> {
    let (mut known, mut read): (Vec<&str>, _) = (SUPPLIED.split(' ').collect(), Vec::new());
    let bodies = document.entries()?.iter().filter(|entry| !matches!(entry.key.as_str(), "name" | "description"));
    for body in bodies {
        body.value.walk(&body.key, &mut |key, node| match key {
            "$capture" => known.extend(node.as_str().ok()),
            "set" | "share" | "ask" => {
                known.extend(node.entries().into_iter().flatten().map(|entry| entry.key.as_str()))
            }
            "$regex" | "regex" => {}
            _ if matches!(node.kind, NodeKind::Scalar(Value::String(_))) => read.extend(Text::parse(node).ok()),
            _ => {}
        });
    }
    let mut uses = read.iter().flat_map(|text| text.variables().map(move |name| (text, name)));
    match uses.find(|(_, name)| !known.contains(name)) {
        Some((text, name)) => Err(text.place.unknown("variable", name, &known)),
        None => Ok(()),
    }
}
