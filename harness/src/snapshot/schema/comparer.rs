//! Walks two schemas together, to find what the first allows and the second does not.
//! What cannot be shown to be allowed by the second counts as an excess.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use mcp_proctor_scenarios::json;
use serde_json::Value;

use super::branch::{self, Branch, TYPES};
use super::budget::{TooComplex, WorkBudget};
use super::excess::{Excess, ExcessKind, quote_keyword};
use super::subschema::Subschema;
use super::{Direction, keywords};

const MAX_DEPTH: usize = 100;
/// How many excesses are kept for one pair of schemas.
const MAX_EXCESSES: usize = 50;
const MAX_VALUE_LIST_CHARS: usize = 200;

type Excesses = Result<Vec<Excess>, TooComplex>;

pub struct Comparer {
    direction: Direction,
    budget: WorkBudget,
    depth: usize,
    /// The pairs that have been compared, in the order in which they were begun. One still in progress has `None`.
    results: IndexMap<SchemaPair, Option<Vec<Excess>>>,
    /// The indexes in `results` of recursive pairs: they were met again while in progress, and assumed to have no excess.
    assumed_compatible: HashSet<usize>,
}

/// Identifies the arguments of [`Comparer::compare`], each as its [`Subschema::identity`].
#[derive(PartialEq, Eq, Hash)]
struct SchemaPair {
    first: Vec<usize>,
    second: Vec<usize>,
}

impl Comparer {
    pub fn new(direction: Direction, budget: WorkBudget) -> Comparer {
        Comparer { direction, budget, depth: 0, results: IndexMap::new(), assumed_compatible: HashSet::new() }
    }

    /// Returns what a value may be if it fits all of `first`, but not if it must fit all of `second`.
    pub fn compare(&mut self, first: &[Subschema], second: &[Subschema]) -> Excesses {
        let identities = |schemas: &[Subschema]| schemas.iter().map(|schema| schema.identity()).collect();
        let pair = SchemaPair { first: identities(first), second: identities(second) };
        match self.results.get_full(&pair) {
            Some((_, _, Some(found))) => return Ok(found.clone()),
            Some((index, _, None)) => {
                self.assumed_compatible.insert(index);
                return Ok(Vec::new());
            }
            None if self.depth == MAX_DEPTH => return Err(TooComplex),
            None => {}
        }
        let (index, _) = self.results.insert_full(pair, None);
        self.depth += 1;
        let found = self.expand_and_compare(first, second)?;
        self.depth -= 1;
        if self.assumed_compatible.remove(&index) && !found.is_empty() {
            // The assumption was wrong, and the results that were reached since may rest on it.
            self.results.truncate(index + 1);
        }
        self.results[index] = Some(found.clone());
        Ok(found)
    }

    fn expand_and_compare(&mut self, first: &[Subschema], second: &[Subschema]) -> Excesses {
        let first = branch::expand_all(first, &mut self.budget)?;
        let second = branch::expand_all(second, &mut self.budget)?;
        let mut found = Vec::new();
        for branch in &first {
            for excess in self.compare_branch(branch, &second)? {
                if found.len() < MAX_EXCESSES && !found.contains(&excess) {
                    found.push(excess);
                }
            }
        }
        Ok(found)
    }

    /// Returns what `first` allows and no branch of `second` does.
    fn compare_branch(&mut self, first: &Branch, second: &[Branch]) -> Excesses {
        if second.is_empty() {
            return Ok(vec![Excess::here(ExcessKind::Presence)]);
        }
        if let Some(values) = first.listed_values() {
            return self.compare_values(values, first, second);
        }
        let mut found = Vec::new();
        let mut missing_types = Vec::new();
        for type_name in TYPES.into_iter().filter(|type_name| first.allows_type(type_name)) {
            // Integers are compared along with the other numbers.
            if type_name == "integer" && first.allows_type("number") {
                continue;
            }
            let candidates: Vec<&Branch> = second.iter().filter(|branch| branch.allows_type(type_name)).collect();
            if candidates.is_empty() {
                let only_fractions = type_name == "number" && second.iter().any(|branch| branch.allows_type("integer"));
                missing_types.push(if only_fractions { "a fraction" } else { type_name });
                continue;
            }
            // An `enum` may list every value of a type that has only one or two.
            let lists_values = candidates.iter().any(|branch| branch.listed_values().is_some());
            found.extend(match type_name {
                "null" if lists_values => self.compare_values(&[Value::Null], first, second)?,
                "boolean" if lists_values => self.compare_values(&[true.into(), false.into()], first, second)?,
                _ => self.compare_with_closest(type_name, first, &candidates)?,
            });
        }
        if !missing_types.is_empty() {
            found.push(Excess::here(ExcessKind::Types(missing_types.join(" or "))));
        }
        Ok(found)
    }

    /// Returns an excess for those of `values` that fit `first` and no branch of `second`.
    fn compare_values(&mut self, values: &[Value], first: &Branch, second: &[Branch]) -> Excesses {
        self.budget.spend(values.len() * second.len())?;
        // Most lists are unchanged, and compiling a validator is slow.
        if second.iter().any(|branch| branch.is_same_as(first)) {
            return Ok(Vec::new());
        }
        let fits_first = first.validator();
        let second_validators: Vec<_> = second.iter().map(Branch::validator).collect();
        let fits_second = |value: &Value| second_validators.iter().any(|fits| fits(value));
        let extra: Vec<String> =
            values.iter().filter(|value| fits_first(value) && !fits_second(value)).map(Value::to_string).collect();
        if extra.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![Excess::here(ExcessKind::Values(json::clip(&extra.join(" or "), MAX_VALUE_LIST_CHARS)))])
    }

    /// Compares `first` with each candidate, and returns the result for the one that is most like it.
    fn compare_with_closest(&mut self, type_name: &str, first: &Branch, candidates: &[&Branch]) -> Excesses {
        let mut results = Vec::new();
        for candidate in candidates {
            let found = self.compare_for_type(type_name, first, candidate)?;
            if found.is_empty() {
                return Ok(found);
            }
            results.push(found);
        }
        // In a tagged union, a candidate whose tag has another value is another case, however alike the rest is.
        let differing_values =
            |found: &[Excess]| found.iter().filter(|excess| matches!(excess.kind, ExcessKind::Values(_))).count();
        Ok(results.into_iter().min_by_key(|found| (differing_values(found), found.len())).unwrap_or_default())
    }

    /// Compares two branches, for the values of one type that both allow.
    fn compare_for_type(&mut self, type_name: &str, first: &Branch, second: &Branch) -> Excesses {
        self.budget.spend(1)?;
        let mut found = match type_name {
            "number" | "integer" => keywords::compare_multiples(type_name, first, second),
            "array" => self.compare_items(first, second)?,
            "object" => self.compare_properties(first, second)?,
            _ => Vec::new(),
        };
        if let Some(values) = second.listed_values() {
            found.push(Excess::constraint(None, quote_keyword("enum", &values.into())));
        }
        found.extend(keywords::compare_limits(type_name, first, second));
        found.extend(keywords::compare_verbatim(type_name, first, second));
        found.extend(self.compare_conditions(type_name, first, second)?);
        Ok(found)
    }

    /// Compares keywords such as `not` and `if`. Only a subschema that allows exactly the same is taken as safe.
    fn compare_conditions(&mut self, type_name: &str, first: &Branch, second: &Branch) -> Excesses {
        let for_type = match type_name {
            "array" => Some("contains"),
            "object" => Some("propertyNames"),
            _ => None,
        };
        let mut found = Vec::new();
        for keyword in for_type.into_iter().chain(["not", "if", "then", "else"]) {
            for required in second.values_of(keyword) {
                if !self.has_equivalent(first, keyword, required)? {
                    found.push(keywords::unmet_keyword(first, keyword, required.value));
                }
            }
        }
        Ok(found)
    }

    fn has_equivalent(&mut self, branch: &Branch, keyword: &str, wanted: Subschema) -> Result<bool, TooComplex> {
        for own in branch.values_of(keyword) {
            if self.compare(&[own], &[wanted])?.is_empty() && self.compare(&[wanted], &[own])?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Like [`Comparer::compare`], for the item or property that `step` leads to.
    fn compare_under(&mut self, step: &str, first: &[Subschema], second: &[Subschema]) -> Excesses {
        Ok(self.compare(first, second)?.into_iter().map(|excess| excess.under(step)).collect())
    }

    fn compare_items(&mut self, first: &Branch, second: &Branch) -> Excesses {
        let leading = first.leading_item_count().max(second.leading_item_count());
        let max_items = keywords::max_items(first).unwrap_or(u64::MAX);
        let mut found = Vec::new();
        // The index after the leading items stands for all the rest.
        for index in (0..=leading).take_while(|index| (*index as u64) < max_items) {
            let step = if index < leading { format!("[{index}]") } else { "[]".into() };
            found.extend(self.compare_under(&step, &first.item_schemas(index), &second.item_schemas(index))?);
        }
        Ok(found)
    }

    fn compare_properties(&mut self, first: &Branch, second: &Branch) -> Excesses {
        let required_by_first: HashSet<&str> = first.required().collect();
        let mut declared_by_one = HashSet::new();
        let mut found = Vec::new();

        let names: BTreeSet<_> = first.keys_of("properties").chain(second.keys_of("properties")).collect();
        for name in names {
            self.budget.spend(1)?;
            let step = format!(".{name}");
            if self.is_declaration_excess(name, first, second) {
                declared_by_one.insert(name);
                found.push(Excess::here(ExcessKind::Declaration).under(&step));
                continue;
            }
            // No caller sends a property that the schema says nothing about, so giving it a schema breaks none.
            let schemas = first.property_schemas(name);
            let is_mentioned = first.declares(name)
                || required_by_first.contains(name)
                || schemas.iter().any(|schema| !schema.allows_anything());
            if is_mentioned {
                found.extend(self.compare_under(&step, &schemas, &second.property_schemas(name))?);
            }
        }

        for name in second.required() {
            if !required_by_first.contains(name) && !declared_by_one.contains(name) {
                found.push(Excess::here(ExcessKind::Absence).under(&format!(".{name}")));
            }
        }
        found.extend(self.compare_undeclared_properties(first, second)?);
        Ok(found)
    }

    /// Whether the property `name`, which at least one branch declares, is an [`ExcessKind::Declaration`].
    fn is_declaration_excess(&self, name: &str, first: &Branch, second: &Branch) -> bool {
        match self.direction {
            Direction::Input => {
                // A schema that does not even describe an object takes any value, and has dropped no argument.
                let describes_an_object = second.has("type") || second.has("properties");
                describes_an_object && !second.declares(name)
            }
            Direction::Output => !first.declares(name),
        }
    }

    fn compare_undeclared_properties(&mut self, first: &Branch, second: &Branch) -> Excesses {
        let patterns: BTreeSet<_> =
            first.keys_of("patternProperties").chain(second.keys_of("patternProperties")).collect();
        let mut found = Vec::new();
        for pattern in patterns {
            let in_first = first.pattern_property_schemas(pattern);
            let in_second = second.pattern_property_schemas(pattern);
            found.extend(self.compare_under(&format!("./{pattern}/"), &in_first, &in_second)?);
        }
        let in_first = first.additional_property_schemas();
        let in_second = second.additional_property_schemas();
        found.extend(self.compare_under(".*", &in_first, &in_second)?);
        Ok(found)
    }
}
