//! The scenarios in Rust on Streamable HTTP.

mod headers;
mod origin;
mod resumption;

use mcp_proctor_scenarios::catalogue::ids;

use super::Code;
use crate::server::rust_scenario::RustScenario;
use crate::server::steps::ClientSetup;

fn without_get_stream() -> ClientSetup {
    ClientSetup { listen: false, ..ClientSetup::default() }
}

pub static SCENARIOS: &[RustScenario<Code>] = &[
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
];
