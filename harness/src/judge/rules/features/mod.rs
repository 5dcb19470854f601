//! A server's tools, resources, prompts and utilities.

mod declarations;
mod definitions;
mod listings;
mod logging;
mod results;
mod schemas;
mod updates;

use std::time::Duration;

use crate::judge::Rule;

/// How long a message on one HTTP stream may trail what the server later sent on another.
const OVERTAKING: Duration = Duration::from_millis(250);
/// How many entries a rule's memory holds.
const MAX_REMEMBERED: usize = 100_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::new(declarations::Declarations),
        Box::<definitions::Definitions>::default(),
        Box::<listings::Listings>::default(),
        Box::<logging::Logging>::default(),
        Box::<results::Results>::default(),
        Box::new(schemas::InputSchemas),
        Box::<updates::Updates>::default(),
    ]
}
