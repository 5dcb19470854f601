//! The part of `authorization/metadata` that judges the metadata of an authorization server.

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json;
use serde_json::Value;
use url::Url;

use super::document::{Defect, Document, report_not_found};
use super::published::NamedIssuer;
use crate::connect::oauth::discovery::{MetadataSearch, string_list};
use crate::connect::oauth::sign_in::SignInRecord;
use crate::connect::oauth::urls::is_secure;
use crate::judge::oauth::OAuthVerdicts;

const ENDPOINTS: [&str; 6] = [
    "authorization_endpoint",
    "token_endpoint",
    "registration_endpoint",
    "revocation_endpoint",
    "introspection_endpoint",
    "jwks_uri",
];

pub struct IssuerChecks<'a> {
    pub revision: Revision,
    /// What an authorization server sent when we signed in, if we did.
    pub sign_in: Option<&'a SignInRecord>,
    pub verdicts: &'a mut OAuthVerdicts,
}

impl IssuerChecks<'_> {
    /// `named_in` is the protected resource metadata.
    pub fn check_named_issuer(&mut self, issuer: &NamedIssuer, named_in: Document<'_>) {
        let NamedIssuer { name, url, metadata } = issuer;
        if !is_secure(url) {
            let message = format!("the authorization server is at {name}");
            return self.verdicts.fail(ids::AUTH_ISSUER_HTTPS, message, named_in.at("authorization_servers"));
        }
        self.check_metadata(metadata);
        if let Some(document) = Document::found_by(metadata)
            && let Some(claimed) = document.members["issuer"].as_str()
        {
            let message = format!("`issuer` is \"{claimed}\", and the server names \"{name}\"");
            self.verdicts.check(ids::AUTH_ISSUER_MATCHES, claimed == name, message, document.at("issuer"));
        }
    }

    pub fn check_metadata(&mut self, search: &MetadataSearch) {
        let requirement = ids::AUTH_ISSUER_METADATA;
        let Some(document) = Document::found_by(search) else {
            return report_not_found(requirement, "authorization server metadata", search, self.verdicts);
        };
        // Older revisions do not say whether OpenID Connect discovery will do, and their clients need not try it.
        let is_openid = search.found.as_ref().is_some_and(|found| found.url.path().contains("/openid-configuration"));
        let is_where_clients_look = !is_openid || self.revision.has_ordered_discovery();
        if !document.report_defect(requirement, first_defect(document), self.verdicts) && is_where_clients_look {
            self.verdicts.pass(requirement);
        }
        self.check_https(document);
        if offers_code_flow(document.members) {
            self.check_code_flow(document);
        }
    }

    /// Plain HTTP on loopback is no fault, but does not show that HTTPS is used anywhere else.
    fn check_https(&mut self, document: Document<'_>) {
        let url_in = |member| Some((member, Url::parse(document.members[member].as_str()?).ok()?));
        let endpoints: Vec<(&str, Url)> = ENDPOINTS.into_iter().filter_map(url_in).collect();
        for (member, _) in endpoints.iter().filter(|(_, url)| !is_secure(url)) {
            self.verdicts.fail(ids::AUTH_ISSUER_HTTPS, document.describe(member), document.at(member));
        }
        if !endpoints.is_empty() && endpoints.iter().all(|(_, url)| url.scheme() == "https") {
            self.verdicts.pass(ids::AUTH_ISSUER_HTTPS);
        }
    }

    fn check_code_flow(&mut self, document: Document<'_>) {
        let sends_iss = self.sign_in.is_some_and(|record| {
            record.issuer_metadata["issuer"] == document.members["issuer"]
                && record.redirects.iter().any(|redirect| redirect.field("iss").is_some())
        });
        // Only a response shows that `iss` is sent. If one has, `authorization/issuer` reports the missing promise.
        let promise = "authorization_response_iss_parameter_supported";
        if document.members[promise] != true && !sends_iss {
            self.verdicts.fail(ids::AUTH_ISS_SENT, document.describe(promise), document.at(promise));
        }

        let mut check_member = |id, member: &'static str, holds: fn(&Value) -> bool| {
            self.verdicts.check(id, holds(&document.members[member]), document.describe(member), document.at(member));
        };
        let lists_s256 = |methods: &Value| json::items(methods).iter().any(|method| method == "S256");
        check_member(ids::AUTH_PKCE_ADVERTISED, "code_challenge_methods_supported", lists_s256);
        let registration = ids::AUTH_ISSUER_OFFERS_REGISTRATION;
        if self.revision.has_client_metadata_documents() {
            check_member(registration, "client_id_metadata_document_supported", |flag| *flag == true);
        } else {
            check_member(registration, "registration_endpoint", Value::is_string);
        }
    }
}

/// Whether an authorization server issues codes. One that lists no grants does, by default.
fn offers_code_flow(members: &Value) -> bool {
    let grants = string_list(members, "grant_types_supported");
    grants.is_empty() || grants.contains(&"authorization_code")
}

fn first_defect(document: Document<'_>) -> Option<Defect<'_>> {
    let issues_codes = offers_code_flow(document.members);
    let mut required = vec!["issuer", "token_endpoint"];
    if issues_codes {
        required.push("authorization_endpoint");
    }
    let types = "response_types_supported";
    let lists = [types, "grant_types_supported", "token_endpoint_auth_methods_supported"];
    let relative_endpoint = || {
        let is_relative = |member: &&str| document.members[member].as_str().is_some_and(|url| Url::parse(url).is_err());
        let member = ENDPOINTS.into_iter().find(is_relative)?;
        Some((format!("{}, which is not a whole URL", document.describe(member)), document.at(member)))
    };
    let missing_types =
        || (issues_codes && document.members[types].is_null()).then(|| (document.describe(types), document.at(types)));
    let malformed = document.missing_string(&required).or_else(|| document.malformed_list(&lists));
    malformed.or_else(relative_endpoint).or_else(missing_types)
}
