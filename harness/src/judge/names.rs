//! The tools and prompts that conversations have named, and how often each tool was called.

use foldhash::HashSet;
use indexmap::IndexMap;
use mcp_proctor_reports::ToolUse;
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Message, json};

use super::Request;

/// Bounds on the names that are remembered, since a server may list any number of any length.
const MAX_NAMES: usize = 20_000;
const MAX_NAME_BYTES: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Names {
    prompts: HashSet<String>,
    tools: IndexMap<String, ToolCounts, foldhash::fast::RandomState>,
}

#[derive(Clone, Debug, Default)]
struct ToolCounts {
    is_listed: bool,
    calls: u64,
    succeeded: u64,
}

impl Names {
    pub(super) fn note_request(&mut self, request: &Request) {
        match (request.method(), json::at(request.params(), "name").as_str()) {
            ("prompts/get", Some(name)) => self.note_prompt(name),
            ("tools/call", Some(name)) => self.count(name, |tool| tool.calls += u64::from(!request.event.deliberate)),
            _ => {}
        }
    }

    /// Takes in the response to a request that was not wrong on purpose.
    pub(super) fn note_response(&mut self, request: &Request, response: Message<'_>) {
        let Some(result) = response.result() else { return };
        let listed =
            |listing: Listing| json::items(&result[listing.member()]).iter().filter_map(|it| it["name"].as_str());
        match (request.method(), json::at(request.params(), "name").as_str()) {
            ("prompts/list", _) => {
                for name in listed(Listing::Prompts) {
                    self.note_prompt(name);
                }
            }
            ("tools/list", _) => {
                for name in listed(Listing::Tools) {
                    self.count(name, |tool| tool.is_listed = true);
                }
            }
            ("tools/call", Some(name)) => {
                let has_succeeded = !response.is_tool_error() && response.result_type() != Some("input_required");
                self.count(name, |tool| tool.succeeded += u64::from(has_succeeded));
            }
            _ => {}
        }
    }

    fn note_prompt(&mut self, name: &str) {
        if self.prompts.len() < MAX_NAMES && name.len() <= MAX_NAME_BYTES && !self.prompts.contains(name) {
            self.prompts.insert(name.to_owned());
        }
    }

    fn count(&mut self, name: &str, update: impl FnOnce(&mut ToolCounts)) {
        let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        if let Some(tool) = self.tools.get_mut(name) {
            update(tool);
        } else if self.tools.len() < MAX_NAMES {
            update(self.tools.entry(name.to_owned()).or_default());
        }
    }

    pub(super) fn absorb(&mut self, other: &Names) {
        for name in &other.prompts {
            self.note_prompt(name);
        }
        for (name, more) in &other.tools {
            self.count(name, |tool| {
                tool.is_listed |= more.is_listed;
                tool.calls += more.calls;
                tool.succeeded += more.succeeded;
            });
        }
    }

    /// Every name, all of which masking must leave readable.
    pub(super) fn all(&self) -> impl Iterator<Item = &String> {
        self.prompts.iter().chain(self.tools.keys())
    }

    pub(super) fn listed_tools(&self) -> impl Iterator<Item = ToolUse> {
        let listed = self.tools.iter().filter(|(_, tool)| tool.is_listed);
        listed.map(|(name, tool)| ToolUse {
            name: name.clone(),
            calls: tool.calls,
            succeeded: tool.succeeded,
            ..ToolUse::default()
        })
    }
}
