//! What a server speaks, found with lifecycle requests alone.

use mcp_proctor_scenarios::{Era, Revision, Transport};
use serde::Serialize;
use serde_json::Value;

use crate::connect::detect::{self, Handshake};
use crate::connect::target::Target;
use crate::connect::transport::Connector;

#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    pub format: u32,
    pub transport: Transport,
    /// The server's name and version.
    pub identity: Option<String>,
    pub eras: Vec<Era>,
    /// Every revision that it agreed to.
    pub revisions: Vec<Revision>,
    /// What it declares in the newest revision of each era.
    pub capabilities: std::collections::BTreeMap<Era, Value>,
    /// Which kinds of client can talk to it.
    pub clients: Clients,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Clients {
    pub legacy: bool,
    pub modern: bool,
    pub dual_era: bool,
}

/// Fails with the reason if the server speaks no revision that we know.
pub async fn probe(target: Target) -> Result<Probe, String> {
    let mut connector = Connector::start(target, false).await?;
    let mut detection = detect::detect(&mut connector, false).await;
    let newest: Vec<Handshake> = detection.legacy.iter().chain(&detection.modern).cloned().collect();
    let mut revisions: Vec<_> = newest.iter().map(|handshake| handshake.revision).collect();
    for older in
        Era::Legacy.revisions().filter(|older| newest.iter().any(|it| !it.revision.is_modern() && *older < it.revision))
    {
        let agreed = detect::offer(&connector, older, &mut detection).await;
        revisions.extend(agreed.map(|handshake| handshake.revision).filter(|agreed| *agreed == older));
    }
    revisions.sort();
    connector.stop().await;
    detection.failure.map_or(Ok(()), Err)?;
    // A dual-era client opens with `server/discover`, and falls back only if the server lives through that.
    let modern = detection.modern.is_some();
    Ok(Probe {
        format: 1,
        transport: connector.transport,
        identity: newest.iter().find_map(Handshake::identity),
        eras: newest.iter().map(|handshake| handshake.revision.era()).collect(),
        revisions,
        capabilities: newest.iter().map(|it| (it.revision.era(), it.result["capabilities"].clone())).collect(),
        clients: Clients {
            legacy: detection.legacy.is_some(),
            modern,
            dual_era: modern || !detection.dies_on_discover,
        },
    })
}
