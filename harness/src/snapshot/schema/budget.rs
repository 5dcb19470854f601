//! The limit on the work of one comparison. A small schema can stand for exponentially many alternatives.

use serde_json::Value;

/// The steps allowed for each byte of the two schemas, which keeps a comparison linear in their size.
const STEPS_PER_BYTE: usize = 100;

/// The comparison was given up, as it would take too much work.
#[derive(Debug)]
pub struct TooComplex;

#[derive(Clone, Copy)]
pub struct WorkBudget {
    steps_left: usize,
}

impl WorkBudget {
    pub fn for_schemas(old: &Value, new: &Value) -> WorkBudget {
        WorkBudget { steps_left: STEPS_PER_BYTE * (old.to_string().len() + new.to_string().len()) }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), TooComplex> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(TooComplex)?;
        Ok(())
    }
}
