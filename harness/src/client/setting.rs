//! The revision, transport and timeouts with which a client is played.

use mcp_proctor_scenarios::language::script::ClientScenario;
use mcp_proctor_scenarios::{Era, Revision, Revisions, Transport};

use super::ending::Ending;
use super::progress::FurthestStep;
use super::subject::Client;
use crate::connect::target::Timeouts;

#[derive(Clone, Debug)]
pub struct ClientSetting {
    /// The revision that the client is told to speak.
    pub announced: Revision,
    /// The revision that it does speak, as far as we know.
    pub revision: Revision,
    /// The revisions that the mock speaks, unless a scenario says otherwise.
    pub offered: Revisions,
    pub transport: Transport,
    pub timeouts: Timeouts,
    /// How the plain errand went in this setting, if it was played.
    pub basic_run: Option<BasicRunResult>,
}

/// What a client does against an ordinary mock. Other plays are compared with this.
#[derive(Clone, Debug)]
pub struct BasicRunResult {
    pub furthest_step: FurthestStep,
    pub ending: Ending,
    /// The ids of the requirements that the client breaks even then.
    pub broken: Vec<String>,
}

impl ClientSetting {
    pub fn new(client: &Client, revision: Revision, offered: Revisions) -> ClientSetting {
        let needs_old_transport = client.transport == Transport::Http && !revision.has_streamable_http();
        let transport = if needs_old_transport { Transport::Sse } else { client.transport };
        ClientSetting { announced: revision, revision, offered, transport, timeouts: client.timeouts, basic_run: None }
    }

    /// One setting for each revision that the user asked for or, by default, for each era.
    pub fn requested(client: &Client, wanted: Option<Revisions>) -> Vec<ClientSetting> {
        let for_era = |era: Era| ClientSetting::new(client, era.newest(), era.revisions().collect());
        match wanted {
            Some(wanted) => {
                wanted.iter().map(|revision| ClientSetting::new(client, revision, revision.into())).collect()
            }
            None => vec![for_era(Era::Legacy), for_era(Era::Modern)],
        }
    }

    /// The run to compare a scenario's play with. There is none if the scenario gives the client other work to do.
    pub fn basic_run_for(&self, scenario: &ClientScenario) -> Option<&BasicRunResult> {
        if scenario.announce.is_some() { None } else { self.basic_run.as_ref() }
    }
}
