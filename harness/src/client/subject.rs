//! The client under test: how it is started, what it is told, and how it ends.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use mcp_proctor_mock::Mock;
use mcp_proctor_scenarios::{Revision, Transport};
use serde_json::{Map, Value};
use tokio::io::DuplexStream;
use tokio::task::JoinHandle;

use crate::connect::target::{Launch, Timeouts};
use crate::connect::transport::Process;

const URL: &str = "{url}";
const SERVER: &str = "{server}";

/// A client under test. It is started anew for each scenario.
#[derive(Clone)]
pub struct Client {
    kind: Kind,
    pub(crate) transport: Transport,
    pub timeouts: Timeouts,
}

#[derive(Clone)]
enum Kind {
    Command { launch: Launch, relay: PathBuf },
    Function(Arc<dyn Fn(Errand) -> BoxFuture<'static, Result<(), String>> + Send + Sync>),
}

/// What a client is told when it starts.
#[derive(Clone)]
pub struct Errand {
    /// `tools_call` for the plain errand: connect, list the tools and call one.
    pub scenario: String,
    /// The revision to speak, if the client has a choice.
    pub revision: Revision,
    pub context: Map<String, Value>,
    pub(super) place: Place,
}

/// Where the server is.
#[derive(Clone)]
pub(super) enum Place {
    Url(String),
    Executable(PathBuf),
    Memory(Mock),
}

impl Errand {
    /// The server's endpoint, for a client over HTTP.
    pub fn url(&self) -> Option<&str> {
        if let Place::Url(url) = &self.place { Some(url) } else { None }
    }

    /// A new connection with the framing of stdio, for a client in memory.
    pub fn connect(&self) -> Option<DuplexStream> {
        if let Place::Memory(mock) = &self.place { Some(mock.connect()) } else { None }
    }
}

impl Client {
    /// A command. `{server}` in an argument becomes an executable that serves stdio by way of `relay`, which is the
    /// mcp-proctor binary. Without it the URL replaces `{url}`, or else is the last argument.
    pub fn command(launch: Launch, relay: PathBuf) -> Client {
        let transport = if mentions(&launch, SERVER) { Transport::Stdio } else { Transport::Http };
        Client { kind: Kind::Command { launch, relay }, transport, timeouts: Timeouts::default() }
    }

    /// A client in this process, which connects to [`Errand::url`].
    pub fn over_http<F, E>(run: impl Fn(Errand) -> F + Send + Sync + 'static) -> Client
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: fmt::Display,
    {
        let run = move |errand| run(errand).map(|outcome| outcome.map_err(|error| error.to_string())).boxed();
        Client { kind: Kind::Function(Arc::new(run)), transport: Transport::Http, timeouts: Timeouts::default() }
    }

    /// A client in this process, which connects with [`Errand::connect`].
    pub fn in_memory<F, E>(run: impl Fn(Errand) -> F + Send + Sync + 'static) -> Client
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: fmt::Display,
    {
        Client { transport: Transport::Memory, ..Client::over_http(run) }
    }

    pub(crate) fn launch(&self) -> Option<&Launch> {
        if let Kind::Command { launch, .. } = &self.kind { Some(launch) } else { None }
    }

    pub(super) fn relay(&self) -> Option<&PathBuf> {
        if let Kind::Command { relay, .. } = &self.kind { Some(relay) } else { None }
    }

    pub(super) fn start(&self, errand: Errand) -> Result<Running, String> {
        let mut launch = match &self.kind {
            Kind::Function(run) => return Ok(Running::Task(tokio::spawn(run(errand)))),
            Kind::Command { launch, .. } => launch.clone(),
        };
        let (placeholder, value) = match &errand.place {
            Place::Executable(path) => (SERVER, path.to_string_lossy().into_owned()),
            _ => (URL, errand.url().unwrap_or_default().to_owned()),
        };
        if !mentions(&launch, placeholder) {
            launch.arguments.push(placeholder.into());
        }
        for argument in &mut launch.arguments {
            *argument = argument.to_str().map_or(argument.clone(), |text| text.replace(placeholder, &value).into());
        }
        launch.env.iter_mut().for_each(|(_, text)| *text = text.replace(placeholder, &value));
        let mut context = errand.context;
        let has_context = !context.is_empty();
        context.insert("name".into(), errand.scenario.as_str().into());
        launch.env.extend(has_context.then(|| ("MCP_CONFORMANCE_CONTEXT".into(), Value::from(context).to_string())));
        launch.env.push(("MCP_CONFORMANCE_SCENARIO".into(), errand.scenario));
        launch.env.push(("MCP_CONFORMANCE_PROTOCOL_VERSION".into(), errand.revision.to_string()));
        let mut process = Process::spawn(&launch)?;
        process.drain_stdout();
        // A client that reads its stdin finds the end, and does not wait for a person.
        process.close_stdin();
        Ok(Running::Process(process))
    }
}

/// Whether a command has a place for a URL, and whether it has one for a server to launch.
pub(crate) fn placeholders(launch: &Launch) -> [bool; 2] {
    [URL, SERVER].map(|placeholder| mentions(launch, placeholder))
}

fn mentions(launch: &Launch, placeholder: &str) -> bool {
    let has = |argument: &OsString| argument.to_str().is_some_and(|text| text.contains(placeholder));
    launch.arguments.iter().any(has) || launch.env.iter().any(|(_, text)| text.contains(placeholder))
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Command { launch, .. } => launch.fmt(f),
            Kind::Function(_) => f.write_str("a client in this process"),
        }
    }
}

/// Dropping it ends the client, with all that it started.
pub(super) enum Running {
    Process(Process),
    Task(JoinHandle<Result<(), String>>),
}

/// How a client's run ended, with the words for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Success,
    Failure(String),
    /// It was still running when our patience ended.
    Stopped(String),
}

impl Running {
    /// It can be cancelled.
    pub async fn wait(&mut self) -> Ending {
        match self {
            Running::Process(process) => match process.wait().await {
                Some(status) if status.success() => Ending::Success,
                status => Ending::Failure(process.describe_exit(status)),
            },
            Running::Task(task) => match task.await.map_err(|panic| panic.to_string()).flatten() {
                Ok(()) => Ending::Success,
                Err(why) => Ending::Failure(format!("the client failed: {why}")),
            },
        }
    }

    pub fn stopped(&self, why: String) -> Ending {
        Ending::Stopped(if let Running::Process(process) = self { process.with_tail(why) } else { why })
    }

    pub async fn end(&mut self) {
        if let Running::Process(process) = self {
            process.terminate().await;
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Running::Task(task) = self {
            task.abort();
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Success => f.write_str("it ended with status 0"),
            Ending::Failure(words) | Ending::Stopped(words) => f.write_str(words),
        }
    }
}
