//! The values that a scenario or a script can read with `${name}`.

use std::sync::Arc;

use serde_json::{Map, Value};

/// A scenario's variables. Those that it sets itself hide those that it was given.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// Shared between copies, because it can hold everything that a server lists.
    given: Arc<Map<String, Value>>,
    own: Map<String, Value>,
}

/// The values that some variables had, if any, before others took their place.
pub struct Hidden(Vec<(String, Option<Value>)>);

impl Variables {
    /// Starts with the variables that the scenario is given.
    pub fn over(given: Arc<Map<String, Value>>) -> Variables {
        Variables { given, own: Map::new() }
    }

    pub fn set(&mut self, name: impl Into<String>, value: Value) {
        self.own.insert(name.into(), value);
    }

    /// Gives each variable of `earlier` the value that it had then. Variables that were added since are kept.
    pub fn restore(&mut self, earlier: Variables) {
        self.own.extend(earlier.own);
    }

    /// Sets variables for a while. [`Variables::unhide`] takes what is returned.
    pub fn hide(&mut self, values: Vec<(String, Value)>) -> Hidden {
        Hidden(values.into_iter().map(|(name, value)| (name.clone(), self.own.insert(name, value))).collect())
    }

    pub fn unhide(&mut self, hidden: Hidden) {
        for (name, earlier) in hidden.0 {
            match earlier {
                Some(value) => self.own.insert(name, value),
                None => self.own.swap_remove(&name),
            };
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.own.get(name).or_else(|| self.given.get(name))
    }
}
