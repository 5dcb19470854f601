//! What the server offers: tools, prompts, resources and templates, each with what it does when it is used.

mod builtin;
mod content;
mod entry;
mod fixtures;
mod input_fixtures;
mod task_tools;

use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use entry::Entry;
use foldhash::HashMap;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::Listing;

use crate::server::ServerSettings;

pub(super) struct Surface {
    lists: [List; Listing::ALL.len()],
    pub has_task_tools: bool,
}

#[derive(Default)]
struct List {
    entries: Vec<Entry>,
    /// Positions in `entries`, by name or URI.
    by_key: HashMap<String, usize>,
    /// Whether the transient entries are listed now.
    shows_transient: AtomicBool,
}

impl Surface {
    pub fn new(settings: &ServerSettings, added: impl Iterator<Item = Entry>) -> Surface {
        let mut entries = Vec::new();
        if settings.builtin {
            entries.extend(builtin::entries());
            entries.extend(fixtures::entries());
            entries.extend(input_fixtures::entries());
            entries.extend(task_tools::entries());
            if settings.schema_fixture {
                entries.push(fixtures::schema_tool());
            }
        }
        if settings.lists_change {
            entries.extend(builtin::transient_entries());
        }
        let mut lists: [List; Listing::ALL.len()] = Default::default();
        for entry in entries.into_iter().chain(added) {
            lists[entry.listing as usize].insert(entry);
        }
        let has_task_tools = lists[Listing::Tools as usize].entries.iter().any(|tool| tool.task_support().is_some());
        Surface { lists, has_task_tools }
    }

    pub fn has(&self, listing: Listing) -> bool {
        !self.lists[listing as usize].entries.is_empty()
    }

    /// The entries that a client of `revision` is shown now.
    pub fn listed(&self, listing: Listing, revision: Revision) -> impl Iterator<Item = &Entry> {
        let list = &self.lists[listing as usize];
        list.entries.iter().filter(move |entry| list.shows(entry, revision))
    }

    pub fn find(&self, listing: Listing, key: &str, revision: Revision) -> Option<&Entry> {
        let list = &self.lists[listing as usize];
        let entry = &list.entries[*list.by_key.get(key)?];
        list.shows(entry, revision).then_some(entry)
    }

    /// The resource at `uri`, or else the template that it fits.
    pub fn resource(&self, uri: &str, revision: Revision) -> Option<&Entry> {
        if let Some(resource) = self.find(Listing::Resources, uri, revision) {
            return Some(resource);
        }
        self.listed(Listing::Templates, revision).find(|template| template.variables_in(uri).is_some())
    }

    /// Lists the transient entries if they are hidden, and hides them if they are listed.
    pub fn toggle_transient_entries(&self, listing: Listing) {
        self.lists[listing as usize].shows_transient.fetch_not(Ordering::Relaxed);
    }
}

impl List {
    /// Adds an entry. It takes the place of an earlier one with the same name.
    fn insert(&mut self, entry: Entry) {
        if let Some(&position) = self.by_key.get(entry.key()) {
            self.entries[position] = entry;
        } else {
            self.by_key.insert(entry.key().to_owned(), self.entries.len());
            self.entries.push(entry);
        }
    }

    fn shows(&self, entry: &Entry, revision: Revision) -> bool {
        let is_hidden = entry.is_transient && !self.shows_transient.load(Ordering::Relaxed);
        entry.since <= revision && !is_hidden
    }
}
