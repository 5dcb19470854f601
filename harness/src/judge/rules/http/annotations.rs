//! Checks the `x-mcp-header` annotations in a tool's `inputSchema`, which ask a modern client to copy an argument into
//! an HTTP header. Each must be a legal header name, be used once, and stand on a simple property.

use foldhash::HashSet;
use http::HeaderName;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, items};
use serde_json::Value;

use crate::judge::rules::support::{members, short};
use crate::judge::{Context, Request, Rule};

/// Keywords whose value is data and not a schema, so that `x-mcp-header` means nothing inside it.
const DATA_KEYWORDS: [&str; 4] = ["const", "default", "enum", "examples"];
/// Keywords whose value maps names to schemas.
const SCHEMA_MAP_KEYWORDS: [&str; 6] =
    ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

pub struct Annotations;

impl Rule for Annotations {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !cx.revision.is_modern() || request.method() != "tools/list" {
            return;
        }
        let Some(result) = response.result() else { return };
        for tool in items(&result["tools"]) {
            for annotation in annotations_in(&tool["inputSchema"]) {
                match annotation.problem {
                    None => cx.pass(ids::HTTP_HEADER_ANNOTATION_VALID),
                    Some(problem) => cx.at(annotation.value).fail(ids::HTTP_HEADER_ANNOTATION_VALID, || {
                        let name = short(tool["name"].as_str().unwrap_or_default());
                        format!("`{name}`: the x-mcp-header {} {problem}", brief(Some(annotation.value)))
                    }),
                }
            }
        }
    }
}

/// Whether every annotation in a schema is valid.
pub fn are_valid(input_schema: &Value) -> bool {
    annotations_in(input_schema).iter().all(|annotation| annotation.problem.is_none())
}

struct Annotation<'a> {
    value: &'a Value,
    /// What is wrong with it, as the end of a sentence.
    problem: Option<&'static str>,
}

/// Where a schema is within the tool's `inputSchema`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SchemaPosition {
    Root,
    /// Reached from the root through `properties` alone. Only here is an annotation allowed.
    Property,
    Elsewhere,
}

fn annotations_in(input_schema: &Value) -> Vec<Annotation<'_>> {
    let mut search = Search::default();
    search.visit(input_schema, SchemaPosition::Root);
    search.found
}

#[derive(Default)]
struct Search<'a> {
    found: Vec<Annotation<'a>>,
    /// The header names so far, which are compared without regard to case.
    names: HashSet<HeaderName>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, schema: &'a Value, position: SchemaPosition) {
        for item in items(schema) {
            self.visit(item, SchemaPosition::Elsewhere);
        }
        for (keyword, value) in members(schema) {
            let keyword = keyword.as_str();
            if keyword == "x-mcp-header" {
                let problem = self.problem(value, schema, position);
                self.found.push(Annotation { value, problem });
            } else if SCHEMA_MAP_KEYWORDS.contains(&keyword) && value.is_object() {
                let leads_to_properties = keyword == "properties" && position != SchemaPosition::Elsewhere;
                let inner = if leads_to_properties { SchemaPosition::Property } else { SchemaPosition::Elsewhere };
                for (_, subschema) in members(value) {
                    self.visit(subschema, inner);
                }
            } else if !DATA_KEYWORDS.contains(&keyword) && !keyword.starts_with("x-") {
                self.visit(value, SchemaPosition::Elsewhere);
            }
        }
    }

    fn problem(&mut self, annotation: &Value, schema: &Value, position: SchemaPosition) -> Option<&'static str> {
        let Some(name) = annotation.as_str().and_then(|name| HeaderName::try_from(name).ok()) else {
            return Some("is not a legal name for an HTTP header");
        };
        if position != SchemaPosition::Property {
            Some("is not on a property that is reached from the root through `properties` alone")
        } else if !self.names.insert(name) {
            Some("is used twice")
        } else if allows_other_types(schema) {
            Some("is on a property that is not a string, an integer or a boolean")
        } else {
            None
        }
    }
}

/// Whether a schema allows more than strings, integers and booleans. `null` is fine, as it only leaves the header out.
fn allows_other_types(schema: &Value) -> bool {
    let is_other = |name: &Value| matches!(name.as_str(), Some("number" | "object" | "array"));
    match schema.get("type") {
        Some(Value::Array(names)) => names.iter().any(is_other),
        Some(name) => is_other(name),
        None => items(&schema["anyOf"]).iter().chain(items(&schema["oneOf"])).any(allows_other_types),
    }
}
