//! What a rule sees, and how it gives a verdict.

use std::collections::VecDeque;

use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::catalogue::{Requirement, RequirementId, Tag};
use mcp_proctor_scenarios::wire::Closing;
use mcp_proctor_scenarios::{Event, Revision, Role, Wire};

use super::evidence::{self, Spot, Traffic};
use super::{Conversation, HttpExchange, Ledger, Request};

/// Every hook of a rule gets one of these.
pub struct Context<'a> {
    pub conversation: &'a Conversation,
    pub event: &'a Event,
    /// The revision in which the event is judged.
    pub revision: Revision,
    /// Who a verdict is about: the event's sender, unless [`Context::against`] says otherwise.
    blamed: Role,
    /// The request that the event answers.
    request: Option<&'a Request>,
    ledger: &'a mut Ledger,
    /// The sides that are judged.
    subjects: &'a [Role],
    /// The last few messages, for evidence.
    recent: &'a VecDeque<Event>,
    /// What a finding marks.
    spot: Spot<'a>,
    /// An earlier event that a finding shows first.
    earlier: Option<&'a Event>,
    /// What a finding says in place of the catalogue's help.
    help: Option<&'a str>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        conversation: &'a Conversation,
        ledger: &'a mut Ledger,
        subjects: &'a [Role],
        recent: &'a VecDeque<Event>,
        event: &'a Event,
        request: Option<&'a Request>,
    ) -> Context<'a> {
        let revision = conversation.revision;
        Context {
            conversation,
            event,
            revision,
            blamed: event.sender,
            request,
            ledger,
            subjects,
            recent,
            spot: Spot::Whole,
            earlier: None,
            help: None,
        }
    }

    pub fn sender(&self) -> Role {
        self.event.sender
    }

    /// Whether a verdict would count. A rule can skip costly work if not.
    pub fn is_judged(&self) -> bool {
        let was_wrong_on_purpose = self.event.deliberate && self.blamed == self.event.sender;
        self.subjects.contains(&self.blamed) && !was_wrong_on_purpose
    }

    /// The HTTP exchange that the event belongs to.
    pub fn exchange(&self) -> Option<&'a HttpExchange> {
        self.conversation.exchange(self.event.exchange?)
    }

    /// A context for the same event whose verdicts are about `role`. `request` is shown as what led to them.
    pub fn against<'b>(&'b mut self, role: Role, request: Option<&'b Request>) -> Context<'b> {
        Context { blamed: role, request: request.or(self.request), ..self.at(self.spot.clone()) }
    }

    /// A context for the same event whose findings mark `spot`, as in `cx.at(&tool["name"]).check(…)`. The spot is only
    /// looked for once a check has failed.
    pub fn at<'b>(&'b mut self, spot: impl Into<Spot<'b>>) -> Context<'b> {
        Context { spot: spot.into(), ledger: &mut *self.ledger, ..*self }
    }

    /// A context for the same event whose findings first show an `earlier` one, which provoked it or which it contradicts.
    pub fn after<'b>(&'b mut self, earlier: &'b Event) -> Context<'b> {
        Context { earlier: Some(earlier), ..self.at(self.spot.clone()) }
    }

    /// A context for the same event whose findings have this help, for a requirement that has several cures.
    pub fn helping<'b>(&'b mut self, help: &'b str) -> Context<'b> {
        Context { help: Some(help), ..self.at(self.spot.clone()) }
    }

    /// Passes the requirement if it `holds`, and fails it with `message` otherwise. Returns `holds`.
    ///
    /// Nothing happens where the catalogue says that the requirement does not apply, so a rule need not ask about the
    /// revision, the transport or the side.
    pub fn check(&mut self, id: RequirementId, holds: bool, message: impl FnOnce() -> String) -> bool {
        if holds {
            self.pass(id);
        } else {
            self.fail(id, message);
        }
        holds
    }

    pub fn pass(&mut self, id: RequirementId) {
        if self.is_judged()
            && !self.ledger.has_verdict(id, self.blamed, self.revision)
            && let Some(requirement) = self.applicable(id)
        {
            self.ledger.pass(requirement, self.blamed, self.revision);
        }
    }

    /// Notes that one of our limits keeps the event from being judged, which leaves the run incomplete.
    pub fn reach_limit(&mut self, why: String) {
        if self.is_judged() {
            self.ledger.limits.insert(why);
        }
    }

    pub fn fail(&mut self, id: RequirementId, message: impl FnOnce() -> String) {
        self.fail_at_most(Severity::Error, id, message);
    }

    /// Like [`Context::fail`], but no more severe than `ceiling`. It is for cases that the specification leaves unclear.
    pub fn fail_at_most(&mut self, ceiling: Severity, id: RequirementId, message: impl FnOnce() -> String) {
        self.add_finding(ceiling, id, None, message);
    }

    /// Like [`Context::fail`], but failures with different signatures are different findings.
    pub fn fail_as_bug(&mut self, id: RequirementId, signature: Option<String>, message: String) {
        self.add_finding(Severity::Error, id, signature, || message);
    }

    /// Like [`Context::fail_as_bug`], for a finding that counts only if a stack trace bears it out.
    pub fn suspect_bug(&mut self, id: RequirementId, signature: Option<String>, message: String) {
        const MAX_SUSPICIONS: usize = 50;
        let Some(requirement) = self.applicable(id).filter(|_| self.ledger.suspicions.len() < MAX_SUSPICIONS) else {
            return;
        };
        let finding = Ledger::finding(requirement, self.blamed, self.revision, self.conversation.transport, message);
        let mut finding = Finding { signature, ..finding };
        self.add_evidence(&mut finding);
        self.ledger.suspicions.push(finding);
    }

    fn add_finding(
        &mut self,
        ceiling: Severity,
        id: RequirementId,
        signature: Option<String>,
        message: impl FnOnce() -> String,
    ) {
        let Some(requirement) = self.applicable(id) else { return };
        let mut finding =
            Ledger::finding(requirement, self.blamed, self.revision, self.conversation.transport, message());
        finding.severity = finding.severity.min(ceiling);
        finding.signature = signature;
        if let Some(help) = self.help {
            finding.help = Some(help.to_owned());
        }
        if self.ledger.would_show(&finding) {
            self.add_evidence(&mut finding);
        }
        self.ledger.add(finding);
    }

    /// The requirement, if a verdict on it would count here.
    fn applicable(&self, id: RequirementId) -> Option<&'static Requirement> {
        let requirement = id.requirement();
        let applies = self.is_judged() && requirement.applies(self.blamed, self.revision, self.conversation.transport);
        applies.then_some(requirement)
    }

    fn add_evidence(&self, finding: &mut Finding) {
        let marked = self.traffic().marked(self.blamed, &self.spot);
        finding.evidence = marked.lines;
        finding.about = marked.listed;
        if finding.about.name().is_none()
            && (!marked.is_outside_result || finding.has_tag(Tag::Bug))
            && let Some(request) = self.request.filter(|request| !request.event.deliberate)
        {
            finding.about = evidence::named_by(request.message());
        }
        // The messages of later occurrences are shown without their evidence, so each must name its tool.
        if finding.about.is_missing_from(&finding.message) {
            finding.message = format!("{}: {}", finding.about, finding.message);
        }
    }

    /// What a finding shows: what led to the event, and then the event.
    fn traffic(&self) -> Traffic {
        let mut traffic = Traffic::default();
        if let Some(earlier) = self.earlier {
            traffic.add_event(earlier);
        }
        match (self.exchange(), self.request) {
            (Some(exchange), request) => {
                // A request of this exchange is shown as a part of the exchange.
                if let Some(request) = request
                    && request.event.exchange != self.event.exchange
                {
                    traffic.add_event(&request.event);
                }
                traffic.add_exchange(exchange);
                let ends_whole_body = matches!(self.event.wire, Wire::Closed(Closing::Clean)) && !exchange.is_stream();
                if ends_whole_body {
                    return traffic;
                }
            }
            (None, Some(request)) => traffic.add_event(&request.event),
            (None, None) if self.earlier.is_some() => {}
            (None, None) => {
                for event in self.recent {
                    traffic.add_event(event);
                }
            }
        }
        traffic.add_event(self.event);
        traffic
    }
}
