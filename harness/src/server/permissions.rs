//! Which of a server's tools the built-in suite may call.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use crate::options::Calls;

#[derive(Default)]
pub struct ToolPermissions {
    /// By the name of each listed tool: whether it may be called.
    listed: HashMap<String, bool>,
    /// The list was read to its end, so a name that is not in it is no tool.
    is_whole: bool,
}

impl ToolPermissions {
    pub fn new(tools: &[Value], is_whole: bool, calls: &Calls) -> ToolPermissions {
        let mut listed = HashMap::default();
        for tool in tools {
            // Of two tools with one name, either might be the one that runs.
            *listed.entry(name_of(tool).to_owned()).or_insert(true) &= calls.permits(tool);
        }
        ToolPermissions { listed, is_whole }
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn is_listed(&self, name: &str) -> bool {
        self.listed.contains_key(name)
    }

    /// Whether `name` is a listed tool that may be called.
    pub fn permits(&self, name: &str) -> bool {
        self.listed.get(name) == Some(&true)
    }

    /// Whether a call with this name is safe: the tool is permitted, or cannot exist.
    pub fn is_safe_to_call(&self, name: &str) -> bool {
        let cannot_exist = self.is_whole || name.is_empty() || name.starts_with("mcp-proctor");
        self.listed.get(name).copied().unwrap_or(cannot_exist)
    }

    /// The names of all tools, if the list was read to its end.
    pub fn all_names(&self) -> Option<BTreeSet<String>> {
        self.is_whole.then(|| self.listed.keys().cloned().collect())
    }
}

pub fn name_of(tool: &Value) -> &str {
    tool["name"].as_str().unwrap_or_default()
}
