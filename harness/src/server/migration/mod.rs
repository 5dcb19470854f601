//! The checklist for a server that speaks no modern revision, made from what it declares and what its tools do.

mod habits;

use habits::Habits;
use mcp_proctor_reports::MigrationStep;
use mcp_proctor_scenarios::wire::declares;
use mcp_proctor_scenarios::{Era, Transport};
use serde_json::Value;

use super::context::ServerContext;
use crate::connect::target::Launch;

const ANNOUNCES_CHANGES: [&str; 4] =
    ["tools.listChanged", "prompts.listChanged", "resources.listChanged", "resources.subscribe"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sdk {
    TypeScript,
    Python,
    FastMcp,
}

/// What an ordinary `check` says to such a server.
pub fn remark() -> String {
    let modern = Era::Modern.newest();
    format!("this server does not speak {modern}; `check --revision {modern}` lists what it would have to change")
}

/// `context` is that of the server's newest revision. The permitted tools are called, to see what they do.
pub async fn checklist(context: &ServerContext<'_>) -> Vec<MigrationStep> {
    let habits = Habits::observe(context).await;
    let mut steps = sdk_steps(Sdk::guess(context.connector().target.launch(), &habits.tools));
    steps.extend(steps_for_tools(context, habits));
    steps.extend(steps_for_declarations(context));
    steps
}

impl Sdk {
    /// Goes by the marks that each SDK leaves in the definitions of tools, and then by the command.
    fn guess(launch: Option<&Launch>, tools: &[Value]) -> Option<Sdk> {
        let of_tool = |tool: &Value| {
            let schema = &tool["inputSchema"];
            if tool["_meta"].get("fastmcp").or(tool["_meta"].get("_fastmcp")).is_some() {
                Some(Sdk::FastMcp)
            } else if schema["title"].as_str().is_some_and(|title| title.ends_with("Arguments")) {
                Some(Sdk::Python)
            } else {
                (schema["$schema"] == "http://json-schema.org/draft-07/schema#" && schema.get("title").is_none())
                    .then_some(Sdk::TypeScript)
            }
        };
        let of_command = || {
            let program = std::path::Path::new(&launch?.program).file_stem()?.to_str()?;
            match program.trim_end_matches(|c: char| c.is_ascii_digit()) {
                "node" | "npx" | "npm" | "tsx" | "bun" | "deno" => Some(Sdk::TypeScript),
                "python" | "uv" | "uvx" => Some(Sdk::Python),
                _ => None,
            }
        };
        tools.iter().find_map(of_tool).or_else(of_command)
    }

    fn step(self) -> MigrationStep {
        let (name, release, link) = match self {
            Sdk::TypeScript => (
                "the TypeScript SDK",
                "@modelcontextprotocol/server 2, and serve with `serveStdio` or `createMcpHandler`",
                "https://ts.sdk.modelcontextprotocol.io/v2/migration/support-2026-07-28",
            ),
            Sdk::Python => ("the Python SDK", "mcp 2", "https://py.sdk.modelcontextprotocol.io/migration/"),
            Sdk::FastMcp => ("FastMCP", "fastmcp 4", "https://gofastmcp.com/getting-started/upgrading/from-fastmcp-3"),
        };
        let text = format!("If the server is on {name}, move to {release}. That release does most of the work.");
        MigrationStep { text, tools: Vec::new(), link: link.to_owned(), subject: None }
    }
}

fn sdk_steps(guess: Option<Sdk>) -> Vec<MigrationStep> {
    let sdks = guess.map_or(vec![Sdk::TypeScript, Sdk::Python, Sdk::FastMcp], |sdk| vec![sdk]);
    sdks.into_iter().map(Sdk::step).collect()
}

/// `section` is a page of the modern revision's specification.
fn step(text: &str, section: &str, tools: Vec<String>) -> MigrationStep {
    let link = format!("https://modelcontextprotocol.io/specification/{}/{section}", Era::Modern.newest());
    MigrationStep { text: text.to_owned(), tools, link, subject: None }
}

fn steps_for_tools(context: &ServerContext<'_>, habits: Habits) -> Vec<MigrationStep> {
    let seen = [
        (
            "Return an input-required result in the place of asking the user in mid-call. The client then calls \
             again with the answer, so the tool must be safe to start twice.",
            "basic/patterns/mrtr",
            habits.eliciting,
        ),
        (
            "Ask for sampling with an input-required result or, as sampling is deprecated, call a model yourself.",
            "client/sampling",
            habits.sampling,
        ),
        (
            "Ask for roots with an input-required result or, as roots are deprecated, take paths as arguments.",
            "client/roots",
            habits.listing_roots,
        ),
        (
            "Send log messages only for a request that names a level or, as they are deprecated, log to stderr.",
            "server/utilities/logging",
            habits.logging,
        ),
        (
            "Keep no state in the session, as there is none. Return a handle, and take it back as an argument.",
            "server/tools#stateful-tools",
            habits.relying_on_session,
        ),
    ];
    let seen = seen.into_iter().filter(|(.., tools)| !tools.is_empty());
    let mut steps: Vec<_> = seen.map(|(text, section, tools)| step(text, section, tools)).collect();
    if habits.list_differs_by_session {
        let text = "List the same tools on every connection. A call changed the list for its own session alone.";
        steps.push(step(text, "server/tools#capabilities", Vec::new()));
    }
    if !context.transport().is_http() {
        let text = "Check that no tool takes the process for one conversation. A client may use it for many. Over \
                    stdio this cannot be seen from outside.";
        steps.push(step(text, "basic/index#statelessness", Vec::new()));
    }
    if !habits.unseen.is_empty() {
        let text = "Check by hand whether the tools that were not seen at work ask for input, log, or rely on a \
                    session. They refused our arguments, or were not permitted: --call NAME or --call-all permits them.";
        steps.push(step(text, "changelog", habits.unseen));
    }
    steps
}

fn steps_for_declarations(context: &ServerContext<'_>) -> Vec<MigrationStep> {
    let has = |path: &str| declares(context.capabilities(), path);
    let transport = context.transport();
    let all = [
        (
            transport == Transport::Sse,
            "Serve Streamable HTTP in the place of HTTP+SSE.",
            "basic/transports/streamable-http",
        ),
        (
            has("tasks"),
            "Move tasks to their extension, in which clients poll for the result.",
            "changelog#major-changes",
        ),
        (
            true,
            "Without such an SDK: answer server/discover, read the revision and the capabilities from each request's \
             _meta, and give each result a resultType, and each list and read a ttlMs and a cacheScope.",
            "changelog",
        ),
        (
            ANNOUNCES_CHANGES.into_iter().any(has),
            "Without such an SDK: announce changes through subscriptions/listen.",
            "basic/patterns/subscriptions",
        ),
        (
            has("resources"),
            "Without such an SDK: answer a missing resource with -32602.",
            "server/resources#error-handling",
        ),
        (
            transport.is_http(),
            "Without such an SDK: check that the Mcp-Method and Mcp-Name headers agree with the body.",
            "basic/transports/streamable-http#server-validation",
        ),
    ];
    let applicable = all.into_iter().filter(|(applies, ..)| *applies);
    applicable.map(|(_, text, section)| step(text, section, Vec::new())).collect()
}
