//! Checks the definition of each tool in `tools/list`: its name and its schemas.
//!
//! `hosts.rs` notes what real hosts reject in a legal schema.

use foldhash::HashSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::headers::header_params;
use serde_json::Value;

use super::{MAX_REMEMBERED, hosts, schemas};
use crate::judge::rules::support::{hash, members, quoted};
use crate::judge::{Context, Request, Rule};
use crate::tools::is_sensitive_argument;

/// The longest tool name that the specification allows.
const MAX_NAME_CHARS: usize = 128;

#[derive(Default)]
pub struct Definitions {
    /// The hashes of the definitions that were judged. A list is usually read many times, and judging it is costly.
    judged: HashSet<u64>,
}

impl Rule for Definitions {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if request.method() != "tools/list" || !cx.is_judged() {
            return;
        }
        let Some(result) = response.result() else { return };
        for tool in items(&result["tools"]) {
            if self.judged.len() >= MAX_REMEMBERED {
                self.judged.clear();
            }
            let Some(name) = tool["name"].as_str() else { continue };
            let is_new = self.judged.insert(hash(tool));
            if is_new {
                check_name(&mut cx.at(&tool["name"]), name);
                check_output_schema(cx, name, &tool["outputSchema"]);
                check_input_schema(cx, name, &tool["inputSchema"]);
            }
        }
    }
}

fn check_name(cx: &mut Context<'_>, name: &str) {
    let length = name.chars().count();
    let about_length = || format!("the name {} has {length} characters", quoted(name));
    let has_legal_length = (1..=MAX_NAME_CHARS).contains(&length);
    cx.check(ids::TOOLS_NAME_LENGTH, has_legal_length, about_length);
    let was_reported = !has_legal_length && cx.revision.has_tool_name_rules();
    if !was_reported {
        cx.check(ids::HOSTS_TOOL_NAME_OVER_64, length <= hosts::MAX_NAME_CHARS, about_length);
    }

    let character = hosts::unsafe_character(name);
    for requirement in [ids::TOOLS_NAME_CHARACTERS, ids::HOSTS_TOOL_NAME_CHARACTERS] {
        match character {
            Some(character) => cx.fail(requirement, || format!("the name {} has {character:?} in it", quoted(name))),
            None => cx.pass(requirement),
        }
    }
    cx.check(ids::HOSTS_TOOL_NAME_DOT, !name.contains('.'), || format!("a tool is named {}", quoted(name)));
}

fn check_output_schema(cx: &mut Context<'_>, tool: &str, schema: &Value) {
    let is_object_schema = fits_shapes(cx, schema) && cx.revision.has_structured_content();
    let is_modern_schema = schema.is_object() && cx.revision.is_modern();
    if is_object_schema || is_modern_schema {
        schemas::check_schema(cx, schema, || format!("the `outputSchema` of {}", quoted(tool)));
    }
}

fn check_input_schema(cx: &mut Context<'_>, tool: &str, schema: &Value) {
    if !fits_shapes(cx, schema) {
        return;
    }
    schemas::check_schema(cx, schema, || format!("the `inputSchema` of {}", quoted(tool)));
    hosts::check_input_schema(cx, tool, schema);
    for param in header_params(schema) {
        let Some(name) = param.path.last() else { continue };
        let property = param.path.iter().fold(schema, |parent, name| &parent["properties"][name]);
        cx.at(&property["x-mcp-header"]).check(ids::TOOLS_NO_SECRETS_IN_HEADERS, !is_sensitive_argument(name), || {
            format!("{} has its argument {} sent in a header", quoted(tool), quoted(name))
        });
    }
}

/// Whether the root of a schema is as the revision's own schema demands. If not, the shapes have reported it.
fn fits_shapes(cx: &Context<'_>, schema: &Value) -> bool {
    let is_map_of_objects = |map: &Value| map.is_object() && members(map).all(|(_, property)| property.is_object());
    let is_list_of_names = |list: &Value| list.is_array() && items(list).iter().all(Value::is_string);
    let has_legacy_form =
        schema.get("properties").is_none_or(is_map_of_objects) && schema.get("required").is_none_or(is_list_of_names);
    schema["type"] == "object" && (cx.revision.is_modern() || has_legacy_form)
}
