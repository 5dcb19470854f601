//! How the scenarios on HTTP read a reply, and give verdicts in their own words.

use http::Method;
use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::wire::{headers, is_unrelated_to_request};

use crate::connect::session::Call;
use crate::judge::{Ledger, Spot};
use crate::server::rust_suite::probe::{Expected, Probe};
use crate::server::steps::{Driver, Evidence, Stop};

/// Anything but a status that speaks of credentials, load or a gateway. A 403 may be the refusal that was provoked.
const ABOUT_THE_REQUEST: Expected = Expected::status("an answer about this request", |call| {
    !call.is_throttled() && call.status().is_none_or(|status| status == 403 || !is_unrelated_to_request(status))
});

/// Sends a request whose answer the scenario judges, and the rules do not.
pub async fn answer_to(driver: &mut Driver<'_>, probe: &Probe) -> Result<Call, Stop> {
    probe.clone().invalid().send(driver, ABOUT_THE_REQUEST).await
}

/// The same, for a request that any status may refuse, such as a 401 or a redirect.
pub async fn any_answer_to(driver: &mut Driver<'_>, probe: &Probe) -> Result<Call, Stop> {
    probe.clone().invalid().send(driver, Expected::ANYTHING).await
}

/// The control of a scenario: it is skipped unless the request that it varies is served.
pub async fn require_served(driver: &mut Driver<'_>, probe: Probe) -> Result<Call, Stop> {
    probe
        .or_skip("the server refused the ordinary request that this test varies")
        .send(driver, Expected::ANY_RESULT)
        .await
}

/// Whether the server did what was asked. Some page with the status 200, as a proxy may send, does not count.
pub fn is_served(call: &Call) -> bool {
    let Some(head) = &call.head else { return false };
    let wants_content = call.draft.http_method == Method::GET || (call.draft.id().is_some() && head.status == 200);
    let is_page =
        wants_content && call.reply().is_none() && !headers::has_content_type(&head.headers, headers::EVENT_STREAM);
    (200..300).contains(&head.status) && call.reply().is_none_or(|reply| reply.error().is_none()) && !is_page
}

pub fn are_answered_alike(first: &Call, second: &Call) -> bool {
    first.status() == second.status() && first.error_code() == second.error_code()
}

/// The JSON-RPC method or, if there is no body, the HTTP method.
pub fn method_of(call: &Call) -> &str {
    match call.draft.method() {
        "" => call.draft.http_method.as_str(),
        method => method,
    }
}

/// Such as "HTTP 400 with the error -32600".
pub fn describe_answer(call: &Call) -> String {
    match (call.status(), call.error_code()) {
        (Some(status), Some(code)) => format!("HTTP {status} with the error {code}"),
        (Some(status), None) => format!("HTTP {status}"),
        (None, _) => "no answer".to_owned(),
    }
}

/// A call with its status marked, or its request if nothing came back.
pub fn marking_status(call: &Call) -> Evidence {
    Evidence::of_call(call, &Spot::Status)
}

/// A call with its error code marked, or its status if it has none.
pub fn marking_error(call: &Call) -> Evidence {
    match call.reply().filter(|reply| reply.error().is_some()) {
        Some(reply) => Evidence::of_call(call, &Spot::Below(reply.0, "/error/code")),
        None => marking_status(call),
    }
}

/// A broken requirement that is yet to be reported.
#[must_use]
pub struct Violation {
    requirement: RequirementId,
    message: String,
    evidence: Evidence,
    help: Option<&'static str>,
    ceiling: Severity,
}

impl Violation {
    pub fn new(requirement: RequirementId, message: String, evidence: Evidence) -> Violation {
        Violation { requirement, message, evidence, help: None, ceiling: Severity::Error }
    }

    /// Replaces the catalogue's help, for a requirement that has several cures.
    pub fn helping(self, help: Option<&'static str>) -> Violation {
        Violation { help, ..self }
    }

    pub fn at_most(self, ceiling: Severity) -> Violation {
        Violation { ceiling, ..self }
    }

    /// Nothing happens where the requirement does not apply.
    pub fn report(self, driver: &mut Driver<'_>) {
        if !driver.scorecard().binds(self.requirement) {
            return;
        }
        let (revision, transport) = (driver.context().revision(), driver.context().transport());
        let finding = Ledger::finding(self.requirement.requirement(), Role::Server, revision, transport, self.message);
        driver.scorecard().ledger_mut().add(Finding {
            severity: finding.severity.min(self.ceiling),
            help: self.help.map(str::to_owned).or(finding.help),
            evidence: self.evidence.lines,
            about: self.evidence.about,
            ..finding
        });
    }
}

/// Keeps a requirement from passing, as a part of it could not be tried.
pub fn withhold_pass(driver: &mut Driver<'_>, requirement: RequirementId) {
    let revision = driver.context().revision();
    driver.scorecard().ledger_mut().withhold(requirement, Role::Server, revision);
}
