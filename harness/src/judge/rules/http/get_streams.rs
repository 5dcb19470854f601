//! The GET streams that are open, on which a legacy server could send what belongs elsewhere.

use foldhash::HashSet;
use mcp_proctor_scenarios::Wire;

use crate::judge::{Context, HttpExchange};

const MAX_STREAMS: usize = 100;

#[derive(Default)]
pub struct GetStreams(HashSet<u64>);

impl GetStreams {
    /// Takes in the current event. Returns whether it opens a stream.
    pub fn follow(&mut self, cx: &Context<'_>) -> bool {
        let Some(number) = cx.event.exchange else { return false };
        match cx.event.wire {
            Wire::HttpResponse(_) if self.0.len() < MAX_STREAMS && cx.exchange().is_some_and(opens_get_stream) => {
                self.0.insert(number)
            }
            Wire::Closed(_) | Wire::Limit(_) => {
                self.0.remove(&number);
                false
            }
            _ => false,
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn contains(&self, exchange: u64) -> bool {
        self.0.contains(&exchange)
    }
}

fn opens_get_stream(exchange: &HttpExchange) -> bool {
    exchange.is_listening_get() && exchange.succeeded() && exchange.is_stream()
}
