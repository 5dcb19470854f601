//! A server's tools, resources, prompts and utilities.

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![]
}
