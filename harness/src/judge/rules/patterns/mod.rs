//! Progress, cancellation, subscriptions, requests for input, and the features of clients that a server uses.

mod cancellation;
mod capabilities;
mod elicitation;
mod input;
mod progress;
mod sampling;
mod subscriptions;

use mcp_proctor_scenarios::wire::Id;
use serde_json::Value;

use crate::judge::Rule;

/// How many tokens or ids one rule remembers. Past that it forgets them, and blames nobody for an unknown one.
const MAX_REMEMBERED: usize = 50_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<progress::Progress>::default(),
        Box::<cancellation::Cancellation>::default(),
        Box::<subscriptions::Subscriptions>::default(),
        Box::<input::Input>::default(),
        Box::new(capabilities::Capabilities),
    ]
}

/// An id or token of a legal type. The shapes report any other.
fn well_typed(value: &Value) -> Option<Id> {
    (value.is_string() || mcp_proctor_scenarios::json::is_integer(value)).then(|| value.into())
}
