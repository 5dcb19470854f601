//! Chooses the arguments with which a server's permitted tools are called.

use std::collections::BTreeSet;

use mcp_proctor_scenarios::wire::{declares, task_support};
use serde_json::{Value, json};

use crate::connect::session::Session;
use crate::server::context::ServerContext;
use crate::server::facts::{TaskSamples, ToolCall, ToolSamples};
use crate::server::history::WorkAccount;
use crate::server::permissions::name_of;
use crate::server::spread;
use crate::tools::{self, Arguments, Fill};

/// How many tools get several sets of arguments.
const MAX_TOOLS_IN_DEPTH: usize = 200;
/// How many tools are run as tasks.
const MAX_TASK_TOOLS: usize = 20;
/// How many tools are called to find arguments that work.
const MAX_TOOLS_TRIED: usize = 20;
/// How many sets of arguments are tried on each of them.
const MAX_TRIES: usize = 4;

#[derive(Default)]
pub struct ToolPlan {
    /// One call for each tool. Those that were seen to fail come last.
    pub calls: Vec<ToolCall>,
    pub samples: Vec<ToolSamples>,
    pub tasks: Vec<TaskSamples>,
}

/// With a `session`, read-only tools are called to find arguments that work.
pub async fn plan(
    context: &ServerContext<'_>,
    all: &[Value],
    mut permitted: Vec<&Value>,
    mut session: Option<&mut Session>,
) -> ToolPlan {
    let mut plan = ToolPlan::default();
    if context.revision().has_core_tasks() && declares(context.capabilities(), "tasks.requests.tools.call") {
        plan.tasks = task_samples(context, &permitted);
        permitted.retain(|tool| task_support(tool) != Some("required"));
    }
    let in_depth = choose_tools_in_depth(context, &permitted);
    let mut failing = Vec::new();
    for (position, tool) in permitted.into_iter().enumerate() {
        let name = name_of(tool);
        let call_with = |arguments: &Value| ToolCall { name: name.to_owned(), arguments: arguments.clone() };
        if !in_depth.contains(&position) {
            plan.calls.push(call_with(&tools::instance(&tool["inputSchema"], Fill::Everything)));
            continue;
        }
        let Arguments { valid, invalid } = Arguments::for_tool(tool, context.revision());
        let read_only = tool["annotations"]["readOnlyHint"] == true;
        let is_worth_trying = read_only && valid.len() > 1 && plan.samples.len() < MAX_TOOLS_TRIED;
        let working = match &mut session {
            Some(session) if is_worth_trying => find_working_arguments(context, session, name, &valid).await,
            _ => valid.first(),
        };
        match working {
            Some(arguments) => plan.calls.push(call_with(arguments)),
            None => failing.push(call_with(&valid[0])),
        }
        let other_case = name_in_other_case(name, all);
        plan.samples.push(ToolSamples { name: name.to_owned(), read_only, valid, invalid, other_case });
    }
    plan.calls.append(&mut failing);
    plan
}

/// The positions of the tools that get several sets of arguments. They include all that the user named.
fn choose_tools_in_depth(context: &ServerContext<'_>, permitted: &[&Value]) -> BTreeSet<usize> {
    let mut chosen: BTreeSet<_> = spread::positions(permitted.len(), MAX_TOOLS_IN_DEPTH).collect();
    for (position, tool) in permitted.iter().enumerate() {
        if context.options().calls.names(name_of(tool)) {
            chosen.insert(position);
        }
    }
    if chosen.len() < permitted.len() {
        context.history().remark(format!(
            "{} of {} tools were tried in depth, spread evenly; --call NAME adds any one",
            chosen.len(),
            permitted.len()
        ));
    }
    chosen
}

fn task_samples(context: &ServerContext<'_>, permitted: &[&Value]) -> Vec<TaskSamples> {
    let able: Vec<_> = permitted.iter().filter(|tool| task_support(tool).is_some()).collect();
    let samples = spread::entries(&able, MAX_TASK_TOOLS).map(|tool| TaskSamples {
        name: name_of(tool).to_owned(),
        support: task_support(tool).unwrap_or_default().to_owned(),
        valid: Arguments::for_tool(tool, context.revision()).valid,
    });
    samples.collect()
}

/// The first of `sets` with which a tool succeeds. Once any tool has been slow, the first set is taken untried.
async fn find_working_arguments<'v>(
    context: &ServerContext<'_>,
    session: &mut Session,
    name: &str,
    sets: &'v [Value],
) -> Option<&'v Value> {
    for arguments in sets.iter().take(MAX_TRIES) {
        if session.lost().is_some() || context.history().has_charged_work() {
            return sets.first();
        }
        let params = json!({"name": name, "arguments": arguments});
        let request = session.request("tools/call", params.as_object().cloned());
        let id = session.start(request);
        if session.wait(id, context.work_timeout_for("tools/call")).await {
            context.history().note_tool_answered();
        } else {
            session.cancel(id);
            session.abandon_if_busy(context.short_timeout()).await;
            context.note_if_blocked(session, &params);
        }
        let call = session.take(id);
        if call.elapsed > context.free_work_time() {
            context.history().charge_work(WorkAccount::Tool(name.to_owned()), call.elapsed);
        }
        if call.result().is_some_and(|result| result["isError"] != true) {
            return Some(arguments);
        }
    }
    None
}

/// A tool's name in another letter case, if no other tool could be meant by it.
fn name_in_other_case(name: &str, all: &[Value]) -> Option<String> {
    if all.iter().filter(|tool| name_of(tool).eq_ignore_ascii_case(name)).count() > 1 {
        return None;
    }
    [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|other| other != name)
}
