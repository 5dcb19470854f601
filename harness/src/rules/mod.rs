//! The rules, in folders that follow the catalogue. Every rule watches every conversation.

mod authorization;
mod basic;
mod client;
mod features;
mod http;
mod patterns;
mod tasks;

use crate::judge::Rule;

pub fn all() -> Vec<Box<dyn Rule>> {
    [basic::all, http::all, patterns::all, features::all, tasks::all, client::all, authorization::all]
        .into_iter()
        .flat_map(|all| all())
        .collect()
}
