//! Finds out which eras a server speaks, with lifecycle requests and at most one list.
//!
//! Each era is tried on a connection of its own, because a server that speaks both may lock to the first that it sees.
//! Some servers ignore the other era's opening request. So if an opening goes unanswered for a while, the other era's
//! follows it: a result for that shows that the first was ignored, and spares us the timeout.

mod attempt;

use std::sync::Arc;
use std::time::Duration;

use attempt::{Attempt, GRACE, send_openings};
use mcp_proctor_reports::{Finding, Line};
use mcp_proctor_scenarios::catalogue::{RequirementId, Tag, ids};
use mcp_proctor_scenarios::wire::server_identity;
use mcp_proctor_scenarios::{Era, Revision, Revisions, Role, Transport};
use serde_json::Value;
use tokio::time::Instant;

use crate::Error;
use crate::connect::Connector;
use crate::connect::session::{End, Interrupt, Pace, Session, SessionConfig, TimeBudget};
use crate::judge::{Judge, Ledger, rules};

/// How long `initialize` may go unanswered before `server/discover` follows it.
const FIRST_FOLLOW_UP: Duration = Duration::from_secs(3);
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
    // These futures are large, and boxing them keeps that size out of every caller's.
    Box::pin(Detector::new(&mut detection, &Interrupt::default()).detect(connector, thorough)).await;
    detection
}

/// Offers one legacy revision, and returns what the server agreed to, if anything.
pub async fn offer(connector: &Connector, revision: Revision, detection: &mut Detection) -> Option<Handshake> {
    Box::pin(Detector::new(detection, &Interrupt::default()).offer(connector, revision)).await
}

/// The handshake in each `wanted` revision that is spoken or, by default, in the newest of each era.
pub async fn choose_revisions(
    wanted: Option<Revisions>,
    connector: &Connector,
    detection: &mut Detection,
) -> Vec<Handshake> {
    Box::pin(Detector::new(detection, &Interrupt::default()).choose_revisions(connector, wanted)).await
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
    evidence: Vec<Line>,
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
            self.give_verdict(id, modern, connector.transport, problem, first.evidence);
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
            evidence: attempt.evidence(),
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
        if attempt.lists_only_other_revisions() {
            // Answering discovery does not make a server modern. One that serves the revision all the same is judged.
            if self.interrupt.stops(attempt.serves_modern_list()).await != Some(true) {
                self.found.modern = None;
            }
        } else if self.found.modern.is_none()
            && thorough
            && attempt.opening.reply().is_some()
            && self.interrupt.stops(attempt.refuses_unknown_revision_as_modern()).await == Some(true)
        {
            self.found.modern = Some(Handshake { revision: modern, result: Value::Null });
        }
        let survived = !matches!(attempt.opening.end, None | Some(End::Lost(_)));
        let ignored_follow_up = attempt.follow_up.as_ref().is_some_and(|call| call.reply().is_none());
        self.found.dies_on_discover = !survived && (attempt.session.lost().is_some() || ignored_follow_up);
        let problem = (!survived).then(|| attempt.opening.summary());
        let evidence = attempt.evidence();

        let revision = if self.found.modern.is_some() { modern } else { first.revision };
        let ledger = self.close(attempt, revision, false).await;
        if survived {
            self.found.ledger.absorb(ledger);
        }
        if let (Some(legacy), None) = (&self.found.legacy, &self.found.modern) {
            let id = ids::VERSIONING_LEGACY_SURVIVES_DISCOVER;
            self.give_verdict(id, legacy.revision, connector.transport, problem, evidence);
        }
        Ok(())
    }

    fn give_verdict(
        &mut self,
        id: RequirementId,
        revision: Revision,
        transport: Transport,
        problem: Option<String>,
        evidence: Vec<Line>,
    ) {
        let Some(message) = problem else { return self.found.ledger.pass(id.requirement(), Role::Server, revision) };
        let finding = Ledger::finding(id.requirement(), Role::Server, revision, transport, message);
        self.found.ledger.add(Finding { evidence, ..finding });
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
        let budget = Some(Arc::new(TimeBudget::new(connector.target.timeouts, true)));
        let config = SessionConfig { judge, budget, pace: self.found.pace.clone(), ..SessionConfig::default() };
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
        // What rests on a failure that may pass is left to the scenarios, which meet it again if it lasts.
        session.take_unconfirmed();
        let ledger = session.stop_judging();
        if attempt.opening.was_repeated() && session.transport().is_http() { Ledger::default() } else { ledger }
    }
}
