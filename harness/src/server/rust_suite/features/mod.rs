//! The scenarios in Rust on tools, prompts and resources.

mod changing_lists;
mod fault;
mod missing_resources;
mod prompts;
mod refusals;
mod resource_updates;
mod tool_arguments;

use mcp_proctor_scenarios::catalogue::ids;

use super::Code;
use crate::server::rust_scenario::RustScenario;

pub static SCENARIOS: &[RustScenario<Code>] = &[
    RustScenario {
        name: "lists/independent-of-requests",
        proves: &[
            ids::TOOLS_LIST_INDEPENDENT_OF_CONNECTION,
            ids::RESOURCES_LIST_INDEPENDENT_OF_CONNECTION,
            ids::PROMPTS_LIST_INDEPENDENT_OF_CONNECTION,
        ],
        code: Code::new(|driver| Box::pin(changing_lists::play(driver))),
    },
    RustScenario {
        name: "prompts/invalid-arguments",
        proves: &[ids::PROMPTS_ARGUMENTS_VALIDATED],
        code: Code::new(|driver| Box::pin(prompts::play_invalid_arguments(driver))),
    },
    RustScenario {
        name: "prompts/unknown-prompt",
        proves: &[ids::PROMPTS_UNKNOWN_PROMPT_ERROR],
        code: Code::new(|driver| Box::pin(prompts::play_unknown(driver))),
    },
    RustScenario {
        name: "resources/read-templates",
        proves: &[ids::RESOURCES_NOT_FOUND_ERROR],
        code: Code::new(|driver| Box::pin(missing_resources::play_templates(driver))),
    },
    RustScenario {
        name: "resources/not-found",
        proves: &[ids::RESOURCES_NOT_FOUND_ERROR],
        code: Code::new(|driver| Box::pin(missing_resources::play_unlisted(driver))),
    },
    RustScenario {
        name: "resources/updates",
        proves: &[ids::RESOURCES_UPDATE_NOTIFIED],
        code: Code { reads_calls: true, ..Code::new(|driver| Box::pin(resource_updates::play(driver))) },
    },
    RustScenario {
        name: "tools/invalid-arguments",
        proves: &[ids::TOOLS_INPUTS_VALIDATED, ids::TOOLS_EXECUTION_ERROR_IN_RESULT],
        code: Code::new(|driver| Box::pin(tool_arguments::play(driver))),
    },
];
