//! The reference server: what a correct server does with each input.
//!
//! `routing` sorts an input by its kind. A request is checked by `admission`, which makes it a [`MethodCall`]. Then
//! `methods` answers it from the `surface`, and `response` shapes the answer for the client's revision.

mod admission;
mod ask;
mod call;
mod capabilities;
mod downgrade;
mod http;
mod listeners;
mod methods;
mod question;
mod refusal;
mod request_state;
mod response;
mod routing;
mod sessions;
mod settings;
mod surface;
mod tasks;

use std::pin::pin;
use std::sync::Arc;

pub(crate) use admission::{admit, revision_of};
pub(crate) use call::MethodCall;
use futures_util::future::BoxFuture;
pub(crate) use listeners::Change;
use listeners::Listeners;
use mcp_proctor_scenarios::wire::{Listing, RequestHead};
use mcp_proctor_scenarios::{Revision, Transport};
pub(crate) use question::Question;
use refusal::Refusal;
pub(crate) use response::{MethodResult, Stop, notification, object, response_packet};
pub(crate) use routing::{serve, serve_call};
use sessions::Sessions;
pub(crate) use settings::ServerSettings;
pub(crate) use surface::Entry;
use surface::Surface;
use tasks::Tasks;

use crate::connection::{Cancellation, ConnectionSettings, Exchange, Handler, Input, Peer};

/// The state that all clients of one server share.
pub(crate) struct Server {
    settings: ServerSettings,
    connection_settings: ConnectionSettings,
    surface: Surface,
    sessions: Sessions,
    /// Stands for every HTTP caller that has no session.
    anonymous: Arc<Peer>,
    listeners: Listeners,
    tasks: Tasks,
}

impl Server {
    /// `added` is offered beside the built-in entries, and replaces any of them that has the same name.
    pub fn new(
        settings: ServerSettings,
        connection_settings: ConnectionSettings,
        added: impl Iterator<Item = Entry>,
    ) -> Server {
        Server {
            surface: Surface::new(&settings, added),
            sessions: Sessions::new(settings.session_timeout),
            anonymous: Peer::anonymous(),
            listeners: Listeners::default(),
            tasks: Tasks::default(),
            settings,
            connection_settings,
        }
    }

    /// How the client would cancel `input`. Modern Streamable HTTP has no notification for that.
    pub fn cancellation(&self, exchange: &Exchange, input: &Input) -> Cancellation {
        if exchange.transport == Transport::Http && revision_of(self, exchange, input).is_some_and(Revision::is_modern)
        {
            Cancellation::ByDisconnecting
        } else {
            Cancellation::ByNotification
        }
    }

    /// Tells the clients that listen for `change`.
    pub async fn announce(&self, change: Change<'_>) {
        listeners::announce(self, change).await;
    }

    /// Announces that a list has changed. In the mode `lists_change`, an entry is added or removed first.
    async fn change_list(&self, listing: Listing) {
        self.surface.toggle_transient_entries(listing);
        self.announce(Change::List(listing)).await;
    }
}

impl Handler for Server {
    fn connection_settings(&self) -> &ConnectionSettings {
        &self.connection_settings
    }

    fn peer_of(&self, head: &RequestHead) -> Arc<Peer> {
        http::find_session(self, head).unwrap_or_else(|| self.anonymous.clone())
    }

    fn handle(self: Arc<Self>, exchange: Arc<Exchange>, input: Input) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let work = pin!(serve(&self, &exchange, &input));
            exchange.run(&input, work, || self.cancellation(&exchange, &input)).await;
        })
    }
}
