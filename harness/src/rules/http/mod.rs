//! What a server owes over HTTP.

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![]
}
