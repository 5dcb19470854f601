//! Watching the wire from the mock's side.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use mcp_proctor_scenarios::{Event, Role, Transport, Wire};

use crate::Mock;

/// One byte stream, or all of a listener's traffic over one of its two transports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversation {
    pub id: u64,
    pub transport: Transport,
}

/// Gets every event of both sides, as it is read or written.
#[derive(Clone)]
pub struct Observer(Arc<dyn Fn(Conversation, Event) + Send + Sync>);

impl Observer {
    pub fn new(observe: impl Fn(Conversation, Event) + Send + Sync + 'static) -> Observer {
        Observer(Arc::new(observe))
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}

/// An observer, tied to one conversation and perhaps one HTTP exchange.
#[derive(Clone)]
pub(crate) struct Tap {
    observer: Observer,
    conversation: Conversation,
    began: Instant,
    exchange: Option<u64>,
}

impl Tap {
    pub fn new(mock: &Mock, transport: Transport) -> Option<Tap> {
        let observer = mock.config().observer.clone()?;
        let conversation = Conversation { id: mock.next_number(), transport };
        Some(Tap { observer, conversation, began: Instant::now(), exchange: None })
    }

    pub fn in_exchange(&self, exchange: u64) -> Tap {
        Tap { exchange: Some(exchange), ..self.clone() }
    }

    pub fn record(&self, sender: Role, wire: Wire) {
        let event = Event { at: self.began.elapsed(), sender, exchange: self.exchange, deliberate: false, wire };
        (self.observer.0)(self.conversation, event);
    }
}
