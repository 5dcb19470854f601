//! Checks how a client gets its id, and which redirect URIs it uses.

use mcp_proctor_mock::oauth::uri::{is_loopback, is_secure};
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest, RefusalCause};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use url::Url;

use super::log::SignInLog;
use crate::connect::oauth::discovery::string_list;
use crate::judge::oauth::{Evidence, OAuthVerdicts, Place, Shown};

pub(super) fn check(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    for entry in log.requests_to(Endpoint::Register) {
        check_registration(entry, verdicts);
    }
    for (entry, earlier) in log.requests_with_earlier(Endpoint::Authorize) {
        check_client_id(entry, earlier, verdicts);
        if let Some(uri) = entry.request.field("redirect_uri") {
            check_redirect_uri(&uri, entry.in_request(Place::Parameter("redirect_uri")), verdicts);
        }
    }
    for endpoint in [Endpoint::Register, Endpoint::Token] {
        for (entry, earlier) in log.requests_with_earlier(endpoint) {
            check_no_credentials_of_other_issuer(entry, earlier, verdicts);
        }
    }
}

fn check_redirect_uri(uri: &str, evidence: Evidence<'_>, verdicts: &mut OAuthVerdicts) {
    let holds = Url::parse(uri).is_ok_and(|uri| is_secure(&uri));
    verdicts.check(ids::AUTH_REDIRECT_URI_SECURE, holds, format!("the redirect URI is {uri}"), evidence);
}

fn check_registration(entry: &LoggedRequest, verdicts: &mut OAuthVerdicts) {
    let registration = entry.request.json();
    let uris = string_list(&registration, "redirect_uris");
    for (index, uri) in uris.iter().enumerate() {
        check_redirect_uri(uri, entry.in_request(Place::Member(&format!("redirect_uris/{index}"))), verdicts);
    }
    let evidence = entry.in_request(Place::Member("application_type"));
    let Some(application_type @ ("native" | "web")) = registration["application_type"].as_str() else {
        let message = match registration.get("application_type") {
            Some(other) => format!("`application_type` is {}", brief(Some(other))),
            None => "the registration has no `application_type`".to_owned(),
        };
        return verdicts.fail(ids::AUTH_APPLICATION_TYPE, message, evidence);
    };
    verdicts.pass(ids::AUTH_APPLICATION_TYPE);
    // Only loopback URIs tell which type is right, because a native client may own an HTTPS URL too.
    if let Some(first) = uris.first()
        && uris.iter().all(|uri| Url::parse(uri).is_ok_and(|uri| is_loopback(&uri)))
    {
        let message = format!("`application_type` is \"web\", and the redirect URI is {first}");
        verdicts.check(ids::AUTH_APPLICATION_TYPE_FITS, application_type == "native", message, evidence);
    }
}

/// The id in an authorization request is the URL of a metadata document, comes from a registration, or was given.
fn check_client_id(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let id = entry.request.field("client_id").unwrap_or_default();
    let evidence = entry.in_request(Place::Parameter("client_id"));
    let metadata = earlier.latest_document(Endpoint::IssuerMetadata);
    let supports_documents = metadata["client_id_metadata_document_supported"] == true;

    if let Some(url) = Url::parse(&id).ok().filter(Url::has_host) {
        let is_valid = url.scheme() == "https" && url.path() != "/";
        verdicts.check(ids::AUTH_METADATA_DOCUMENT_URL, is_valid, format!("`client_id` is {id}"), evidence.clone());
        let message = format!("`client_id` is {id}, and the authorization server supports no metadata documents");
        verdicts.check(ids::AUTH_METADATA_DOCUMENT_PREFERRED, supports_documents, message, evidence);
    } else if let Some(registration) = earlier.registration_of(&id) {
        verdicts.pass(ids::AUTH_CLIENT_ID_OBTAINED);
        if supports_documents {
            let message = "the client registered dynamically, although metadata documents are supported";
            verdicts.fail(ids::AUTH_METADATA_DOCUMENT_PREFERRED, message, registration.in_request(Place::Path));
        }
        let registered_at = registration.request.origin();
        if registered_at != entry.request.origin() {
            let message = format!("the client used the id that {registered_at} gave it");
            verdicts.fail(ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER, message, evidence.after([registration]));
        }
    } else {
        let was_given_id = earlier.case.credentials.is_some();
        let requirement = if was_given_id { ids::AUTH_PREREGISTRATION_USED } else { ids::AUTH_CLIENT_ID_OBTAINED };
        let unknown = entry.refusal.as_ref().filter(|refusal| refusal.cause == RefusalCause::UnknownClient);
        verdicts.verdict(requirement, unknown.map(|refusal| refusal.description.clone()), evidence);
    }
}

/// What one authorization server gave a client must not be sent to another.
fn check_no_credentials_of_other_issuer(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    for other in earlier.entries {
        let origin = other.request.origin();
        if origin == entry.request.origin() || !matches!(other.endpoint, Endpoint::Register | Endpoint::Token) {
            continue;
        }
        let issued = other.response_json();
        let is_reused = |name: &&str| entry.request.field(name).is_some_and(|value| issued[name] == value);
        if let Some(name) = ["client_id", "client_secret", "refresh_token"].into_iter().find(is_reused) {
            let message = format!("the client sent the `{name}` that {origin} gave it");
            let evidence = entry.in_request(Place::Parameter(name)).after([other]);
            verdicts.fail(ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER, message, evidence);
        }
    }
}
