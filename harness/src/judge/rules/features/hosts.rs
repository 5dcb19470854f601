//! Notes what some real hosts reject in a tool's `inputSchema`, although the specification allows it.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::json_schema::used_subschemas;
use serde_json::Value;

use crate::judge::Context;
use crate::judge::rules::support::{members, quoted};

/// The longest name of a tool or a property that every host accepts.
pub const MAX_NAME_CHARS: usize = 64;

pub fn check_input_schema(cx: &mut Context<'_>, tool: &str, schema: &Value) {
    let mut forbid = |requirement: RequirementId, found: Option<(&Value, String)>| match found {
        Some((part, words)) => cx.at(part).fail(requirement, || format!("{} has {words}", quoted(tool))),
        None => cx.pass(requirement),
    };
    let at_root = |keyword| Some((schema.get(keyword)?, format!("`{keyword}` at the root of its `inputSchema`")));
    forbid(ids::HOSTS_SCHEMA_ROOT_COMBINATOR, ["oneOf", "anyOf", "allOf"].into_iter().find_map(at_root));

    let used = used_subschemas(schema);
    let array = used.iter().find(|(_, part)| is_array_without_items(part));
    let array = array.map(|(name, part)| (&part["type"], format!("an array without `items`{}", within(*name))));
    forbid(ids::HOSTS_ARRAY_WITHOUT_ITEMS, array);

    let reference = used.iter().map(|(name, part)| (name, &part["$ref"])).find(|(_, target)| target.is_string());
    let reference = reference.map(|(name, to)| (to, format!("a `$ref` to {}{}", brief(Some(to)), within(*name))));
    forbid(ids::HOSTS_SCHEMA_REFERENCE, reference);

    let boolean = members(&schema["properties"]).find(|(_, property)| property.is_boolean());
    let boolean = boolean.map(|(name, property)| (property, format!("`{property}` as the schema of {}", quoted(name))));
    forbid(ids::HOSTS_BOOLEAN_PROPERTY_SCHEMA, boolean);

    let misnamed = members(&schema["properties"]).find(|(name, _)| !is_portable_property_name(name));
    let misnamed = misnamed.map(|(name, property)| (property, format!("an argument named {}", quoted(name))));
    forbid(ids::HOSTS_PROPERTY_NAME_CHARACTERS, misnamed);
}

/// The first character of a name that is not a letter, a digit, `_`, `-` or `.`.
pub fn unsafe_character(name: &str) -> Option<char> {
    name.chars().find(|c| !c.is_ascii_alphanumeric() && !"_-.".contains(*c))
}

fn is_portable_property_name(name: &str) -> bool {
    unsafe_character(name).is_none() && (1..=MAX_NAME_CHARS).contains(&name.len())
}

fn is_array_without_items(schema: &Value) -> bool {
    let may_be_array = schema["type"] == "array" || items(&schema["type"]).iter().any(|one| one == "array");
    may_be_array && schema.get("items").is_none() && schema.get("prefixItems").is_none()
}

fn within(property: Option<&str>) -> String {
    property.map(|name| format!(" in the property {}", quoted(name))).unwrap_or_default()
}
