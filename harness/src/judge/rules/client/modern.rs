//! Checks the basics of a modern client: it names itself, sends nothing that belongs to the legacy era, gives up a
//! revision that the server refuses, and uses no extension that the server lacks.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, code, meta};
use mcp_proctor_scenarios::{Era, Message, Role, shapes};
use serde_json::Value;

use super::is_from_judged_client;
use crate::judge::rules::support::short;
use crate::judge::{Context, Request, Rule, Spot};

/// A client may be refused this often before it is blamed, as some requests were already on their way.
const TOLERATED_REFUSALS: u32 = 3;

#[derive(Default)]
pub struct ModernClient {
    /// Set while the server's latest responses all refuse the same revision.
    refused: Option<RefusedVersion>,
}

struct RefusedVersion {
    version: Value,
    times_in_a_row: u32,
}

impl Rule for ModernClient {
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        let revision = cx.revision;
        if cx.sender() != Role::Client || !revision.is_modern() || cx.conversation.negotiated {
            return;
        }
        let method = message.method();
        // The methods of tasks live on in an extension.
        let is_legacy_method = shapes::method(revision, method).is_none()
            && shapes::method(Era::Legacy.newest(), method).is_some()
            && !method.starts_with("tasks/");
        if is_legacy_method {
            // The specification does not expressly forbid a method that the revision lacks.
            cx.at(method).fail_at_most(Severity::Warning, ids::LIFECYCLE_BASE_PROTOCOL, || {
                format!("{revision} has no {method}")
            });
        }
        // It passes in `retries.rs`, once the client has been asked something.
        if let Some(answer) = message.result().or(message.error()) {
            cx.at(answer).fail(ids::MRTR_NO_CLIENT_RESPONSES, || {
                format!("the client sent a response with the id {}", brief(message.id()))
            });
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !is_from_judged_client(cx) || !cx.revision.is_modern() {
            return;
        }
        let method = request.method();
        // The shapes report a request with no `_meta` at all.
        if let Some(version) = request.message().meta(meta::PROTOCOL_VERSION) {
            cx.at(Spot::Below(request.params(), "/_meta")).check(
                ids::META_CLIENT_INFO_SENT,
                request.message().meta(meta::CLIENT_INFO).is_some(),
                || format!("{} has no clientInfo", short(method)),
            );
            if let Some(refused) = &self.refused
                && refused.version == *version
                && refused.times_in_a_row > TOLERATED_REFUSALS
            {
                cx.at(version).fail(ids::VERSIONING_RETRIES_WITH_SUPPORTED_VERSION, || {
                    format!("the client still uses {}, which the server has refused repeatedly", brief(Some(version)))
                });
            }
        }
        if method.starts_with("tasks/")
            && let Some(is_declared) = cx.conversation.declared(Role::Server, TASKS_CAPABILITY)
        {
            cx.at(method).check(ids::VERSIONING_EXTENSION_NEEDS_BOTH_SIDES, is_declared, || {
                format!("{} belongs to an extension that the server does not declare", short(method))
            });
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(version) = request.message().meta(meta::PROTOCOL_VERSION) else { return };
        let earlier = self.refused.take();
        if cx.sender() == Role::Server && refuses_version(response, version) {
            let times_before = match earlier {
                Some(earlier) if earlier.version == *version => earlier.times_in_a_row,
                _ => 0,
            };
            self.refused = Some(RefusedVersion { version: version.clone(), times_in_a_row: times_before + 1 });
        }
    }
}

/// Whether a response refuses the revision, and leaves it out of those that it lists as supported.
fn refuses_version(response: Message<'_>, version: &Value) -> bool {
    response.error_code() == Some(code::UNSUPPORTED_VERSION)
        && response.0["error"]["data"]["supported"].as_array().is_some_and(|supported| !supported.contains(version))
}
