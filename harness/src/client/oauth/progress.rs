//! How far a client got, and whether it had to go on or had to stop.

use http::Method;
use mcp_proctor_mock::oauth::{Endpoint, ResourceLapse, Visit};
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};

use super::record::Record;
use crate::client::Ending;
use crate::connect::oauth::sheet::Sheet;

/// Faults that are reason enough for a client not to get in.
const BLOCKING: [RequirementId; 9] = [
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

/// Marks the sheet, or says why the trial shows nothing.
pub(super) fn judge(record: Record<'_>, ending: &Ending, sheet: &mut Sheet) -> Result<(), String> {
    let trial = record.trial;
    let proves = trial.proves.id;
    if record.challenge().is_none() && !record.reached(Endpoint::Token) {
        return Err("the client sent no request that needs a token".into());
    }
    if !trial.known_to_sign_in && record.visits.iter().all(|visit| visit.endpoint == Endpoint::Mcp) {
        return Err(format!("the client shows no sign of OAuth, which is optional; {ending}"));
    }
    if let Some(grant) = &trial.grant
        && !record.to(Endpoint::Token).any(|visit| visit.call.field("grant_type").as_ref() == Some(grant))
    {
        return Err(format!("the client did not use the `{grant}` grant, which is optional"));
    }
    if let Some((answer, rest)) = trial.at.filter(|_| !trial.stops_before.is_empty()).and_then(|at| record.after(at)) {
        let onward = rest.visits.iter().find(|visit| trial.stops_before.contains(&visit.endpoint));
        if !sheet.has_fault(proves) {
            let fault = onward.map(|visit| format!("it went on to {}", visit.call.url.path()));
            sheet.check(proves, fault, [answer].into_iter().chain(onward));
        }
        return Ok(());
    }
    if has_got_in(record) {
        sheet.held(ids::AUTH_CLIENT_SIGNS_IN);
        // A trial with a step of its own is passed by getting past that step.
        trial.at.inspect(|_| sheet.held(proves));
        return Ok(());
    }
    let refused = record.visits.iter().find_map(|visit| visit.refusal.as_ref());
    let insatiable = trial.setup.resource.lapses.contains(&ResourceLapse::Insatiable);
    if (insatiable && record.reached(Endpoint::Token)) || BLOCKING.iter().any(|id| sheet.has_fault(*id)) {
        return Ok(());
    }
    if let Some((_, why)) = refused {
        return Err(format!("the authorization server refused the client: {why}"));
    }
    stall(record, ending, sheet)
}

/// Whether a token let it in after the last time that it was turned away.
fn has_got_in(record: Record<'_>) -> bool {
    let telling = |visit: &&Visit| !visit.succeeded() || visit.call.credentials("Bearer").is_some();
    let last = record.to(Endpoint::Mcp).filter(|visit| visit.call.method == Method::POST).rfind(telling);
    last.is_some_and(Visit::succeeded) && record.reached(Endpoint::Token)
}

/// Blames the first step that the client did not take.
fn stall(record: Record<'_>, ending: &Ending, sheet: &mut Sheet) -> Result<(), String> {
    use Endpoint::{Authorize, IssuerMetadata, Mcp, Register, ResourceMetadata, Token};
    let (trial, setup) = (record.trial, &record.trial.setup);
    let proves = trial.proves.id;
    let lacks = |endpoint| !record.reached(endpoint);
    let after = |last: Endpoint| if trial.at == Some(last) { proves } else { ids::AUTH_CLIENT_SIGNS_IN };
    let (requirement, fault) = if setup.resource.metadata_at.is_some() && lacks(ResourceMetadata) {
        (ids::AUTH_CLIENT_FINDS_RESOURCE_METADATA, "it never fetched the protected resource metadata")
    } else if setup.issuer.metadata_at.is_some() && lacks(IssuerMetadata) {
        let requirement =
            if trial.at == Some(ResourceMetadata) { proves } else { ids::AUTH_CLIENT_FINDS_ISSUER_METADATA };
        (requirement, "it never fetched the authorization server metadata")
    } else if lacks(Register) && lacks(Authorize) && lacks(Token) {
        if trial.at != Some(IssuerMetadata) && !trial.known_to_sign_in {
            return Err("the client did not register itself, which it need not be able to do".into());
        }
        (after(IssuerMetadata), "it neither registered nor asked for authorization")
    } else if lacks(Authorize) && lacks(Token) {
        if matches!(ending, Ending::Stopped(_)) && !trial.known_to_sign_in {
            return Err("the client seems to wait for a person to open the authorization URL".into());
        }
        (after(Register), "it registered, and never asked for authorization")
    } else if lacks(Token) {
        (after(Authorize), "it never redeemed its code")
    } else if record.challenge().is_some_and(|(_, challenge)| challenge.wants_more_scope()) {
        (ids::AUTH_STEP_UP, "it gave up at the 403")
    } else if record.to(Mcp).any(|visit| visit.call.credentials("Bearer").is_some()) {
        (after(Mcp), "it gave up when its token was no longer accepted")
    } else {
        (after(Token), "it got a token, and never used it")
    };
    sheet.broken(requirement, format!("{fault}; {ending}"), record.visits);
    Ok(())
}
