//! Walks every page of a list, within bounds.

use std::collections::BTreeSet;

use std::time::Duration;

use foldhash::HashSet;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Map, Value};

use super::{Call, Session};

const MAX_PAGES: usize = 10_000;
const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: usize = 32 << 20;
/// Pages in a row that may bring nothing new before the list counts as endless.
const MAX_IDLE_PAGES: usize = 20;
/// How many entries stand for a list that is past the limits.
const KEPT_OF_ENDLESS: usize = 20;

/// How a list is read: its method, the member that holds its entries, and the member that identifies one.
#[derive(Clone, Copy)]
pub struct Paged {
    pub method: &'static str,
    pub member: &'static str,
    pub key: &'static str,
}

impl Paged {
    /// The list that scenarios call `name`.
    pub fn named(name: &str) -> Option<Paged> {
        let tasks = (name == "tasks").then_some(Paged { method: "tasks/list", member: "tasks", key: "taskId" });
        Listing::ALL.into_iter().find(|listing| listing.name() == name).map(Paged::from).or(tasks)
    }
}

impl From<Listing> for Paged {
    fn from(listing: Listing) -> Paged {
        Paged { method: listing.method(), member: listing.member(), key: listing.key() }
    }
}

pub struct Pages {
    pub entries: Vec<Value>,
    /// The call for the last page that was asked for, which is the one that failed if any did.
    pub last: Call,
    /// Why the walk stopped before the list's end, if it was our choice.
    pub cut_short: Option<String>,
}

/// The names or URIs of a list's entries, sorted and each once, so that two lists can be compared as sets.
pub fn key_set(listing: impl Into<Paged>, entries: &[Value]) -> Value {
    let listing = listing.into();
    let keys: BTreeSet<_> = entries.iter().filter_map(|entry| entry[listing.key].as_str()).collect();
    keys.into_iter().collect()
}

impl Session {
    pub async fn list(&mut self, listing: Listing) -> Pages {
        self.list_within(listing.into(), None).await
    }

    /// With a `limit` for each page, which is a scenario's own choice, so that no rule blames the server for passing it.
    pub async fn list_within(&mut self, listing: Paged, limit: Option<Duration>) -> Pages {
        let (mut entries, mut keys, mut cursors) = (Vec::new(), HashSet::default(), HashSet::default());
        let (mut params, mut idle_pages, mut bytes) = (None, 0, 0);
        let deadline = tokio::time::Instant::now() + 3 * self.timeouts.reply;
        loop {
            let request = self.request(listing.method, params);
            let last = match limit {
                Some(limit) => {
                    let id = self.start(request);
                    if !self.wait(id, limit).await {
                        self.cancel(id);
                    }
                    self.take(id)
                }
                None => self.ask(request).await,
            };
            let Some(result) = last.result() else { return Pages { entries, last, cut_short: None } };
            bytes += last.replies[0].frame().bytes().len();
            let (known, page) = (keys.len(), items(&result[listing.member]));
            keys.extend(page.iter().map(|entry| entry[listing.key].to_string()));
            entries.extend_from_slice(page);
            idle_pages = if keys.len() == known { idle_pages + 1 } else { 0 };
            let Some(cursor) = result["nextCursor"].as_str() else { return Pages { entries, last, cut_short: None } };
            // Cursors are opaque, so the same one may well lead on, as long as new entries keep coming.
            let repeats = !cursors.insert(cursor.to_owned()) && idle_pages > 0;
            let unfinished = |why: &str| format!("{} was not read to its end: {why}", listing.method);
            if repeats || idle_pages >= MAX_IDLE_PAGES {
                return Pages { entries, last, cut_short: Some(unfinished("its pages brought nothing new")) };
            }
            let is_too_long = cursors.len() >= MAX_PAGES || entries.len() > MAX_ENTRIES || bytes > MAX_BYTES;
            if is_too_long || tokio::time::Instant::now() > deadline {
                let why = unfinished(&format!(
                    "mcp-proctor reads at most {MAX_PAGES} pages, {MAX_ENTRIES} entries and {} MiB, in three timeouts",
                    MAX_BYTES >> 20
                ));
                self.note_endless_list(&why, &last);
                entries.truncate(KEPT_OF_ENDLESS);
                return Pages { entries, last, cut_short: Some(why) };
            }
            params = Some(Map::from_iter([("cursor".to_owned(), cursor.into())]));
        }
    }
}
