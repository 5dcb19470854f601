//! JSON Schemas that arrive from a peer or a user, compiled offline and within bounds.

mod cost;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, PatternOptions, ReferencingError, ValidationError, ValidationOptions, Validator};
use serde_json::Value;

use crate::Revision;
use crate::json::clip;

const BACKTRACK_LIMIT: usize = 100_000;
const PATTERN_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Broken(String),
    /// It lies beyond what we can or will compute, which is nobody's fault.
    Unknown(String),
    /// It might take more work than our limits allow.
    TooCostly(String),
}

/// A compiled schema. No `$ref` is ever fetched, and `format` is an annotation.
#[derive(Debug)]
pub struct Schema {
    /// One for each dialect that it may be meant in.
    readings: Vec<Validator>,
    /// Kept if the work of validating has to be estimated first.
    intricate: Option<Value>,
}

impl Schema {
    /// Compiles a schema in the dialect that it names, or else in 2020-12.
    pub fn compile(schema: &Value) -> Result<Schema, String> {
        Schema::of_peer(schema, Revision::V2026_07_28)
    }

    /// Compiles a schema as `revision` reads it. Without a default dialect, a value may fit 2020-12 or draft-07.
    pub fn of_peer(schema: &Value, revision: Revision) -> Result<Schema, String> {
        let intricate = cost::of_compiling(schema)?.then(|| schema.clone());
        let (mut readings, mut problem) = (Vec::new(), None);
        for draft in dialects(schema, revision) {
            if draft == Draft::Draft4 && !readings.is_empty() {
                break;
            }
            match options(draft).build(schema) {
                Ok(validator) => readings.push(validator),
                Err(error) => problem = problem.or(Some(describe(&error))),
            }
        }
        if readings.is_empty() {
            return Err(problem.unwrap_or_else(|| unknown_dialect(schema)));
        }
        Ok(Schema { readings, intricate })
    }

    /// The first way in which `instance` breaks the schema, or why that cannot be told.
    pub fn validate(&self, instance: &Value) -> Result<(), String> {
        match self.judge(instance) {
            Verdict::Holds => Ok(()),
            Verdict::Broken(why) | Verdict::Unknown(why) | Verdict::TooCostly(why) => Err(why),
        }
    }

    pub fn judge(&self, instance: &Value) -> Verdict {
        if let Some(Err(why)) = self.intricate.as_ref().map(|schema| cost::of_validating(schema, instance)) {
            return Verdict::TooCostly(why);
        }
        if self.readings.iter().any(|validator| validator.is_valid(instance)) {
            return Verdict::Holds;
        }
        match self.readings[0].validate(instance) {
            Ok(()) => Verdict::Holds,
            Err(error) if is_inconclusive(&error) => Verdict::Unknown(describe(&error)),
            Err(error) => Verdict::Broken(describe(&error)),
        }
    }
}

/// Whether a schema is well formed in its dialect or, where it has none, in any.
pub fn check(schema: &Value, revision: Revision) -> Verdict {
    let is_intricate = match cost::of_compiling(schema) {
        Ok(is_intricate) => is_intricate,
        Err(why) => return Verdict::TooCostly(why),
    };
    let mut problem = None;
    for draft in dialects(schema, revision) {
        let fits_meta_schema = match draft {
            Draft::Draft4 => jsonschema::draft4::meta::is_valid(schema),
            Draft::Draft6 => jsonschema::draft6::meta::is_valid(schema),
            Draft::Draft7 => jsonschema::draft7::meta::is_valid(schema),
            Draft::Draft201909 => jsonschema::draft201909::meta::is_valid(schema),
            _ => jsonschema::draft202012::meta::is_valid(schema),
        };
        if fits_meta_schema && !is_intricate {
            return Verdict::Holds;
        }
        // Compiling finds references that lead nowhere, and knows of subschemas in another dialect.
        let Err(error) = options(draft).build(schema) else { return Verdict::Holds };
        match error.kind() {
            Kind::Referencing(ReferencingError::PointerToNowhere { .. } | ReferencingError::NoSuchAnchor { .. }) => {}
            _ if fits_meta_schema || is_inconclusive(&error) => return Verdict::Unknown(describe(&error)),
            _ => {}
        }
        problem = problem.or(Some(describe(&error)));
    }
    problem.map_or_else(|| Verdict::Unknown(unknown_dialect(schema)), Verdict::Broken)
}

/// Whether a schema is in 2020-12, by name or by default.
pub fn is_in_default_dialect(schema: &Value) -> bool {
    Draft::Draft202012.detect(schema) == Draft::Draft202012
}

/// A schema and all the schemas within it, in any dialect. References are not followed.
pub fn subschemas(schema: &Value) -> impl Iterator<Item = &Value> {
    let mut unvisited = vec![schema];
    std::iter::from_fn(move || {
        let next = unvisited.pop()?;
        unvisited.extend(cost::children(next).map(|(_, _, child)| child));
        Some(next)
    })
}

/// What a `$ref` within `root` points at, if it is a plain JSON Pointer.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

fn dialects(schema: &Value, revision: Revision) -> Vec<Draft> {
    match schema["$schema"].as_str().map(Draft::from_schema_uri) {
        Some(Draft::Unknown) => vec![],
        Some(named) => vec![named],
        None if revision.has_default_dialect() => vec![Draft::Draft202012],
        None => vec![Draft::Draft202012, Draft::Draft7, Draft::Draft4],
    }
}

fn unknown_dialect(schema: &Value) -> String {
    format!("the dialect {} is not known", crate::json::brief(schema.get("$schema")))
}

fn options<'a>(draft: Draft) -> ValidationOptions<'a> {
    let patterns = PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT).size_limit(PATTERN_BYTES);
    jsonschema::options()
        .offline()
        .with_draft(draft)
        .should_validate_formats(false)
        .without_content_media_type_support("application/json")
        .without_content_encoding_support("base64")
        .with_pattern_options(patterns)
}

fn is_inconclusive(error: &ValidationError<'_>) -> bool {
    matches!(
        error.kind(),
        Kind::BacktrackLimitExceeded { .. } | Kind::Format { .. } | Kind::ContentEncoding { .. } | Kind::Referencing(_)
    )
}

fn describe(error: &ValidationError<'_>) -> String {
    let problem = clip(&error.to_string(), 200);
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
