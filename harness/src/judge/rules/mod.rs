//! The rules, in folders that follow the catalogue. Every rule watches every conversation.

mod basic;
mod client;
mod features;
mod http;
mod oauth;
mod patterns;
mod tasks;

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    [basic::all, http::all, patterns::all, features::all, tasks::all, client::all, oauth::all]
        .into_iter()
        .flat_map(|all| all())
        .collect()
}

/// What a rule remembers in the place of a value of any size.
fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
