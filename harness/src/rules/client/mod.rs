//! What binds clients alone.

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![]
}
