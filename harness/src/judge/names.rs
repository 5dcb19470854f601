//! The tools, prompts and resources that conversations have named, and how the calls of each tool have fared.

use foldhash::HashSet;
use indexmap::IndexMap;
use mcp_proctor_reports::{EntryUse, ToolUse};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Transport, json};
use serde_json::Value;

use super::eras::{Answered, EraRecords};
use super::refusals::{Refusal, Refusals};
use super::touched::Touched;
use super::{Ledger, Request};
use crate::tools::outcome::{self, Reading};

/// Bounds on the names that are remembered, since a server may list any number of any length.
pub(super) const MAX_NAMES: usize = 20_000;
const MAX_NAME_BYTES: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Names {
    prompts: HashSet<String>,
    touched: Touched,
    tools: IndexMap<String, ToolCounts, foldhash::fast::RandomState>,
}

#[derive(Clone, Debug, Default)]
struct ToolCounts {
    is_listed: bool,
    calls: u64,
    succeeded: u64,
    refused: u64,
    refusals: Refusals,
    eras: EraRecords,
}

impl Names {
    pub(super) fn note_request(&mut self, request: &Request) {
        if !request.event.deliberate {
            self.touched.note_request(request.method(), request.params());
        }
        match (request.method(), json::at(request.params(), "name").as_str()) {
            ("prompts/get", Some(name)) => self.note_prompt(name),
            ("tools/call", Some(name)) => self.count(name, |tool| tool.calls += u64::from(!request.event.deliberate)),
            _ => {}
        }
    }

    /// Takes in the response to a request that was not wrong on purpose.
    pub(super) fn note_response(&mut self, answered: &Answered<'_>) {
        let Answered { request, response, .. } = *answered;
        let listed = |listing: Listing| json::items(&response.result().unwrap_or(&Value::Null)[listing.member()]);
        match (request.method(), json::at(request.params(), "name").as_str()) {
            ("prompts/list", _) => {
                for name in listed(Listing::Prompts).iter().filter_map(|prompt| prompt["name"].as_str()) {
                    self.note_prompt(name);
                }
            }
            ("tools/list", _) => self.note_listed(Listing::Tools, listed(Listing::Tools)),
            ("tools/call", Some(name)) if response.result_type() != Some("input_required") => {
                self.note_reply(name, answered)
            }
            _ => {}
        }
    }

    pub(super) fn note_listed(&mut self, listing: Listing, entries: &[Value]) {
        if listing != Listing::Tools {
            return self.touched.note_listed(listing, entries);
        }
        for name in entries.iter().filter_map(|tool| tool["name"].as_str()) {
            self.count(name, |tool| tool.is_listed = true);
        }
    }

    fn note_reply(&mut self, name: &str, answered: &Answered<'_>) {
        let read = outcome::read(answered.response, answered.conversation.tool(name).unwrap_or(&Value::Null));
        let refusal = (read.reading != Reading::Success).then(|| Refusal::new(read.text));
        self.count(name, |tool| {
            match &refusal {
                None => tool.succeeded += 1,
                Some(refusal) => {
                    tool.refused += 1;
                    tool.refusals.add(refusal, 1);
                }
            }
            tool.eras.note(answered, &read, refusal.as_ref());
        });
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
        self.touched.absorb(&other.touched);
        for name in &other.prompts {
            self.note_prompt(name);
        }
        for (name, more) in &other.tools {
            self.count(name, |tool| {
                tool.is_listed |= more.is_listed;
                tool.calls += more.calls;
                tool.succeeded += more.succeeded;
                tool.refused += more.refused;
                tool.refusals.absorb(&more.refusals);
                tool.eras.absorb(&more.eras);
            });
        }
    }

    /// The verdicts on whether each listed tool works in both eras.
    pub(super) fn compare_eras(&self, transport: Transport) -> Ledger {
        let mut ledger = Ledger::default();
        for (name, tool) in self.tools.iter().filter(|(_, tool)| tool.is_listed) {
            tool.eras.judge(name, transport, &mut ledger);
        }
        ledger
    }

    /// Every name, all of which masking must leave readable.
    pub(super) fn all(&self) -> impl Iterator<Item = &String> {
        self.prompts.iter().chain(self.tools.keys())
    }

    pub(super) fn listed_entries(&self, listing: Listing) -> impl Iterator<Item = EntryUse> {
        self.touched.listed(listing)
    }

    pub(super) fn listed_tools(&self) -> impl Iterator<Item = ToolUse> {
        let listed = self.tools.iter().filter(|(_, tool)| tool.is_listed);
        listed.map(|(name, tool)| ToolUse {
            name: name.clone(),
            calls: tool.calls,
            succeeded: tool.succeeded,
            refused: tool.refused,
            commonest_refusal: tool.refusals.commonest().filter(|_| tool.succeeded == 0).map(|it| it.words.clone()),
            ..ToolUse::default()
        })
    }
}
