//! `prompts/unknown-prompt` and `prompts/invalid-arguments`: a `prompts/get` that cannot be served gets error -32602.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::code;
use serde_json::{Value, json};

use super::fault::Fault;
use super::refusals::{confirm, has_succeeded};
use crate::server::facts::{PromptSamples, Request};
use crate::server::rust_suite::probe::{Expected, Probe, group, require};
use crate::server::steps::{Driver, Rounds, Stop};

const MAX_PROMPTS: usize = 200;

/// A request that should be refused.
struct WrongGet<'a> {
    probe: Probe,
    requirement: RequirementId,
    /// What is wrong with it, as in "asking for {flaw}".
    flaw: String,
    /// Requests that differ in just that.
    controls: &'a [Request],
}

pub async fn play_unknown(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let prompts = &driver.context().survey().samples.prompts;
    let controls: Vec<_> = prompts.iter().filter_map(|prompt| prompt.valid.first()).map(Request::get).collect();
    let get = WrongGet {
        probe: Probe::request("prompts/get").param("name", "mcp-proctor-no-such-prompt"),
        requirement: ids::PROMPTS_UNKNOWN_PROMPT_ERROR,
        flaw: "a prompt that does not exist".to_owned(),
        controls: &controls,
    };
    if let Some(fault) = fault_in_refusing(driver, &get).await? {
        return fault.about_nothing().report(driver);
    }
    driver.scorecard().prove(get.requirement);
    Ok(())
}

pub async fn play_invalid_arguments(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let prompts = driver.context().survey().samples.prompts.iter().filter(|prompt| !prompt.invalid.is_empty());
    let mut prompts = Rounds::at_most(driver, MAX_PROMPTS, prompts);
    let mut is_proven = false;
    let mut is_first = true;
    while let Some(prompt) = prompts.next(driver) {
        let controls: Vec<_> = prompt.valid.iter().map(Request::get).collect();
        let mut flawed: Vec<_> = prompt.invalid.iter().map(|params| without_argument(prompt, params)).collect();
        if std::mem::take(&mut is_first) {
            flawed.push(with_objects_for_text(prompt));
        }
        let mut flawed = Rounds::new(driver, flawed);
        while let Some((probe, flaw)) = flawed.next(driver) {
            let get = WrongGet { probe, requirement: ids::PROMPTS_ARGUMENTS_VALIDATED, flaw, controls: &controls };
            group!(driver, try_arguments(driver, &get, &mut is_proven));
        }
    }
    Ok(())
}

fn without_argument(prompt: &PromptSamples, params: &Value) -> (Probe, String) {
    let missing = prompt.required.iter().find(|name| params["arguments"].get(name).is_none());
    let missing = missing.map(|name| Value::from(name.as_str()));
    let flaw = format!("{} without its required argument {}", brief(Some(&prompt.name)), brief(missing.as_ref()));
    (Probe::work(&Request::get(params)), flaw)
}

fn with_objects_for_text(prompt: &PromptSamples) -> (Probe, String) {
    let arguments: Value = prompt.required.iter().map(|name| (name, json!({"not": "text"}))).collect();
    let request = Request::get(&json!({"name": prompt.name, "arguments": arguments}));
    (Probe::work(&request).invalid(), format!("{} with an object where text belongs", brief(Some(&prompt.name))))
}

async fn try_arguments(driver: &mut Driver<'_>, get: &WrongGet<'_>, is_proven: &mut bool) -> Result<(), Stop> {
    if let Some(fault) = fault_in_refusing(driver, get).await? {
        return fault.report(driver);
    }
    // A prompt that refuses every request has not shown that it checks anything.
    if !*is_proven && let Some(control) = get.controls.first() {
        *is_proven = has_succeeded(&Probe::work(control).send(driver, Expected::ANYTHING).await?);
        require(driver, *is_proven, "the prompt refused the arguments that we made up too")?;
        driver.scorecard().prove(get.requirement);
    }
    Ok(())
}

/// Returns `None` if the request was refused with the right code.
async fn fault_in_refusing(driver: &mut Driver<'_>, get: &WrongGet<'_>) -> Result<Option<Fault>, Stop> {
    let call = get.probe.clone().send(driver, Expected::ANYTHING).await?;
    let (pointer, what_came) = match call.error_code() {
        Some(code::INVALID_PARAMS) => return Ok(None),
        Some(found) => {
            confirm(driver, &get.probe, &call, get.controls).await?;
            ("/error/code", format!("error {found}"))
        }
        None => {
            require(driver, call.asked.is_empty(), "the server asked the user for what was missing")?;
            require(driver, has_succeeded(&call), "the request got no final answer")?;
            ("/result/messages", "a result".to_owned())
        }
    };
    let message = format!("asking for {} gave {what_came}, not error -32602", get.flaw);
    Ok(Some(Fault::in_reply(get.requirement, &call, pointer, message)))
}
