//! Sends a session's calls, and waits for them.

use std::time::Duration;

use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Role, Transport, Wire};
use serde_json::Map;
use tokio::time::Instant;

use super::call::{Call, CallId, End};
use super::draft::Draft;
use super::mishaps::Mishap;
use super::pace::deadline_after;
use super::paging::{AfterPage, FailedList, PageCollector, Paged, Pages};
use super::session::Session;

/// How long a fast server gets for a proper response, after malformed bytes that may have been meant as it.
const WAIT_AFTER_MALFORMED_REPLY: Duration = Duration::from_secs(1);
const EXTRA_TIMEOUTS_FOR_FIRST_LIST: u32 = 2;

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
                self.connection.mishaps.silence |= self.lost().is_none();
                return false;
            }
        }
        true
    }

    /// Lets time pass, and handles what arrives meanwhile.
    pub async fn pause(&mut self, time: Duration) {
        self.connection.until(time, |_| false).await;
    }

    /// Waits for a call to end, and sends it again if it is turned down and that may help. Returns whether it ended.
    pub async fn wait(&mut self, id: CallId, timeout: Duration) -> bool {
        self.wait_with_extra_time(id, timeout, None).await
    }

    /// Like [`Session::wait`], for a call whose silence would be held against the server. It may get extra time.
    pub async fn wait_before_blaming(&mut self, id: CallId, timeout: Duration) -> bool {
        self.wait_with_extra_time(id, timeout, self.extra_time_for(id)).await
    }

    async fn wait_with_extra_time(&mut self, id: CallId, timeout: Duration, extra: Option<Duration>) -> bool {
        let has_ended = |session: &Session| session.call(id).end.is_some();
        loop {
            let began = Instant::now();
            self.until(timeout, |session| has_ended(session) || session.has_malformed_reply(id)).await;
            let time_left = timeout.saturating_sub(began.elapsed());
            if !has_ended(self)
                && !self.until(time_left.min(self.paced(WAIT_AFTER_MALFORMED_REPLY)), has_ended).await
                && !self.ends_in_extra_time(id, extra).await
            {
                self.charge_wait(id, began.elapsed());
                return false;
            }
            if !self.repeat_if_turned_down(id).await {
                self.settle_repeats(id);
                self.measure_pace(id);
                return true;
            }
        }
    }

    /// No revision sets a time limit, and a replay on a new connection would only meet a slow start again.
    fn extra_time_for(&self, id: CallId) -> Option<Duration> {
        let draft = &self.call(id).draft;
        if draft.deliberate || !self.has_heard_json_rpc() || !self.connection.budget()?.has_extra_time() {
            return None;
        }
        // A gateway may start its upstream servers when it is first asked for a list.
        if Listing::of_method(draft.method()).is_some_and(|listing| !self.answered_lists.contains(&listing)) {
            return Some(self.timeouts.reply.saturating_mul(EXTRA_TIMEOUTS_FOR_FIRST_LIST));
        }
        (!self.transport().is_http()).then_some(self.timeouts.reply)
    }

    async fn ends_in_extra_time(&mut self, id: CallId, extra: Option<Duration>) -> bool {
        let Some(extra) = extra.filter(|_| self.lost().is_none() && !self.has_malformed_reply(id)) else {
            return false;
        };
        let has_ended = self.until(extra, |session| session.call(id).end.is_some()).await;
        self.connection.calls.get_mut(id).had_extra_time = !has_ended;
        let call = self.call(id);
        match self.connection.budget() {
            Some(budget) if call.reply().is_some() => {
                budget.note_passing_trouble(format!("{} took longer than the timeout", call.draft.method()));
            }
            Some(budget) => budget.end_extra_time(),
            None => {}
        }
        has_ended
    }

    /// Sends a draft and waits for its end. If the timeout passes, the rules hold that against the server.
    pub async fn ask(&mut self, draft: Draft) -> Call {
        let timeout = self.reply_timeout();
        let id = self.start(draft);
        if !self.wait_before_blaming(id, timeout).await {
            self.give_up(id, timeout);
        }
        self.take(id)
    }

    /// Records that a call got no response although it had the time, which the rules hold against the server.
    pub fn give_up(&mut self, id: CallId, after: Duration) {
        let call = self.call(id);
        let exchange = call.exchange;
        let after =
            if call.had_extra_time { after.max(Duration::from_secs(call.started.elapsed().as_secs())) } else { after };
        let gave_up = Wire::GaveUp { id: call.draft.id().cloned().unwrap_or_default(), after };
        // On a byte stream, nothing stands in between that could have lost the request.
        if call.had_extra_time && !self.transport().is_http() {
            self.connection.channel.record(Role::Client, exchange, false, gave_up);
            self.forget_silence();
        } else {
            self.connection.record_mishap(Mishap::Silence, Some(id), Role::Client, exchange, gave_up);
        }
        if let Some(exchange) = exchange {
            self.connection.channel.hang_up(exchange);
        }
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
            if page.result().is_none() {
                let failure = FailedList::of(&page, self.had_expired_at(&page));
                self.failed_lists.insert(listing.method, failure);
            } else {
                self.failed_lists.remove(listing.method);
            }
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

    pub(super) fn charge_wait(&self, id: CallId, waited: Duration) {
        if let Some(budget) = self.connection.budget()
            && !self.connection.is_get_stream(id)
        {
            budget.charge_wait(&self.call(id).draft, waited);
        }
    }

    /// Only requests that take no real work show the server's pace.
    fn measure_pace(&mut self, id: CallId) {
        let call = self.connection.calls.get(id);
        if call.end != Some(End::Replied) || call.draft.deliberate {
            return;
        }
        let method = call.draft.method();
        if let Some(listing) = Listing::of_method(method).filter(|listing| !self.answered_lists.contains(listing)) {
            self.answered_lists.push(listing);
        }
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
