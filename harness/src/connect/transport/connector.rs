//! Opens links to a target, and keeps an HTTP server that we launched running meanwhile.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use http::header::AUTHORIZATION;
use mcp_proctor_mock::oauth::Issuer;
use mcp_proctor_scenarios::Transport;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::access::{Access, Denied, mock_issuer};
use super::{HttpLink, LineLink, Link, Pool, Process};
use crate::Error;
use crate::connect::target::{Address, Launch, Target};

/// Short, as it is also the error in the time of a cold start.
const PORT_POLL: Duration = Duration::from_millis(3);

pub struct Connector {
    pub target: Target,
    /// For a URL this is Streamable HTTP, until detection finds HTTP+SSE there.
    pub transport: Transport,
    /// Whether replicas take requests in turn, or only when a step turns to them.
    pub spreads: bool,
    pools: Arc<[Arc<Pool>]>,
    server: Mutex<Option<Process>>,
    /// How signing in went, if the target asks for it.
    pub(crate) sign_in: Option<Result<Access, Denied>>,
    _mock_issuer: Option<Issuer>,
}

impl Connector {
    /// Launches the target's HTTP server and signs in, as far as it needs either. Without `keep_alive`, each request has
    /// its own connection.
    pub async fn start(target: Target, keep_alive: bool) -> Result<Connector, Error> {
        let connector = Connector::open(target, keep_alive).await?;
        connector.denial().map_or(Ok(connector), Err)
    }

    /// Like [`Connector::start`], but it stays outside if signing in fails.
    pub async fn open(target: Target, keep_alive: bool) -> Result<Connector, Error> {
        let (transport, urls) = match &target.address {
            Address::Command(_) => (Transport::Stdio, Vec::new()),
            Address::Stream(_) => (Transport::Memory, Vec::new()),
            Address::Http { url, replicas, .. } => (Transport::Http, std::iter::once(url).chain(replicas).collect()),
        };
        let pools = urls.into_iter().map(|url| Pool::new(url, keep_alive).map(Arc::new)).collect::<Result<_, _>>()?;
        // A server may ask its issuer for metadata as it starts.
        let _mock_issuer = mock_issuer(&target).await.map_err(Error::System)?;
        let mut connector = Connector {
            target,
            transport,
            spreads: true,
            pools,
            server: Mutex::default(),
            sign_in: None,
            _mock_issuer,
        };
        connector.restart().await?;
        connector.sign_in = Access::obtain(&connector.target).await;
        if let Some(Ok(Access { bearer, .. })) = &connector.sign_in {
            connector.target.headers.insert(AUTHORIZATION, bearer.header());
            for pool in connector.pools.iter() {
                pool.bearer.get_or_init(|| bearer.clone());
            }
        }
        Ok(connector)
    }

    /// Why signing in failed, if it did.
    pub fn denial(&self) -> Option<Error> {
        Some(Error::SignIn(self.sign_in.as_ref()?.as_ref().err()?.why.clone()))
    }

    /// The headers of the first 401 that any request got.
    pub fn challenge(&self) -> Option<&HeaderMap> {
        self.pools.iter().find_map(|pool| pool.challenge.get())
    }

    /// Starts the HTTP server that we launch, after ending it if it runs.
    pub async fn restart(&self) -> Result<(), Error> {
        let Address::Http { launch: Some(launch), .. } = &self.target.address else { return Ok(()) };
        self.stop().await;
        *self.server.lock().await = Some(self.launch_server(launch).await?);
        Ok(())
    }

    pub async fn stop(&self) {
        if let Some(mut server) = self.server.lock().await.take() {
            server.terminate().await;
        }
    }

    /// The process id of the HTTP server that we launched.
    pub async fn server_id(&self) -> Option<u32> {
        self.server.lock().await.as_ref()?.id()
    }

    /// How the HTTP server that we launched ended, if it has.
    pub async fn server_exit(&self) -> Option<String> {
        let mut server = self.server.lock().await;
        let server = server.as_mut()?;
        let status = timeout(Duration::from_millis(300), server.wait()).await.ok()?;
        Some(server.describe_exit(status))
    }

    async fn launch_server(&self, launch: &Launch) -> Result<Process, Error> {
        let (pool, patience) = (&self.pools[0], self.target.timeouts.start);
        if matches!(timeout(patience, pool.dial()).await, Ok(Ok(_))) {
            return Err(Error::Launch(format!(
                "something already listens at {}, so `{launch}` was not started",
                pool.url
            )));
        }
        let mut server = Process::spawn(launch)?;
        server.drain_stdout();
        let listening = async {
            while pool.dial().await.is_err() {
                sleep(PORT_POLL).await;
            }
        };
        tokio::select! {
            status = server.wait() => Err(Error::Launch(format!("the server did not start: {}", server.describe_exit(status)))),
            listening = timeout(patience, listening) => match listening {
                Ok(()) => Ok(server),
                Err(_) => Err(Error::Launch(server.with_tail(format_args!("nothing listened at {} within {patience:?}", pool.url)))),
            },
        }
    }

    pub fn link(&self) -> Result<Link, Error> {
        Ok(match &self.target.address {
            Address::Command(launch) => {
                let mut process = Process::spawn(launch)?;
                let (stdout, stdin) = process.take_pipes().expect("a new process has its pipes");
                Link::Lines(LineLink::new(stdout, stdin, Some(process)))
            }
            Address::Stream(connect) => {
                let (reader, writer) = tokio::io::split(connect());
                Link::Lines(LineLink::new(reader, writer, None))
            }
            Address::Http { .. } => Link::Http(HttpLink::new(self.pools.clone(), (!self.spreads).then_some(0))),
        })
    }
}
