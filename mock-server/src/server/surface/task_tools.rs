//! The tools that run as tasks: the mock's own, and the official suite's fixtures.

use std::time::Duration;

use mcp_proctor_scenarios::Revision::V2025_11_25;
use mcp_proctor_scenarios::wire::code;
use serde_json::json;

use super::Entry;
use super::content::{describe_answer, text_result};
use super::input_fixtures::{ask_and_report, one_field_form, user_name};
use crate::server::{MethodCall, MethodResult, Question, Stop};

/// Long enough for a client to see a fixture that fails as `working` first.
const DELAY_BEFORE_FAILING: Duration = Duration::from_millis(20);

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    let job = Entry::tool("job", "Can run as a task. It finishes or fails at once, or first asks for a confirmation.")
        .with_arguments(json!({"course": {"type": "string", "enum": ["finish", "fail", "ask"]}}), &[])
        .read_only()
        .with_task_support("optional")
        .runs(|call| Box::pin(job(call)));
    let greet = Entry::tool("greet", "Greets someone, and is never a task.")
        .with_arguments(json!({"name": {"type": "string"}}), &["name"])
        .returns(|call| text_result(format!("Hello, {}!", call.text_argument("name"))));
    fixtures().into_iter().chain([greet, job]).map(|tool| tool.since(V2025_11_25))
}

fn fixtures() -> [Entry; 6] {
    let label = json!({"type": "string", "maxLength": 1000});
    [
        Entry::tool("slow_compute", "Sleeps for some seconds.")
            .with_arguments(json!({"seconds": {"type": "number", "minimum": 0, "maximum": 60}, "label": label}), &[])
            .with_task_support("optional")
            .runs(|call| {
                Box::pin(async {
                    let seconds = call.argument("seconds").as_f64().unwrap_or_default();
                    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
                    Ok(text_result(format!("Computed {}", call.text_argument("label"))))
                })
            }),
        Entry::tool("failing_job", "Runs only as a task, and ends in a result with `isError`.")
            .with_task_support("required")
            .runs(|_| Box::pin(fail(Stop::Failed("This job always fails.".into())))),
        Entry::tool("protocol_error_job", "Ends in a JSON-RPC error.")
            .with_task_support("optional")
            .runs(|_| Box::pin(fail(Stop::error(code::INTERNAL_ERROR, "this job always breaks down")))),
        Entry::tool("confirm_delete", "Asks for a confirmation, and deletes nothing.")
            .with_arguments(json!({"filename": label}), &[])
            .with_task_support("optional")
            .runs(|call| Box::pin(ask_and_report(call, vec![confirmation()]))),
        Entry::tool("multi_input", "Asks two questions at once.").with_task_support("optional").runs(|call| {
            let fields = json!({"name": {"type": "string"}, "confirm": {"type": "boolean"}});
            let ask = |key| Question::form(key, &format!("Please fill in the {key} form."), fields.clone(), &[]);
            Box::pin(ask_and_report(call, vec![ask("first"), ask("second")]))
        }),
        Entry::tool("test_tool_with_task", "Asks for a name, and then becomes a task.")
            .with_task_support("required")
            .asks_first(user_name)
            .runs(|call| Box::pin(ask_and_report(call, vec![user_name()]))),
    ]
}

fn confirmation() -> Question {
    one_field_form("confirmation", "confirm", "boolean")
}

async fn job(call: &MethodCall) -> MethodResult {
    match call.text_argument("course") {
        "fail" => Err(Stop::Failed("The job failed, as it was told to.".into())),
        "ask" => Ok(text_result(describe_answer(&call.ask(confirmation()).await?))),
        _ => Ok(text_result("Finished.")),
    }
}

async fn fail(failure: Stop) -> MethodResult {
    tokio::time::sleep(DELAY_BEFORE_FAILING).await;
    Err(failure)
}
