//! Checks that the server is still there, and still knows the session.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::wire::{Cause, Disconnect, Kind, code};

use super::call::{Call, End};
use super::session::Session;
use crate::judge::Request;

/// For the exit status of a process that has closed its output.
const WAIT_FOR_STATUS: Duration = Duration::from_secs(1);

impl Session {
    /// A harmless method. Its response shows that the server is alive, and has read all that was sent before.
    pub fn sync_method(&self) -> &'static str {
        self.sync_method.unwrap_or(if self.revision().is_modern() { "server/discover" } else { "ping" })
    }

    /// For a server that does not answer the usual method.
    pub fn use_sync_method(&mut self, method: &'static str) {
        self.sync_method = Some(method);
    }

    /// Returns whether the server is alive and has dealt with all that was sent. It takes two round trips, because a
    /// concurrent server may answer the first ahead of what came before it.
    pub async fn synchronize(&mut self) -> bool {
        for _ in 0..2 {
            let request = self.request(self.sync_method(), None);
            let call = self.ask(request).await;
            let has_whole_http_response = call.head.is_some() && call.end.is_some();
            if call.reply().is_none() && !has_whole_http_response {
                self.abandon(stopped_answering());
                return false;
            }
        }
        true
    }

    /// For after we stopped waiting for a call: abandons the connection, blaming nobody, if the server is still busy.
    pub async fn abandon_if_busy(&mut self, timeout: Duration) {
        let request = self.request(self.sync_method(), None);
        if self.ask_within(request, timeout).await.end == Some(End::Cancelled) {
            self.abandon(stopped_answering());
        }
    }

    /// Whether a byte stream has ended in a way that no server chooses. A process may leave with status 0 at any time.
    pub async fn has_crashed(&mut self) -> bool {
        let has_ended = self.lost().is_some_and(|why| matches!(why.cause, Cause::Exited | Cause::Reset));
        if !has_ended || self.transport().is_http() {
            return false;
        }
        let Some(process) = self.connection.channel.process_mut() else { return true };
        let status = tokio::time::timeout(WAIT_FOR_STATUS, process.wait()).await.ok().flatten();
        !status.is_some_and(|status| status.success())
    }

    /// The valid calls of tools that the judge has seen answered within this time, the oldest first.
    pub fn calls_answered_within(&self, time: Duration) -> Vec<Arc<Request>> {
        let since = self.connection.channel.now().saturating_sub(time);
        let answered = self.judge().into_iter().flat_map(|judge| &judge.conversation.answered_calls);
        answered.filter(|(_, at)| *at >= since).map(|(call, _)| call.clone()).collect()
    }

    /// Whether a request's 404 says that the session is over, and not that a method or a resource is unknown.
    pub fn had_expired_at(&self, call: &Call) -> bool {
        let is_request = call.draft.messages().any(|message| message.kind() == Kind::Request);
        let named = self.connection.composer.session_id_of(&call.draft);
        let names_this_session = named.is_some() && named == self.session_id();
        let is_about_the_request = match call.error_code() {
            Some(code::METHOD_NOT_FOUND) => true,
            Some(code::INVALID_PARAMS | code::RESOURCE_NOT_FOUND) => call.reply_has_id(),
            _ => false,
        };
        // A step that turns to another instance on purpose is there to see this 404.
        let is_provoked = call.draft.deliberate && self.has_changed_instance;
        call.status() == Some(404) && is_request && names_this_session && !is_about_the_request && !is_provoked
    }
}

fn stopped_answering() -> Disconnect {
    Disconnect::new(Cause::StoppedAnswering, "the server stopped answering")
}
