//! Rules for exchanges that span several messages: progress, cancellation, subscriptions, and a server's requests for
//! input from the client.

mod cancellation;
mod cancelled_request;
mod capabilities;
mod elicitation;
mod input;
mod progress;
mod sampling;
mod secrets;
mod sighting;
mod subscriptions;
mod survival;

use mcp_proctor_scenarios::json::is_integer;
use mcp_proctor_scenarios::wire::Id;
use serde_json::Value;
pub use sighting::Sighting;

use crate::judge::rules::support::hash;
use crate::judge::{Request, Rule};

/// How many tokens or ids one rule remembers. Past that, nobody is blamed for naming an unknown one.
const MAX_REMEMBERED: usize = 50_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<progress::Progress>::default(),
        Box::<cancellation::Cancellation>::default(),
        Box::<survival::Survival>::default(),
        Box::<subscriptions::Subscriptions>::default(),
        Box::<input::InputRequests>::default(),
        Box::new(capabilities::Capabilities),
    ]
}

/// A request id or progress token, if it is a string or an integer. The shapes report any other type.
fn valid_id(value: &Value) -> Option<Id> {
    (value.is_string() || is_integer(value)).then(|| value.into())
}

/// The same for requests with the same method and the same tool, prompt or resource.
fn operation_hash(request: &Request) -> u64 {
    hash((request.method(), request.params()["name"].as_str(), request.params()["uri"].as_str()))
}
