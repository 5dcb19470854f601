//! Checks how a client pages through a list: it sends only cursors that the server gave it, starts again when a cursor
//! is refused, and stops at the last page.

use std::sync::Arc;

use foldhash::HashSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Listing, code};

use super::{MAX_REMEMBERED, is_client_judged, is_from_judged_client};
use crate::judge::rules::support::quoted;
use crate::judge::{Context, Request, Rule, Spot};

/// A client may fetch the last page again. Asking for it after this many fetches in a row is a loop.
const MAX_LAST_PAGE_FETCHES: u32 = 3;

#[derive(Default)]
pub struct Lists {
    /// Indexed by [`Listing`].
    lists: [Paging; Listing::ALL.len()],
}

#[derive(Default)]
struct Paging {
    /// The cursors that the server has given out for this list.
    issued: HashSet<String>,
    /// Set if the latest result was the last of several pages.
    last_page: Option<LastPage>,
    /// The latest response refused a cursor that the server had given out.
    cursor_expired: bool,
}

struct LastPage {
    /// The cursor that leads to this page.
    cursor: String,
    fetches_in_a_row: u32,
}

impl Rule for Lists {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if is_from_judged_client(cx)
            && let Some(listing) = Listing::of_method(request.method())
        {
            self.lists[listing as usize].check_request(cx, request);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if let Some(listing) = Listing::of_method(request.method())
            && is_client_judged(cx)
        {
            self.lists[listing as usize].note_response(request.params()["cursor"].as_str(), response);
        }
    }
}

impl Paging {
    fn check_request(&mut self, cx: &mut Context<'_>, request: &Request) {
        let (method, cursor) = (request.method(), request.params()["cursor"].as_str());
        if std::mem::take(&mut self.cursor_expired) {
            cx.at(cursor.unwrap_or(method)).check(ids::CACHING_INVALID_CURSOR_RESTARTS, cursor.is_none(), || {
                format!("a cursor was refused, and {method} went on with {}", quoted(cursor.unwrap_or_default()))
            });
        }
        let Some(cursor) = cursor else { return };
        let cx = &mut cx.at(Spot::Below(request.params(), "/cursor"));
        let message = || format!("{method} has the cursor {}, which the server did not give out here", quoted(cursor));
        if self.issued.contains(cursor) {
            cx.pass(ids::PAGINATION_CURSOR_OPAQUE);
        } else if cx.conversation.partial || self.issued.len() >= MAX_REMEMBERED {
            return;
        } else if self.issued.is_empty() && !cursor.is_empty() {
            // The cursor is probably from an earlier session. Only legacy revisions forbid that.
            cx.fail(ids::PAGINATION_CURSOR_NOT_PERSISTED, message);
        } else {
            cx.fail(ids::PAGINATION_CURSOR_OPAQUE, message);
        }
        if self.fetches_of_last_page(cursor) >= MAX_LAST_PAGE_FETCHES {
            cx.fail(ids::PAGINATION_STOPS_AT_LAST_PAGE, || format!("{method} asks for the last page again and again"));
        }
    }

    /// `cursor` is the one in the request.
    fn note_response(&mut self, cursor: Option<&str>, response: Message<'_>) {
        let was_issued = cursor.is_some_and(|cursor| self.issued.contains(cursor));
        self.cursor_expired = was_issued && response.error_code() == Some(code::INVALID_PARAMS);

        let Some(result) = response.result() else { return };
        let next_cursor = result["nextCursor"].as_str();
        if let Some(next_cursor) = next_cursor
            && self.issued.len() < MAX_REMEMBERED
        {
            self.issued.insert(next_cursor.to_owned());
        }
        self.last_page = match (cursor, next_cursor) {
            (Some(cursor), None) => {
                Some(LastPage { cursor: cursor.to_owned(), fetches_in_a_row: self.fetches_of_last_page(cursor) + 1 })
            }
            _ => None,
        };
    }

    /// How many times in a row this cursor has just led to the last page.
    fn fetches_of_last_page(&self, cursor: &str) -> u32 {
        match &self.last_page {
            Some(page) if page.cursor == cursor => page.fetches_in_a_row,
            _ => 0,
        }
    }
}
