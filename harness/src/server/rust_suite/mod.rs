//! The built-in scenarios that are written in Rust, because they carry state through loops or share subroutines.
//!
//! Prefer YAML for a scenario that is a plain picture of a conversation. To add one here, put its heading with no
//! `steps` among the others in `scenarios/data/suite/server`, write a function that sends `Probe`s, and list it in
//! the `SCENARIOS` of its folder.

mod features;
mod http;
mod patterns;
mod probe;

use futures_util::future::BoxFuture;
use mcp_proctor_scenarios::language::Scenario;

use super::rust_scenario::RustScenario;
use super::steps::{ClientSetup, Driver, Stop};

type Play = for<'d, 'a> fn(&'d mut Driver<'a>) -> BoxFuture<'d, Result<(), Stop>>;

pub struct Code {
    /// Plays the steps, on a connection that is already open.
    pub play: Play,
    /// The scenario needs a connection of its own, made like this.
    pub client: Option<fn() -> ClientSetup>,
    /// It needs calls that succeed, so the survey should try out the tools' arguments first.
    pub reads_calls: bool,
}

impl Code {
    const fn new(play: Play) -> Code {
        Code { play, client: None, reads_calls: false }
    }
}

pub fn find(scenario: &Scenario) -> Option<&'static RustScenario<Code>> {
    let tables = [http::SCENARIOS, patterns::SCENARIOS, features::SCENARIOS];
    tables.into_iter().find_map(|table| RustScenario::find(table, scenario))
}
