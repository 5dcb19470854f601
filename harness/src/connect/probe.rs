//! What a server speaks, found with lifecycle requests alone.

use mcp_proctor_reports::{FORMAT, Secrets};
use mcp_proctor_scenarios::{Era, Revision, Transport};
use serde::Serialize;
use serde_json::Value;

use crate::Error;
use crate::connect::Connector;
use crate::connect::detect::{self, Handshake};
use crate::connect::target::Target;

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

impl Probe {
    pub fn masked(mut self, secrets: &Secrets) -> Probe {
        let secrets = secrets.without_words();
        self.identity = self.identity.map(|identity| secrets.mask(&identity).into_owned());
        for declared in self.capabilities.values_mut() {
            secrets.mask_json(declared);
        }
        self
    }
}

/// Fails with the reason if the server speaks no revision that we know.
pub async fn probe(target: Target) -> Result<Probe, Error> {
    let mut connector = Connector::start(target, false).await?;
    let mut detection = detect::detect(&mut connector, false).await;
    let newest: Vec<Handshake> = detection.legacy.iter().chain(&detection.modern).cloned().collect();
    let mut revisions: Vec<_> = newest.iter().map(|handshake| handshake.revision).collect();
    let newest_legacy = detection.legacy.as_ref().map(|handshake| handshake.revision);
    for older in Era::Legacy.revisions().filter(|revision| Some(*revision) < newest_legacy) {
        let agreed = detect::offer(&connector, older, &mut detection).await;
        if agreed.is_some_and(|handshake| handshake.revision == older) {
            revisions.push(older);
        }
    }
    revisions.sort();
    connector.stop().await;
    if let Some(failure) = detection.failure {
        return Err(Error::Unusable(failure.to_string()));
    }
    // A dual-era client opens with `server/discover`, and falls back only if the server lives through that.
    let modern = detection.modern.is_some();
    Ok(Probe {
        format: FORMAT,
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
