//! A built-in scenario whose steps are written in Rust.
//!
//! Its heading (name, description, tags, `when`) stays in the suite's YAML, in a document with no `steps`. That gives
//! it a place in the order of the suite, and an entry in `list` and `explain`.

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::Scenario;

pub struct RustScenario<Code> {
    /// The name in its heading.
    pub name: &'static str,
    /// The requirements that its code tests, which `explain` cannot read from steps.
    pub proves: &'static [RequirementId],
    pub code: Code,
}

impl<Code> RustScenario<Code> {
    /// The entry of `table` for `scenario`. A user's scenario has none, whatever its name, as it always has steps.
    pub fn find<'t>(table: &'t [Self], scenario: &Scenario) -> Option<&'t Self> {
        if !scenario.steps.is_empty() {
            return None;
        }
        table.iter().find(|entry| entry.name == scenario.heading.name)
    }
}
