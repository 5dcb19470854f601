//! Checks how a client looks for metadata: at which URLs, and in which order.

use mcp_proctor_mock::oauth::uri::{OAUTH_METADATA, issuer_metadata_urls, resource_metadata_urls};
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest};
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::headers;
use url::Url;

use super::log::SignInLog;
use crate::connect::oauth::discovery::string_list;
use crate::judge::oauth::{OAuthVerdicts, Place, Shown};

pub(super) fn check(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    check_resource_metadata_order(log, verdicts);
    check_issuer_metadata_order(log, verdicts);
    check_metadata_sought_before_defaults(log, verdicts);
    for entry in log.entries.iter().filter(|entry| entry.request.url.path() == OAUTH_METADATA) {
        verdicts.check(
            ids::AUTH_DISCOVERY_VERSION_HEADER,
            entry.request.headers.contains_key(headers::PROTOCOL_VERSION),
            format!("GET {OAUTH_METADATA} has no MCP-Protocol-Version header"),
            entry.in_request(Place::Header("mcp-protocol-version")),
        );
    }
}

fn check_resource_metadata_order(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let Some((found, earlier)) = log.requests_with_earlier(Endpoint::ResourceMetadata).next() else { return };
    let Some(first_to_mcp) = log.requests_to(Endpoint::Mcp).next() else { return };
    let mut order = resource_metadata_urls(&first_to_mcp.request.url);
    let mut attempts = earlier.entries;
    let named = earlier.latest_challenge().and_then(|(_, challenge)| Url::parse(&challenge.resource_metadata?).ok());
    if let Some(named) = named {
        order.insert(0, named);
        // The client could not know that URL before it was first refused.
        let first_refusal = attempts.iter().position(|entry| entry.endpoint == Endpoint::Mcp && !entry.succeeded());
        attempts = &attempts[first_refusal.unwrap_or(0)..];
    }
    if !log.revision.has_ordered_discovery() {
        order.clear();
    }
    check_order(ids::AUTH_CLIENT_FINDS_RESOURCE_METADATA, &order, attempts, found, verdicts);
}

fn check_issuer_metadata_order(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let Some((found, earlier)) = log.requests_with_earlier(Endpoint::IssuerMetadata).next() else { return };
    let resource_metadata = earlier.latest_document(Endpoint::ResourceMetadata);
    let mut order = Vec::new();
    if log.revision.has_ordered_discovery()
        && let Some(issuer) = string_list(&resource_metadata, "authorization_servers").first()
        && let Ok(issuer) = Url::parse(issuer)
    {
        order = issuer_metadata_urls(&issuer);
    }
    check_order(ids::AUTH_CLIENT_FINDS_ISSUER_METADATA, &order, earlier.entries, found, verdicts);
}

/// Compares the requests that led to `found` with `order`. Requests for other URLs, and repeats, do no harm.
fn check_order(
    requirement: RequirementId,
    order: &[Url],
    earlier: &[LoggedRequest],
    found: &LoggedRequest,
    verdicts: &mut OAuthVerdicts,
) {
    let mut tried: Vec<&LoggedRequest> = Vec::new();
    for entry in earlier.iter().chain([found]) {
        let url = &entry.request.url;
        if order.contains(url) && tried.iter().all(|known| known.request.url != *url) {
            tried.push(entry);
        }
    }
    match tried.iter().zip(order).position(|(entry, expected)| entry.request.url != *expected) {
        Some(index) => {
            let message =
                format!("the client tried {} before {}", tried[index].request.url.path(), order[index].path());
            let evidence = tried[index].in_request(Place::Path).after(tried[..index].iter().copied());
            verdicts.fail(requirement, message, evidence);
        }
        None => verdicts.pass(requirement),
    }
}

/// The default endpoints of 2025-03-26 are only for a server that turns out to have no metadata.
fn check_metadata_sought_before_defaults(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    if log.case.setup.issuer.metadata_at.is_some() {
        return;
    }
    if let Some((authorization, earlier)) = log.requests_with_earlier(Endpoint::Authorize).next() {
        verdicts.check(
            ids::AUTH_CLIENT_FINDS_ISSUER_METADATA,
            earlier.entries.iter().any(|entry| entry.request.url.path() == OAUTH_METADATA),
            "the client used the default endpoints without looking for metadata first",
            authorization.in_request(Place::Path),
        );
    }
}
