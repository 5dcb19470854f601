//! A modern client says who it is, heeds a refused version, and keeps to what is shared.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, clip};
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, code, meta};
use mcp_proctor_scenarios::{Era, Message, Role, shapes};
use serde_json::Value;

use super::by_client;
use crate::judge::{Context, Request, Rule};

/// Requests that were already on their way, and one more try, are no insistence.
const REFUSALS_EXCUSED: u32 = 3;

#[derive(Default)]
pub struct Eras {
    /// The version that the server last refused and does not list, and how often in a row.
    refused: Option<(Value, u32)>,
}

impl Rule for Eras {
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        if cx.sender() == Role::Client && cx.revision.is_modern() && !cx.conversation.negotiated {
            let method = message.method();
            if shapes::method(cx.revision, method).is_none()
                && shapes::method(Era::Legacy.newest(), method).is_some()
                && !method.starts_with("tasks/")
            {
                // No sentence forbids a method that the revision lacks.
                let revision = cx.revision;
                cx.fail_at_most(Severity::Warning, ids::LIFECYCLE_BASE_PROTOCOL, || {
                    format!("{revision} has no {method}")
                });
            }
            let responds = message.result().or(message.error()).is_some();
            cx.check(ids::MRTR_NO_CLIENT_RESPONSES, !responds, || {
                format!("the client sent a response with the id {}", brief(message.id()))
            });
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !by_client(cx) || !cx.revision.is_modern() {
            return;
        }
        let (message, method) = (request.message(), request.method());
        // A request with no metadata at all is the shapes' finding.
        if let Some(version) = message.meta(meta::PROTOCOL_VERSION) {
            cx.check(ids::META_CLIENT_INFO_SENT, message.meta(meta::CLIENT_INFO).is_some(), || {
                format!("{} has no clientInfo", clip(method, 100))
            });
            if let Some((refused, times)) = &self.refused {
                let insists = refused == version && *times > REFUSALS_EXCUSED;
                cx.check(ids::VERSIONING_RETRIES_WITH_SUPPORTED_VERSION, !insists, || {
                    format!("it asks in {} again, which was refused time after time", brief(Some(version)))
                });
            }
        }
        if let Some(declared) =
            cx.conversation.declared(Role::Server, TASKS_CAPABILITY).filter(|_| method.starts_with("tasks/"))
        {
            cx.check(ids::VERSIONING_EXTENSION_NEEDS_BOTH_SIDES, declared, || {
                format!("{} belongs to an extension that the server does not declare", clip(method, 100))
            });
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(version) = request.message().meta(meta::PROTOCOL_VERSION) else { return };
        let supported = response.error().and_then(|error| error["data"]["supported"].as_array());
        let refuses = response.error_code() == Some(code::UNSUPPORTED_VERSION)
            && supported.is_some_and(|supported| !supported.contains(version));
        let times = self.refused.take().filter(|(refused, _)| refused == version).map_or(0, |(_, times)| times);
        self.refused = (refuses && cx.sender() == Role::Server).then(|| (version.clone(), times + 1));
    }
}
