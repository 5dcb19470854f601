//! A server's requests for input: as requests of its own in the legacy era, and inside a result in the modern one.

use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{clip, items};
use mcp_proctor_scenarios::wire::{capability_for, code, declares};
use mcp_proctor_scenarios::{Message, Role, Wire};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use super::elicitation::Elicitations;
use super::sampling;
use crate::judge::{Context, Request, Rule};

#[derive(Default)]
pub struct Input {
    elicitations: Elicitations,
}

impl Rule for Input {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let method = request.method();
        if cx.sender() == Role::Client {
            return;
        }
        if !cx.revision.is_modern() {
            self.judge(cx, request.message(), cx.conversation.side(Role::Client).capabilities.as_ref());
        } else if !cx.conversation.mixes_eras() && !method.starts_with("notifications/") {
            cx.fail(ids::MRTR_NO_SERVER_REQUESTS, || format!("the server sent the request {}", clip(method, 100)));
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if notification.method() == "notifications/elicitation/complete" {
            self.elicitations.complete(cx, notification.params());
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        if response.error_code() == Some(code::URL_ELICITATION_REQUIRED) {
            for elicitation in items(&response.0["error"]["data"]["elicitations"]) {
                self.elicitations.judge(cx, elicitation, None);
            }
        }
        if !cx.revision.is_modern() || response.result_type() != Some("input_required") {
            return;
        }
        cx.pass(ids::MRTR_NO_SERVER_REQUESTS);
        let Some(requests) = response.0["result"]["inputRequests"].as_object() else { return };
        check_keys(cx);
        let capabilities = cx.conversation.client_capabilities(request);
        for asked in requests.values().map(Message) {
            if let Some((needed, declared)) = capability_for(asked.method(), cx.revision).zip(capabilities)
                && matches!(needed, "sampling" | "elicitation" | "roots")
            {
                cx.check(ids::MRTR_DECLARED_CAPABILITIES_ONLY, declares(declared, needed), || {
                    format!("{} needs `{needed}`, which the request did not declare", asked.method())
                });
            }
            self.judge(cx, asked, capabilities);
        }
    }

    fn response_to_invalid(&mut self, _: &mut Context<'_>, _: &Request, response: Message<'_>) {
        items(&response.0["error"]["data"]["elicitations"]).iter().for_each(|one| self.elicitations.remember(one));
    }
}

impl Input {
    fn judge(&mut self, cx: &mut Context<'_>, asked: Message<'_>, capabilities: Option<&Value>) {
        // A capability that is missing as a whole has been reported, so its parts are not.
        let declared = |name: &str| capabilities.map(|all| &all[name]).filter(|declared| declared.is_object());
        match asked.method() {
            _ if !cx.is_judged() => {}
            "elicitation/create" => self.elicitations.judge(cx, asked.params(), declared("elicitation")),
            "sampling/createMessage" => sampling::judge(cx, asked.params(), declared("sampling")),
            _ => {}
        }
    }
}

/// A parsed object hides a repeated key, so the bytes are read again.
fn check_keys(cx: &mut Context<'_>) {
    #[derive(Deserialize)]
    struct Response {
        result: Interim,
    }
    #[derive(Deserialize)]
    struct Interim {
        #[serde(rename = "inputRequests", deserialize_with = "repeated_key")]
        repeated: Option<String>,
    }
    if let Wire::Frame(frame) = &cx.event.wire
        && let Ok(Response { result: Interim { repeated } }) = serde_json::from_slice(frame.bytes())
    {
        cx.check(ids::MRTR_INPUT_KEYS_UNIQUE, repeated.is_none(), || {
            format!("inputRequests has the key `{}` twice", clip(&repeated.unwrap_or_default(), 100))
        });
    }
}

fn repeated_key<'de, D: Deserializer<'de>>(object: D) -> Result<Option<String>, D::Error> {
    struct Keys;
    impl<'de> Visitor<'de> for Keys {
        type Value = Option<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Option<String>, A::Error> {
            let (mut seen, mut repeated) = (HashSet::default(), None);
            while let Some((key, IgnoredAny)) = members.next_entry::<String, _>()? {
                repeated = repeated.or(seen.replace(key));
            }
            Ok(repeated)
        }
    }
    object.deserialize_map(Keys)
}
