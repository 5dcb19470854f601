//! The members that JSON-RPC gives each kind of message.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, is_integer};
use mcp_proctor_scenarios::wire::Kind;
use mcp_proctor_scenarios::{Message, shapes};
use serde_json::Value;

use crate::judge::{Context, Rule};

pub struct Envelope;

impl Rule for Envelope {
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        let (kind, version) = (message.kind(), message.0.get("jsonrpc"));
        // An object with no trace of JSON-RPC is the framing rule's finding.
        if !cx.is_judged() || (kind == Kind::Other && version.is_none()) {
            return;
        }
        let method = message.0.get("method");
        let problem = match kind {
            _ if version.is_none_or(|version| version != "2.0") => {
                Some(format!("jsonrpc: expected \"2.0\", found {}", brief(version)))
            }
            Kind::Other => Some("the object is not a request, a notification or a response".to_owned()),
            Kind::Response => None,
            _ if !method.is_some_and(Value::is_string) => {
                Some(format!("method: expected a string, found {}", brief(method)))
            }
            _ => None,
        };
        cx.check(ids::JSONRPC_ENVELOPE, problem.is_none(), || problem.unwrap_or_default());
        match kind {
            Kind::Request => request(cx, message),
            Kind::Notification => notification(cx, message),
            Kind::Response => response(cx, message),
            Kind::Other => {}
        }
    }
}

fn request(cx: &mut Context<'_>, message: Message<'_>) {
    if shapes::method(cx.revision, message.method()).is_some_and(|method| !method.is_request) {
        return cx.fail(ids::JSONRPC_NOTIFICATION_HAS_NO_ID, || {
            format!("{} has the id {}", message.method(), brief(message.id()))
        });
    }
    cx.check(ids::JSONRPC_REQUEST_ID_TYPE, message.id().is_some_and(|id| id.is_string() || is_integer(id)), || {
        format!("id: expected a string or an integer, found {}", brief(message.id()))
    });
}

fn notification(cx: &mut Context<'_>, message: Message<'_>) {
    if shapes::method(cx.revision, message.method()).is_some_and(|method| method.is_request) {
        cx.fail(ids::JSONRPC_REQUEST_ID_TYPE, || format!("the request {} has no id", message.method()));
    } else {
        cx.pass(ids::JSONRPC_NOTIFICATION_HAS_NO_ID);
    }
}

fn response(cx: &mut Context<'_>, message: Message<'_>) {
    let (result, error) = (message.result(), message.error());
    let one = cx.check(ids::JSONRPC_RESULT_XOR_ERROR, result.is_some() != error.is_some(), || match result {
        Some(_) => "the response has both `result` and `error`".into(),
        None => "the response has neither `result` nor `error`".into(),
    });
    let Some(error) = error.filter(|_| one) else { return };
    let problem = match (error.get("code"), error.get("message")) {
        _ if !error.is_object() => Some(format!("error: expected an object, found {}", brief(Some(error)))),
        (code, _) if !code.is_some_and(is_integer) => {
            Some(format!("error.code: expected an integer, found {}", brief(code)))
        }
        (_, Some(Value::String(_))) => None,
        (_, text) => Some(format!("error.message: expected a string, found {}", brief(text))),
    };
    cx.check(ids::JSONRPC_ERROR_OBJECT, problem.is_none(), || problem.unwrap_or_default());
}
