//! A JSON Schema as alternatives, each a plain set of keywords: `$ref`, `allOf`, `anyOf` and `oneOf` are worked away.

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::json_schema::Schema;
use serde_json::Value;

const MAX_BRANCHES: usize = 1024;
/// How many `$ref`s and combinations may lie between a schema and its keywords.
const MAX_INDIRECTION: usize = 32;
const WORKED_AWAY: [&str; 8] = ["$ref", "allOf", "anyOf", "oneOf", "$defs", "definitions", "$id", "$schema"];
pub const TYPES: [&str; 7] = ["null", "boolean", "number", "integer", "string", "array", "object"];

/// A comparison would take more work than the size of its schemas warrants.
#[derive(Debug)]
pub struct TooComplex;

/// The work that a comparison may still do.
pub struct Budget(pub usize);

impl Budget {
    pub fn spend(&mut self, work: usize) -> Result<(), TooComplex> {
        self.0 = self.0.checked_sub(work).ok_or(TooComplex)?;
        Ok(())
    }
}

/// A schema inside the document against which its references resolve.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    root: &'a Value,
    pub value: &'a Value,
}

/// Schemas that all hold. Only their own keywords count.
#[derive(Clone, Default)]
pub struct Branch<'a>(Vec<Part<'a>>);

/// A limit on a number, a length or a count.
#[derive(Clone, Copy)]
pub struct Bound<'a> {
    pub keyword: &'static str,
    pub value: &'a Value,
    /// Greater where it allows less: the limit, negated for an upper one, and whether it is excluded.
    pub strictness: (f64, bool),
}

impl<'a> Part<'a> {
    pub fn root(root: &'a Value) -> Part<'a> {
        Part { root, value: root }
    }

    fn inner(self, value: &'a Value) -> Part<'a> {
        Part { value, ..self }
    }

    pub fn get(self, keyword: &str) -> Option<Part<'a>> {
        self.value.get(keyword).map(|value| self.inner(value))
    }

    fn list(self, keyword: &str) -> Option<Vec<Part<'a>>> {
        Some(self.value.get(keyword)?.as_array()?.iter().map(|value| self.inner(value)).collect())
    }

    pub fn members(self, keyword: &str) -> impl Iterator<Item = (&'a str, Part<'a>)> + use<'a> {
        let members = self.value.get(keyword).and_then(Value::as_object).into_iter().flatten();
        members.map(move |(name, value)| (name.as_str(), self.inner(value)))
    }

    /// What its `$ref` names in the same document: by a pointer, an anchor or an `$id`.
    pub fn target(self) -> Option<Part<'a>> {
        let reference = self.value.get("$ref")?.as_str()?;
        let fragment =
            reference.strip_prefix('#').map(|text| percent_encoding::percent_decode_str(text).decode_utf8_lossy());
        let named = |value: &Value| {
            value["$id"] == reference || fragment.as_deref().is_some_and(|anchor| value["$anchor"] == anchor)
        };
        let by_pointer = fragment.as_deref().and_then(|pointer| self.root.pointer(pointer));
        by_pointer.or_else(|| find(self.root, &named)).map(|value| self.inner(value))
    }

    /// What it stands for, if it is only a reference.
    pub fn or_target(self) -> Part<'a> {
        let is_bare = self.value.as_object().is_some_and(|keywords| keywords.len() == 1);
        self.target().filter(|_| is_bare).unwrap_or(self)
    }

    fn branches(self, depth: usize, budget: &mut Budget) -> Result<Vec<Branch<'a>>, TooComplex> {
        budget.spend(1)?;
        if depth > MAX_INDIRECTION {
            return Err(TooComplex);
        }
        if *self.value == false {
            return Ok(Vec::new());
        }
        let mut branches = vec![Branch(vec![self])];
        let conjuncts = self.target().into_iter().chain(self.list("allOf").into_iter().flatten());
        for choices in conjuncts.map(|part| vec![part]).chain(self.list("anyOf")).chain(self.list("oneOf")) {
            let choices: Result<Vec<_>, _> = choices.iter().map(|choice| choice.branches(depth + 1, budget)).collect();
            branches = product(&branches, &choices?.concat(), budget)?;
        }
        Ok(branches)
    }

    /// The schemas that it sets for the property `name` by declaring it or by a pattern.
    fn declaring(self, name: &str) -> Vec<Part<'a>> {
        let matches = |pattern: &str| regex::Regex::new(pattern).is_ok_and(|regex| regex.is_match(name));
        let patterns = self.members("patternProperties").filter(|(pattern, _)| matches(pattern));
        self.get("properties").and_then(|all| all.get(name)).into_iter().chain(patterns.map(|(_, part)| part)).collect()
    }

    /// The schemas of the leading items, and of the rest, in either dialect's keywords.
    fn items(self) -> (Vec<Part<'a>>, Option<Part<'a>>) {
        match self.list("items") {
            Some(leading) => (leading, self.get("additionalItems")),
            None => (self.list("prefixItems").unwrap_or_default(), self.get("items")),
        }
    }
}

impl<'a> Branch<'a> {
    /// The alternatives of a value that must meet all of `parts`.
    pub fn all_of(parts: &[Part<'a>], budget: &mut Budget) -> Result<Vec<Branch<'a>>, TooComplex> {
        parts.iter().try_fold(vec![Branch::default()], |all, part| product(&all, &part.branches(0, budget)?, budget))
    }

    pub fn parts(&self) -> impl Iterator<Item = Part<'a>> {
        self.0.iter().copied()
    }

    pub fn each(&self, keyword: &str) -> impl Iterator<Item = Part<'a>> {
        self.parts().filter_map(move |part| part.get(keyword))
    }

    pub fn allows(&self, kind: &str) -> bool {
        let names = |name: &Value| name == kind || (name == "number" && kind == "integer");
        self.each("type").all(|types| types.value.as_array().map_or(names(types.value), |all| all.iter().any(names)))
    }

    /// The values that it is limited to, if it lists them.
    pub fn listed(&self) -> Option<&'a [Value]> {
        let constant = self.each("const").next().map(|part| std::slice::from_ref(part.value));
        constant.or_else(|| self.each("enum").find_map(|part| Some(part.value.as_array()?.as_slice())))
    }

    /// A test of single values. Keywords that lead elsewhere in the document are left out of it.
    pub fn validator(&self) -> impl Fn(&Value) -> bool {
        let local = |(keyword, value): &(&String, &Value)| {
            !WORKED_AWAY.contains(&keyword.as_str()) && find(value, &|inner| inner.get("$ref").is_some()).is_none()
        };
        let keywords = |part: Part| -> Value {
            part.value.as_object().into_iter().flatten().filter(local).map(|(k, v)| (k.clone(), v.clone())).collect()
        };
        let schema = Schema::compile(
            &serde_json::json!({ "allOf": self.parts().map(keywords).chain([true.into()]).collect::<Value>() }),
        );
        move |value| match &schema {
            Ok(schema) => schema.validate(value).is_ok(),
            // An invalid schema, or one in an older dialect, still says which types and values it means.
            Err(_) => {
                self.allows(if json::is_integer(value) { "integer" } else { json::type_name(value) })
                    && self.listed().is_none_or(|listed| listed.iter().any(|one| json::equal(one, value)))
            }
        }
    }

    /// The strictest of the limits that `keywords` set, which are all lower or all upper ones.
    pub fn bound(&self, keywords: &[&'static str], whole_numbers: bool) -> Option<Bound<'a>> {
        let bound = |part: Part<'a>, keyword: &'static str| {
            let value = part.value.get(keyword)?;
            let limit = if keyword.contains("ax") { -value.as_f64()? } else { value.as_f64()? };
            // Draft 4 excludes a limit with a flag beside it.
            let excluded = keyword.starts_with("exclusive") || keywords.iter().any(|flag| part.value[*flag] == true);
            let strictness = match (whole_numbers, excluded) {
                (true, true) => (limit.floor() + 1.0, false),
                (true, false) => (limit.ceil(), false),
                (false, _) => (limit, excluded),
            };
            Some(Bound { keyword, value, strictness })
        };
        let bounds = self.parts().flat_map(|part| keywords.iter().filter_map(move |keyword| bound(part, keyword)));
        bounds.reduce(|first, second| if second.strictness > first.strictness { second } else { first })
    }

    /// The keys of `properties` or `patternProperties`.
    pub fn keys(&self, keyword: &str) -> impl Iterator<Item = &'a str> {
        self.parts().flat_map(move |part| part.members(keyword)).map(|(name, _)| name)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.each("properties").any(|properties| properties.value.get(name).is_some())
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.each("required").filter_map(|part| part.value.as_array()).flatten().filter_map(Value::as_str)
    }

    pub fn property(&self, name: &str) -> Vec<Part<'a>> {
        self.member(|part| part.declaring(name))
    }

    /// What holds for properties that match `pattern`, or with no pattern, for those that match none.
    pub fn other_properties(&self, pattern: Option<&str>) -> Vec<Part<'a>> {
        self.member(|part| {
            pattern.and_then(|pattern| part.get("patternProperties")?.get(pattern)).into_iter().collect()
        })
    }

    fn member(&self, declared: impl Fn(Part<'a>) -> Vec<Part<'a>>) -> Vec<Part<'a>> {
        let or_additional = |part: Part<'a>| {
            let declared = declared(part);
            if declared.is_empty() { part.get("additionalProperties").into_iter().collect() } else { declared }
        };
        self.or_unevaluated(self.parts().flat_map(or_additional).collect(), "unevaluatedProperties")
    }

    pub fn leading_items(&self) -> usize {
        self.parts().map(|part| part.items().0.len()).max().unwrap_or_default()
    }

    pub fn item(&self, index: usize) -> Vec<Part<'a>> {
        let schemas = self.parts().map(Part::items).filter_map(|(leading, rest)| leading.get(index).copied().or(rest));
        self.or_unevaluated(schemas.collect(), "unevaluatedItems")
    }

    fn or_unevaluated(&self, schemas: Vec<Part<'a>>, keyword: &str) -> Vec<Part<'a>> {
        if schemas.is_empty() { self.each(keyword).collect() } else { schemas }
    }
}

fn product<'a>(left: &[Branch<'a>], right: &[Branch<'a>], budget: &mut Budget) -> Result<Vec<Branch<'a>>, TooComplex> {
    if left.len() * right.len() > MAX_BRANCHES {
        return Err(TooComplex);
    }
    let pairs = left.iter().flat_map(|left| right.iter().map(move |right| [&left.0[..], &right.0[..]].concat()));
    pairs.map(|parts| budget.spend(parts.len()).map(|()| Branch(parts))).collect()
}

/// The first value in `value`, itself included, that is `wanted`.
fn find<'a>(value: &'a Value, wanted: &impl Fn(&Value) -> bool) -> Option<&'a Value> {
    match value {
        _ if wanted(value) => Some(value),
        Value::Array(items) => items.iter().find_map(|item| find(item, wanted)),
        Value::Object(members) => members.values().find_map(|member| find(member, wanted)),
        _ => None,
    }
}
