//! Rules for where a client puts its tokens.

use http::Method;
use http::header::AUTHORIZATION;
use mcp_proctor_mock::oauth::{Endpoint, Visit};
use mcp_proctor_scenarios::catalogue::ids;

use super::record::Record;
use crate::connect::oauth::sheet::Sheet;

pub(super) fn judge(record: Record<'_>, sheet: &mut Sheet) {
    let (access, refresh) = (record.issued("access_token"), record.issued("refresh_token"));
    // Whether the client holds a token that the server has not objected to.
    let mut signed_in = false;
    for visit in record.visits {
        signed_in |= visit.endpoint == Endpoint::Token && visit.succeeded();
        // A browser's preflight cannot carry a token.
        if visit.endpoint != Endpoint::Mcp || visit.call.method == Method::OPTIONS {
            continue;
        }
        let in_query = visit.call.url.query_pairs().find(|(_, value)| access.iter().any(|token| token == value));
        if let Some((name, _)) = &in_query {
            sheet.broken(ids::AUTH_NO_TOKEN_IN_QUERY, format!("it is in the query parameter `{name}`"), [visit]);
        }
        match visit.call.credentials("Bearer") {
            Some(token) => {
                let kind =
                    if refresh.iter().any(|known| known == token) { "its refresh token" } else { "an unknown token" };
                let fault = (!access.iter().any(|known| known == token)).then(|| format!("it sent {kind}"));
                sheet.check(ids::AUTH_ONLY_OWN_TOKENS, fault, [visit]);
                sheet.held(ids::AUTH_BEARER_ON_EVERY_REQUEST);
                sheet.held(ids::AUTH_NO_TOKEN_IN_QUERY);
                signed_in &= visit.succeeded();
            }
            None if signed_in && in_query.is_none() => {
                sheet.broken(ids::AUTH_BEARER_ON_EVERY_REQUEST, lack(visit), [visit])
            }
            None => {}
        }
    }
}

fn lack(visit: &Visit) -> String {
    let request = visit.call.json()["method"].as_str().unwrap_or(visit.call.method.as_str()).to_owned();
    match visit.call.headers.contains_key(AUTHORIZATION) {
        true => format!("the Authorization header of `{request}` does not start with `Bearer `"),
        false => format!("`{request}` has no Authorization header"),
    }
}
