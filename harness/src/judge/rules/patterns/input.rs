//! Checks how a server asks the client for input: roots, sampling or elicitation.
//!
//! A legacy server sends a request of its own. A modern server must not: it answers with an `input_required` result,
//! whose `inputRequests` hold what it needs. Either way, `elicitation.rs` and `sampling.rs` check each request.

use std::fmt;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::{capability_for, code, declares};
use mcp_proctor_scenarios::{Message, Role, Wire};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use super::elicitation::Elicitations;
use super::{MAX_REMEMBERED, operation_hash, sampling};
use crate::judge::rules::support::short;
use crate::judge::{Context, Request, Rule};

#[derive(Default)]
pub struct InputRequests {
    elicitations: Elicitations,
    /// The capability that each operation has last needed for its input, by [`operation_hash`].
    needed: HashMap<u64, &'static str>,
}

impl Rule for InputRequests {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if cx.sender() != Role::Server {
            return;
        }
        if !cx.revision.is_modern() {
            let capabilities = cx.conversation.side(Role::Client).capabilities.as_ref();
            return self.check_input_request(cx, request.message(), capabilities);
        }
        // `basic/envelope.rs` reports a notification with an id.
        let is_notification = request.method().starts_with("notifications/");
        if !is_notification && !cx.conversation.mixes_eras() {
            cx.at(request.method()).fail(ids::MRTR_NO_SERVER_REQUESTS, || {
                format!("the server sent the request {}", short(request.method()))
            });
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if notification.method() == "notifications/elicitation/complete" {
            self.elicitations.check_completion(cx, notification.params());
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        if response.error_code() == Some(code::URL_ELICITATION_REQUIRED) {
            for elicitation in elicitations_in_error(response) {
                self.elicitations.check_request(cx, elicitation, None);
            }
        }
        if !cx.revision.is_modern() {
            return;
        }
        // The server has had an occasion to ask for what it must not. If it did, the failure below outweighs this.
        if let Some(needed) = self.needed.get(&operation_hash(request))
            && cx.conversation.client_capabilities(request).is_some_and(|declared| !declares(declared, needed))
        {
            cx.pass(ids::MRTR_DECLARED_CAPABILITIES_ONLY);
        }
        if response.result_type() == Some("input_required") {
            self.check_input_required(cx, request, &response.0["result"]);
        }
    }

    fn response_to_invalid(&mut self, _: &mut Context<'_>, _: &Request, response: Message<'_>) {
        for elicitation in elicitations_in_error(response) {
            self.elicitations.remember(elicitation);
        }
    }
}

impl InputRequests {
    fn check_input_required(&mut self, cx: &mut Context<'_>, request: &Request, result: &Value) {
        cx.pass(ids::MRTR_NO_SERVER_REQUESTS);
        let Some(input_requests) = result["inputRequests"].as_object() else { return };
        check_keys_are_unique(&mut cx.at(&result["inputRequests"]), input_requests.len());
        let capabilities = cx.conversation.client_capabilities(request);
        for input_request in input_requests.values().map(Message) {
            let method = input_request.method();
            if let Some(capabilities) = capabilities
                && let Some(needed @ ("sampling" | "elicitation" | "roots")) = capability_for(method, cx.revision)
            {
                if !declares(capabilities, needed) {
                    cx.at(method).fail(ids::MRTR_DECLARED_CAPABILITIES_ONLY, || {
                        format!("{method} needs `{needed}`, which the client's request did not declare")
                    });
                } else if self.needed.len() < MAX_REMEMBERED {
                    self.needed.insert(operation_hash(request), needed);
                }
            }
            self.check_input_request(cx, input_request, capabilities);
        }
    }

    /// `capabilities` are the client's, if they are known.
    fn check_input_request(&mut self, cx: &mut Context<'_>, request: Message<'_>, capabilities: Option<&Value>) {
        if !cx.is_judged() {
            return;
        }
        // A capability that is missing as a whole has been reported, so its parts are not judged.
        let capability = |name: &str| capabilities.map(|all| &all[name]).filter(|capability| capability.is_object());
        match request.method() {
            "elicitation/create" => self.elicitations.check_request(cx, request.params(), capability("elicitation")),
            "sampling/createMessage" => sampling::check_request(cx, request.params(), capability("sampling")),
            _ => {}
        }
    }
}

/// The URL elicitations that the error -32042 carries.
fn elicitations_in_error(response: Message<'_>) -> &[Value] {
    items(&response.0["error"]["data"]["elicitations"])
}

/// Parsing into a `Value` hides a repeated key, so this reads the bytes of the response again.
fn check_keys_are_unique(cx: &mut Context<'_>, distinct_keys: usize) {
    #[derive(Deserialize)]
    struct Response {
        result: InputRequired,
    }
    #[derive(Deserialize)]
    struct InputRequired {
        #[serde(rename = "inputRequests", deserialize_with = "first_repeated_key")]
        repeated_key: Option<String>,
    }
    let Wire::Frame(frame) = &cx.event.wire else { return };
    let Ok(response) = serde_json::from_slice::<Response>(frame.bytes()) else { return };
    match response.result.repeated_key {
        Some(key) => {
            cx.fail(ids::MRTR_INPUT_KEYS_UNIQUE, || format!("inputRequests has the key `{}` twice", short(&key)))
        }
        None if distinct_keys > 1 => cx.pass(ids::MRTR_INPUT_KEYS_UNIQUE),
        None => {}
    }
}

fn first_repeated_key<'de, D: Deserializer<'de>>(object: D) -> Result<Option<String>, D::Error> {
    struct KeyVisitor;
    impl<'de> Visitor<'de> for KeyVisitor {
        type Value = Option<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Option<String>, A::Error> {
            let mut seen = HashSet::default();
            let mut repeated = None;
            while let Some((key, IgnoredAny)) = members.next_entry::<String, _>()? {
                let same_key = seen.replace(key);
                repeated = repeated.or(same_key);
            }
            Ok(repeated)
        }
    }
    object.deserialize_map(KeyVisitor)
}
