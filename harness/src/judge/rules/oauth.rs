//! The OAuth requirements that any HTTP conversation can show. Those that need a sign-in are checked in
//! `server::oauth` and `client::oauth`.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{RequestHead, ResponseHead};
use mcp_proctor_scenarios::{Event, Wire};

use crate::judge::challenge::{CHALLENGE_HEADER, Challenge, wrong_scope_challenge, wrong_scope_status};
use crate::judge::{Context, Rule, Spot};

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![Box::new(Authorization)]
}

/// A token never goes in a URL, and a refusal for too little scope has the right status and challenge.
struct Authorization;

impl Rule for Authorization {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match &event.wire {
            Wire::HttpRequest(head) if has_token_in_query(head) => {
                cx.at(Spot::Parameter("access_token"))
                    .fail(ids::AUTH_NO_TOKEN_IN_QUERY, || "the URL's query has `access_token`".into());
            }
            Wire::HttpResponse(head) if is_scope_refusal(head) => {
                let wrong_status = wrong_scope_status(head.status);
                let mut at_status = cx.at(Spot::Status);
                at_status.check(ids::AUTH_INSUFFICIENT_SCOPE_STATUS, wrong_status.is_none(), || {
                    wrong_status.unwrap_or_default()
                });
                let wrong_challenge = wrong_scope_challenge(&head.headers);
                let mut at_header = cx.at(Spot::Header(CHALLENGE_HEADER));
                at_header.check(ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE, wrong_challenge.is_none(), || {
                    wrong_challenge.unwrap_or_default()
                });
            }
            _ => {}
        }
    }
}

fn has_token_in_query(head: &RequestHead) -> bool {
    head.target.split(['?', '&']).any(|pair| pair.starts_with("access_token="))
}

fn is_scope_refusal(head: &ResponseHead) -> bool {
    head.status >= 400 && Challenge::read(&head.headers).is_ok_and(|challenge| challenge.wants_more_scope())
}
