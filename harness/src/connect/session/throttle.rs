//! A server may limit our rate. The built-in suite then pauses, and sends the same again.

use std::time::Duration;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::headers;

use super::{Body, Call, CallId, Session};
use crate::judge::rate_limit::is_throttling;

/// The pauses before each new try, unless the server names a longer one.
const PAUSES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(400), Duration::from_secs(1)];

impl Call {
    pub fn is_throttled(&self) -> bool {
        self.status() == Some(429) || self.reply().is_some_and(is_throttling)
    }

    /// Whether one piece of work was turned down for load, access or a backend, by a server that goes on with the rest.
    pub fn is_declined_work(&self) -> bool {
        let is_work =
            ["tools/call", "resources/read", "prompts/get", "completion/complete"].contains(&self.draft.method());
        let is_own_answer = self.reply().and_then(Message::id).is_some_and(|id| !id.is_null());
        let wants_credentials = self.head.as_ref().is_some_and(|head| head.headers.contains_key("www-authenticate"));
        let is_refused = matches!(self.status(), Some(403 | 502..=504)) && is_own_answer && !wants_credentials;
        is_work && (self.is_throttled() || is_refused)
    }

    fn named_pause(&self) -> Option<Duration> {
        headers::text(&self.head.as_ref()?.headers, "retry-after")?.parse().ok().map(Duration::from_secs)
    }
}

impl Session {
    /// Sends a call again after a pause, if a rate limit turned it down and pausing may help. Returns whether it did.
    pub(super) async fn repeat_if_throttled(&mut self, id: CallId) -> bool {
        let call = self.call(id);
        let Some(strain) = self.strain.as_ref().filter(|_| call.is_throttled()) else { return false };
        let pause = PAUSES.get(call.pauses).map(|least| call.named_pause().unwrap_or_default().max(*least));
        let Some(pause) = strain.grant_pause(&call.draft, pause) else { return false };
        self.until(pause, |_| false).await;
        if self.lost.is_some() {
            return false;
        }
        let earlier = self.take(id);
        let is_id_spent = earlier.reply().and_then(Message::id).is_some_and(|id| id.is_string() || id.is_number());
        let mut call = Call { pauses: earlier.pauses + 1, ..Call::new(earlier.draft) };
        if let Body::Json(serde_json::Value::Object(request)) = &mut call.draft.body
            && is_id_spent
        {
            request.insert("id".to_owned(), self.fresh_id());
        }
        self.transmit(id, &mut call);
        self.calls.insert(id, call);
        true
    }
}
