//! Checks how a client looks for metadata: at which URLs, and in which order.

use mcp_proctor_mock::oauth::uri::{OAUTH_METADATA, issuer_metadata_urls, resource_metadata_urls};
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::headers;
use url::Url;

use super::log::SignInLog;
use crate::connect::oauth::discovery::string_list;
use crate::judge::oauth::OAuthVerdicts;

pub(super) fn check(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    check_resource_metadata_order(log, verdicts);
    check_issuer_metadata_order(log, verdicts);
    check_metadata_sought_before_defaults(log, verdicts);
    for entry in log.entries.iter().filter(|entry| entry.request.url.path() == OAUTH_METADATA) {
        verdicts.check(
            ids::AUTH_DISCOVERY_VERSION_HEADER,
            entry.request.headers.contains_key(headers::PROTOCOL_VERSION),
            format!("GET {OAUTH_METADATA} has no MCP-Protocol-Version header"),
            [entry],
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
    let problem = if log.revision.has_ordered_discovery() { wrong_order(&order, attempts, found) } else { None };
    verdicts.verdict(ids::AUTH_CLIENT_FINDS_RESOURCE_METADATA, problem, attempts.iter().chain([found]));
}

fn check_issuer_metadata_order(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let Some((found, earlier)) = log.requests_with_earlier(Endpoint::IssuerMetadata).next() else { return };
    let resource_metadata = earlier.latest_document(Endpoint::ResourceMetadata);
    let mut problem = None;
    if log.revision.has_ordered_discovery()
        && let Some(issuer) = string_list(&resource_metadata, "authorization_servers").first()
        && let Ok(issuer) = Url::parse(issuer)
    {
        problem = wrong_order(&issuer_metadata_urls(&issuer), earlier.entries, found);
    }
    verdicts.verdict(ids::AUTH_CLIENT_FINDS_ISSUER_METADATA, problem, earlier.entries.iter().chain([found]));
}

/// Says how the requests that led to `found` depart from `order`. Requests for other URLs, and repeats, do no harm.
fn wrong_order(order: &[Url], earlier: &[LoggedRequest], found: &LoggedRequest) -> Option<String> {
    let mut tried: Vec<&str> = Vec::new();
    for entry in earlier.iter().chain([found]) {
        let url = &entry.request.url;
        if order.contains(url) && !tried.contains(&url.path()) {
            tried.push(url.path());
        }
    }
    let (tried, expected) = tried.into_iter().zip(order).find(|(tried, expected)| *tried != expected.path())?;
    Some(format!("the client tried {tried} before {}", expected.path()))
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
            [authorization],
        );
    }
}
