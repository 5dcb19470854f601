//! A baseline as YAML. Two formats are read: our own, and the official conformance suite's expected failures.

use std::collections::HashMap;
use std::sync::Arc;

use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::Requirement;
use mcp_proctor_scenarios::language::{Diagnostic, Fields, Node, NodeKind, Source};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Baseline, Entry, Listed};
use crate::evidence::About;
use crate::model::{FORMAT, Location};
use crate::saved::check_format;

/// How every header that we have written starts.
const HEADER_START: &str = "# mcp-proctor baseline";
const HEADER: &str = "\
# mcp-proctor baseline: known failures, which do not fail a run. Once one is fixed, runs fail until it is removed.
# Give each entry a `reason:`. --write-baseline adds and removes entries, and keeps the rest of this file as it is.
";

impl Baseline {
    /// Reads a baseline, or an expected-failures file of the official conformance suite.
    pub fn parse(source: &Arc<Source>) -> Result<Baseline, Diagnostic> {
        let entries = match Node::documents(source)?.as_slice() {
            [] => Vec::new(),
            [root] if root.get("format").is_some() || root.get("known").is_some() => parse_own_format(root)?,
            [root] => parse_official_format(root)?,
            [_, second, ..] => return Err(second.error("a baseline is one YAML document, and a second starts here")),
        };
        Ok(Baseline { entries })
    }

    /// Whether a file that starts with `head` is a baseline in our own format.
    #[doc(hidden)]
    pub fn is_ours(head: &str) -> bool {
        // The lines are looked at first, as `head` may be cut short or have a mistake in it.
        let has_line = |start: &str| head.trim_start_matches('\u{feff}').lines().any(|line| line.starts_with(start));
        if has_line(HEADER_START) || (has_line("format:") && has_line("known:")) {
            return true;
        }
        let documents = Node::documents(&Source::new("", head)).unwrap_or_default();
        matches!(documents.as_slice(), [root] if root.get("format").is_some() && root.get("known").is_some())
    }

    /// Returns the text of a new file in our own format. Entries of the official suite are left out.
    #[doc(hidden)]
    pub fn to_yaml(&self) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            format: u32,
            known: Vec<&'a Entry>,
        }
        let file = File { format: FORMAT, known: self.own_entries().collect() };
        HEADER.to_owned() + &serde_saphyr::to_string(&file).expect("entries are plain text")
    }
}

fn parse_own_format(root: &Node) -> Result<Vec<Entry>, Diagnostic> {
    Fields::read(root, |fields| {
        fields.required("format", |node| {
            check_format(&node.to_value(), "baseline").map_err(|error| node.error(error.to_string()))
        })?;
        list_items(fields.take("known")).iter().map(parse_own_entry).collect()
    })
}

pub(super) fn parse_own_entry(node: &Node) -> Result<Entry, Diagnostic> {
    node.entries().map_err(|error| error.with_help("write `- requirement: ID` or `- scenario: NAME`"))?;
    Fields::read(node, |fields| {
        let (key, name) = fields.one_of(&["requirement", "scenario"])?;
        let listed = match key {
            "requirement" => Listed::Requirement(Requirement::parse_id(name)?.id.to_string()),
            _ => Listed::Scenario(name.string()?),
        };
        Ok(Entry {
            listed,
            about: About {
                tool: fields.optional("tool", Node::string)?,
                prompt: fields.optional("prompt", Node::string)?,
                resource: fields.optional("resource", Node::string)?,
            },
            subject: fields.optional("subject", Node::string)?,
            role: fields.optional("role", parse_word)?,
            revision: fields.optional("revision", Node::parse)?,
            transport: fields.optional("transport", parse_word)?,
            seen_in: fields.optional("seen-in", Node::string)?,
            reason: fields.optional("reason", Node::string)?,
            location: Some(Location::from(&name.place)),
        })
    })
}

/// Reads a word such as `server` or `stdio`. Serde alone would describe an empty value in its own terms.
fn parse_word<T: DeserializeOwned>(node: &Node) -> Result<T, Diagnostic> {
    node.as_str()?;
    node.read()
}

fn parse_official_format(root: &Node) -> Result<Vec<Entry>, Diagnostic> {
    let help = "a baseline has the keys `format` and `known`; the official suite's file has `server` and `client`";
    let lists =
        Fields::read(root, |fields| Ok([(Role::Server, fields.take("server")), (Role::Client, fields.take("client"))]));
    let mut entries = Vec::new();
    for (role, list) in lists.map_err(|error| error.with_help(help))? {
        let mut is_listed_by_checks = HashMap::new();
        for node in list_items(list) {
            let (scenario, check) = parse_official_name(node)?;
            let earlier = is_listed_by_checks.insert(scenario, check.is_some());
            if earlier.is_some_and(|by_checks| by_checks != check.is_some()) {
                return Err(node.error(format!("`{scenario}` is listed both whole and by its checks")));
            }
            let listed = Listed::Official { scenario: scenario.to_owned(), check: check.map(str::to_owned) };
            entries.push(Entry { role: Some(role), location: Some(Location::from(&node.place)), ..Entry::new(listed) });
        }
    }
    Ok(entries)
}

/// Splits `scenario` or `scenario:check` into its two names.
fn parse_official_name(node: &Node) -> Result<(&str, Option<&str>), Diagnostic> {
    let help = "write `scenario` or `scenario:check`, with no space after the colon";
    let text = node.as_str().map_err(|error| error.with_help(help))?;
    let (scenario, check) = match text.split_once(':') {
        Some((scenario, check)) => (scenario, Some(check)),
        None => (text, None),
    };
    if scenario.is_empty() || check == Some("") {
        return Err(node.error("a name is missing").with_help(help));
    }
    Ok((scenario, check))
}

/// Returns the items of a list. A key has no value once its last item is deleted, and that counts as an empty list.
pub(super) fn list_items(list: Option<&Node>) -> &[Node] {
    match list {
        Some(node) if !matches!(node.kind, NodeKind::Scalar(Value::Null)) => node.items(),
        _ => &[],
    }
}
