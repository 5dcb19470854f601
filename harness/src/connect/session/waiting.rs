//! Sends a session's calls, and waits for them.

use std::time::Duration;

use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::Map;
use tokio::time::Instant;

use super::call::{Call, CallId, End};
use super::draft::Draft;
use super::pace::deadline_after;
use super::paging::{AfterPage, PageCollector, Paged, Pages};
use super::retry;
use super::session::Session;

/// How long a fast server gets for a proper response, after malformed bytes that may have been meant as it.
const WAIT_AFTER_MALFORMED_REPLY: Duration = Duration::from_secs(1);

impl Session {
    /// Sends a draft without waiting. The call is kept until [`Session::take`].
    pub fn start(&mut self, draft: Draft) -> CallId {
        self.connection.start(draft)
    }

    pub fn call(&self, id: CallId) -> &Call {
        self.connection.calls.get(id)
    }

    /// Stops following a call. The rules still see whatever comes for it.
    pub fn take(&mut self, id: CallId) -> Call {
        self.connection.take(id)
    }

    /// Cancels a call in the way that the revision and the transport want.
    pub fn cancel(&mut self, id: CallId) {
        self.connection.cancel(id);
    }

    /// Cancels and takes every call, after the futures that waited for them were dropped.
    pub fn cancel_all(&mut self) {
        self.connection.release_answers();
        for id in self.connection.calls.ids() {
            if self.connection.is_get_stream(id) {
                continue;
            }
            // The specification forbids cancelling `initialize`.
            if self.call(id).draft.method() != "initialize" {
                self.cancel(id);
            }
            self.take(id);
        }
    }

    /// Handles arrivals until `done` holds. Returns false if the time ran out or the connection was lost first.
    pub async fn until(&mut self, timeout: Duration, mut done: impl FnMut(&Session) -> bool) -> bool {
        let deadline = deadline_after(timeout);
        while !done(self) {
            if !self.connection.receive_before(deadline).await {
                return false;
            }
        }
        true
    }

    /// Lets time pass, and handles what arrives meanwhile.
    pub async fn pause(&mut self, time: Duration) {
        self.until(time, |_| false).await;
    }

    /// Waits for a call to end, and sends it again if a rate limit turns it down. Returns whether it ended.
    pub async fn wait(&mut self, id: CallId, timeout: Duration) -> bool {
        let has_ended = |session: &Session| session.call(id).end.is_some();
        loop {
            let began = Instant::now();
            self.until(timeout, |session| has_ended(session) || session.has_malformed_reply(id)).await;
            if !has_ended(self) {
                let time_left = timeout.saturating_sub(began.elapsed());
                if !self.until(time_left.min(self.paced(WAIT_AFTER_MALFORMED_REPLY)), has_ended).await {
                    self.charge_wait(id, began.elapsed());
                    return false;
                }
            }
            if !self.repeat_if_throttled(id).await {
                self.measure_pace(id);
                return true;
            }
        }
    }

    /// Sends a draft and waits for its end. If the timeout passes, the rules hold that against the server.
    pub async fn ask(&mut self, draft: Draft) -> Call {
        let timeout = self.reply_timeout();
        let id = self.start(draft);
        if !self.wait(id, timeout).await {
            self.give_up(id, timeout);
        }
        self.take(id)
    }

    /// Like [`Session::ask`], but after `timeout` the call is cancelled, and nobody is blamed.
    pub async fn ask_within(&mut self, draft: Draft, timeout: Duration) -> Call {
        let id = self.start(draft);
        if !self.wait(id, timeout).await {
            self.cancel(id);
        }
        self.take(id)
    }

    /// For a load generator: waits for any call to end, with no limit on time. It can be cancelled without loss.
    pub async fn next_ended(&mut self) -> (CallId, Call) {
        loop {
            match self.connection.calls.pop_ended() {
                Some(id) if self.connection.is_get_stream(id) => {}
                Some(id) => return (id, self.take(id)),
                None => {
                    let arrival = self.connection.channel.next().await;
                    self.connection.receive(arrival);
                }
            }
        }
    }

    /// Reads every page of a list.
    pub async fn list(&mut self, listing: Listing) -> Pages {
        self.list_within(listing.into(), None).await
    }

    /// A `page_timeout` is the caller's own choice, so the server is not blamed for passing it.
    pub async fn list_within(&mut self, listing: Paged, page_timeout: Option<Duration>) -> Pages {
        let mut collector = PageCollector::new(listing, self.timeouts.reply);
        let mut params = None;
        loop {
            let request = self.request(listing.method, params);
            let page = match page_timeout {
                Some(timeout) => self.ask_within(request, timeout).await,
                None => self.ask(request).await,
            };
            match collector.add(&page) {
                AfterPage::AskFor { cursor } => params = Some(Map::from_iter([("cursor".to_owned(), cursor.into())])),
                AfterPage::Stop => return collector.finish(page, None),
                AfterPage::Circular { why } => return collector.finish(page, Some(why)),
                AfterPage::PastLimits { why } => {
                    self.connection.note_limit(&why);
                    if let Some(budget) = self.connection.budget() {
                        budget.charge_endless_list(&page.draft);
                    }
                    return collector.finish(page, Some(why));
                }
            }
        }
    }

    /// Waits until a call ends or one of the server's tasks asks a question, whose answer is then held back until
    /// [`Session::release_answers`]. Returns false if neither happened in time.
    pub(super) async fn wait_or_hold_answer(&mut self, id: CallId, timeout: Duration) -> bool {
        self.connection.hold_answers();
        self.until(timeout, |session| session.call(id).end.is_some() || session.connection.has_held_answers()).await
    }

    pub(super) fn release_answers(&mut self) {
        self.connection.release_answers();
    }

    /// Sends a call again after a pause, if a rate limit turned it down and pausing may help. Returns whether it did.
    pub(super) async fn repeat_if_throttled(&mut self, id: CallId) -> bool {
        let call = self.call(id);
        let Some(budget) = self.connection.budget() else { return false };
        if !call.is_throttled() {
            return false;
        }
        let Some(pause) = budget.grant_pause(&call.draft, retry::rate_limit_pause(call)) else { return false };
        self.pause(pause).await;
        if self.lost().is_some() {
            return false;
        }
        self.connection.repeat(id);
        true
    }

    pub(super) fn charge_wait(&self, id: CallId, waited: Duration) {
        if let Some(budget) = self.connection.budget()
            && !self.connection.is_get_stream(id)
        {
            budget.charge_wait(&self.call(id).draft, waited);
        }
    }

    /// Only requests that take no real work show the server's pace.
    fn measure_pace(&self, id: CallId) {
        let call = self.call(id);
        if call.end != Some(End::Replied) || call.draft.deliberate {
            return;
        }
        let method = call.draft.method();
        if self.call_is_first(id) {
            self.pace.note_handshake(call.elapsed);
        } else if method == "ping" || method == "server/discover" || method.ends_with("/list") {
            self.pace.note_reply(call.elapsed);
        }
    }

    /// Whether a call is the first that a session makes. With HTTP+SSE, only the GET stream comes before it.
    fn call_is_first(&self, id: CallId) -> bool {
        id == CallId(if self.transport() == Transport::Sse { 2 } else { 1 })
    }
}
