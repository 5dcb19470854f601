//! Sends a modern request with one mirrored header that is wrong, and judges how the server refuses it.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::{came_through_proxy, code, headers};

use super::verdicts::{
    Violation, answer_to, are_answered_alike, describe_answer, is_served, marking_error, marking_status, method_of,
    withhold_pass,
};
use crate::connect::session::Call;
use crate::server::rust_suite::probe::{Probe, require};
use crate::server::steps::{Driver, Stop};

const SHOWN_VALUE_CHARS: usize = 60;

pub struct BadHeader {
    /// The request with the right header.
    plain: Probe,
    name: String,
    /// With `None`, the header is left out.
    value: Option<String>,
    /// What a server breaks by serving the request.
    requirement: RequirementId,
    /// The error for something else that is wrong with the request, and that the server may notice first.
    other_error: Option<i64>,
    /// A well-formed value that differs from the body.
    differing: Option<String>,
}

impl BadHeader {
    pub fn differing(plain: Probe, name: &str, value: &str) -> BadHeader {
        BadHeader {
            plain,
            name: name.to_owned(),
            value: Some(value.to_owned()),
            requirement: ids::HTTP_HEADER_MISMATCH,
            other_error: None,
            differing: None,
        }
    }

    /// The same header, but left out.
    pub fn missing(self) -> BadHeader {
        BadHeader { requirement: ids::HTTP_HEADER_MISSING, differing: self.value, value: None, ..self }
    }

    /// The same header, but with a value that cannot be read.
    pub fn malformed(self, value: &str) -> BadHeader {
        let requirement = ids::HTTP_HEADER_INVALID_CHARACTERS;
        BadHeader { requirement, differing: self.value, value: Some(value.to_owned()), ..self }
    }

    pub fn or_error(self, code: i64) -> BadHeader {
        BadHeader { other_error: Some(code), ..self }
    }

    pub async fn is_refused(&self, driver: &mut Driver<'_>) -> Result<(), Stop> {
        let call = answer_to(driver, &self.probe()).await?;
        match call.error_code() {
            Some(code::HEADER_MISMATCH) => self.judge_status(driver, &call),
            Some(code) if Some(code) == self.other_error => {}
            _ if is_served(&call) => self.judge_service(driver, &call).await?,
            _ => self.judge_other_refusal(driver, &call).await?,
        }
        Ok(())
    }

    /// A server of both eras may take the request for a legacy one, but may not serve it as a modern one.
    pub async fn is_not_served_as_modern(&self, driver: &mut Driver<'_>) -> Result<(), Stop> {
        let call = answer_to(driver, &self.probe()).await?;
        if call.result().is_some_and(|result| result.get("resultType").is_some()) {
            self.judge_service(driver, &call).await?;
        }
        Ok(())
    }

    fn probe(&self) -> Probe {
        match &self.value {
            Some(value) => self.plain.clone().header(&self.name, value),
            None => self.plain.clone().without_header(&self.name),
        }
    }

    /// Such as "tools/list without the header mcp-method".
    fn describe(&self, call: &Call) -> String {
        match &self.value {
            Some(value) => format!("{} with `{}: {}`", method_of(call), self.name, clip(value, SHOWN_VALUE_CHARS)),
            None => format!("{} without the header {}", method_of(call), self.name),
        }
    }

    fn judge_status(&self, driver: &mut Driver<'_>, call: &Call) {
        driver.scorecard().prove(self.requirement);
        if call.status() == Some(400) {
            return driver.scorecard().prove(ids::HTTP_HEADER_REFUSAL_CODE);
        }
        let message = format!("{} got {}", self.describe(call), describe_answer(call));
        Violation::new(ids::HTTP_HEADER_REFUSAL_CODE, message, marking_status(call)).report(driver);
    }

    /// The server treated the request as if its header were right.
    async fn judge_service(&self, driver: &mut Driver<'_>, call: &Call) -> Result<(), Stop> {
        if let Some(differing) = &self.differing {
            let other = answer_to(driver, &self.plain.clone().header(&self.name, differing)).await?;
            let reason = "the server does not check these headers at all, which http/header-mismatch reports";
            require(driver, !are_answered_alike(call, &other), reason)?;
        }
        if !calls_unlisted_tool(driver, call) {
            let message = format!("{} was served", self.describe(call));
            Violation::new(self.requirement, message, marking_status(call)).report(driver);
        } else if self.name == headers::NAME.as_str() {
            let message = format!(
                "{} was refused only for its unknown tool; allow a real tool with --call NAME to be sure",
                self.describe(call)
            );
            Violation::new(self.requirement, message, marking_error(call)).at_most(Severity::Warning).report(driver);
        }
        Ok(())
    }

    async fn judge_other_refusal(&self, driver: &mut Driver<'_>, call: &Call) -> Result<(), Stop> {
        let again = answer_to(driver, &self.probe()).await?;
        require(driver, are_answered_alike(call, &again), "the server answered the same request in two ways")?;
        let control = answer_to(driver, &self.plain).await?;
        if calls_unlisted_tool(driver, call) && call.error_code().is_some() && call.error_code() == control.error_code()
        {
            return self.judge_service(driver, call).await;
        }
        let is_about_header = !are_answered_alike(call, &control);
        require(driver, is_about_header, "the server refused the ordinary request that this test varies")?;

        // A gateway may refuse with any HTTP error, and the server's own check is then never reached.
        let is_client_error = call.status().is_some_and(|status| (400..500).contains(&status));
        let names_request = call.reply().and_then(Message::id).is_some_and(|id| !id.is_null());
        let is_through_proxy = call.head.as_ref().is_some_and(|head| came_through_proxy(&head.headers));
        if is_client_error && !names_request && is_through_proxy {
            withhold_pass(driver, self.requirement);
            return Ok(());
        }
        driver.scorecard().prove(self.requirement);
        let is_plain = is_client_error && call.error_code().is_none();
        // HTTP itself may refuse bytes beyond ASCII.
        if is_plain && self.value.as_ref().is_some_and(|value| !value.is_ascii()) {
            return Ok(());
        }
        let mut message = format!("{} got {}", self.describe(call), describe_answer(call));
        if is_plain {
            message += " and no JSON-RPC error, which is right only for a gateway in front of the server";
        }
        let ceiling = if is_plain { Severity::Warning } else { Severity::Error };
        Violation::new(ids::HTTP_HEADER_REFUSAL_CODE, message, marking_error(call)).at_most(ceiling).report(driver);
        Ok(())
    }
}

/// Where no tool may be called, one that does not exist stands in. Such a request is wrong in two ways.
fn calls_unlisted_tool(driver: &Driver<'_>, call: &Call) -> bool {
    let name = call.draft.params()["name"].as_str().unwrap_or_default();
    call.draft.method() == "tools/call" && !driver.context().permissions().is_listed(name)
}
