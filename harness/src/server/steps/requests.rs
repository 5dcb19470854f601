//! Which requests a built-in scenario leaves out, and what the history keeps of those that it makes.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::{code, meta};

use super::driver::{Driver, latest_fault_in_answering};
use super::spec::StepSpec;
use crate::connect::session::{Call, CallId, Draft, RequestKind, Session};
use crate::judge::ERRORS_ABOUT_THE_REQUEST;
use crate::server::fixtures::FIXTURES;
use crate::server::history::WorkAccount;

/// The tag of a scenario that is about slow work, and so gets time of its own for each tool.
const SLOW_WORK: &str = "slow-work";

/// Whatever a built-in scenario says, it calls no tool that is not permitted, and none that has used up its time.
pub fn reason_not_to_call(driver: &Driver<'_>, step: &StepSpec<'_>, draft: &Draft) -> Option<String> {
    let context = driver.context();
    if !context.policy().guards_tools {
        return None;
    }
    let calls = &context.options().calls;
    for request in draft.messages().filter(|message| message.method() == "tools/call") {
        let name = request.params()["name"].as_str().unwrap_or_default();
        let is_fixture = calls.fixtures && driver.scenario().tools().any(|fixture| fixture == name);
        let is_permitted = !calls.forbids(name) && (is_fixture || context.permissions().is_safe_to_call(name));
        if !is_permitted {
            return Some("the tool may not be called".to_owned());
        }
        let mut history = context.history();
        if history.fatal_call_of(name).is_some() {
            return Some(format!("`{name}` ends the server's process"));
        }
        // A tool that stalled on one answer may go on with another.
        let has_new_answers = step.has_answers && history.has_asked(name);
        let has_used_its_time = history.work_time(&account_of(driver, name)) >= context.work_timeout();
        if step.may_be_slow && has_used_its_time && !has_new_answers {
            history.note_too_slow(name.to_owned());
            return Some(format!("`{name}` is too slow to be called again"));
        }
    }
    None
}

/// Sending a request again that the server never answers would only file that fault under other requirements.
pub fn reason_to_leave_out(driver: &Driver<'_>, draft: &Draft) -> Option<String> {
    let budget = driver.context().binding_budget()?;
    let reported_as = driver.context().history().never_answers(&RequestKind::of(draft));
    if let Some(requirement) = reported_as.filter(|_| !driver.has_tag(FIXTURES)) {
        return Some(format!("the server does not answer this {}: see {requirement}", draft.method()));
    }
    let reason = budget.reason_to_leave_out(draft)?;
    driver.context().history().caveat(reason.clone());
    Some(reason)
}

fn account_of(driver: &Driver<'_>, tool: &str) -> WorkAccount {
    let tool = tool.to_owned();
    if driver.has_tag(SLOW_WORK) {
        WorkAccount::ToolInScenario { tool, scenario: driver.scenario().heading.name.clone() }
    } else {
        WorkAccount::Tool(tool)
    }
}

/// Notes in the history how long a piece of work took.
pub fn charge_work(driver: &mut Driver<'_>, id: CallId, has_ended: bool) {
    let context = driver.context();
    let call = driver.session().call(id);
    let params = call.draft.params();
    let name = params["name"].as_str().or(params["uri"].as_str()).unwrap_or(call.draft.method()).to_owned();
    if !has_ended {
        context.history().note_too_slow(json::clip(&name, 100));
    }
    if call.draft.method() != "tools/call" {
        return;
    }
    let time = if has_ended { call.elapsed } else { context.work_timeout() };
    let charged = if time > context.free_work_time() || !has_ended { time } else { Duration::ZERO };
    let mut history = context.history();
    if has_ended {
        history.note_tool_answered();
    }
    if !call.asked.is_empty() {
        history.note_asked(&name);
    }
    history.charge_work(account_of(driver, &name), charged);
}

/// Whether a draft calls a tool that may change something. The official suite's fixtures are made to be called.
pub fn may_have_side_effects(driver: &Driver<'_>, draft: &Draft) -> bool {
    !driver.has_tag(FIXTURES) && driver.context().binding_budget().is_some_and(|budget| budget.may_write(draft))
}

/// Notes the failure of a call that must not be made again, if its tool has never answered.
pub fn note_if_tool_never_answered(driver: &mut Driver<'_>, call: &Call) {
    let budget = driver.context().binding_budget();
    let has_never_answered = budget.is_some_and(|budget| !budget.has_ever_answered(&RequestKind::of(&call.draft)));
    if call.has_failed_in_transport() && has_never_answered && may_have_side_effects(driver, &call.draft) {
        driver.scorecard().attempt_mut().may_always_fail = true;
    }
}

/// Remembers a plain request that the rules have reported as unanswered, unless its like has been answered before.
pub fn note_if_never_answered(driver: &mut Driver<'_>, call: &Call) {
    let context = driver.context();
    let session = driver.session();
    let kind = RequestKind::of(&call.draft);
    if let Some(requirement) = latest_fault_in_answering(session)
        && [ids::JSONRPC_REQUEST_ANSWERED, ids::PING_ANSWERED].contains(&requirement)
        && call.reply().is_none()
        && session.is_plain(&call.draft)
        && context.binding_budget().is_some_and(|budget| !budget.has_ever_answered(&kind))
    {
        context.history().note_never_answered(kind, requirement);
    }
}

/// Notes whether a valid call of a tool was served, since a run in which none is cannot pass.
pub fn note_tool_call(driver: &mut Driver<'_>, call: &Call) {
    let context = driver.context();
    let params = call.draft.params();
    let declared = params["_meta"].get(meta::CLIENT_CAPABILITIES).unwrap_or(driver.session().client_capabilities());
    // A tool may rightly refuse a client that lacks a capability, and may take another path for it.
    let is_ordinary = !call.draft.deliberate && *declared == Session::full_capabilities(context.revision());
    if call.draft.method() != "tools/call" || !is_ordinary {
        return;
    }
    let Some(planned) = context.survey().calls.iter().find(|planned| params["name"] == planned.name) else { return };
    if call.result().is_some() {
        return context.history().note_call_result();
    }
    let Some(error) = call.error_code() else { return };
    let is_circumstance = call.is_declined_work() || driver.session().had_expired_at(call);
    if params["arguments"] == planned.arguments && !is_circumstance {
        let has_no_arguments = planned.arguments.as_object().is_some_and(serde_json::Map::is_empty);
        let is_regardless_of_arguments = ERRORS_ABOUT_THE_REQUEST.contains(&error)
            || (has_no_arguments && matches!(error, code::INVALID_PARAMS | code::INTERNAL_ERROR));
        let refusal = format!("`{}` got {}", json::clip(&planned.name, 100), call.trouble());
        context.history().note_call_refusal(refusal, is_regardless_of_arguments);
    }
}
