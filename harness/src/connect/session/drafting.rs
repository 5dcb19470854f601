//! Turns a scenario's step into the draft that it sends.

use std::sync::Arc;

use http::Method;
use mcp_proctor_scenarios::language::{Answer, Diagnostic, Exchange, Payload, Template, Variables};
use mcp_proctor_scenarios::wire::{Framing, meta};
use mcp_proctor_scenarios::{Frame, json};
use serde_json::{Map, Value, json};

use super::answers::Responder;
use super::composer::notification;
use super::connection::Connection;
use super::draft::{Body, Draft};

/// How every request of ours starts.
const BEFORE_ID: &[u8] = br#"{"jsonrpc":"2.0","id":"#;

/// The step's own answers are tried before `answers`.
pub fn from_step(
    connection: &mut Connection,
    step: &Exchange,
    variables: &Variables,
    answers: &[Answer],
) -> Result<Draft, Diagnostic> {
    let mut draft = from_payload(connection, &step.payload, variables)?;
    if let (Some(envelope), Body::Json(message)) = (&step.envelope, &mut draft.body) {
        envelope.overlay(message, variables)?;
    }
    if let Some(edits) = &step.headers
        && connection.composer.transport().is_http()
    {
        let mut headers = connection.composer.headers_for(&draft);
        edits.overlay_headers(&mut headers, variables)?;
        draft.headers = Some(headers);
    }
    let answers: Vec<_> = step.answers.iter().chain(answers).cloned().collect();
    if !answers.is_empty() {
        draft.responder = Some(Arc::new(Responder::new(answers, variables.clone())));
    }
    draft.spelling = step.spelling.clone();
    draft.deliberate = step.invalid;
    draft.follow = step.follow;
    draft.interrupt = step.interrupt;
    Ok(draft)
}

fn from_payload(connection: &mut Connection, payload: &Payload, variables: &Variables) -> Result<Draft, Diagnostic> {
    match payload {
        Payload::Request { method, params } => {
            with_params(connection.request(&method.string(variables)?, None), params.as_ref(), variables)
        }
        Payload::Notification { method, params } => {
            with_params(notification(&method.string(variables)?, None), params.as_ref(), variables)
        }
        Payload::Tool { name, arguments, params } => {
            let arguments = match arguments {
                Some(template) => template.apply(None, variables)?,
                None => Some(json!({})),
            };
            let mut call = Map::new();
            call.insert("name".to_owned(), name.string(variables)?.into());
            if let Some(arguments) = arguments {
                call.insert("arguments".to_owned(), arguments);
            }
            with_params(connection.request("tools/call", Some(call)), params.as_ref(), variables)
        }
        Payload::Raw(content) => Ok(Draft::new(raw_body(content.render(variables)?))),
        Payload::Http { method, path, body } => {
            let name = method.string(variables)?.to_uppercase();
            let http_method = Method::from_bytes(name.as_bytes());
            let mut draft = Draft::http(http_method.map_err(|error| method.place.error(error.to_string()))?);
            if let Some(path) = path {
                draft.path = Some(format!("/{}", path.string(variables)?.trim_start_matches('/')));
            }
            if let Some(body) = body {
                draft.body = raw_body(body.render(variables)?);
            }
            Ok(draft)
        }
        // These steps make several requests, which the session builds itself.
        Payload::List(_) | Payload::Task(_) => Ok(Draft::new(Body::None)),
    }
}

/// Lays a step's `params` over those that the draft has.
fn with_params(mut draft: Draft, params: Option<&Template>, variables: &Variables) -> Result<Draft, Diagnostic> {
    if let (Some(template), Body::Json(Value::Object(message))) = (params, &mut draft.body)
        && let Some(edited) = template.apply(message.shift_remove("params"), variables)?
    {
        message.insert("params".to_owned(), edited);
    }
    Ok(draft)
}

/// Text is sent as it is, a list of numbers as those bytes, and anything else as JSON.
fn raw_body(content: Value) -> Body {
    match content.as_str().map(Vec::from).or_else(|| json::listed_bytes(&content)) {
        Some(bytes) => Body::Raw(Frame::new(bytes, Framing::Body)),
        None => Body::Json(content),
    }
}

/// Gives a request a new `id`, which also becomes its progress token if it has one.
pub fn renew(draft: &mut Draft, id: Value) {
    let Body::Json(request) = &mut draft.body else { return };
    if let Some(old) = request.get_mut("id") {
        *old = id.clone();
    }
    // Writing the whole message again would be a tenth of the cost of a call, so only the id's bytes are replaced.
    if let Some(written) = draft.written.take()
        && let Some(from_id) = written.strip_prefix(BEFORE_ID)
    {
        let old_digits = from_id.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let mut renewed = Vec::with_capacity(written.len() + 1);
        renewed.extend_from_slice(BEFORE_ID);
        serde_json::to_writer(&mut renewed, &id).expect("writing to memory cannot fail");
        renewed.extend_from_slice(&from_id[old_digits..]);
        draft.written = Some(renewed.into());
        return;
    }
    let token_path = ["params", "_meta", meta::PROGRESS_TOKEN];
    match token_path.into_iter().try_fold(request, |value, key| value.get_mut(key)) {
        Some(token) => *token = id,
        None if draft.spelling.is_empty() => draft.written = Some(draft.bytes()),
        None => {}
    }
}
