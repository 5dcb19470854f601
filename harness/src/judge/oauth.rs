//! Verdicts on OAuth requirements.
//!
//! A sign-in is a few HTTP exchanges with several servers, and not one MCP conversation, so the rules do not see it. The
//! checks in `server::oauth` and `client::oauth` read those exchanges, and write to a [`Ledger`] through this module.

use mcp_proctor_reports::{Finding, Line};
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest, BufferedResponse, Framing};
use mcp_proctor_scenarios::{Frame, Revision, Role, Transport};

use super::{Ledger, Traffic};

/// How many exchanges a finding shows at most.
const SHOWN_EXCHANGES: usize = 4;
const MAX_MESSAGE_CHARS: usize = 600;

/// Why a scenario did not get to what it tests.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Skipped(pub String);

impl Skipped {
    pub fn because(reason: impl Into<String>) -> Skipped {
        Skipped(reason.into())
    }
}

/// Writes one scenario's verdicts about one side to a ledger. It drops those on requirements that the revision does
/// not have, so a check need not ask about the revision.
pub struct OAuthVerdicts {
    pub ledger: Ledger,
    /// Notes for the report on what could not be judged.
    pub remarks: Vec<String>,
    role: Role,
    revision: Revision,
    /// Every requirement that was checked, including those that the revision does not have.
    checked: Vec<RequirementId>,
    /// The checked requirements that did not hold.
    failed: Vec<RequirementId>,
}

impl OAuthVerdicts {
    pub fn new(role: Role, revision: Revision) -> OAuthVerdicts {
        OAuthVerdicts {
            ledger: Ledger::default(),
            remarks: Vec::new(),
            role,
            revision,
            checked: Vec::new(),
            failed: Vec::new(),
        }
    }

    pub fn pass(&mut self, id: RequirementId) {
        self.checked.push(id);
        if self.applies(id) {
            self.ledger.pass(id.requirement(), self.role, self.revision);
        }
    }

    /// `evidence` is what led to the failure, with the offending exchange last.
    pub fn fail<'a, E: Evidence + 'a>(
        &mut self,
        id: RequirementId,
        message: impl AsRef<str>,
        evidence: impl IntoIterator<Item = &'a E>,
    ) {
        self.checked.push(id);
        self.failed.push(id);
        if !self.applies(id) {
            return;
        }
        let message = clip(message.as_ref(), MAX_MESSAGE_CHARS);
        let finding = Ledger::finding(id.requirement(), self.role, self.revision, Transport::Http, message);
        self.ledger.add(Finding { evidence: shown_lines(evidence, self.role), ..finding });
    }

    /// Passes the requirement if it `holds`, and otherwise fails it with `message`.
    pub fn check<'a, E: Evidence + 'a>(
        &mut self,
        id: RequirementId,
        holds: bool,
        message: impl AsRef<str>,
        evidence: impl IntoIterator<Item = &'a E>,
    ) {
        if holds {
            self.pass(id);
        } else {
            self.fail(id, message, evidence);
        }
    }

    /// Fails the requirement if there is a `problem`, and otherwise passes it.
    pub fn verdict<'a, E: Evidence + 'a>(
        &mut self,
        id: RequirementId,
        problem: Option<String>,
        evidence: impl IntoIterator<Item = &'a E>,
    ) {
        match problem {
            Some(message) => self.fail(id, message, evidence),
            None => self.pass(id),
        }
    }

    /// Whether the requirement was checked, even if the revision does not have it.
    pub fn has_checked(&self, id: RequirementId) -> bool {
        self.checked.contains(&id)
    }

    /// Whether the requirement did not hold, even if the revision does not have it.
    pub fn has_failed(&self, id: RequirementId) -> bool {
        self.failed.contains(&id)
    }

    /// Whether the ledger has got no verdict.
    pub fn is_empty(&self) -> bool {
        !self.checked.iter().any(|id| self.applies(*id))
    }

    fn applies(&self, id: RequirementId) -> bool {
        id.requirement().applies(self.role, self.revision, Transport::Http)
    }
}

/// HTTP traffic that can be shown beside a finding.
pub trait Evidence {
    fn traffic(&self) -> Traffic;
}

impl Evidence for BufferedRequest {
    fn traffic(&self) -> Traffic {
        let mut traffic = Traffic::default();
        traffic.add_request_head(&self.head().into());
        add_body(&mut traffic, Role::Client, &self.body);
        traffic
    }
}

impl Evidence for BufferedResponse {
    fn traffic(&self) -> Traffic {
        let mut traffic = mcp_response(self);
        add_body(&mut traffic, Role::Server, &self.body);
        traffic
    }
}

impl Evidence for BufferedExchange {
    fn traffic(&self) -> Traffic {
        let mut traffic = self.request.traffic();
        traffic.append(self.response.traffic());
        traffic
    }
}

/// A response of the MCP endpoint. Its body is left out, as it may hold the user's data.
pub fn mcp_response(response: &BufferedResponse) -> Traffic {
    let mut traffic = Traffic::default();
    traffic.add_response_head(&response.head().into());
    traffic
}

fn add_body(traffic: &mut Traffic, sender: Role, body: &bytes::Bytes) {
    if !body.is_empty() {
        traffic.add_frame(sender, &Frame::new(body.clone(), Framing::Body));
    }
}

/// The lines of the last few exchanges, up to the last thing that `blamed` sent.
fn shown_lines<'a, E: Evidence + 'a>(exchanges: impl IntoIterator<Item = &'a E>, blamed: Role) -> Vec<Line> {
    let exchanges: Vec<&E> = exchanges.into_iter().collect();
    let shown = &exchanges[exchanges.len().saturating_sub(SHOWN_EXCHANGES)..];
    let mut lines: Vec<Line> = shown.iter().flat_map(|exchange| exchange.traffic().lines()).collect();
    if let Some(last) = lines.iter().rposition(|line| line.sender == blamed) {
        lines.truncate(last + 1);
    }
    lines
}
