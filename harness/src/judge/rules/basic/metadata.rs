//! What a message's own `_meta` holds. The grammar of its keys is among the shapes.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::meta;

use crate::judge::{Context, Request, Rule};

const OFFICIAL_PREFIX: &str = "io.modelcontextprotocol";
const TOP_LEVEL_DOMAINS: [&str; 6] = ["com", "org", "net", "io", "dev", "ai"];

pub struct Metadata;

impl Rule for Metadata {
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        let body = message.0.get("params").or(message.result()).filter(|_| cx.is_judged());
        let keys = body.and_then(|body| body.get("_meta")?.as_object()).into_iter().flat_map(|all| all.keys());
        let mut judged_official = false;
        for (key, (prefix, _)) in keys.filter_map(|key| Some((key, key.split_once('/')?))) {
            if prefix == OFFICIAL_PREFIX && std::mem::replace(&mut judged_official, true) {
                continue;
            }
            let is_domain = |label: Option<&str>| label.is_some_and(|label| TOP_LEVEL_DOMAINS.contains(&label));
            let forward = is_domain(prefix.rsplit('.').next()) && !is_domain(prefix.split('.').next());
            cx.check(ids::META_PREFIX_REVERSE_DNS, !forward, || {
                format!("the key {key:?} ends its prefix with a top-level domain")
            });
            // Official extensions add keys under the official prefix, so only the other reserved ones can be told.
            let reserved =
                matches!(prefix.split('.').nth(1), Some("mcp" | "modelcontextprotocol")) && prefix != OFFICIAL_PREFIX;
            cx.check(ids::META_RESERVED_PREFIX, !reserved, || format!("the key {key:?} has a reserved prefix"));
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() && response.result().is_some_and(|result| result.is_object()) {
            let named = response.meta(meta::SERVER_INFO).is_some();
            cx.check(ids::META_SERVER_INFO_SENT, named, || {
                format!("the result of {} has no serverInfo", request.method())
            });
        }
    }
}
