//! Lets a test, or the judge of clients, see all that the mock reads and writes.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use mcp_proctor_scenarios::{Event, Role, Transport, Wire};
use parking_lot::Mutex;
use serde_json::Value;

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

/// Keeps all that a mock reads and writes, for a test to look at. Its clones are the same journal.
#[derive(Clone, Debug, Default)]
pub struct Journal(Arc<Mutex<Vec<(Conversation, Event)>>>);

impl Journal {
    /// What to put in [`Config::observer`](crate::Config::observer).
    pub fn observer(&self) -> Observer {
        let journal = self.clone();
        Observer::new(move |conversation, event| journal.0.lock().push((conversation, event)))
    }

    /// Every event so far, in wire order.
    pub fn events(&self) -> Vec<(Conversation, Event)> {
        self.0.lock().clone()
    }

    /// Every message that clients have sent so far.
    pub fn received(&self) -> Vec<Value> {
        let mut received = Vec::new();
        for (_, event) in self.0.lock().iter() {
            if event.sender == Role::Client
                && let Wire::Frame(frame) = &event.wire
            {
                received.extend(frame.messages().map(|message| message.0.clone()));
            }
        }
        received
    }
}

/// Passes the events of one conversation, or of one HTTP exchange in it, to an observer.
#[derive(Clone)]
pub(crate) struct Tap {
    observer: Observer,
    conversation: Conversation,
    began: Instant,
    exchange: Option<u64>,
}

impl Tap {
    pub fn new(observer: Observer, conversation: Conversation) -> Tap {
        Tap { observer, conversation, began: Instant::now(), exchange: None }
    }

    pub fn in_exchange(&self, exchange: u64) -> Tap {
        Tap { exchange: Some(exchange), ..self.clone() }
    }

    pub fn record(&self, sender: Role, wire: Wire) {
        let event = Event { at: self.began.elapsed(), sender, exchange: self.exchange, deliberate: false, wire };
        (self.observer.0)(self.conversation, event);
    }
}
