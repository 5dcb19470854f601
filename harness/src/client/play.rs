//! One play: set up the mock, start the client, and wait until it ends or falls silent.

use std::io;
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use mcp_proctor_mock::{Config, Mock};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Revisions, Transport};

use super::cases::{self, Case, Plain, Site};
use super::docket::{Docket, Reach, Record};
use super::moment::Moment;
use super::relay::Relay;
use super::subject::{Client, Ending, Errand, Place, Running};
use crate::connect::target::Timeouts;
use crate::judge::Ledger;

/// The name under which SDKs' fixture clients know the plain errand.
const PLAIN_ERRAND: &str = "tools_call";
const TICK: Duration = Duration::from_millis(10);
/// How long a client that is known never to exit gets, once it has done its work.
const AFTERTHOUGHT: Duration = Duration::from_millis(400);
/// How long what a client sent last may take to arrive after it has exited.
const STRAGGLERS: Duration = Duration::from_millis(300);
/// A client that never falls silent gets this many times the wait for one reply.
const MAX_WAITS: u32 = 10;

/// The setting in which a client is tried.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The revision that the client is told to speak.
    pub announced: Revision,
    /// The one that it does speak.
    pub revision: Revision,
    pub offered: Revisions,
    pub transport: Transport,
    pub timeouts: Timeouts,
    /// How the plain errand went, if it was played.
    pub usual: Option<Usual>,
}

#[derive(Clone, Debug)]
pub struct Usual {
    pub reach: Reach,
    pub ending: Ending,
    /// The requirements that the client breaks even then.
    pub broken: Vec<String>,
}

/// What a client did in one play.
pub struct Conduct {
    pub revision: Revision,
    pub transport: Transport,
    pub ending: Ending,
    pub record: Record,
    /// Whether it made a request in an era that the mock spoke.
    pub shares_era: bool,
    /// How long it took to make contact.
    pub start_up: Duration,
}

impl Conduct {
    pub fn moments(&self) -> &[Moment] {
        self.record.moments.as_ref().map_or(&[], |moments| &moments.all)
    }

    /// Whether it has called a tool or, if that is none of its work, made other requests and reported success.
    pub fn completed(&self) -> bool {
        self.record.reach == Reach::Call || (self.record.reach == Reach::Result && self.ending == Ending::Success)
    }
}

/// A play's conduct, and what its rig made of that.
pub struct Play {
    pub conduct: Conduct,
    pub rigged: Option<(Ledger, Result<(), String>)>,
}

/// The mock for a case. One that declares no tools gets those of the plain errand, with their replies.
fn config(case: &Case, offered: Revisions) -> Config {
    let script = &case.scenario.script;
    let mut config = Config { revisions: offered, builtin: false, ..Config::default() };
    config = config.with_script(script);
    if !script.declared.iter().any(|entry| entry.listing == Listing::Tools) && script.mode.builtin.is_none() {
        config = config.with_script(&cases::errand().scenario.script);
    }
    config
}

#[derive(Default)]
struct Servers {
    site: Option<Box<dyn Site>>,
    relay: Option<Relay>,
}

impl Servers {
    async fn start(&mut self, client: &Client, case: &Case, stage: &Stage, config: Config) -> io::Result<Place> {
        let site = match (&case.rig, client.relay()) {
            (Some(rig), _) => rig.set_up(config, stage.revision).await?,
            _ if stage.transport.is_http() => {
                let listening = Mock::new(config).listen((Ipv4Addr::LOCALHOST, 0).into()).await?;
                Box::new(Plain { listening, over_sse: stage.transport == Transport::Sse })
            }
            (None, Some(program)) => {
                let relay = Relay::start(Mock::new(config), program, case.scenario.stderr.as_deref()).await?;
                return Ok(Place::Executable(self.relay.insert(relay).executable.clone()));
            }
            (None, None) => return Ok(Place::Memory(Mock::new(config))),
        };
        Ok(Place::Url(self.site.insert(site).url()))
    }

    fn visits(&self) -> usize {
        self.site.as_ref().map_or(0, |site| site.visits())
    }

    async fn settle(&self) {
        let began = Instant::now();
        tokio::time::sleep(TICK).await;
        while self.relay.as_ref().is_some_and(|relay| !relay.is_idle()) && began.elapsed() < STRAGGLERS {
            tokio::time::sleep(TICK).await;
        }
    }
}

/// An error means that the play could not begin.
pub async fn play(client: &Client, case: &Case, stage: &Stage) -> Result<Play, String> {
    let (docket, scenario, mut servers) = (Docket::with_moments(), &case.scenario, Servers::default());
    let config = Config { observer: Some(docket.observer()), ..config(case, stage.offered) };
    let offered = config.revisions;
    let place = servers.start(client, case, stage, config).await;
    let place = place.map_err(|error| format!("cannot start the mock server: {error}"))?;
    let mut context = scenario.context.clone();
    context.extend(servers.site.iter().flat_map(|site| site.context()));
    let name = scenario.announce.clone().unwrap_or_else(|| PLAIN_ERRAND.to_owned());
    // A client that keeps to what it is told is not held back from a newer revision that this mock speaks.
    let revision = offered.newest_in(stage.announced.era()).map_or(stage.announced, |own| own.max(stage.announced));
    let mut running = client.start(Errand { scenario: name, revision, context, place })?;

    let patience = scenario.timeout.unwrap_or(stage.timeouts.reply) * scenario.patience;
    let mut vigil = Vigil { docket: &docket, servers: &servers, stage, patience, start_up: None, silence: None };
    let ending = tokio::select! {
        ending = running.wait() => Ok(ending),
        why = vigil.keep(scenario.announce.is_none()) => Err(why),
    };
    if ending.is_ok() {
        servers.settle().await;
    }
    // The record ends first, so that the client is not judged on what our stopping it causes.
    let record = docket.close(vigil.silence);
    let ending = match ending {
        Ok(ending) => ending,
        Err(why) => stop(&mut running, why).await,
    };
    let shares_era = record.spoken.iter().any(|spoken| offered.newest_in(spoken.era()).is_some());
    let start_up = vigil.start_up.unwrap_or_default();
    let conduct =
        Conduct { revision: stage.revision, transport: stage.transport, ending, record, shares_era, start_up };
    let rigged = servers.site.as_ref().filter(|_| case.rig.is_some()).map(|site| {
        let mut ledger = Ledger::default();
        let tested = site.judge(&conduct, &mut ledger);
        (ledger, tested)
    });
    Ok(Play { conduct, rigged })
}

async fn stop(running: &mut Running, why: String) -> Ending {
    let ending = running.stopped(why);
    running.end().await;
    ending
}

/// Watches for the moment at which a client has had enough time.
struct Vigil<'a> {
    docket: &'a Docket,
    servers: &'a Servers,
    stage: &'a Stage,
    patience: Duration,
    start_up: Option<Duration>,
    /// How long the client was silent, if that ended the vigil.
    silence: Option<Duration>,
}

impl Vigil<'_> {
    /// Resolves with the reason for stopping the client.
    async fn keep(&mut self, on_plain_errand: bool) -> String {
        let (began, start) = (Instant::now(), self.stage.timeouts.start);
        let lingers = self.stage.usual.as_ref().filter(|usual| matches!(usual.ending, Ending::Stopped(_)));
        let (mut visits, mut last_visit) = (0, None);
        loop {
            tokio::time::sleep(TICK).await;
            if self.servers.visits() > visits {
                (visits, last_visit) = (self.servers.visits(), Some(Instant::now()));
            }
            let record = self.docket.record();
            let Some(silence) = record.last_event.max(last_visit).map(|last| last.elapsed()) else {
                if began.elapsed() > start {
                    return format!("it made no contact within {start:?}");
                }
                continue;
            };
            let busy = began.elapsed().saturating_sub(*self.start_up.get_or_insert(began.elapsed()));
            let done = on_plain_errand && lingers.is_some_and(|usual| record.reach >= usual.reach);
            if silence > self.patience {
                self.silence = Some(self.patience);
                return format!("it was silent for {:?}, and was stopped", self.patience);
            } else if record.moments.as_ref().is_some_and(|moments| moments.is_full()) {
                return "it sent messages without end, and was stopped".to_owned();
            } else if (done && silence > AFTERTHOUGHT) || busy > self.patience * MAX_WAITS {
                return "it did not end, and was stopped".to_owned();
            }
        }
    }
}
