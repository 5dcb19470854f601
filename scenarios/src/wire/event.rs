//! The events that make up a conversation. Transports record them, and the rules judge them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Disconnect, Frame};

/// One side of a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Client,
    Server,
}

impl Role {
    /// Returns the other side.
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

/// One thing that a client or a server did.
#[derive(Clone, Debug)]
pub struct Event {
    /// Time since the conversation began.
    pub at: Duration,
    pub sender: Role,
    /// The HTTP exchange (one request and its response) that this belongs to.
    pub exchange: Option<u64>,
    /// Whether we broke the protocol on purpose. If so, the rules do not blame us, and expect the peer to refuse it.
    pub deliberate: bool,
    pub wire: Wire,
}

/// What happened in an [`Event`].
///
/// An HTTP exchange is recorded in this order: `HttpRequest`, a `Frame` if the request has a body, `HttpResponse`,
/// any number of `Frame`s, and `Closed`.
#[derive(Clone, Debug)]
pub enum Wire {
    /// The sender sent bytes that should hold a message.
    Frame(Frame),
    HttpRequest(Arc<RequestHead>),
    HttpResponse(Arc<ResponseHead>),
    /// The sender ended the HTTP exchange or, over stdio, closed its output.
    Closed(Closing),
    /// The sender waited long enough for the reply to its request `id`, and stopped. `id` is null if it sent none.
    GaveUp {
        id: Value,
        after: Duration,
    },
    /// The sender closed its output, and this much later the other side had still not closed its own.
    Lingered {
        after: Duration,
    },
    /// We stopped recording here because of one of our own limits. Nobody is blamed for what is missing.
    Limit(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Closing {
    Clean,
    /// The connection broke, or the process died, for this reason.
    Broken(Disconnect),
}

/// An HTTP request without its body.
#[derive(Clone, Debug)]
pub struct RequestHead {
    pub method: http::Method,
    /// The path and query.
    pub target: String,
    pub headers: HeaderMap,
}

impl RequestHead {
    /// Returns the target without its query.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }
}

/// An HTTP response without its body.
#[derive(Clone, Debug)]
pub struct ResponseHead {
    pub status: u16,
    pub headers: HeaderMap,
}

/// Whether an HTTP status is about credentials, a redirect, load or a gateway. Such a status does not show how the
/// server would have handled the request.
#[doc(hidden)]
pub fn is_unrelated_to_request(status: u16) -> bool {
    matches!(status, 300..=399 | 401 | 402 | 403 | 407 | 408 | 413 | 429) || is_gateway_failure(status)
}

/// Whether an HTTP status says that a gateway got no answer from the server behind it. CDNs use 520 to 530 for that.
#[doc(hidden)]
pub fn is_gateway_failure(status: u16) -> bool {
    matches!(status, 502..=504 | 520..=530)
}
