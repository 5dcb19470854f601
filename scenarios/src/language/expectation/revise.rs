//! Brings an expectation up to date with what came back, for `--update`, unless what came back is an outage.

use serde_json::Value;

use super::{Expectation, Observation};
use crate::language::{ObservedValue, Pattern, Variables};
use crate::wire::{Message, code};

impl Expectation {
    /// Changes the literals to match what was `seen`, as [`Pattern::revise`] does. Alternatives stay as they are.
    ///
    /// Nothing changes if the server failed in a way that the step does not expect, so the step fails as usual.
    pub fn revise(&mut self, seen: &Observation, variables: &Variables, observed: &mut Vec<ObservedValue>) {
        if self.is_outage(seen, variables) {
            return;
        }
        let all = seen.to_value();
        let parts = [
            ("result", &mut self.result, all.get("result")),
            ("error", &mut self.error, all.get("error")),
            ("response", &mut self.response, seen.reply.as_ref()),
            ("notifications", &mut self.notifications, all.get("notifications")),
            ("asked", &mut self.asked, all.get("asked")),
        ];
        for (key, pattern, found) in parts {
            if let (Some(pattern), Some(found)) = (pattern, found) {
                pattern.revise(found, key, variables, observed);
            }
        }
        for (key, pattern) in &mut self.http {
            if let Some(found) = all.get(*key) {
                pattern.revise(found, key, variables, observed);
            }
        }
    }

    /// Whether the server failed in a way that the step does not ask for, even if the step lets it pass.
    pub fn is_outage(&self, seen: &Observation, variables: &Variables) -> bool {
        self.is_unexpected_status(seen, variables) || self.is_unexpected_failure(seen, variables)
    }

    /// Whether the HTTP status is 400 or more, and the step does not expect that status.
    fn is_unexpected_status(&self, seen: &Observation, variables: &Variables) -> bool {
        if !seen.has_error_status() {
            return false;
        }
        match self.status() {
            Some(pattern) => !pattern.matches(seen.status(), variables),
            // A JSON-RPC error may come with such a status, and is then judged as a reply.
            None => seen.reply_member("error").is_none(),
        }
    }

    /// Whether the reply is missing, an error or a failed tool call, and the step does not expect that.
    fn is_unexpected_failure(&self, seen: &Observation, variables: &Variables) -> bool {
        let Some(reply) = &seen.reply else { return self.describes_reply() && !self.allows_no_reply() };
        if let Value::Array(batch) = reply {
            return batch.iter().map(Message).any(|reply| reply.error().is_some() || reply.is_tool_error());
        }
        let reply = Message(reply);
        if reply.is_tool_error() {
            let allows = |is_error: bool| self.allows_at(["result", "isError"], is_error.into(), variables);
            let demands_tool_error = allows(true) == Some(true) && allows(false) == Some(false);
            return !demands_tool_error;
        }
        if reply.error().is_none() {
            return false;
        }
        let is_internal = reply.error_code() == Some(code::INTERNAL_ERROR);
        let rules_out_internal =
            self.allows_at(["error", "code"], code::INTERNAL_ERROR.into(), variables) == Some(false);
        !self.expects_error(seen) || (is_internal && rules_out_internal)
    }

    fn expects_error(&self, seen: &Observation) -> bool {
        let describes_error = |response: &Pattern| response.mentions("error") && !response.mentions("result");
        match &self.response {
            Some(response) if self.error.is_none() => describes_error(response),
            _ => self.error.is_some() || self.is_decided_by_status(seen),
        }
    }

    /// Whether the step lets this member of the reply's `result` or `error` be `value`, or `None` if it does not say.
    fn allows_at(&self, path: [&str; 2], value: Value, variables: &Variables) -> Option<bool> {
        let [part, member] = path;
        let own_pattern = if part == "result" { &self.result } else { &self.error };
        let by_own_pattern = own_pattern.as_ref().and_then(|pattern| pattern.allows_at(&[member], &value, variables));
        by_own_pattern.or_else(|| self.response.as_ref()?.allows_at(&path, &value, variables))
    }
}
