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

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.own.get(name).or_else(|| self.given.get(name))
    }
}
