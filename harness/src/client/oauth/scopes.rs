//! Checks which scopes a client asks for.

use std::collections::BTreeSet;

use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest};
use mcp_proctor_scenarios::catalogue::ids;

use super::log::SignInLog;
use crate::connect::oauth::discovery::string_list;
use crate::judge::oauth::{OAuthVerdicts, Place, Shown};

/// The scope that asks for a refresh token. It has checks of its own, so the comparisons here leave it out.
pub(super) const OFFLINE_ACCESS: &str = "offline_access";

type Scopes = BTreeSet<String>;

/// Compares the scopes of an authorization request with those that the server had named.
pub(super) fn check_requested_scopes(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let Some((refused, challenge)) = earlier.latest_challenge() else { return };
    let evidence = || entry.in_request(Place::Parameter("scope")).after([refused]);
    let requested = requested_scopes(entry);
    let challenged: Scopes = challenge.scopes().map(str::to_owned).collect();
    let previous = earlier.requests_to(Endpoint::Authorize).next_back().map(requested_scopes);
    let is_first_request = previous.is_none();
    let metadata = earlier.latest_document(Endpoint::ResourceMetadata);
    let listed: Scopes = string_list(&metadata, "scopes_supported").into_iter().map(str::to_owned).collect();

    if challenge.wants_more_scope() {
        // After a 403, the client asks for the new scopes and keeps the old ones.
        verdicts.verdict(ids::AUTH_STEP_UP, left_out(&challenged, &requested), evidence());
        if let Some(previous) = previous.as_ref().filter(|previous| !previous.is_subset(&challenged)) {
            verdicts.verdict(ids::AUTH_STEP_UP_KEEPS_SCOPES, left_out(previous, &requested), evidence());
        }
    } else if !challenged.is_empty() {
        // If the 401 names scopes, the client asks for those and no more.
        let missing = left_out(&challenged, &requested);
        if missing.is_none() && is_first_request {
            verdicts.verdict(ids::AUTH_SCOPE_SELECTION, added(&challenged, &requested), evidence());
        }
        // Where the metadata lists the same scopes, asking for them does not show that the challenge was read.
        if missing.is_some() || !challenged.is_subset(&listed) {
            verdicts.verdict(ids::AUTH_CHALLENGED_SCOPE_REQUESTED, missing, evidence());
        }
    } else if is_first_request {
        // Otherwise it asks for those in the resource metadata.
        let problem = left_out(&listed, &requested).or_else(|| added(&listed, &requested));
        verdicts.verdict(ids::AUTH_SCOPE_SELECTION, problem, evidence());
    }
}

pub(super) fn asks_for_offline_access(entry: &LoggedRequest) -> bool {
    entry.request.field("scope").unwrap_or_default().split_whitespace().any(|scope| scope == OFFLINE_ACCESS)
}

fn requested_scopes(entry: &LoggedRequest) -> Scopes {
    let scope = entry.request.field("scope").unwrap_or_default();
    scope.split_whitespace().filter(|scope| *scope != OFFLINE_ACCESS).map(str::to_owned).collect()
}

fn left_out(expected: &Scopes, requested: &Scopes) -> Option<String> {
    Some(format!("the client did not ask for `{}`", difference(expected, requested)?))
}

fn added(expected: &Scopes, requested: &Scopes) -> Option<String> {
    Some(format!("the client asked for `{}`, which the server did not name", difference(requested, expected)?))
}

/// The scopes in `all` that `others` lacks, if there are any.
fn difference(all: &Scopes, others: &Scopes) -> Option<String> {
    let rest: Vec<&str> = all.difference(others).map(String::as_str).collect();
    if rest.is_empty() { None } else { Some(rest.join(" ")) }
}
