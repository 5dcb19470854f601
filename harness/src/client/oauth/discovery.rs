//! Rules for the order in which a client looks for metadata.

use mcp_proctor_mock::oauth::uri::{OAUTH_METADATA, issuer_metadata_urls, resource_metadata_urls};
use mcp_proctor_mock::oauth::{Endpoint, Visit};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::headers;
use url::Url;

use super::record::Record;
use crate::connect::oauth::discovery::texts;
use crate::connect::oauth::sheet::Sheet;

pub(super) fn judge(record: Record<'_>, sheet: &mut Sheet) {
    resource_metadata(record, sheet);
    issuer_metadata(record, sheet);
    default_endpoints(record, sheet);
    for visit in record.visits.iter().filter(|visit| visit.call.url.path() == OAUTH_METADATA) {
        let absent = !visit.call.headers.contains_key(headers::PROTOCOL_VERSION);
        sheet.check(
            ids::AUTH_DISCOVERY_VERSION_HEADER,
            absent.then(|| format!("GET {OAUTH_METADATA} lacks it")),
            [visit],
        );
    }
}

/// How the visits that led to `found` depart from `order`. A look at any other URL does no harm.
fn disorder(order: &[Url], earlier: &[Visit], found: &Visit) -> Option<String> {
    let mut tried: Vec<&str> = Vec::new();
    for path in earlier.iter().chain([found]).filter(|visit| order.contains(&visit.call.url)).map(|v| v.call.url.path())
    {
        if !tried.contains(&path) {
            tried.push(path);
        }
    }
    let (tried, due) = tried.into_iter().zip(order).find(|(tried, due)| *tried != due.path())?;
    Some(format!("it tried {tried} before {}", due.path()))
}

fn resource_metadata(record: Record<'_>, sheet: &mut Sheet) -> Option<()> {
    let (found, past) = record.with_past(Endpoint::ResourceMetadata).next()?;
    let endpoint = &record.to(Endpoint::Mcp).next()?.call.url;
    let mut order = resource_metadata_urls(endpoint);
    let hinted = past.challenge().and_then(|(_, challenge)| Url::parse(&challenge.resource_metadata?).ok());
    let mut earlier = past.visits;
    if let Some(hinted) = hinted {
        order.insert(0, hinted);
        earlier = &earlier[earlier.iter().position(|visit| visit.endpoint == Endpoint::Mcp && !visit.succeeded())?..];
    }
    let fault = disorder(&order, earlier, found).filter(|_| record.revision.has_ordered_discovery());
    sheet.check(ids::AUTH_CLIENT_FINDS_RESOURCE_METADATA, fault, earlier.iter().chain([found]));
    Some(())
}

fn issuer_metadata(record: Record<'_>, sheet: &mut Sheet) -> Option<()> {
    let (found, past) = record.with_past(Endpoint::IssuerMetadata).next()?;
    let named = past.document(Endpoint::ResourceMetadata);
    let issuer = texts(&named, "authorization_servers").first().and_then(|issuer| Url::parse(issuer).ok());
    let order = issuer.filter(|_| record.revision.has_ordered_discovery()).map(|issuer| issuer_metadata_urls(&issuer));
    let fault = order.and_then(|order| disorder(&order, past.visits, found));
    sheet.check(ids::AUTH_CLIENT_FINDS_ISSUER_METADATA, fault, past.visits.iter().chain([found]));
    Some(())
}

fn default_endpoints(record: Record<'_>, sheet: &mut Sheet) -> Option<()> {
    let (visit, past) = record.with_past(Endpoint::Authorize).next()?;
    if record.trial.setup.issuer.metadata_at.is_none() {
        let looked = past.visits.iter().any(|visit| visit.call.url.path() == OAUTH_METADATA);
        let fault = (!looked).then(|| "it used the default endpoints without looking for metadata first".into());
        sheet.check(ids::AUTH_CLIENT_FINDS_ISSUER_METADATA, fault, [visit]);
    }
    Some(())
}
