//! What binds clients alone.

mod answers;
mod handshake;
mod headers;
mod lists;
mod mirrors;
mod modern;
mod retries;
mod streams;

use mcp_proctor_scenarios::Role;

use crate::judge::{Context, Rule};

/// How many cursors, streams, subscriptions or open retries a rule remembers. Past that it blames nobody for them.
const MAX_REMEMBERED: usize = 1_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<handshake::Handshake>::default(),
        Box::<modern::Eras>::default(),
        Box::<headers::Headers>::default(),
        Box::new(mirrors::Mirrors),
        Box::<streams::Streams>::default(),
        Box::<lists::Lists>::default(),
        Box::<answers::Answers>::default(),
        Box::<retries::Retries>::default(),
    ]
}

fn judges_client(cx: &mut Context<'_>) -> bool {
    cx.against(Role::Client, None).is_judged()
}

/// Whether the event at hand is a client's, and is judged.
fn by_client(cx: &Context<'_>) -> bool {
    cx.sender() == Role::Client && cx.is_judged()
}
