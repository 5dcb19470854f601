//! What the server says of itself.

use mcp_proctor_scenarios::Era;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};

use super::{Call, object, tasks};
use crate::{Config, Feature};

const INSTRUCTIONS: &str = "A mock server for testing clients. It reaches nothing outside its own process.";

pub(super) fn server_info() -> Value {
    object([("name", "mcp-proctor-mock".into()), ("version", env!("CARGO_PKG_VERSION").into())])
}

pub(super) fn modern_versions(config: &Config) -> Vec<&'static str> {
    let spoken = Era::Modern.revisions().rev().filter(|revision| config.revisions.contains(*revision));
    spoken.map(|revision| revision.as_str()).collect()
}

pub(super) fn offers(call: &Call, feature: Feature) -> bool {
    let (config, surface) = (call.mock().config(), &call.mock().0.surface);
    let can_notify =
        || !call.is_forgetful() && (config.get_stream || call.revision.is_modern() || call.peer.home.is_some());
    !config.without.contains(&feature)
        && match feature {
            Feature::Tools => surface.has(Listing::Tools),
            Feature::Prompts => surface.has(Listing::Prompts),
            Feature::Resources => surface.has(Listing::Resources) || surface.has(Listing::Templates),
            Feature::Completions => offers(call, Feature::Prompts) || offers(call, Feature::Resources),
            Feature::Logging => !call.is_forgetful(),
            Feature::Subscribe => offers(call, Feature::Resources) && can_notify(),
            Feature::ListChanged => can_notify(),
            Feature::Tasks => {
                let has_tasks = call.revision.has_core_tasks() || call.revision.is_modern();
                has_tasks && surface.has_task_tools && offers(call, Feature::Tools)
            }
        }
}

pub(super) fn capabilities(call: &Call) -> Value {
    let mut capabilities = json!({});
    for (name, feature) in [("tools", Feature::Tools), ("prompts", Feature::Prompts), ("resources", Feature::Resources)]
    {
        if offers(call, feature) {
            capabilities[name] =
                if offers(call, Feature::ListChanged) { json!({"listChanged": true}) } else { json!({}) };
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

pub(super) fn initialize(call: &Call) -> Value {
    json!({
        "protocolVersion": call.revision,
        "capabilities": capabilities(call),
        "serverInfo": server_info(),
        "instructions": INSTRUCTIONS,
    })
}

pub(super) fn discover(call: &Call) -> Value {
    let versions = modern_versions(call.mock().config());
    json!({"supportedVersions": versions, "capabilities": capabilities(call), "instructions": INSTRUCTIONS})
}
