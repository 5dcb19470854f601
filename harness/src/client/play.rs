//! Plays one scenario once: starts the mock and the client, and waits until the client ends or has had enough time.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_mock::Config;
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Revisions};

use super::cases::{self, Case};
use super::ending::Ending;
use super::event_view::EventView;
use super::oauth::{self, JudgedSignIn};
use super::progress::FurthestStep;
use super::servers::{MockServers, OtherOrigin};
use super::setting::ClientSetting;
use super::subject::{Client, Errand};
use super::traffic::{ClientTraffic, TrafficCollector};
use super::watchdog::{StopReason, Watchdog};
use crate::Error;
use crate::connect::live;

/// The name under which SDKs' fixture clients know the errand.
const ERRAND_NAME: &str = "tools_call";

/// What a client did in one play.
pub struct Observed {
    pub ending: Ending,
    pub traffic: ClientTraffic,
    /// All that the client printed, unless that was too much to keep.
    pub output: Option<String>,
    /// The same, as a finding shows it.
    pub stderr: Vec<String>,
    /// Whether the client sent a request in an era that the mock spoke.
    pub shares_era: bool,
    /// How long the client took to make contact.
    pub start_up: Duration,
    /// Only a scenario about signing in has this.
    pub sign_in: Option<JudgedSignIn>,
}

impl Observed {
    pub fn events(&self) -> &[EventView] {
        self.traffic.events.as_ref().map_or(&[], |events| &events.all)
    }

    /// Whether the client called a tool. A client that never calls tools may instead get another result and succeed.
    pub fn completed_errand(&self) -> bool {
        match self.traffic.furthest_step {
            FurthestStep::CalledTool => true,
            FurthestStep::GotResult => self.ending.is_success(),
            _ => false,
        }
    }
}

/// Fails only if the mock or the client cannot be started.
pub async fn play(client: &Client, case: &Case, setting: &ClientSetting) -> Result<Observed, Error> {
    let scenario = &case.scenario;
    live::announce(&scenario.heading.name, setting.revision);
    let collector = TrafficCollector::keeping_events();
    let cannot_start = |error| Error::System(format!("cannot start the mock server: {error}"));
    let mut config = Config {
        revisions: setting.offered,
        builtin: false,
        observer: Some(collector.observer()),
        ..Config::default()
    };
    let mut _other_origin = None;
    if scenario.uses_other_origin {
        let other_origin = OtherOrigin::start(&collector).await.map_err(cannot_start)?;
        config = other_origin.made_known_to(config);
        _other_origin = Some(other_origin);
    }
    let config = with_scripts(config, case);
    let offered = config.revisions;
    let mut context = scenario.context.clone();
    let servers =
        MockServers::start(client, case, setting.transport, config, &mut context).await.map_err(cannot_start)?;
    let mut running = client.start(Errand {
        scenario: scenario.announce.clone().unwrap_or_else(|| ERRAND_NAME.to_owned()),
        revision: revision_to_announce(setting, offered),
        context,
        server: servers.location(),
        printed: Arc::default(),
    })?;

    let mut watchdog = Watchdog::new(&collector, servers.sign_in_log(), scenario, setting);
    let ended = tokio::select! {
        ending = running.wait() => Ok(ending),
        reason = watchdog.expire() => Err(reason),
    };
    let output = running.output();
    let stderr = running.stderr();
    let (traffic, ending) = match ended {
        Ok(ending) => {
            servers.drain().await;
            (collector.close(None), ending)
        }
        Err(reason) => {
            // Collecting ends first, so that the client is not judged on what it does when it is stopped.
            let silence = if let StopReason::Silent(time) = reason { Some(time) } else { None };
            let traffic = collector.close(silence);
            (traffic, running.stop(reason).await)
        }
    };

    let sign_in = match (&case.oauth, servers.sign_in_log()) {
        (Some(case), Some(log)) => {
            Some(oauth::judge(case, &log.entries(), setting.revision, offered, &ending, output.as_deref()))
        }
        _ => None,
    };
    let shares_era = traffic.spoken.iter().any(|spoken| offered.newest_in(spoken.era()).is_some());
    Ok(Observed { ending, traffic, output, stderr, shares_era, start_up: watchdog.start_up(), sign_in })
}

/// A scenario that says nothing about tools gets those of the plain errand.
fn with_scripts(config: Config, case: &Case) -> Config {
    let script = &case.scenario.script;
    let config = config.with_script(script);
    let declares_tools = script.declared.iter().any(|entry| entry.listing == Listing::Tools);
    if declares_tools || script.mode.builtin.is_some() {
        config
    } else {
        config.with_script(&cases::errand().scenario.script)
    }
}

/// If a scenario's mock speaks a newer revision of the same era, the client is told that one. An obedient client would
/// otherwise never try it.
fn revision_to_announce(setting: &ClientSetting, offered: Revisions) -> Revision {
    offered.newest_in(setting.announced.era()).map_or(setting.announced, |newest| newest.max(setting.announced))
}
