//! Checks the definition of each tool in `tools/list`: its name and its schemas.
//!
//! The `HOSTS_` requirements are not from the specification. They note what some real hosts reject.

use foldhash::HashSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::json_schema::subschemas;
use mcp_proctor_scenarios::wire::headers::header_params;
use serde_json::Value;

use super::{MAX_REMEMBERED, schemas};
use crate::judge::rules::support::{hash, members, quoted};
use crate::judge::{Context, Request, Rule};

/// The longest tool name that the specification allows.
const MAX_NAME_CHARS: usize = 128;
/// The longest name of a tool or a property that every host accepts.
const MAX_NAME_CHARS_IN_HOSTS: usize = 64;

/// A parameter is sensitive if its name, in lower case and without separators, is one of these.
const SENSITIVE_NAMES: [&str; 2] = ["token", "ssn"];
/// It is also sensitive if that name ends in one of these.
const SENSITIVE_ENDINGS: [&str; 10] = [
    "password",
    "passphrase",
    "secret",
    "apikey",
    "privatekey",
    "accesstoken",
    "authtoken",
    "apitoken",
    "cardnumber",
    "creditcard",
];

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
                check_name(cx, name);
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
        cx.check(ids::HOSTS_TOOL_NAME_OVER_64, length <= MAX_NAME_CHARS_IN_HOSTS, about_length);
    }

    let about_characters = || format!("a tool is named {}", quoted(name));
    cx.check(ids::TOOLS_NAME_CHARACTERS, has_only_safe_characters(name), about_characters);
    cx.check(ids::HOSTS_TOOL_NAME_CHARACTERS, has_only_safe_characters(name), about_characters);
    cx.check(ids::HOSTS_TOOL_NAME_DOT, !name.contains('.'), about_characters);
}

fn check_output_schema(cx: &mut Context<'_>, tool: &str, schema: &Value) {
    // The shapes report a schema whose root has a type that the revision does not allow.
    let is_object_schema = schema["type"] == "object" && cx.revision.has_structured_content();
    let is_modern_schema = schema.is_object() && cx.revision.is_modern();
    if is_object_schema || is_modern_schema {
        schemas::check_schema(cx, schema, || format!("the `outputSchema` of {}", quoted(tool)));
    }
}

fn check_input_schema(cx: &mut Context<'_>, tool: &str, schema: &Value) {
    // The shapes report any other type.
    if schema["type"] != "object" {
        return;
    }
    let place = || format!("the `inputSchema` of {}", quoted(tool));
    schemas::check_schema(cx, schema, place);

    let mut forbid = |requirement: RequirementId, found: Option<&str>| match found {
        Some(found) => cx.fail(requirement, || format!("{} has `{found}`", place())),
        None => cx.pass(requirement),
    };
    let combinator = ["oneOf", "anyOf", "allOf"].into_iter().find(|keyword| schema.get(keyword).is_some());
    forbid(ids::HOSTS_SCHEMA_ROOT_COMBINATOR, combinator);

    let has_array_without_items = subschemas(schema).any(is_array_without_items);
    forbid(ids::HOSTS_ARRAY_WITHOUT_ITEMS, has_array_without_items.then_some("type: array"));

    let reference = subschemas(schema).find_map(|part| part["$ref"].as_str());
    forbid(ids::HOSTS_SCHEMA_REFERENCE, reference);

    let boolean_property = members(&schema["properties"]).find(|(_, property)| property.is_boolean());
    forbid(ids::HOSTS_BOOLEAN_PROPERTY_SCHEMA, boolean_property.map(|(name, _)| name.as_str()));

    let mut property_names = members(&schema["properties"]).map(|(name, _)| name.as_str());
    forbid(ids::HOSTS_PROPERTY_NAME_CHARACTERS, property_names.find(|name| !is_portable_property_name(name)));

    let sent_in_headers = header_params(schema);
    if !sent_in_headers.is_empty() {
        let mut names = sent_in_headers.iter().filter_map(|param| param.path.last().map(String::as_str));
        forbid(ids::TOOLS_NO_SECRETS_IN_HEADERS, names.find(|name| is_sensitive(name)));
    }
}

fn has_only_safe_characters(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

fn is_portable_property_name(name: &str) -> bool {
    has_only_safe_characters(name) && (1..=MAX_NAME_CHARS_IN_HOSTS).contains(&name.len())
}

fn is_array_without_items(schema: &Value) -> bool {
    schema["type"] == "array" && schema.get("items").is_none() && schema.get("prefixItems").is_none()
}

fn is_sensitive(name: &str) -> bool {
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    SENSITIVE_NAMES.contains(&name.as_str()) || SENSITIVE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
