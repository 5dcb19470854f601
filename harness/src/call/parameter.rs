//! What a tool's schema says of one of its parameters: enough to type an argument, and to describe it in a line.

use indexmap::{IndexMap, IndexSet};
use mcp_proctor_scenarios::json::{self, items};
use mcp_proctor_scenarios::json_schema::resolve;
use serde_json::Value;

use crate::tools::constraints::Constraints;

/// A schema may refer to itself.
const MAX_SCHEMAS: usize = 100;
const MAX_DESCRIBED_DEPTH: usize = 2;

/// A value that a schema describes, be it all the arguments or one of them.
pub struct Parameter<'a> {
    root: &'a Value,
    /// The schema, and all that it brings in with `$ref`, `allOf`, `anyOf` and `oneOf`.
    schemas: Constraints<'a>,
}

impl<'a> Parameter<'a> {
    pub fn root(schema: &'a Value) -> Parameter<'a> {
        Parameter::new(schema, vec![schema])
    }

    fn new(root: &'a Value, mut schemas: Vec<&'a Value>) -> Parameter<'a> {
        let mut visited = 0;
        while let Some(schema) = schemas.get(visited).copied().filter(|_| visited < MAX_SCHEMAS) {
            schemas.extend(schema["$ref"].as_str().and_then(|reference| resolve(root, reference)));
            schemas.extend(["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| items(&schema[keyword])));
            visited += 1;
        }
        Parameter { root, schemas: Constraints(schemas) }
    }

    pub fn members(&self) -> IndexMap<&'a str, Parameter<'a>> {
        self.schemas.properties().map(|(name, _)| (name, self.member(name))).collect()
    }

    pub fn member(&self, name: &str) -> Parameter<'a> {
        Parameter::new(self.root, self.schemas.of_member(name))
    }

    pub fn item(&self) -> Parameter<'a> {
        Parameter::new(self.root, self.schemas.all("items").collect())
    }

    pub fn requires(&self, name: &str) -> bool {
        self.schemas.all_items("required").any(|required| required == name)
    }

    /// Whether the schema says that it takes members which it does not name.
    pub fn invites_other_members(&self) -> bool {
        self.schemas.all("additionalProperties").any(|others| *others != false)
            || self.schemas.all("patternProperties").next().is_some()
    }

    pub fn keyword(&self, keyword: &'static str) -> Option<&'a Value> {
        self.schemas.all(keyword).next()
    }

    fn listed_values(&self) -> impl Iterator<Item = &'a Value> {
        self.schemas.all_items("enum").chain(self.schemas.all("const"))
    }

    /// The types that it may have. There are none if the schema does not say.
    pub fn types(&self) -> IndexSet<&'a str> {
        let named = self.schemas.all("type").chain(self.schemas.all_items("type")).filter_map(Value::as_str);
        let mut types: IndexSet<&str> = named.collect();
        if types.is_empty() {
            types.extend(self.listed_values().map(|value| -> &str { json::type_name(value) }));
            types.extend(self.schemas.implied_type());
        }
        types
    }

    /// Its type as TypeScript would write it, such as `string[]` or `"low" | "high"`.
    pub fn describe(&self) -> String {
        self.describe_at(0)
    }

    fn describe_at(&self, depth: usize) -> String {
        let mut choices: IndexSet<String> = self.listed_values().map(|value| json::brief(Some(value))).collect();
        let is_listed = |kind: &str| {
            self.listed_values().any(|value| json::type_name(value) == kind || (kind == "integer" && value.is_number()))
        };
        for kind in self.types().into_iter().filter(|kind| !is_listed(kind)) {
            choices.insert(match kind {
                "array" if depth < MAX_DESCRIBED_DEPTH => match self.item().describe_at(depth + 1) {
                    item if item.contains(" | ") && !item.starts_with('{') => format!("({item})[]"),
                    item => format!("{item}[]"),
                },
                "object" if depth < MAX_DESCRIBED_DEPTH && !self.members().is_empty() => self.describe_members(depth),
                other => other.to_owned(),
            });
        }
        if choices.is_empty() { "any".to_owned() } else { Vec::from_iter(choices).join(" | ") }
    }

    fn describe_members(&self, depth: usize) -> String {
        let describe = |(name, member): (&str, Parameter<'_>)| {
            format!("{name}{}: {}", if self.requires(name) { "" } else { "?" }, member.describe_at(depth + 1))
        };
        format!("{{ {} }}", self.members().into_iter().map(describe).collect::<Vec<_>>().join(", "))
    }
}
