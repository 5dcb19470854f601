//! Checks the names given with `--no-call` before any tool is called, as a mistyped one would protect nothing.

use std::collections::BTreeSet;

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::{Listing, declares};

use crate::Error;
use crate::connect::Connector;
use crate::connect::detect::Handshake;
use crate::connect::session::Session;
use crate::options::Calls;

/// Lists the tools of every revision first, since a tool may exist in only one of them.
pub async fn check_exceptions(calls: &Calls, connector: &Connector, handshakes: &[Handshake]) -> Result<(), Error> {
    if calls.excepted.is_empty() || handshakes.is_empty() {
        return Ok(());
    }
    let mut listed = BTreeSet::new();
    let mut is_whole = true;
    for handshake in handshakes.iter().filter(|handshake| declares(&handshake.result["capabilities"], "tools")) {
        let mut session = Session::new(connector, handshake.revision, None)?;
        session.declare(Session::full_capabilities(handshake.revision));
        let pages = match session.open(false).await {
            Ok(_) => Some(session.list(Listing::Tools).await),
            Err(_) => None,
        };
        session.close(false).await;
        is_whole &= pages.as_ref().is_some_and(|pages| pages.is_whole());
        listed.extend(pages.iter().flat_map(|pages| &pages.entries).map(|tool| json::text(&tool["name"])));
    }
    match (Calls { excepted: calls.excepted.clone(), ..Calls::default() }).check_names(&listed) {
        Err(_) if !is_whole => {
            let why = "the tools could not all be listed, so the names after --no-call could not be checked";
            Err(Error::Unusable(format!("{why}; `mcp-proctor check --no-calls` says why")))
        }
        checked => checked,
    }
}
