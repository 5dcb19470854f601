//! Stops a server that sends more than we can read, or that sends requests without end.

use mcp_proctor_scenarios::Frame;
use mcp_proctor_scenarios::wire::{Kind, MAX_FRAME_BYTES, Unreadable};

/// How many requests a server may send, beyond one for each of our calls, while it gives no response.
const MAX_REQUESTS_IN_A_ROW: usize = 1_000;

/// Counts the server's requests since its last response.
#[derive(Default)]
pub struct FloodGuard {
    requests: usize,
    bytes: usize,
}

impl FloodGuard {
    /// Counts a frame. If it is past one of our limits, returns that limit in words.
    pub fn limit_passed_by(&mut self, frame: &Frame, our_calls: usize) -> Option<String> {
        if let Err(Unreadable::PastLimit(why)) = frame.json() {
            return Some(format!("a message is past what mcp-proctor can read: {why}"));
        }
        let requests = frame.messages().filter(|message| message.kind() == Kind::Request).count();
        if requests == 0 {
            return None;
        }
        self.requests += requests;
        self.bytes += frame.bytes().len();
        self.is_flooded(our_calls).then(|| {
            let size = MAX_FRAME_BYTES >> 20;
            format!(
                "mcp-proctor takes at most {MAX_REQUESTS_IN_A_ROW} requests, of {size} MiB in all, between responses"
            )
        })
    }

    pub fn is_flooded(&self, our_calls: usize) -> bool {
        self.requests > MAX_REQUESTS_IN_A_ROW + our_calls || self.bytes > MAX_FRAME_BYTES
    }

    pub fn note_response(&mut self) {
        *self = FloodGuard::default();
    }
}
