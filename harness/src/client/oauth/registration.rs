//! Rules for how a client gets its id, and where it has the browser sent.

use mcp_proctor_mock::oauth::uri::{is_loopback, is_secure};
use mcp_proctor_mock::oauth::{Endpoint, Refusal, Visit};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use url::Url;

use super::record::Record;
use crate::connect::oauth::discovery::texts;
use crate::connect::oauth::sheet::Sheet;

pub(super) fn judge(record: Record<'_>, sheet: &mut Sheet) {
    record.to(Endpoint::Register).for_each(|visit| registration(visit, sheet));
    for (visit, past) in record.with_past(Endpoint::Authorize) {
        client_id(visit, past, sheet);
        visit.call.field("redirect_uri").inspect(|uri| redirect_uri(uri, visit, sheet));
    }
    for (visit, past) in record.with_past(Endpoint::Register).chain(record.with_past(Endpoint::Token)) {
        carried_over(visit, past, sheet);
    }
}

fn redirect_uri(uri: &str, visit: &Visit, sheet: &mut Sheet) {
    let secure = Url::parse(uri).is_ok_and(|uri| is_secure(&uri));
    sheet.check(ids::AUTH_REDIRECT_URI_SECURE, (!secure).then(|| format!("it is {uri}")), [visit]);
}

fn registration(visit: &Visit, sheet: &mut Sheet) {
    let request = visit.call.json();
    let uris = texts(&request, "redirect_uris");
    uris.iter().for_each(|uri| redirect_uri(uri, visit, sheet));
    let kind = request["application_type"].as_str().filter(|kind| ["native", "web"].contains(kind));
    let fault = kind.is_none().then(|| format!("`application_type` is {}", brief(request.get("application_type"))));
    sheet.check(ids::AUTH_APPLICATION_TYPE, fault, [visit]);
    // A native client may own an https URL too, so only this direction is certain.
    let local = !uris.is_empty() && uris.iter().all(|uri| Url::parse(uri).is_ok_and(|uri| is_loopback(&uri)));
    if let Some(kind) = kind.filter(|_| local) {
        let fault = (kind == "web").then(|| format!("it is \"web\", and redirects to {}", uris[0]));
        sheet.check(ids::AUTH_APPLICATION_TYPE_FITS, fault, [visit]);
    }
}

fn client_id(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    let id = visit.call.field("client_id").unwrap_or_default();
    let advertised = past.document(Endpoint::IssuerMetadata)["client_id_metadata_document_supported"] == true;
    let unknown = visit.refusal.as_ref().filter(|(refusal, _)| *refusal == Refusal::UnknownClient);
    if let Some(url) = Url::parse(&id).ok().filter(Url::has_host) {
        let fits = url.scheme() == "https" && url.path() != "/";
        sheet.check(ids::AUTH_METADATA_DOCUMENT_URL, (!fits).then(|| format!("it is {id}")), [visit]);
        let fault = (!advertised).then(|| format!("it used {id}, although no support is advertised"));
        sheet.check(ids::AUTH_METADATA_DOCUMENT_PREFERRED, fault, [visit]);
    } else if let Some(registration) = past.registration(&id) {
        sheet.held(ids::AUTH_CLIENT_ID_OBTAINED);
        if advertised {
            sheet.broken(ids::AUTH_METADATA_DOCUMENT_PREFERRED, "it registered dynamically instead", [registration]);
        }
        if registration.call.origin() != visit.call.origin() {
            let fault = format!("it used the client id that {} gave it", registration.call.origin());
            sheet.broken(ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER, fault, [registration, visit]);
        }
    } else {
        let given = past.trial.credentials.is_some();
        let requirement = if given { ids::AUTH_PREREGISTRATION_USED } else { ids::AUTH_CLIENT_ID_OBTAINED };
        sheet.check(requirement, unknown.map(|(_, why)| why.clone()), [visit]);
    }
}

/// Looks for a credential of one authorization server in a request to another.
fn carried_over(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    let elsewhere = past.visits.iter().filter(|earlier| earlier.call.origin() != visit.call.origin());
    for earlier in elsewhere.filter(|earlier| matches!(earlier.endpoint, Endpoint::Register | Endpoint::Token)) {
        let issued = earlier.reply.as_ref().map(|reply| reply.json()).unwrap_or_default();
        let reused = |name: &&str| visit.call.field(name).is_some_and(|value| issued[name] == value);
        if let Some(name) = ["client_id", "client_secret", "refresh_token"].into_iter().find(reused) {
            let fault = format!("it sent the `{name}` that {} gave it", earlier.call.origin());
            sheet.broken(ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER, fault, [visit]);
        }
    }
}
