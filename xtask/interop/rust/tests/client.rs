//! The built-in client suite, against an `rmcp` client in memory.

use anyhow::{Context, ensure};
use mcp_proctor::client::{Client, Errand};
use mcp_proctor::trials::{self, Trials};
use rmcp::model::{CallToolRequestParams, ClientConfig, ProtocolVersion};
use rmcp::object;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};

async fn do_errand(errand: Errand) -> anyhow::Result<()> {
    let pipe = errand.connect().context("the server is not in memory")?;
    let lifecycle = if errand.revision.is_modern() {
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] }
    } else {
        ClientLifecycleMode::Initialize
    };
    let config = ClientConfig::default().with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let client = config.serve_with_lifecycle(pipe, lifecycle).await?;
    ensure!(client.list_all_tools().await?.iter().any(|tool| tool.name == "add_numbers"), "no such tool");
    let call = CallToolRequestParams::new("add_numbers").with_arguments(object!({ "a": 2, "b": 3 }));
    ensure!(client.call_tool(call).await?.is_error != Some(true), "the call failed");
    client.cancel().await?;
    Ok(())
}

fn main() -> std::process::ExitCode {
    trials::run([Trials::conformance(Client::in_memory(do_errand)).jobs(4)])
}
