//! Reading one schema object inside a document: its keywords, and the target of its `$ref`.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// A schema, or the value of one of its keywords, with the document in which references are resolved.
#[derive(Clone, Copy)]
pub struct Subschema<'a> {
    root: &'a Value,
    pub value: &'a Value,
}

/// The schemas of an array's items.
pub struct ItemSchemas<'a> {
    /// One for each of the first items.
    pub leading: Vec<Subschema<'a>>,
    pub rest: Option<Subschema<'a>>,
}

impl<'a> Subschema<'a> {
    pub fn root(root: &'a Value) -> Subschema<'a> {
        Subschema { root, value: root }
    }

    fn with_value(self, value: &'a Value) -> Subschema<'a> {
        Subschema { root: self.root, value }
    }

    pub fn get(self, keyword: &str) -> Option<Subschema<'a>> {
        self.value.get(keyword).map(|value| self.with_value(value))
    }

    /// Returns the schemas under a keyword that holds a list of them, such as `anyOf`.
    pub fn list(self, keyword: &str) -> Option<Vec<Subschema<'a>>> {
        let items = self.value.get(keyword)?.as_array()?;
        Some(items.iter().map(|value| self.with_value(value)).collect())
    }

    /// Returns the names and schemas under a keyword that holds an object of them, such as `properties`.
    pub fn members(self, keyword: &str) -> Vec<(&'a str, Subschema<'a>)> {
        let Some(members) = self.value.get(keyword).and_then(Value::as_object) else { return Vec::new() };
        members.iter().map(|(name, value)| (name.as_str(), self.with_value(value))).collect()
    }

    /// Returns what its `$ref` names in the same document, by a JSON pointer, an `$anchor` or an `$id`.
    pub fn reference_target(self) -> Option<Subschema<'a>> {
        let reference = self.value.get("$ref")?.as_str()?;
        let fragment = reference.strip_prefix('#').map(|text| percent_decode_str(text).decode_utf8_lossy());
        let is_named = |value: &Value| {
            value["$id"] == reference || fragment.as_deref().is_some_and(|anchor| value["$anchor"] == anchor)
        };
        let by_pointer = fragment.as_deref().and_then(|pointer| self.root.pointer(pointer));
        by_pointer.or_else(|| find(self.root, &is_named)).map(|value| self.with_value(value))
    }

    /// Returns a number that identifies this schema in memory. One that is only a `$ref` has that of its target.
    pub fn identity(self) -> usize {
        let has_one_keyword = self.value.as_object().is_some_and(|keywords| keywords.len() == 1);
        let schema = if has_one_keyword { self.reference_target().unwrap_or(self) } else { self };
        std::ptr::from_ref(schema.value).addr()
    }

    /// Returns the schemas that `properties` and `patternProperties` give the property `name`.
    pub fn schemas_for_property(self, name: &str) -> Vec<Subschema<'a>> {
        let mut schemas = Vec::new();
        schemas.extend(self.get("properties").and_then(|properties| properties.get(name)));
        for (pattern, schema) in self.members("patternProperties") {
            if regex::Regex::new(pattern).is_ok_and(|regex| regex.is_match(name)) {
                schemas.push(schema);
            }
        }
        schemas
    }

    /// Reads both draft 7's `items: [...]` and the `prefixItems` of later dialects.
    pub fn item_schemas(self) -> ItemSchemas<'a> {
        match self.list("items") {
            Some(leading) => ItemSchemas { leading, rest: self.get("additionalItems") },
            None => ItemSchemas { leading: self.list("prefixItems").unwrap_or_default(), rest: self.get("items") },
        }
    }

    /// Whether it is `true` or `{}`.
    pub fn allows_anything(self) -> bool {
        *self.value == true || self.value.as_object().is_some_and(|keywords| keywords.is_empty())
    }
}

/// Returns the first value at any depth of `value`, or `value` itself, that is `wanted`.
pub fn find<'a>(value: &'a Value, wanted: &impl Fn(&Value) -> bool) -> Option<&'a Value> {
    if wanted(value) {
        return Some(value);
    }
    match value {
        Value::Array(items) => items.iter().find_map(|item| find(item, wanted)),
        Value::Object(members) => members.values().find_map(|member| find(member, wanted)),
        _ => None,
    }
}
