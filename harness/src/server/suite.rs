//! The built-in suite, and the choice of scenarios by name.

use std::sync::LazyLock;

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::data;
use mcp_proctor_scenarios::language::{Diagnostic, Node, Scenario};

pub use super::fixtures::fixtures;
use super::{oauth, rust_suite};

/// The scenarios that suit any server.
pub fn server() -> &'static [Scenario] {
    static SUITE: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
        let authorization = data::load("suite/authorization/server", Scenario::parse_heading);
        [data::load("suite/server", parse_built_in), authorization].concat()
    });
    &SUITE
}

/// A document with no `steps` is the heading of a scenario that is written in Rust.
fn parse_built_in(document: &Node) -> Result<Scenario, Diagnostic> {
    if document.get("steps").is_some() {
        return Scenario::parse(document);
    }
    let scenario = Scenario::parse_heading(document)?;
    if rust_suite::find(&scenario).is_none() {
        return Err(document.error("this scenario has no steps, and none in `rust_suite` has its name"));
    }
    Ok(scenario)
}

/// The requirements that a scenario's own steps test. The rules judge many more from what it provokes.
#[doc(hidden)]
pub fn proves(scenario: &Scenario) -> Vec<RequirementId> {
    if let Some(in_rust) = rust_suite::find(scenario).map(|in_rust| in_rust.proves).or(oauth::proves(scenario)) {
        return in_rust.to_vec();
    }
    let of_steps = scenario.all_steps().into_iter().filter_map(|step| step.proves);
    of_steps.chain(scenario.heading.proves).map(|requirement| requirement.id).collect()
}

/// Whether `filter` is the scenario's name, a folder of it, or a pattern in which `*` stands for any text.
pub fn is_named(name: &str, filter: &str) -> bool {
    if !filter.contains('*') {
        let rest = name.strip_prefix(filter.trim_end_matches('/'));
        return rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    }
    let pattern = filter.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
    name == filter || regex::Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(name))
}
