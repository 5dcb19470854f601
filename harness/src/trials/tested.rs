//! The server or the client that a set of tests is about, and the scenarios for either.

use std::path::Path;

use mcp_proctor_reports::Report;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::language::{Diagnostic, Heading, Scenario};

use crate::client::{Case, Client, ClientRun, cases};
use crate::connect::target::{Address, Launch, Target};
use crate::options::Options;
use crate::own::{self, Suite};
use crate::server::{Run, suite};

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
        let (files, with_fixtures) = (path.map(|path| Suite::load(&[path])).transpose()?, options.calls.fixtures);
        if let Tested::Client(_) = self {
            let built_in = || Ok(cases::all(with_fixtures).into_iter().cloned().collect());
            let all = files.map_or_else(built_in, Suite::for_clients)?;
            return Ok(all.into_iter().map(|case| Planned::Client(Box::new(case))).collect());
        }
        let all = match files {
            None => [suite::server(), if with_fixtures { suite::fixtures() } else { &[] }].concat(),
            Some(files) => {
                let all = files.for_servers()?;
                all.iter().try_for_each(|scenario| own::check_variables(scenario, &options.variables))?;
                all
            }
        };
        Ok(all.into_iter().map(|scenario| Planned::Server(Box::new(scenario))).collect())
    }

    pub(super) fn transports(&self) -> Vec<Transport> {
        let transport = match self {
            Tested::Client(client) => client.transport,
            Tested::Server(target) => match target.address {
                Address::Command(_) => Transport::Stdio,
                Address::Stream(_) => Transport::Memory,
                Address::Http { .. } => Transport::Http,
            },
        };
        [transport].into_iter().chain(transport.is_http().then_some(Transport::Sse)).collect()
    }

    pub(super) fn launch(&self) -> Option<&Launch> {
        match self {
            Tested::Server(target) => target.launch(),
            Tested::Client(client) => client.launch(),
        }
    }

    pub(super) async fn play(&self, planned: &[Planned], options: Options) -> Report {
        let (mut scenarios, mut cases) = (Vec::new(), Vec::new());
        planned.iter().for_each(|one| match one {
            Planned::Server(scenario) => scenarios.push(&**scenario),
            Planned::Client(case) => cases.push(&**case),
        });
        match self {
            Tested::Server(target) => {
                let run = Run::new(Target::clone(target), options);
                run.play(&scenarios).await;
                run.report()
            }
            Tested::Client(client) => {
                let run = ClientRun::new(client.clone(), options);
                run.play(&cases).await;
                run.report()
            }
        }
    }
}
