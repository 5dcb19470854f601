//! What a step expects, and how that is compared with what came back.

use serde_json::Value;

use super::{Diagnostic, Fields, Mismatch, Node, ObservedValue, Pattern, Place, Variables};
use crate::Message;

/// What came back from one step.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The JSON-RPC response.
    pub reply: Option<Value>,
    /// An object with `status`, `response_headers` (in lower case) and `body`, if the step went over HTTP.
    pub http: Option<Value>,
    /// The notifications that arrived meanwhile.
    pub notifications: Vec<Value>,
    /// The server's requests for input, in either era's form, as `method` and `params`.
    pub asked: Vec<Value>,
}

impl Observation {
    /// Everything as one object, with the keys that a step uses to expect it.
    pub fn to_value(&self) -> Value {
        let parts = [&self.reply, &self.http].into_iter().flatten().filter_map(Value::as_object).flatten();
        let lists = [("notifications", &self.notifications), ("asked", &self.asked)];
        let lists = lists.map(|(key, list)| (key.to_owned(), list.clone().into()));
        parts.map(|(key, value)| (key.clone(), value.clone())).chain(lists).collect()
    }
}

const HTTP_KEYS: [&str; 3] = ["status", "response_headers", "body"];

#[derive(Clone, Debug)]
pub struct Expectation {
    place: Place,
    result: Option<Pattern>,
    error: Option<Pattern>,
    /// The whole response, for its id or for a batch.
    response: Option<Pattern>,
    http: Vec<(&'static str, Pattern)>,
    notifications: Option<Pattern>,
    asked: Option<Pattern>,
    silence: bool,
    /// Any answer will do: the step is there for the rules to judge.
    anything: bool,
    any_of: Vec<Expectation>,
}

impl Expectation {
    pub(super) fn read(fields: &mut Fields<'_>) -> Result<Expectation, Diagnostic> {
        let mut http = Vec::new();
        for key in HTTP_KEYS {
            let parse = |node: &Node| match key {
                "response_headers" => Pattern::parse(&node.with_lower_case_keys()),
                _ => Pattern::parse(node),
            };
            http.extend(fields.optional(key, parse)?.map(|pattern| (key, pattern)));
        }
        let expectation = Expectation {
            place: fields.place().clone(),
            result: fields.optional("result", Pattern::parse)?,
            error: fields.optional("error", Pattern::parse)?,
            response: fields.optional("response", Pattern::parse)?,
            http,
            notifications: fields.optional("notifications", Pattern::parse)?,
            asked: fields.optional("asked", Pattern::parse)?,
            silence: fields.flag("no_reply", false)?,
            anything: fields.flag("anything", false)?,
            any_of: fields.list("any_of", |node| Fields::read(node, Expectation::read))?,
        };
        match (&expectation.result, &expectation.error) {
            (Some(_), Some(error)) => {
                Err(error.place.error("a reply has a result or an error").with_help("list both under `any_of`"))
            }
            _ => Ok(expectation),
        }
    }

    /// Whether the step can hold although no reply comes, so that none should be waited for.
    pub fn allows_silence(&self) -> bool {
        self.silence || self.any_of.iter().any(Expectation::allows_silence)
    }

    /// Whether the step says what the reply must be.
    pub fn describes_reply(&self) -> bool {
        [&self.result, &self.error, &self.response].iter().any(|pattern| pattern.is_some())
            || self.any_of.iter().any(Expectation::describes_reply)
    }

    /// Whether the step expects anything besides the reply.
    pub fn describes_more(&self) -> bool {
        self.notifications.is_some() || self.asked.is_some() || !self.http.is_empty()
    }

    /// Whether any reply will do.
    pub fn is_anything(&self) -> bool {
        self.anything
    }

    /// Whether the step asks about nothing but a successful result, and this is one that it accepts.
    pub fn is_met_by_result(&self, result: &Value, variables: &mut Variables) -> bool {
        let asks_other = self.error.is_some() || self.response.is_some() || self.silence || !self.any_of.is_empty();
        !(asks_other || self.describes_more())
            && self.result.as_ref().is_none_or(|pattern| pattern.check(Some(result), variables).is_ok())
    }

    /// `wants_reply` is false for a notification or raw input, which succeed without one.
    pub fn check(&self, seen: &Observation, wants_reply: bool, variables: &mut Variables) -> Result<(), Box<Mismatch>> {
        let reply = seen.reply.as_ref().map(Message);
        let mut check = |key: &str, pattern: &Pattern, value: Option<&Value>| {
            pattern.check(value, variables).map_err(|mismatch| mismatch.under(key))
        };
        if let Some(http) = &seen.http {
            self.http.iter().try_for_each(|(key, pattern)| check(key, pattern, http.get(key)))?;
        }
        for (key, what, pattern) in [("result", "a result", &self.result), ("error", "an error", &self.error)] {
            let Some(pattern) = pattern else { continue };
            let value = seen.reply.as_ref().and_then(|reply| reply.get(key));
            check(key, pattern, Some(value.ok_or_else(|| unwanted(&pattern.place, what, seen))?))?;
        }
        if let Some(pattern) = &self.response {
            check("response", pattern, seen.reply.as_ref())?;
        }
        let lists = [("notifications", &self.notifications, &seen.notifications), ("asked", &self.asked, &seen.asked)];
        for (key, pattern, list) in lists {
            pattern.iter().try_for_each(|pattern| check(key, pattern, Some(&list.clone().into())))?;
        }
        if self.silence && reply.is_some() {
            return Err(unwanted(&self.place, "no reply", seen));
        }
        if !self.any_of.is_empty() {
            return self.check_alternatives(seen, wants_reply, variables);
        }
        let status_decides = seen.http.is_some() && self.result.is_none() && self.expects_status();
        let expects_other = self.anything || self.silence || self.error.is_some() || self.response.is_some();
        let tool_error_expected = self.result.as_ref().is_some_and(|result| result.mentions("isError"));
        let refused = seen.http.as_ref().and_then(|http| http["status"].as_u64()).is_some_and(|status| status >= 400);
        match reply {
            _ if status_decides || expects_other => Ok(()),
            Some(reply) if reply.is_tool_error() && !tool_error_expected => {
                Err(Mismatch::new(&self.place, "the tool to succeed", reply.result()))
            }
            Some(reply) if reply.result().is_some() => Ok(()),
            None if !wants_reply && !refused => Ok(()),
            _ => Err(unwanted(&self.place, if wants_reply { "a result" } else { "it to be accepted" }, seen)),
        }
    }

    /// Makes the literals match what was `seen`, as [`Pattern::revise`] does. Alternatives stay as they are.
    pub fn revise(&mut self, seen: &Observation, variables: &Variables, observed_values: &mut Vec<ObservedValue>) {
        let all = seen.to_value();
        let parts = [
            ("result", &mut self.result),
            ("error", &mut self.error),
            ("response", &mut self.response),
            ("notifications", &mut self.notifications),
            ("asked", &mut self.asked),
        ];
        let parts = parts.into_iter().filter_map(|(key, pattern)| Some((key, pattern.as_mut()?)));
        for (key, pattern) in parts.chain(self.http.iter_mut().map(|(key, pattern)| (*key, pattern))) {
            if let Some(found) = if key == "response" { seen.reply.as_ref() } else { all.get(key) } {
                pattern.revise(found, key, variables, observed_values);
            }
        }
    }

    fn expects_status(&self) -> bool {
        self.http.iter().any(|(key, _)| *key == "status")
    }

    fn check_alternatives(
        &self,
        seen: &Observation,
        wants_reply: bool,
        variables: &mut Variables,
    ) -> Result<(), Box<Mismatch>> {
        let mut wanted = Vec::new();
        // An alternative about HTTP alone would hold emptily on another transport.
        let about_http_alone =
            |one: &Expectation| one.expects_status() && one.result.is_none() && one.error.is_none() && !one.silence;
        for alternative in self.any_of.iter().filter(|one| seen.http.is_some() || !about_http_alone(one)) {
            let Err(mismatch) = alternative.check(seen, wants_reply, variables) else { return Ok(()) };
            wanted.push(format!("{} {}", mismatch.path, mismatch.expected).trim().to_owned());
        }
        wanted.dedup();
        Err(unwanted(&self.place, &wanted.join(" or "), seen))
    }
}

/// A mismatch that shows what came back instead.
fn unwanted(place: &Place, expected: &str, seen: &Observation) -> Box<Mismatch> {
    let status = seen.http.iter().filter_map(|http| Some(("status", http.get("status")?)));
    let answer = seen.reply.iter().flat_map(|reply| ["error", "result"].map(|key| Some((key, reply.get(key)?))));
    let found: serde_json::Map<_, _> =
        status.chain(answer.flatten()).map(|(key, value)| (key.to_owned(), value.clone())).collect();
    Mismatch::new(place, expected, (!found.is_empty()).then_some(&found.into()))
}
