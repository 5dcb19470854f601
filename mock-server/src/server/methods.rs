//! The table of the protocol's methods, and those of them that use tools, prompts and resources.

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json::{brief, clip, items, member};
use mcp_proctor_scenarios::language::nearest;
use mcp_proctor_scenarios::wire::{Listing, code, log_level};
use serde_json::{Value, json};

use super::capabilities::{self, offers};
use super::{Entry, MethodCall, MethodResult, Stop, listeners, object, tasks};
use crate::Feature;

/// A cursor is the name of a list, this, and how many entries came before: `tools-after-20`.
const CURSOR_INFIX: &str = "-after-";
const MAX_SUGGESTIONS: usize = 100;
/// How much of a client's text an error repeats.
const QUOTED_CHARS: usize = 200;

/// Runs the method of an admitted request, in either era. To add a method, add a row here.
pub(super) async fn dispatch(call: &MethodCall) -> MethodResult {
    let method = call.message().method();
    let legacy = !call.revision.is_modern();
    let has = |feature| offers(call, feature);
    match method {
        "tools/call" if has(Feature::Tools) => call_tool(call).await,
        "tools/list" if has(Feature::Tools) => list(call, Listing::Tools),
        "prompts/list" if has(Feature::Prompts) => list(call, Listing::Prompts),
        "prompts/get" if has(Feature::Prompts) => get_prompt(call).await,
        "resources/list" if has(Feature::Resources) => list(call, Listing::Resources),
        "resources/templates/list" if has(Feature::Resources) => list(call, Listing::Templates),
        "resources/read" if has(Feature::Resources) => requested_resource(call)?.run(call).await,
        "completion/complete" if has(Feature::Completions) => complete(call),
        "initialize" if legacy => Ok(capabilities::initialize_result(call)),
        "ping" if legacy => Ok(json!({})),
        "logging/setLevel" if legacy && has(Feature::Logging) => set_level(call),
        "resources/subscribe" if legacy && has(Feature::Subscribe) => subscribe(call),
        "resources/unsubscribe" if legacy && has(Feature::Subscribe) => unsubscribe(call),
        "server/discover" if !legacy => Ok(capabilities::discover_result(call)),
        "subscriptions/listen" if !legacy => Box::pin(listeners::serve_subscription(call)).await,
        _ if method.starts_with("tasks/") && has(Feature::Tasks) => Box::pin(tasks::dispatch(call)).await,
        _ => Err(no_such_method(call)),
    }
}

pub(super) fn no_such_method(call: &MethodCall) -> Stop {
    let message = format!("no method `{}` in {}", clip(call.message().method(), QUOTED_CHARS), call.revision);
    Stop::error(code::METHOD_NOT_FOUND, call.with_hint(message))
}

fn list(call: &MethodCall, listing: Listing) -> MethodResult {
    let size = call.server.settings.page_size.unwrap_or(usize::MAX).max(1);
    let start = match call.params().get("cursor") {
        None => 0,
        Some(cursor) => page_start(cursor, listing)
            .filter(|start| *start > 0 && start % size == 0)
            .ok_or_else(|| Stop::invalid_params(format!("{} is not a cursor of this list", brief(Some(cursor)))))?,
    };
    let mut entries = call.server.surface.listed(listing, call.revision).skip(start);
    let page = entries.by_ref().take(size).map(|entry| entry.definition.clone()).collect();
    let mut result = object([(listing.member(), page)]);
    if entries.next().is_some() {
        result["nextCursor"] = format!("{}{CURSOR_INFIX}{}", listing.name(), start + size).into();
    }
    Ok(result)
}

fn page_start(cursor: &Value, listing: Listing) -> Option<usize> {
    cursor.as_str()?.strip_prefix(listing.name())?.strip_prefix(CURSOR_INFIX)?.parse().ok()
}

fn find_entry<'a>(call: &'a MethodCall, listing: Listing, name: &str) -> Result<&'a Entry, Stop> {
    let surface = &call.server.surface;
    if let Some(entry) = surface.find(listing, name, call.revision) {
        return Ok(entry);
    }
    let name = clip(name, QUOTED_CHARS);
    let mut message = format!("`{name}` is not among the {}", listing.name());
    if let Some(nearest) = nearest(&name, surface.listed(listing, call.revision).map(Entry::key)) {
        message += &format!("; the nearest is `{nearest}`");
    }
    Err(Stop::invalid_params(call.with_hint(message)))
}

/// The arguments of a tool or prompt, if any were given.
fn arguments(call: &MethodCall) -> Result<Option<&Value>, Stop> {
    match member(call.params(), "arguments") {
        Some(arguments) if !arguments.is_object() => Err(Stop::invalid_params("`arguments` must be an object")),
        arguments => Ok(arguments),
    }
}

pub(super) fn called_tool(call: &MethodCall) -> Result<&Entry, Stop> {
    find_entry(call, Listing::Tools, call.text_param("name")?)
}

async fn call_tool(call: &MethodCall) -> MethodResult {
    let tool = called_tool(call)?;
    if tasks::is_wanted(call, tool)? {
        return Box::pin(tasks::start(call, tool)).await;
    }
    run_tool(call, tool).await
}

pub(super) async fn run_tool(call: &MethodCall, tool: &Entry) -> MethodResult {
    if let Err(invalid) = tool.validate(arguments(call)?.unwrap_or(&json!({}))) {
        // Since 2025-11-25 this is a failure of the tool, so that the model can read it and try again.
        if call.revision >= Revision::V2025_11_25 {
            return Err(Stop::Failed(invalid.to_string()));
        }
        return Err(Stop::invalid_params(invalid.to_string()));
    }
    tool.run(call).await
}

async fn get_prompt(call: &MethodCall) -> MethodResult {
    let prompt = find_entry(call, Listing::Prompts, call.text_param("name")?)?;
    if let Some(Value::Object(given)) = arguments(call)?
        && !given.values().all(Value::is_string)
    {
        return Err(Stop::invalid_params("a prompt's arguments must be strings"));
    }
    for declared in items(&prompt.definition["arguments"]) {
        if declared["required"] == true
            && let Some(name) = declared["name"].as_str()
            && call.argument(name).is_null()
        {
            return Err(Stop::invalid_params(format!("the argument `{name}` is required")));
        }
    }
    prompt.run(call).await
}

fn requested_resource(call: &MethodCall) -> Result<&Entry, Stop> {
    let uri = call.text_param("uri")?;
    call.server.surface.resource(uri, call.revision).ok_or_else(|| {
        let code = if call.revision.is_modern() { code::INVALID_PARAMS } else { code::RESOURCE_NOT_FOUND };
        Stop::with_data(code, call.with_hint("no such resource".to_owned()), json!({"uri": uri}))
    })
}

fn subscribe(call: &MethodCall) -> MethodResult {
    requested_resource(call)?;
    call.peer.state().subscribed.insert(call.text_param("uri")?.to_owned());
    Ok(json!({}))
}

fn unsubscribe(call: &MethodCall) -> MethodResult {
    call.peer.state().subscribed.remove(call.text_param("uri")?);
    Ok(json!({}))
}

fn set_level(call: &MethodCall) -> MethodResult {
    let level = log_level(&call.params()["level"]).ok_or_else(|| Stop::invalid_params("`level` is not a log level"))?;
    call.peer.state().log_level = Some(level);
    Ok(json!({}))
}

fn complete(call: &MethodCall) -> MethodResult {
    let argument = &call.params()["argument"];
    let typed = match argument["value"].as_str() {
        Some(typed) if argument["name"].is_string() => typed,
        _ => return Err(Stop::invalid_params("`argument` needs a name and a value")),
    };
    let entry = entry_to_complete(call)?;
    let matches: Vec<_> = entry.suggestions.iter().filter(|value| value.starts_with(typed)).collect();
    let values = &matches[..matches.len().min(MAX_SUGGESTIONS)];
    Ok(json!({"completion": {"values": values, "total": matches.len(), "hasMore": matches.len() > values.len()}}))
}

/// The prompt, template or resource that a `completion/complete` refers to.
fn entry_to_complete(call: &MethodCall) -> Result<&Entry, Stop> {
    let reference = &call.params()["ref"];
    if reference["type"] == "ref/prompt"
        && let Some(name) = reference["name"].as_str()
    {
        return find_entry(call, Listing::Prompts, name);
    }
    if reference["type"] == "ref/resource"
        && let Some(uri) = reference["uri"].as_str()
    {
        return find_entry(call, Listing::Templates, uri).or_else(|_| find_entry(call, Listing::Resources, uri));
    }
    Err(Stop::invalid_params("`ref` must name a prompt or a resource"))
}
