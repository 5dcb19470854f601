//! What a rule sees, and how it gives a verdict.

use std::collections::VecDeque;

use mcp_proctor_reports::{Finding, Line, Severity};
use mcp_proctor_scenarios::catalogue::{Requirement, RequirementId};
use mcp_proctor_scenarios::{Event, Revision, Role, shapes};

use super::{Conversation, HttpExchange, Ledger, Request, evidence};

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
    subjects: &'a [Role],
    recent: &'a VecDeque<Event>,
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
        Context { conversation, event, revision, blamed: event.sender, request, ledger, subjects, recent }
    }

    pub fn sender(&self) -> Role {
        self.event.sender
    }

    /// Whether a verdict would count. A rule can skip costly work if not.
    pub fn is_judged(&self) -> bool {
        self.subjects.contains(&self.blamed) && !(self.event.deliberate && self.blamed == self.event.sender)
    }

    /// The HTTP exchange that the event belongs to.
    pub fn exchange(&self) -> Option<&'a HttpExchange> {
        self.conversation.exchange(self.event.exchange?)
    }

    /// The same moment, with verdicts about `role`, and with `request` as what led to them.
    pub fn against<'b>(&'b mut self, role: Role, request: Option<&'b Request>) -> Context<'b> {
        Context { blamed: role, request: request.or(self.request), ledger: &mut *self.ledger, ..*self }
    }

    /// Records that a requirement was put to the test. Nothing happens where the catalogue says that it does not
    /// apply, so a rule need not ask about the revision, the transport or the side. Returns `holds`.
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
            && !self.ledger.is_judged(id, self.blamed, self.revision)
            && let Some(requirement) = self.applicable(id)
        {
            self.ledger.pass(requirement, self.blamed, self.revision);
        }
    }

    /// One of our limits keeps this from being judged, so the run is incomplete.
    pub fn reach_limit(&mut self, why: String) {
        if self.is_judged() {
            self.ledger.limits.insert(why);
        }
    }

    pub fn fail(&mut self, id: RequirementId, message: impl FnOnce() -> String) {
        self.fail_at_most(Severity::Error, id, message);
    }

    /// Like [`Context::fail`], for a case in which the specification's text bears two readings.
    pub fn fail_at_most(&mut self, ceiling: Severity, id: RequirementId, message: impl FnOnce() -> String) {
        let Some(requirement) = self.applicable(id) else { return };
        let mut finding =
            Ledger::finding(requirement, self.blamed, self.revision, self.conversation.transport, message());
        finding.severity = finding.severity.min(ceiling);
        if !self.ledger.knows(&finding) {
            finding = Finding { evidence: self.evidence(), ..finding };
        }
        self.ledger.add(finding);
    }

    fn applicable(&self, id: RequirementId) -> Option<&'static Requirement> {
        if !self.is_judged() {
            return None;
        }
        Some(id.requirement())
            .filter(|requirement| requirement.applies(self.blamed, self.revision, self.conversation.transport))
    }

    fn evidence(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        match (self.exchange(), self.request) {
            (Some(exchange), request) => {
                let own = request.filter(|request| request.event.exchange == self.event.exchange);
                lines.extend(request.filter(|_| own.is_none()).and_then(|request| evidence::line(&request.event)));
                lines.extend(evidence::exchange(exchange));
            }
            (None, Some(request)) => lines.extend(evidence::line(&request.event)),
            (None, None) => lines.extend(self.recent.iter().filter_map(evidence::line)),
        }
        lines.extend(evidence::line(self.event).filter(|line| lines.last() != Some(line)));
        lines
    }
}

impl shapes::Observer for Context<'_> {
    fn held(&mut self, requirement: RequirementId) {
        self.pass(requirement);
    }

    fn broken(&mut self, requirement: RequirementId, message: String) {
        self.fail(requirement, || message);
    }
}
