//! Compiles JSON Schemas that come from a peer or a user, and validates values with them.
//!
//! Such a schema cannot be trusted, so no `$ref` is ever fetched, and `cost` refuses work that might never end.

mod cost;
mod flaw;
mod structure;

pub use flaw::Flaw;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, PatternOptions, ValidationError, ValidationOptions, Validator};
use serde_json::Value;
pub use structure::{resolve, subschemas, used_subschemas};

use crate::json;
use crate::revision::Revision;

/// Limits on the time and the memory that one regular expression may take.
const BACKTRACK_LIMIT: usize = 100_000;
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// Whether a value fits a schema, or whether a schema is well formed. Each failure has its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Broken(Flaw),
    /// We cannot tell, for example because a `$ref` leads to another site. That is nobody's fault.
    Unknown(String),
    /// Finding out might take more work than our limits allow.
    TooCostly(String),
}

/// Why a schema cannot be compiled, or why a value was not shown to fit it. The variants are those of [`Verdict`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SchemaError {
    #[error("{0}")]
    Broken(String),
    #[error("{0}")]
    Unknown(String),
    #[error("{0}")]
    TooCostly(String),
}

/// A compiled schema. It does not check `format`, which JSON Schema treats as a hint by default.
#[derive(Debug)]
pub struct Schema {
    /// One validator for each dialect that the schema may be written in. There is at least one.
    validators: Vec<Validator>,
    /// The schema's JSON, if the cost of validating each value has to be estimated first.
    to_estimate: Option<Value>,
}

impl Schema {
    /// Compiles a schema in the dialect that it names, or else in 2020-12.
    pub fn compile(schema: &Value) -> Result<Schema, SchemaError> {
        Schema::of_peer(schema, Revision::V2026_07_28)
    }

    /// Compiles a schema as `revision` reads it. If neither names a dialect, a value may fit 2020-12 or draft-07.
    pub fn of_peer(schema: &Value, revision: Revision) -> Result<Schema, SchemaError> {
        let growth = cost::check_schema(schema).map_err(|limit| SchemaError::TooCostly(limit.to_string()))?;
        let mut validators = Vec::new();
        let mut first_error = None;
        for draft in dialects(schema, revision) {
            // Draft 4 is a last resort, for a schema that no newer dialect can read.
            if draft == Draft::Draft4 && !validators.is_empty() {
                break;
            }
            match options(draft).build(schema) {
                Ok(validator) => validators.push(validator),
                Err(error) => first_error = first_error.or(Some(SchemaError::from(&error))),
            }
        }
        if validators.is_empty() {
            return Err(first_error.unwrap_or_else(|| SchemaError::Unknown(unknown_dialect(schema))));
        }
        let to_estimate = if growth == cost::Growth::MayExplode { Some(schema.clone()) } else { None };
        Ok(Schema { validators, to_estimate })
    }

    /// Fails unless `instance` is known to fit the schema.
    pub fn validate(&self, instance: &Value) -> Result<(), SchemaError> {
        match self.first_error(instance) {
            Ok(None) => Ok(()),
            Ok(Some(error)) => Err(SchemaError::from(&error)),
            Err(limit) => Err(SchemaError::TooCostly(limit.to_string())),
        }
    }

    /// Like [`Schema::validate`], with the outcome as a [`Verdict`].
    pub fn judge(&self, instance: &Value) -> Verdict {
        match self.first_error(instance) {
            Ok(None) => Verdict::Holds,
            Ok(Some(error)) if is_inconclusive(&error) => Verdict::Unknown(describe(&error)),
            Ok(Some(error)) => Verdict::Broken(Flaw::in_value(&error)),
            Err(limit) => Verdict::TooCostly(limit.to_string()),
        }
    }

    fn first_error<'i>(&self, instance: &'i Value) -> Result<Option<ValidationError<'i>>, cost::LimitReached> {
        if let Some(schema) = &self.to_estimate {
            cost::check_instance(schema, instance)?;
        }
        if self.validators.iter().any(|validator| validator.is_valid(instance)) {
            return Ok(None);
        }
        Ok(self.validators[0].validate(instance).err())
    }
}

impl From<&ValidationError<'_>> for SchemaError {
    fn from(error: &ValidationError<'_>) -> SchemaError {
        if is_inconclusive(error) {
            SchemaError::Unknown(describe(error))
        } else {
            SchemaError::Broken(describe(error))
        }
    }
}

/// Checks that a schema is well formed in its dialect or, if it has none, in any dialect.
pub fn check(schema: &Value, revision: Revision) -> Verdict {
    let growth = match cost::check_schema(schema) {
        Ok(growth) => growth,
        Err(limit) => return Verdict::TooCostly(limit.to_string()),
    };
    let mut first_error = None;
    for draft in dialects(schema, revision) {
        let fits_meta_schema = fits_meta_schema(schema, draft);
        // A schema whose cost is proportional has no references, so compiling it would find nothing more.
        if fits_meta_schema && growth == cost::Growth::Proportional {
            return Verdict::Holds;
        }
        // Compiling finds references that lead nowhere, and accepts subschemas in another dialect.
        let Err(error) = options(draft).build(schema) else { return Verdict::Holds };
        let is_dangling_reference = flaw::dangling_target(&error).is_some();
        if !is_dangling_reference && (fits_meta_schema || is_inconclusive(&error)) {
            return Verdict::Unknown(describe(&error));
        }
        first_error.get_or_insert_with(|| Flaw::in_schema(schema, &error));
    }
    first_error.map_or_else(|| Verdict::Unknown(unknown_dialect(schema)), Verdict::Broken)
}

fn fits_meta_schema(schema: &Value, draft: Draft) -> bool {
    match draft {
        Draft::Draft4 => jsonschema::draft4::meta::is_valid(schema),
        Draft::Draft6 => jsonschema::draft6::meta::is_valid(schema),
        Draft::Draft7 => jsonschema::draft7::meta::is_valid(schema),
        Draft::Draft201909 => jsonschema::draft201909::meta::is_valid(schema),
        _ => jsonschema::draft202012::meta::is_valid(schema),
    }
}

/// Whether a schema is in 2020-12, by name or by default.
pub fn is_in_default_dialect(schema: &Value) -> bool {
    Draft::Draft202012.detect(schema) == Draft::Draft202012
}

/// Returns the dialects that a schema may be written in, the likeliest first. One that we do not know gives none.
fn dialects(schema: &Value, revision: Revision) -> Vec<Draft> {
    match schema["$schema"].as_str().map(Draft::from_schema_uri) {
        Some(Draft::Unknown) => vec![],
        Some(named) => vec![named],
        None if revision.has_default_dialect() => vec![Draft::Draft202012],
        None => vec![Draft::Draft202012, Draft::Draft7, Draft::Draft4],
    }
}

fn unknown_dialect(schema: &Value) -> String {
    format!(
        "`$schema` is {}, a version of JSON Schema that mcp-proctor does not know",
        json::brief(schema.get("$schema"))
    )
}

fn options<'a>(draft: Draft) -> ValidationOptions<'a> {
    let patterns = PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT).size_limit(MAX_PATTERN_BYTES);
    jsonschema::options()
        .offline()
        .with_draft(draft)
        .should_validate_formats(false)
        .without_content_media_type_support("application/json")
        .without_content_encoding_support("base64")
        .with_pattern_options(patterns)
}

/// Whether an error may come from our own limits or our library, and not from a fault in the schema or the value.
fn is_inconclusive(error: &ValidationError<'_>) -> bool {
    matches!(
        error.kind(),
        Kind::BacktrackLimitExceeded { .. } | Kind::Format { .. } | Kind::ContentEncoding { .. } | Kind::Referencing(_)
    )
}

fn describe(error: &ValidationError<'_>) -> String {
    let problem = json::clip(&error.to_string(), 200);
    match error.instance_path().as_str() {
        "" => problem,
        path => format!("at {path}: {problem}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const OLD: Revision = Revision::V2025_06_18;
    const NEW: Revision = Revision::V2025_11_25;

    #[test]
    fn a_schema_is_read_in_its_dialect() {
        let tuple = json!({"items": [{"type": "string"}]});
        assert_eq!(check(&tuple, OLD), Verdict::Holds);
        assert!(matches!(check(&tuple, NEW), Verdict::Broken(_)));
        let named = json!({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]});
        assert_eq!(check(&named, NEW), Verdict::Holds);
        assert!(Schema::of_peer(&named, NEW).unwrap().validate(&json!([1])).is_err());
        assert!(matches!(check(&json!({"type": "text"}), OLD), Verdict::Broken(_)));
        assert!(matches!(check(&json!({"$ref": "#/$defs/gone"}), NEW), Verdict::Broken(_)));
    }

    #[test]
    fn a_flaw_is_found_at_the_very_keyword_or_value() {
        let pointer = |verdict| match verdict {
            Verdict::Broken(Flaw { pointer, .. }) => pointer,
            other => panic!("{other:?}"),
        };
        let draft_07 = "http://json-schema.org/draft-07/schema#";
        for (schema, expected) in [
            (json!({"$schema": draft_07, "items": {"properties": {"n": {"type": "int"}}}}), "/items/properties/n/type"),
            (json!({"anyOf": [{"$ref": "#/$defs/a"}, {"$ref": "#/$defs/gone"}], "$defs": {"a": {}}}), "/anyOf/1/$ref"),
            (json!({"properties": {"a/b": {"$ref": "#gone"}}}), "/properties/a~1b/$ref"),
        ] {
            assert_eq!(pointer(check(&schema, NEW)), expected);
        }
        let user = json!({"type": "object", "properties": {"id": {"type": "integer"}}, "additionalProperties": false});
        let schema = Schema::compile(&json!({"items": {"anyOf": [user, {"type": "null"}]}})).unwrap();
        assert_eq!(pointer(schema.judge(&json!([null, {"id": "7"}]))), "/1/id");
        let schema = Schema::compile(&user).unwrap();
        assert_eq!(pointer(schema.judge(&json!({"id": 7, "more": 1}))), "/more");
    }

    #[test]
    fn what_we_lack_is_not_a_fault() {
        for schema in [
            json!({"x-own": 1, "format": "colour", "pattern": "(?<=a+)\\cJ[^]\\k<x>"}),
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "items": {"pattern": "(?<=a+)\\k<x>[\\w-.]"}}),
            json!({"$ref": "https://schemas.invalid/a.json"}),
            json!({"$ref": "https://json-schema.org/draft/2020-12/schema"}),
            json!({"$ref": "http://json-schema.org/draft-07/schema#"}),
            json!({"$schema": "https://schemas.invalid/dialect", "type": 7}),
            json!({"$defs": {"a b": {"$anchor": "a"}}, "allOf": [{"$ref": "#/$defs/a%20b"}, {"$ref": "#a"}]}),
        ] {
            assert!(!matches!(check(&schema, NEW), Verdict::Broken(_)), "{schema}");
        }
    }

    #[test]
    fn schemas_built_to_explode_are_given_up() {
        let twice = |level: usize| json!({"anyOf": vec![json!({"$ref": format!("#/$defs/{}", level + 1)}); 2]});
        let mut levels: Value = (0..60).map(|level| (level.to_string(), twice(level))).collect();
        levels["60"] = false.into();
        assert!(matches!(check(&json!({"$ref": "#/$defs/0", "$defs": levels}), NEW), Verdict::TooCostly(_)));

        let branch = json!({"type": "array", "items": {"$ref": "#"}});
        let schema = Schema::compile(&json!({"anyOf": [branch, branch]})).unwrap();
        let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner]));
        assert!(matches!(schema.judge(&nested(3)), Verdict::Broken(_)));
        assert!(matches!(schema.judge(&nested(60)), Verdict::TooCostly(_)));
    }
}
