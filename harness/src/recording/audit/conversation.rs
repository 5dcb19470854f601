//! One recorded conversation before the judge, with allowance for all that a recording cannot show.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_reports::{Finding, Location, Severity};
use mcp_proctor_scenarios::catalogue::{RequirementId, Tag, ids};
use mcp_proctor_scenarios::wire::{Kind, code, headers, meta};
use mcp_proctor_scenarios::{Era, Event, Frame, Message, Revision, Role, Transport, Wire, json};

use super::invalid_inputs::Invalid;
use super::revision_signs::{self as signs, Doubt, Signs, Source};
use crate::connect::target::Timeouts;
use crate::judge::{Judge, Ledger, Request, evidence, rules};
use crate::recording::transcript::{Seen, Start};

/// What a client that has gone on has already got wrong, even if the record ends before the conversation.
const INITIALIZED: RequirementId = ids::LIFECYCLE_INITIALIZED_SENT;
/// What looks broken if two callers, or two sides, are taken for one.
const OF_ONE_CALLER: [RequirementId; 2] = [ids::JSONRPC_REQUEST_ID_UNIQUE, ids::PROGRESS_TOKEN_UNIQUE];
/// What looks broken if the result of `initialize` is left out of the input.
const OF_WAITING: [RequirementId; 2] = [INITIALIZED, ids::LIFECYCLE_CLIENT_WAITS_FOR_INITIALIZE];
/// A side that names itself does so within its first few messages.
const NAMED_WITHIN: u64 = 16;

pub struct Hearing {
    pub start: Start,
    pub signs: Signs,
    pub sides: [Side; 2],
    pub has_headers: bool,
    has_session: bool,
    /// The client closed its side, or ended its session.
    has_ended: bool,
    judge: Judge,
    invalid: Invalid,
    /// The server showed that it speaks the modern era.
    is_modern: bool,
    /// The server refused a request as one of another era or transport would.
    is_elsewhere: bool,
    /// For each era, whether the client went on past its opening.
    went_on: [bool; 2],
    at: Duration,
    line: usize,
}

#[derive(Default)]
pub struct Side {
    pub messages: u64,
    pub identity: Option<String>,
}

impl Hearing {
    pub fn new(start: Start, assumed: Option<Revision>) -> Hearing {
        let mut judge = Judge::new(rules::all(), &[Role::Client, Role::Server], start.transport);
        judge.conversation.partial = !start.is_whole;
        judge.conversation.revision = assumed.unwrap_or(judge.conversation.revision);
        Hearing {
            start,
            signs: Signs::default(),
            sides: Default::default(),
            has_headers: false,
            has_session: false,
            has_ended: false,
            judge,
            invalid: Invalid::default(),
            is_modern: false,
            is_elsewhere: false,
            went_on: [false; 2],
            at: Duration::ZERO,
            line: 0,
        }
    }

    pub fn revision(&self) -> Revision {
        self.judge.conversation.revision
    }

    pub fn was_negotiated(&self) -> bool {
        self.judge.conversation.negotiated
    }

    pub fn has_server(&self) -> bool {
        self.sides[Role::Server as usize].messages > 0
    }

    /// Judges an event. What it shows of revisions goes to `doubts`.
    pub fn hear(&mut self, Seen { event, line, is_masked }: Seen, file: &str, doubts: &mut Ledger) {
        (self.at, self.line) = (self.at.max(event.at), line);
        let conversation = &mut self.judge.conversation;
        conversation.revision = self.signs.read(&event, line).unwrap_or(conversation.revision);
        let is_doubtful = !self.signs.doubts.is_empty();
        for doubt in std::mem::take(&mut self.signs.doubts) {
            let known = doubts.findings.len();
            doubts.add(self.finding(doubt, &event));
            locate(&mut doubts.findings[known..], file, line);
        }
        let (known, was_negotiated) = (self.judge.ledger.findings.len(), self.judge.conversation.negotiated);
        self.learn(&event);
        let (sender, faults) = (event.sender, self.client_faults());
        let sent = (sender == Role::Client).then(|| event.clone());
        if is_masked || self.invalid.is_refused_in(&event) {
            // A mask may have spoilt a URI, a blob or a name, and invalid input may be refused in any way.
            let ledger = std::mem::take(&mut self.judge.ledger);
            self.judge.observe(event);
            let found = std::mem::replace(&mut self.judge.ledger, ledger).findings.into_iter();
            let is_sure = |finding: &Finding| finding.has_tag(Tag::Envelope);
            found.filter(is_sure).for_each(|finding| self.judge.ledger.add(finding));
        } else {
            self.judge.observe(event);
        }
        if let Some(event) = sent.filter(|_| is_doubtful || self.client_faults() > faults) {
            self.invalid.add(&event);
        }
        locate(&mut self.judge.ledger.findings[known..], file, line);
        // A handshake with both its halves shows that the input has both sides, from the start.
        if self.judge.conversation.negotiated && !was_negotiated && !self.start.is_whole {
            self.judge.conversation.partial = false;
        }
    }

    /// How often the client has broken a MUST.
    fn client_faults(&self) -> u64 {
        let own =
            self.judge.ledger.findings.iter().filter(|it| it.role == Role::Client && it.severity == Severity::Error);
        own.map(|finding| finding.count).sum()
    }

    fn learn(&mut self, event: &Event) {
        match &event.wire {
            Wire::HttpRequest(head) => (self.has_headers, self.has_ended) = (true, head.method == http::Method::DELETE),
            Wire::Closed(_) if event.sender == Role::Client && event.exchange.is_none() => self.has_ended = true,
            Wire::HttpResponse(head) => {
                self.has_headers = true;
                self.has_session |= head.headers.contains_key(headers::SESSION_ID);
                self.is_elsewhere |= matches!(head.status, 400 | 404 | 405);
            }
            Wire::Frame(frame) if self.start.is_bare && !holds_message(frame) => {
                // On the wire this is the transport's finding, but here there is none.
                let (problem, revision) = (Some("the item is no JSON-RPC message".to_owned()), self.revision());
                self.judge.ledger.verdict(ids::JSONRPC_ENVELOPE, event.sender, revision, self.start.transport, problem);
            }
            Wire::Frame(frame) => frame.messages().for_each(|message| self.learn_message(message, event.sender)),
            _ => {}
        }
    }

    fn learn_message(&mut self, message: Message<'_>, sender: Role) {
        let (revision, side) = (self.judge.conversation.revision, &mut self.sides[sender as usize]);
        side.messages +=
            u64::from(["jsonrpc", "method", "result"].iter().any(|it| json::member(message.0, it).is_some()));
        if side.identity.is_none() && side.messages < NAMED_WITHIN {
            side.identity = identity_in(message, sender);
        }
        if sender == Role::Server {
            let refuses = message.error_code().is_some_and(|code| code::MODERN.contains(&code));
            self.is_modern |= refuses || (revision.is_modern() && message.result().is_some());
        } else if !matches!(message.method(), "initialize" | "server/discover" | "notifications/cancelled") {
            self.went_on[revision.era() as usize] = true;
        }
    }

    fn finding(&self, doubt: Doubt, event: &Event) -> Finding {
        let (headline, help) = match doubt.id {
            signs::CONFLICT => ("the signs of the revision disagree", "keep to one revision in one conversation"),
            _ => ("a version is named that mcp-proctor does not know", "it is judged as the newest one of its era"),
        };
        Finding {
            severity: doubt.severity,
            headline: headline.to_owned(),
            help: Some(help.to_owned()),
            evidence: evidence::line(event).into_iter().collect(),
            ..Finding::new(doubt.id, event.sender, self.revision(), self.start.transport, doubt.message)
        }
    }

    /// Whether the client only knocked in an era, at a server that is not of that era.
    pub fn was_turned_away(&self, era: Era) -> bool {
        let knocked = self.signs.shown.get(&era).is_some_and(|sign| match era {
            Era::Modern => !self.is_modern && sign.source != Source::ResultType,
            Era::Legacy => (self.is_modern || self.is_elsewhere) && sign.source == Source::Offer,
        });
        let fell_back = era == Era::Modern && (self.judge.conversation.negotiated || self.is_elsewhere);
        knocked && (!self.went_on[era as usize] || fell_back)
    }

    /// The verdicts, and how many requests were left without a response.
    pub fn close(&mut self, file: &str) -> (Ledger, usize) {
        let known = self.judge.ledger.findings.len();
        let open = self.give_up();
        let mut ledger = std::mem::take(&mut self.judge.ledger);
        self.judge.finish();
        let mut last = std::mem::take(&mut self.judge.ledger);
        if !self.has_ended {
            last.forget(|requirement, _, _| requirement.id != INITIALIZED);
            last.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
        }
        ledger.absorb(last);
        locate(&mut ledger.findings[known..], file, self.line);
        let turned_away = [Era::Legacy, Era::Modern].map(|era| self.was_turned_away(era));
        ledger.forget(|requirement, role, revision| match role {
            Role::Server => turned_away[revision.era() as usize],
            // With no response in sight, every request seems to be still running.
            Role::Client => {
                !self.has_server()
                    && OF_ONE_CALLER
                        .iter()
                        .chain(OF_WAITING.iter().filter(|_| self.start.is_bare))
                        .any(|id| *id == requirement.id)
            }
        });
        let is_shared = self.start.transport == Transport::Http && !self.has_session;
        let doubtful =
            ledger.findings.iter_mut().filter(|finding| OF_ONE_CALLER.iter().any(|id| finding.requirement == *id));
        for finding in doubtful.filter(|_| self.start.is_bare || is_shared) {
            finding.severity = finding.severity.min(Severity::Warning);
        }
        (ledger, open)
    }

    /// Gives up on the requests that need no work and were kept waiting. Returns how many others were still open.
    fn give_up(&mut self) -> usize {
        let (patience, mut open, mut overdue) = (Timeouts::default(), 0, Vec::new());
        for sender in [Role::Client, Role::Server] {
            let side = self.judge.conversation.side(sender);
            let is_owed = |it: &&Arc<Request>| !(side.cancelled.contains(&it.id) || self.invalid.has(it));
            for request in side.pending.values().filter(is_owed) {
                let after = match request.method() {
                    "server/discover" | "subscriptions/listen" => continue,
                    "initialize" => patience.start,
                    method if method == "ping" || method.ends_with("/list") && sender == Role::Client => patience.reply,
                    _ => Duration::MAX,
                };
                let id = request.message().id().filter(|_| self.at.saturating_sub(request.event.at) >= after);
                open += usize::from(id.is_none());
                overdue.extend(id.map(|id| (request.event.at, sender, Wire::GaveUp { id: id.clone(), after })));
            }
        }
        overdue.sort_by_key(|(at, ..)| *at);
        for (_, sender, wire) in overdue.into_iter().filter(|_| self.start.is_whole) {
            self.judge.observe(Event { at: self.at, sender, exchange: None, deliberate: false, wire });
        }
        open
    }
}

fn holds_message(frame: &Frame) -> bool {
    frame.json().is_err() || frame.messages().any(|it| it.kind() != Kind::Other || it.0.get("jsonrpc").is_some())
}

fn locate(findings: &mut [Finding], file: &str, line: usize) {
    for finding in findings {
        finding.location = Some(Location { file: file.to_owned(), line, column: 1, width: 0, text: String::new() });
    }
}

fn identity_in(message: Message<'_>, sender: Role) -> Option<String> {
    let info = match sender {
        Role::Client => message.params().get("clientInfo").or(message.meta(meta::CLIENT_INFO))?,
        Role::Server => message.result()?.get("serverInfo").or(message.meta(meta::SERVER_INFO))?,
    };
    let identity = format!("{} {}", info["name"].as_str()?, info["version"].as_str().unwrap_or_default());
    Some(json::clip(identity.trim(), 100))
}
