//! Sends a call again that a rate limit turned down, or that failed in a way that may pass.

use std::time::Duration;

use mcp_proctor_scenarios::Transport;

use super::call::{Call, CallId};
use super::draft::Body;
use super::retry;
use super::session::Session;

impl Session {
    /// Sends a call again after a pause, if it was turned down and that may help. Returns whether it did.
    pub(super) async fn repeat_if_turned_down(&mut self, id: CallId) -> bool {
        let call = self.call(id);
        let Some(pause) = self.pause_before_repeat(call) else { return false };
        // A call that ended while we waited for another has had some of its pause.
        let since_end =
            if call.end.is_some() { call.started.elapsed().saturating_sub(call.elapsed) } else { Duration::ZERO };
        self.pause(pause.saturating_sub(since_end)).await;
        if self.lost().is_some() {
            return false;
        }
        self.connection.repeat(id);
        true
    }

    fn pause_before_repeat(&self, call: &Call) -> Option<Duration> {
        let budget = self.connection.budget().filter(|_| self.lost().is_none())?;
        if call.is_throttled() {
            return budget.grant_pause(&call.draft, retry::rate_limit_pause(call));
        }
        let pause = retry::failure_pause(call)?;
        // If nothing has ever answered there, the address is probably wrong.
        let may_be_reached = !call.never_connected() || budget.has_had_any_answer();
        let is_harmless = retry::is_harmless_to_repeat(&call.draft) && !budget.may_write(&call.draft);
        let may_repeat = may_be_reached && is_harmless && call.is_first_round() && self.has_id_for_repeat(call);
        (may_repeat && budget.grant_repeat(&call.draft, pause)).then_some(pause)
    }

    /// An id that a scenario chose may be what it tests, so it is kept. That is possible only if it got no answer.
    fn has_id_for_repeat(&self, call: &Call) -> bool {
        let Some(id) = call.draft.id() else { return true };
        let is_single = matches!(&call.draft.body, Body::Json(message) if message.is_object());
        let can_get_new_id = is_single && self.connection.calls.is_own_request_id(id);
        can_get_new_id || (self.transport() == Transport::Http && !retry::has_used_its_id(call))
    }

    /// For a call that has had its last try: drops the findings on its earlier ones.
    pub(super) fn settle_repeats(&mut self, id: CallId) {
        let call = self.connection.calls.get_mut(id);
        let Some(first_try) = call.first_try.take() else { return };
        let has_failed = call.mishap().is_some();
        if has_failed {
            self.connection.held.keep_first_of(id);
        } else {
            self.connection.held.drop_all_of(id);
        }
        match (self.connection.budget(), first_try.trouble) {
            (Some(budget), _) if has_failed => budget.charge_repeats(&self.call(id).draft, first_try.started.elapsed()),
            (Some(budget), Some(trouble)) => budget.note_passing_trouble(trouble),
            _ => {}
        }
    }
}
