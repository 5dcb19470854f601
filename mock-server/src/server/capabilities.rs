//! Which features the server offers a client, and how `initialize` and `server/discover` declare them.

use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};

use super::{MethodCall, object, tasks};
use crate::Feature;

const INSTRUCTIONS: &str = "A mock server for testing clients. It reaches nothing outside its own process.";

pub(super) fn server_info() -> Value {
    object([("name", "mcp-proctor-mock".into()), ("version", env!("CARGO_PKG_VERSION").into())])
}

/// Whether the server declares and serves `feature` for the client of `call`.
pub(super) fn offers(call: &MethodCall, feature: Feature) -> bool {
    if call.server.settings.without.contains(&feature) {
        return false;
    }
    let surface = &call.server.surface;
    match feature {
        Feature::Tools => surface.has(Listing::Tools),
        Feature::Prompts => surface.has(Listing::Prompts),
        Feature::Resources => surface.has(Listing::Resources) || surface.has(Listing::Templates),
        Feature::Completions => offers(call, Feature::Prompts) || offers(call, Feature::Resources),
        Feature::Logging => !call.lacks_session(),
        Feature::Subscribe => offers(call, Feature::Resources) && can_announce_changes(call),
        Feature::ListChanged => can_announce_changes(call),
        Feature::Tasks => {
            let revision_has_tasks = call.revision.has_core_tasks() || call.revision.is_modern();
            revision_has_tasks && surface.has_task_tools && offers(call, Feature::Tools)
        }
    }
}

/// Whether the client can have a stream on which to be told of changes.
fn can_announce_changes(call: &MethodCall) -> bool {
    if call.lacks_session() {
        return false;
    }
    call.revision.is_modern() || call.peer.sole_stream.is_some() || call.server.settings.get_stream
}

fn capabilities(call: &MethodCall) -> Value {
    let mut capabilities = json!({});
    let list_capability = if offers(call, Feature::ListChanged) { json!({"listChanged": true}) } else { json!({}) };
    let lists = [("tools", Feature::Tools), ("prompts", Feature::Prompts), ("resources", Feature::Resources)];
    for (name, feature) in lists {
        if offers(call, feature) {
            capabilities[name] = list_capability.clone();
        }
    }
    if offers(call, Feature::Subscribe) {
        capabilities["resources"]["subscribe"] = true.into();
    }
    if offers(call, Feature::Logging) {
        capabilities["logging"] = json!({});
    }
    if offers(call, Feature::Completions) && call.revision.has_completions_capability() {
        capabilities["completions"] = json!({});
    }
    if offers(call, Feature::Tasks) {
        tasks::declare(call, &mut capabilities);
    }
    capabilities
}

pub(super) fn initialize_result(call: &MethodCall) -> Value {
    json!({
        "protocolVersion": call.revision,
        "capabilities": capabilities(call),
        "serverInfo": server_info(),
        "instructions": INSTRUCTIONS,
    })
}

pub(super) fn discover_result(call: &MethodCall) -> Value {
    let versions = call.server.settings.modern_versions();
    json!({"supportedVersions": versions, "capabilities": capabilities(call), "instructions": INSTRUCTIONS})
}
