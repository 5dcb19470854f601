//! The public [`Mock`], which puts a server, a script and the transports together as a [`Config`] says.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use mcp_proctor_scenarios::Transport;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};

use crate::config::Config;
use crate::connection::{ConnectionSettings, Handler};
use crate::script::{ScriptHandler, SharedScriptState, declared_entry};
use crate::server::Server;
use crate::transport::{self, Listening, Service};

/// How many bytes an in-memory connection buffers in each direction.
const PIPE_BYTES: usize = 64 << 10;

/// A server. Its clones are the same server.
#[derive(Clone)]
pub struct Mock {
    config: Arc<Config>,
    service: Arc<Service>,
}

impl Mock {
    pub fn new(config: Config) -> Mock {
        let script_state = Arc::new(SharedScriptState::default());
        let declared = config.declared.iter().map(|declared| declared_entry(declared, &script_state));
        let connection_settings = ConnectionSettings::new(config.replies, config.event_store);
        let server = Arc::new(Server::new(config.server_settings(), connection_settings, declared));
        let has_steps = !config.steps.is_empty();
        let handler: Arc<dyn Handler> =
            if has_steps { Arc::new(ScriptHandler::new(server, &config.steps, script_state)) } else { server };
        let service = Service {
            handler,
            observer: config.observer.clone(),
            guard: config.guard.clone(),
            title_case: config.title_case,
            keeps_raw_head: has_steps,
        };
        Mock { config: Arc::new(config), service: Arc::new(service) }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// A new connection in memory, with the framing of stdio. It is served by a task of the current runtime.
    pub fn connect(&self) -> DuplexStream {
        let (client_end, server_end) = tokio::io::duplex(PIPE_BYTES);
        let (reader, writer) = tokio::io::split(server_end);
        let service = self.service.clone();
        tokio::spawn(async move { transport::serve_stream(&service, Transport::Memory, reader, writer).await });
        client_end
    }

    /// Serves a byte stream until its input ends. Returns 0, or the status with which a script exits.
    pub async fn serve(&self, reader: impl AsyncRead + Unpin, writer: impl AsyncWrite + Unpin) -> io::Result<u8> {
        transport::serve_stream(&self.service, Transport::Stdio, reader, writer).await
    }

    /// Serves Streamable HTTP at `/mcp` and HTTP+SSE at `/sse`, until the result is dropped.
    pub async fn listen(&self, address: SocketAddr) -> io::Result<Listening> {
        Listening::start(self.service.clone(), address)
    }
}

impl Default for Mock {
    fn default() -> Mock {
        Mock::new(Config::default())
    }
}
