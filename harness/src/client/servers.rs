//! Starts the mock for one play, in the form that the client can reach.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mcp_proctor_mock::oauth::{Guard, RequestLog};
use mcp_proctor_mock::{Config, Listening, Mock};
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::language::script::ClientScenario;
use serde_json::{Map, Value};

use super::cases::Case;
use super::relay::Relay;
use super::subject::{Client, ServerLocation};
use super::traffic::TrafficCollector;

/// How long a client's last messages may take to arrive after it has exited.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(300);
const DRAIN_POLL: Duration = Duration::from_millis(10);

/// A second HTTP server, for addresses that the client should not fetch. Dropping this stops it.
pub struct OtherOrigin(Listening);

impl OtherOrigin {
    pub async fn start(collector: &TrafficCollector) -> io::Result<OtherOrigin> {
        let config = Config { builtin: false, observer: Some(collector.second_observer()), ..Config::default() };
        Ok(OtherOrigin(Mock::new(config).listen((Ipv4Addr::LOCALHOST, 0).into()).await?))
    }

    /// Adds a step that gives this server's origin to the steps after it.
    pub fn made_known_to(&self, config: Config) -> Config {
        let (variable, address) = (ClientScenario::OTHER_ORIGIN, self.0.address());
        let script = format!("steps: [{{ on: any, share: {{ {variable}: 'http://{address}' }} }}]");
        config.with_yaml(&script).expect("the script is valid for any address")
    }
}

/// The servers of one play. Dropping this stops them.
pub enum MockServers {
    Memory(Mock),
    Stdio(Relay),
    /// Streamable HTTP.
    Http(Listening),
    /// The HTTP+SSE transport of 2024-11-05.
    Sse(Listening),
    /// Streamable HTTP behind an OAuth guard, which has its own authorization server.
    Protected(Listening, Arc<Guard>),
}

impl MockServers {
    /// Any credentials that the client needs are added to `context`.
    pub async fn start(
        client: &Client,
        case: &Case,
        transport: Transport,
        mut config: Config,
        context: &mut Map<String, Value>,
    ) -> io::Result<MockServers> {
        let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        if let Some(oauth) = &case.oauth {
            let guard = Arc::new(Guard::start(oauth.prepare(context)?, any_port).await?);
            config.guard = Some(guard.clone());
            return Ok(MockServers::Protected(Mock::new(config).listen(any_port).await?, guard));
        }
        let mock = Mock::new(config);
        Ok(match (transport, client.relay_program()) {
            (Transport::Http, _) => MockServers::Http(mock.listen(any_port).await?),
            (Transport::Sse, _) => MockServers::Sse(mock.listen(any_port).await?),
            (_, Some(program)) => {
                MockServers::Stdio(Relay::start(mock, program, case.scenario.stderr.as_deref()).await?)
            }
            (_, None) => MockServers::Memory(mock),
        })
    }

    pub(super) fn location(&self) -> ServerLocation {
        match self {
            MockServers::Memory(mock) => ServerLocation::Memory(mock.clone()),
            MockServers::Stdio(relay) => ServerLocation::Executable(relay.executable.clone()),
            MockServers::Http(listening) | MockServers::Protected(listening, _) => ServerLocation::Url(listening.url()),
            MockServers::Sse(listening) => ServerLocation::Url(listening.sse_url()),
        }
    }

    /// The requests of the client's sign-in, which the mock's observer does not see.
    pub fn sign_in_log(&self) -> Option<&RequestLog> {
        if let MockServers::Protected(_, guard) = self { Some(guard.log()) } else { None }
    }

    /// Waits for the last messages of a client that has exited.
    pub async fn drain(&self) {
        let began = Instant::now();
        tokio::time::sleep(DRAIN_POLL).await;
        if let MockServers::Stdio(relay) = self {
            while !relay.is_idle() && began.elapsed() < DRAIN_TIMEOUT {
                tokio::time::sleep(DRAIN_POLL).await;
            }
        }
    }
}
