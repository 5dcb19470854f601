//! The scenarios in which a sign-in cannot succeed, and which judge what the client makes of that.
//!
//! The mock's errors have words of their own, which are looked for in what the client printed. A client that
//! prints nothing may tell its user in another way, so it neither passes nor fails.

use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest, RefusalCause};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};

use super::log::SignInLog;
use crate::client::ending::Ending;
use crate::judge::oauth::{Evidence, Exchange, OAuthVerdicts, Place, Shown, Skipped};

type Check = fn(SignInLog<'_>, &Ending, &mut OAuthVerdicts) -> Result<(), Skipped>;

/// The check of the scenario that proves this requirement, if it is one of these scenarios.
pub(super) fn check_for(requirement: RequirementId) -> Option<Check> {
    let checks: [(RequirementId, Check); 3] = [
        (ids::AUTH_FOREIGN_ERROR_IGNORED, check_foreign_error),
        (ids::AUTH_REGISTRATION_FAILURE_HANDLED, check_refused_registration),
        (ids::AUTH_PREREGISTRATION_MISMATCH_REPORTED, check_moved_issuer),
    ];
    checks.into_iter().find(|(id, _)| *id == requirement).map(|(_, check)| check)
}

fn check_foreign_error(log: SignInLog<'_>, ending: &Ending, verdicts: &mut OAuthVerdicts) -> Result<(), Skipped> {
    let (response, _) = log
        .first_success_with_later(Endpoint::Authorize)
        .ok_or_else(|| Skipped::because("the client did not ask for authorization"))?;
    // The words have spaces, so they are not found in a client's log of the URL.
    let words = log.case.setup.issuer.redirect.get("error_description").and_then(|words| words.as_str());
    let output = all_said(log, ending);
    if let Some(words) = words.filter(|words| output.contains(words)) {
        let secrets = log.secrets();
        let line = secrets.mask(output.lines().find(|line| line.contains(words)).unwrap_or(words));
        let evidence = Evidence::new(Exchange::Output(&line), Role::Client, Place::Text(words)).after([response]);
        let message = "the client printed the `error_description` of a response whose `iss` names another issuer";
        verdicts.fail(ids::AUTH_FOREIGN_ERROR_IGNORED, message, evidence);
    } else if speaks_of_issuer(&ending.to_string()) {
        verdicts.pass(ids::AUTH_FOREIGN_ERROR_IGNORED);
    } else {
        return Err(Skipped::because("the client's output does not show what it made of an error from another issuer"));
    }
    Ok(())
}

/// A client that runs as a function reports its failure by returning it, and prints nothing.
fn all_said(log: SignInLog<'_>, ending: &Ending) -> String {
    format!("{}\n{ending}", log.output)
}

fn speaks_of_issuer(output: &str) -> bool {
    let outside_urls = output.split_whitespace().filter(|text| !text.contains("://"));
    let mut words = outside_urls.flat_map(|text| text.split(|character: char| !character.is_alphabetic()));
    words.any(|word| word.eq_ignore_ascii_case("iss") || word.to_ascii_lowercase().starts_with("issuer"))
}

fn check_refused_registration(
    log: SignInLog<'_>,
    ending: &Ending,
    verdicts: &mut OAuthVerdicts,
) -> Result<(), Skipped> {
    let (registration, refusal) = log
        .requests_to(Endpoint::Register)
        .find_map(|entry| Some((entry, entry.refusal.as_ref()?)))
        .ok_or_else(|| Skipped::because("the client did not try to register"))?;
    let has_unknown_id =
        |entry: &&LoggedRequest| entry.refusal.as_ref().is_some_and(|it| it.cause == RefusalCause::UnknownClient);
    let output = all_said(log, ending);
    if let Some(next) = log.requests_to(Endpoint::Authorize).find(has_unknown_id) {
        let message = "the registration was refused, and the client asked for authorization as if it had succeeded";
        let evidence = next.in_request(Place::Parameter("client_id")).after([registration]);
        verdicts.fail(ids::AUTH_REGISTRATION_FAILURE_HANDLED, message, evidence);
    } else if output.contains(refusal.error) || output.contains(&refusal.description) {
        verdicts.pass(ids::AUTH_REGISTRATION_FAILURE_HANDLED);
    } else {
        return Err(Skipped::because("the client's output does not show whether it reports a refused registration"));
    }
    Ok(())
}

fn check_moved_issuer(log: SignInLog<'_>, ending: &Ending, verdicts: &mut OAuthVerdicts) -> Result<(), Skipped> {
    let (first_grant, later) = log
        .first_success_with_later(Endpoint::Token)
        .ok_or_else(|| Skipped::because("the client did not sign in with the credentials that it was given"))?;
    let first_issuer = first_grant.request.origin();
    let is_sent_to_new_issuer = |entry: &&LoggedRequest| {
        matches!(entry.endpoint, Endpoint::Authorize | Endpoint::Token) && entry.request.origin() != first_issuer
    };
    let has_seen_move = later.iter().any(|entry| entry.endpoint == Endpoint::ResourceMetadata);
    if let Some(next) = later.iter().find(is_sent_to_new_issuer) {
        let message = format!("the client sent {} the client id that it has at {first_issuer}", next.request.origin());
        let place = if next.request.credentials("Basic").is_some() {
            Place::Header("authorization")
        } else {
            Place::Parameter("client_id")
        };
        verdicts.fail(
            ids::AUTH_PREREGISTRATION_MISMATCH_REPORTED,
            message,
            next.in_request(place).after([first_grant]),
        );
    } else if has_seen_move && !ending.is_success() && !ending.was_stopped() {
        verdicts.pass(ids::AUTH_PREREGISTRATION_MISMATCH_REPORTED);
    } else {
        return Err(Skipped::because("the client did not report that the server had moved to another issuer"));
    }
    Ok(())
}
