//! Opens and closes a session.

use std::time::Duration;

use http::Method;
use mcp_proctor_scenarios::wire::{Cause, Disconnect};
use mcp_proctor_scenarios::{Role, Transport, Wire};

use super::call::Call;
use super::connection::Connection;
use super::draft::Draft;
use super::session::Session;
use super::shutdown;
use crate::Error;

// These waits are for a fast server. `Session::paced` makes them longer for a slow one.
/// For a process to exit after its stdin closes, unless the timeout for a reply is shorter.
const EXIT_WAIT: Duration = Duration::from_secs(3);
/// For what need not happen at all: the head of a GET stream, or the end of a stream whose call is over.
const BRIEF_WAIT: Duration = Duration::from_millis(200);
/// For the DELETE requests that end our other sessions.
const WAIT_FOR_DELETES: Duration = Duration::from_secs(2);

impl Session {
    /// Makes the session ready for requests. With `listen`, a legacy session over HTTP also opens the GET stream.
    /// Returns the opening request's call.
    pub async fn open(&mut self, listen: bool) -> Result<Call, Error> {
        self.connect().await?;
        let opening = self.opening();
        let call = self.ask(opening).await;
        // A modern server can be used without discovery, whose failure is a finding of its own.
        let is_usable = if self.revision().is_modern() { call.reply().is_some() } else { call.result().is_some() };
        if !is_usable {
            return Err(Error::Unusable(call.summary()));
        }
        Box::pin(self.complete_handshake(listen)).await;
        Ok(call)
    }

    /// Does what must come before the first message: HTTP+SSE opens its stream, and learns where to post.
    pub async fn connect(&mut self) -> Result<(), Disconnect> {
        if self.transport() != Transport::Sse {
            return Ok(());
        }
        let stream = self.connection.start_get_stream();
        let is_settled = |connection: &Connection| {
            let is_refused = connection.calls.get(stream).status().is_some_and(|status| status != 200);
            connection.has_sse_endpoint() || is_refused || connection.channel.open_exchange_count() == 0
        };
        if !self.connection.until(self.timeouts.reply, is_settled).await && self.lost().is_none() {
            self.give_up(stream, self.timeouts.reply);
        }
        if self.connection.has_sse_endpoint() {
            return Ok(());
        }
        Err(self.lost().cloned().unwrap_or_else(|| {
            let why = format!("GET got no `endpoint` event, but {}", self.call(stream).trouble());
            Disconnect::new(Cause::NotOpened, why)
        }))
    }

    /// Does what follows the result of `initialize`.
    pub async fn complete_handshake(&mut self, listen: bool) {
        if self.revision().is_modern() {
            return;
        }
        let initialized = self.start(Session::notification("notifications/initialized", None));
        // HTTP requests can overtake each other, so the next must wait until the server has this one.
        while self.transport().is_http() {
            let is_taken = self.until(self.timeouts.reply, |session| session.call(initialized).is_taken()).await;
            if !is_taken && self.lost().is_none() {
                self.charge_wait(initialized, self.timeouts.reply);
            }
            if !is_taken || !self.repeat_if_turned_down(initialized).await {
                break;
            }
        }
        self.settle_repeats(initialized);
        self.take(initialized);
        if listen && self.transport() == Transport::Http {
            let stream = self.connection.start_get_stream();
            self.wait(stream, self.paced(BRIEF_WAIT)).await;
            self.forget_silence();
        }
    }

    /// Sends what follows to one instance of an HTTP server, which may not know the session.
    pub fn turn_to(&mut self, instance: usize) {
        if self.transport().is_http() {
            self.connection.channel.pin_instance(instance);
            self.has_changed_instance = true;
        }
    }

    /// Ends the session as a correct client does, and reads whatever the server still has to say.
    /// With `judge_exit`, it waits long enough to tell whether a process exits by itself.
    pub async fn close(&mut self, judge_exit: bool) {
        if self.transport().is_http() {
            Box::pin(self.close_http()).await;
        } else {
            self.close_stdio(judge_exit).await;
        }
        self.abandon(Disconnect::new(Cause::ClosedByUs, "the connection was closed"));
        if let Some(judge) = self.connection.channel.judge_mut() {
            judge.finish();
        }
    }

    /// Closes the server's stdin, and leaves the session open for what still comes.
    pub fn close_input(&mut self) {
        self.connection.channel.close_input();
    }

    async fn close_stdio(&mut self, judge_exit: bool) {
        let timeout = if judge_exit { self.paced(EXIT_WAIT).min(self.timeouts.reply) } else { BRIEF_WAIT };
        let has_exited = shutdown::close_input(&mut self.connection, timeout).await;
        if judge_exit && !has_exited {
            self.lingered = true;
            self.connection.channel.record(Role::Client, None, false, Wire::Lingered { after: timeout });
        }
        shutdown::end_process(&mut self.connection).await;
    }

    async fn close_http(&mut self) {
        let grace = self.paced(BRIEF_WAIT);
        shutdown::close_exchanges(&mut self.connection, grace).await;
        if self.transport() != Transport::Http {
            return;
        }
        if let Some(id) = self.session_id().cloned()
            && self.lost().is_none()
        {
            self.turn_to(0);
            self.ask(Draft::http(Method::DELETE)).await;
            self.connection.issued_sessions.note_ended(&id);
        }
        let timeout = self.paced(WAIT_FOR_DELETES).min(self.timeouts.reply);
        shutdown::delete_open_sessions(&mut self.connection, self.instances, timeout).await;
    }
}
