//! What one schema allows and another does not. Where that cannot be decided, there counts as being an excess.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use mcp_proctor_scenarios::json::{self, brief};
use serde_json::Value;

use super::Direction;
use super::branch::{Branch, Budget, Part, TYPES, TooComplex};

const MAX_DEPTH: usize = 100;
/// How many differences are kept of one schema.
const MAX_EXCESSES: usize = 50;

/// One way in which the first schema allows more than the second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excess {
    /// Where in a value, such as `.items[].name`.
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Values of these types.
    Types(String),
    /// These values.
    Values(String),
    /// What lies past a constraint of the second, where the first has a looser one or none.
    Constraint { first: Option<String>, second: String },
    /// The absence of a property that the second requires.
    Absence,
    /// Anything at all: the second allows nothing here.
    Presence,
    /// A property that only one of them declares: the first for an input, the second for an output. An open object
    /// would allow it all the same, but a server ignores an argument, and omits a result, that it does not declare.
    Declaration,
}

type Excesses = Result<Vec<Excess>, TooComplex>;

pub struct Comparison {
    direction: Direction,
    budget: Budget,
    depth: usize,
    /// Results by the addresses of the schemas. A pair that is being compared has none yet.
    known: IndexMap<[Vec<usize>; 2], Option<Vec<Excess>>>,
    /// The pairs that were met again inside themselves, and taken to have no excess.
    assumed: HashSet<usize>,
}

impl Comparison {
    pub fn new(direction: Direction, budget: usize) -> Comparison {
        Comparison { direction, budget: Budget(budget), depth: 0, known: IndexMap::new(), assumed: HashSet::new() }
    }

    /// Compares two values' schemas. All the parts of each hold together.
    pub fn excess(&mut self, first: &[Part], second: &[Part]) -> Excesses {
        let key = [first, second]
            .map(|parts| parts.iter().map(|part| std::ptr::from_ref(part.or_target().value).addr()).collect());
        if let Some((index, _, known)) = self.known.get_full(&key) {
            self.assumed.extend(known.is_none().then_some(index));
            return Ok(known.clone().unwrap_or_default());
        }
        if self.depth == MAX_DEPTH {
            return Err(TooComplex);
        }
        let (index, _) = self.known.insert_full(key, None);
        self.depth += 1;
        let (first, second) = (Branch::all_of(first, &mut self.budget)?, Branch::all_of(second, &mut self.budget)?);
        let mut found = Vec::new();
        for branch in &first {
            for excess in self.of_branch(branch, &second)? {
                found.extend((found.len() < MAX_EXCESSES && !found.contains(&excess)).then_some(excess));
            }
        }
        self.depth -= 1;
        if self.assumed.remove(&index) && !found.is_empty() {
            // What was concluded since may rest on the assumption, which has proved wrong.
            self.known.truncate(index + 1);
        }
        self.known[index] = Some(found.clone());
        Ok(found)
    }

    fn of_branch(&mut self, first: &Branch, second: &[Branch]) -> Excesses {
        if second.is_empty() {
            return Ok(vec![here(Kind::Presence)]);
        }
        if let Some(values) = first.listed() {
            return self.of_values(first, values, second);
        }
        let (mut found, mut types) = (Vec::new(), Vec::new());
        for kind in TYPES.into_iter().filter(|kind| first.allows(kind)) {
            if kind == "integer" && first.allows("number") {
                continue;
            }
            let candidates: Vec<&Branch> = second.iter().filter(|branch| branch.allows(kind)).collect();
            let lists_values = candidates.iter().any(|branch| branch.listed().is_some());
            match kind {
                "number" if candidates.is_empty() && second.iter().any(|branch| branch.allows("integer")) => {
                    types.push("a fraction");
                }
                _ if candidates.is_empty() => types.push(kind),
                "null" if lists_values => found.extend(self.of_values(first, &[Value::Null], second)?),
                "boolean" if lists_values => {
                    found.extend(self.of_values(first, &[true.into(), false.into()], second)?)
                }
                _ => found.extend(self.beyond_nearest(kind, first, &candidates)?),
            }
        }
        found.extend((!types.is_empty()).then(|| here(Kind::Types(types.join(" or ")))));
        Ok(found)
    }

    fn of_values(&mut self, first: &Branch, values: &[Value], second: &[Branch]) -> Excesses {
        self.budget.spend(values.len() * second.len())?;
        // Most lists are unchanged, and compiling a validator is dear.
        if second.iter().any(|other| other.parts().map(|part| part.value).eq(first.parts().map(|part| part.value))) {
            return Ok(Vec::new());
        }
        let (allowed, others) = (first.validator(), second.iter().map(Branch::validator).collect::<Vec<_>>());
        let extra = values.iter().filter(|value| allowed(value) && !others.iter().any(|other| other(value)));
        let extra = extra.map(Value::to_string).collect::<Vec<_>>().join(" or ");
        Ok((!extra.is_empty()).then(|| here(Kind::Values(json::clip(&extra, 200)))).into_iter().collect())
    }

    /// The excess over the alternative that comes nearest. One whose tag has another value is far.
    fn beyond_nearest(&mut self, kind: &str, first: &Branch, candidates: &[&Branch]) -> Excesses {
        let mut all = Vec::new();
        for candidate in candidates {
            let found = self.of_type(kind, first, candidate)?;
            if found.is_empty() {
                return Ok(found);
            }
            all.push(found);
        }
        let tags = |found: &[Excess]| found.iter().filter(|excess| matches!(excess.kind, Kind::Values(_))).count();
        Ok(all.into_iter().min_by_key(|found| (tags(found), found.len())).unwrap_or_default())
    }

    fn of_type(&mut self, kind: &str, first: &Branch, second: &Branch) -> Excesses {
        self.budget.spend(1)?;
        let (bounds, literals, schemas): (&[&[&str]], &[&str], &[&str]) = match kind {
            "number" | "integer" => (&[&["minimum", "exclusiveMinimum"], &["maximum", "exclusiveMaximum"]], &[], &[]),
            "string" => (&[&["minLength"], &["maxLength"]], &["pattern", "format", "contentEncoding"], &[]),
            "array" => (&[&["minItems"], &["maxItems"]], &["uniqueItems", "minContains", "maxContains"], &["contains"]),
            "object" => (
                &[&["minProperties"], &["maxProperties"]],
                &["dependentRequired", "dependentSchemas", "dependencies"],
                &["propertyNames"],
            ),
            _ => (&[], &[], &[]),
        };
        let mut found = match kind {
            "number" | "integer" => multiples(kind, first, second),
            "array" => self.of_items(first, second)?,
            "object" => self.of_properties(first, second)?,
            _ => Vec::new(),
        };
        found.extend(second.listed().map(|values| constraint(None, keyword("enum", &values.into()))));
        found.extend(bounds.iter().filter_map(|keywords| beyond_bound(kind, keywords, first, second)));
        for name in literals.iter().chain(&["$dynamicRef", "$recursiveRef"]) {
            let lacking =
                |part: &Part| *part.value != false && !first.each(name).any(|own| json::equal(own.value, part.value));
            found.extend(second.each(name).filter(lacking).map(|part| lacks(first, name, part)));
        }
        // A reference that leads out of the document is never fetched, so it is only equal to itself.
        for reference in second.parts().filter(|part| part.target().is_none()).filter_map(|part| part.get("$ref")) {
            found.extend(
                first.each("$ref").all(|own| own.value != reference.value).then(|| lacks(first, "$ref", reference)),
            );
        }
        for name in schemas.iter().chain(&["not", "if", "then", "else"]) {
            for part in second.each(name) {
                found.extend((!self.has_equivalent(first, name, part)?).then(|| lacks(first, name, part)));
            }
        }
        Ok(found)
    }

    fn has_equivalent(&mut self, branch: &Branch, name: &str, part: Part) -> Result<bool, TooComplex> {
        for own in branch.each(name) {
            if self.excess(&[own], &[part])?.is_empty() && self.excess(&[part], &[own])?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn of_items(&mut self, first: &Branch, second: &Branch) -> Excesses {
        let leading = first.leading_items().max(second.leading_items());
        let most = first.bound(&["maxItems"], true).and_then(|bound| bound.value.as_u64()).unwrap_or(u64::MAX);
        let mut found = Vec::new();
        for index in (0..=leading).take_while(|index| (*index as u64) < most) {
            let step = if index < leading { format!("[{index}]") } else { "[]".into() };
            found.extend(below(&step, self.excess(&first.item(index), &second.item(index))?));
        }
        Ok(found)
    }

    fn of_properties(&mut self, first: &Branch, second: &Branch) -> Excesses {
        let at = |name: &str, kind| Excess { path: format!(".{name}"), kind };
        let required: HashSet<&str> = first.required().collect();
        let mut found: Vec<Excess> = Vec::new();
        for name in first.keys("properties").chain(second.keys("properties")).collect::<BTreeSet<_>>() {
            self.budget.spend(1)?;
            let alone = match self.direction {
                // A schema that takes any value has dropped no argument.
                Direction::Input => {
                    !second.declares(name) && second.each("type").chain(second.each("properties")).next().is_some()
                }
                Direction::Output => !first.declares(name),
            };
            let own = first.property(name);
            // Nobody sent a property before it was declared, unless the schema said what others must be.
            let unforeseen =
                !first.declares(name) && !required.contains(name) && own.iter().all(|part| is_anything(part.value));
            if alone {
                found.push(at(name, Kind::Declaration));
            } else if !unforeseen {
                found.extend(below(&format!(".{name}"), self.excess(&own, &second.property(name))?));
            }
        }
        let reported: HashSet<String> =
            found.iter().filter(|e| e.kind == Kind::Declaration).map(|e| e.path.clone()).collect();
        let absent = second.required().filter(|name| !required.contains(name)).map(|name| at(name, Kind::Absence));
        found.extend(absent.filter(|excess| !reported.contains(&excess.path)));
        let patterns: BTreeSet<_> = first.keys("patternProperties").chain(second.keys("patternProperties")).collect();
        for pattern in patterns.into_iter().map(Some).chain([None]) {
            let step = pattern.map_or(".*".into(), |pattern| format!("./{pattern}/"));
            found.extend(below(
                &step,
                self.excess(&first.other_properties(pattern), &second.other_properties(pattern))?,
            ));
        }
        Ok(found)
    }
}

fn beyond_bound(kind: &str, keywords: &[&'static str], first: &Branch, second: &Branch) -> Option<Excess> {
    let (own, limit) = (first.bound(keywords, kind != "number"), second.bound(keywords, kind != "number")?);
    // No length or count is below zero.
    let natural = if keywords.len() == 1 && limit.keyword.starts_with("min") { 0.0 } else { f64::NEG_INFINITY };
    (limit.strictness > own.map_or((natural, false), |own| own.strictness))
        .then(|| constraint(own.map(|own| keyword(own.keyword, own.value)), keyword(limit.keyword, limit.value)))
}

fn multiples(kind: &str, first: &Branch, second: &Branch) -> Vec<Excess> {
    let steps =
        || first.each("multipleOf").filter_map(|part| part.value.as_f64()).chain((kind == "integer").then_some(1.0));
    let divides =
        |divisor: f64| steps().map(|step| step / divisor).any(|ratio| (ratio - ratio.round()).abs() < 1e-9 * ratio);
    let unmet = second.each("multipleOf").filter(|part| part.value.as_f64().is_some_and(|divisor| !divides(divisor)));
    unmet.map(|part| lacks(first, "multipleOf", part)).collect()
}

fn is_anything(schema: &Value) -> bool {
    *schema == true || schema.as_object().is_some_and(|keywords| keywords.is_empty())
}

fn lacks(first: &Branch, name: &str, second: Part) -> Excess {
    constraint(first.each(name).next().map(|own| keyword(name, own.value)), keyword(name, second.value))
}

fn keyword(name: &str, value: &Value) -> String {
    format!("`{name}: {}`", brief(Some(value)))
}

fn constraint(first: Option<String>, second: String) -> Excess {
    here(Kind::Constraint { first, second })
}

fn here(kind: Kind) -> Excess {
    Excess { path: String::new(), kind }
}

fn below(step: &str, found: Vec<Excess>) -> impl Iterator<Item = Excess> {
    found.into_iter().map(move |excess| Excess { path: format!("{step}{}", excess.path), ..excess })
}
