//! The tools, prompts and resources that the official conformance suite calls by name.
//!
//! None is marked read-only, so a check leaves them alone unless it is asked for fixtures.

use std::time::Duration;

use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Transport};
use serde_json::{Value, json};

use super::Entry;
use super::content::{PNG, audio, blocks, contents, embedded, image, messages, text, text_result};
use crate::connection::Output;
use crate::server::{MethodCall, MethodResult, Stop};

/// The pause that the official suite expects between progress reports, and between logs.
const PAUSE: Duration = Duration::from_millis(50);
const EXAMPLE_URI: &str = "test://example-resource";

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    tools().into_iter().chain(prompts()).chain(resources())
}

fn tools() -> Vec<Entry> {
    vec![
        Entry::tool("test_simple_text", "Returns text.").returns(|_| text_result("A simple text.")),
        Entry::tool("test_image_content", "Returns an image.").returns(|_| blocks([image()])),
        Entry::tool("test_audio_content", "Returns a sound.").returns(|_| blocks([audio()])),
        Entry::tool("test_embedded_resource", "Returns a resource.").returns(|_| blocks([example()])),
        Entry::tool("test_multiple_content_types", "Returns text, an image and a resource.")
            .returns(|_| blocks([text("Three types:"), image(), example()])),
        Entry::tool("test_error_handling", "Fails.")
            .runs(|_| Box::pin(async { Err(Stop::Failed("This tool always fails.".into())) })),
        Entry::tool("test_tool_with_progress", "Reports progress three times.").runs(|call| Box::pin(progress(call))),
        Entry::tool("test_tool_with_logging", "Logs three times, with pauses.").runs(|call| Box::pin(logs(call))),
        Entry::tool("test_logging_tool", "Logs once.").runs(|call| {
            Box::pin(async {
                call.log(json!({"level": "info", "data": "The tool was called."})).await;
                Ok(text_result("Logged."))
            })
        }),
        Entry::tool("test_reconnection", "Closes its stream before the result, where that can be resumed.")
            .runs(|call| Box::pin(reconnection(call))),
        Entry::tool("test_trigger_tool_change", "Announces a change to the tools.")
            .runs(|call| Box::pin(trigger(call, Listing::Tools))),
        Entry::tool("test_trigger_prompt_change", "Announces a change to the prompts.")
            .runs(|call| Box::pin(trigger(call, Listing::Prompts))),
    ]
}

fn example() -> Value {
    embedded(EXAMPLE_URI, "An embedded resource.")
}

async fn progress(call: &MethodCall) -> MethodResult {
    for done in [0, 50, 100] {
        call.progress(json!({"progress": done, "total": 100})).await;
        tokio::time::sleep(PAUSE).await;
    }
    Ok(text_result("Done."))
}

async fn logs(call: &MethodCall) -> MethodResult {
    for stage in ["Starting.", "Working.", "Finishing."] {
        call.log(json!({"level": "info", "data": stage})).await;
        tokio::time::sleep(PAUSE).await;
    }
    Ok(text_result("Done."))
}

async fn reconnection(call: &MethodCall) -> MethodResult {
    let exchange = &call.exchange;
    let is_resumable =
        exchange.transport == Transport::Http && exchange.has_session() && call.server.connection_settings.event_store;
    if is_resumable && call.revision.has_priming_events() {
        exchange.open_stream().await;
        exchange.channel.put(Output::End);
        tokio::time::sleep(PAUSE).await;
    }
    Ok(text_result("Done."))
}

async fn trigger(call: &MethodCall, listing: Listing) -> MethodResult {
    call.server.change_list(listing).await;
    Ok(text_result("Announced."))
}

/// A tool whose schema uses much of JSON Schema 2020-12.
pub(super) fn schema_tool() -> Entry {
    let string = json!({"type": "string"});
    let address = json!({"$anchor": "addressDef", "type": "object", "properties": {"street": string, "city": string}});
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": address},
        "properties": {
            "name": string,
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": {"type": "string", "enum": ["phone", "email"]},
            "phone": string,
            "email": string,
        },
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    Entry::tool("json_schema_2020_12_tool", "Accepts a contact.")
        .since(Revision::V2025_11_25)
        .with("inputSchema", schema)
        .returns(|_| text_result("Accepted."))
}

fn prompts() -> [Entry; 4] {
    [
        Entry::prompt("test_simple_prompt", "Holds text.", &[]).returns(|_| messages([text("A simple prompt.")])),
        Entry::prompt("test_prompt_with_arguments", "Repeats its arguments.", &["arg1", "arg2"])
            .suggests(&["paris", "park", "party"])
            .returns(|call| {
                messages([text(format!(
                    "arg1='{}', arg2='{}'",
                    call.text_argument("arg1"),
                    call.text_argument("arg2")
                ))])
            }),
        Entry::prompt("test_prompt_with_embedded_resource", "Embeds a resource.", &["resourceUri"]).returns(|call| {
            let uri = Some(call.text_argument("resourceUri")).filter(|uri| iri_string::types::UriStr::new(uri).is_ok());
            messages([embedded(uri.unwrap_or(EXAMPLE_URI), "An embedded resource."), text("Sum it up.")])
        }),
        Entry::prompt("test_prompt_with_image", "Holds an image.", &[])
            .returns(|_| messages([image(), text("Describe it.")])),
    ]
}

fn resources() -> [Entry; 4] {
    [
        Entry::resource("test://static-text", "static-text", "Text.", "text/plain")
            .returns(|call| contents(call, "text/plain", "text", "A static text.")),
        Entry::resource("test://static-binary", "static-binary", "An image.", "image/png")
            .returns(|call| contents(call, "image/png", "blob", PNG)),
        Entry::resource("test://watched-resource", "watched-resource", "Text to subscribe to.", "text/plain")
            .returns(|call| contents(call, "text/plain", "text", "A watched text.")),
        Entry::resource("test://template/{id}/data", "template", "Data for any id.", "application/json").returns(
            |call| contents(call, "application/json", "text", &json!({"of": call.params()["uri"]}).to_string()),
        ),
    ]
}
