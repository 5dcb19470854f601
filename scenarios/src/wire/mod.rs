//! The vocabulary that both ends of a conversation share.

mod buffered;
mod capabilities;
mod disconnect;
mod event;
mod frame;
pub mod headers;
mod identity;
pub mod lines;
mod listing;
mod loopback;
mod message;
mod proxies;
pub mod sse;

pub use buffered::{BufferedExchange, BufferedRequest, BufferedResponse};
pub use capabilities::{TASKS_CAPABILITY, TASKS_EXTENSION, capability_for, declares, task_support};
pub use disconnect::{Cause, Disconnect};
pub use event::{
    Closing, Event, RequestHead, ResponseHead, Role, Transport, Wire, is_gateway_failure, is_unrelated_to_request,
};
pub use frame::{Frame, Framing, HeldMessage, Unreadable};
pub use identity::{client_identity, server_identity};
pub use listing::Listing;
pub use loopback::is_loopback;
pub use message::{Id, Kind, LOG_LEVELS, Message, code, log_level, meta};
pub use proxies::came_through_proxy;

/// The largest line, body or stream event that we read.
pub const MAX_FRAME_BYTES: usize = 32 << 20;

/// A frame grew past [`MAX_FRAME_BYTES`]. That is our limit, not the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a message is larger than mcp-proctor's limit of {} MiB", MAX_FRAME_BYTES >> 20)
    }
}

impl std::error::Error for TooLarge {}
