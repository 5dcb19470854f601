//! What any HTTP conversation can show of authorization. The rest takes a sign-in, and is judged by `runner` and `client`.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::{Event, Wire};

use crate::judge::challenge::{Challenge, scope_refusal_faults};
use crate::judge::{Context, Rule};

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![Box::new(Authorization)]
}

struct Authorization;

impl Rule for Authorization {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match &event.wire {
            Wire::HttpRequest(head) if head.target.split(['?', '&']).any(|pair| pair.starts_with("access_token=")) => {
                cx.fail(ids::AUTH_NO_TOKEN_IN_QUERY, || "the query has `access_token`".into());
            }
            Wire::HttpResponse(head)
                if head.status >= 400 && Challenge::read(&head.headers).is_ok_and(|found| found.wants_more_scope()) =>
            {
                for (requirement, fault) in scope_refusal_faults(head.status, &head.headers) {
                    cx.check(requirement, fault.is_none(), || fault.unwrap_or_default());
                }
            }
            _ => {}
        }
    }
}
