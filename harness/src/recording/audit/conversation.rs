//! Judges one recorded conversation with the usual rules, and takes back the verdicts that a recording cannot support.
//!
//! A recording may lack its start, its end or one side, and masking may have altered a message. Nobody is blamed for
//! what follows from that.

use std::time::Duration;

use mcp_proctor_reports::{Finding, Location, Severity};
use mcp_proctor_scenarios::catalogue::{RequirementId, Tag, ids};
use mcp_proctor_scenarios::wire::{Kind, client_identity, code, headers, server_identity};
use mcp_proctor_scenarios::{Era, Event, Frame, Message, Revision, Role, Transport, Wire, json};

use super::invalid_inputs::InvalidInputs;
use super::revision_signs::{RevisionProblem, RevisionSigns, Source};
use crate::connect::target::Timeouts;
use crate::judge::{Judge, Ledger, evidence, rules};
use crate::recording::transcript::{ConversationStart, Masking, RecordedEvent};

/// These look broken if two clients, or the two sides, are taken for one sender.
const UNIQUE_PER_SENDER: [RequirementId; 2] = [ids::JSONRPC_REQUEST_ID_UNIQUE, ids::PROGRESS_TOKEN_UNIQUE];
/// These look broken if the input leaves out the result of `initialize`.
const NEED_INITIALIZE_RESULT: [RequirementId; 2] =
    [ids::LIFECYCLE_INITIALIZED_SENT, ids::LIFECYCLE_CLIENT_WAITS_FOR_INITIALIZE];
/// These look at the values of arguments or output, which masking a setting alters.
const NEED_EXACT_DATA: [RequirementId; 4] = [
    ids::TOOLS_STRUCTURED_CONTENT_ALSO_TEXT,
    ids::SAMPLING_TOOL_RESULT_MATCHES_SCHEMA,
    ids::ELICITATION_CLIENT_VALIDATES_ANSWER,
    ids::HTTP_PARAM_HEADERS_SENT,
];
/// A side that gives its name does so within this many messages.
const NAMED_WITHIN: u64 = 16;

pub struct JudgedConversation {
    pub start: ConversationStart,
    pub signs: RevisionSigns,
    pub has_headers: bool,
    judge: Judge,
    /// Indexed by role.
    sides: [Side; 2],
    invalid_inputs: InvalidInputs,
    has_session: bool,
    /// The client closed its stream, or deleted its session.
    client_has_left: bool,
    /// The server showed that it speaks the modern era.
    server_is_modern: bool,
    /// The server gave an HTTP status with which a server of another era or transport refuses a request.
    has_refusing_status: bool,
    /// For each era, whether the client sent more than its opening request.
    went_past_opening: [bool; 2],
    /// The time and the line of the latest event.
    at: Duration,
    line: usize,
}

#[derive(Default)]
struct Side {
    messages: u64,
    identity: Option<String>,
}

impl JudgedConversation {
    pub fn new(start: ConversationStart, assumed: Option<Revision>) -> JudgedConversation {
        let mut judge = Judge::new(rules::all(), &[Role::Client, Role::Server], start.transport);
        judge.conversation.partial = !start.is_whole;
        if let Some(revision) = assumed {
            judge.conversation.revision = revision;
        }
        JudgedConversation {
            start,
            signs: RevisionSigns::default(),
            has_headers: false,
            judge,
            sides: Default::default(),
            invalid_inputs: InvalidInputs::default(),
            has_session: false,
            client_has_left: false,
            server_is_modern: false,
            has_refusing_status: false,
            went_past_opening: [false; 2],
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

    pub fn has_spoken(&self, role: Role) -> bool {
        self.sides[role as usize].messages > 0
    }

    /// A side's name and version, if it gave them.
    pub fn identity(&self, role: Role) -> Option<String> {
        self.sides[role as usize].identity.clone()
    }

    /// Judges an event of `file`. Unknown or conflicting revisions are added to `revision_findings`.
    pub fn observe(&mut self, seen: RecordedEvent, file: &str, revision_findings: &mut Ledger) {
        let RecordedEvent { event, line, masking } = seen;
        self.at = self.at.max(event.at);
        self.line = line;
        if let Some(revision) = self.signs.read(&event, line) {
            self.judge.conversation.revision = revision;
        }
        let problems = self.signs.take_problems();
        let has_revision_problem = !problems.is_empty();
        for problem in problems {
            revision_findings.add(self.revision_finding(problem, &event, file));
        }

        let earlier_findings = self.judge.ledger.findings.len();
        let was_negotiated = self.was_negotiated();
        self.note_event(&event);
        let earlier_client_errors = self.client_errors();
        let client_event = (event.sender == Role::Client).then(|| event.clone());
        self.apply_rules(event, masking);
        if let Some(event) = client_event
            && (has_revision_problem || self.client_errors() > earlier_client_errors)
        {
            self.invalid_inputs.add(&event);
        }
        locate(&mut self.judge.ledger.findings[earlier_findings..], file, line);

        // An input with both halves of the handshake has both sides of the conversation, from its start.
        if self.was_negotiated() && !was_negotiated && !self.start.is_whole {
            self.judge.conversation.partial = false;
        }
    }

    fn apply_rules(&mut self, event: Event, masking: Masking) {
        // A masked secret may have spoilt a URI, a blob or a name, and invalid input may be refused in any way.
        if masking == Masking::Anywhere || self.invalid_inputs.is_refused_by(&event) {
            for finding in self.verdicts_of(|judge| judge.observe(event)).findings {
                if finding.has_tag(Tag::Envelope) {
                    self.judge.ledger.add(finding);
                }
            }
        } else if masking == Masking::Content {
            let has_output = has_structured_content(&event);
            let mut verdicts = self.verdicts_of(|judge| judge.observe(event));
            verdicts.forget(|requirement, _, _| {
                // Output that is missing altogether is no effect of masking.
                let is_about_masked_output = has_output && requirement.id == ids::TOOLS_OUTPUT_MATCHES_SCHEMA;
                is_about_masked_output || NEED_EXACT_DATA.contains(&requirement.id)
            });
            self.judge.ledger.absorb(verdicts);
        } else {
            self.judge.observe(event);
        }
    }

    /// Returns the verdicts that `work` leads to, and keeps them out of the judge's own ledger.
    fn verdicts_of(&mut self, work: impl FnOnce(&mut Judge)) -> Ledger {
        let earlier = std::mem::take(&mut self.judge.ledger);
        work(&mut self.judge);
        std::mem::replace(&mut self.judge.ledger, earlier)
    }

    /// How often the client has broken a MUST.
    fn client_errors(&self) -> u64 {
        let is_client_error = |finding: &&Finding| finding.role == Role::Client && finding.severity == Severity::Error;
        self.judge.ledger.findings.iter().filter(is_client_error).map(|finding| finding.count).sum()
    }

    /// Notes what an event shows about the two sides.
    fn note_event(&mut self, event: &Event) {
        match &event.wire {
            Wire::HttpRequest(head) => {
                self.has_headers = true;
                self.client_has_left = head.method == http::Method::DELETE;
            }
            Wire::Closed(_) if event.sender == Role::Client && event.exchange.is_none() => self.client_has_left = true,
            Wire::HttpResponse(head) => {
                self.has_headers = true;
                self.has_session |= head.headers.contains_key(headers::SESSION_ID);
                self.has_refusing_status |= matches!(head.status, 400 | 404 | 405);
            }
            Wire::Frame(frame) if self.start.is_bare && !holds_message(frame) => {
                // A transport's rule would report this, but bare messages have no transport.
                let problem = Some("the item is no JSON-RPC message".to_owned());
                let revision = self.revision();
                self.judge.ledger.verdict(ids::JSONRPC_ENVELOPE, event.sender, revision, self.start.transport, problem);
            }
            Wire::Frame(frame) => {
                for message in frame.messages() {
                    self.note_message(message, event.sender);
                }
            }
            _ => {}
        }
    }

    fn note_message(&mut self, message: Message<'_>, sender: Role) {
        let revision = self.revision();
        let side = &mut self.sides[sender as usize];
        if ["jsonrpc", "method", "result"].iter().any(|key| json::member(message.0, key).is_some()) {
            side.messages += 1;
        }
        if side.identity.is_none() && side.messages < NAMED_WITHIN {
            side.identity = match sender {
                Role::Client => client_identity(message.params()),
                Role::Server => message.result().and_then(server_identity),
            };
        }
        if sender == Role::Server {
            let has_modern_error = message.error_code().is_some_and(|code| code::MODERN.contains(&code));
            self.server_is_modern |= has_modern_error || (revision.is_modern() && message.result().is_some());
        } else if !matches!(message.method(), "initialize" | "server/discover" | "notifications/cancelled") {
            self.went_past_opening[revision.era() as usize] = true;
        }
    }

    fn revision_finding(&self, problem: RevisionProblem, event: &Event, file: &str) -> Finding {
        let RevisionProblem { kind, severity, message } = problem;
        Finding {
            severity,
            headline: kind.headline.to_owned(),
            help: Some(kind.help.to_owned()),
            evidence: evidence::line(event).into_iter().collect(),
            location: Some(location(file, self.line)),
            ..Finding::new(kind.id, event.sender, self.revision(), self.start.transport, message)
        }
    }

    /// Whether the client only tried to open in `era`, at a server that does not speak it.
    pub fn was_refused(&self, era: Era) -> bool {
        let Some(sign) = self.signs.strongest.get(&era) else { return false };
        let stopped_at_opening = !self.went_past_opening[era as usize];
        match era {
            Era::Modern => {
                let server_went_along = self.server_is_modern || sign.source == Source::ResultType;
                let client_fell_back = self.was_negotiated() || self.has_refusing_status;
                !server_went_along && (stopped_at_opening || client_fell_back)
            }
            Era::Legacy => {
                let was_only_offered = sign.source == Source::Offer;
                was_only_offered && stopped_at_opening && (self.server_is_modern || self.has_refusing_status)
            }
        }
    }

    /// Returns the verdicts, and how many requests were left without a response.
    pub fn close(&mut self, file: &str) -> (Ledger, usize) {
        let earlier_findings = self.judge.ledger.findings.len();
        let unanswered = self.give_up_on_overdue_requests();
        let mut at_the_end = self.verdicts_of(Judge::finish);
        if !self.client_has_left {
            // The recording may stop before the conversation did, so what is missing may still have come. Only a
            // client that went on without `notifications/initialized` is likely to be at fault.
            at_the_end.forget(|requirement, _, _| requirement.id != ids::LIFECYCLE_INITIALIZED_SENT);
            for finding in &mut at_the_end.findings {
                finding.severity = Severity::Warning;
            }
        }
        let mut ledger = std::mem::take(&mut self.judge.ledger);
        ledger.absorb(at_the_end);
        locate(&mut ledger.findings[earlier_findings..], file, self.line);

        ledger.forget(|requirement, role, revision| match role {
            Role::Server => self.was_refused(revision.era()),
            Role::Client => !self.has_spoken(Role::Server) && self.needs_responses(requirement.id),
        });
        let senders_are_uncertain =
            self.start.is_bare || (self.start.transport == Transport::Http && !self.has_session);
        for finding in &mut ledger.findings {
            if senders_are_uncertain && UNIQUE_PER_SENDER.iter().any(|id| finding.requirement == *id) {
                finding.severity = finding.severity.min(Severity::Warning);
            }
        }
        (ledger, unanswered)
    }

    /// Whether a client would seem to break a requirement if the input had none of the server's responses.
    fn needs_responses(&self, id: RequirementId) -> bool {
        UNIQUE_PER_SENDER.contains(&id) || (self.start.is_bare && NEED_INITIALIZE_RESULT.contains(&id))
    }

    /// Tells the judge of the requests whose response is overdue. Returns how many others were still open.
    fn give_up_on_overdue_requests(&mut self) -> usize {
        let mut still_open = 0;
        // Each with the time of its request.
        let mut overdue = Vec::new();
        for sender in [Role::Client, Role::Server] {
            let side = self.judge.conversation.side(sender);
            for request in side.pending.values() {
                let may_stay_open = matches!(request.method(), "server/discover" | "subscriptions/listen");
                if may_stay_open || side.cancelled.contains(&request.id) || self.invalid_inputs.contains(request) {
                    continue;
                }
                let waited = self.at.saturating_sub(request.event.at);
                match (time_to_answer(request.method(), sender), request.message().id()) {
                    (Some(after), Some(id)) if waited >= after => {
                        let wire = Wire::GaveUp { id: id.clone(), after };
                        let event = Event { at: self.at, sender, exchange: None, deliberate: false, wire };
                        overdue.push((request.event.at, event));
                    }
                    _ => still_open += 1,
                }
            }
        }
        if self.start.is_whole {
            overdue.sort_by_key(|(sent_at, _)| *sent_at);
            for (_, event) in overdue {
                self.judge.observe(event);
            }
        }
        still_open
    }
}

/// How long a response may take. `None` for a request whose work can take any time, such as a tool call.
fn time_to_answer(method: &str, sender: Role) -> Option<Duration> {
    let lists_for_client = sender == Role::Client && method.ends_with("/list");
    if method == "initialize" {
        Some(Timeouts::default().start)
    } else if method == "ping" || lists_for_client {
        Some(Timeouts::default().reply)
    } else {
        None
    }
}

fn has_structured_content(event: &Event) -> bool {
    matches!(&event.wire, Wire::Frame(frame) if memchr::memmem::find(frame.bytes(), b"structuredContent").is_some())
}

/// False for JSON that is not even meant as a message.
fn holds_message(frame: &Frame) -> bool {
    let is_meant_as_one = |message: Message<'_>| message.kind() != Kind::Other || message.0.get("jsonrpc").is_some();
    frame.json().is_err() || frame.messages().any(is_meant_as_one)
}

fn locate(findings: &mut [Finding], file: &str, line: usize) {
    for finding in findings {
        finding.location = Some(location(file, line));
    }
}

fn location(file: &str, line: usize) -> Location {
    Location { file: file.to_owned(), line, column: 1, width: 0, text: String::new() }
}
