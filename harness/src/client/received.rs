//! The calls that a mock has received, for a test of a client to assert on.

use std::fs::File;
use std::io::Write;

use mcp_proctor_mock::Observer;
use mcp_proctor_reports::ReceivedCall;
use mcp_proctor_scenarios::{Event, Message, Role, Wire, json};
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
        for call in calls_in(event) {
            self.bytes = self.bytes.saturating_add(json!(call).to_string().len());
            if self.bytes <= MAX_BYTES {
                self.calls.push(call);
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

/// Writes each call to `file` as a line of JSON, before the mock answers it.
pub fn call_logger(file: File) -> Observer {
    Observer::new(move |_, event| {
        for call in calls_in(&event) {
            if let Err(error) = (&file).write_all(format!("{}\n", json!(call)).as_bytes()) {
                let _ = writeln!(std::io::stderr(), "cannot log a call: {error}");
            }
        }
    })
}

fn calls_in(event: &Event) -> Vec<ReceivedCall> {
    let (Role::Client, Wire::Frame(frame)) = (event.sender, &event.wire) else { return Vec::new() };
    let as_call = |request: Message<'_>| {
        let params = request.params();
        let name = match request.method() {
            "tools/call" | "prompts/get" => &params["name"],
            "resources/read" => &params["uri"],
            _ => return None,
        };
        let arguments = params.get("arguments").cloned().unwrap_or(json!({}));
        Some(ReceivedCall { method: request.method().to_owned(), name: json::text(name), arguments })
    };
    frame.messages().filter_map(as_call).collect()
}
