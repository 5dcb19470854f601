//! The built-in suite, and the choice of scenarios by name.

use std::sync::LazyLock;

use mcp_proctor_scenarios::data;
use mcp_proctor_scenarios::language::Scenario;

/// The tag of the official suite's scenarios, whose expectations can fail without a requirement.
pub(crate) const FIXTURES: &str = "fixtures";
/// The tag of those that the official suite scores. They fail, and are not skipped, if their fixture is missing.
pub(crate) const SCORED: &str = "scored";

/// The scenarios that suit any server.
pub fn server() -> &'static [Scenario] {
    static SUITE: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
        let authorization = data::load("suite/authorization/server", Scenario::parse_heading);
        [data::load("suite/server", Scenario::parse), authorization].concat()
    });
    &SUITE
}

/// The scenarios that need the official fixtures, under the official suite's names.
pub fn fixtures() -> &'static [Scenario] {
    static SUITE: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
        let mut scenarios = data::load("suite/fixtures", Scenario::parse);
        scenarios.iter_mut().for_each(|scenario| scenario.heading.tags.push(FIXTURES.to_owned()));
        scenarios
    });
    &SUITE
}

/// Whether `filter` is the scenario's name, a folder of it, or a pattern in which `*` stands for any text.
pub fn is_named(name: &str, filter: &str) -> bool {
    match filter.split_once('*') {
        None => {
            name.strip_prefix(filter.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        }
        Some(_) => {
            let pattern = filter.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
            name == filter || regex::Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(name))
        }
    }
}
