//! The scenario `authorization/metadata`. It judges what anybody can see of a protected server: its refusal, its
//! protected resource metadata, and the metadata of its authorization servers.

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::{headers, is_loopback};
use serde_json::Value;
use url::Url;

use super::protection::{Protection, Subject};
use super::published::{DEFAULT_ENDPOINTS, NamedIssuer, PublishedMetadata, parse_issuer};
use crate::connect::oauth::discovery::{FoundMetadata, MetadataSearch, string_list};
use crate::connect::oauth::probe::ProbeResult;
use crate::connect::oauth::urls::{identifies, is_secure, without_query};
use crate::judge::oauth::{OAuthVerdicts, Skipped};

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

pub fn judge(subject: &Subject<'_>, protection: &Protection, verdicts: &mut OAuthVerdicts) -> Result<(), Skipped> {
    let Protection { revision, refusal, published, .. } = protection;
    let user_expects_oauth = subject.connector.target.credentials.is_some();
    if !published.shows_oauth() && !user_expects_oauth {
        return judge_without_oauth(subject, protection, verdicts);
    }
    verdicts.pass(ids::AUTH_FRAMEWORK_FOLLOWED);
    check_refusal(refusal, verdicts);
    if revision.has_resource_metadata() {
        check_resource_metadata(published, &subject.http.endpoint, verdicts);
        for issuer in &published.issuers {
            check_named_issuer(issuer, &published.resource, *revision, verdicts);
        }
    } else {
        check_issuer_metadata(&published.own_issuer, *revision, verdicts);
        check_default_endpoints(published, verdicts);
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
        return Err(Skipped::because(search.describe_misses()));
    }
    if refusal.status() != 401 && !subject.has_credentials() {
        return Err(Skipped::because("a 403 with no sign of OAuth may come from a firewall"));
    }
    let message = format!("the server answers {}, and {}", refusal.response.summary(), search.describe_misses());
    verdicts.fail(ids::AUTH_FRAMEWORK_FOLLOWED, message, [refusal]);
    Ok(())
}

/// Checks the status and the challenge with which a request without a token was refused.
fn check_refusal(refusal: &ProbeResult, verdicts: &mut OAuthVerdicts) {
    if refusal.status() != 401 {
        let message = format!("a request without a token got {}", refusal.response.summary());
        return verdicts.fail(ids::AUTH_UNAUTHORIZED_STATUS, message, [refusal]);
    }
    verdicts.pass(ids::AUTH_UNAUTHORIZED_STATUS);
    let challenge = match refusal.challenge() {
        Ok(challenge) => challenge,
        Err(error) => return verdicts.fail(ids::AUTH_CHALLENGE_ON_401, error.to_string(), [refusal]),
    };
    verdicts.pass(ids::AUTH_CHALLENGE_ON_401);
    verdicts.check(
        ids::AUTH_CHALLENGE_NAMES_METADATA,
        challenge.resource_metadata.is_some(),
        "the WWW-Authenticate header of the 401 has no `resource_metadata`",
        [refusal],
    );
    verdicts.check(
        ids::AUTH_CHALLENGE_NAMES_SCOPE,
        challenge.scope.is_some(),
        "the WWW-Authenticate header of the 401 has no `scope`",
        [refusal],
    );
    verdicts.check(
        ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED,
        challenge.scopes().all(|scope| scope != "offline_access"),
        "the WWW-Authenticate header of the 401 asks for `offline_access`",
        [refusal],
    );
}

fn check_resource_metadata(published: &PublishedMetadata, endpoint: &Url, verdicts: &mut OAuthVerdicts) {
    let search = &published.resource;
    let Some(FoundMetadata { url, document }) = &search.found else {
        return report_not_found(ids::AUTH_RESOURCE_METADATA, "protected resource metadata", search, verdicts);
    };
    let evidence = search.exchanges.last();
    let problem = misleading_challenge(published, url)
        .or_else(|| missing_string(document, &["resource"]))
        .or_else(|| malformed_list(document, &["scopes_supported", "bearer_methods_supported"]))
        .or_else(|| wrong_content_type(search));
    verdicts.verdict(ids::AUTH_RESOURCE_METADATA, problem, &search.exchanges);

    if let Some(resource) = document["resource"].as_str() {
        verdicts.check(
            ids::AUTH_RESOURCE_METADATA_MATCHES,
            identifies(resource, endpoint) || identifies_by_other_loopback_name(resource, endpoint),
            format!("`resource` is \"{resource}\", and the server is at {}", without_query(endpoint)),
            evidence,
        );
    }
    let issuers = json::items(&document["authorization_servers"]);
    verdicts.check(
        ids::AUTH_AUTHORIZATION_SERVERS_LISTED,
        !issuers.is_empty() && issuers.iter().all(|name| name.as_str().and_then(parse_issuer).is_some()),
        describe_member(document, "authorization_servers"),
        evidence,
    );
    verdicts.check(
        ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED,
        !string_list(document, "scopes_supported").contains(&"offline_access"),
        "`scopes_supported` lists `offline_access`",
        evidence,
    );
}

/// The problem with a challenge that names another URL than the one at which the metadata was found.
fn misleading_challenge(published: &PublishedMetadata, found_at: &Url) -> Option<String> {
    let named = published.challenge.resource_metadata.as_ref()?;
    match Url::parse(named) {
        Err(_) => Some(format!("`resource_metadata` is not a whole URL: {named}")),
        Ok(url) if url != *found_at && !published.resource.inconclusive => Some(published.resource.describe_misses()),
        Ok(_) => None,
    }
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

fn check_named_issuer(
    issuer: &NamedIssuer,
    resource: &MetadataSearch,
    revision: Revision,
    verdicts: &mut OAuthVerdicts,
) {
    let NamedIssuer { name, url, metadata } = issuer;
    verdicts.check(ids::AUTH_ISSUER_HTTPS, is_secure(url), format!("the issuer is {name}"), resource.exchanges.last());
    check_issuer_metadata(metadata, revision, verdicts);
    if let Some(claimed) = metadata.document().and_then(|document| document["issuer"].as_str()) {
        let message = format!("`issuer` is \"{claimed}\", and the server names \"{name}\"");
        verdicts.check(ids::AUTH_ISSUER_MATCHES, claimed == name, message, metadata.exchanges.last());
    }
}

fn check_issuer_metadata(search: &MetadataSearch, revision: Revision, verdicts: &mut OAuthVerdicts) {
    let Some(document) = search.document() else {
        return report_not_found(ids::AUTH_ISSUER_METADATA, "authorization server metadata", search, verdicts);
    };
    let evidence = search.exchanges.last();
    let problem = malformed_issuer_metadata(document).or_else(|| wrong_content_type(search));
    verdicts.verdict(ids::AUTH_ISSUER_METADATA, problem, evidence);

    for member in ["authorization_endpoint", "token_endpoint", "registration_endpoint"] {
        let Some(text) = document[member].as_str() else { continue };
        let message = format!("`{member}` is {text}");
        match Url::parse(text) {
            Ok(url) => verdicts.check(ids::AUTH_ISSUER_HTTPS, is_secure(&url), message, evidence),
            Err(_) => verdicts.fail(ids::AUTH_ISSUER_METADATA, message, evidence),
        }
    }
    if !offers_code_flow(document) {
        return;
    }

    let mut check_member = |id, member: &str, holds: fn(&Value) -> bool| {
        verdicts.check(id, holds(&document[member]), describe_member(document, member), evidence);
    };
    let lists_s256 = |methods: &Value| json::items(methods).iter().any(|method| method == "S256");
    let is_true = |flag: &Value| *flag == true;
    check_member(ids::AUTH_PKCE_ADVERTISED, "code_challenge_methods_supported", lists_s256);
    check_member(ids::AUTH_ISS_SENT, "authorization_response_iss_parameter_supported", is_true);
    if revision.has_client_metadata_documents() {
        check_member(ids::AUTH_ISSUER_OFFERS_REGISTRATION, "client_id_metadata_document_supported", is_true);
    } else {
        check_member(ids::AUTH_ISSUER_OFFERS_REGISTRATION, "registration_endpoint", Value::is_string);
    }
}

/// Whether an authorization server issues codes. One that lists no grants does, by default.
fn offers_code_flow(document: &Value) -> bool {
    let grants = string_list(document, "grant_types_supported");
    grants.is_empty() || grants.contains(&"authorization_code")
}

fn malformed_issuer_metadata(document: &Value) -> Option<String> {
    let mut required = vec!["issuer", "token_endpoint"];
    if offers_code_flow(document) {
        required.push("authorization_endpoint");
    }
    let lists = ["response_types_supported", "grant_types_supported", "token_endpoint_auth_methods_supported"];
    let problem = missing_string(document, &required).or_else(|| malformed_list(document, &lists));
    if problem.is_none() && offers_code_flow(document) && document["response_types_supported"].is_null() {
        return Some("the metadata has no `response_types_supported`".to_owned());
    }
    problem
}

fn check_default_endpoints(published: &PublishedMetadata, verdicts: &mut OAuthVerdicts) {
    let answers = &published.default_endpoints;
    if answers.len() < DEFAULT_ENDPOINTS.len() {
        return;
    }
    match answers.iter().find(|exchange| exchange.response.status == 404) {
        Some(absent) => {
            verdicts.fail(ids::AUTH_DEFAULT_ENDPOINTS, format!("{} answered 404", absent.request.url), [absent])
        }
        None => verdicts.pass(ids::AUTH_DEFAULT_ENDPOINTS),
    }
}

/// A missing document is the server's fault only if every URL gave a clear answer.
fn report_not_found(requirement: RequirementId, name: &str, search: &MetadataSearch, verdicts: &mut OAuthVerdicts) {
    if search.inconclusive {
        verdicts.remarks.push(format!("The {name} was not judged: {}.", search.describe_misses()));
    } else {
        verdicts.fail(requirement, search.describe_misses(), &search.exchanges);
    }
}

fn wrong_content_type(search: &MetadataSearch) -> Option<String> {
    let found = &search.exchanges.last()?.response.headers;
    if headers::has_content_type(found, headers::JSON) {
        return None;
    }
    Some(format!("the metadata's Content-Type is {}", headers::text(found, "content-type").unwrap_or("missing")))
}

/// Describes the first of these required members that is not a string.
fn missing_string(document: &Value, members: &[&str]) -> Option<String> {
    let member = members.iter().find(|member| !document[member].is_string())?;
    Some(format!("{member}: expected a string, found {}", brief(document.get(member))))
}

/// Describes the first of these optional members that is there and is not a list of strings.
fn malformed_list(document: &Value, members: &[&str]) -> Option<String> {
    let is_valid = |value: &Value| match value {
        Value::Null => true,
        Value::Array(items) => items.iter().all(Value::is_string),
        _ => false,
    };
    let member = members.iter().find(|member| !is_valid(&document[member]))?;
    Some(format!("{member}: expected a list of strings, found {}", brief(document.get(member))))
}

fn describe_member(document: &Value, member: &str) -> String {
    match document.get(member) {
        Some(value) => format!("`{member}` is {}", brief(Some(value))),
        None => format!("the metadata has no `{member}`"),
    }
}
