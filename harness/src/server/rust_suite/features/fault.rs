//! A finding that a scenario words by itself, because it rests on several replies.

use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::RequirementId;

use crate::connect::session::Call;
use crate::judge::{Ledger, Spot};
use crate::server::steps::{Driver, Evidence, Stop};

pub struct Fault {
    requirement: RequirementId,
    message: String,
    evidence: Evidence,
    is_certain: bool,
}

impl Fault {
    pub fn new(requirement: RequirementId, message: String, evidence: Evidence) -> Fault {
        Fault { requirement, message, evidence, is_certain: true }
    }

    /// A fault in the part of a call's reply that a JSON pointer names.
    pub fn in_reply(requirement: RequirementId, call: &Call, pointer: &str, message: String) -> Fault {
        let spot = call.reply().map_or(Spot::Whole, |reply| Spot::Below(reply.0, pointer));
        Fault::new(requirement, message, Evidence::of_call(call, &spot))
    }

    /// Unless it `is_certain`, the finding is no more than a warning.
    pub fn certain_if(self, is_certain: bool) -> Fault {
        Fault { is_certain, ..self }
    }

    /// Replaces the catalogue's help with the cure for this cause.
    pub fn helping(mut self, help: impl Into<String>) -> Fault {
        self.evidence.help = Some(help.into());
        self
    }

    /// For a name that we made up, which is nothing of the server's.
    pub fn about_nothing(mut self) -> Fault {
        self.evidence.about = Default::default();
        self
    }

    /// The scenario has asked again where that matters, so the finding does not wait for a replay to confirm it.
    pub fn report(self, driver: &mut Driver<'_>) -> Result<(), Stop> {
        let Fault { requirement, message, evidence, is_certain } = self;
        let context = driver.context();
        let reason = format!("{requirement}: {message}");
        let finding =
            Ledger::finding(requirement.requirement(), Role::Server, context.revision(), context.transport(), message);
        driver.scorecard().ledger_mut().add(Finding {
            severity: finding.severity.min(if is_certain { Severity::Error } else { Severity::Warning }),
            help: evidence.help.or(finding.help),
            evidence: evidence.lines,
            about: evidence.about,
            ..finding
        });
        Err(Stop::Failed(reason))
    }
}
