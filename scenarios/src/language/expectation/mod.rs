//! What a step expects, and how that is compared with what came back.

mod revise;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use super::{Mismatch, Pattern, Variables};
use crate::json::brief;
use crate::wire::Message;
use crate::yaml::{Diagnostic, Fields, Node, Place};

/// What came back from one step.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The JSON-RPC response.
    pub reply: Option<Value>,
    /// An object with `status`, `response_headers` (in lower case) and `body`, if the step went over HTTP.
    pub http: Option<Value>,
    /// The notifications that arrived while we waited.
    pub notifications: Vec<Value>,
    /// The server's requests for input, each as `method` and `params`, whichever way the revision sends them.
    pub asked: Vec<Value>,
}

impl Observation {
    /// Returns everything as one object, under the keys with which a step expects it.
    pub fn to_value(&self) -> Value {
        let mut all = Map::new();
        for part in [&self.reply, &self.http] {
            if let Some(Value::Object(members)) = part {
                all.extend(members.clone());
            }
        }
        all.insert("notifications".to_owned(), self.notifications.clone().into());
        all.insert("asked".to_owned(), self.asked.clone().into());
        all.into()
    }

    fn reply_member(&self, name: &str) -> Option<&Value> {
        self.reply.as_ref()?.get(name)
    }

    fn status(&self) -> Option<&Value> {
        self.http.as_ref()?.get("status")
    }

    fn has_error_status(&self) -> bool {
        self.status().and_then(Value::as_u64).is_some_and(|status| status >= 400)
    }

    /// Returns a mismatch that has the HTTP status and the reply as what was found.
    pub fn mismatch(&self, place: &Place, expected: &str) -> Box<Mismatch> {
        let reply = match (self.reply_member("error"), self.reply_member("result"), &self.reply) {
            (Some(error), ..) => format!("the error {}", brief(Some(error))),
            (_, Some(result), _) => format!("the result {}", brief(Some(result))),
            (.., Some(other)) => brief(Some(other)),
            (.., None) => "no reply".to_owned(),
        };
        let words = match self.status() {
            Some(status) => format!("HTTP {status} with {reply}"),
            None => reply,
        };
        Mismatch::new(place, expected, self.reply.as_ref()).found_as(words)
    }
}

/// The keys of a step that say what must come back. With none of them, the step expects a successful result.
#[derive(Clone, Debug)]
pub struct Expectation {
    place: Place,
    result: Option<Pattern>,
    error: Option<Pattern>,
    /// A pattern for the whole response, which can test its id or a batch.
    response: Option<Pattern>,
    /// Patterns for `status`, `response_headers` and `body`, each with its key. Other transports ignore them.
    http: Vec<(&'static str, Pattern)>,
    notifications: Option<Pattern>,
    asked: Option<Pattern>,
    no_reply: bool,
    /// Any reply passes: the step is sent only so that the rules can judge what follows.
    anything: bool,
    any_of: Vec<Expectation>,
}

impl Expectation {
    pub(super) fn read(fields: &mut Fields<'_>) -> Result<Expectation, Diagnostic> {
        let mut http = Vec::new();
        for key in ["status", "response_headers", "body"] {
            let parse = |node: &Node| match key {
                "response_headers" => Pattern::parse(&node.with_lower_case_keys()),
                _ => Pattern::parse(node),
            };
            if let Some(pattern) = fields.optional(key, parse)? {
                http.push((key, pattern));
            }
        }
        let expectation = Expectation {
            place: fields.place().clone(),
            result: fields.optional("result", Pattern::parse)?,
            error: fields.optional("error", Pattern::parse)?,
            response: fields.optional("response", Pattern::parse)?,
            http,
            notifications: fields.optional("notifications", Pattern::parse)?,
            asked: fields.optional("asked", Pattern::parse)?,
            no_reply: fields.flag("no_reply", false)?,
            anything: fields.flag("anything", false)?,
            any_of: fields.list("any_of", |node| Fields::read(node, Expectation::read))?,
        };
        if expectation.result.is_some()
            && let Some(error) = &expectation.error
        {
            return Err(error
                .place
                .error("a step cannot expect both a `result` and an `error`")
                .with_help("to accept either, list them under `any_of`"));
        }
        Ok(expectation)
    }

    /// Whether the step can pass with no reply, so that we should not wait for one.
    pub fn allows_no_reply(&self) -> bool {
        self.no_reply || self.any_of.iter().any(Expectation::allows_no_reply)
    }

    /// Whether the step says what the reply must be.
    pub fn describes_reply(&self) -> bool {
        self.result.is_some()
            || self.error.is_some()
            || self.response.is_some()
            || self.any_of.iter().any(Expectation::describes_reply)
    }

    /// Whether the step expects something besides the reply: notifications, requests for input, or an HTTP response.
    pub fn describes_more(&self) -> bool {
        self.notifications.is_some() || self.asked.is_some() || !self.http.is_empty()
    }

    /// Whether the step has `anything: true`.
    pub fn is_anything(&self) -> bool {
        self.anything
    }

    /// Whether the step has any key that asks for something in particular.
    pub fn is_written(&self) -> bool {
        self.describes_reply() || self.describes_more() || self.no_reply || !self.any_of.is_empty()
    }

    /// Returns the names of the variables that the step can set with `$capture`.
    pub fn captured_names(&self) -> Vec<&str> {
        let patterns = [&self.result, &self.error, &self.response].into_iter().flatten();
        let patterns = patterns.chain(self.http.iter().map(|(_, pattern)| pattern));
        patterns.flat_map(Pattern::captured_names).chain(self.any_of.iter().flat_map(Self::captured_names)).collect()
    }

    /// A shortcut for [`Expectation::check`]: true if the step expects only a result, and `result` matches.
    pub fn is_met_by_result(&self, result: &Value, variables: &mut Variables) -> bool {
        let expects_other_reply =
            self.error.is_some() || self.response.is_some() || self.no_reply || !self.any_of.is_empty();
        if expects_other_reply || self.describes_more() {
            return false;
        }
        self.result.as_ref().is_none_or(|pattern| pattern.check(Some(result), variables).is_ok())
    }

    /// Compares what was `seen` with what the step expects, and stores the captures in `variables`.
    ///
    /// `wants_reply` is false for a notification or raw input, which succeeds without a reply.
    pub fn check(&self, seen: &Observation, wants_reply: bool, variables: &mut Variables) -> Result<(), Box<Mismatch>> {
        self.check_references(seen, &[], variables).map_err(|error| Mismatch::from_unresolved(error, &self.place))?;
        // If the tool failed, that says more than whichever member its result then lacks.
        if self.any_of.is_empty() && seen.reply.as_ref().is_some_and(|reply| Message(reply).is_tool_error()) {
            self.check_success(seen, wants_reply)?;
        }
        self.check_patterns(seen, variables)?;
        if self.no_reply && seen.reply.is_some() {
            return Err(seen.mismatch(&self.place, "no reply"));
        }
        if self.any_of.is_empty() {
            self.check_success(seen, wants_reply)
        } else {
            self.check_alternatives(seen, wants_reply, variables)
        }
    }

    /// Fails if any pattern reads a variable with no value, even in an alternative that will not be needed.
    ///
    /// A variable that an earlier pattern of the step captures has no value yet, so it is checked only when it is used.
    fn check_references(&self, seen: &Observation, captured: &[&str], variables: &Variables) -> Result<(), Diagnostic> {
        let http = if seen.http.is_some() { &self.http[..] } else { &[] };
        let others = [&self.result, &self.error, &self.response, &self.notifications, &self.asked];
        let mut captured = captured.to_vec();
        for pattern in http.iter().map(|(_, pattern)| pattern).chain(others.into_iter().flatten()) {
            pattern.check_references_except(&captured, variables)?;
            captured.extend(pattern.captured_names());
        }
        for alternative in self.alternatives_for(seen) {
            alternative.check_references(seen, &captured, variables)?;
        }
        Ok(())
    }

    fn check_patterns(&self, seen: &Observation, variables: &mut Variables) -> Result<(), Box<Mismatch>> {
        let mut check = |key: &str, pattern: &Pattern, value: Option<&Value>| {
            pattern.check(value, variables).map_err(|mismatch| mismatch.under(key))
        };
        if let Some(http) = &seen.http {
            for (key, pattern) in &self.http {
                check(key, pattern, http.get(key))?;
            }
        }
        if let Some(pattern) = &self.result {
            let result = seen.reply_member("result").ok_or_else(|| seen.mismatch(&pattern.place, "a result"))?;
            check("result", pattern, Some(result))?;
        }
        if let Some(pattern) = &self.error {
            let error = seen.reply_member("error").ok_or_else(|| seen.mismatch(&pattern.place, "an error"))?;
            check("error", pattern, Some(error))?;
        }
        if let Some(pattern) = &self.response {
            check("response", pattern, seen.reply.as_ref())?;
        }
        for (key, pattern, came, one) in [
            ("notifications", &self.notifications, &seen.notifications, "a notification"),
            ("asked", &self.asked, &seen.asked, "a request for input"),
        ] {
            let Some(pattern) = pattern else { continue };
            check(key, pattern, Some(&came.clone().into())).map_err(|mismatch| {
                let is_lacking = came.is_empty() && mismatch.unresolved().is_none();
                if is_lacking {
                    Mismatch::new(&mismatch.place, one, None).found_as("none".to_owned())
                } else {
                    mismatch
                }
            })?;
        }
        Ok(())
    }

    /// Fails on an error reply, or on `isError: true`, unless the step allows for it.
    fn check_success(&self, seen: &Observation, wants_reply: bool) -> Result<(), Box<Mismatch>> {
        let allows_failure = self.anything || self.no_reply || self.error.is_some() || self.response.is_some();
        if allows_failure || self.is_decided_by_status(seen) {
            return Ok(());
        }
        let mentions_tool_error = || self.result.as_ref().is_some_and(|result| result.mentions("isError"));
        match seen.reply.as_ref().map(Message) {
            Some(reply) if reply.is_tool_error() && !mentions_tool_error() => {
                let mismatch = Mismatch::new(&self.place, "the tool to succeed", reply.result());
                Err(match reply.result().and_then(|result| result["content"][0].get("text")) {
                    Some(text) => mismatch.found_as(format!("the error {}", brief(Some(text)))),
                    None => mismatch,
                })
            }
            Some(reply) if reply.result().is_some() => Ok(()),
            _ if wants_reply => Err(seen.mismatch(&self.place, "a result")),
            None if !seen.has_error_status() => Ok(()),
            _ => Err(seen.mismatch(&self.place, "the message to be accepted")),
        }
    }

    fn check_alternatives(
        &self,
        seen: &Observation,
        wants_reply: bool,
        variables: &mut Variables,
    ) -> Result<(), Box<Mismatch>> {
        let mut expected = Vec::new();
        for alternative in self.alternatives_for(seen) {
            match alternative.check(seen, wants_reply, variables) {
                Ok(()) => return Ok(()),
                Err(mismatch) if mismatch.unresolved().is_some() => return Err(mismatch),
                Err(mismatch) => expected.push(mismatch.expectation()),
            }
        }
        expected.dedup();
        Err(seen.mismatch(&self.place, &expected.join(", or ")))
    }

    /// Returns the alternatives that apply. One that is only about HTTP would always pass on another transport.
    fn alternatives_for(&self, seen: &Observation) -> impl Iterator<Item = &Expectation> {
        self.any_of.iter().filter(|alternative| seen.http.is_some() || !alternative.is_only_about_http())
    }

    fn is_only_about_http(&self) -> bool {
        self.status().is_some() && self.result.is_none() && self.error.is_none() && !self.no_reply
    }

    /// Whether the step expects an HTTP status and no result, so that any reply passes with that status.
    fn is_decided_by_status(&self, seen: &Observation) -> bool {
        seen.http.is_some() && self.status().is_some() && self.result.is_none()
    }

    fn status(&self) -> Option<&Pattern> {
        self.http.iter().find(|(key, _)| *key == "status").map(|(_, pattern)| pattern)
    }
}
