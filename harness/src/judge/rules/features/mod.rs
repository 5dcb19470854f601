//! Rules for what a server offers: tools, resources, prompts, completion and logging.

mod declarations;
mod definitions;
mod hosts;
mod internal_errors;
mod listings;
mod logged_credentials;
mod logging;
mod output_schemas;
mod pagination;
mod results;
mod schemas;
mod updates;

use std::time::Duration;

use mcp_proctor_scenarios::{Event, Role, Wire};
use serde_json::Value;

use crate::judge::{Context, Rule};

/// How long a message on one HTTP stream may arrive after one that the server sent later on another stream.
const MAX_STREAM_LAG: Duration = Duration::from_millis(250);
/// How many names, cursors or ids a rule remembers.
const MAX_REMEMBERED: usize = 100_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::new(declarations::Declarations),
        Box::<definitions::Definitions>::default(),
        Box::new(internal_errors::InternalErrors),
        Box::<logged_credentials::LoggedCredentials>::default(),
        Box::<listings::Listings>::default(),
        Box::<logging::Logging>::default(),
        Box::new(results::Results),
        Box::<output_schemas::OutputSchemas>::default(),
        Box::new(schemas::InputRequestSchemas),
        Box::<updates::Updates>::default(),
    ]
}

/// The JSON of an event that a rule has kept, in which a finding can mark a spot.
fn message_in(event: &Event) -> Option<&Value> {
    let Wire::Frame(frame) = &event.wire else { return None };
    frame.json().ok()
}

/// A context for a verdict on the server, whose finding shows a kept `event` in place of the current one.
fn showing<'b>(cx: &'b mut Context<'_>, event: &'b Event) -> Context<'b> {
    let mut cx = cx.against(Role::Server, None);
    cx.event = event;
    cx
}
