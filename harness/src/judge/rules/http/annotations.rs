//! Where a tool's input schema may say `x-mcp-header`, and what it may say.

use foldhash::HashSet;
use http::HeaderName;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, clip};
use serde_json::Value;

use crate::judge::{Context, Request, Rule};

/// Keywords whose value is data, in which `x-mcp-header` means nothing.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
/// Keywords whose value gives a schema for each name.
const BY_NAME: [&str; 6] =
    ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

pub struct Annotations;

impl Rule for Annotations {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !cx.revision.is_modern() || request.method() != "tools/list" {
            return;
        }
        for tool in response.result().and_then(|result| result["tools"].as_array()).into_iter().flatten() {
            let mut names = HashSet::default();
            visit(&tool["inputSchema"], Place::Root, &mut |mark, schema, place| {
                let problem = problem(mark, schema, place, &mut names);
                cx.check(ids::HTTP_HEADER_ANNOTATION_VALID, problem.is_none(), || {
                    let name = clip(tool["name"].as_str().unwrap_or_default(), 80);
                    format!("`{name}`: the x-mcp-header {} {}", brief(Some(mark)), problem.unwrap_or_default())
                });
            });
        }
    }
}

pub fn are_valid(input_schema: &Value) -> bool {
    let (mut names, mut valid) = (HashSet::default(), true);
    visit(input_schema, Place::Root, &mut |mark, schema, place| {
        valid &= problem(mark, schema, place, &mut names).is_none()
    });
    valid
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Root,
    /// Reached from the root through `properties` alone.
    Property,
    Elsewhere,
}

/// Calls `found` with each mark, the schema that has it, and where that is.
fn visit(schema: &Value, place: Place, found: &mut impl FnMut(&Value, &Value, Place)) {
    schema.as_array().into_iter().flatten().for_each(|item| visit(item, Place::Elsewhere, found));
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("x-mcp-header", _) => found(value, schema, place),
            (keyword, Value::Object(named)) if BY_NAME.contains(&keyword) => {
                let is_reachable = keyword == "properties" && place != Place::Elsewhere;
                let inner = if is_reachable { Place::Property } else { Place::Elsewhere };
                named.values().for_each(|schema| visit(schema, inner, found));
            }
            (keyword, _) if DATA.contains(&keyword) || keyword.starts_with("x-") => {}
            _ => visit(value, Place::Elsewhere, found),
        }
    }
}

fn problem(mark: &Value, schema: &Value, place: Place, names: &mut HashSet<HeaderName>) -> Option<&'static str> {
    let Some(name) = mark.as_str().and_then(|mark| HeaderName::try_from(mark).ok()) else {
        return Some("is not an HTTP token");
    };
    if place != Place::Property {
        Some("is not on a property that `properties` alone leads to")
    } else if !names.insert(name) {
        Some("is used twice")
    } else if allows_other_types(schema) {
        Some("is on a property that is not a string, an integer or a boolean")
    } else {
        None
    }
}

/// Null is allowed beside the three types, since it only leaves the header out.
fn allows_other_types(schema: &Value) -> bool {
    let is_other = |name: &Value| matches!(name.as_str(), Some("number" | "object" | "array"));
    match schema.get("type") {
        Some(Value::Array(names)) => names.iter().any(is_other),
        Some(name) => is_other(name),
        None => ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten().any(allows_other_types),
    }
}
