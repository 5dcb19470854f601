//! `capabilities/partly-declared`: finds which parts of the client's capabilities the tools use, and then calls them as
//! a client that declares only the other parts. The rules check that the server then does without.

use serde_json::{Value, json};

use crate::server::facts::ToolCall;
use crate::server::rust_suite::probe::{Expected, Probe, group};
use crate::server::steps::{ClientSetup, Driver, MAIN, Rounds, Stop};

const MAX_CALLS: usize = 30;

/// What the tools have asked the client for.
#[derive(Default)]
struct Asked {
    form: bool,
    /// Something that a bare `elicitation` or `sampling` does not cover: a URL, tools, or context from servers.
    optional_part: bool,
}

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let mut asked = Asked::default();
    call_each_tool(driver, &mut asked).await;
    if asked.optional_part {
        let bare = json!({"elicitation": {}, "sampling": {}});
        group!(driver, call_each_tool_declaring(driver, bare, &mut asked));
    }
    driver.connect(MAIN, ClientSetup::default()).await?;
    if asked.form {
        let without_forms = json!({"elicitation": {"url": {}}, "roots": {}});
        group!(driver, call_each_tool_declaring(driver, without_forms, &mut asked));
    }
    Ok(())
}

async fn call_each_tool_declaring(driver: &mut Driver<'_>, capabilities: Value, asked: &mut Asked) -> Result<(), Stop> {
    const CONNECTION: &str = "partial";
    driver.connect(CONNECTION, ClientSetup { capabilities: Some(capabilities), ..ClientSetup::default() }).await?;
    call_each_tool(driver, asked).await;
    driver.disconnect(CONNECTION).await;
    Ok(())
}

async fn call_each_tool(driver: &mut Driver<'_>, asked: &mut Asked) {
    let mut calls = Rounds::at_most(driver, MAX_CALLS, &driver.context().survey().calls);
    while let Some(call) = calls.next(driver) {
        group!(driver, call_tool(driver, call, asked));
    }
}

async fn call_tool(driver: &mut Driver<'_>, call: &ToolCall, asked: &mut Asked) -> Result<(), Stop> {
    let call = Probe::work(&call.request()).send(driver, Expected::ANYTHING).await?;
    for request in &call.asked {
        let params = &request["params"];
        asked.form |= params["requestedSchema"].is_object();
        asked.optional_part |= params["mode"] == "url"
            || params.get("tools").is_some()
            || params.get("toolChoice").is_some()
            || matches!(params["includeContext"].as_str(), Some("thisServer" | "allServers"));
    }
    Ok(())
}
