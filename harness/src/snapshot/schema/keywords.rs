//! Compares the keywords of two branches that hold no subschemas: limits, multiples, patterns and the like.
//! Each function returns what `first` allows and `second` does not, for values of one type.

use mcp_proctor_scenarios::json;
use serde_json::Value;

use super::branch::Branch;
use super::excess::{Excess, quote_keyword};

/// The keywords that set one limit on a number, a length or a count.
#[derive(Clone, Copy)]
struct Limit {
    inclusive: &'static str,
    /// Only limits on numbers have this.
    exclusive: Option<&'static str>,
    is_upper: bool,
}

const MINIMUM: Limit = Limit { inclusive: "minimum", exclusive: Some("exclusiveMinimum"), is_upper: false };
const MAXIMUM: Limit = Limit { inclusive: "maximum", exclusive: Some("exclusiveMaximum"), is_upper: true };
const MIN_LENGTH: Limit = Limit { inclusive: "minLength", exclusive: None, is_upper: false };
const MAX_LENGTH: Limit = Limit { inclusive: "maxLength", exclusive: None, is_upper: true };
const MIN_ITEMS: Limit = Limit { inclusive: "minItems", exclusive: None, is_upper: false };
const MAX_ITEMS: Limit = Limit { inclusive: "maxItems", exclusive: None, is_upper: true };
const MIN_PROPERTIES: Limit = Limit { inclusive: "minProperties", exclusive: None, is_upper: false };
const MAX_PROPERTIES: Limit = Limit { inclusive: "maxProperties", exclusive: None, is_upper: true };

/// The value that a branch gives a [`Limit`].
struct Bound<'a> {
    keyword: &'static str,
    value: &'a Value,
    strictness: Strictness,
}

/// Orders bounds: the greater one allows less.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Strictness {
    /// The limit, negated if it is an upper one.
    threshold: f64,
    is_exclusive: bool,
}

impl Limit {
    fn of_type(type_name: &str) -> &'static [Limit] {
        match type_name {
            "number" | "integer" => &[MINIMUM, MAXIMUM],
            "string" => &[MIN_LENGTH, MAX_LENGTH],
            "array" => &[MIN_ITEMS, MAX_ITEMS],
            "object" => &[MIN_PROPERTIES, MAX_PROPERTIES],
            _ => &[],
        }
    }

    /// Returns the strictness of a branch that does not set this limit. No length or count is below zero.
    fn default_strictness(self) -> Strictness {
        let is_least_count = !self.is_upper && self.exclusive.is_none();
        Strictness { threshold: if is_least_count { 0.0 } else { f64::NEG_INFINITY }, is_exclusive: false }
    }

    fn strictest_in<'a>(self, branch: &Branch<'a>, is_whole_number: bool) -> Option<Bound<'a>> {
        let mut bounds = Vec::new();
        for part in branch.parts() {
            // In draft 4, `exclusiveMinimum: true` makes the `minimum` beside it exclusive.
            let has_exclusive_flag = self.exclusive.is_some_and(|keyword| part.value[keyword] == true);
            for keyword in std::iter::once(self.inclusive).chain(self.exclusive) {
                let value = &part.value[keyword];
                let Some(number) = value.as_f64() else { continue };
                let strictness = Strictness {
                    threshold: if self.is_upper { -number } else { number },
                    is_exclusive: has_exclusive_flag || keyword != self.inclusive,
                };
                let strictness = if is_whole_number { strictness.for_whole_numbers() } else { strictness };
                bounds.push(Bound { keyword, value, strictness });
            }
        }
        bounds.into_iter().reduce(|best, next| if next.strictness > best.strictness { next } else { best })
    }
}

impl Strictness {
    /// Returns the inclusive bound that allows the same whole numbers, so that `> 0` equals `>= 1`.
    fn for_whole_numbers(self) -> Strictness {
        let threshold = if self.is_exclusive { self.threshold.floor() + 1.0 } else { self.threshold.ceil() };
        Strictness { threshold, is_exclusive: false }
    }
}

impl Bound<'_> {
    fn quote(&self) -> String {
        quote_keyword(self.keyword, self.value)
    }
}

pub fn max_items(branch: &Branch) -> Option<u64> {
    MAX_ITEMS.strictest_in(branch, true)?.value.as_u64()
}

pub fn compare_limits(type_name: &str, first: &Branch, second: &Branch) -> Vec<Excess> {
    let is_whole_number = type_name != "number";
    let mut found = Vec::new();
    for limit in Limit::of_type(type_name) {
        let Some(in_second) = limit.strictest_in(second, is_whole_number) else { continue };
        let in_first = limit.strictest_in(first, is_whole_number);
        if in_second.strictness > in_first.as_ref().map_or(limit.default_strictness(), |bound| bound.strictness) {
            found.push(Excess::constraint(in_first.as_ref().map(Bound::quote), in_second.quote()));
        }
    }
    found
}

pub fn compare_multiples(type_name: &str, first: &Branch, second: &Branch) -> Vec<Excess> {
    let mut steps: Vec<f64> = first.values_of("multipleOf").filter_map(|step| step.value.as_f64()).collect();
    if type_name == "integer" {
        steps.push(1.0);
    }
    // Steps such as 0.1 are not exact in binary.
    let is_whole = |ratio: f64| (ratio - ratio.round()).abs() < 1e-9 * ratio;
    let mut found = Vec::new();
    for required in second.values_of("multipleOf") {
        let Some(divisor) = required.value.as_f64() else { continue };
        if !steps.iter().any(|step| is_whole(step / divisor)) {
            found.push(unmet_keyword(first, "multipleOf", required.value));
        }
    }
    found
}

/// Compares the keywords whose meaning we do not work out, such as `pattern`. Only an equal value is taken as safe.
pub fn compare_verbatim(type_name: &str, first: &Branch, second: &Branch) -> Vec<Excess> {
    let for_type: &[&str] = match type_name {
        "string" => &["pattern", "format", "contentEncoding"],
        "array" => &["uniqueItems", "minContains", "maxContains"],
        "object" => &["dependentRequired", "dependentSchemas", "dependencies"],
        _ => &[],
    };
    let mut found = Vec::new();
    for keyword in for_type.iter().chain(&["$dynamicRef", "$recursiveRef"]) {
        // `uniqueItems: false` asks for nothing.
        for required in second.values_of(keyword).filter(|required| *required.value != false) {
            if !first.values_of(keyword).any(|own| json::equal(own.value, required.value)) {
                found.push(unmet_keyword(first, keyword, required.value));
            }
        }
    }
    // A reference to another document is never fetched.
    let unresolved = second.parts().filter(|part| part.reference_target().is_none());
    for reference in unresolved.filter_map(|part| part.get("$ref")) {
        if first.values_of("$ref").all(|own| own.value != reference.value) {
            found.push(unmet_keyword(first, "$ref", reference.value));
        }
    }
    found
}

/// Returns the excess for a keyword to which the second schema gives the value `required`, and `first` does not.
pub fn unmet_keyword(first: &Branch, keyword: &str, required: &Value) -> Excess {
    let own = first.values_of(keyword).next().map(|own| quote_keyword(keyword, own.value));
    Excess::constraint(own, quote_keyword(keyword, required))
}
