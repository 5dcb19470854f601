//! Each listed tool: its name, its schemas, and what real hosts make of them.

use std::hash::BuildHasher;

use foldhash::HashSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::json_schema::subschemas;
use mcp_proctor_scenarios::wire::headers::header_params;
use serde_json::Value;

use super::{MAX_REMEMBERED, schemas};
use crate::judge::{Context, Request, Rule};

/// The endings of a parameter's name, in lower case and without separators, that mark it as sensitive.
const SENSITIVE: [&str; 10] = [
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
    /// The hashes of the definitions that were judged, since a list is usually read many times.
    judged: HashSet<u64>,
}

impl Rule for Definitions {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(result) = response.result().filter(|_| request.method() == "tools/list" && cx.is_judged()) else {
            return;
        };
        for tool in result["tools"].as_array().into_iter().flatten() {
            if self.judged.len() >= MAX_REMEMBERED {
                self.judged.clear();
            }
            if let Some(name) = tool["name"].as_str()
                && self.judged.insert(self.judged.hasher().hash_one(tool))
            {
                let shown = brief(tool.get("name"));
                judge_name(cx, name, &shown);
                judge_schemas(cx, tool, &shown);
            }
        }
    }
}

fn is_plain(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

fn judge_name(cx: &mut Context<'_>, name: &str, shown: &str) {
    let length = name.chars().count();
    let long = || format!("the name {shown} has {length} characters");
    let odd = || format!("a tool is named {shown}");
    let is_too_long = !cx.check(ids::TOOLS_NAME_LENGTH, (1..=128).contains(&length), long);
    if !(is_too_long && cx.revision.has_tool_name_rules()) {
        cx.check(ids::HOSTS_TOOL_NAME_OVER_64, length <= 64, long);
    }
    cx.check(ids::TOOLS_NAME_CHARACTERS, is_plain(name), odd);
    cx.check(ids::HOSTS_TOOL_NAME_CHARACTERS, is_plain(name), odd);
    cx.check(ids::HOSTS_TOOL_NAME_DOT, !name.contains('.'), odd);
}

fn judge_schemas(cx: &mut Context<'_>, tool: &Value, shown: &str) {
    // A root of the wrong type is the finding of the shapes.
    let (input, output) = (&tool["inputSchema"], &tool["outputSchema"]);
    if output["type"] == "object" && cx.revision.has_structured_content()
        || output.is_object() && cx.revision.is_modern()
    {
        schemas::judge(cx, output, || format!("the `outputSchema` of {shown}"));
    }
    if input["type"] != "object" {
        return;
    }
    schemas::judge(cx, input, || format!("the `inputSchema` of {shown}"));
    let mut none = |requirement: RequirementId, found: Option<&str>| {
        cx.check(requirement, found.is_none(), || {
            format!("the `inputSchema` of {shown} has `{}`", found.unwrap_or_default())
        });
    };
    let properties = || input["properties"].as_object().into_iter().flatten();
    none(
        ids::HOSTS_SCHEMA_ROOT_COMBINATOR,
        ["oneOf", "anyOf", "allOf"].into_iter().find(|key| input.get(key).is_some()),
    );
    let lacks_items = |part: &Value| part["type"] == "array" && part.get("items").or(part.get("prefixItems")).is_none();
    none(ids::HOSTS_ARRAY_WITHOUT_ITEMS, subschemas(input).any(lacks_items).then_some("type: array"));
    none(ids::HOSTS_SCHEMA_REFERENCE, subschemas(input).find_map(|part| part["$ref"].as_str()));
    none(
        ids::HOSTS_BOOLEAN_PROPERTY_SCHEMA,
        properties().find(|(_, schema)| schema.is_boolean()).map(|(name, _)| &**name),
    );
    let mut names = properties().map(|(name, _)| name.as_str());
    none(ids::HOSTS_PROPERTY_NAME_CHARACTERS, names.find(|name| !is_plain(name) || !(1..=64).contains(&name.len())));
    let mirrored = header_params(input);
    if !mirrored.is_empty() {
        let mut names = mirrored.iter().filter_map(|param| param.path.last().map(String::as_str));
        none(ids::TOOLS_NO_SECRETS_IN_HEADERS, names.find(|name| is_sensitive(name)));
    }
}

fn is_sensitive(name: &str) -> bool {
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    ["token", "ssn"].contains(&name.as_str()) || SENSITIVE.iter().any(|ending| name.ends_with(ending))
}
