//! Finds out which eras a server speaks, with lifecycle requests alone.
//!
//! Each era is tried on a connection of its own, because a server that speaks both may lock to the first that it sees.
//! Some servers ignore the other era's opening request. So if an opening goes unanswered for a while, the other era's
//! follows it: a result for that shows that the first was ignored, and spares us the timeout.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::catalogue::{Tag, ids};
use mcp_proctor_scenarios::wire::{Cause, code, is_unrelated_to_request, meta, server_identity};
use mcp_proctor_scenarios::{Era, Revision, Revisions, Role, Transport};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::Error;
use crate::connect::Connector;
use crate::connect::session::{Call, CallId, Draft, End, Interrupt, Pace, Session, SessionConfig};
use crate::judge::{Judge, Ledger, rules};

/// How long `initialize` may go unanswered before `server/discover` follows it.
const FIRST_FOLLOW_UP: Duration = Duration::from_secs(3);
/// How long a fast server gets for an answer that it may never give.
const GRACE: Duration = Duration::from_millis(400);
/// How long closing a connection may take after an interrupt.
const CLOSING_AFTER_INTERRUPT: Duration = Duration::from_secs(5);

/// A server's answer to the opening request of one revision.
#[derive(Clone, Debug)]
pub struct Handshake {
    pub revision: Revision,
    /// The result of `initialize` or `server/discover`. It is `null` for a modern server that refuses discovery.
    pub result: Value,
}

impl Handshake {
    /// The server's name and version.
    pub fn identity(&self) -> Option<String> {
        server_identity(&self.result)
    }
}

#[derive(Default)]
pub struct Detection {
    pub legacy: Option<Handshake>,
    pub modern: Option<Handshake>,
    /// The rules' verdicts on these conversations.
    pub ledger: Ledger,
    /// Why neither era is spoken, in words for the user.
    pub failure: Option<String>,
    /// The process did not exit when its stdin closed, so later ones need not be waited for.
    pub lingers: bool,
    /// The server exited, or stopped answering, when it got `server/discover`.
    pub dies_on_discover: bool,
    /// How fast the server has answered.
    pub pace: Arc<Pace>,
}

impl Detection {
    pub fn handshake(&self, era: Era) -> Option<&Handshake> {
        if era == Era::Modern { self.modern.as_ref() } else { self.legacy.as_ref() }
    }
}

/// If `thorough`, a server that refuses discovery is asked for one list, in case it is modern and only lacks that.
pub async fn detect(connector: &mut Connector, thorough: bool) -> Detection {
    let mut detection = Detection::default();
    Detector::new(&mut detection, &Interrupt::default()).detect(connector, thorough).await;
    detection
}

/// Offers one legacy revision, and returns what the server agreed to, if anything.
pub async fn offer(connector: &Connector, revision: Revision, detection: &mut Detection) -> Option<Handshake> {
    Detector::new(detection, &Interrupt::default()).offer(connector, revision).await
}

/// The handshake in each `wanted` revision that is spoken or, by default, in the newest of each era.
pub async fn choose_revisions(
    wanted: Option<Revisions>,
    connector: &Connector,
    detection: &mut Detection,
) -> Vec<Handshake> {
    Detector::new(detection, &Interrupt::default()).choose_revisions(connector, wanted).await
}

/// Does the work of the three functions above, and stops early if its interrupt is raised.
pub struct Detector<'a> {
    found: &'a mut Detection,
    interrupt: &'a Interrupt,
}

/// Why detection found nothing.
enum NotFound {
    Failed(String),
    Interrupted,
}

impl From<Error> for NotFound {
    fn from(error: Error) -> NotFound {
        NotFound::Failed(error.to_string())
    }
}

/// What the first connection, which offers the newest legacy revision, has shown.
struct FirstContact {
    /// The revision in which it was judged.
    revision: Revision,
    ledger: Ledger,
    /// The time from launch to the end of the attempt.
    took: Duration,
    /// The error with which the server refused `initialize`.
    refusal: Option<Value>,
    status: Option<u16>,
    has_heard_json_rpc: bool,
    other_offers_may_work: bool,
    failure: String,
}

impl<'a> Detector<'a> {
    pub fn new(found: &'a mut Detection, interrupt: &'a Interrupt) -> Detector<'a> {
        Detector { found, interrupt }
    }

    pub async fn detect(&mut self, connector: &mut Connector, thorough: bool) {
        if let Err(NotFound::Failed(failure)) = self.try_both_eras(connector, thorough).await {
            self.found.failure = Some(match connector.server_exit().await {
                Some(exit) => format!("{failure}\n{exit}"),
                None => failure,
            });
        }
    }

    pub async fn choose_revisions(&mut self, connector: &Connector, wanted: Option<Revisions>) -> Vec<Handshake> {
        let newest: Vec<_> = self.found.legacy.iter().chain(&self.found.modern).cloned().collect();
        let Some(wanted) = wanted else { return newest };
        let mut handshakes = Vec::new();
        for revision in wanted.iter() {
            let handshake = match self.found.handshake(revision.era()).cloned() {
                Some(newest) if revision < newest.revision => self.offer(connector, revision).await,
                newest => newest,
            };
            handshakes.extend(handshake.filter(|handshake| handshake.revision == revision));
        }
        if handshakes.is_empty() && self.found.failure.is_none() && !self.interrupt.is_raised() {
            let spoken: Vec<_> = newest.iter().map(|handshake| handshake.revision.as_str()).collect();
            self.found.failure =
                Some(format!("the server does not speak {wanted}; it offers {}", spoken.join(" and ")));
        }
        handshakes
    }

    async fn offer(&mut self, connector: &Connector, revision: Revision) -> Option<Handshake> {
        let attempt = self.attempt(connector, revision, Duration::MAX).await.ok()?;
        let handshake = attempt.handshake();
        let agreed = handshake.as_ref().map_or(revision, |handshake| handshake.revision);
        let ledger = self.close(attempt, agreed, false).await;
        self.found.ledger.absorb(ledger);
        handshake
    }

    async fn try_both_eras(&mut self, connector: &mut Connector, thorough: bool) -> Result<(), NotFound> {
        let first = self.try_legacy(connector).await?;
        if self.found.legacy.is_some() || first.other_offers_may_work {
            self.try_modern(connector, &first, thorough).await?;
        }
        if self.found.legacy.is_none() && self.found.modern.is_none() {
            return self.try_older_ways(connector, first).await;
        }
        if let (None, Some(refusal)) = (&self.found.legacy, &first.refusal) {
            let modern = Era::Modern.newest();
            let names_modern = refusal.to_string().contains(modern.as_str());
            let problem = (!names_modern).then(|| format!("initialize got {refusal}"));
            let id = ids::VERSIONING_INITIALIZE_ERROR_NAMES_VERSIONS;
            self.found.ledger.verdict(id, Role::Server, modern, connector.transport, problem);
        }
        self.found.ledger.absorb(first.ledger);
        Ok(())
    }

    async fn try_legacy(&mut self, connector: &Connector) -> Result<FirstContact, NotFound> {
        let began = Instant::now();
        let attempt = self.attempt(connector, Era::Legacy.newest(), FIRST_FOLLOW_UP).await?;
        self.found.legacy = attempt.handshake();
        let refusal = attempt.opening.reply().and_then(|reply| reply.error().cloned());
        let other_offers_may_work = attempt.other_offers_may_work();
        let revision = match &self.found.legacy {
            Some(handshake) => handshake.revision,
            None if refusal.is_some() || other_offers_may_work => Era::Modern.newest(),
            None => Era::Legacy.newest(),
        };
        let first = FirstContact {
            revision,
            took: began.elapsed(),
            refusal,
            status: attempt.opening.status(),
            has_heard_json_rpc: attempt.session.has_heard_json_rpc(),
            other_offers_may_work,
            failure: attempt.failure(),
            ledger: self.close(attempt, revision, self.found.legacy.is_some()).await,
        };
        self.found.lingers =
            first.ledger.findings.iter().any(|finding| finding.requirement == ids::STDIO_EXITS_WHEN_STDIN_CLOSES);
        Ok(first)
    }

    async fn try_modern(
        &mut self,
        connector: &Connector,
        first: &FirstContact,
        thorough: bool,
    ) -> Result<(), NotFound> {
        let modern = Era::Modern.newest();
        let mut attempt = self.attempt(connector, modern, first.took * 3 / 2 + GRACE).await?;
        self.found.modern = attempt.handshake();
        if self.found.modern.is_none()
            && thorough
            && attempt.opening.reply().is_some()
            && self.interrupt.stops(attempt.refuses_unknown_revision_as_modern()).await == Some(true)
        {
            self.found.modern = Some(Handshake { revision: modern, result: Value::Null });
        }
        let survived = !matches!(attempt.opening.end, None | Some(End::Lost(_)));
        let ignored_follow_up = attempt.follow_up.as_ref().is_some_and(|call| call.reply().is_none());
        self.found.dies_on_discover = !survived && (attempt.session.lost().is_some() || ignored_follow_up);
        let problem = (!survived).then(|| format!("server/discover got {}", attempt.opening.trouble()));

        let revision = if self.found.modern.is_some() { modern } else { first.revision };
        let ledger = self.close(attempt, revision, false).await;
        if survived {
            self.found.ledger.absorb(ledger);
        }
        if let (Some(legacy), None) = (&self.found.legacy, &self.found.modern) {
            let id = ids::VERSIONING_LEGACY_SURVIVES_DISCOVER;
            self.found.ledger.verdict(id, Role::Server, legacy.revision, connector.transport, problem);
        }
        Ok(())
    }

    /// For a server that speaks the newest revision of neither era: tries the older revisions, and then HTTP+SSE.
    async fn try_older_ways(&mut self, connector: &mut Connector, first: FirstContact) -> Result<(), NotFound> {
        // The era is unknown, so only what is wrong in every era can stand, and only if this is an MCP server.
        self.found.ledger = Ledger::default();
        self.found.ledger.limits = first.ledger.limits;
        for finding in first.ledger.findings {
            if first.has_heard_json_rpc && finding.has_tag(Tag::Framing) {
                self.found.ledger.add(finding);
            }
        }
        if first.refusal.is_some() && first.other_offers_may_work {
            for older in Era::Legacy.revisions().rev().skip(1) {
                self.found.legacy = self.offer(connector, older).await;
                if self.found.legacy.is_some() {
                    return Ok(());
                }
            }
        }
        if connector.transport == Transport::Http && matches!(first.status, Some(400 | 404 | 405)) {
            connector.transport = Transport::Sse;
            self.found.legacy = self.offer(connector, Era::Legacy.newest()).await;
            if self.found.legacy.is_some() {
                return Ok(());
            }
            connector.transport = Transport::Http;
            // A 400 may come from Streamable HTTP, whose GET stream owes no `endpoint` event.
            if first.status == Some(400) {
                self.found.ledger.retain(|finding| finding.transport != Transport::Sse);
            }
        }
        Err(if self.interrupt.is_raised() { NotFound::Interrupted } else { NotFound::Failed(first.failure) })
    }

    /// Opens a connection and sends the opening of `revision`. The other era's follows after `follow_up_after`.
    async fn attempt(
        &self,
        connector: &Connector,
        revision: Revision,
        follow_up_after: Duration,
    ) -> Result<Attempt, NotFound> {
        if self.interrupt.is_raised() {
            return Err(NotFound::Interrupted);
        }
        let judge = Some(Judge::of_server(rules::all(), connector.transport));
        let config = SessionConfig { judge, pace: self.found.pace.clone(), ..SessionConfig::default() };
        let mut session = Session::with_config(connector, revision, config)?;
        let Some(sent) = self.interrupt.stops(send_openings(&mut session, follow_up_after)).await else {
            session.cancel_all();
            self.interrupt.stops_after(CLOSING_AFTER_INTERRUPT, session.close(false)).await;
            return Err(NotFound::Interrupted);
        };
        let follow_up = sent.follow_up.map(|id| session.take(id));
        Ok(Attempt { opening: session.take(sent.opening), follow_up, session })
    }

    /// Ends an attempt's connection, and returns the verdicts on it in `revision`.
    async fn close(&self, attempt: Attempt, revision: Revision, judge_exit: bool) -> Ledger {
        let mut session = attempt.session;
        session.judge_in(revision);
        if session.handshake().is_some() && attempt.follow_up.is_none() {
            self.interrupt.stops(session.complete_handshake(false)).await;
        }
        self.interrupt.stops_after(CLOSING_AFTER_INTERRUPT, session.close(judge_exit)).await;
        session.stop_judging()
    }
}

struct SentOpenings {
    opening: CallId,
    follow_up: Option<CallId>,
}

async fn send_openings(session: &mut Session, follow_up_after: Duration) -> SentOpenings {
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
struct Attempt {
    session: Session,
    opening: Call,
    /// The other era's opening, if it had to be sent.
    follow_up: Option<Call>,
}

impl Attempt {
    fn handshake(&self) -> Option<Handshake> {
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
    async fn refuses_unknown_revision_as_modern(&mut self) -> bool {
        let params = json!({"_meta": {meta::PROTOCOL_VERSION: "1900-01-01"}});
        let request = self.session.request("tools/list", params.as_object().cloned());
        let id = self.session.start(Draft { deliberate: true, ..request });
        self.session.wait(id, self.session.paced(GRACE)).await;
        names_modern_as_supported(&self.session.take(id))
    }

    fn other_offers_may_work(&self) -> bool {
        match &self.opening.end {
            None => self.follow_up.as_ref().is_some_and(|call| call.reply().is_some()),
            Some(End::Limit(_)) => false,
            Some(End::Lost(why)) => why.cause != Cause::CannotConnect,
            Some(_) => !self.opening.status().is_some_and(is_unrelated_to_request),
        }
    }

    /// Why the opening came to nothing, for someone who may have given the wrong target.
    fn failure(&self) -> String {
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
    let supported = mcp_proctor_scenarios::json::items(&error["data"]["supported"]);
    call.error_code() == Some(code::UNSUPPORTED_VERSION)
        && supported.iter().any(|name| name == Era::Modern.newest().as_str())
}
