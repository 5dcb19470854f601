//! What lies between a transport and whatever answers: inputs, clients, and the framing of what is sent.
//!
//! Nothing here decides what to answer. That is the job of a [`Handler`].

mod accept;
mod channel;
mod exchange;
mod handler;
mod input;
mod observer;
mod packet;
mod peer;

pub use accept::accept_connections;
pub(crate) use channel::{Channel, Output};
pub(crate) use exchange::{Cancellation, Exchange};
pub(crate) use handler::{ConnectionSettings, Handler, Interceptor};
pub(crate) use input::{Edge, Input, transport_of};
pub(crate) use observer::Tap;
pub use observer::{Conversation, Journal, Observer};
pub(crate) use packet::{Packet, PacketKind, Rewrite};
pub(crate) use peer::{Handshake, Peer};
