//! The handshake, keeping to the agreed revision, pings, and the end of a process.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::code;
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Wire, shapes};

use crate::judge::rate_limit::is_throttling;
use crate::judge::{Context, Request, Rule};

/// More pings than this within a second serve no check of health.
const PINGS_A_SECOND: u32 = 20;

#[derive(Default)]
pub struct Lifecycle {
    /// For each side, when its current second began and how many pings it has sent since.
    pings: [(Duration, u32); 2],
}

impl Rule for Lifecycle {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match &event.wire {
            Wire::Lingered { after } if event.sender == Role::Client => {
                let message = || format!("it was still running {after:?} after its stdin closed");
                cx.against(Role::Server, None).fail(ids::STDIO_EXITS_WHEN_STDIN_CLOSES, message);
            }
            Wire::Closed(_) if cx.conversation.side(Role::Client).closed => cx.pass(ids::STDIO_EXITS_WHEN_STDIN_CLOSES),
            _ => {}
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        known_method(cx, request.method());
        // A side that pings once for each request goes at its peer's pace.
        let (_, of_peer) = &mut self.pings[cx.sender().peer() as usize];
        *of_peer = of_peer.saturating_sub(1);
        if request.method() == "ping" {
            let (since, count) = &mut self.pings[cx.sender() as usize];
            if cx.event.at.saturating_sub(*since) > Duration::from_secs(1) {
                (*since, *count) = (cx.event.at, 0);
            }
            *count += 1;
            // A recording without times puts everything at zero.
            let holds = *count <= PINGS_A_SECOND || cx.event.at.is_zero();
            cx.check(ids::PING_NOT_EXCESSIVE, holds, || {
                format!("more than {PINGS_A_SECOND} pings came within a second")
            });
        } else if cx.sender() == Role::Server && !cx.conversation.initialized && !cx.conversation.partial {
            let message = || format!("{} came before notifications/initialized", request.method());
            cx.fail(ids::LIFECYCLE_SERVER_WAITS_FOR_INITIALIZED, message);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        known_method(cx, notification.method());
        if notification.method() == "notifications/initialized" {
            cx.against(Role::Server, None).pass(ids::LIFECYCLE_SERVER_WAITS_FOR_INITIALIZED);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        match request.method() {
            "initialize" => agreed_version(cx, request, response),
            "ping" => pong(cx, response),
            _ => {}
        }
    }
}

/// A method of the protocol is sent only by the side that it is for, and only in a revision that has it.
fn known_method(cx: &mut Context<'_>, name: &str) {
    if !cx.is_judged() {
        return;
    }
    let (sender, revision) = (cx.sender(), cx.revision);
    match shapes::method(revision, name) {
        Some(method) => {
            let allowed = if sender == Role::Client { method.from_client } else { method.from_server };
            cx.check(ids::LIFECYCLE_BASE_PROTOCOL, allowed, || format!("{name} is not for a {sender} to send"));
            cx.pass(ids::LIFECYCLE_NEGOTIATED_VERSION_RESPECTED);
        }
        None if cx.conversation.negotiated => {
            let same_era = revision.era().revisions().find(|other| shapes::method(*other, name).is_some());
            if let Some(other) = same_era {
                cx.fail(ids::LIFECYCLE_NEGOTIATED_VERSION_RESPECTED, || {
                    format!("{name} is in {other}, not in {revision}")
                });
            }
        }
        None => {}
    }
}

/// An echo is judged by the scenario that knows its offer to be nonsense. A later date may be a real revision.
fn agreed_version(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let Some(answer) = response.result().and_then(|result| result["protocolVersion"].as_str()) else { return };
    if request.params()["protocolVersion"] == answer {
        return;
    }
    let is_date = answer.len() == 10
        && answer.split('-').map(|part| part.parse::<u16>().map(|_| part.len())).eq([4, 2, 2].map(Ok));
    let may_be_newer = is_date && Revision::ALL.iter().all(|known| known.as_str() < answer);
    let requirement = ids::LIFECYCLE_UNSUPPORTED_VERSION_COUNTERED;
    match Revision::named(answer) {
        Some(revision) if revision.is_modern() => {
            cx.fail_at_most(Severity::Warning, requirement, || format!("it offers {revision}, which has no handshake"));
        }
        None if !may_be_newer && answer != Revision::PRERELEASE => {
            cx.fail(requirement, || format!("it offers {}, which is no revision", brief(Some(&answer.into()))));
        }
        _ => {}
    }
}

fn pong(cx: &mut Context<'_>, response: Message<'_>) {
    match response.result().and_then(|result| result.as_object()) {
        Some(result) => {
            // Every result may have these two, the second from a server that also speaks the modern era.
            let extra = result.keys().find(|name| !matches!(name.as_str(), "_meta" | "resultType"));
            cx.check(ids::PING_ANSWERED, extra.is_none(), || {
                format!("the result is not empty: {}", brief(response.result()))
            });
        }
        None if response.error().is_some()
            && !is_throttling(response)
            && !cx.conversation.unsettled
            && (cx.conversation.initialized || cx.sender() == Role::Client) =>
        {
            let refused_by_transport =
                cx.exchange().and_then(|exchange| exchange.status()).is_some_and(|status| status >= 400);
            if !refused_by_transport || response.error_code() == Some(code::METHOD_NOT_FOUND) {
                cx.fail(ids::PING_ANSWERED, || format!("ping got the error {}", brief(response.error())));
            }
        }
        None => {}
    }
}
