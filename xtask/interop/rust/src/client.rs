//! An ordinary client: connect, list the tools, call one, close.

use anyhow::{Context, Result, ensure};
use rmcp::model::{CallToolRequestParams, ClientConfig, ProtocolVersion, Tool};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, object};

pub type Client = RunningService<RoleClient, ClientConfig>;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Era {
    Legacy,
    Modern,
    Auto,
}

impl From<Era> for ClientLifecycleMode {
    fn from(era: Era) -> Self {
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        match era {
            Era::Legacy => Self::Initialize,
            Era::Modern => Self::Discover { preferred_versions },
            Era::Auto => Self::Auto { preferred_versions, legacy_version: None },
        }
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true).args(["url", "command"]))]
pub struct Options {
    #[arg(long, default_value = "auto")]
    era: Era,
    /// A Streamable HTTP endpoint
    url: Option<String>,
    /// A stdio server to launch
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(Options { era, url, command }: Options) -> Result<()> {
    let client = match url {
        Some(url) => connect(StreamableHttpClientTransport::from_uri(url), era).await?,
        None => launch(&command, era).await?,
    };
    let outcome = call_one_tool(&client).await;
    client.cancel().await?;
    outcome
}

pub async fn connect<E, A>(transport: impl IntoTransport<RoleClient, E, A>, era: Era) -> Result<Client>
where
    E: std::error::Error + Send + Sync + 'static,
{
    // Left alone, rmcp offers 2026-07-28 in `initialize`, a request which that revision lacks.
    let config = ClientConfig::default().with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    Ok(config.serve_with_lifecycle(transport, era.into()).await?)
}

pub async fn launch(command: &[String], era: Era) -> Result<Client> {
    let (program, arguments) = command.split_first().context("no command to launch")?;
    let mut server = tokio::process::Command::new(program);
    server.args(arguments);
    let transport = TokioChildProcess::new(server).with_context(|| format!("cannot launch {program}"))?;
    connect(transport, era).await
}

pub fn echo(argument: &str, text: &str) -> CallToolRequestParams {
    CallToolRequestParams::new("echo").with_arguments(object!({ argument: text }))
}

async fn call_one_tool(client: &Client) -> Result<()> {
    let tools = client.list_all_tools().await?;
    let call = if tools.iter().any(|tool| tool.name == "add_numbers") {
        CallToolRequestParams::new("add_numbers").with_arguments(object!({ "a": 2, "b": 3 }))
    } else {
        echo(echo_argument(&tools).unwrap_or("text"), "hello")
    };
    let tool = call.name.clone();
    let result = client.call_tool(call).await?;
    let has_output = !result.content.is_empty() || result.structured_content.is_some();
    ensure!(result.is_error != Some(true) && has_output, "{tool} gave no result: {result:?}");
    let revision = client.peer_info().map(|server| server.protocol_version.clone());
    println!("{}", serde_json::json!({ "revision": revision, "tools": tools.len(), "called": tool }));
    Ok(())
}

/// Servers differ in what they call the argument of `echo`.
fn echo_argument(tools: &[Tool]) -> Option<&str> {
    tools.iter().find(|tool| tool.name == "echo")?.input_schema.get("required")?.get(0)?.as_str()
}
