//! Compares two arrays without regard to order, for `$unordered`. Items are equal if [`json::equal`] says so.

use std::collections::HashMap;

use serde_json::Value;

use crate::json;

const MAX_DIFFERENCE_CHARS: usize = 120;

/// Whether the arrays have the same items, each the same number of times.
pub(super) fn have_same_items(left: &[Value], right: &[Value]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    let mut unpaired = ItemPool::new(right);
    left.iter().all(|item| unpaired.take_equal(item).is_some())
}

/// Returns `items` in the order that they have in `model`, followed by those that `model` lacks. A diff of `model`
/// and the result then shows only what was added and removed.
pub(super) fn in_order_of(model: &[Value], items: &[Value]) -> Vec<Value> {
    let mut unpaired = ItemPool::new(items);
    let mut ordered: Vec<Value> = model.iter().filter_map(|item| unpaired.take_equal(item)).cloned().collect();
    let mut extra: Vec<&Value> = unpaired.by_key.into_values().flatten().collect();
    extra.sort_by_cached_key(|item| with_sorted_members(item).to_string());
    ordered.extend(extra.into_iter().cloned());
    ordered
}

/// Says how `found` differs from `wanted`, in words that can follow "found".
pub(super) fn difference(found: &[Value], wanted: &[Value]) -> String {
    let only_in = |items: &[Value], others: &[Value]| {
        let mut unpaired = ItemPool::new(others);
        let rest: Vec<_> =
            items.iter().filter(|item| unpaired.take_equal(item).is_none()).map(Value::to_string).collect();
        (!rest.is_empty()).then(|| json::clip(&rest.join(", "), MAX_DIFFERENCE_CHARS))
    };
    let lacking = only_in(wanted, found).map(|items| format!("lacks {items}"));
    let extra = only_in(found, wanted).map(|items| format!("also has {items}"));
    format!("a list that {}", lacking.into_iter().chain(extra).collect::<Vec<_>>().join(" and "))
}

/// Items that have not been paired yet, indexed so that pairing two long arrays does not take quadratic time.
struct ItemPool<'a> {
    by_key: HashMap<String, Vec<&'a Value>>,
}

impl<'a> ItemPool<'a> {
    fn new(items: &'a [Value]) -> ItemPool<'a> {
        let mut by_key: HashMap<String, Vec<&Value>> = HashMap::new();
        for item in items {
            by_key.entry(index_key(item)).or_default().push(item);
        }
        ItemPool { by_key }
    }

    /// Removes and returns an item that equals `wanted`.
    fn take_equal(&mut self, wanted: &Value) -> Option<&'a Value> {
        let candidates = self.by_key.get_mut(&index_key(wanted))?;
        let position = candidates.iter().position(|candidate| json::equal(candidate, wanted))?;
        Some(candidates.swap_remove(position))
    }
}

/// Returns text that is the same for equal values. Huge integers that differ can share it too.
fn index_key(item: &Value) -> String {
    let mut item = with_sorted_members(item);
    numbers_to_floats(&mut item);
    item.to_string()
}

fn with_sorted_members(item: &Value) -> Value {
    let mut item = item.clone();
    item.sort_all_objects();
    item
}

fn numbers_to_floats(value: &mut Value) {
    match value {
        // Adding zero turns -0.0 into 0.0.
        Value::Number(number) => *value = number.as_f64().map(|float| float + 0.0).into(),
        Value::Array(items) => {
            for item in items {
                numbers_to_floats(item);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                numbers_to_floats(member);
            }
        }
        Value::Null | Value::Bool(_) | Value::String(_) => {}
    }
}
