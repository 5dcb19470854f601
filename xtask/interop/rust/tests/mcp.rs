//! The built-in suite and our own scenarios, against an `rmcp` server in memory.

use mcp_proctor::Target;
use mcp_proctor::trials::{self, Trials};
use rmcp::ServiceExt;
use rmcp_peer::Surface;

fn main() -> std::process::ExitCode {
    let server = Target::in_memory(|pipe| async { anyhow::Ok(Surface::default().serve(pipe).await?.waiting().await?) });
    trials::run([Trials::conformance(server.clone()), Trials::files("tests/mcp", server)])
}
