//! JSON Schemas that arrive from a peer or a user, compiled offline and within bounds.

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

use crate::json::clip;

const BACKTRACK_LIMIT: usize = 100_000;

/// A compiled schema. No `$ref` is ever fetched, and `format` is an annotation.
#[derive(Debug)]
pub struct Schema(Validator);

impl Schema {
    pub fn compile(schema: &Value) -> Result<Schema, String> {
        jsonschema::options()
            .offline()
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT))
            .build(schema)
            .map(Schema)
            .map_err(|error| describe(&error))
    }

    /// The first way in which `instance` breaks the schema.
    pub fn validate(&self, instance: &Value) -> Result<(), String> {
        self.0.validate(instance).map_err(|error| describe(&error))
    }
}

fn describe(error: &jsonschema::ValidationError<'_>) -> String {
    let problem = clip(&error.to_string(), 200);
    match error.instance_path().as_str() {
        "" => problem,
        path => format!("at {path}: {problem}"),
    }
}
