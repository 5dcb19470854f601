//! The tools that run as tasks: the mock's own, and the official suite's fixtures.

use std::time::Duration;

use mcp_proctor_scenarios::Revision::V2025_11_25;
use mcp_proctor_scenarios::wire::code;
use serde_json::json;

use super::Entry;
use super::content::{elicited, said};
use super::input_fixtures::{field, repeat, user_name};
use crate::server::{Call, Outcome, Question, Stop};

/// Long enough for a client to see a fixture that fails as `working` first.
const MOMENT: Duration = Duration::from_millis(20);

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    let job = Entry::tool("job", "Can run as a task. It finishes or fails at once, or first asks for a confirmation.")
        .takes(json!({"course": {"type": "string", "enum": ["finish", "fail", "ask"]}}), &[])
        .harmless()
        .task("optional")
        .runs(|call| Box::pin(job(call)));
    let greet = Entry::tool("greet", "Greets someone, and is never a task.")
        .takes(json!({"name": {"type": "string"}}), &["name"])
        .gives(|call| said(format!("Hello, {}!", call.text("name"))));
    fixtures().into_iter().chain([greet, job]).map(|tool| tool.since(V2025_11_25))
}

fn fixtures() -> [Entry; 6] {
    let label = json!({"type": "string", "maxLength": 1000});
    [
        Entry::tool("slow_compute", "Sleeps for some seconds.")
            .takes(json!({"seconds": {"type": "number", "minimum": 0, "maximum": 60}, "label": label}), &[])
            .task("optional")
            .runs(|call| {
                Box::pin(async {
                    let seconds = call.argument("seconds").as_f64().unwrap_or_default();
                    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
                    Ok(said(format!("Computed {}", call.text("label"))))
                })
            }),
        Entry::tool("failing_job", "Runs only as a task, and ends in a result with `isError`.")
            .task("required")
            .runs(|_| Box::pin(fail(Stop::Failed("This job always fails.".into())))),
        Entry::tool("protocol_error_job", "Ends in a JSON-RPC error.")
            .task("optional")
            .runs(|_| Box::pin(fail(Stop::error(code::INTERNAL_ERROR, "this job always breaks down")))),
        Entry::tool("confirm_delete", "Asks for a confirmation, and deletes nothing.")
            .takes(json!({"filename": label}), &[])
            .task("optional")
            .runs(|call| Box::pin(repeat(call, vec![confirmation()]))),
        Entry::tool("multi_input", "Asks two questions at once.").task("optional").runs(|call| {
            let fields = json!({"name": {"type": "string"}, "confirm": {"type": "boolean"}});
            let ask = |key| Question::form(key, &format!("Please fill in the {key} form."), fields.clone(), &[]);
            Box::pin(repeat(call, vec![ask("first"), ask("second")]))
        }),
        Entry::tool("test_tool_with_task", "Asks for a name, and then becomes a task.")
            .task("required")
            .asks_first(user_name)
            .runs(|call| Box::pin(repeat(call, vec![user_name()]))),
    ]
}

fn confirmation() -> Question {
    field("confirmation", "confirm", "boolean")
}

async fn job(call: &Call) -> Outcome {
    match call.text("course") {
        "fail" => Err(Stop::Failed("The job failed, as it was told to.".into())),
        "ask" => Ok(said(elicited(&call.ask(confirmation()).await?))),
        _ => Ok(said("Finished.")),
    }
}

async fn fail(failure: Stop) -> Outcome {
    tokio::time::sleep(MOMENT).await;
    Err(failure)
}
