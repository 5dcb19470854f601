//! Tasks, in 2025-11-25 and as an extension.

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![]
}
