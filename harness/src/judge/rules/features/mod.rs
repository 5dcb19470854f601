//! Rules for what a server offers: tools, resources, prompts, completion and logging.

mod declarations;
mod definitions;
mod listings;
mod logging;
mod output_schemas;
mod pagination;
mod results;
mod schemas;
mod updates;

use std::time::Duration;

use crate::judge::Rule;

/// How long a message on one HTTP stream may arrive after one that the server sent later on another stream.
const MAX_STREAM_LAG: Duration = Duration::from_millis(250);
/// How many names, cursors or ids a rule remembers.
const MAX_REMEMBERED: usize = 100_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::new(declarations::Declarations),
        Box::<definitions::Definitions>::default(),
        Box::<listings::Listings>::default(),
        Box::<logging::Logging>::default(),
        Box::new(results::Results),
        Box::<output_schemas::OutputSchemas>::default(),
        Box::new(schemas::InputRequestSchemas),
        Box::<updates::Updates>::default(),
    ]
}
