//! What a rule sees, and how it gives a verdict.

use std::collections::VecDeque;

use mcp_proctor_reports::{Line, Severity};
use mcp_proctor_scenarios::catalogue::{Requirement, RequirementId};
use mcp_proctor_scenarios::{Event, Revision, Role, shapes};

use super::{Conversation, HttpExchange, Ledger, Request, evidence};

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
        let was_wrong_on_purpose = self.event.deliberate && self.blamed == self.event.sender;
        self.subjects.contains(&self.blamed) && !was_wrong_on_purpose
    }

    /// The HTTP exchange that the event belongs to.
    pub fn exchange(&self) -> Option<&'a HttpExchange> {
        self.conversation.exchange(self.event.exchange?)
    }

    /// A context for the same event whose verdicts are about `role`. `request` is shown as what led to them.
    pub fn against<'b>(&'b mut self, role: Role, request: Option<&'b Request>) -> Context<'b> {
        Context { blamed: role, request: request.or(self.request), ledger: &mut *self.ledger, ..*self }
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
        let Some(requirement) = self.applicable(id) else { return };
        let mut finding =
            Ledger::finding(requirement, self.blamed, self.revision, self.conversation.transport, message());
        finding.severity = finding.severity.min(ceiling);
        if !self.ledger.knows(&finding) {
            finding.evidence = self.evidence();
        }
        self.ledger.add(finding);
    }

    /// The requirement, if a verdict on it would count here.
    fn applicable(&self, id: RequirementId) -> Option<&'static Requirement> {
        let requirement = id.requirement();
        let applies = self.is_judged() && requirement.applies(self.blamed, self.revision, self.conversation.transport);
        applies.then_some(requirement)
    }

    /// The lines that a finding shows: what led to the event, and then the event.
    fn evidence(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        match (self.exchange(), self.request) {
            (Some(exchange), request) => {
                // A request of this exchange is shown as a part of the exchange.
                if let Some(request) = request
                    && request.event.exchange != self.event.exchange
                {
                    lines.extend(evidence::line(&request.event));
                }
                lines.extend(evidence::exchange(exchange));
            }
            (None, Some(request)) => lines.extend(evidence::line(&request.event)),
            (None, None) => lines.extend(self.recent.iter().filter_map(evidence::line)),
        }
        if let Some(line) = evidence::line(self.event)
            && lines.last() != Some(&line)
        {
            lines.push(line);
        }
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
