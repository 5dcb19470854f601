//! The mock's own surface: small, quick, and enough to show each feature of the protocol.

use std::time::Duration;

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};

use super::content::{PNG, audio, blocks, contents, elicited, embedded, image, messages, said, text};
use super::{Entry, change_list};
use crate::server::{Call, Change, Outcome, Question, Stop};

const README: &str = "mock://readme";
const README_TEXT: &str = "This is the mock server of mcp-proctor.";
const DEFAULT_WAIT_MS: f64 = 50.0;

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    let note = Entry::tool("save_note", "Accepts a note, and is marked as a tool that changes things.")
        .takes(json!({"text": {"type": "string"}}), &["text"])
        .with("annotations", json!({"readOnlyHint": false, "destructiveHint": false, "openWorldHint": false}))
        .gives(|_| said("Saved."));
    harmless_tools().into_iter().map(Entry::harmless).chain([note]).chain(prompts()).chain(resources())
}

fn harmless_tools() -> Vec<Entry> {
    let number = json!({"type": "number", "minimum": -1e15, "maximum": 1e15});
    vec![
        Entry::tool("echo", "Returns the text that it is given.")
            .with("title", "Echo".into())
            .takes(json!({"text": {"type": "string", "description": "What to return."}}), &["text"])
            .gives(|call| said(call.text("text"))),
        Entry::tool("add", "Adds two numbers, and returns structured output.")
            .takes(json!({"a": number, "b": number}), &["a", "b"])
            .with(
                "outputSchema",
                json!({"type": "object", "properties": {"sum": {"type": "number"}}, "required": ["sum"]}),
            )
            .gives(add),
        Entry::tool("count", "Counts to three, with progress and log messages.").runs(|call| Box::pin(count(call))),
        Entry::tool("media", "Returns one content block of each type.").gives(|_| {
            let link = json!({"type": "resource_link", "uri": README, "name": "readme", "mimeType": "text/plain"});
            blocks([text("One of each:"), image(), audio(), embedded(README, README_TEXT), link])
        }),
        Entry::tool("fail", "Fails, as a result that the model can read.")
            .runs(|_| Box::pin(async { Err(Stop::Failed("This tool always fails.".into())) })),
        Entry::tool("ask_user", "Asks the user for a name.").since(Revision::V2025_06_18).runs(|call| {
            let question = Question::form("name", "What is your name?", json!({"name": {"type": "string"}}), &["name"]);
            Box::pin(async { Ok(said(elicited(&call.ask(question).await?))) })
        }),
        Entry::tool("ask_model", "Asks the client's model for a greeting.").runs(|call| {
            Box::pin(async {
                Ok(said(call.ask(Question::sample("greeting", "Say hello.")).await?["content"].to_string()))
            })
        }),
        Entry::tool("ask_roots", "Asks the client for its roots.")
            .runs(|call| Box::pin(async { Ok(said(call.ask(Question::roots("roots")).await?["roots"].to_string())) })),
        Entry::tool("route", "Returns its arguments, which HTTP mirrors in headers.")
            .takes(
                json!({
                    "region": {"type": "string", "x-mcp-header": "Region"},
                    "shard": {"type": "integer", "x-mcp-header": "Shard"},
                    "urgent": {"type": "boolean", "x-mcp-header": "Urgent"},
                }),
                &["region"],
            )
            .gives(|call| said(call.params()["arguments"].to_string())),
        Entry::tool("wait", "Waits for some milliseconds, with progress before and after. It can be cancelled.")
            .takes(json!({"ms": {"type": "integer", "minimum": 0, "maximum": 60_000, "default": 50}}), &[])
            .runs(|call| Box::pin(wait(call))),
        Entry::tool("announce", "Announces a change to each list and each resource.")
            .runs(|call| Box::pin(announce(call))),
    ]
}

fn add(call: &Call) -> Value {
    let sum: f64 = ["a", "b"].iter().filter_map(|name| call.argument(name).as_f64()).sum();
    let structured = json!({"sum": sum});
    json!({"content": [text(structured.to_string())], "structuredContent": structured})
}

async fn count(call: &Call) -> Outcome {
    for (step, level) in (1..).zip(["debug", "info", "error"]) {
        call.progress(json!({"progress": step, "total": 3, "message": format!("step {step}")})).await;
        call.log(json!({"level": level, "logger": "count", "data": format!("step {step}")})).await;
    }
    Ok(said("1, 2, 3"))
}

async fn wait(call: &Call) -> Outcome {
    call.progress(json!({"progress": 0, "total": 1})).await;
    tokio::time::sleep(Duration::from_millis(call.argument("ms").as_f64().unwrap_or(DEFAULT_WAIT_MS) as u64)).await;
    call.progress(json!({"progress": 1, "total": 1})).await;
    Ok(said("Waited."))
}

async fn announce(call: &Call) -> Outcome {
    let mock = call.mock();
    for listing in [Listing::Tools, Listing::Prompts, Listing::Resources] {
        change_list(mock, listing).await;
    }
    for resource in mock.0.surface.listed(Listing::Resources, call.revision) {
        mock.0.listeners.announce(Change::Resource(resource.key())).await;
    }
    Ok(said("Announced."))
}

fn prompts() -> [Entry; 2] {
    [
        Entry::prompt("greet", "Greets someone by name.", &["name"])
            .suggests(&["Ada", "Alan", "Grace"])
            .gives(|call| messages([text(format!("Say hello to {}.", call.text("name")))])),
        Entry::prompt("describe", "Holds an image, a sound and a resource.", &[])
            .gives(|_| messages([text("Describe these."), image(), audio(), embedded(README, README_TEXT)])),
    ]
}

fn resources() -> [Entry; 3] {
    [
        Entry::resource(README, "readme", "A line of text.", "text/plain")
            .gives(|call| contents(call, "text/plain", "text", README_TEXT)),
        Entry::resource("mock://pixel", "pixel", "A small image.", "image/png")
            .gives(|call| contents(call, "image/png", "blob", PNG)),
        Entry::resource("mock://notes/{id}", "note", "A note for any id.", "text/plain")
            .suggests(&["1", "2", "3"])
            .gives(|call| contents(call, "text/plain", "text", "A note.")),
    ]
}

/// The entries that come and go where lists change.
pub(super) fn passing_entries() -> [Entry; 3] {
    let description = "Comes and goes with each change to its list.";
    [
        Entry::tool("extra", description).gives(|_| said("Here for now.")),
        Entry::prompt("extra", description, &[]).gives(|_| messages([text("Here for now.")])),
        Entry::resource("mock://extra", "extra", description, "text/plain")
            .gives(|call| contents(call, "text/plain", "text", "Here for now.")),
    ]
    .map(Entry::passing)
}
