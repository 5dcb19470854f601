//! The client under test: how it is started, and what it is told.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use mcp_proctor_mock::Mock;
use mcp_proctor_scenarios::{Revision, Transport};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::io::DuplexStream;

use super::ending::{Ending, RunningClient};
use crate::Error;
use crate::connect::scratch::Scratch;
use crate::connect::target::{Launch, Timeouts};
use crate::connect::transport::Process;

/// In a client's command, this stands for the mock's URL.
const URL_PLACEHOLDER: &str = "{url}";
/// In a client's command, this stands for the path of a program that serves stdio.
const SERVER_PLACEHOLDER: &str = "{server}";

/// A client under test. It is started anew for each scenario.
#[derive(Clone)]
pub struct Client {
    kind: ClientKind,
    pub(crate) transport: Transport,
    pub timeouts: Timeouts,
}

#[derive(Clone)]
enum ClientKind {
    Command { launch: Launch, proctor_binary: PathBuf },
    Function(Arc<dyn Fn(Errand) -> BoxFuture<'static, Ending> + Send + Sync>),
}

/// What a client is told when it starts: what to do, and where the server is.
#[derive(Clone)]
pub struct Errand {
    /// The name of the work to do. `tools_call` means: connect, list the tools, and call one.
    pub scenario: String,
    /// The revision to speak, if the client has a choice.
    pub revision: Revision,
    /// Further values that some scenarios give, such as credentials.
    pub context: Map<String, Value>,
    pub(super) server: ServerLocation,
    pub(super) printed: Arc<Mutex<String>>,
}

#[derive(Clone)]
pub(super) enum ServerLocation {
    Url(String),
    Executable(PathBuf),
    Memory(Mock),
}

impl Errand {
    /// The server's endpoint, for a client over HTTP.
    pub fn url(&self) -> Option<&str> {
        if let ServerLocation::Url(url) = &self.server { Some(url) } else { None }
    }

    /// A new connection with the framing of stdio, for a client in memory.
    pub fn connect(&self) -> Option<DuplexStream> {
        if let ServerLocation::Memory(mock) = &self.server { Some(mock.connect()) } else { None }
    }

    /// Takes a line that a command would print, such as a tool's result or a warning.
    pub fn print(&self, line: impl fmt::Display) {
        self.printed.lock().push_str(&format!("{line}\n"));
    }
}

impl Client {
    /// A client that is a command. The mock's URL replaces `{url}` in it, or is added as the last argument.
    ///
    /// A command with `{server}` gets the path of an executable there, which the client launches as its stdio server.
    /// That executable runs `proctor_binary`, which forwards the traffic to the mock.
    pub fn command(launch: Launch, proctor_binary: PathBuf) -> Client {
        let transport = if launch.mentions(SERVER_PLACEHOLDER) { Transport::Stdio } else { Transport::Http };
        Client { kind: ClientKind::Command { launch, proctor_binary }, transport, timeouts: Timeouts::default() }
    }

    /// A client in this process, which connects to [`Errand::url`].
    pub fn over_http<F, E>(run: impl Fn(Errand) -> F + Send + Sync + 'static) -> Client
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: fmt::Display,
    {
        Client::from_function(run, Transport::Http)
    }

    fn from_function<F, E>(run: impl Fn(Errand) -> F + Send + Sync + 'static, transport: Transport) -> Client
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: fmt::Display,
    {
        let to_ending = |outcome: Result<(), E>| match outcome {
            Ok(()) => Ending::Success,
            Err(error) => Ending::Failure(format!("the client failed: {error}")),
        };
        let kind = ClientKind::Function(Arc::new(move |errand| run(errand).map(to_ending).boxed()));
        Client { kind, transport, timeouts: Timeouts::default() }
    }

    /// A client in this process, which connects with [`Errand::connect`].
    pub fn in_memory<F, E>(run: impl Fn(Errand) -> F + Send + Sync + 'static) -> Client
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: fmt::Display,
    {
        Client::from_function(run, Transport::Memory)
    }

    /// The client's command, if it is one.
    pub(crate) fn launch(&self) -> Option<&Launch> {
        if let ClientKind::Command { launch, .. } = &self.kind { Some(launch) } else { None }
    }

    /// The mcp-proctor binary, if the client is a command.
    pub(super) fn relay_program(&self) -> Option<&Path> {
        if let ClientKind::Command { proctor_binary, .. } = &self.kind { Some(proctor_binary) } else { None }
    }

    pub(super) fn start(&self, errand: Errand) -> Result<RunningClient, Error> {
        match &self.kind {
            ClientKind::Function(run) => {
                let printed = errand.printed.clone();
                Ok(RunningClient::Task(tokio::spawn(run(errand)), printed))
            }
            ClientKind::Command { launch, .. } => {
                let mut launch = launch.clone();
                fill_in_server(&mut launch, &errand);
                add_variables(&mut launch, errand);
                let mut process = Process::spawn(&launch, Scratch::default())?;
                process.drain_stdout();
                // A client that reads its stdin then finds the end, and does not wait for a person.
                process.close_stdin();
                Ok(RunningClient::Process(Box::new(process)))
            }
        }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ClientKind::Command { launch, .. } => launch.fmt(f),
            ClientKind::Function(_) => f.write_str("a client in this process"),
        }
    }
}

/// Puts the server's location in place of its placeholder or, if the command has none, after the last argument.
fn fill_in_server(launch: &mut Launch, errand: &Errand) {
    let (placeholder, location) = match &errand.server {
        ServerLocation::Executable(path) => (SERVER_PLACEHOLDER, path.to_string_lossy().into_owned()),
        ServerLocation::Url(url) => (URL_PLACEHOLDER, url.clone()),
        // Only a client in this process is served in memory.
        ServerLocation::Memory(_) => return,
    };
    if launch.mentions(placeholder) {
        launch.replace(placeholder, &location);
    } else {
        launch.arguments.push(location.into());
    }
}

/// Adds the environment variables that the official conformance suite gives to a client.
fn add_variables(launch: &mut Launch, errand: Errand) {
    let mut context = errand.context;
    if !context.is_empty() {
        context.insert("name".into(), errand.scenario.as_str().into());
        launch.env.push(("MCP_CONFORMANCE_CONTEXT".into(), Value::from(context).to_string()));
    }
    launch.env.push(("MCP_CONFORMANCE_SCENARIO".into(), errand.scenario));
    launch.env.push(("MCP_CONFORMANCE_PROTOCOL_VERSION".into(), errand.revision.to_string()));
}

/// Which of `{url}` and `{server}` a command has.
pub(crate) struct Placeholders {
    pub has_url: bool,
    pub has_server: bool,
}

pub(crate) fn placeholders(launch: &Launch) -> Placeholders {
    Placeholders { has_url: launch.mentions(URL_PLACEHOLDER), has_server: launch.mentions(SERVER_PLACEHOLDER) }
}
