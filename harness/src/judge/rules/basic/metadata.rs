//! Checks the `_meta` of a message: the prefixes of its keys, and that a modern server names itself in each result.
//!
//! The shapes check which characters a key may have.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::meta;
use mcp_proctor_scenarios::{Message, Revision};

use crate::judge::rules::support::members;
use crate::judge::{Context, Request, Rule, Spot};

const OFFICIAL_PREFIX: &str = "io.modelcontextprotocol";
const TOP_LEVEL_DOMAINS: [&str; 6] = ["com", "org", "net", "io", "dev", "ai"];

pub struct Metadata;

impl Rule for Metadata {
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        if !cx.is_judged() {
            return;
        }
        let Some(body) = message.0.get("params").or(message.result()) else { return };
        let mut has_official_key = false;
        for (key, value) in members(&body["_meta"]) {
            match key.split_once('/') {
                // Official extensions add keys under this prefix, so no key there is known to be wrong.
                Some((OFFICIAL_PREFIX, _)) => has_official_key = true,
                Some((prefix, _)) => check_prefix(&mut cx.at(value), key, prefix),
                None => {}
            }
        }
        if has_official_key {
            cx.pass(ids::META_PREFIX_REVERSE_DNS);
            cx.pass(ids::META_RESERVED_PREFIX);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() && response.result().is_some_and(|result| result.is_object()) {
            let mut cx = cx.at(Spot::Below(response.0, "/result/_meta"));
            cx.check(ids::META_SERVER_INFO_SENT, response.meta(meta::SERVER_INFO).is_some(), || {
                format!("the result of {} has no {} in its _meta", request.method(), meta::SERVER_INFO)
            });
        }
    }
}

fn check_prefix(cx: &mut Context<'_>, key: &str, prefix: &str) {
    // The prefix should read `com.example`, not `example.com`.
    let is_top_level = |label: Option<&str>| label.is_some_and(|label| TOP_LEVEL_DOMAINS.contains(&label));
    let is_wrong_way_round = is_top_level(prefix.rsplit('.').next()) && !is_top_level(prefix.split('.').next());
    cx.check(ids::META_PREFIX_REVERSE_DNS, !is_wrong_way_round, || {
        format!("the prefix of the key {key:?} ends with a top-level domain, and should start with it")
    });

    let is_free = !is_reserved(prefix, cx.revision);
    cx.check(ids::META_RESERVED_PREFIX, is_free, || format!("the key {key:?} has a reserved prefix"));
}

fn is_reserved(prefix: &str, revision: Revision) -> bool {
    let names_mcp = |label: &str| matches!(label, "mcp" | "modelcontextprotocol");
    if revision == Revision::V2025_06_18 {
        // Any label but the last counts.
        prefix.rsplit('.').skip(1).any(names_mcp)
    } else {
        prefix.split('.').nth(1).is_some_and(names_mcp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn which_prefixes_are_reserved_depends_on_the_revision() {
        let cases = [
            ("mcp.dev", true, false),
            ("dev.mcp", false, true),
            ("com.mcp.tools", true, true),
            ("a.b.mcp", false, false),
        ];
        for (prefix, in_june, in_november) in cases {
            assert_eq!(is_reserved(prefix, Revision::V2025_06_18), in_june, "{prefix}");
            assert_eq!(is_reserved(prefix, Revision::V2025_11_25), in_november, "{prefix}");
        }
    }
}
