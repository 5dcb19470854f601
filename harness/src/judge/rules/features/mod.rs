//! Rules for what a server offers: tools, resources, prompts, completion and logging.

mod declarations;
mod definitions;
mod hosts;
mod internal_errors;
mod listings;
mod logged_credentials;
mod logging;
mod omitted_arguments;
mod output_schemas;
mod pagination;
mod results;
mod schemas;
mod updates;

use std::time::Duration;

use mcp_proctor_scenarios::{Event, Role, Wire};
use serde_json::Value;

use crate::judge::{Context, Request, Rule};

/// How long a fast server's message on one HTTP stream may arrive after one that it sent later on another stream.
const MIN_STREAM_LAG: Duration = Duration::from_millis(250);
/// A slow server gets this many times as long as it took for a request.
const ROUND_TRIPS_OF_LAG: u32 = 3;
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
        Box::<omitted_arguments::OmittedArguments>::default(),
        Box::<output_schemas::OutputSchemas>::default(),
        Box::new(schemas::InputRequestSchemas),
        Box::<updates::Updates>::default(),
    ]
}

/// Until when a message may still arrive that the server sent before its response to `request`, which has just come.
fn end_of_lag(cx: &Context<'_>, request: &Request) -> Duration {
    let round_trip = cx.event.at.saturating_sub(request.event.at);
    cx.event.at.saturating_add(round_trip.saturating_mul(ROUND_TRIPS_OF_LAG).max(MIN_STREAM_LAG))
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
