//! The scenarios of the official conformance suite, which need tools, prompts and resources with agreed names.

use std::sync::LazyLock;

use mcp_proctor_scenarios::data;
use mcp_proctor_scenarios::language::Scenario;

/// The tag of all of them.
pub const FIXTURES: &str = "fixtures";
/// The tag of those that the official suite scores. They fail, and are not skipped, if their fixture is missing.
pub const SCORED: &str = "scored";

/// The scenarios that need the official fixtures, under the official suite's names.
pub fn fixtures() -> &'static [Scenario] {
    static SUITE: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
        let mut scenarios = data::load("suite/fixtures", Scenario::parse);
        for scenario in &mut scenarios {
            scenario.heading.tags.push(FIXTURES.to_owned());
        }
        scenarios
    });
    &SUITE
}
