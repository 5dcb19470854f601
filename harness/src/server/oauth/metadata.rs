//! Judges what anybody can see of a protected server: its challenge and the two metadata documents.

use http::Method;
use mcp_proctor_mock::oauth::uri::{at_origin, identifies, is_loopback, is_secure};
use mcp_proctor_mock::oauth::{Call, Endpoint, Visit};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::headers;
use serde_json::Value;
use url::Url;

use crate::connect::oauth::discovery::{Search, texts};
use crate::connect::oauth::sheet::Sheet;
use crate::connect::oauth::web::{Answered, Web};
use crate::judge::challenge::Challenge;

const MAX_ISSUERS: usize = 3;
const ENDPOINTS: [&str; 3] = ["authorization_endpoint", "token_endpoint", "registration_endpoint"];

/// What a server publishes about its authorization.
pub struct Published {
    pub challenge: Challenge,
    pub resource: Search,
    /// Each authorization server that the resource metadata names.
    pub issuers: Vec<(String, Search)>,
    /// The authorization server metadata at the server's own origin, where 2025-03-26 has it.
    pub own: Search,
    /// What is at the default endpoints of 2025-03-26. They are tried only when nothing is published.
    defaults: Vec<Visit>,
}

impl Published {
    pub async fn fetch(web: &Web, refusal: &Visit, revision: Revision) -> Published {
        let challenge = Challenge::read(&refusal.headers()).unwrap_or_default();
        let resource = web.resource_metadata(&challenge).await;
        let mut issuers = Vec::new();
        for name in texts(resource.document().unwrap_or(&Value::Null), "authorization_servers") {
            if let Some(url) = issuer_url(name).filter(|_| issuers.len() < MAX_ISSUERS) {
                issuers.push((name.to_owned(), web.issuer_metadata(&url).await));
            }
        }
        let (mut own, mut defaults) = (Search::default(), Vec::new());
        if resource.found.is_none() || !revision.has_resource_metadata() {
            own = web.issuer_metadata(&at_origin(&web.endpoint, "/")).await;
        }
        if resource.found.is_none() && own.found.is_none() {
            for (method, path) in [(Method::GET, "/authorize"), (Method::POST, "/token")] {
                defaults.extend(web.send(Endpoint::Other, Call::new(method, at_origin(&web.endpoint, path))).await);
            }
        }
        Published { challenge, resource, issuers, own, defaults }
    }

    /// Whether it authorizes as 2025-03-26 does, and no later revision.
    pub fn is_own_issuer(&self) -> bool {
        // An OAuth endpoint answers an empty request with 400, where a guard on every path says 401.
        let has_default = self.defaults.iter().any(|visit| visit.status() == Some(400));
        self.resource.found.is_none()
            && self.challenge.resource_metadata.is_none()
            && (self.own.found.is_some() || has_default)
    }

    /// A server may want a fixed key and nothing more, and then the rules of OAuth are not its rules.
    pub fn shows_oauth(&self) -> bool {
        self.resource.found.is_some() || self.challenge.resource_metadata.is_some() || self.is_own_issuer()
    }

    pub fn judge(&self, endpoint: &Url, refusal: &Visit, revision: Revision, sheet: &mut Sheet) {
        self.judge_challenge(refusal, sheet);
        if !revision.has_resource_metadata() {
            return self.judge_own_issuer(revision, sheet);
        }
        self.judge_resource(endpoint, sheet);
        for (name, search) in &self.issuers {
            let insecure = issuer_url(name).is_some_and(|url| !is_secure(&url));
            sheet.check(
                ids::AUTH_ISSUER_HTTPS,
                insecure.then(|| format!("the issuer is {name}")),
                self.resource.visits.last(),
            );
            judge_issuer(search, revision, sheet);
            if let Some(metadata) = search.document().filter(|metadata| metadata["issuer"].is_string()) {
                let fault = (metadata["issuer"] != **name).then(|| format!("{} is not \"{name}\"", metadata["issuer"]));
                sheet.check(ids::AUTH_ISSUER_MATCHES, fault, search.visits.last());
            }
        }
    }

    fn judge_challenge(&self, refusal: &Visit, sheet: &mut Sheet) {
        let is_401 = refusal.status() == Some(401);
        let fault = (!is_401).then(|| format!("it got {}", refusal.outcome()));
        sheet.check(ids::AUTH_UNAUTHORIZED_STATUS, fault, [refusal]);
        let unreadable = Challenge::read(&refusal.headers()).err();
        if is_401 {
            sheet.check(ids::AUTH_CHALLENGE_ON_401, unreadable.clone(), [refusal]);
        }
        if !is_401 || unreadable.is_some() {
            return;
        }
        let lacks = |name: &str, value: &Option<String>| value.is_none().then(|| format!("the 401 names no `{name}`"));
        let hint = lacks("resource_metadata", &self.challenge.resource_metadata);
        sheet.check(ids::AUTH_CHALLENGE_NAMES_METADATA, hint, [refusal]);
        sheet.check(ids::AUTH_CHALLENGE_NAMES_SCOPE, lacks("scope", &self.challenge.scope), [refusal]);
        let offline = self.challenge.scopes().any(|scope| scope == "offline_access");
        sheet.check(ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED, offline.then(|| "the challenge names it".into()), [refusal]);
    }

    fn judge_resource(&self, endpoint: &Url, sheet: &mut Sheet) {
        let search = &self.resource;
        let Some((url, metadata)) = &search.found else {
            return not_found(ids::AUTH_RESOURCE_METADATA, "protected resource metadata", search, sheet);
        };
        let evidence = search.visits.last();
        let fault = match &self.challenge.resource_metadata {
            Some(hint) if Url::parse(hint).is_err() => Some(format!("`resource_metadata` is not a whole URL: {hint}")),
            Some(hint) if Url::parse(hint).as_ref() != Ok(url) && !search.inconclusive => Some(search.why_not()),
            _ => malformed(metadata, &["resource"], &["scopes_supported", "bearer_methods_supported"]),
        };
        sheet.check(ids::AUTH_RESOURCE_METADATA, fault.or_else(|| mislabelled(search)), &search.visits);
        if let Some(resource) = metadata["resource"].as_str() {
            let fault =
                format!("`resource` is \"{resource}\", and the server is at {}", &endpoint[..url::Position::AfterPath]);
            let fits = identifies(resource, endpoint) || names_loopback_otherwise(resource, endpoint);
            sheet.check(ids::AUTH_RESOURCE_METADATA_MATCHES, (!fits).then_some(fault), evidence);
        }
        let listed = metadata["authorization_servers"].as_array().filter(|listed| !listed.is_empty());
        let usable =
            listed.is_some_and(|listed| listed.iter().all(|name| name.as_str().and_then(issuer_url).is_some()));
        let fault = format!("`authorization_servers` is {}", brief(metadata.get("authorization_servers")));
        sheet.check(ids::AUTH_AUTHORIZATION_SERVERS_LISTED, (!usable).then_some(fault), evidence);
        let offline = texts(metadata, "scopes_supported").contains(&"offline_access");
        sheet.check(
            ids::AUTH_OFFLINE_ACCESS_NOT_DEMANDED,
            offline.then(|| "`scopes_supported` has it".into()),
            evidence,
        );
    }

    fn judge_own_issuer(&self, revision: Revision, sheet: &mut Sheet) {
        judge_issuer(&self.own, revision, sheet);
        if self.defaults.len() == 2 {
            let absent = self.defaults.iter().find(|visit| visit.status() == Some(404));
            sheet.check(
                ids::AUTH_DEFAULT_ENDPOINTS,
                absent.map(|visit| format!("{} answered 404", visit.call.url)),
                absent,
            );
        }
    }
}

fn issuer_url(name: &str) -> Option<Url> {
    Url::parse(name).ok().filter(|url| url.scheme().starts_with("http") && url.query().or(url.fragment()).is_none())
}

/// A server cannot know whether its user writes `localhost` or `127.0.0.1`.
fn names_loopback_otherwise(resource: &str, endpoint: &Url) -> bool {
    let mut alias = endpoint.clone();
    Url::parse(resource).is_ok_and(|named| {
        is_loopback(&named)
            && is_loopback(endpoint)
            && alias.set_host(named.host_str()).is_ok()
            && identifies(resource, &alias)
    })
}

fn not_found(requirement: RequirementId, what: &str, search: &Search, sheet: &mut Sheet) {
    if search.inconclusive {
        sheet.remarks.push(format!("The {what} was not judged: {}.", search.why_not()));
    } else {
        sheet.broken(requirement, search.why_not(), &search.visits);
    }
}

fn mislabelled(search: &Search) -> Option<String> {
    let found = search.visits.last()?.headers();
    let label = headers::text(&found, "content-type").unwrap_or("missing");
    (!headers::has_content_type(&found, headers::JSON)).then(|| format!("its Content-Type is {label}"))
}

/// The first of the required `texts` that is no text, or of the optional `lists` that is no list of texts.
fn malformed(document: &Value, texts: &[&str], lists: &[&str]) -> Option<String> {
    let is_list =
        |value: &Value| value.is_null() || value.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    let wrong =
        |member: &&str, expected: &str| format!("{member}: expected {expected}, found {}", brief(document.get(member)));
    let text = texts.iter().find(|member| !document[member].is_string()).map(|member| wrong(member, "a string"));
    text.or_else(|| {
        lists.iter().find(|member| !is_list(&document[member])).map(|member| wrong(member, "a list of strings"))
    })
}

fn judge_issuer(search: &Search, revision: Revision, sheet: &mut Sheet) {
    let Some(metadata) = search.document() else {
        return not_found(ids::AUTH_ISSUER_METADATA, "authorization server metadata", search, sheet);
    };
    let evidence = search.visits.last();
    let grants = texts(metadata, "grant_types_supported");
    let issues_codes = grants.is_empty() || grants.contains(&"authorization_code");
    let required = &["issuer", "token_endpoint", "authorization_endpoint"][..if issues_codes { 3 } else { 2 }];
    let lists = ["response_types_supported", "grant_types_supported", "token_endpoint_auth_methods_supported"];
    let untyped = issues_codes && metadata["response_types_supported"].is_null();
    let fault =
        malformed(metadata, required, &lists).or(untyped.then(|| "it has no `response_types_supported`".into()));
    sheet.check(ids::AUTH_ISSUER_METADATA, fault.or_else(|| mislabelled(search)), evidence);

    for (member, url) in ENDPOINTS.iter().filter_map(|member| Some((member, metadata[member].as_str()?))) {
        let fault = Some(format!("`{member}` is {url}"));
        match Url::parse(url) {
            Ok(url) => sheet.check(ids::AUTH_ISSUER_HTTPS, fault.filter(|_| !is_secure(&url)), evidence),
            Err(_) => sheet.check(ids::AUTH_ISSUER_METADATA, fault, evidence),
        }
    }
    if !issues_codes {
        return;
    }
    let found = |member: &str| format!("`{member}` is {}", brief(metadata.get(member)));
    let methods = "code_challenge_methods_supported";
    sheet.check(
        ids::AUTH_PKCE_ADVERTISED,
        (!texts(metadata, methods).contains(&"S256")).then(|| found(methods)),
        evidence,
    );
    let iss = "authorization_response_iss_parameter_supported";
    sheet.check(ids::AUTH_ISS_SENT, (metadata[iss] != true).then(|| found(iss)), evidence);
    let (member, offered) = match revision.has_client_metadata_documents() {
        true => ("client_id_metadata_document_supported", metadata["client_id_metadata_document_supported"] == true),
        false => ("registration_endpoint", metadata["registration_endpoint"].is_string()),
    };
    sheet.check(ids::AUTH_ISSUER_OFFERS_REGISTRATION, (!offered).then(|| found(member)), evidence);
}
