//! Makes mutants of a valid message, each of which differs from it in one place.

use std::collections::HashSet;

use mcp_proctor_scenarios::json::pointer_to;
use serde_json::{Value, json};

/// Skips the parts that it has mutated before, since instances of one schema have much in common.
#[derive(Default)]
pub struct Mutator {
    /// The JSON pointer and the text of each object and array whose members have been mutated.
    done: HashSet<(String, String)>,
}

impl Mutator {
    /// Calls `visit` with each mutant and a description, such as `/params/name = null`.
    pub fn for_each_mutant(&mut self, seed: &Value, visit: &mut impl FnMut(&Value, &str)) {
        self.mutate_members(seed, "", &mut seed.clone(), visit);
    }

    /// Mutates everything inside `parent`, which lies at `pointer` in `mutant`. Each change is undone after `visit`.
    fn mutate_members(
        &mut self,
        parent: &Value,
        pointer: &str,
        mutant: &mut Value,
        visit: &mut impl FnMut(&Value, &str),
    ) {
        let children: Vec<(String, &Value)> = match parent {
            Value::Object(members) => members.iter().map(|(name, value)| (name.clone(), value)).collect(),
            Value::Array(items) => items.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect(),
            _ => return,
        };
        if !self.done.insert((pointer.to_owned(), parent.to_string())) {
            return;
        }
        for (name, child) in children {
            let place = pointer_to(pointer, &name);
            let mut try_with = |at: &str, value: Value, change: &str| {
                let original = std::mem::replace(mutant.pointer_mut(at).expect("a place in the seed"), value);
                visit(mutant, &format!("{place} {change}"));
                *mutant.pointer_mut(at).expect("a place in the seed") = original;
            };
            if let Some(mut members) = parent.as_object().cloned() {
                members.shift_remove(&name);
                try_with(pointer, Value::Object(members), "removed");
            }
            // Every JSON type, both sides of each bound, and text that is in no enum and has no format.
            let scalars =
                [json!(null), json!(true), json!(-1), json!(0), json!(1.0), json!(1.5), json!(2), json!("{ ?")];
            for value in scalars.into_iter().chain([json!([]), json!({})]) {
                let change = format!("= {value}");
                try_with(&place, value, &change);
            }
            if let Some(item) = child.get(0).filter(|item| item.is_string()) {
                for count in [100, 101] {
                    try_with(&place, json!(vec![item; count]), &format!("has {count} items"));
                }
            }
            self.mutate_members(child, &place, mutant, visit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_is_changed_alone_and_once() {
        let seed = json!({ "a/b": ["x"], "c": 7 });
        let mut mutator = Mutator::default();
        let mut seen = Vec::new();
        for _ in 0..2 {
            mutator.for_each_mutant(&seed, &mut |mutant, change| seen.push(format!("{change}: {mutant}")));
        }
        for expected in [r#"/a~1b/0 = null: {"a/b":[null],"c":7}"#, r#"/c removed: {"a/b":["x"]}"#] {
            assert_eq!(seen.iter().filter(|line| *line == expected).count(), 1, "{expected}");
        }
    }
}
