//! Opening and closing a session, in each era and on each transport.

use std::time::Duration;

use http::Method;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect, Kind, code, headers};
use mcp_proctor_scenarios::{Role, Transport, Wire};
use serde_json::Value;

use super::{Call, Draft, Session};
use crate::Error;
use crate::connect::transport::Link;

/// How long a process gets to exit after its stdin closes, unless the timeout for a reply is shorter.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);
/// A server need not send a stream's head until it has an event, so the wait for one is short.
const STREAM_PATIENCE: Duration = Duration::from_millis(200);

impl Session {
    /// What the server declared, or `null`.
    pub fn server_capabilities(&self) -> &Value {
        self.handshake.as_ref().map_or(&Value::Null, |handshake| &handshake["capabilities"])
    }

    /// The request with which the session's era opens.
    pub fn opening(&mut self) -> Draft {
        self.request(if self.revision.is_modern() { "server/discover" } else { "initialize" }, None)
    }

    /// Makes the session ready for requests.
    pub async fn open(&mut self, listen: bool) -> Result<(), Error> {
        self.connect().await?;
        let opening = self.opening();
        let call = self.ask(opening).await;
        // A modern server can be used without discovery, whose failure is a finding of its own.
        if call.result().is_none() && !(self.revision.is_modern() && call.reply().is_some()) {
            return Err(Error::Unusable(format!("{} got {}", call.draft.method(), call.trouble())));
        }
        self.complete_handshake(listen).await;
        Ok(())
    }

    /// What must happen before the first message: HTTP+SSE opens its stream, and learns where to post.
    pub async fn connect(&mut self) -> Result<(), Disconnect> {
        if self.transport != Transport::Sse {
            return Ok(());
        }
        let stream = self.start(Draft::http(Method::GET));
        self.listening = Some(stream);
        let is_over = |session: &Session| {
            let call = session.call(stream);
            let open = matches!(&session.link, Link::Http(link) if link.open_count() > 0);
            session.post_target.is_some() || !open || call.status().is_some_and(|status| status != 200)
        };
        if !self.until(self.timeouts.reply, is_over).await && self.lost.is_none() {
            self.give_up(stream, self.timeouts.reply);
        }
        match (&self.post_target, &self.lost) {
            (Some(_), _) => Ok(()),
            (None, Some(why)) => Err(why.clone()),
            (None, None) => Err(Disconnect::new(
                Cause::NotOpened,
                format!("GET got no `endpoint` event, but {}", self.call(stream).trouble()),
            )),
        }
    }

    /// What follows the result of `initialize`.
    pub async fn complete_handshake(&mut self, listen: bool) {
        if self.revision.is_modern() {
            return;
        }
        let initialized = self.start(Session::notification("notifications/initialized", None));
        if self.transport.is_http() {
            let is_taken =
                |session: &Session| session.call(initialized).head.is_some() || session.call(initialized).end.is_some();
            while self.until(self.timeouts.reply, is_taken).await && self.repeat_if_throttled(initialized).await {}
            if !is_taken(self) && self.lost.is_none() {
                self.note_vain_wait(self.call(initialized), self.timeouts.reply);
            }
        }
        self.take(initialized);
        if listen && self.transport == Transport::Http {
            let stream = self.start(Draft::http(Method::GET));
            self.listening = Some(stream);
            self.wait(stream, STREAM_PATIENCE).await;
        }
    }

    /// Whether a request's 404 says that the session is over, and not that a method or a resource is unknown.
    pub fn was_ended_before(&self, call: &Call) -> bool {
        let named = call.draft.headers.as_ref().map_or(self.session_id(), |all| all.get(headers::SESSION_ID));
        let is_about_the_request = call.reply().is_some_and(|reply| match reply.error_code() {
            Some(code::INVALID_PARAMS | code::RESOURCE_NOT_FOUND) => reply.id().is_some_and(|id| !id.is_null()),
            other => other == Some(code::METHOD_NOT_FOUND),
        });
        // A step that turns to another instance on purpose is there to see this 404.
        let is_provoked = call.draft.deliberate && self.has_moved;
        call.status() == Some(404)
            && call.draft.messages().any(|message| message.kind() == Kind::Request)
            && named.is_some_and(|named| Some(named) == self.session_id())
            && !(is_about_the_request || is_provoked)
    }

    /// Sends what follows to one instance of the server, which may not know the session.
    pub fn turn_to(&mut self, instance: usize) {
        if let Link::Http(link) = &mut self.link {
            (link.pinned, self.has_moved) = (Some(instance), true);
        }
    }

    /// Ends the session as a correct client does, and reads whatever the server still has to say.
    /// `patient` is whether to wait long enough to tell if a process exits by itself.
    pub async fn close(&mut self, patient: bool) {
        match &mut self.link {
            Link::Lines(link) => {
                link.close_input();
                let patience = if patient { EXIT_PATIENCE.min(self.timeouts.reply) } else { STREAM_PATIENCE };
                if self.lost.is_none() {
                    self.record(Role::Client, None, false, Wire::Closed(Closing::Clean));
                    // A server that asks now waits for an answer that we can no longer send, which tells nothing.
                    self.inbox = Default::default();
                    let asks = |session: &Session| {
                        session
                            .inbox
                            .iter()
                            .any(|message| message.kind() == Kind::Request && message.method() != "ping")
                    };
                    if !self.until(patience, |session| session.lost.is_some() || asks(session)).await && patient {
                        self.lingered = true;
                        self.record(Role::Client, None, false, Wire::Lingered { after: patience });
                    }
                }
                if let Link::Lines(link) = &mut self.link
                    && let Some(process) = &mut link.process
                {
                    if self.strain.as_ref().is_some_and(|strain| strain.tally().ignores_termination) {
                        process.kill().await;
                    } else if !process.terminate().await {
                        self.strain.iter().for_each(|strain| strain.tally().ignores_termination = true);
                    }
                }
            }
            Link::Http(_) => self.close_http().await,
        }
        self.lost.get_or_insert_with(|| Disconnect::new(Cause::ClosedByUs, "the connection was closed"));
        self.judge.iter_mut().for_each(crate::judge::Judge::finish);
    }

    async fn close_http(&mut self) {
        let open = |session: &Session| if let Link::Http(link) = &session.link { link.open() } else { Vec::new() };
        let is_get = |number: &u64| {
            let exchange = self.judge.as_ref().and_then(|judge| judge.conversation.exchange(*number));
            exchange.is_some_and(|exchange| exchange.request.method == Method::GET)
        };
        let followed: Vec<u64> =
            self.by_exchange.keys().copied().chain(open(self).into_iter().filter(is_get)).collect();
        followed.into_iter().for_each(|exchange| self.hang_up(exchange));
        // Streams whose calls are over get a moment to end by themselves.
        self.until(STREAM_PATIENCE, |session| open(session).is_empty()).await;
        open(self).into_iter().for_each(|exchange| self.hang_up(exchange));
        if self.session_id.is_some() && self.lost.is_none() {
            self.turn_to(0);
            self.ask(Draft::http(Method::DELETE)).await;
        }
    }
}
