//! Finds the defaults that differ between two versions of a schema.

use foldhash::HashSet;
use indexmap::IndexSet;
use mcp_proctor_scenarios::json::brief;
use serde_json::Value;

use super::branch::{Branch, expand_all};
use super::budget::{TooComplex, WorkBudget};
use super::subschema::Subschema;
use super::{Direction, SchemaChange};

const MAX_DEPTH: usize = 32;

pub fn compare(old: &Value, new: &Value, direction: Direction, budget: WorkBudget) -> Vec<SchemaChange> {
    let mut walk = Walk { direction, budget, visited: HashSet::default(), changes: Vec::new() };
    // What was found before the budget ran out still holds.
    let _ = walk.compare("", [&[Subschema::root(old)], &[Subschema::root(new)]], true, 0);
    walk.changes
}

struct Walk {
    direction: Direction,
    budget: WorkBudget,
    /// The pairs of schemas that have been compared, as a schema may refer to itself.
    visited: HashSet<[Vec<usize>; 2]>,
    changes: Vec<SchemaChange>,
}

impl Walk {
    /// Each array has the old and the new.
    fn compare(
        &mut self,
        path: &str,
        schemas: [&[Subschema<'_>]; 2],
        is_required: bool,
        depth: usize,
    ) -> Result<(), TooComplex> {
        let identities = schemas.map(|all| all.iter().map(|schema| schema.identity()).collect());
        if schemas.iter().any(|all| all.is_empty()) || depth > MAX_DEPTH || !self.visited.insert(identities) {
            return Ok(());
        }
        let branches = [expand_all(schemas[0], &mut self.budget)?, expand_all(schemas[1], &mut self.budget)?];
        let [old, new] = &branches;
        self.compare_defaults(path, default_of(old), default_of(new), is_required);

        let names: IndexSet<&str> = old.iter().flat_map(|branch| branch.keys_of("properties")).collect();
        for name in names {
            let [before, after] = branches.each_ref().map(|all| {
                all.iter()
                    .find(|branch| branch.declares(name))
                    .map(|branch| branch.property_schemas(name))
                    .unwrap_or_default()
            });
            let was_required = old.iter().any(|branch| branch.required().any(|required| required == name));
            self.compare(&format!("{path}.{name}"), [&before, &after], was_required, depth + 1)?;
        }
        let [before, after] = branches.each_ref().map(|all| {
            let mut of_items = all.iter().map(|branch| branch.item_schemas(branch.leading_item_count()));
            of_items.find(|schemas| !schemas.is_empty()).unwrap_or_default()
        });
        self.compare(&format!("{path}[]"), [&before, &after], true, depth + 1)
    }

    fn compare_defaults(&mut self, path: &str, old: Option<&Value>, new: Option<&Value>, is_required: bool) {
        let message = match (old, new) {
            _ if old == new => return,
            (None, _) => format!("now has the default {}", brief(new)),
            (_, None) => format!("no longer has a default (it was {})", brief(old)),
            _ => format!("now has the default {} (it was {})", brief(new), brief(old)),
        };
        // A caller that leaves the argument out now gets something else.
        let breaking = self.direction == Direction::Input && !is_required && old.is_some() && new.is_some();
        self.changes.push(SchemaChange { breaking, path: path.to_owned(), message });
    }
}

fn default_of<'a>(branches: &[Branch<'a>]) -> Option<&'a Value> {
    branches.iter().find_map(|branch| branch.values_of("default").next()).map(|default| default.value)
}
