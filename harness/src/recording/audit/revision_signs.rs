//! What shows a conversation's era and revision, and where the signs disagree.

use std::collections::BTreeMap;

use http::HeaderValue;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::json::{brief, member};
use mcp_proctor_scenarios::wire::{Kind, headers, meta};
use mcp_proctor_scenarios::{Era, Event, Frame, Message, Revision, Role, Wire, shapes};
use serde_json::Value;

pub const CONFLICT: &str = "audit.conflicting-signals";
const UNKNOWN: &str = "audit.unknown-revision";

/// Where a sign stands, weakest first.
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
    /// None if it shows only the era.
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

pub struct Doubt {
    pub id: &'static str,
    pub severity: Severity,
    pub message: String,
}

#[derive(Default)]
pub struct Signs {
    /// The strongest sign of each era.
    pub shown: BTreeMap<Era, Sign>,
    /// What the latest event gave cause for.
    pub doubts: Vec<Doubt>,
    /// What later signs must agree with.
    settled: Option<Sign>,
    /// The server has gone along with it, so an error no longer unsettles it.
    is_confirmed: bool,
    /// The version and session headers of the POST whose body comes next.
    head: (Option<HeaderValue>, bool),
    /// The revision in which to judge the event at hand, if it shows one.
    current: Option<Revision>,
    line: usize,
}

impl Signs {
    /// Returns the revision in which to judge an event, if the signs so far tell.
    pub fn read(&mut self, event: &Event, line: usize) -> Option<Revision> {
        (self.line, self.current) = (line, None);
        match &event.wire {
            Wire::HttpRequest(head) => {
                let version = head.headers.get(headers::PROTOCOL_VERSION).cloned();
                let named = version.as_ref().and_then(|name| Revision::named(name.to_str().ok()?));
                self.head = (version, head.headers.contains_key(headers::SESSION_ID));
                if head.method != http::Method::POST {
                    self.read_head();
                }
                return self.revision().or(named);
            }
            Wire::HttpResponse(head) if head.status >= 400 => self.refused(),
            Wire::HttpResponse(head) => {
                let version = head.headers.get(headers::PROTOCOL_VERSION).filter(|_| self.shown.is_empty());
                self.head = (version.cloned(), head.headers.contains_key(headers::SESSION_ID));
                self.read_head();
            }
            Wire::Frame(frame) => self.read_frame(frame, event.sender),
            _ => {}
        }
        self.revision().or(self.current)
    }

    fn revision(&self) -> Option<Revision> {
        let sign = self.settled?;
        sign.revision.or((sign.era == Era::Modern).then(|| sign.era.newest()))
    }

    fn read_head(&mut self) {
        let (version, has_session) = std::mem::take(&mut self.head);
        if let Some(name) = version.as_ref().map(|name| String::from_utf8_lossy(name.as_bytes())) {
            match Revision::named(&name) {
                Some(revision) => self.note(Source::Header, revision.era(), Some(revision)),
                None => self.unknown("the MCP-Protocol-Version header", &name.into(), Severity::Warning),
            }
        }
        if has_session {
            self.note(Source::Session, Era::Legacy, None);
        }
    }

    fn read_frame(&mut self, frame: &Frame, sender: Role) {
        for message in frame.messages() {
            match (message.kind(), message.result()) {
                (Kind::Response, Some(result)) if sender == Role::Server => self.read_result(result),
                (Kind::Response, None) if sender == Role::Server => self.refused(),
                (Kind::Request | Kind::Notification, _) if sender == Role::Client => self.read_request(message),
                _ => {}
            }
        }
        self.read_head();
        if frame.json().is_ok_and(Value::is_array) && self.shown.values().all(|sign| sign.source < Source::Batch) {
            self.note(Source::Batch, Era::Legacy, Revision::ALL.into_iter().find(|revision| revision.has_batches()));
        }
    }

    fn read_request(&mut self, message: Message<'_>) {
        let (method, before) = (message.method(), self.settled);
        let is_probe = method == "server/discover";
        if let Some(named) = message.meta(meta::PROTOCOL_VERSION) {
            self.named(if is_probe { Source::Probe } else { Source::Meta }, Era::Modern, named);
        }
        self.read_head();
        if method == "initialize" {
            self.settled = self.settled.filter(|sign| sign.era == Era::Modern);
            self.shown.remove(&Era::Legacy);
            return self.named(Source::Offer, Era::Legacy, &message.params()["protocolVersion"]);
        }
        let has = |era: Era| era.revisions().rev().any(|revision| shapes::method(revision, method).is_some());
        if self.settled.is_none_or(|sign| !has(sign.era)) && has(Era::Legacy) != has(Era::Modern) {
            self.note(Source::Method, if has(Era::Legacy) { Era::Legacy } else { Era::Modern }, None);
        }
        // A client may probe, and then speak either era.
        if is_probe {
            (self.current, self.settled) = (self.revision(), before);
        }
    }

    fn read_result(&mut self, result: &Value) {
        self.is_confirmed = self.settled.is_some();
        let is_open = self.settled.is_none_or(|sign| sign.source != Source::Agreement);
        let is_handshake = || member(result, "serverInfo").or(member(result, "capabilities")).is_some();
        match member(result, "protocolVersion").filter(|_| is_open && is_handshake()) {
            Some(agreed) => {
                self.settled = None;
                self.named(Source::Agreement, Era::Legacy, agreed);
            }
            // A server of both eras may add this member in either, so it contradicts nothing.
            None if self.shown.is_empty() && member(result, "resultType").is_some() => {
                self.note(Source::ResultType, Era::Modern, None);
            }
            None => {}
        }
    }

    /// After a refusal, a client may turn to another revision or era.
    fn refused(&mut self) {
        self.settled = self.settled.filter(|_| self.is_confirmed);
    }

    fn named(&mut self, source: Source, era: Era, named: &Value) {
        let revision = named.as_str().and_then(Revision::named);
        match revision {
            Some(revision) if revision.era() != era => {
                self.conflict(format!(
                    "{}, which names {revision}",
                    Sign { source, era, revision: None, line: self.line }
                ));
            }
            // A client may offer what it likes.
            None if named.is_string() && source == Source::Offer => self.unknown("`initialize`", named, Severity::Note),
            None if named.is_string() => self.unknown("the message", named, Severity::Warning),
            _ => {}
        }
        self.note(source, era, revision.filter(|revision| revision.era() == era));
    }

    fn conflict(&mut self, message: String) {
        self.doubts.push(Doubt { id: CONFLICT, severity: Severity::Warning, message });
    }

    fn unknown(&mut self, place: &str, named: &Value, severity: Severity) {
        self.doubts.push(Doubt { id: UNKNOWN, severity, message: format!("{place} names {}", brief(Some(named))) });
    }

    fn note(&mut self, source: Source, era: Era, revision: Option<Revision>) {
        let sign = Sign { source, era, revision, line: self.line };
        if self.settled.is_some_and(|settled| settled.source == Source::ResultType) {
            self.settled = None;
            self.shown.clear();
        }
        let settled = *self.settled.get_or_insert(sign);
        let is_open = matches!(settled.source, Source::Offer | Source::Batch) || settled.revision.is_none();
        if settled.era != era || (!is_open && revision.is_some_and(|own| Some(own) != settled.revision)) {
            self.conflict(format!("this is {sign}, but also {settled}"));
            // The judge follows these, and no others.
            if !matches!(source, Source::Offer | Source::Probe | Source::Meta) {
                return;
            }
        } else if is_open && revision.is_some() {
            self.settled = Some(sign);
        }
        let strongest = self.shown.entry(era).or_insert(sign);
        if source > strongest.source {
            *strongest = sign;
        }
    }
}
