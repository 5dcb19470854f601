//! Rules for the requirements that bind only clients.

mod answers;
mod handshake;
mod headers;
mod lists;
mod mirrors;
mod modern;
mod refetching;
mod retries;
mod streams;
mod unsubscribing;

use mcp_proctor_scenarios::Role;

use crate::judge::{Context, Rule};

/// How many cursors, streams, subscriptions or open retries a rule remembers. Nobody is blamed for a forgotten one.
const MAX_REMEMBERED: usize = 1_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<handshake::Handshake>::default(),
        Box::<modern::ModernClient>::default(),
        Box::<headers::Headers>::default(),
        Box::new(mirrors::Mirrors),
        Box::<streams::Streams>::default(),
        Box::<lists::Lists>::default(),
        Box::<refetching::Refetching>::default(),
        Box::<unsubscribing::Unsubscribing>::default(),
        Box::<answers::Answers>::default(),
        Box::<retries::Retries>::default(),
    ]
}

/// Whether a verdict on the client would count, whoever sent the current event.
fn is_client_judged(cx: &mut Context<'_>) -> bool {
    cx.against(Role::Client, None).is_judged()
}

/// Whether the client sent the current event, and a verdict on it would count.
fn is_from_judged_client(cx: &Context<'_>) -> bool {
    cx.sender() == Role::Client && cx.is_judged()
}
