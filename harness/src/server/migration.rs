//! Advice for a server with no modern revision: what it would need for one, going by what it declares and does.

use mcp_proctor_scenarios::wire::declares;
use mcp_proctor_scenarios::{Era, Transport};
use serde_json::Value;

const ANNOUNCES_CHANGES: [&str; 4] =
    ["tools.listChanged", "prompts.listChanged", "resources.listChanged", "resources.subscribe"];

pub fn advice(capabilities: &Value, transport: Transport, has_sessions: bool) -> String {
    let has = |path: &str| declares(capabilities, path);
    let mut needed = vec![
        "answer server/discover",
        "read the revision and capabilities from each request's _meta",
        "add resultType to every result, and ttlMs and cacheScope to lists and reads",
        "ask for any input with input-required results",
    ];
    let mut add_if = |applies: bool, change| {
        if applies {
            needed.push(change);
        }
    };
    add_if(ANNOUNCES_CHANGES.into_iter().any(has), "send changes through subscriptions/listen");
    add_if(has("logging"), "log only for a request that names a level");
    add_if(has("resources"), "answer a missing resource with -32602");
    add_if(has("tasks"), "move tasks to their extension");
    add_if(transport == Transport::Sse, "serve Streamable HTTP");
    add_if(transport.is_http(), "check that the Mcp-Method and Mcp-Name headers agree with the body");
    add_if(has_sessions, "keep no state in sessions");
    format!("to speak {} too, this server would have to: {}", Era::Modern.newest(), needed.join("; "))
}
