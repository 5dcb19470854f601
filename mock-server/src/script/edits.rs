//! The actions that change a message without sending anything: `edit`, `replace`, `status` and the like.

use std::sync::Arc;

use bytes::Bytes;
use mcp_proctor_scenarios::language::script::{Action, Replacement};
use mcp_proctor_scenarios::language::{Diagnostic, Template, Variables};
use mcp_proctor_scenarios::wire::Framing;
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::{Frame, json};
use serde_json::json;

use crate::connection::{Input, Packet, Rewrite};

/// An edit of something that the input lacks, such as the headers of a line, does nothing.
pub(super) fn edit_input(input: &mut Input, action: &Action, variables: &Variables) -> Result<(), Diagnostic> {
    match action {
        Action::Edit(edit) if let Some(frame) = &mut input.frame => {
            let mut message = frame.json().cloned().unwrap_or_default();
            edit.overlay(&mut message, variables)?;
            *frame = Frame::new(message.to_string(), Framing::Body);
        }
        Action::Replace(replacement) if let Some(frame) = &mut input.frame => {
            let rewrite = rewrite_of(replacement, variables)?;
            *frame = Frame::new(rewrite(frame.bytes()), Framing::Body);
        }
        Action::EditHeaders(edit) if let Some(head) = &mut input.head => {
            edit.overlay_headers(&mut Arc::make_mut(head).headers, variables)?;
        }
        _ => {}
    }
    Ok(())
}

/// An edit of something that the packet lacks, such as the result of an error, does nothing.
pub(super) fn edit_output(packet: &mut Packet, action: &Action, variables: &Variables) -> Result<(), Diagnostic> {
    match action {
        Action::Edit(edit) if packet.raw.is_some() => packet.raw = Some(render_bytes(edit, variables)?),
        Action::Edit(edit) => packet.message = edit.apply(packet.message.take(), variables)?,
        Action::EditResult(edit) => {
            if let Some(result) = packet.message.as_mut().and_then(|message| message.get_mut("result")) {
                edit.overlay(result, variables)?;
            }
        }
        Action::EditHeaders(edit) => edit.overlay_headers(&mut packet.headers, variables)?,
        Action::Replace(replacement) => packet.rewrites.push(rewrite_of(replacement, variables)?),
        Action::Status(status) if packet.status.is_some() => packet.status = Some(*status),
        Action::Sse(edit) => packet.sse = edited_sse_fields(&packet.sse, edit, variables)?,
        Action::Pieces(size) => packet.piece_size = Some(*size),
        _ => {}
    }
    Ok(())
}

fn edited_sse_fields(fields: &SseFields, edit: &Template, variables: &Variables) -> Result<SseFields, Diagnostic> {
    let mut edited = json!(fields);
    edit.overlay(&mut edited, variables)?;
    let text = |name| edited.get(name).map(json::text);
    Ok(SseFields {
        event: text("event"),
        id: text("id"),
        retry: text("retry"),
        truncated: edited["truncated"] == true,
        lacks_data_prefix: false,
    })
}

fn rewrite_of(replacement: &Replacement, variables: &Variables) -> Result<Rewrite, Diagnostic> {
    let regex = replacement.regex.clone();
    let with = render_bytes(&replacement.with, variables)?;
    Ok(Arc::new(move |bytes| regex.replace_all(bytes, &with[..]).into_owned().into()))
}

pub(super) fn render_bytes(template: &Template, variables: &Variables) -> Result<Bytes, Diagnostic> {
    Ok(to_bytes(&template.render(variables)?))
}

/// Text is taken as it is, a list of numbers as those bytes, and anything else as JSON.
pub(super) fn to_bytes(value: &serde_json::Value) -> Bytes {
    json::listed_bytes(value).unwrap_or_else(|| json::text(value).into_bytes()).into()
}
