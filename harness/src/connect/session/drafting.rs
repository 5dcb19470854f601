//! From a scenario's step to what is sent.

use std::sync::Arc;

use http::{HeaderMap, HeaderName, HeaderValue, Method};
use mcp_proctor_scenarios::language::{Answer, Diagnostic, Exchange, Payload, Template, Variables};
use mcp_proctor_scenarios::wire::{Framing, headers, meta};
use mcp_proctor_scenarios::{Frame, json};
use serde_json::{Map, Value, json};

use super::{Body, Draft, Responder, Session, spelling};

/// How every request of ours starts.
const BEFORE_ID: &str = r#"{"jsonrpc":"2.0","id":"#;

impl Session {
    /// What a step sends. Its own answers are tried before `answers`.
    pub fn draft(
        &mut self,
        exchange: &Exchange,
        variables: &Variables,
        answers: &[Answer],
    ) -> Result<Draft, Diagnostic> {
        let edit = |draft: &mut Draft, member: &str, template: &Option<Template>| {
            let (Some(template), Body::Json(Value::Object(message))) = (template, &mut draft.body) else {
                return Ok(());
            };
            let edited = template.apply(message.shift_remove(member), variables)?;
            message.extend(edited.map(|value| (member.to_owned(), value)));
            Ok::<(), Diagnostic>(())
        };
        let mut draft = match &exchange.payload {
            Payload::Request { method, .. } => self.request(&method.string(variables)?, None),
            Payload::Tool { name, arguments, .. } => {
                let arguments =
                    arguments.as_ref().map_or(Ok(Some(json!({}))), |template| template.apply(None, variables))?;
                let members = [("name", Some(name.string(variables)?.into())), ("arguments", arguments)];
                let params: Map<_, _> =
                    members.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
                self.request("tools/call", Some(params))
            }
            Payload::Notification { method, .. } => Session::notification(&method.string(variables)?, None),
            Payload::Raw(content) => Draft::new(raw_body(content.render(variables)?)),
            Payload::Http { method, path, body } => Draft {
                http_method: Method::from_bytes(method.string(variables)?.to_uppercase().as_bytes())
                    .map_err(|error| method.place.error(error.to_string()))?,
                path: path
                    .as_ref()
                    .map(|path| path.string(variables))
                    .transpose()?
                    .map(|path| format!("/{}", path.trim_start_matches('/'))),
                ..Draft::new(body.as_ref().map(|body| body.render(variables)).transpose()?.map_or(Body::None, raw_body))
            },
            Payload::List(_) | Payload::Task(_) => Draft::new(Body::None),
        };
        if let Payload::Request { params, .. } | Payload::Tool { params, .. } | Payload::Notification { params, .. } =
            &exchange.payload
        {
            edit(&mut draft, "params", params)?;
        }
        if let (Some(envelope), Body::Json(message)) = (&exchange.envelope, &mut draft.body) {
            envelope.overlay(message, variables)?;
        }
        if let Some(edits) = exchange.headers.as_ref().filter(|_| self.transport.is_http()) {
            draft.headers = Some(edit_headers(self.headers_for(&draft), edits, variables)?);
        }
        let answers: Vec<_> = exchange.answers.iter().chain(answers).cloned().collect();
        let responder = (!answers.is_empty()).then(|| Arc::new(Responder { answers, variables: variables.clone() }));
        Ok(Draft {
            spelling: exchange.spelling.clone(),
            deliberate: exchange.invalid,
            follow: exchange.follow,
            interrupt: exchange.interrupt,
            responder,
            ..draft
        })
    }

    /// Gives a request a fresh id, which is also its progress token if it has one, so that it can be sent again.
    pub fn renew(&mut self, draft: &mut Draft) {
        let Body::Json(request) = &mut draft.body else { return };
        let id = self.fresh_id();
        let rest = draft.written.as_ref().and_then(|written| written.strip_prefix(BEFORE_ID.as_bytes()));
        draft.written = rest.map(|rest| {
            // Writing the whole message again would be a tenth of the cost of a call.
            let mut written = Vec::with_capacity(BEFORE_ID.len() + rest.len() + 1);
            written.extend_from_slice(BEFORE_ID.as_bytes());
            serde_json::to_writer(&mut written, &id).expect("writing to memory cannot fail");
            written.extend_from_slice(&rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..]);
            written.into()
        });
        if let Some(old) = request.get_mut("id") {
            *old = id.clone();
        }
        if draft.written.is_none() {
            let path = ["params", "_meta", meta::PROGRESS_TOKEN];
            match path.into_iter().try_fold(request, |value, key| value.get_mut(key)) {
                Some(token) => *token = id,
                None if draft.spelling.is_empty() => draft.written = Some(spelling::bytes(&draft.body, &[])),
                None => {}
            }
        }
    }
}

/// Text is sent as it is, a list of numbers as those bytes, and anything else as JSON.
fn raw_body(content: Value) -> Body {
    let bytes = content.as_str().map(Vec::from).or_else(|| json::listed_bytes(&content));
    bytes.map_or(Body::Json(content), |bytes| Body::Raw(Frame::new(bytes, Framing::Body)))
}

fn edit_headers(headers: HeaderMap, edits: &Template, variables: &Variables) -> Result<HeaderMap, Diagnostic> {
    let mut all = headers::as_json(&headers);
    edits.overlay(&mut all, variables)?;
    let header = |(name, value): (&String, &Value)| {
        let pair = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(json::text(value).as_bytes()).ok());
        pair.ok_or_else(|| edits.place.error(format!("`{name}` with this value cannot be sent as a header")))
    };
    all.as_object().into_iter().flatten().map(header).collect()
}
