//! The scenarios in Rust on what a server asks of its client.

mod altered_states;
mod input_rounds;
mod partial_capabilities;

use mcp_proctor_scenarios::catalogue::ids;

use super::Code;
use crate::server::rust_scenario::RustScenario;

pub static SCENARIOS: &[RustScenario<Code>] = &[
    RustScenario {
        name: "mrtr/rounds",
        proves: &[
            ids::MRTR_RETRY_NOT_ASSUMED,
            ids::MRTR_EXTRA_RESPONSES_IGNORED,
            ids::MRTR_MISSING_INPUT_ASKED_AGAIN,
            ids::MRTR_RESPONSES_VALIDATED,
            ids::MRTR_STATE_INTEGRITY,
            ids::MRTR_STATE_BOUND_TO_REQUEST,
            ids::MRTR_STATE_BOUND_TO_USER,
        ],
        code: Code::new(|driver| Box::pin(input_rounds::play(driver))),
    },
    RustScenario {
        name: "capabilities/partly-declared",
        proves: &[ids::LIFECYCLE_NEGOTIATED_CAPABILITIES_ONLY],
        code: Code { reads_calls: true, ..Code::new(|driver| Box::pin(partial_capabilities::play(driver))) },
    },
];
