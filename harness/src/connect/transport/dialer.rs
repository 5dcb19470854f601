//! Opens links to a target. If we launch the target's HTTP server, this also keeps that server running.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use http::header::AUTHORIZATION;
use mcp_proctor_scenarios::Transport;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::{Bearer, HttpLink, LineLink, Link, OutputLog, Pool, Process};
use crate::Error;
use crate::connect::scratch::Scratch;
use crate::connect::target::{Address, Launch, Target};

/// How often a launched server's port is tried. It is short because it is also the error in a measured cold start.
const PORT_POLL: Duration = Duration::from_millis(3);
/// How long a server that seems to have died gets to finish exiting.
const EXIT_TIMEOUT: Duration = Duration::from_millis(300);

pub struct Dialer {
    pub target: Target,
    /// For a URL this is Streamable HTTP, until detection finds HTTP+SSE there.
    pub transport: Transport,
    /// Whether requests go to each replica in turn. If not, they go to the first URL unless a step picks another.
    pub spreads: bool,
    /// One pool for each instance of an HTTP server.
    pools: Arc<[Arc<Pool>]>,
    launched_server: Mutex<Option<Process>>,
    /// That of the launched HTTP server, which keeps it when it is only restarted.
    scratch: Mutex<Scratch>,
}

impl Dialer {
    /// Starts and sends nothing. Without `keep_alive`, each HTTP request will have its own connection.
    pub fn new(target: Target, keep_alive: bool) -> Result<Dialer, Error> {
        let mut pools = Vec::new();
        if let Address::Http { url, replicas, .. } = &target.address {
            for url in std::iter::once(url).chain(replicas) {
                pools.push(Arc::new(Pool::new(url, keep_alive)?));
            }
        }
        let transport = target.likely_transport();
        Ok(Dialer {
            target,
            transport,
            spreads: true,
            pools: pools.into(),
            launched_server: Mutex::default(),
            scratch: Mutex::default(),
        })
    }

    /// Opens a new link. Over stdio, this starts a new process, which gets `scratch`.
    pub fn link(&self, scratch: Scratch) -> Result<Link, Error> {
        Ok(match &self.target.address {
            Address::Command(launch) => {
                let mut process = Process::spawn(launch, scratch)?;
                let (stdout, stdin) = process.take_pipes().expect("a new process has its pipes");
                Link::Lines(LineLink::new(stdout, stdin, Some(process)))
            }
            Address::Stream(connect) => {
                let (reader, writer) = tokio::io::split(connect());
                Link::Lines(LineLink::new(reader, writer, None))
            }
            Address::Http { .. } => {
                let pinned_instance = if self.spreads { None } else { Some(0) };
                Link::Http(HttpLink::new(self.pools.clone(), pinned_instance))
            }
        })
    }

    /// Sends this token with every request from now on.
    pub fn set_bearer(&mut self, bearer: &Bearer) {
        self.target.headers.insert(AUTHORIZATION, bearer.header());
        for pool in self.pools.iter() {
            pool.bearer.get_or_init(|| bearer.clone());
        }
    }

    /// The headers of the first 401 that any request got.
    pub fn challenge(&self) -> Option<&HeaderMap> {
        self.pools.iter().find_map(|pool| pool.challenge.get())
    }

    /// Starts the target's HTTP server, if it has a command for one. A server that is running is ended first.
    pub async fn restart(&self) -> Result<(), Error> {
        let Address::Http { launch: Some(launch), .. } = &self.target.address else { return Ok(()) };
        self.stop().await;
        *self.launched_server.lock().await = Some(self.launch_server(launch).await?);
        Ok(())
    }

    /// Like [`Dialer::restart`], with another unique value and another temporary folder.
    pub async fn start_afresh(&self, scratch: Scratch) -> Result<(), Error> {
        *self.scratch.lock().await = scratch;
        self.restart().await
    }

    /// That of the launched HTTP server.
    pub async fn scratch(&self) -> Scratch {
        self.scratch.lock().await.clone()
    }

    /// Ends the HTTP server that we launched.
    pub async fn stop(&self) {
        if let Some(mut server) = self.launched_server.lock().await.take() {
            server.terminate().await;
        }
    }

    /// The output of the HTTP server that we launched.
    pub fn server_log(&self) -> Option<OutputLog> {
        Some(self.launched_server.try_lock().ok()?.as_ref()?.log().clone())
    }

    /// The process id of the HTTP server that we launched.
    pub async fn server_id(&self) -> Option<u32> {
        self.launched_server.lock().await.as_ref()?.id()
    }

    /// How the HTTP server that we launched ended, if it has.
    pub async fn server_exit(&self) -> Option<String> {
        let mut server = self.launched_server.lock().await;
        let server = server.as_mut()?;
        let status = timeout(EXIT_TIMEOUT, server.wait()).await.ok()?;
        Some(server.describe_exit(status))
    }

    /// Starts the server, and waits until its port accepts connections.
    async fn launch_server(&self, launch: &Launch) -> Result<Process, Error> {
        let pool = &self.pools[0];
        let url = &pool.url;
        let limit = self.target.timeouts.start;
        if matches!(timeout(limit, pool.dial()).await, Ok(Ok(_))) {
            return Err(Error::Launch(format!("something already listens at {url}, so `{launch}` was not started")));
        }
        let mut server = Process::spawn(launch, self.scratch.lock().await.clone())?;
        server.drain_stdout();
        let listening = async {
            while pool.dial().await.is_err() {
                sleep(PORT_POLL).await;
            }
        };
        let failure = tokio::select! {
            status = server.wait() => format!("the server did not start: {}", server.describe_exit(status)),
            listening = timeout(limit, listening) => match listening {
                Ok(()) => return Ok(server),
                Err(_) => server.with_tail(format_args!("nothing listened at {url} within {limit:?}")),
            },
        };
        Err(Error::Launch(failure))
    }
}
