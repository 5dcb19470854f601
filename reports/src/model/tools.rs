//! How much of a server's tools a run tried.

use serde::{Deserialize, Serialize};

/// How often a tool was called in a run. Calls that were wrong on purpose do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolUse {
    pub name: String,
    pub calls: u64,
    /// The calls that got a result without `isError`, whose text does not read as an error.
    pub succeeded: u64,
    /// The calls that got any other final reply.
    #[serde(default)]
    pub refused: u64,
    /// If no call succeeded: the words of one refusal, of the kind that came most often.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commonest_refusal: Option<String>,
    /// Why the built-in suite was not allowed to call it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Withheld>,
    /// The [`name`](super::Subject::name) of its server, in a report on several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

/// Why the built-in suite may not call a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Withheld {
    /// The user forbade all calls.
    NoCalls,
    /// The user forbade calls of this tool.
    Excepted,
    /// It has `readOnlyHint: true`, but not `openWorldHint: false`.
    OpenWorld,
    /// It lacks `readOnlyHint: true`.
    NotReadOnly,
}

impl ToolUse {
    /// Adds the calls of the same tool in another part of the run.
    pub(crate) fn absorb(&mut self, other: ToolUse) {
        self.calls = self.calls.saturating_add(other.calls);
        self.succeeded = self.succeeded.saturating_add(other.succeeded);
        if other.refused > self.refused {
            self.commonest_refusal = other.commonest_refusal;
        }
        self.commonest_refusal.take_if(|_| self.succeeded > 0);
        self.refused = self.refused.saturating_add(other.refused);
        self.withheld = self.withheld.or(other.withheld).filter(|_| self.calls == 0);
    }
}
