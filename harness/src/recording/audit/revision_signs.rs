//! Works out which revision of the protocol a recorded conversation speaks.
//!
//! Nobody tells an audit the revision, so it reads *signs*: a version in the handshake or in a header, a method that
//! only one era has, and so on. The first sign settles the matter until a more exact one comes or the server refuses.
//! A later sign that disagrees is reported.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderValue};
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::json::{brief, member};
use mcp_proctor_scenarios::wire::{Kind, headers, meta};
use mcp_proctor_scenarios::{Era, Event, Frame, Message, Revision, Role, Wire, shapes};
use serde_json::Value;

const CONFLICT: ProblemKind = ProblemKind {
    id: "audit.conflicting-signals",
    headline: "the messages point to different protocol revisions",
    help: "keep to one revision in one conversation",
};
const UNKNOWN: ProblemKind = ProblemKind {
    id: "audit.unknown-revision",
    headline: "a version is named that mcp-proctor does not know",
    help: "it is judged as the newest one of its era",
};

/// Where a sign was found, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    ResultType,
    Method,
    Session,
    Batch,
    Header,
    Offer,
    Probe,
    Meta,
    Agreement,
}

#[derive(Clone, Copy, Debug)]
pub struct Sign {
    pub source: Source,
    pub era: Era,
    /// `None` if the sign shows only the era.
    pub revision: Option<Revision>,
    pub line: usize,
}

impl std::fmt::Display for Sign {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.source {
            Source::ResultType => "a result's `resultType`",
            Source::Method => "a method that the other era lacks",
            Source::Session => "the Mcp-Session-Id header",
            Source::Batch => "a batch",
            Source::Header => "the MCP-Protocol-Version header",
            Source::Offer => "the offer in `initialize`",
            Source::Probe => "`server/discover`",
            Source::Meta => "a request's `_meta`",
            Source::Agreement => "the result of `initialize`",
        };
        match self.revision {
            Some(revision) => write!(f, "{revision} ({} era), by {what} on line {}", self.era, self.line),
            None => write!(f, "the {} era, by {what} on line {}", self.era, self.line),
        }
    }
}

/// A version that we do not know, or signs that disagree.
pub struct RevisionProblem {
    pub kind: ProblemKind,
    pub severity: Severity,
    pub message: String,
}

/// The fixed parts of a finding.
pub struct ProblemKind {
    pub id: &'static str,
    pub headline: &'static str,
    pub help: &'static str,
}

/// The signs of one conversation.
#[derive(Default)]
pub struct RevisionSigns {
    /// The strongest sign of each era.
    pub strongest: BTreeMap<Era, Sign>,
    problems: Vec<RevisionProblem>,
    /// The sign that later ones must agree with.
    settled: Option<Sign>,
    /// The server has given a result since `settled` was set, so a later error no longer clears it.
    is_confirmed: bool,
    /// The headers of the latest head. Those of a POST are read together with its body.
    unread_headers: RevisionHeaders,
    /// The revision of the current event, if it is `server/discover`.
    probed: Option<Revision>,
    /// The line of the current event.
    line: usize,
}

#[derive(Default)]
struct RevisionHeaders {
    version: Option<HeaderValue>,
    has_session: bool,
}

impl RevisionHeaders {
    fn of(all: &HeaderMap) -> RevisionHeaders {
        RevisionHeaders {
            version: all.get(headers::PROTOCOL_VERSION).cloned(),
            has_session: all.contains_key(headers::SESSION_ID),
        }
    }
}

impl RevisionSigns {
    /// Reads the signs in an event. Returns the revision in which to judge it, if the signs so far tell.
    pub fn read(&mut self, event: &Event, line: usize) -> Option<Revision> {
        self.line = line;
        self.probed = None;
        match &event.wire {
            Wire::HttpRequest(head) => {
                self.unread_headers = RevisionHeaders::of(&head.headers);
                let in_header =
                    self.unread_headers.version.as_ref().and_then(|name| Revision::named(name.to_str().ok()?));
                if head.method != http::Method::POST {
                    self.read_headers();
                }
                return self.settled_revision().or(in_header);
            }
            Wire::HttpResponse(head) if head.status >= 400 => self.read_refusal(),
            Wire::HttpResponse(head) => {
                self.unread_headers = RevisionHeaders::of(&head.headers);
                // No revision asks a server for this header, so it counts only where there is no other sign.
                if !self.strongest.is_empty() {
                    self.unread_headers.version = None;
                }
                self.read_headers();
            }
            Wire::Frame(frame) => self.read_frame(frame, event.sender),
            _ => {}
        }
        self.settled_revision().or(self.probed)
    }

    /// The problems that were found since the last call.
    pub fn take_problems(&mut self) -> Vec<RevisionProblem> {
        std::mem::take(&mut self.problems)
    }

    fn settled_revision(&self) -> Option<Revision> {
        let sign = self.settled?;
        match sign.revision {
            None if sign.era == Era::Modern => Some(sign.era.newest()),
            revision => revision,
        }
    }

    fn read_headers(&mut self) {
        let RevisionHeaders { version, has_session } = std::mem::take(&mut self.unread_headers);
        if let Some(version) = version {
            let name = String::from_utf8_lossy(version.as_bytes());
            match Revision::named(&name) {
                Some(revision) => self.add_sign(Source::Header, revision.era(), Some(revision)),
                None => self.report_unknown("the MCP-Protocol-Version header", &name.into(), Severity::Warning),
            }
        }
        if has_session {
            self.add_sign(Source::Session, Era::Legacy, None);
        }
    }

    fn read_frame(&mut self, frame: &Frame, sender: Role) {
        for message in frame.messages() {
            match (sender, message.kind(), message.result()) {
                (Role::Server, Kind::Response, Some(result)) => self.read_result(result),
                (Role::Server, Kind::Response, None) => self.read_refusal(),
                (Role::Client, Kind::Request | Kind::Notification, _) => self.read_request(message),
                _ => {}
            }
        }
        self.read_headers();
        let is_batch = frame.json().is_ok_and(Value::is_array);
        if is_batch && self.strongest.values().all(|sign| sign.source < Source::Batch) {
            let with_batches = Revision::ALL.into_iter().find(|revision| revision.has_batches());
            self.add_sign(Source::Batch, Era::Legacy, with_batches);
        }
    }

    fn read_request(&mut self, message: Message<'_>) {
        let method = message.method();
        let settled_before = self.settled;
        let is_probe = method == "server/discover";
        if let Some(version) = message.meta(meta::PROTOCOL_VERSION) {
            self.read_version(if is_probe { Source::Probe } else { Source::Meta }, Era::Modern, version);
        }
        self.read_headers();
        if method == "initialize" {
            // A new handshake replaces all earlier signs of the legacy era.
            self.settled.take_if(|sign| sign.era == Era::Legacy);
            self.strongest.remove(&Era::Legacy);
            self.read_version(Source::Offer, Era::Legacy, &message.params()["protocolVersion"]);
            return;
        }
        self.read_method(method);
        // A client may probe, and then speak either era. So a probe settles nothing.
        if is_probe {
            self.probed = self.settled_revision();
            self.settled = settled_before;
        }
    }

    /// A method that only one era has is a sign of that era.
    fn read_method(&mut self, method: &str) {
        let is_in = |era: Era| era.revisions().rev().any(|revision| shapes::method(revision, method).is_some());
        if self.settled.is_some_and(|sign| is_in(sign.era)) {
            return;
        }
        match (is_in(Era::Legacy), is_in(Era::Modern)) {
            (true, false) => self.add_sign(Source::Method, Era::Legacy, None),
            (false, true) => self.add_sign(Source::Method, Era::Modern, None),
            _ => {}
        }
    }

    fn read_result(&mut self, result: &Value) {
        self.is_confirmed = self.settled.is_some();
        let is_agreed = self.settled.is_some_and(|sign| sign.source == Source::Agreement);
        if !is_agreed
            && let Some(version) = member(result, "protocolVersion")
            && member(result, "serverInfo").or(member(result, "capabilities")).is_some()
        {
            // This is the result of `initialize`, in which the server may choose another version than was offered.
            self.settled = None;
            self.read_version(Source::Agreement, Era::Legacy, version);
        } else if self.strongest.is_empty() && member(result, "resultType").is_some() {
            // A server of both eras may add this member in either, so it counts only where there is no other sign.
            self.add_sign(Source::ResultType, Era::Modern, None);
        }
    }

    /// After a refusal, a client may turn to another revision or era.
    fn read_refusal(&mut self) {
        if !self.is_confirmed {
            self.settled = None;
        }
    }

    /// Reads a version that stands in a place which only `era` has.
    fn read_version(&mut self, source: Source, era: Era, version: &Value) {
        let revision = version.as_str().and_then(Revision::named);
        match revision {
            Some(revision) if revision.era() != era => {
                let sign_of_era = Sign { source, era, revision: None, line: self.line };
                self.report_conflict(format!("{sign_of_era}, which names {revision}"));
            }
            // A client may offer any version that it likes.
            None if version.is_string() && source == Source::Offer => {
                self.report_unknown("`initialize`", version, Severity::Note);
            }
            None if version.is_string() => self.report_unknown("the message", version, Severity::Warning),
            _ => {}
        }
        self.add_sign(source, era, revision.filter(|revision| revision.era() == era));
    }

    fn report_conflict(&mut self, message: String) {
        self.problems.push(RevisionProblem { kind: CONFLICT, severity: Severity::Warning, message });
    }

    fn report_unknown(&mut self, place: &str, version: &Value, severity: Severity) {
        let message = format!("{place} names {}", brief(Some(version)));
        self.problems.push(RevisionProblem { kind: UNKNOWN, severity, message });
    }

    fn add_sign(&mut self, source: Source, era: Era, revision: Option<Revision>) {
        let sign = Sign { source, era, revision, line: self.line };
        // `resultType` is too weak to contradict anything, so any other sign replaces it.
        if self.settled.is_some_and(|settled| settled.source == Source::ResultType) {
            self.settled = None;
            self.strongest.clear();
        }
        let settled = *self.settled.get_or_insert(sign);
        let is_provisional = matches!(settled.source, Source::Offer | Source::Batch) || settled.revision.is_none();
        let names_another_revision = revision.is_some() && revision != settled.revision;
        if settled.era != era || (names_another_revision && !is_provisional) {
            self.report_conflict(format!("this is {sign}, but also {settled}"));
            // The judge itself changes revision on these three, so they count even when they conflict.
            if !matches!(source, Source::Offer | Source::Probe | Source::Meta) {
                return;
            }
        } else if is_provisional && revision.is_some() {
            self.settled = Some(sign);
        }
        let strongest = self.strongest.entry(era).or_insert(sign);
        if source > strongest.source {
            *strongest = sign;
        }
    }
}
