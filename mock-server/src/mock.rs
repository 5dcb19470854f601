//! A mock, and the state that its connections share.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use mcp_proctor_scenarios::Transport;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};

use crate::connection::peer::{Peer, Sessions};
use crate::script::SharedScriptState;
use crate::server::surface::Surface;
use crate::server::{Listeners, Tasks};
use crate::{Config, Listening, transport};

const PIPE_BYTES: usize = 64 << 10;

/// A server. Its clones are the same server.
#[derive(Clone)]
pub struct Mock(pub(crate) Arc<State>);

pub(crate) struct State {
    pub config: Config,
    pub surface: Surface,
    pub sessions: Sessions,
    pub listeners: Listeners,
    pub tasks: Tasks,
    /// Stands for every HTTP caller that has no session.
    pub anonymous: Arc<Peer>,
    pub stage: SharedScriptState,
    numbers: AtomicU64,
}

impl Mock {
    pub fn new(config: Config) -> Mock {
        Mock(Arc::new(State {
            surface: Surface::new(&config),
            sessions: Sessions::new(config.session_timeout),
            listeners: Listeners::default(),
            tasks: Tasks::default(),
            anonymous: Arc::default(),
            stage: SharedScriptState::default(),
            numbers: AtomicU64::new(1),
            config,
        }))
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// A new connection in memory, with the framing of stdio. It is served by a task of the current runtime.
    pub fn connect(&self) -> DuplexStream {
        let (client, server) = tokio::io::duplex(PIPE_BYTES);
        let ((reader, writer), mock) = (tokio::io::split(server), self.clone());
        tokio::spawn(async move { transport::serve(&mock, Transport::Memory, reader, writer).await });
        client
    }

    /// Serves a byte stream until its input ends. Gives 0, or the status with which a script exits.
    pub async fn serve(&self, reader: impl AsyncRead + Unpin, writer: impl AsyncWrite + Unpin) -> io::Result<u8> {
        transport::serve(self, Transport::Stdio, reader, writer).await
    }

    /// Serves Streamable HTTP at `/mcp` and HTTP+SSE at `/sse`, until the result is dropped.
    pub async fn listen(&self, address: SocketAddr) -> io::Result<Listening> {
        Listening::start(self.clone(), address).await
    }

    /// A number that this mock has not given before.
    pub(crate) fn next_number(&self) -> u64 {
        self.0.numbers.fetch_add(1, Ordering::Relaxed)
    }
}

impl Default for Mock {
    fn default() -> Mock {
        Mock::new(Config::default())
    }
}
