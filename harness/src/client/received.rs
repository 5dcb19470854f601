//! The calls that a mock has received, for a test of a client to assert on.

use mcp_proctor_reports::ReceivedCall;
use mcp_proctor_scenarios::{Event, Role, Wire, json};
use serde_json::json;

/// A mock may run for days.
const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct ReceivedCalls {
    pub calls: Vec<ReceivedCall>,
    bytes: usize,
}

impl ReceivedCalls {
    pub fn note(&mut self, event: &Event) {
        let (Role::Client, Wire::Frame(frame)) = (event.sender, &event.wire) else { return };
        for request in frame.messages() {
            let params = request.params();
            let name = match request.method() {
                "tools/call" | "prompts/get" => &params["name"],
                "resources/read" => &params["uri"],
                _ => continue,
            };
            self.bytes = self.bytes.saturating_add(frame.bytes().len());
            if self.bytes <= MAX_BYTES {
                let arguments = params.get("arguments").cloned().unwrap_or(json!({}));
                self.calls.push(ReceivedCall {
                    method: request.method().to_owned(),
                    name: json::text(name),
                    arguments,
                });
            }
        }
    }

    /// Says that the list is cut short, if it is.
    pub fn remark(&self) -> Option<String> {
        let kept = self.calls.len();
        (self.bytes > MAX_BYTES)
            .then(|| format!("only the first {kept} calls are listed, which make {} MiB", MAX_BYTES >> 20))
    }
}
