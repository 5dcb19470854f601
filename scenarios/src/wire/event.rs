//! What happened on the wire, as bytes. A conversation is a sequence of these events.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Disconnect, Frame};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Client,
    Server,
}

impl Role {
    pub const fn peer(self) -> Role {
        match self {
            Role::Client => Role::Server,
            Role::Server => Role::Client,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Role::Client => "client",
            Role::Server => "server",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Stdio,
    /// Streamable HTTP.
    Http,
    /// The HTTP+SSE transport of 2024-11-05.
    Sse,
    /// Any byte stream with the framing of stdio.
    Memory,
}

impl Transport {
    pub const fn is_http(self) -> bool {
        matches!(self, Transport::Http | Transport::Sse)
    }

    /// Whether a list of transports allows this one. An empty list allows all, and stdio also stands for memory.
    pub(crate) fn is_allowed_by(self, listed: &[Transport]) -> bool {
        listed.is_empty() || listed.contains(&self) || (self == Transport::Memory && listed.contains(&Transport::Stdio))
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Transport::Stdio => "stdio",
            Transport::Http => "http",
            Transport::Sse => "sse",
            Transport::Memory => "memory",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    /// Time since the conversation began.
    pub at: Duration,
    pub sender: Role,
    /// The HTTP exchange (one request and its response) that this belongs to.
    pub exchange: Option<u64>,
    /// We broke the protocol on purpose. The sender is not blamed, and the reply is judged as one to invalid input.
    pub deliberate: bool,
    pub wire: Wire,
}

/// An HTTP exchange is its request's head, a frame if it has a body, its response's head, any frames, and a closing.
#[derive(Clone, Debug)]
pub enum Wire {
    Frame(Frame),
    HttpRequest(Arc<RequestHead>),
    HttpResponse(Arc<ResponseHead>),
    /// The sender ended the exchange or, outside one, its side of the byte stream.
    Closed(Closing),
    /// The sender stopped waiting for the reply to its request `id` (null if it sent none), although the time given was ample.
    GaveUp {
        id: Value,
        after: Duration,
    },
    /// The sender closed its side of a byte stream, and this much later the other side was still open.
    Lingered {
        after: Duration,
    },
    /// One of our limits cut the record short here. Nobody is blamed for what is missing.
    Limit(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Closing {
    Clean,
    /// The connection broke, or the process died, for this reason.
    Broken(Disconnect),
}

#[derive(Clone, Debug)]
pub struct RequestHead {
    pub method: http::Method,
    /// The path and query.
    pub target: String,
    pub headers: HeaderMap,
}

impl RequestHead {
    /// The target without its query.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct ResponseHead {
    pub status: u16,
    pub headers: HeaderMap,
}

/// Whether an HTTP status speaks of credentials, a redirect, load or a gateway, and not of the request.
pub fn is_circumstantial(status: u16) -> bool {
    matches!(status, 300..=399 | 401 | 402 | 403 | 407 | 408 | 413 | 429 | 502..=504)
}
