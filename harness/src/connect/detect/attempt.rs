//! One connection of the detection: its opening request, and what the answer shows.

use std::time::Duration;

use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::{Cause, Listing, code, declares, is_unrelated_to_request, meta};
use mcp_proctor_scenarios::{Era, Role};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Handshake;
use crate::connect::session::{Call, CallId, Draft, End, Session};
use crate::judge::Spot;

/// How long a fast server gets for an answer that it may never give.
pub const GRACE: Duration = Duration::from_millis(400);

pub struct SentOpenings {
    pub opening: CallId,
    pub follow_up: Option<CallId>,
}

pub async fn send_openings(session: &mut Session, follow_up_after: Duration) -> SentOpenings {
    // The attempt goes on, so that the rules can judge a stream that names no endpoint.
    if let Err(why) = session.connect().await {
        session.abandon(why);
    }
    let began = Instant::now();
    let timeout = session.reply_timeout();
    let request = session.opening();
    let opening = session.start(request);
    if session.wait(opening, follow_up_after.min(timeout / 2)).await || session.lost().is_some() {
        return SentOpenings { opening, follow_up: None };
    }
    let request = session.request(if session.revision().is_modern() { "initialize" } else { "server/discover" }, None);
    let follow_up = session.start(request);
    let either_ended = |session: &Session| session.call(opening).end.is_some() || session.call(follow_up).end.is_some();
    if session.until(timeout.saturating_sub(began.elapsed()), either_ended).await {
        // Only the other era's result shows that the opening was ignored. HTTP keeps no order, so there nothing does.
        let seems_ignored = session.call(follow_up).result().is_some() && !session.transport().is_http();
        let last_chance = if seems_ignored { session.paced(GRACE) } else { session.timeouts().reply };
        session.wait(opening, last_chance).await;
    }
    SentOpenings { opening, follow_up: Some(follow_up) }
}

/// One connection, and what its opening request got.
pub struct Attempt {
    pub session: Session,
    pub opening: Call,
    /// The other era's opening, if it had to be sent.
    pub follow_up: Option<Call>,
}

impl Attempt {
    pub fn handshake(&self) -> Option<Handshake> {
        let revision = self.session.revision();
        let result = self.opening.result().cloned();
        if !revision.is_modern() {
            return Some(Handshake { revision, result: result? });
        }
        // A legacy server may answer any method with an empty result.
        let is_discovery = |result: &Value| {
            ["supportedVersions", "resultType", "ttlMs"].iter().any(|member| result.get(member).is_some())
        };
        if let Some(result) = result.filter(is_discovery) {
            return Some(Handshake { revision, result });
        }
        let has_modern_code =
            matches!(self.opening.error_code(), Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY));
        let is_modern = has_modern_code || names_modern_as_supported(&self.opening);
        is_modern.then_some(Handshake { revision, result: Value::Null })
    }

    /// Whether a request in a revision that does not exist gets the error that only a modern server gives.
    pub async fn refuses_unknown_revision_as_modern(&mut self) -> bool {
        let params = json!({"_meta": {meta::PROTOCOL_VERSION: "1900-01-01"}});
        let request = self.session.request("tools/list", params.as_object().cloned());
        let id = self.session.start(Draft { deliberate: true, ..request });
        // Over HTTP some answer always comes, so waiting for it costs nothing.
        let is_http = self.session.transport().is_http();
        self.session.wait(id, if is_http { self.session.reply_timeout() } else { self.session.paced(GRACE) }).await;
        names_modern_as_supported(&self.session.take(id))
    }

    /// Whether discovery names the revisions that the server speaks, and leaves out the one that it was asked in.
    pub fn lists_only_other_revisions(&self) -> bool {
        let listed = self.opening.result().map_or(&[][..], |result| items(&result["supportedVersions"]));
        let is_other = |name: &Value| name.as_str().is_some_and(|name| name != self.session.revision().as_str());
        !listed.is_empty() && listed.iter().all(is_other)
    }

    /// Whether a declared list is served with a modern result.
    pub async fn serves_modern_list(&mut self) -> bool {
        let is_declared = |listing: &Listing| declares(self.session.server_capabilities(), listing.capability());
        let Some(listing) = Listing::ALL.into_iter().find(is_declared) else { return false };
        let request = self.session.request(listing.method(), None);
        let call = self.session.ask_within(request, self.session.reply_timeout()).await;
        call.result().is_some_and(|result| result.get("resultType").is_some())
    }

    /// The opening request and what came back, with the error marked, or else the method.
    pub fn evidence(&self) -> Vec<Line> {
        let error = self.opening.reply().and_then(|reply| reply.error());
        let method = format!(r#""method":"{}""#, self.opening.draft.method());
        self.opening.traffic().marked(Role::Server, &error.map_or(Spot::Text(&method), Spot::Value)).lines
    }

    pub fn other_offers_may_work(&self) -> bool {
        match &self.opening.end {
            None => self.follow_up.as_ref().is_some_and(|call| call.reply().is_some()),
            Some(End::Limit(_)) => false,
            Some(End::Lost(why)) => why.cause != Cause::CannotConnect,
            Some(_) => !self.opening.status().is_some_and(is_unrelated_to_request),
        }
    }

    /// Why the opening came to nothing, for someone who may have given the wrong target.
    pub fn failure(&self) -> String {
        let call = &self.opening;
        let method = call.draft.method();
        let header = |name| call.header(name).unwrap_or("nothing");
        match (&call.end, call.status()) {
            (Some(End::Lost(why)), _) if self.session.transport().is_http() => why.to_string(),
            (Some(End::Lost(why)), _) => format!("the server did not start: {why}"),
            (Some(End::Limit(why)), _) => why.clone(),
            (_, Some(401 | 403)) if self.session.sends_authorization() => {
                format!("the server refused the credentials that were given: {method} got {}", call.trouble())
            }
            (_, Some(401 | 403)) => format!("the server wants credentials: {method} got {}", call.trouble()),
            (_, Some(300..=399)) => format!("{}: the URL redirects to {}", call.trouble(), header("location")),
            (_, Some(429 | 500..)) => format!("the server is not available: {}", call.summary()),
            (Some(End::NoReply), Some(status)) => format!(
                "the URL does not serve MCP: {method} got HTTP {status} with {} and no JSON-RPC response",
                header("content-type")
            ),
            (None, _) => {
                let silence = format!("the server did not answer {method} within {:?}", self.session.timeouts().start);
                match self.session.process() {
                    Some(process) => process.with_tail(&silence),
                    None => silence,
                }
            }
            _ => format!("the server refused {method}: {}", call.trouble()),
        }
    }
}

/// Whether a call was refused for its revision, by a server that lists the modern one among those that it supports.
fn names_modern_as_supported(call: &Call) -> bool {
    let Some(error) = call.reply().and_then(|reply| reply.error()) else { return false };
    let supported = items(&error["data"]["supported"]);
    call.error_code() == Some(code::UNSUPPORTED_VERSION)
        && supported.iter().any(|name| name == Era::Modern.newest().as_str())
}
