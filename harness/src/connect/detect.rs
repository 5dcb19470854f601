//! Finds out which eras a server speaks, with lifecycle requests alone.
//!
//! Each era gets a connection of its own, because a dual-era server may lock to the first that it sees. If the
//! opening request goes unanswered for a while, the other era's follows it: an answer to that shows that the first
//! was passed over, without waiting out a timeout.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::{Tag, ids};
use mcp_proctor_scenarios::wire::{Cause, code, headers, is_circumstantial, meta};
use mcp_proctor_scenarios::{Era, Revision, Revisions, Role, Transport};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::connect::session::{Call, Draft, End, Session};
use crate::connect::transport::{Connector, Link};
use crate::judge::{Judge, Ledger, rules};

/// How long a legacy opening may go unanswered before discovery follows it.
const FIRST_PROMPTING: Duration = Duration::from_secs(3);
/// How long the first request's answer may trail the second's.
const GRACE: Duration = Duration::from_millis(400);

/// What a server said when it was greeted in one revision.
#[derive(Clone, Debug)]
pub struct Handshake {
    pub revision: Revision,
    /// The result of `initialize` or `server/discover`.
    pub result: Value,
}

impl Handshake {
    /// The server's name and version.
    pub fn identity(&self) -> Option<String> {
        let info = self.result.get("serverInfo").or(self.result["_meta"].get(meta::SERVER_INFO))?;
        let identity = format!("{} {}", info["name"].as_str()?, info["version"].as_str().unwrap_or_default());
        Some(mcp_proctor_scenarios::json::clip(identity.trim(), 100))
    }
}

#[derive(Default)]
pub struct Detection {
    pub legacy: Option<Handshake>,
    pub modern: Option<Handshake>,
    /// The rules' verdicts on these conversations.
    pub ledger: Ledger,
    /// Why neither era is spoken.
    pub failure: Option<String>,
    /// The process did not exit when its stdin closed, so later ones need not be waited for.
    pub lingers: bool,
    pub dies_on_discover: bool,
}

impl Detection {
    pub fn handshake(&self, era: Era) -> Option<&Handshake> {
        if era == Era::Modern { self.modern.as_ref() } else { self.legacy.as_ref() }
    }
}

/// One connection's opening.
pub struct Contact {
    session: Session,
    call: Call,
    /// The other era's opening, if it had to be sent.
    prompt: Option<Call>,
}

impl Contact {
    async fn make(connector: &Connector, revision: Revision, prompt_after: Duration) -> Result<Contact, String> {
        let mut session = Session::new(connector, revision, Some(Judge::of_server(rules::all(), connector.transport)))?;
        // The contact is kept, since the rules may have something to say of a stream that names no endpoint.
        session.lost = session.connect().await.err();
        let (opening, patience, began) = (session.opening(), session.patience(), Instant::now());
        let first = session.start(opening);
        let mut second = None;
        if !session.wait(first, prompt_after.min(patience / 2)).await && session.lost.is_none() {
            let other = session.request(if revision.is_modern() { "initialize" } else { "server/discover" }, None);
            let other = *second.insert(session.start(other));
            let either = |session: &Session| [first, other].iter().any(|id| session.call(*id).end.is_some());
            if session.until(patience.saturating_sub(began.elapsed()), either).await {
                // Only the other era's result shows that the first was passed over. Over HTTP nothing does.
                let passed_over = session.call(other).result().is_some() && !session.transport.is_http();
                let rest = if passed_over { GRACE } else { session.timeouts.reply };
                session.wait(first, rest).await;
            }
        }
        let prompt = second.map(|id| session.take(id));
        Ok(Contact { call: session.take(first), prompt, session })
    }

    fn handshake(&self) -> Option<Handshake> {
        let (revision, result) = (self.session.revision, self.call.result().cloned());
        if !revision.is_modern() {
            return result.map(|result| Handshake { revision, result });
        }
        // A legacy server may answer any method with an empty result.
        let discovered = result
            .filter(|result| ["supportedVersions", "resultType", "ttlMs"].iter().any(|key| result.get(key).is_some()));
        let refusal = self.call.reply().and_then(|reply| reply.error_code());
        let recognised =
            matches!(refusal, Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY)) || supports_modern(&self.call);
        discovered.or(recognised.then_some(Value::Null)).map(|result| Handshake { revision, result })
    }

    async fn refuses_as_modern(&mut self) -> bool {
        let unknown = json!({"_meta": {meta::PROTOCOL_VERSION: "1900-01-01"}});
        let request = self.session.request("tools/list", unknown.as_object().cloned());
        let id = self.session.start(Draft { deliberate: true, ..request });
        self.session.wait(id, GRACE).await;
        supports_modern(&self.session.take(id))
    }

    /// Ends the connection, and judges it in `revision`.
    async fn close(mut self, revision: Revision, patient: bool) -> Ledger {
        self.session.judge.iter_mut().for_each(|judge| judge.decide(revision));
        if self.session.handshake.is_some() && self.prompt.is_none() {
            self.session.complete_handshake(false).await;
        }
        self.session.close(patient).await;
        self.session.judge.take().map(|judge| judge.ledger).unwrap_or_default()
    }

    /// Why the opening came to nothing, for someone who may have given the wrong target.
    fn failure(&self) -> String {
        let (call, method) = (&self.call, self.call.draft.method());
        let header = |name| call.head.as_ref().and_then(|head| headers::text(&head.headers, name)).unwrap_or("nothing");
        match (&call.end, call.status(), &self.session.link) {
            (Some(End::Lost(why)), _, Link::Lines(_)) => format!("the server did not start: {why}"),
            (Some(End::Lost(why)), ..) => why.to_string(),
            (Some(End::Limit(why)), ..) => why.clone(),
            (_, Some(401 | 403), _) if self.session.sends_authorization() => {
                format!("the server refused the credentials that were given: {method} got {}", call.trouble())
            }
            (_, Some(401 | 403), _) => format!("the server wants credentials: {method} got {}", call.trouble()),
            (_, Some(300..=399), _) => format!("{}: the URL redirects to {}", call.trouble(), header("location")),
            (Some(End::NoReply), Some(status), _) => format!(
                "the URL does not serve MCP: {method} got HTTP {status} with {} and no JSON-RPC response",
                header("content-type")
            ),
            (None, _, link) => {
                let what = format!("the server did not answer {method} within {:?}", self.session.timeouts.start);
                let Link::Lines(link) = link else { return what };
                link.process.as_ref().map_or_else(|| what.clone(), |process| process.with_tail(&what))
            }
            _ => format!("the server refused {method}: {}", call.trouble()),
        }
    }

    /// Whether trying the other era could still find something.
    fn leaves_hope(&self) -> bool {
        let prompt_answered = self.prompt.as_ref().is_some_and(|prompt| prompt.reply().is_some());
        match &self.call.end {
            None => prompt_answered,
            Some(End::Limit(_)) => false,
            Some(End::Lost(why)) => why.cause != Cause::CannotConnect,
            Some(_) => !self.call.status().is_some_and(is_circumstantial),
        }
    }
}

/// Whether a call was refused for its revision by a server that names ours as one that it supports.
fn supports_modern(call: &Call) -> bool {
    let refusal = call.reply().filter(|reply| reply.error_code() == Some(code::UNSUPPORTED_VERSION));
    let supported = refusal.and_then(|reply| reply.error()?["data"]["supported"].as_array());
    supported.is_some_and(|supported| supported.iter().any(|name| name == Era::Modern.newest().as_str()))
}

/// Offers one legacy revision, and returns what the server agreed to, if anything.
pub async fn offer(connector: &Connector, revision: Revision, detection: &mut Detection) -> Option<Handshake> {
    let contact = Contact::make(connector, revision, Duration::MAX).await.ok()?;
    let handshake = contact.handshake();
    let judged = handshake.as_ref().map_or(revision, |handshake| handshake.revision);
    detection.ledger.absorb(contact.close(judged, false).await);
    handshake
}

/// If `thorough`, a server that refuses discovery is asked for one list, in case it is modern and only lacks that.
pub async fn detect(connector: &mut Connector, thorough: bool) -> Detection {
    let mut detection = Detection::default();
    if let Err(failure) = greet_both_eras(connector, thorough, &mut detection).await {
        detection.failure =
            Some(connector.server_exit().await.map_or(failure.clone(), |exit| format!("{failure}\n{exit}")));
    }
    detection
}

async fn greet_both_eras(connector: &mut Connector, thorough: bool, detection: &mut Detection) -> Result<(), String> {
    let (legacy, modern) = (Era::Legacy.newest(), Era::Modern.newest());
    let began = Instant::now();
    let first = Contact::make(connector, legacy, FIRST_PROMPTING).await?;
    let start_up = began.elapsed();
    detection.legacy = first.handshake();
    let (failure, has_hope, heard) = (first.failure(), first.leaves_hope(), first.session.heard_json_rpc);
    let (refusal, status) = (first.call.reply().and_then(|reply| reply.error().cloned()), first.call.status());
    let judged = detection
        .legacy
        .as_ref()
        .map_or(if refusal.is_some() || has_hope { modern } else { legacy }, |handshake| handshake.revision);
    let first_ledger = first.close(judged, detection.legacy.is_some()).await;
    detection.lingers =
        first_ledger.findings.iter().any(|finding| finding.requirement == ids::STDIO_EXITS_WHEN_STDIN_CLOSES);

    if detection.legacy.is_some() || has_hope {
        let mut second = Contact::make(connector, modern, start_up * 3 / 2 + GRACE).await?;
        detection.modern = second.handshake();
        if detection.modern.is_none() && thorough && second.call.reply().is_some() && second.refuses_as_modern().await {
            detection.modern = Some(Handshake { revision: modern, result: Value::Null });
        }
        let survived = second.call.end.as_ref().is_some_and(|end| !matches!(end, End::Lost(_)));
        detection.dies_on_discover = !survived
            && (second.session.lost.is_some() || second.prompt.as_ref().is_some_and(|prompt| prompt.reply().is_none()));
        let trouble = second.call.trouble();
        let ledger = second.close(if detection.modern.is_some() { modern } else { judged }, false).await;
        if survived {
            detection.ledger.absorb(ledger);
        }
        if let (Some(handshake), None) = (&detection.legacy, &detection.modern) {
            let problem = (!survived).then(|| format!("server/discover got {trouble}"));
            detection.ledger.verdict(
                ids::VERSIONING_LEGACY_SURVIVES_DISCOVER,
                Role::Server,
                handshake.revision,
                connector.transport,
                problem,
            );
        }
    }
    if let (None, Some(_), Some(refusal)) = (&detection.legacy, &detection.modern, &refusal) {
        let problem = (!refusal.to_string().contains(modern.as_str())).then(|| format!("initialize got {refusal}"));
        detection.ledger.verdict(
            ids::VERSIONING_INITIALIZE_ERROR_NAMES_VERSIONS,
            Role::Server,
            modern,
            connector.transport,
            problem,
        );
    }
    if detection.legacy.is_some() || detection.modern.is_some() {
        detection.ledger.absorb(first_ledger);
        return Ok(());
    }

    // Nothing was learned of the era, so only what is wrong in every era can stand, and only of an MCP server.
    detection.ledger = Ledger::default();
    detection.ledger.limits = first_ledger.limits;
    let in_any_era = first_ledger.findings.into_iter().filter(|finding| heard && finding.has_tag(Tag::Framing));
    in_any_era.for_each(|finding| detection.ledger.add(finding));
    if refusal.is_some() && has_hope {
        for older in Era::Legacy.revisions().rev().skip(1) {
            detection.legacy = offer(connector, older, detection).await;
            if detection.legacy.is_some() {
                return Ok(());
            }
        }
    }
    if connector.transport == Transport::Http && matches!(status, Some(400 | 404 | 405)) {
        connector.transport = Transport::Sse;
        detection.legacy = offer(connector, legacy, detection).await;
        if detection.legacy.is_some() {
            return Ok(());
        }
        connector.transport = Transport::Http;
        // A 400 may well come from Streamable HTTP, whose stream needs no endpoint.
        detection.ledger.retain(|finding| status != Some(400) || finding.transport != Transport::Sse);
    }
    Err(failure)
}

/// The handshake in each `wanted` revision that is spoken or, by default, in the newest of each era.
pub async fn choose_revisions(
    wanted: Option<Revisions>,
    connector: &Connector,
    detection: &mut Detection,
) -> Vec<Handshake> {
    let Some(wanted) = wanted else {
        return detection.legacy.iter().chain(&detection.modern).cloned().collect();
    };
    let mut handshakes = Vec::new();
    for revision in wanted.iter() {
        let handshake = match detection.handshake(revision.era()).cloned() {
            Some(newest) if revision < newest.revision => offer(connector, revision, detection).await,
            newest => newest,
        };
        handshakes.extend(handshake.filter(|handshake| handshake.revision == revision));
    }
    if handshakes.is_empty() && detection.failure.is_none() {
        let spoken = [Era::Legacy, Era::Modern].map(|era| Some(detection.handshake(era)?.revision.to_string()));
        let spoken = spoken.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        detection.failure = Some(format!("the server does not speak {wanted}; it offers {spoken}"));
    }
    handshakes
}
