//! Where a server is, and how long it is waited for.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::Transport;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};
use url::Url;

use crate::connect::credentials::Credentials;
use crate::connect::secrets;
use crate::connect::shell::shell_word;

const PIPE_BYTES: usize = 64 << 10;

/// A server under test.
#[derive(Clone)]
pub struct Target {
    pub address: Address,
    /// Sent with every HTTP request.
    pub headers: HeaderMap,
    pub timeouts: Timeouts,
    /// How to sign in, which each run then does once.
    pub credentials: Option<Credentials>,
}

#[derive(Clone)]
pub enum Address {
    /// A process for each connection, over stdio.
    Command(Launch),
    Http {
        url: Url,
        /// Other instances, which take requests in turn with `url`.
        replicas: Vec<Url>,
        /// A command that serves `url`, to be started first and ended last.
        launch: Option<Launch>,
    },
    /// A byte stream for each connection, with the framing of stdio.
    Stream(Arc<dyn Fn() -> Box<dyn ByteStream> + Send + Sync>),
}

pub trait ByteStream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> ByteStream for T {}

/// A command to start. It inherits our environment, with `env` on top.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub env: Vec<(String, String)>,
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// From launch to the first reply.
    pub start: Duration,
    pub reply: Duration,
    /// For work whose length is the server's own affair, such as a tool that we chose to call.
    pub work: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Timeouts { start: Duration::from_secs(60), reply: Duration::from_secs(10), work: Duration::from_secs(3) }
    }
}

impl Timeouts {
    pub fn all(each: Duration) -> Timeouts {
        Timeouts { start: each, reply: each, work: each }
    }
}

impl Launch {
    /// All that must stay out of what we write about this command: its own secrets, and those in `others`.
    pub(crate) fn secrets(&self, others: &Secrets) -> Secrets {
        let all = Secrets::default();
        all.include(others);
        secrets::in_environment(&all);
        self.add_secrets_to(&all);
        all
    }

    fn add_secrets_to(&self, all: &Secrets) {
        for (name, value) in &self.env {
            secrets::in_given_value(name, value, all);
        }
        secrets::in_arguments(&self.words(), all);
    }

    /// The program and its arguments, as text.
    fn words(&self) -> Vec<String> {
        let words = std::iter::once(&self.program).chain(&self.arguments);
        words.map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// Whether an argument, or the value of a variable, has this placeholder in it.
    pub(crate) fn mentions(&self, placeholder: &str) -> bool {
        let arguments = self.arguments.iter().filter_map(|argument| argument.to_str());
        let values = self.env.iter().map(|(_, value)| value.as_str());
        arguments.chain(values).any(|text| text.contains(placeholder))
    }

    pub(crate) fn replace(&mut self, placeholder: &str, replacement: &str) {
        for argument in &mut self.arguments {
            if let Some(text) = argument.to_str() {
                *argument = text.replace(placeholder, replacement).into();
            }
        }
        for (_, value) in &mut self.env {
            *value = value.replace(placeholder, replacement);
        }
    }

    /// The program and its arguments.
    pub fn new<S: Into<OsString>>(words: impl IntoIterator<Item = S>) -> Launch {
        let mut words = words.into_iter().map(Into::into);
        Launch { program: words.next().unwrap_or_default(), arguments: words.collect(), ..Launch::default() }
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted: Vec<_> = self.words().iter().map(|word| shell_word(word)).collect();
        f.write_str(&quoted.join(" "))
    }
}

impl From<Address> for Target {
    fn from(address: Address) -> Target {
        Target { address, headers: HeaderMap::new(), timeouts: Timeouts::default(), credentials: None }
    }
}

impl Target {
    /// A server over stdio: the program and its arguments.
    pub fn command<S: Into<OsString>>(words: impl IntoIterator<Item = S>) -> Target {
        Address::Command(Launch::new(words)).into()
    }

    pub fn url(url: Url) -> Target {
        Address::Http { url, replicas: Vec::new(), launch: None }.into()
    }

    /// A server behind any byte stream. `connect` is called inside a Tokio runtime, once for each connection.
    pub fn stream<S: ByteStream + 'static>(connect: impl Fn() -> S + Send + Sync + 'static) -> Target {
        Address::Stream(Arc::new(move || Box::new(connect()))).into()
    }

    /// A server in this process. For each connection, `serve` gets its end of a pipe, and runs as a task.
    pub fn in_memory<F>(serve: impl Fn(DuplexStream) -> F + Send + Sync + 'static) -> Target
    where
        F: Future<Output: Send> + Send + 'static,
    {
        Target::stream(move || {
            let (client, server) = tokio::io::duplex(PIPE_BYTES);
            tokio::spawn(serve(server));
            client
        })
    }

    /// A mock server in memory.
    pub fn mock(mock: mcp_proctor_mock::Mock) -> Target {
        Target::stream(move || mock.connect())
    }

    /// All that must stay out of what we write about this server: its own secrets, and those in `others`.
    pub(crate) fn secrets(&self, others: &Secrets) -> Secrets {
        let all = Secrets::default();
        all.include(others);
        self.add_secrets_to(&all);
        all
    }

    /// The one list of where a target can hold a secret. Every command and the library use it.
    pub(crate) fn add_secrets_to(&self, all: &Secrets) {
        secrets::in_environment(all);
        secrets::in_headers(&self.headers, all);
        if let Some(launch) = self.launch() {
            launch.add_secrets_to(all);
        }
        if let Address::Http { url, replicas, .. } = &self.address {
            for url in std::iter::once(url).chain(replicas) {
                secrets::in_url(url, all);
            }
        }
        if let Some(credentials) = &self.credentials {
            all.include(&credentials.secrets);
        }
    }

    /// The command that is started, if any is.
    pub(crate) fn launch(&self) -> Option<&Launch> {
        match &self.address {
            Address::Command(launch) => Some(launch),
            Address::Http { launch, .. } => launch.as_ref(),
            Address::Stream(_) => None,
        }
    }

    /// For a URL this is Streamable HTTP, though HTTP+SSE may turn out to be spoken there.
    pub(crate) fn likely_transport(&self) -> Transport {
        match self.address {
            Address::Command(_) => Transport::Stdio,
            Address::Stream(_) => Transport::Memory,
            Address::Http { .. } => Transport::Http,
        }
    }

    pub(crate) fn http_url(&self) -> Option<&Url> {
        match &self.address {
            Address::Http { url, .. } => Some(url),
            _ => None,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.address {
            Address::Command(launch) => launch.fmt(f),
            Address::Http { url, .. } => url.fmt(f),
            Address::Stream(_) => f.write_str("a server in memory"),
        }
    }
}
