//! The mock's own tools, prompts and resources, which between them show each feature of the protocol.

use std::time::Duration;

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};

use super::Entry;
use super::content::{PNG, audio, blocks, contents, describe_answer, embedded, image, messages, text, text_result};
use crate::server::{Change, MethodCall, MethodResult, Question, Stop};

const README: &str = "mock://readme";
const README_TEXT: &str = "This is the mock server of mcp-proctor.";
const DEFAULT_WAIT_MS: f64 = 50.0;

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    let note = Entry::tool("save_note", "Accepts a note, and is marked as a tool that changes things.")
        .with_arguments(json!({"text": {"type": "string"}}), &["text"])
        .with("annotations", json!({"readOnlyHint": false, "destructiveHint": false, "openWorldHint": false}))
        .returns(|_| text_result("Saved."));
    read_only_tools().into_iter().map(Entry::read_only).chain([note]).chain(prompts()).chain(resources())
}

fn read_only_tools() -> Vec<Entry> {
    let number = json!({"type": "number", "minimum": -1e15, "maximum": 1e15});
    vec![
        Entry::tool("echo", "Returns the text that it is given.")
            .with("title", "Echo".into())
            .with_arguments(json!({"text": {"type": "string", "description": "What to return."}}), &["text"])
            .returns(|call| text_result(call.text_argument("text"))),
        Entry::tool("add", "Adds two numbers, and returns structured output.")
            .with_arguments(json!({"a": number, "b": number}), &["a", "b"])
            .with(
                "outputSchema",
                json!({"type": "object", "properties": {"sum": {"type": "number"}}, "required": ["sum"]}),
            )
            .returns(add),
        Entry::tool("count", "Counts to three, with progress and log messages.").runs(|call| Box::pin(count(call))),
        Entry::tool("media", "Returns one content block of each type.").returns(|_| {
            let link = json!({"type": "resource_link", "uri": README, "name": "readme", "mimeType": "text/plain"});
            blocks([text("One of each:"), image(), audio(), embedded(README, README_TEXT), link])
        }),
        Entry::tool("fail", "Fails, as a result that the model can read.")
            .runs(|_| Box::pin(async { Err(Stop::Failed("This tool always fails.".into())) })),
        Entry::tool("ask_user", "Asks the user for a name.")
            .since(Revision::V2025_06_18)
            .runs(|call| Box::pin(ask_user(call))),
        Entry::tool("ask_model", "Asks the client's model for a greeting.").runs(|call| Box::pin(ask_model(call))),
        Entry::tool("ask_roots", "Asks the client for its roots.").runs(|call| Box::pin(ask_roots(call))),
        Entry::tool("route", "Returns its arguments, which HTTP mirrors in headers.")
            .with_arguments(
                json!({
                    "region": {"type": "string", "x-mcp-header": "Region"},
                    "shard": {"type": "integer", "x-mcp-header": "Shard"},
                    "urgent": {"type": "boolean", "x-mcp-header": "Urgent"},
                }),
                &["region"],
            )
            .returns(|call| text_result(call.params()["arguments"].to_string())),
        Entry::tool("wait", "Waits for some milliseconds, with progress before and after. It can be cancelled.")
            .with_arguments(json!({"ms": {"type": "integer", "minimum": 0, "maximum": 60_000, "default": 50}}), &[])
            .runs(|call| Box::pin(wait(call))),
        Entry::tool("announce", "Announces a change to each list and each resource.")
            .runs(|call| Box::pin(announce(call))),
    ]
}

fn add(call: &MethodCall) -> Value {
    let sum: f64 = ["a", "b"].iter().filter_map(|name| call.argument(name).as_f64()).sum();
    let structured = json!({"sum": sum});
    json!({"content": [text(structured.to_string())], "structuredContent": structured})
}

async fn count(call: &MethodCall) -> MethodResult {
    for (step, level) in (1..).zip(["debug", "info", "error"]) {
        call.progress(json!({"progress": step, "total": 3, "message": format!("step {step}")})).await;
        call.log(json!({"level": level, "logger": "count", "data": format!("step {step}")})).await;
    }
    Ok(text_result("1, 2, 3"))
}

async fn ask_user(call: &MethodCall) -> MethodResult {
    let question = Question::form("name", "What is your name?", json!({"name": {"type": "string"}}), &["name"]);
    let answer = call.ask(question).await?;
    Ok(text_result(describe_answer(&answer)))
}

async fn ask_model(call: &MethodCall) -> MethodResult {
    let answer = call.ask(Question::sample("greeting", "Say hello.")).await?;
    Ok(text_result(answer["content"].to_string()))
}

async fn ask_roots(call: &MethodCall) -> MethodResult {
    let answer = call.ask(Question::roots("roots")).await?;
    Ok(text_result(answer["roots"].to_string()))
}

async fn wait(call: &MethodCall) -> MethodResult {
    call.progress(json!({"progress": 0, "total": 1})).await;
    let milliseconds = call.argument("ms").as_f64().unwrap_or(DEFAULT_WAIT_MS);
    tokio::time::sleep(Duration::from_millis(milliseconds as u64)).await;
    call.progress(json!({"progress": 1, "total": 1})).await;
    Ok(text_result("Waited."))
}

async fn announce(call: &MethodCall) -> MethodResult {
    let server = &call.server;
    for listing in [Listing::Tools, Listing::Prompts, Listing::Resources] {
        server.change_list(listing).await;
    }
    for resource in server.surface.listed(Listing::Resources, call.revision) {
        server.announce(Change::Resource(resource.key())).await;
    }
    Ok(text_result("Announced."))
}

fn prompts() -> [Entry; 2] {
    [
        Entry::prompt("greet", "Greets someone by name.", &["name"])
            .suggests(&["Ada", "Alan", "Grace"])
            .returns(|call| messages([text(format!("Say hello to {}.", call.text_argument("name")))])),
        Entry::prompt("describe", "Holds an image, a sound and a resource.", &[])
            .returns(|_| messages([text("Describe these."), image(), audio(), embedded(README, README_TEXT)])),
    ]
}

fn resources() -> [Entry; 3] {
    [
        Entry::resource(README, "readme", "A line of text.", "text/plain")
            .returns(|call| contents(call, "text/plain", "text", README_TEXT)),
        Entry::resource("mock://pixel", "pixel", "A small image.", "image/png")
            .returns(|call| contents(call, "image/png", "blob", PNG)),
        Entry::resource("mock://notes/{id}", "note", "A note for any id.", "text/plain")
            .suggests(&["1", "2", "3"])
            .returns(|call| contents(call, "text/plain", "text", "A note.")),
    ]
}

/// The entries that the mode `lists_change` adds and removes.
pub(super) fn transient_entries() -> [Entry; 3] {
    let description = "Comes and goes with each change to its list.";
    [
        Entry::tool("extra", description).returns(|_| text_result("Here for now.")),
        Entry::prompt("extra", description, &[]).returns(|_| messages([text("Here for now.")])),
        Entry::resource("mock://extra", "extra", description, "text/plain")
            .returns(|call| contents(call, "text/plain", "text", "Here for now.")),
    ]
    .map(Entry::transient)
}
