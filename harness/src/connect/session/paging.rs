//! Collects the pages of a list, and decides when to stop asking for more.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashSet;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::Value;
use tokio::time::Instant;

use super::call::Call;
use super::pace::deadline_after;

const MAX_PAGES: usize = 10_000;
const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: usize = 32 << 20;
/// How many timeouts one list may take.
const MAX_TIMEOUTS: u32 = 3;
/// How many pages in a row may bring nothing new before the list counts as going in a circle.
const MAX_IDLE_PAGES: usize = 20;
/// How many entries are kept of a list that is past the limits.
const KEPT_PAST_LIMITS: usize = 20;

/// How a list is read.
#[derive(Clone, Copy)]
pub struct Paged {
    pub method: &'static str,
    /// The member of the result that holds the entries.
    pub member: &'static str,
    /// The member that identifies an entry.
    pub key: &'static str,
}

impl Paged {
    /// The list that scenarios call `name`.
    pub fn named(name: &str) -> Option<Paged> {
        if name == "tasks" {
            return Some(Paged { method: "tasks/list", member: "tasks", key: "taskId" });
        }
        Listing::ALL.into_iter().find(|listing| listing.name() == name).map(Paged::from)
    }
}

impl From<Listing> for Paged {
    fn from(listing: Listing) -> Paged {
        Paged { method: listing.method(), member: listing.member(), key: listing.key() }
    }
}

pub struct Pages {
    pub entries: Vec<Value>,
    /// The call for the last page that was asked for. If any call failed, it is this one.
    pub last: Call,
    /// Why we stopped before the end of the list, if we did.
    pub cut_short: Option<String>,
}

impl Pages {
    pub fn is_whole(&self) -> bool {
        self.last.result().is_some() && self.cut_short.is_none()
    }
}

/// The request at which reading a list failed.
pub struct FailedList {
    /// Such as "tools/list got HTTP 502 Bad Gateway".
    pub text: String,
    pub is_first_page: bool,
    pub has_reply: bool,
    pub error_code: Option<i64>,
    /// It met a rate limit, or a failure that may pass.
    pub may_pass: bool,
    pub has_session_expired: bool,
}

impl FailedList {
    pub(super) fn of(page: &Call, has_session_expired: bool) -> FailedList {
        FailedList {
            text: page.summary(),
            is_first_page: page.draft.params().get("cursor").is_none(),
            has_reply: page.reply().is_some(),
            error_code: page.error_code(),
            may_pass: page.is_throttled() || page.mishap().is_some(),
            has_session_expired,
        }
    }
}

/// The names or URIs of a list's entries, sorted and each once, so that two lists can be compared as sets.
pub fn key_set(listing: impl Into<Paged>, entries: &[Value]) -> Value {
    let key = listing.into().key;
    let keys: BTreeSet<_> = entries.iter().filter_map(|entry| entry[key].as_str()).collect();
    keys.into_iter().collect()
}

/// What to do after a page.
pub enum AfterPage {
    AskFor {
        cursor: String,
    },
    /// The list is over, or the request failed.
    Stop,
    /// The pages go in a circle.
    Circular {
        why: String,
    },
    PastLimits {
        why: String,
    },
}

pub struct PageCollector {
    listing: Paged,
    entries: Vec<Value>,
    keys: HashSet<String>,
    cursors: HashSet<String>,
    idle_pages: usize,
    bytes: usize,
    deadline: Instant,
}

impl PageCollector {
    pub fn new(listing: Paged, reply_timeout: Duration) -> PageCollector {
        PageCollector {
            listing,
            entries: Vec::new(),
            keys: HashSet::default(),
            cursors: HashSet::default(),
            idle_pages: 0,
            bytes: 0,
            deadline: deadline_after(reply_timeout.saturating_mul(MAX_TIMEOUTS)),
        }
    }

    pub fn add(&mut self, page: &Call) -> AfterPage {
        let Some(result) = page.result() else { return AfterPage::Stop };
        self.bytes += page.replies[0].frame().bytes().len();
        let entries = items(&result[self.listing.member]);
        let known_before = self.keys.len();
        self.keys.extend(entries.iter().map(|entry| entry[self.listing.key].to_string()));
        self.entries.extend_from_slice(entries);
        self.idle_pages = if self.keys.len() == known_before { self.idle_pages + 1 } else { 0 };

        let Some(cursor) = result["nextCursor"].as_str() else { return AfterPage::Stop };
        let is_known_cursor = !self.cursors.insert(cursor.to_owned());
        let unfinished = |why: &str| format!("{} was not read to its end: {why}", self.listing.method);
        // Cursors are opaque, so the same one may lead on, as long as new entries keep coming.
        if (is_known_cursor && self.idle_pages > 0) || self.idle_pages >= MAX_IDLE_PAGES {
            return AfterPage::Circular { why: unfinished("its pages brought nothing new") };
        }
        let is_too_long = self.cursors.len() >= MAX_PAGES || self.entries.len() > MAX_ENTRIES || self.bytes > MAX_BYTES;
        if is_too_long || Instant::now() > self.deadline {
            let why = unfinished(&format!(
                "mcp-proctor reads at most {MAX_PAGES} pages, {MAX_ENTRIES} entries and {} MiB, in three timeouts",
                MAX_BYTES >> 20
            ));
            self.entries.truncate(KEPT_PAST_LIMITS);
            return AfterPage::PastLimits { why };
        }
        AfterPage::AskFor { cursor: cursor.to_owned() }
    }

    pub fn finish(self, last: Call, cut_short: Option<String>) -> Pages {
        Pages { entries: self.entries, last, cut_short }
    }
}
