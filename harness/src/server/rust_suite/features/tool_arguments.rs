//! `tools/invalid-arguments`: a call whose arguments break the tool's `inputSchema` fails, in a way that a model can read.

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::json_schema::{Schema, Verdict};
use mcp_proctor_scenarios::wire::code;
use serde_json::Value;

use super::fault::Fault;
use super::refusals::{confirm, has_succeeded};
use crate::server::facts::{ToolCall, ToolSamples};
use crate::server::permissions::name_of;
use crate::server::rust_suite::probe::{Expected, Probe, group, require};
use crate::server::steps::{Driver, Rounds, Stop};

/// These speak of the request, or of what the client lacks, and not of the arguments.
const PROTOCOL_CODES: [i64; 5] = [
    code::INVALID_REQUEST,
    code::METHOD_NOT_FOUND,
    code::HEADER_MISMATCH,
    code::MISSING_CAPABILITY,
    code::URL_ELICITATION_REQUIRED,
];

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let mut is_proven = false;
    let mut tools = Rounds::new(driver, &driver.context().survey().samples.tools);
    while let Some(tool) = tools.next(driver) {
        let mut has_refused = false;
        let mut sets = Rounds::new(driver, &tool.invalid);
        while let Some(arguments) = sets.next(driver) {
            group!(driver, call_with(driver, tool, arguments, &mut has_refused));
        }
        if has_refused && !is_proven {
            group!(driver, call_as_control(driver, tool, &mut is_proven));
        }
    }
    Ok(())
}

async fn call_with(
    driver: &mut Driver<'_>,
    tool: &ToolSamples,
    arguments: &Value,
    has_refused: &mut bool,
) -> Result<(), Stop> {
    let probe = Probe::work(&ToolCall { name: tool.name.clone(), arguments: arguments.clone() }.request());
    let call = probe.clone().send(driver, Expected::ANYTHING).await?;
    if has_succeeded(&call) {
        let message = describe(driver, tool, arguments, "succeeded");
        return Fault::in_reply(ids::TOOLS_INPUTS_VALIDATED, &call, "/result/content", message).report(driver);
    }
    let is_tool_error = call.reply().is_some_and(|reply| reply.is_tool_error());
    *has_refused |= is_tool_error || call.error_code().is_some();
    if driver.context().revision() < Revision::V2025_11_25 {
        return Ok(());
    }
    if is_tool_error {
        driver.scorecard().prove(ids::TOOLS_EXECUTION_ERROR_IN_RESULT);
    }
    let Some(found) = call.error_code().filter(|found| !PROTOCOL_CODES.contains(found)) else { return Ok(()) };
    if found != code::INVALID_PARAMS {
        confirm(driver, &probe, &call, &[tool.first_call().request()]).await?;
    }
    let message = describe(driver, tool, arguments, &format!("gave the JSON-RPC error {found}"));
    Fault::in_reply(ids::TOOLS_EXECUTION_ERROR_IN_RESULT, &call, "/error", message)
        .helping(
            "refuse bad arguments with a result that has `isError: true`, so that the model can read why and retry",
        )
        .report(driver)
}

/// A tool that fails whatever it is given has not shown that it checks its arguments.
async fn call_as_control(driver: &mut Driver<'_>, tool: &ToolSamples, is_proven: &mut bool) -> Result<(), Stop> {
    let call = Probe::work(&tool.first_call().request()).send(driver, Expected::ANYTHING).await?;
    *is_proven = has_succeeded(&call);
    require(driver, *is_proven, "the tool failed with valid arguments too")?;
    driver.scorecard().prove(ids::TOOLS_INPUTS_VALIDATED);
    Ok(())
}

/// Says what the tool did, and which of the arguments breaks its schema.
fn describe(driver: &Driver<'_>, tool: &ToolSamples, arguments: &Value, what_it_did: &str) -> String {
    let context = driver.context();
    let definition = context.survey().tools.iter().find(|listed| name_of(listed) == tool.name);
    let schema = definition.and_then(|listed| Schema::of_peer(&listed["inputSchema"], context.revision()).ok());
    let start = format!("{} {what_it_did} with invalid arguments", brief(Some(&tool.name.as_str().into())));
    match schema.map(|schema| schema.judge(arguments)) {
        Some(Verdict::Broken(flaw)) => format!("{start}: {flaw}"),
        _ => start,
    }
}
