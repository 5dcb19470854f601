//! The scenarios in Rust on tools, prompts and resources.

mod changing_lists;

use mcp_proctor_scenarios::catalogue::ids;

use super::Code;
use crate::server::rust_scenario::RustScenario;

pub static SCENARIOS: &[RustScenario<Code>] = &[RustScenario {
    name: "lists/independent-of-requests",
    proves: &[
        ids::TOOLS_LIST_INDEPENDENT_OF_CONNECTION,
        ids::RESOURCES_LIST_INDEPENDENT_OF_CONNECTION,
        ids::PROMPTS_LIST_INDEPENDENT_OF_CONNECTION,
    ],
    code: Code::new(|driver| Box::pin(changing_lists::play(driver))),
}];
