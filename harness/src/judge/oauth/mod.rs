//! Verdicts on OAuth requirements.
//!
//! A sign-in is a few HTTP exchanges with several servers, and not one MCP conversation, so the rules do not see it. The
//! checks in `server::oauth` and `client::oauth` read those exchanges, and write to a [`Ledger`] through this module.

mod evidence;
pub mod secrets;

use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::{Revision, Role, Transport};

pub use self::evidence::{Evidence, Exchange, Place, Shown};
use super::Ledger;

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

    pub fn fail(&mut self, id: RequirementId, message: impl AsRef<str>, evidence: Evidence<'_>) {
        self.add(id, message.as_ref(), &evidence, |_| {});
    }

    /// Like [`OAuthVerdicts::fail`], for a cause that has another cure than the catalogue's.
    pub fn fail_with_help(&mut self, id: RequirementId, message: &str, help: &str, evidence: Evidence<'_>) {
        self.add(id, message, &evidence, |finding| finding.help = Some(help.to_owned()));
    }

    /// Like [`OAuthVerdicts::fail_with_help`], but at most a warning, for what may be right in another setting.
    pub fn warn_with_help(&mut self, id: RequirementId, message: &str, help: &str, evidence: Evidence<'_>) {
        self.add(id, message, &evidence, |finding| {
            finding.help = Some(help.to_owned());
            finding.severity = finding.severity.min(Severity::Warning);
        });
    }

    /// Passes the requirement if it `holds`, and otherwise fails it with `message`.
    pub fn check(&mut self, id: RequirementId, holds: bool, message: impl AsRef<str>, evidence: Evidence<'_>) {
        if holds {
            self.pass(id);
        } else {
            self.fail(id, message, evidence);
        }
    }

    /// Fails the requirement if there is a `problem`, and otherwise passes it.
    pub fn verdict(&mut self, id: RequirementId, problem: Option<String>, evidence: Evidence<'_>) {
        match problem {
            Some(message) => self.fail(id, message, evidence),
            None => self.pass(id),
        }
    }

    fn add(&mut self, id: RequirementId, message: &str, evidence: &Evidence<'_>, adjust: impl FnOnce(&mut Finding)) {
        self.checked.push(id);
        self.failed.push(id);
        if !self.applies(id) {
            return;
        }
        let message = clip(message, MAX_MESSAGE_CHARS);
        let mut finding = Ledger::finding(id.requirement(), self.role, self.revision, Transport::Http, message);
        finding.evidence = evidence.lines();
        adjust(&mut finding);
        self.ledger.add(finding);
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
