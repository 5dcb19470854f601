//! What the server offers: tools, prompts, resources and templates, each with its behaviour.

mod content;
mod entry;
mod fixtures;
mod input_fixtures;
mod native;
mod task_tools;

use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use entry::Entry;
use foldhash::HashMap;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::Listing;

use crate::server::Change;
use crate::{Config, Mock};

pub(crate) struct Surface {
    lists: [List; Listing::ALL.len()],
    pub has_task_tools: bool,
}

#[derive(Default)]
struct List {
    entries: Vec<Entry>,
    by_key: HashMap<String, usize>,
    /// Whether the entries that come and go are there now.
    grown: AtomicBool,
}

impl Surface {
    pub fn new(config: &Config) -> Surface {
        let mut entries = Vec::new();
        if config.builtin {
            entries.extend(native::entries().chain(fixtures::entries()).chain(input_fixtures::entries()));
            entries.extend(task_tools::entries());
            entries.extend(config.schema_fixture.then(fixtures::schema_tool));
        }
        if config.lists_change {
            entries.extend(native::passing_entries());
        }
        entries.extend(config.declared.iter().map(Entry::declared));
        let mut lists: [List; Listing::ALL.len()] = Default::default();
        for entry in entries {
            let list = &mut lists[entry.listing as usize];
            // A declared entry takes the place of a built-in one of the same name.
            match *list.by_key.entry(entry.key().to_owned()).or_insert(list.entries.len()) {
                index if index < list.entries.len() => list.entries[index] = entry,
                _ => list.entries.push(entry),
            }
        }
        let has_task_tools = lists[Listing::Tools as usize].entries.iter().any(|tool| tool.task_support().is_some());
        Surface { lists, has_task_tools }
    }

    pub fn has(&self, listing: Listing) -> bool {
        !self.lists[listing as usize].entries.is_empty()
    }

    pub fn listed(&self, listing: Listing, revision: Revision) -> impl Iterator<Item = &Entry> {
        let list = &self.lists[listing as usize];
        list.entries.iter().filter(move |entry| list.shows(entry, revision))
    }

    pub fn find(&self, listing: Listing, key: &str, revision: Revision) -> Option<&Entry> {
        let list = &self.lists[listing as usize];
        Some(&list.entries[*list.by_key.get(key)?]).filter(|entry| list.shows(entry, revision))
    }

    /// The resource at `uri`, or else the template that it fits.
    pub fn resource(&self, uri: &str, revision: Revision) -> Option<&Entry> {
        let fitting =
            || self.listed(Listing::Templates, revision).find(|template| template.variables_in(uri).is_some());
        self.find(Listing::Resources, uri, revision).or_else(fitting)
    }
}

impl List {
    fn shows(&self, entry: &Entry, revision: Revision) -> bool {
        entry.since <= revision && (!entry.passing || self.grown.load(Ordering::Relaxed))
    }
}

/// Announces that a list has changed. Where lists do change, an entry comes or goes first.
async fn change_list(mock: &Mock, listing: Listing) {
    mock.0.surface.lists[listing as usize].grown.fetch_not(Ordering::Relaxed);
    mock.0.listeners.announce(Change::List(listing)).await;
}
