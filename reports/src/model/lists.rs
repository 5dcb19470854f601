//! The lists that only some reports have.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How often a prompt was got, or a resource read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryUse {
    /// A prompt's name, a resource's URI, or a URI template.
    pub name: String,
    pub calls: u64,
    /// The [`name`](super::Subject::name) of its server, in a report on several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

/// A `tools/call`, `prompts/get` or `resources/read` that a mock received.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReceivedCall {
    pub method: String,
    /// The tool's or the prompt's name, or the resource's URI.
    pub name: String,
    /// An empty object if there were none.
    pub arguments: Value,
}

/// One item of the checklist for moving a server to a newer revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MigrationStep {
    pub text: String,
    /// The tools that were seen to need it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    pub link: String,
    /// The [`name`](super::Subject::name) of its server, in a report on several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}
