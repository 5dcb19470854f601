//! Parameters, results and error data have the shapes of their method and revision.

use std::sync::Arc;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::shapes::{self, Part};

use crate::judge::{Context, Request, Rule};

pub struct Shapes;

impl Rule for Shapes {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        params(cx, request.message());
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        params(cx, notification);
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        match (response.result(), response.error()) {
            _ if !cx.is_judged() => {}
            (Some(result), None) => shapes::check(cx.revision, request.method(), Part::Result, Some(result), cx),
            (None, Some(error)) => shapes::check_error(cx.revision, error, cx),
            _ => {}
        }
    }

    /// In a fragment the request may be missing. An opening's result is known by its members, and any other by none.
    fn stray_response(&mut self, cx: &mut Context<'_>, response: Message<'_>) {
        let Some(result) = response.result().filter(|_| cx.conversation.partial && cx.is_judged()) else { return };
        let has = |name: &str| cx.sender() == mcp_proctor_scenarios::Role::Server && result.get(name).is_some();
        let method = match cx.revision.is_modern() {
            true if has("supportedVersions") => "server/discover",
            false if has("protocolVersion") || has("serverInfo") => "initialize",
            _ => "",
        };
        shapes::check(cx.revision, method, Part::Result, Some(result), cx);
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, _: &Request, response: Message<'_>) {
        if let Some(error) = response.error() {
            shapes::check_error(cx.revision, error, cx);
        }
    }
}

fn params(cx: &mut Context<'_>, message: Message<'_>) {
    if cx.is_judged() {
        shapes::check(cx.revision, message.method(), Part::Params, message.0.get("params"), cx);
    }
}
