//! What a server with no modern revision would need for one, going by what it declares and does.

use mcp_proctor_scenarios::wire::declares;
use mcp_proctor_scenarios::{Era, Transport};
use serde_json::Value;

pub fn advice(capabilities: &Value, transport: Transport, has_sessions: bool) -> String {
    let has = |path: &str| declares(capabilities, path);
    let notifies = ["tools.listChanged", "prompts.listChanged", "resources.listChanged", "resources.subscribe"];
    let steps = [
        (true, "answer server/discover"),
        (true, "read the revision and capabilities from each request's _meta"),
        (true, "add resultType to every result, and ttlMs and cacheScope to lists and reads"),
        (true, "ask for any input with input-required results"),
        (notifies.into_iter().any(has), "send changes through subscriptions/listen"),
        (has("logging"), "log only for a request that names a level"),
        (has("resources"), "answer a missing resource with -32602"),
        (has("tasks"), "move tasks to their extension"),
        (transport == Transport::Sse, "serve Streamable HTTP"),
        (transport.is_http(), "check the mirrored headers"),
        (has_sessions, "keep no state in sessions"),
    ];
    let needed: Vec<_> = steps.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step).collect();
    format!("to speak {} too, this server would have to: {}", Era::Modern.newest(), needed.join("; "))
}
