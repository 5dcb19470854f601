//! Checks the pages of one reading of a list: the cursors come to an end, no entry is listed twice, and every page has
//! the same `cacheScope`.
//!
//! The rule in `listings.rs` feeds each page to a [`Reading`], and then compares whole readings.

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Event, Wire};
use serde_json::Value;

use super::{MAX_REMEMBERED, message_in};
use crate::judge::Context;
use crate::judge::rules::support::{hash, quoted};

/// After this many pages in a row that only repeat earlier entries, the list counts as endless even if each cursor is
/// new.
const MAX_REPEATING_PAGES: usize = 10;
/// How much of a list is kept, to show in a finding.
const MAX_KEPT_BYTES: usize = 4 << 20;

/// One reading of a list, from its first page on. Names, URIs and cursors are kept as hashes.
#[derive(Default)]
pub struct Reading {
    /// The cursor for the next page. `None` before the first page and after the last.
    pub next_cursor: Option<String>,
    /// The name or URI of each entry, in the order listed.
    pub keys_in_order: Vec<u64>,
    pub keys: HashSet<u64>,
    /// The server announced a change during the reading, so the pages need not fit together.
    pub changed_meanwhile: bool,
    cursors: HashSet<u64>,
    /// How many pages in a row have only repeated earlier entries.
    repeating_pages: usize,
    /// The cursors lead round in a circle.
    is_endless: bool,
    /// The first `cacheScope` that a page had.
    cache_scope: Option<String>,
    /// The first pages, and the size of all pages so far.
    kept_pages: Vec<Event>,
    bytes: usize,
}

impl Reading {
    /// Whether the reading may still come to an end, within what we remember.
    pub fn is_worth_following(&self) -> bool {
        !self.is_endless && self.keys_in_order.len() + self.cursors.len() < MAX_REMEMBERED
    }

    /// The first name or URI on the kept pages whose position and hash are `is_wanted`, with its page.
    pub fn find_key(&self, listing: Listing, is_wanted: impl Fn(usize, u64) -> bool) -> Option<(&Event, &Value)> {
        let keys = self.kept_pages.iter().flat_map(|page| {
            let entries = message_in(page).map_or(&[][..], |response| items(&response["result"][listing.member()]));
            entries.iter().map(move |entry| (page, &entry[listing.key()])).filter(|(_, key)| key.is_string())
        });
        keys.enumerate().find(|(position, (_, key))| is_wanted(*position, hash(key))).map(|(_, found)| found)
    }

    pub fn check_page(&mut self, cx: &mut Context<'_>, listing: Listing, page: &Value) {
        let is_first_page = self.next_cursor.is_none();
        let known_before = self.keys.len();
        self.keep(cx.event);
        let repeated_keys = self.add_entries(listing, page);
        let has_new_entry = self.keys.len() > known_before;
        self.repeating_pages = if !has_new_entry && !repeated_keys.is_empty() { self.repeating_pages + 1 } else { 0 };

        self.next_cursor = page["nextCursor"].as_str().map(str::to_owned);
        match &self.next_cursor {
            Some(cursor) => {
                let is_repeated_cursor = !self.cursors.insert(hash(cursor));
                self.is_endless = (is_repeated_cursor && !has_new_entry) || self.repeating_pages >= MAX_REPEATING_PAGES;
                if self.is_endless {
                    cx.at(&page["nextCursor"]).fail(ids::PAGINATION_CURSOR_ENDS, || {
                        format!(
                            "a page of {} had nothing new, and yet gave the cursor {}",
                            listing.method(),
                            quoted(cursor)
                        )
                    });
                }
            }
            None if is_first_page => {}
            None => cx.pass(ids::PAGINATION_CURSOR_ENDS),
        }

        // A page that only repeats others and leads on is a fault of the cursor, which is judged above.
        let may_be_circling = !has_new_entry && self.next_cursor.is_some();
        if let Some(requirement) = uniqueness_requirement(listing)
            && !may_be_circling
            && !self.changed_meanwhile
        {
            cx.pass(requirement);
            for key in repeated_keys {
                cx.at(key).fail(requirement, || format!("{} is listed twice", brief(Some(key))));
            }
        }
        self.check_cache_scope(cx, listing, page);
    }

    fn keep(&mut self, page: &Event) {
        if let Wire::Frame(frame) = &page.wire {
            self.bytes += frame.bytes().len();
        }
        if self.bytes <= MAX_KEPT_BYTES {
            self.kept_pages.push(page.clone());
        }
    }

    /// Returns the names or URIs on the page that were listed before.
    fn add_entries<'a>(&mut self, listing: Listing, page: &'a Value) -> Vec<&'a Value> {
        let mut repeated_keys = Vec::new();
        for entry in items(&page[listing.member()]) {
            let key = &entry[listing.key()];
            if key.is_string() {
                let hashed = hash(key);
                self.keys_in_order.push(hashed);
                if !self.keys.insert(hashed) {
                    repeated_keys.push(key);
                }
            }
        }
        repeated_keys
    }

    fn check_cache_scope(&mut self, cx: &mut Context<'_>, listing: Listing, page: &Value) {
        let Some(scope) = page["cacheScope"].as_str() else { return };
        let Some(first) = &self.cache_scope else {
            self.cache_scope = Some(scope.to_owned());
            return;
        };
        cx.at(&page["cacheScope"]).check(ids::CACHING_SCOPE_SAME_ON_ALL_PAGES, scope == first, || {
            format!(
                "{} has the cacheScope {} on one page and {} on a later one",
                listing.method(),
                quoted(first),
                quoted(scope)
            )
        });
    }
}

fn uniqueness_requirement(listing: Listing) -> Option<RequirementId> {
    match listing {
        Listing::Tools => Some(ids::TOOLS_NAME_UNIQUE),
        Listing::Prompts => Some(ids::PROMPTS_NAME_UNIQUE),
        Listing::Resources => Some(ids::RESOURCES_URI_UNIQUE),
        Listing::Templates => None,
    }
}
