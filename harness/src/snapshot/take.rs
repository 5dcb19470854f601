//! Reads what a live server offers, with lifecycle and list requests alone.

use mcp_proctor_reports::FORMAT;
use mcp_proctor_scenarios::wire::{Listing, code, declares, meta};
use mcp_proctor_scenarios::{Revision, Revisions};
use serde_json::Value;

use super::{Entries, Snapshot};
use crate::Error;
use crate::connect::Connector;
use crate::connect::detect::{self, Detection};
use crate::connect::session::{Interrupt, Session};
use crate::connect::target::Target;

impl Snapshot {
    /// Reads the server in the first of `wanted` that it speaks. The result may hold secrets: see [`Snapshot::masked`].
    ///
    /// A list that cannot be read whole is an error, since what is missing from it would count as removed.
    pub async fn take(target: Target, wanted: &[Revision], interrupt: &Interrupt) -> Result<Snapshot, Error> {
        let mut connector = interrupt.fails(Connector::start(target, true)).await?;
        let snapshot = connect_and_read(&mut connector, wanted, interrupt).await;
        connector.stop().await;
        snapshot
    }
}

async fn connect_and_read(
    connector: &mut Connector,
    wanted: &[Revision],
    interrupt: &Interrupt,
) -> Result<Snapshot, Error> {
    let mut detection = interrupt.stops(detect::detect(connector, false)).await.ok_or(Error::Interrupted)?;
    if let Some(failure) = detection.failure.take() {
        return Err(Error::Unusable(failure.to_string()));
    }
    let speaks: Vec<_> = detection.legacy.iter().chain(&detection.modern).map(|handshake| handshake.revision).collect();
    let Some(revision) = first_spoken(connector, &mut detection, wanted).await else {
        let wanted: Revisions = wanted.iter().copied().collect();
        let offered: Revisions = speaks.into_iter().collect();
        return Err(Error::Unusable(format!("the server does not speak {wanted}; it offers {offered}")));
    };
    let mut session = Session::new(connector, revision, None)?;
    // Some servers list a tool only for a client that can answer what the tool asks.
    session.declare(Session::full_capabilities(revision));
    let snapshot = interrupt.fails(read(&mut session, speaks)).await;
    session.close(false).await;
    snapshot
}

async fn first_spoken(connector: &Connector, detection: &mut Detection, wanted: &[Revision]) -> Option<Revision> {
    for &revision in wanted {
        let mut agreed = detection.handshake(revision.era()).map(|newest| newest.revision);
        if agreed > Some(revision) {
            agreed = detect::offer(connector, revision, detection).await.map(|handshake| handshake.revision);
        }
        if agreed == Some(revision) {
            return agreed;
        }
    }
    None
}

async fn read(session: &mut Session, speaks: Vec<Revision>) -> Result<Snapshot, Error> {
    session.open(false).await?;
    let Some(mut handshake) = session.handshake().cloned() else {
        return Err(Error::Unusable("the server did not say what it offers".to_owned()));
    };
    handshake.sort_all_objects();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    Ok(Snapshot {
        format: FORMAT,
        speaks,
        revision: session.revision(),
        name: text(&handshake["serverInfo"]["name"]).or(text(&handshake["_meta"][meta::SERVER_INFO]["name"])),
        instructions: text(&handshake["instructions"]),
        capabilities: handshake["capabilities"].clone(),
        tools: list(session, Listing::Tools).await?,
        prompts: list(session, Listing::Prompts).await?,
        resources: list(session, Listing::Resources).await?,
        templates: list(session, Listing::Templates).await?,
    })
}

async fn list(session: &mut Session, listing: Listing) -> Result<Entries, Error> {
    let mut entries = Entries::new();
    if !declares(session.server_capabilities(), listing.capability()) {
        return Ok(entries);
    }
    let pages = session.list(listing).await;
    if let Some(why) = pages.cut_short {
        return Err(Error::Limit(why.to_string()));
    }
    let malformed =
        |what: String| Error::Unusable(format!("{} gave {what}; `mcp-proctor check` says more", listing.method()));
    let is_unknown_method = pages.last.reply().and_then(|reply| reply.error_code()) == Some(code::METHOD_NOT_FOUND);
    match pages.last.result() {
        Some(result) if result[listing.member()].is_array() => {}
        Some(_) => return Err(malformed(format!("no array `{}`", listing.member()))),
        // Many servers that have resources do not list templates.
        None if is_unknown_method && pages.entries.is_empty() => {}
        None => return Err(Error::Unusable(format!("{} got {}", listing.method(), pages.last.trouble()))),
    }
    for mut entry in pages.entries {
        entry.sort_all_objects();
        let Some(Value::String(key)) = remove(&mut entry, listing.key()) else {
            return Err(malformed(format!("an entry without `{}`", listing.key())));
        };
        // These two change with a resource's content, which is no part of a snapshot.
        remove(&mut entry, "size");
        if let Some(annotations) = entry.get_mut("annotations") {
            remove(annotations, "lastModified");
        }
        entries.entry(key).or_insert(entry);
    }
    Ok(entries)
}

fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}
