//! A baseline as YAML: our own format, and the official suite's expected failures.

use std::collections::HashMap;
use std::sync::Arc;

use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::Requirement;
use mcp_proctor_scenarios::language::{Diagnostic, Fields, Node, NodeKind, Source};
use serde::Serialize;
use serde_json::Value;

use super::{Baseline, Entry, Listed};
use crate::saved::check_version;
use crate::{FORMAT, Location};

const HEADER: &str = "# mcp-proctor baseline: known failures, which do not fail a run. An entry that passes does.
# Give each entry a `reason:`. --write-baseline keeps reasons, but not comments.
";

impl Baseline {
    /// Reads a baseline, or an expected-failures file of the official conformance suite.
    pub fn parse(source: &Arc<Source>) -> Result<Baseline, Diagnostic> {
        let entries = match Node::documents(source)?.as_slice() {
            [] => Vec::new(),
            [node] if node.get("format").or(node.get("known")).is_some() => ours(node)?,
            [node] => official(node)?,
            [_, second, ..] => return Err(second.error("a baseline is one YAML document, and a second starts here")),
        };
        Ok(Baseline { entries })
    }

    /// Whether a file that starts with `head` is a baseline in our own format.
    pub fn is_ours(head: &str) -> bool {
        let has = |key: &str| head.trim_start_matches('\u{feff}').lines().any(|line| line.starts_with(key));
        has("# mcp-proctor baseline") || (has("format:") && has("known:"))
    }

    /// Our own format. An official suite's entries have no place in it: see [`Baseline::updated`].
    pub fn to_yaml(&self) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            format: u32,
            known: Vec<&'a Entry>,
        }
        let known = self.entries.iter().filter(|entry| !matches!(entry.listed, Listed::Official { .. })).collect();
        HEADER.to_owned() + &serde_saphyr::to_string(&File { format: FORMAT, known }).expect("entries are plain text")
    }
}

fn ours(node: &Node) -> Result<Vec<Entry>, Diagnostic> {
    Fields::read(node, |fields| {
        fields.required("format", |node| check_version(&node.to_value(), "baseline").map_err(|why| node.error(why)))?;
        items(fields.take("known")).iter().map(our_entry).collect()
    })
}

fn our_entry(node: &Node) -> Result<Entry, Diagnostic> {
    node.entries().map_err(|error| error.with_help("write `- requirement: ID` or `- scenario: NAME`"))?;
    Fields::read(node, |fields| {
        let (key, name) = fields.one_of(&["requirement", "scenario"])?;
        let listed = match key {
            "requirement" => Listed::Requirement(Requirement::parse_id(name)?.id.to_string()),
            _ => Listed::Scenario(name.string()?),
        };
        Ok(Entry {
            listed,
            subject: fields.optional("subject", Node::string)?,
            role: fields.optional("role", Node::read)?,
            revision: fields.optional("revision", Node::parse)?,
            transport: fields.optional("transport", Node::read)?,
            seen_in: fields.optional("seen-in", Node::string)?,
            reason: fields.optional("reason", Node::string)?,
            location: Some(Location::from(&name.place)),
        })
    })
}

fn official(node: &Node) -> Result<Vec<Entry>, Diagnostic> {
    let help = "a baseline has the keys `format` and `known`; the official suite's file has `server` and `client`";
    let lists =
        Fields::read(node, |fields| Ok([(Role::Server, fields.take("server")), (Role::Client, fields.take("client"))]));
    let mut entries = Vec::new();
    for (role, list) in lists.map_err(|error| error.with_help(help))? {
        let mut has_checks = HashMap::new();
        for node in items(list) {
            let (scenario, check) = official_name(node)?;
            if *has_checks.entry(scenario).or_insert(check.is_some()) != check.is_some() {
                return Err(node.error(format!("`{scenario}` is listed both whole and by its checks")));
            }
            let listed = Listed::Official { scenario: scenario.to_owned(), check: check.map(str::to_owned) };
            entries.push(Entry { role: Some(role), location: Some(Location::from(&node.place)), ..Entry::new(listed) });
        }
    }
    Ok(entries)
}

fn official_name(node: &Node) -> Result<(&str, Option<&str>), Diagnostic> {
    let help = "write `scenario` or `scenario:check`, with no space after the colon";
    let text = node.as_str().map_err(|error| error.with_help(help))?;
    let (scenario, check) = text.split_once(':').map_or((text, None), |(scenario, check)| (scenario, Some(check)));
    if scenario.is_empty() || check == Some("") {
        return Err(node.error("a name is missing").with_help(help));
    }
    Ok((scenario, check))
}

/// The items of a list, whose key may be left with no value once its last item is deleted.
fn items(list: Option<&Node>) -> &[Node] {
    list.filter(|node| !matches!(node.kind, NodeKind::Scalar(Value::Null))).map_or(&[], Node::items)
}
