//! A snapshot is a file that lists what a server offers: its capabilities, tools, prompts and resources.
//! `diff` compares two, and says which changes could break a client.

mod changes;
mod masking;
mod report;
mod schema;
mod take;

use std::collections::BTreeMap;

pub use changes::Change;
use mcp_proctor_reports::text::visible_json;
use mcp_proctor_reports::{SavedFileError, parse_versioned};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::Listing;
pub use report::report;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a server lists, by name or URI.
type Entries = BTreeMap<String, Value>;

/// It holds no time, version, address or order, so it changes only when what the server offers does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    format: u32,
    /// The newest revision of each era that the server speaks.
    speaks: Vec<Revision>,
    /// The revision in which the rest was read.
    pub revision: Revision,
    name: Option<String>,
    instructions: Option<String>,
    capabilities: Value,
    tools: Entries,
    prompts: Entries,
    resources: Entries,
    templates: Entries,
}

impl Snapshot {
    pub fn from_json(text: &str) -> Result<Snapshot, SavedFileError> {
        parse_versioned(text, "snapshot")
    }

    pub fn to_json(&self) -> String {
        visible_json(self)
    }

    /// Whether a file that starts with `head` is a snapshot.
    pub fn is_ours(head: &str) -> bool {
        let head: String = head.trim_start_matches('\u{feff}').split_whitespace().collect();
        head.starts_with(r#"{"format":"#) && head.contains(r#","speaks":["#)
    }

    /// What the server said of itself, as `initialize` gives it.
    pub fn handshake(&self) -> Value {
        let info = self.name.as_ref().map(|name| serde_json::json!({"name": name, "version": "snapshot"}));
        serde_json::json!({"serverInfo": info, "instructions": self.instructions, "capabilities": self.capabilities})
    }

    /// The entries of a list, as the protocol gives them.
    pub fn listed(&self, listing: Listing) -> impl Iterator<Item = Value> {
        self.entries(listing).iter().map(move |(key, entry)| {
            let members = entry.as_object().cloned().unwrap_or_default();
            [(listing.key().to_owned(), Value::from(key.clone()))].into_iter().chain(members).collect()
        })
    }

    fn entries(&self, listing: Listing) -> &Entries {
        match listing {
            Listing::Tools => &self.tools,
            Listing::Prompts => &self.prompts,
            Listing::Resources => &self.resources,
            Listing::Templates => &self.templates,
        }
    }
}
