//! Checks how far a client got. Most scenarios expect it to get in, and some expect it to stop at an unsafe answer.

use http::Method;
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest, ResourceLapse};
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};

use super::failures;
use super::log::SignInLog;
use crate::client::ending::Ending;
use crate::judge::challenge::CHALLENGE_HEADER;
use crate::judge::oauth::{Evidence, OAuthVerdicts, Place, Shown, Skipped};

/// A client that breaks one of these may be refused because of that, so it gets no second finding for not getting in.
const REASONS_FOR_REFUSAL: [RequirementId; 9] = [
    ids::AUTH_BEARER_ON_EVERY_REQUEST,
    ids::AUTH_CHALLENGED_SCOPE_REQUESTED,
    ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER,
    ids::AUTH_NO_TOKEN_IN_QUERY,
    ids::AUTH_ONLY_OWN_TOKENS,
    ids::AUTH_REFRESH_TOKEN_NOT_ASSUMED,
    ids::AUTH_RESOURCE_IDENTIFIES_SERVER,
    ids::AUTH_SCOPE_SELECTION,
    ids::AUTH_STEP_UP,
];

pub(super) fn check(log: SignInLog<'_>, ending: &Ending, verdicts: &mut OAuthVerdicts) -> Result<(), Skipped> {
    let case = log.case;
    skip_if_not_attempted(log, ending)?;
    if let Some(check_failure) = failures::check_for(case.proves) {
        return check_failure(log, ending, verdicts);
    }

    if !case.stops_before.is_empty()
        && let Some((unsafe_answer, later)) = case.at.and_then(|endpoint| log.first_success_with_later(endpoint))
    {
        match later.iter().find(|entry| case.stops_before.contains(&entry.endpoint)) {
            _ if verdicts.has_failed(case.proves) => {}
            Some(next) => {
                let message = format!("the client went on to {}, although {}", next.request.url.path(), case.situation);
                verdicts.fail(case.proves, message, next.in_request(Place::Path).after([unsafe_answer]));
            }
            None => verdicts.pass(case.proves),
        }
        return Ok(());
    }
    if got_in(log) {
        verdicts.pass(ids::AUTH_CLIENT_SIGNS_IN);
        // A scenario that tests one endpoint's answer is passed by getting past that answer.
        if case.at.is_some() {
            verdicts.pass(case.proves);
        }
        return Ok(());
    }

    let accepts_no_token = case.setup.resource.lapses.contains(&ResourceLapse::Insatiable);
    if accepts_no_token && log.succeeded_at(Endpoint::Token) {
        return Ok(());
    }
    if REASONS_FOR_REFUSAL.iter().any(|id| verdicts.has_failed(*id)) {
        return Ok(());
    }
    if let Some(refusal) = log.entries.iter().find_map(|entry| entry.refusal.as_ref()) {
        return Err(Skipped(format!("the authorization server refused the client: {}", refusal.description)));
    }
    let (requirement, problem, evidence) = first_missing_step(log, ending)?;
    let evidence = evidence.or_else(|| Some(log.entries.last()?.in_request(Place::Path)));
    if let Some(evidence) = evidence {
        verdicts.fail(requirement, format!("{problem}; {ending}"), evidence);
    }
    Ok(())
}

/// Skips a client that had no need to sign in, or that has no OAuth.
fn skip_if_not_attempted(log: SignInLog<'_>, ending: &Ending) -> Result<(), Skipped> {
    if log.latest_challenge().is_none() && !log.succeeded_at(Endpoint::Token) {
        return Err(Skipped::because("the client sent no request that needs a token"));
    }
    if !log.case.known_to_sign_in && log.entries.iter().all(|entry| entry.endpoint == Endpoint::Mcp) {
        return Err(Skipped(format!("the client shows no sign of OAuth, which is optional; {ending}")));
    }
    Ok(())
}

fn has_token(entry: &LoggedRequest) -> bool {
    entry.request.credentials("Bearer").is_some()
}

/// Whether a token was accepted after the last refusal. A request that was served without a token shows neither.
fn got_in(log: SignInLog<'_>) -> bool {
    let mut posts = log.requests_to(Endpoint::Mcp).filter(|entry| entry.request.method == Method::POST);
    let last = posts.rfind(|entry| !entry.succeeded() || has_token(entry));
    last.is_some_and(LoggedRequest::succeeded) && log.succeeded_at(Endpoint::Token)
}

/// Finds the first step of a sign-in that the client did not take. Returns the requirement to blame, what to say, and
/// the part of an answer that the client should have acted on.
fn first_missing_step<'a>(
    log: SignInLog<'a>,
    ending: &Ending,
) -> Result<(RequirementId, &'static str, Option<Evidence<'a>>), Skipped> {
    let case = log.case;
    // A client that gives up right after the answer under test breaks the scenario's own requirement.
    let blame_after = |endpoint, otherwise| if case.at == Some(endpoint) { case.proves } else { otherwise };
    let challenge = log.last_answer_from(Endpoint::Mcp, Place::Header(CHALLENGE_HEADER));
    let member = |endpoint, name| log.last_answer_from(endpoint, Place::Member(name));
    let signs_in = ids::AUTH_CLIENT_SIGNS_IN;
    let got_token = log.succeeded_at(Endpoint::Token);
    let got_code_or_token = got_token || log.succeeded_at(Endpoint::Authorize);

    if case.setup.resource.metadata_at.is_some() && !log.succeeded_at(Endpoint::ResourceMetadata) {
        let problem = "the client never fetched the protected resource metadata";
        return Ok((ids::AUTH_CLIENT_FINDS_RESOURCE_METADATA, problem, challenge));
    }
    if case.setup.issuer.metadata_at.is_some() && !log.succeeded_at(Endpoint::IssuerMetadata) {
        let requirement = blame_after(Endpoint::ResourceMetadata, ids::AUTH_CLIENT_FINDS_ISSUER_METADATA);
        let name = if case.at == Some(Endpoint::ResourceMetadata) { "resource" } else { "authorization_servers" };
        let evidence = member(Endpoint::ResourceMetadata, name).or(challenge);
        return Ok((requirement, "the client never fetched the authorization server metadata", evidence));
    }
    if !got_code_or_token && !log.succeeded_at(Endpoint::Register) {
        if case.at != Some(Endpoint::IssuerMetadata) && !case.known_to_sign_in {
            return Err(Skipped::because("the client did not register itself, which is optional"));
        }
        let problem = "the client neither registered nor asked for authorization";
        let wrong_guess = log.requests_to(Endpoint::Other).rfind(|entry| entry.request.method == Method::POST);
        let evidence = wrong_guess.map(|entry| entry.in_request(Place::Path));
        let evidence = evidence.or(member(Endpoint::IssuerMetadata, "authorization_endpoint")).or(challenge);
        return Ok((blame_after(Endpoint::IssuerMetadata, signs_in), problem, evidence));
    }
    if !got_code_or_token {
        if ending.was_stopped() && !case.known_to_sign_in {
            return Err(Skipped::because("the client seems to wait for a person to open the authorization URL"));
        }
        let problem = "the client registered, and never asked for authorization";
        return Ok((blame_after(Endpoint::Register, signs_in), problem, member(Endpoint::Register, "client_id")));
    }
    if !got_token {
        let evidence = log.last_answer_from(Endpoint::Authorize, Place::Parameter("code"));
        return Ok((blame_after(Endpoint::Authorize, signs_in), "the client never redeemed its code", evidence));
    }
    if log.latest_challenge().is_some_and(|(_, challenge)| challenge.wants_more_scope()) {
        return Ok((ids::AUTH_STEP_UP, "the client gave up at the 403", challenge));
    }
    if log.requests_to(Endpoint::Mcp).any(has_token) {
        let problem = "the client gave up when its token was no longer accepted";
        return Ok((blame_after(Endpoint::Mcp, signs_in), problem, challenge));
    }
    let evidence = member(Endpoint::Token, "access_token");
    Ok((blame_after(Endpoint::Token, signs_in), "the client got a token, and never used it", evidence))
}
