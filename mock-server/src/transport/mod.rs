//! Reads inputs from byte streams and HTTP requests, and writes what their channels hold.
//!
//! Nothing here knows what a message means, so a script can change everything that the server decides.

mod body;
mod listener;
mod stdio;
mod stream;

use std::sync::Arc;

pub use listener::Listening;
use mcp_proctor_scenarios::Transport;
pub use stdio::stdio;
pub(crate) use stream::serve_stream;

use crate::connection::{Conversation, Handler, Observer, Tap};
use crate::oauth::Guard;

/// What a transport serves.
pub(crate) struct Service {
    pub handler: Arc<dyn Handler>,
    pub observer: Option<Observer>,
    /// Sees each HTTP request before the handler does, and may answer it.
    pub guard: Option<Arc<Guard>>,
    /// Whether HTTP header names are written as `Content-Type`, and not in lower case.
    pub title_case: bool,
    /// Whether to fill in `Input::raw_head`, which costs one more read for each connection.
    pub keeps_raw_head: bool,
}

impl Service {
    fn next_number(&self) -> u64 {
        self.handler.connection_settings().next_number()
    }

    /// Begins a new conversation for the observer, if there is one.
    fn new_tap(&self, transport: Transport) -> Option<Tap> {
        let observer = self.observer.clone()?;
        Some(Tap::new(observer, Conversation { id: self.next_number(), transport }))
    }
}
