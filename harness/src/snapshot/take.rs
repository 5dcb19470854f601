//! Reads a live server's surface, with lifecycle and list requests alone.

use mcp_proctor_reports::{FORMAT, Secrets};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::{Listing, code, declares, meta};
use serde_json::Value;

use super::{Entries, Snapshot, settled};
use crate::connect::detect::{self, Detection};
use crate::connect::session::Session;
use crate::connect::target::Target;
use crate::connect::transport::Connector;

impl Snapshot {
    /// Reads the surface in the first of `wanted` that the server speaks. A list that cannot be read whole is an
    /// error, since what is missing from it would count as removed.
    pub async fn take(target: Target, wanted: &[Revision], secrets: &Secrets) -> Result<Snapshot, String> {
        let taking = async {
            let mut connector = Connector::start(target, true).await?;
            let snapshot = connect(&mut connector, wanted, secrets).await;
            connector.stop().await;
            snapshot
        };
        taking.await.map_err(|why| secrets.mask(&why).into_owned())
    }
}

async fn connect(connector: &mut Connector, wanted: &[Revision], secrets: &Secrets) -> Result<Snapshot, String> {
    let mut detection = detect::detect(connector, false).await;
    detection.failure.take().map_or(Ok(()), Err)?;
    let speaks: Vec<_> = detection.legacy.iter().chain(&detection.modern).map(|handshake| handshake.revision).collect();
    let Some(revision) = first_spoken(connector, &mut detection, wanted).await else {
        let listed = |revisions: &[Revision]| revisions.iter().copied().collect::<mcp_proctor_scenarios::Revisions>();
        return Err(format!("the server does not speak {}; it offers {}", listed(wanted), listed(&speaks)));
    };
    let mut session = Session::new(connector, revision, None)?;
    // Some servers list a tool only for a client that can answer what the tool asks.
    session.declare(Session::full_capabilities(revision));
    let snapshot = read(&mut session, speaks, secrets).await;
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

async fn read(session: &mut Session, speaks: Vec<Revision>, secrets: &Secrets) -> Result<Snapshot, String> {
    session.open(false).await?;
    let handshake = settled(session.handshake().cloned().ok_or("the server did not say what it offers")?, secrets);
    let text = |value: &Value| value.as_str().map(str::to_owned);
    Ok(Snapshot {
        format: FORMAT,
        speaks,
        revision: session.revision(),
        name: text(&handshake["serverInfo"]["name"]).or(text(&handshake["_meta"][meta::SERVER_INFO]["name"])),
        instructions: text(&handshake["instructions"]),
        capabilities: handshake["capabilities"].clone(),
        tools: list(session, Listing::Tools, secrets).await?,
        prompts: list(session, Listing::Prompts, secrets).await?,
        resources: list(session, Listing::Resources, secrets).await?,
        templates: list(session, Listing::Templates, secrets).await?,
    })
}

async fn list(session: &mut Session, listing: Listing, secrets: &Secrets) -> Result<Entries, String> {
    let mut entries = Entries::new();
    if !declares(session.server_capabilities(), listing.capability()) {
        return Ok(entries);
    }
    let pages = session.list(listing).await;
    pages.cut_short.map_or(Ok(()), Err)?;
    let malformed = |what: String| format!("{} gave {what}; `mcp-proctor check` says more", listing.method());
    let not_served = pages.last.reply().and_then(|reply| reply.error_code()) == Some(code::METHOD_NOT_FOUND);
    match pages.last.result() {
        Some(result) if result[listing.member()].is_array() => {}
        Some(_) => return Err(malformed(format!("no array `{}`", listing.member()))),
        // Many servers that have resources do not list templates.
        None if not_served && pages.entries.is_empty() => {}
        None => return Err(format!("{} got {}", listing.method(), pages.last.trouble())),
    }
    for entry in pages.entries {
        let mut entry = settled(entry, secrets);
        let Some(Value::String(key)) = remove(&mut entry, listing.key()) else {
            return Err(malformed(format!("an entry without `{}`", listing.key())));
        };
        // These follow a resource's content.
        remove(&mut entry, "size");
        entry.get_mut("annotations").and_then(|annotations| remove(annotations, "lastModified"));
        entries.entry(key).or_insert(entry);
    }
    Ok(entries)
}

fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}
