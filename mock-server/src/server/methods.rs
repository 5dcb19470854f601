//! The methods of the protocol.

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json::{brief, clip, member};
use mcp_proctor_scenarios::wire::{Listing, code, log_level};
use serde_json::{Value, json};

use super::features::{self, offers};
use super::{Call, Outcome, Stop, listeners, object, tasks};
use crate::Feature;
use crate::server::surface::Entry;

const CURSOR_INFIX: &str = "-after-";
const MAX_SUGGESTIONS: usize = 100;
/// How much of a client's text an error repeats.
const QUOTED_CHARS: usize = 200;

/// Every admitted request of either era comes through here. An extension adds its methods to this table, its
/// capability to [`features::capabilities`], and what it does around a tool to [`call_tool`].
pub(super) async fn dispatch(call: &Call) -> Outcome {
    let (method, legacy) = (call.message().method(), !call.revision.is_modern());
    let has = |feature| offers(call, feature);
    match method {
        "tools/call" if has(Feature::Tools) => call_tool(call).await,
        "tools/list" if has(Feature::Tools) => list(call, Listing::Tools),
        "prompts/list" if has(Feature::Prompts) => list(call, Listing::Prompts),
        "prompts/get" if has(Feature::Prompts) => get_prompt(call).await,
        "resources/list" if has(Feature::Resources) => list(call, Listing::Resources),
        "resources/templates/list" if has(Feature::Resources) => list(call, Listing::Templates),
        "resources/read" if has(Feature::Resources) => resource(call)?.run(call).await,
        "completion/complete" if has(Feature::Completions) => complete(call),
        "initialize" if legacy => Ok(features::initialize(call)),
        "ping" if legacy => Ok(json!({})),
        "logging/setLevel" if legacy && has(Feature::Logging) => set_level(call),
        "resources/subscribe" if legacy && has(Feature::Subscribe) => subscribe(call, true),
        "resources/unsubscribe" if legacy && has(Feature::Subscribe) => subscribe(call, false),
        "server/discover" if !legacy => Ok(features::discover(call)),
        "subscriptions/listen" if !legacy => Box::pin(listeners::listen(call)).await,
        _ if method.starts_with("tasks/") && has(Feature::Tasks) => Box::pin(tasks::dispatch(call)).await,
        _ => Err(no_such_method(call)),
    }
}

pub(super) fn no_such_method(call: &Call) -> Stop {
    let message = format!("no method `{}` in {}", clip(call.message().method(), QUOTED_CHARS), call.revision);
    Stop::error(code::METHOD_NOT_FOUND, message + &crate::script::nearest_step(call))
}

fn list(call: &Call, listing: Listing) -> Outcome {
    let size = call.mock().config().page_size.unwrap_or(usize::MAX).max(1);
    let start = match call.params().get("cursor") {
        None => 0,
        Some(cursor) => page_start(cursor, listing)
            .filter(|start| *start > 0 && start % size == 0)
            .ok_or_else(|| Stop::invalid_params(format!("{} is not a cursor of this list", brief(Some(cursor)))))?,
    };
    let mut entries = call.mock().0.surface.listed(listing, call.revision).skip(start);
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

fn named<'a>(call: &'a Call, listing: Listing, name: &str) -> Result<&'a Entry, Stop> {
    let surface = &call.mock().0.surface;
    surface.find(listing, name, call.revision).ok_or_else(|| {
        let name = clip(name, QUOTED_CHARS);
        let nearest =
            mcp_proctor_scenarios::language::nearest(&name, surface.listed(listing, call.revision).map(Entry::key));
        let hint = nearest.map(|nearest| format!("; the nearest is `{nearest}`")).unwrap_or_default();
        Stop::invalid_params(format!(
            "`{name}` is not among the {}{hint}{}",
            listing.name(),
            crate::script::nearest_step(call)
        ))
    })
}

/// The arguments of a tool or prompt, if any were given.
fn arguments(call: &Call) -> Result<Option<&Value>, Stop> {
    match member(call.params(), "arguments") {
        Some(arguments) if !arguments.is_object() => Err(Stop::invalid_params("`arguments` must be an object")),
        arguments => Ok(arguments),
    }
}

pub(super) fn called_tool(call: &Call) -> Result<&Entry, Stop> {
    named(call, Listing::Tools, call.text_param("name")?)
}

async fn call_tool(call: &Call) -> Outcome {
    let tool = called_tool(call)?;
    if tasks::is_wanted(call, tool)? { Box::pin(tasks::start(call, tool)).await } else { run_tool(call, tool).await }
}

pub(super) async fn run_tool(call: &Call, tool: &Entry) -> Outcome {
    if let Err(why) = tool.validate(arguments(call)?.unwrap_or(&json!({}))) {
        let message = format!("invalid arguments: {why}");
        return Err(if call.revision >= Revision::V2025_11_25 {
            Stop::Failed(message)
        } else {
            Stop::invalid_params(message)
        });
    }
    tool.run(call).await
}

async fn get_prompt(call: &Call) -> Outcome {
    let prompt = named(call, Listing::Prompts, call.text_param("name")?)?;
    if !arguments(call)?.and_then(Value::as_object).is_none_or(|given| given.values().all(Value::is_string)) {
        return Err(Stop::invalid_params("a prompt's arguments must be strings"));
    }
    let declared = prompt.definition["arguments"].as_array().into_iter().flatten();
    let mut required =
        declared.filter(|argument| argument["required"] == true).filter_map(|argument| argument["name"].as_str());
    match required.find(|name| call.argument(name).is_null()) {
        Some(name) => Err(Stop::invalid_params(format!("the argument `{name}` is required"))),
        None => prompt.run(call).await,
    }
}

fn resource(call: &Call) -> Result<&Entry, Stop> {
    let uri = call.text_param("uri")?;
    call.mock().0.surface.resource(uri, call.revision).ok_or_else(|| {
        let code = if call.revision.is_modern() { code::INVALID_PARAMS } else { code::RESOURCE_NOT_FOUND };
        Stop::with_data(code, format!("no such resource{}", crate::script::nearest_step(call)), json!({"uri": uri}))
    })
}

fn subscribe(call: &Call, wanted: bool) -> Outcome {
    let uri = call.text_param("uri")?;
    if wanted {
        resource(call)?;
        call.peer.state().subscribed.insert(uri.to_owned());
    } else {
        call.peer.state().subscribed.remove(uri);
    }
    Ok(json!({}))
}

fn set_level(call: &Call) -> Outcome {
    let level = log_level(&call.params()["level"]).ok_or_else(|| Stop::invalid_params("`level` is not a log level"))?;
    call.peer.state().log_level = Some(level);
    Ok(json!({}))
}

fn complete(call: &Call) -> Outcome {
    let (reference, argument) = (&call.params()["ref"], &call.params()["argument"]);
    let (Some(_), Some(typed)) = (argument["name"].as_str(), argument["value"].as_str()) else {
        return Err(Stop::invalid_params("`argument` needs a name and a value"));
    };
    let entry = match (reference["type"].as_str(), reference["name"].as_str(), reference["uri"].as_str()) {
        (Some("ref/prompt"), Some(name), _) => named(call, Listing::Prompts, name)?,
        (Some("ref/resource"), _, Some(uri)) => {
            named(call, Listing::Templates, uri).or_else(|_| named(call, Listing::Resources, uri))?
        }
        _ => return Err(Stop::invalid_params("`ref` must name a prompt or a resource")),
    };
    let matches: Vec<_> = entry.suggestions.iter().filter(|value| value.starts_with(typed)).collect();
    let values = &matches[..matches.len().min(MAX_SUGGESTIONS)];
    Ok(json!({"completion": {"values": values, "total": matches.len(), "hasMore": matches.len() > values.len()}}))
}
