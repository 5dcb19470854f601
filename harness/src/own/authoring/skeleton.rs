//! A scenario in comments, for a tool that `init` could write no real one for.

use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::text::visible;
use mcp_proctor_scenarios::json;
use serde_json::{Map, Value, json};

use super::{literal_key, step, yaml};

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];

pub struct Skeleton {
    scenario: Value,
    /// The arguments that it leaves out.
    optional: Vec<String>,
}

impl Skeleton {
    /// `definition` is the entry in the server's list.
    pub fn new(name: &str, method: &str, params: &Value, definition: &Value) -> Skeleton {
        let mut step = step(method, params, &[&json!({"result": {}})], &Secrets::default());
        let members = expected_members(&definition["outputSchema"]);
        if !members.is_empty() {
            step["result"] = json!({ "structuredContent": members });
        }
        let names = definition["inputSchema"]["properties"].as_object().into_iter().flat_map(Map::keys);
        let optional = names.filter(|name| params["arguments"].get(name).is_none()).cloned().collect();
        Skeleton { scenario: json!({"name": name, "steps": [step]}), optional }
    }

    pub fn of_scenario(scenario: Value) -> Skeleton {
        Skeleton { scenario, optional: Vec::new() }
    }

    pub fn name(&self) -> String {
        json::text(&self.scenario["name"])
    }

    /// With the first `# ` of each line removed, it is a document of its own, in which `why` is still a comment.
    pub fn as_comment(&self, why: &str) -> String {
        let mut lines = vec!["---".to_owned(), format!("# This {why}.")];
        if !self.optional.is_empty() {
            lines.push(format!("# It also takes {}.", self.optional.join(", ")));
        }
        lines.extend(yaml::document(&self.scenario).lines().map(str::to_owned));
        lines.iter().map(|line| format!("# {}\n", visible(line))).collect()
    }
}

/// A pattern for each member that a result must have.
fn expected_members(schema: &Value) -> Map<String, Value> {
    let pattern = |name: &str| match schema["properties"][name]["type"].as_str().filter(|kind| TYPES.contains(kind)) {
        Some(kind) => json!({"$type": kind}),
        None => json!({"$absent": false}),
    };
    let names = json::items(&schema["required"]).iter().filter_map(Value::as_str);
    names.map(|name| (literal_key(name), pattern(name))).collect()
}
