//! The scenarios in Rust on Streamable HTTP.

mod bad_header;
mod callers;
mod headers;
mod listening;
mod origin;
mod resumption;
mod sessions;
mod verdicts;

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
        proves: &[ids::HTTP_HEADER_MISMATCH, ids::HTTP_HEADER_REFUSAL_CODE],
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
        code: Code { client: Some(without_get_stream), ..Code::new(|driver| Box::pin(origin::foreign_origin(driver))) },
    },
    RustScenario {
        name: "http/host",
        proves: &[ids::HTTP_HOST_VALIDATED],
        code: Code::new(|driver| Box::pin(origin::foreign_host(driver))),
    },
    RustScenario {
        name: "http/listening-address",
        proves: &[ids::HTTP_BINDS_TO_LOOPBACK],
        code: Code::new(|driver| Box::pin(listening::play(driver))),
    },
    RustScenario {
        name: "http/missing-session",
        proves: &[ids::HTTP_MISSING_SESSION_400],
        code: Code::new(|driver| Box::pin(sessions::missing(driver))),
    },
    RustScenario {
        name: "http/ended-session",
        proves: &[ids::HTTP_ENDED_SESSION_404, ids::HTTP_UNKNOWN_SESSION_404],
        code: Code { client: Some(ClientSetup::default), ..Code::new(|driver| Box::pin(sessions::ended(driver))) },
    },
    RustScenario {
        name: "http/two-callers",
        proves: &[ids::HTTP_CALLERS_ISOLATED],
        code: Code {
            client: Some(ClientSetup::default),
            reads_calls: true,
            ..Code::new(|driver| Box::pin(callers::play(driver)))
        },
    },
    RustScenario {
        name: "http/resumption",
        proves: &[],
        code: Code { client: Some(without_get_stream), ..Code::new(|driver| Box::pin(resumption::play(driver))) },
    },
];
