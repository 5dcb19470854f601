//! The scenario `authorization/metadata`. It judges what anybody can see of a protected server: its refusal, its
//! protected resource metadata, and the metadata of its authorization servers.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::is_loopback;
use url::Url;

use super::document::{Document, report_not_found};
use super::issuer_metadata::IssuerChecks;
use super::protection::{Protection, Subject};
use super::published::{DEFAULT_ENDPOINTS, PublishedMetadata, parse_issuer};
use crate::connect::oauth::probe::ProbeResult;
use crate::connect::oauth::urls::{identifies, is_local, without_query};
use crate::judge::challenge::CHALLENGE_HEADER;
use crate::judge::oauth::{OAuthVerdicts, Place, Shown, Skipped};

const OFFLINE_ACCESS: &str = "offline_access";

pub const PROVES: &[RequirementId] = &[
    ids::AUTH_FRAMEWORK_FOLLOWED,
    ids::AUTH_UNAUTHORIZED_STATUS,
    ids::AUTH_CHALLENGE_ON_401,
    ids::AUTH_CHALLENGE_NAMES_METADATA,
    ids::AUTH_CHALLENGE_NAMES_SCOPE,
    ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED,
    ids::AUTH_RESOURCE_METADATA,
    ids::AUTH_RESOURCE_METADATA_MATCHES,
    ids::AUTH_AUTHORIZATION_SERVERS_LISTED,
    ids::AUTH_DEFAULT_ENDPOINTS,
    ids::AUTH_ISSUER_METADATA,
    ids::AUTH_ISSUER_HTTPS,
    ids::AUTH_ISSUER_MATCHES,
    ids::AUTH_PKCE_ADVERTISED,
    ids::AUTH_ISS_SENT,
    ids::AUTH_ISSUER_OFFERS_REGISTRATION,
];

pub async fn judge(
    subject: &Subject<'_>,
    protection: &Protection,
    verdicts: &mut OAuthVerdicts,
) -> Result<(), Skipped> {
    let Protection { revision, refusal, published, .. } = protection;
    if published.shows_oauth() {
        verdicts.pass(ids::AUTH_FRAMEWORK_FOLLOWED);
    } else if subject.connector.target.credentials.is_none() {
        return judge_without_oauth(subject, protection, verdicts);
    }
    check_refusal(refusal, verdicts);
    if revision.has_resource_metadata() {
        check_resource_metadata(protection, &subject.http.endpoint, verdicts);
    } else {
        check_default_endpoints(published, verdicts);
    }

    let sign_in = subject.sign_in_record().await;
    let mut checks = IssuerChecks { revision: *revision, sign_in: sign_in.as_ref(), verdicts };
    if !revision.has_resource_metadata() {
        checks.check_metadata(&published.own_issuer);
    } else if let Some(resource_metadata) = Document::found_by(&published.resource) {
        for issuer in &published.issuers {
            checks.check_named_issuer(issuer, resource_metadata);
        }
    }
    Ok(())
}

/// A server that wants credentials and shows no sign of OAuth gets one finding, and not one for each missing part.
fn judge_without_oauth(
    subject: &Subject<'_>,
    protection: &Protection,
    verdicts: &mut OAuthVerdicts,
) -> Result<(), Skipped> {
    let refusal = &protection.refusal;
    let search = &protection.published.resource;
    if search.inconclusive {
        return Err(Skipped(format!("its OAuth metadata could not be fetched: {}", search.describe_misses())));
    }
    if refusal.status() != 401 && !subject.has_credentials() {
        return Err(Skipped::because("the server answers 403 with no sign of OAuth, which may come from a firewall"));
    }
    let message = format!("the server answers {}, and {}", refusal.response.summary(), search.describe_misses());
    verdicts.fail(ids::AUTH_FRAMEWORK_FOLLOWED, message, refusal.in_response(Place::Header(CHALLENGE_HEADER)));
    Ok(())
}

/// Checks the status and the challenge with which a request without a token was refused.
fn check_refusal(refusal: &ProbeResult, verdicts: &mut OAuthVerdicts) {
    if refusal.status() != 401 {
        let message = format!("a request without a token got {}", refusal.response.summary());
        return verdicts.fail(ids::AUTH_UNAUTHORIZED_STATUS, message, refusal.in_response(Place::Status));
    }
    verdicts.pass(ids::AUTH_UNAUTHORIZED_STATUS);
    let header = refusal.in_response(Place::Header(CHALLENGE_HEADER));
    let challenge = match refusal.challenge() {
        Ok(challenge) => challenge,
        Err(error) => return verdicts.fail(ids::AUTH_CHALLENGE_ON_401, error.to_string(), header),
    };
    verdicts.pass(ids::AUTH_CHALLENGE_ON_401);
    verdicts.check(
        ids::AUTH_CHALLENGE_NAMES_METADATA,
        challenge.resource_metadata.is_some(),
        "the WWW-Authenticate header of the 401 has no `resource_metadata`",
        header.clone(),
    );
    verdicts.check(
        ids::AUTH_CHALLENGE_NAMES_SCOPE,
        challenge.scope.is_some(),
        "the WWW-Authenticate header of the 401 has no `scope`",
        header,
    );
    if challenge.scopes().any(|scope| scope == OFFLINE_ACCESS) {
        let message = "the WWW-Authenticate header of the 401 asks for `offline_access`";
        verdicts.fail(ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED, message, refusal.in_response(Place::Text(OFFLINE_ACCESS)));
    }
}

fn check_resource_metadata(protection: &Protection, endpoint: &Url, verdicts: &mut OAuthVerdicts) {
    let requirement = ids::AUTH_RESOURCE_METADATA;
    let search = &protection.published.resource;
    let Some(document) = Document::found_by(search) else {
        return report_not_found(requirement, "protected resource metadata", search, verdicts);
    };
    let defect = document
        .missing_string(&["resource"])
        .or_else(|| document.malformed_list(&["scopes_supported", "bearer_methods_supported"]));
    let is_reachable = challenge_leads_to_metadata(protection, endpoint, verdicts);
    if !document.report_defect(requirement, defect, verdicts) && is_reachable {
        verdicts.pass(requirement);
    }
    check_resource(document, endpoint, verdicts);

    let issuers = json::items(&document.members["authorization_servers"]);
    verdicts.check(
        ids::AUTH_AUTHORIZATION_SERVERS_LISTED,
        !issuers.is_empty() && issuers.iter().all(|name| name.as_str().and_then(parse_issuer).is_some()),
        document.describe("authorization_servers"),
        document.at("authorization_servers"),
    );
    match json::items(&document.members["scopes_supported"]).iter().position(|scope| scope == OFFLINE_ACCESS) {
        Some(index) => verdicts.fail(
            ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED,
            "`scopes_supported` lists `offline_access`",
            document.at(&format!("scopes_supported/{index}")),
        ),
        None => verdicts.pass(ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED),
    }
}

/// Whether the metadata was found at the URL that the challenge names, if it names one. If not, this reports why.
fn challenge_leads_to_metadata(protection: &Protection, endpoint: &Url, verdicts: &mut OAuthVerdicts) -> bool {
    let search = &protection.published.resource;
    let (Some(named), Some(found)) = (&protection.published.challenge.resource_metadata, &search.found) else {
        return true;
    };
    let message = match Url::parse(named) {
        Ok(url) if url == found.url => return true,
        Ok(url) if search.inconclusive || may_be_public_address(&url, endpoint) => {
            let remark = format!("The metadata that the 401 names was not judged: {}.", search.describe_misses());
            verdicts.remarks.push(remark);
            return false;
        }
        Ok(_) => format!("the 401 names metadata that is not there: {}", search.describe_misses()),
        Err(_) => format!("`resource_metadata` is not a whole URL: {named}"),
    };
    let help = format!("set `resource_metadata` in the WWW-Authenticate header to {}", found.url);
    let evidence = protection.refusal.in_response(Place::Text(named)).before(&search.exchanges);
    verdicts.fail_with_help(ids::AUTH_RESOURCE_METADATA, &message, &help, evidence);
    false
}

fn check_resource(document: Document<'_>, endpoint: &Url, verdicts: &mut OAuthVerdicts) {
    let requirement = ids::AUTH_RESOURCE_METADATA_MATCHES;
    let Some(resource) = document.members["resource"].as_str() else { return };
    let message = format!("`resource` is \"{resource}\", and the server was reached at {}", without_query(endpoint));
    if identifies(resource, endpoint) || identifies_by_other_loopback_name(resource, endpoint) {
        verdicts.pass(requirement);
    } else if Url::parse(resource).is_ok_and(|url| url.fragment().is_none() && may_be_public_address(&url, endpoint)) {
        let help = "if that is this server's public URL, it is right: check the server there. A client that connects \
                    to the local address cannot sign in unless `resource` is that address";
        verdicts.warn_with_help(requirement, &message, help, document.at("resource"));
    } else {
        verdicts.fail(requirement, message, document.at("resource"));
    }
}

/// A server that we reach from behind its proxy, or before it is deployed, rightly names the URL that its clients use.
fn may_be_public_address(named: &Url, endpoint: &Url) -> bool {
    is_local(endpoint) && named.scheme().starts_with("http") && !is_local(named)
}

/// A server cannot know whether its user writes `localhost` or `127.0.0.1`, so either will do.
fn identifies_by_other_loopback_name(resource: &str, endpoint: &Url) -> bool {
    let Ok(named) = Url::parse(resource) else { return false };
    if !is_loopback(&named) || !is_loopback(endpoint) {
        return false;
    }
    let mut renamed = endpoint.clone();
    renamed.set_host(named.host_str()).is_ok() && identifies(resource, &renamed)
}

fn check_default_endpoints(published: &PublishedMetadata, verdicts: &mut OAuthVerdicts) {
    let answers = &published.default_endpoints;
    if answers.len() < DEFAULT_ENDPOINTS.len() || published.own_issuer.inconclusive {
        return;
    }
    if let Some(absent) = answers.iter().find(|exchange| exchange.response.status == 404) {
        let message = format!("{} answered 404", absent.request.url);
        verdicts.fail(ids::AUTH_DEFAULT_ENDPOINTS, message, absent.in_response(Place::Status));
    } else if published.is_own_issuer() && answers.iter().all(|exchange| exchange.response.status < 500) {
        verdicts.pass(ids::AUTH_DEFAULT_ENDPOINTS);
    }
}
