//! Checks that parameters, results and error data have the members and types that their method and revision define.
//!
//! The definitions are data, in `scenarios/data/shapes`. This rule only picks the one that applies to a message.

use std::sync::Arc;

use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use crate::judge::rules::shape_checks::{check_error, check_params, check_result};
use crate::judge::{Context, Request, Rule};

const RESULT_IS_OBJECT: &str = "return an object as the result: {} if there is nothing to say";

pub struct Shapes;

impl Rule for Shapes {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        check_params(cx, request.message());
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        check_params(cx, notification);
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !cx.is_judged() {
            return;
        }
        match (response.result(), response.error()) {
            (Some(Value::Object(_)), None) => check_result(cx, request.method(), response.0),
            (Some(_), None) => check_result(&mut cx.helping(RESULT_IS_OBJECT), request.method(), response.0),
            (None, Some(_)) => check_error(cx, response),
            // `envelope.rs` reports a response with both or neither.
            _ => {}
        }
    }

    /// In a partial conversation, a result's request may be missing.
    fn stray_response(&mut self, cx: &mut Context<'_>, response: Message<'_>) {
        if cx.conversation.partial
            && cx.is_judged()
            && let Some(result) = response.result()
        {
            // With no method, only what all results have in common is checked.
            let method = guess_method(cx, result).unwrap_or_default();
            check_result(cx, method, response.0);
        }
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        check_error(cx, response);
        // What a wrong request is owed is unknown, but every result is an object.
        if response.error().is_none() && response.result().is_some_and(|result| !result.is_object()) {
            check_result(&mut cx.helping(RESULT_IS_OBJECT), request.method(), response.0);
        }
    }
}

/// Recognises the result of `initialize` or `server/discover` by its members.
fn guess_method(cx: &Context<'_>, result: &Value) -> Option<&'static str> {
    let has = |name: &str| result.get(name).is_some();
    if cx.sender() != Role::Server {
        None
    } else if cx.revision.is_modern() {
        has("supportedVersions").then_some("server/discover")
    } else {
        (has("protocolVersion") || has("serverInfo")).then_some("initialize")
    }
}
