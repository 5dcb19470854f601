//! Reports the replies that show a bug in the code of a tool, a prompt or a resource. `tools::outcome` reads their words.

use std::collections::VecDeque;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use super::support::push_bounded;
use crate::judge::{Context, Request, Rule};
use crate::tools::PLACEHOLDER;
use crate::tools::outcome::{self, Reading};

const MAX_REMEMBERED_TASKS: usize = 100;
const MAX_MESSAGE_CHARS: usize = 300;

#[derive(Default)]
pub struct Bugs {
    /// Each task's id, with the call that began it.
    tasks: VecDeque<(Value, Request)>,
}

impl Rule for Bugs {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        let result = response.result().unwrap_or(&Value::Null);
        match request.method() {
            "tools/call" => match result.get("task").unwrap_or(result).get("taskId") {
                Some(id) => push_bounded(&mut self.tasks, (id.clone(), request.clone()), MAX_REMEMBERED_TASKS),
                None if response.result_type() == Some("input_required") => {}
                None => judge(cx, request, response),
            },
            "prompts/get" | "resources/read" if response.error().is_some() && !is_made_up(request) => {
                judge(cx, request, response)
            }
            "tasks/result" | "tasks/get" => {
                let Some((_, call)) = self.tasks.iter().find(|(id, _)| *id == request.params()["taskId"]) else {
                    return;
                };
                let ending = if request.method() == "tasks/get" { Message(result) } else { response };
                if ending.result().or(ending.error()).is_some() {
                    judge(&mut cx.against(Role::Server, Some(call)), call, ending);
                }
            }
            _ => {}
        }
    }
}

/// Whether it asks for a prompt or a resource that we invented. Other requirements say how that is to be refused.
fn is_made_up(request: &Request) -> bool {
    ["name", "uri"].iter().any(|key| request.params()[key].as_str().is_some_and(|text| text.contains(PLACEHOLDER)))
}

fn judge(cx: &mut Context<'_>, call: &Request, reply: Message<'_>) {
    let is_tool = call.method() == "tools/call";
    let name = call.params()["name"].as_str().unwrap_or_default();
    let definition = cx.conversation.tool(name).filter(|_| is_tool);
    let read = outcome::read(reply, definition.unwrap_or(&Value::Null));
    let is_suspect = read.reading == Reading::Refusal
        && definition.is_some_and(|definition| outcome::may_be_logged_exception(read.text, definition));
    let requirement = match read.reading {
        _ if is_suspect => ids::BUGS_UNHANDLED_EXCEPTION,
        Reading::Success | Reading::Refusal if is_tool && definition.is_some() => {
            cx.pass(ids::BUGS_UNHANDLED_EXCEPTION);
            cx.pass(ids::BUGS_HIDDEN_EXCEPTION);
            cx.pass(ids::BUGS_INVALID_OUTPUT);
            if read.reading == Reading::Refusal {
                cx.pass(ids::BUGS_FAILURE_NOT_FLAGGED);
            }
            return;
        }
        Reading::Success | Reading::Refusal => return,
        // Servers answer an unknown tool with a bare internal error too.
        Reading::HiddenException if is_tool && definition.is_none() => return,
        Reading::HiddenException => ids::BUGS_HIDDEN_EXCEPTION,
        Reading::Exception => ids::BUGS_UNHANDLED_EXCEPTION,
        Reading::InvalidOutput => ids::BUGS_INVALID_OUTPUT,
        Reading::UnflaggedError => ids::BUGS_FAILURE_NOT_FLAGGED,
    };
    let words = outcome::without_wrappers(read.text);
    let message = match read.reading {
        Reading::HiddenException => "the reply does not say what went wrong".to_owned(),
        _ if words.is_empty() => "an exception with no message".to_owned(),
        _ => clip(&words.split_whitespace().collect::<Vec<_>>().join(" "), MAX_MESSAGE_CHARS),
    };
    // A note stands for all the tools that have the habit.
    let signature = (read.reading != Reading::UnflaggedError).then(|| format!("{name}: {}", outcome::gist(read.text)));
    if is_suspect {
        cx.at(read.text).suspect_bug(requirement, signature, message);
    } else {
        cx.at(read.text).fail_as_bug(requirement, signature, message);
    }
}
