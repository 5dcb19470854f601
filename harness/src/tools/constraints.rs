//! Reads the keywords of several schemas that all apply to one value, as they do under `allOf` or through a `$ref`.

use mcp_proctor_scenarios::json::items;
use serde_json::Value;

/// Keywords that imply a type, for a schema that names none.
const IMPLIED_TYPES: [(&str, &str); 4] =
    [("properties", "object"), ("required", "object"), ("items", "array"), ("minimum", "number")];

pub struct Constraints<'a>(pub Vec<&'a Value>);

impl<'a> Constraints<'a> {
    /// The keyword's value in each schema that has it.
    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |schema| schema.get(keyword))
    }

    /// The keyword's value in the first schema that has it, or else `null`.
    pub fn first(&self, keyword: &'static str) -> &'a Value {
        self.all(keyword).next().unwrap_or(&Value::Null)
    }

    /// The items of a keyword whose value is a list, from every schema.
    pub fn all_items(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.all(keyword).flat_map(items)
    }

    /// The name and schema of each declared property.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.all("properties").filter_map(Value::as_object).flatten().map(|(name, schema)| (name.as_str(), schema))
    }

    /// The schemas that apply to the member `name` of an object.
    pub fn of_member(&self, name: &str) -> Vec<&'a Value> {
        let declared: Vec<_> = self.all("properties").filter_map(|properties| properties.get(name)).collect();
        if declared.is_empty() { vec![self.first("additionalProperties")] } else { declared }
    }

    pub fn implied_type(&self) -> Option<&'static str> {
        IMPLIED_TYPES.into_iter().find(|(keyword, _)| !self.first(keyword).is_null()).map(|(_, name)| name)
    }

    /// The strictest value of a keyword that sets a lower bound.
    pub fn largest(&self, keyword: &'static str) -> Option<f64> {
        self.all(keyword).filter_map(Value::as_f64).reduce(f64::max)
    }

    /// The strictest value of a keyword that sets an upper bound.
    pub fn smallest(&self, keyword: &'static str) -> Option<f64> {
        self.all(keyword).filter_map(Value::as_f64).reduce(f64::min)
    }

    /// The size nearest to `wanted` that a pair of keywords such as `minItems` and `maxItems` allows.
    pub fn nearest_size(&self, wanted: usize, min_keyword: &'static str, max_keyword: &'static str) -> usize {
        let min = self.largest(min_keyword).unwrap_or_default();
        let max = self.smallest(max_keyword).unwrap_or(f64::MAX);
        // `clamp` would panic for a schema whose minimum is above its maximum.
        f64::max(f64::min(wanted as f64, max), min) as usize
    }

    /// The number nearest to `wanted` that the bounds and `multipleOf` allow, or a near miss if none is found.
    pub fn nearest_number(&self, wanted: f64, is_integer: bool) -> f64 {
        let exclusive_min = self.largest("exclusiveMinimum");
        let exclusive_max = self.smallest("exclusiveMaximum");
        let min = self.largest("minimum").into_iter().chain(exclusive_min).fold(f64::MIN, f64::max);
        let max = self.smallest("maximum").into_iter().chain(exclusive_max).fold(f64::MAX, f64::min);
        let multiple_of = self.largest("multipleOf").filter(|factor| *factor > 0.0).or(is_integer.then_some(1.0));

        let mut nearest = f64::max(f64::min(wanted, max), min);
        if let Some(factor) = multiple_of {
            nearest = (nearest / factor).round() * factor;
        }
        // That may be on an exclusive bound, or rounded past a bound, so its neighbours are tried too.
        let step = multiple_of.unwrap_or(f64::min((max - min) / 2.0, 0.5));
        let is_allowed = |n: &f64| (min..=max).contains(n) && Some(*n) != exclusive_min && Some(*n) != exclusive_max;
        [nearest, nearest + step, nearest - step].into_iter().find(is_allowed).unwrap_or(nearest)
    }
}
