//! The built-in suite passes on the reference server over each transport, run as a user of the library runs it.

use std::process::ExitCode;

use mcp_proctor::Target;
use mcp_proctor::mock::Mock;
use mcp_proctor::trials::{self, Trials};

fn main() -> ExitCode {
    let runtime = tokio::runtime::Runtime::new().expect("a runtime can be started");
    let http = runtime.block_on(Mock::default().listen(([127, 0, 0, 1], 0).into())).expect("the mock listens");
    let targets = [
        ("stdio", Target::command([env!("CARGO_BIN_EXE_mcp-proctor"), "mock"])),
        ("http", Target::url(http.url().parse().expect("the mock's URL is valid"))),
        ("memory", Target::mock(Mock::default())),
    ];
    let mut all = Vec::new();
    for (name, target) in targets {
        all.push(Trials::conformance(target.clone()).named(name));
        all.push(Trials::files("tests/scenarios", target).named(format!("own-{name}")));
    }
    trials::run(all)
}
