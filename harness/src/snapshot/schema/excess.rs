//! The result of comparing a first schema with a second: something that the first allows and the second does not.

use mcp_proctor_scenarios::json;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excess {
    /// The place in a value, such as `.items[].name`.
    pub path: String,
    pub kind: ExcessKind,
}

/// What only the first schema allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExcessKind {
    /// Values of these types, as in `null or string`.
    Types(String),
    /// These values, as in `1 or 2`.
    Values(String),
    /// Values that break the second's keyword `stricter`. `looser` is the first's counterpart, if it has one.
    Constraint { looser: Option<String>, stricter: String },
    /// Leaving out a property that the second requires.
    Absence,
    /// Any value, as the second allows none here.
    Presence,
    /// A property that only one schema declares: the first for an input, the second for an output. The other schema may
    /// well allow it, but a server ignores an argument, and leaves out a result, that it does not declare.
    Declaration,
}

impl Excess {
    /// Returns an excess in the value that is being compared, and not in one of its items or properties.
    pub fn here(kind: ExcessKind) -> Excess {
        Excess { path: String::new(), kind }
    }

    pub fn constraint(looser: Option<String>, stricter: String) -> Excess {
        Excess::here(ExcessKind::Constraint { looser, stricter })
    }

    /// Returns this excess as seen from the enclosing value, which reaches it by `step`, such as `.name` or `[]`.
    pub fn under(self, step: &str) -> Excess {
        Excess { path: format!("{step}{}", self.path), kind: self.kind }
    }
}

/// Returns a keyword as a message shows it, such as `` `maximum: 5` ``.
pub fn quote_keyword(name: &str, value: &Value) -> String {
    format!("`{name}: {}`", json::brief(Some(value)))
}
