//! The rules that judge a conversation. All of them see each conversation that is judged.
//!
//! A rule is a struct that implements some of the hooks of [`Rule`]. Its fields are what it remembers between
//! messages. To add one, write it in the folder that fits, and list it in that folder's `all`. `basic/metadata.rs` is a
//! short example with no state, and `features/updates.rs` is one with state.
//!
//! A rule gives verdicts with `cx.check`, `cx.pass` and `cx.fail`. The context drops a verdict whose requirement does
//! not apply to the side, the revision or the transport, so a rule seldom needs to ask about those. The message of a
//! verdict says what was seen. It is shown below the headline that the catalogue has for the requirement. With
//! `cx.at(value)` before it, the finding marks the offending bytes, and with `cx.after(event)` it shows what provoked them.
//!
//! Terms used throughout:
//!
//! - **legacy** and **modern**: the revisions with the `initialize` handshake, and those without it (2026-07-28 on).
//! - **deliberate**: we broke the protocol on purpose, to see what the other side does.
//! - **partial**: part of the conversation is missing, so a message that was not seen may still have been sent.
//! - **exchange**: one HTTP request and its response.
//! - **the shapes**: the members and types of each message, from `scenarios/data/shapes`. `basic/shapes.rs` checks
//!   them, so other rules pass over a member that is missing or has the wrong type.

mod basic;
mod bugs;
mod client;
mod features;
mod http;
mod oauth;
mod patterns;
mod protocol;
mod shape_checks;
mod support;
mod tasks;

use crate::judge::Rule;

/// A new instance of every rule, for one conversation.
pub fn all() -> Vec<Box<dyn Rule>> {
    let folders =
        [basic::all(), http::all(), patterns::all(), features::all(), tasks::all(), client::all(), oauth::all()];
    let mut rules: Vec<_> = folders.into_iter().flatten().collect();
    rules.push(Box::<bugs::Bugs>::default());
    rules
}
