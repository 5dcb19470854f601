//! The built-in scenarios that are written in Rust, because they carry state through loops or share subroutines.
//!
//! Prefer YAML for a scenario that is a plain picture of a conversation. To add one here, put its heading with no
//! `steps` among the others in `scenarios/data/suite/server`, write a function that sends `Probe`s, and list it in
//! [`SCENARIOS`].

mod changing_lists;
mod headers;
mod input_rounds;
mod origin;
mod partial_capabilities;
mod probe;
mod resumption;

use futures_util::future::BoxFuture;
use mcp_proctor_scenarios::catalogue::ids;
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

fn without_get_stream() -> ClientSetup {
    ClientSetup { listen: false, ..ClientSetup::default() }
}

pub fn find(scenario: &Scenario) -> Option<&'static RustScenario<Code>> {
    RustScenario::find(SCENARIOS, scenario)
}

static SCENARIOS: &[RustScenario<Code>] = &[
    RustScenario {
        name: "http/header-mismatch",
        proves: &[ids::HTTP_HEADER_MISMATCH],
        code: Code::new(|driver| Box::pin(headers::mismatched(driver))),
    },
    RustScenario {
        name: "http/header-missing",
        proves: &[ids::HTTP_HEADER_MISSING],
        code: Code::new(|driver| Box::pin(headers::missing(driver))),
    },
    RustScenario {
        name: "http/header-encoded",
        proves: &[ids::HTTP_HEADER_VALUE_DECODED],
        code: Code::new(|driver| Box::pin(headers::encoded(driver))),
    },
    RustScenario {
        name: "http/header-malformed",
        proves: &[ids::HTTP_HEADER_INVALID_CHARACTERS],
        code: Code::new(|driver| Box::pin(headers::malformed(driver))),
    },
    RustScenario {
        name: "http/param-headers",
        proves: &[
            ids::HTTP_ABSENT_PARAM_NEEDS_NO_HEADER,
            ids::HTTP_INTEGER_HEADER_COMPARED_NUMERICALLY,
            ids::HTTP_UNKNOWN_PARAM_HEADER_IGNORED,
        ],
        code: Code { reads_calls: true, ..Code::new(|driver| Box::pin(headers::of_arguments(driver))) },
    },
    RustScenario {
        name: "http/origin",
        proves: &[ids::HTTP_ORIGIN_VALIDATED, ids::HTTP_REMOTE_ORIGIN_VALIDATED, ids::HTTP_ORIGIN_REFUSED_WITH_403],
        code: Code { client: Some(without_get_stream), ..Code::new(|driver| Box::pin(origin::play(driver))) },
    },
    RustScenario {
        name: "http/resumption",
        proves: &[],
        code: Code { client: Some(without_get_stream), ..Code::new(|driver| Box::pin(resumption::play(driver))) },
    },
    RustScenario {
        name: "mrtr/rounds",
        proves: &[
            ids::MRTR_RETRY_NOT_ASSUMED,
            ids::MRTR_EXTRA_RESPONSES_IGNORED,
            ids::MRTR_MISSING_INPUT_ASKED_AGAIN,
            ids::MRTR_RESPONSES_VALIDATED,
            ids::MRTR_STATE_INTEGRITY,
            ids::MRTR_STATE_BOUND_TO_REQUEST,
        ],
        code: Code::new(|driver| Box::pin(input_rounds::play(driver))),
    },
    RustScenario {
        name: "capabilities/partly-declared",
        proves: &[],
        code: Code { reads_calls: true, ..Code::new(|driver| Box::pin(partial_capabilities::play(driver))) },
    },
    RustScenario {
        name: "lists/independent-of-requests",
        proves: &[
            ids::TOOLS_LIST_INDEPENDENT_OF_CONNECTION,
            ids::RESOURCES_LIST_INDEPENDENT_OF_CONNECTION,
            ids::PROMPTS_LIST_INDEPENDENT_OF_CONNECTION,
        ],
        code: Code::new(|driver| Box::pin(changing_lists::play(driver))),
    },
];
