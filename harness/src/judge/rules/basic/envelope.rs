//! Checks the members that JSON-RPC gives each kind of message: `jsonrpc`, `method`, `id`, `result` and `error`.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, is_integer};
use mcp_proctor_scenarios::wire::Kind;
use mcp_proctor_scenarios::{Message, shapes};
use serde_json::Value;

use crate::judge::{Context, Rule, Spot};

pub struct Envelope;

impl Rule for Envelope {
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        if !cx.is_judged() {
            return;
        }
        let kind = message.kind();
        // `framing.rs` reports an object with no trace of JSON-RPC.
        if kind == Kind::Other && message.0.get("jsonrpc").is_none() {
            return;
        }
        match envelope_problem(message, kind) {
            None => cx.pass(ids::JSONRPC_ENVELOPE),
            Some((pointer, problem)) => cx.at(Spot::Below(message.0, pointer)).fail(ids::JSONRPC_ENVELOPE, || problem),
        }
        match kind {
            Kind::Request => check_request(cx, message),
            Kind::Notification => check_notification(cx, message),
            Kind::Response => check_response(cx, message),
            Kind::Other => {}
        }
    }
}

/// Where the problem is, as a JSON pointer, and what it is.
type Problem = (&'static str, String);

fn envelope_problem(message: Message<'_>, kind: Kind) -> Option<Problem> {
    let version = message.0.get("jsonrpc");
    if version.is_none_or(|version| version != "2.0") {
        return Some(("/jsonrpc", format!("jsonrpc: expected \"2.0\", found {}", brief(version))));
    }
    match kind {
        Kind::Request | Kind::Notification => match message.0.get("method") {
            Some(Value::String(_)) => None,
            method => Some(("/method", format!("method: expected a string, found {}", brief(method)))),
        },
        Kind::Response => None,
        Kind::Other => Some(("", "the object is not a request, a notification or a response".to_owned())),
    }
}

fn check_request(cx: &mut Context<'_>, request: Message<'_>) {
    let id = request.id();
    let mut cx = cx.at(Spot::Below(request.0, "/id"));
    let is_notification_method = shapes::method(cx.revision, request.method()).is_some_and(|method| !method.is_request);
    if is_notification_method {
        cx.fail(ids::JSONRPC_NOTIFICATION_HAS_NO_ID, || format!("{} has the id {}", request.method(), brief(id)));
    } else {
        cx.check(ids::JSONRPC_REQUEST_ID_TYPE, id.is_some_and(|id| id.is_string() || is_integer(id)), || {
            format!("id: expected a string or an integer, found {}", brief(id))
        });
    }
}

fn check_notification(cx: &mut Context<'_>, notification: Message<'_>) {
    let is_request_method = shapes::method(cx.revision, notification.method()).is_some_and(|method| method.is_request);
    if is_request_method {
        let message = || format!("the request {} has no id", notification.method());
        cx.at(notification).fail(ids::JSONRPC_REQUEST_ID_TYPE, message);
    } else {
        cx.pass(ids::JSONRPC_NOTIFICATION_HAS_NO_ID);
    }
}

fn check_response(cx: &mut Context<'_>, response: Message<'_>) {
    let exactly_one = ids::JSONRPC_RESULT_XOR_ERROR;
    match (response.result(), response.error()) {
        (Some(result), Some(error)) => {
            let unused = if error.is_null() { error } else { result };
            cx.at(unused).fail(exactly_one, || "the response has both `result` and `error`".into());
        }
        (None, None) => cx
            .at(response)
            .helping("send `\"result\":{}` if there is nothing to return")
            .fail(exactly_one, || "the response has neither `result` nor `error`".into()),
        (Some(_), None) => cx.pass(exactly_one),
        (None, Some(error)) => {
            cx.pass(exactly_one);
            match error_problem(error) {
                None => cx.pass(ids::JSONRPC_ERROR_OBJECT),
                Some((pointer, problem)) => {
                    cx.at(Spot::Below(error, pointer)).fail(ids::JSONRPC_ERROR_OBJECT, || problem)
                }
            }
        }
    }
}

fn error_problem(error: &Value) -> Option<Problem> {
    if !error.is_object() {
        Some(("", format!("error: expected an object, found {}", brief(Some(error)))))
    } else if !is_integer(&error["code"]) {
        Some(("/code", format!("error.code: expected an integer, found {}", brief(error.get("code")))))
    } else if !error["message"].is_string() {
        Some(("/message", format!("error.message: expected a string, found {}", brief(error.get("message")))))
    } else {
        None
    }
}
