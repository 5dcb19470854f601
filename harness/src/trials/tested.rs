//! The server or the client that a set of tests is about, and the scenarios for either.

use std::path::Path;

use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::language::{Diagnostic, Heading, Scenario};

use crate::client::{Case, Client, ClientRun, cases};
use crate::connect::interruption::{until_interrupted, with_orderly_stop};
use crate::connect::target::Target;
use crate::judge::UnmaskedReport;
use crate::options::Options;
use crate::own::{self, Suite};
use crate::server::{Fuzzing, Run, suite};

/// A server or a client. A [`Target`] and a [`Client`] each convert into it.
#[derive(Clone)]
pub enum Tested {
    Server(Box<Target>),
    Client(Client),
}

impl From<Target> for Tested {
    fn from(target: Target) -> Tested {
        Tested::Server(Box::new(target))
    }
}

impl From<Client> for Tested {
    fn from(client: Client) -> Tested {
        Tested::Client(client)
    }
}

/// What a set of tests does.
pub(super) enum Work {
    Scenarios(Vec<Planned>),
    Fuzz(Fuzzing),
}

/// A scenario for either side.
pub(super) enum Planned {
    Server(Box<Scenario>),
    Client(Box<Case>),
}

impl Planned {
    pub fn heading(&self) -> &Heading {
        match self {
            Planned::Server(scenario) => &scenario.heading,
            Planned::Client(case) => &case.scenario.heading,
        }
    }
}

impl Tested {
    /// The scenarios at `path`, or the built-in ones.
    pub(super) fn scenarios(&self, path: Option<&Path>, options: &Options) -> Result<Vec<Planned>, Diagnostic> {
        let files = path.map(|path| Suite::load(&[path])).transpose()?;
        let with_fixtures = options.calls.fixtures;
        if let Tested::Client(_) = self {
            let built_in = || Ok(cases::all(with_fixtures).into_iter().cloned().collect());
            let all = files.map_or_else(built_in, Suite::for_clients)?;
            return Ok(all.into_iter().map(|case| Planned::Client(Box::new(case))).collect());
        }
        let all = match files {
            None => [suite::server(), if with_fixtures { suite::fixtures() } else { &[] }].concat(),
            Some(files) => {
                let all = files.for_servers()?;
                own::typos::check_given_variables(&all, &options.variables)?;
                for scenario in &all {
                    own::check_variables(scenario, &options.variables)?;
                }
                all
            }
        };
        Ok(all.into_iter().map(|scenario| Planned::Server(Box::new(scenario))).collect())
    }

    /// The transports that it may turn out to use.
    pub(super) fn transports(&self) -> Vec<Transport> {
        let transport = match self {
            Tested::Client(client) => client.transport,
            Tested::Server(target) => target.likely_transport(),
        };
        if transport.is_http() { vec![transport, Transport::Sse] } else { vec![transport] }
    }

    /// Does the work. Returns `None` if the user interrupts that.
    ///
    /// Ctrl-C does not reach a process that we launch, so it is caught then, in order to end that process.
    pub(super) async fn play(&self, work: &Work, options: Options) -> Option<UnmaskedReport> {
        let planned = if let Work::Scenarios(planned) = work { planned.as_slice() } else { &[] };
        let mut scenarios = Vec::new();
        let mut cases = Vec::new();
        for one in planned {
            match one {
                Planned::Server(scenario) => scenarios.push(&**scenario),
                Planned::Client(case) => cases.push(&**case),
            }
        }
        match self {
            Tested::Server(target) => {
                let run = Run::new(Target::clone(target), options);
                let playing = async {
                    match work {
                        Work::Scenarios(_) => run.play(&scenarios).await,
                        Work::Fuzz(fuzzing) => run.fuzz(fuzzing).await,
                    }
                };
                if target.launch().is_none() {
                    playing.await;
                } else if with_orderly_stop(playing, || run.interrupt()).await {
                    return None;
                }
                Some(run.unmasked_report())
            }
            Tested::Client(client) => {
                let run = ClientRun::new(client.clone(), options);
                if client.launch().is_none() {
                    run.play(&cases).await;
                } else {
                    until_interrupted(run.play(&cases)).await?;
                }
                Some(run.unmasked_report())
            }
        }
    }
}
