//! A modern client's retry after an input-required result: a new id, the same state, and the inputs under their keys.

use std::collections::VecDeque;
use std::sync::Arc;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief, clip};
use mcp_proctor_scenarios::wire::{Id, meta};
use serde_json::Value;

use super::{MAX_REMEMBERED, answers, by_client, judges_client};
use crate::judge::{Context, Request, Rule};

const ECHOED: RequirementId = ids::MRTR_STATE_ECHOED;
const STAYS: RequirementId = ids::MRTR_STATE_STAYS_WITH_REQUEST;

#[derive(Default)]
pub struct Retries {
    rounds: VecDeque<Round>,
}

/// An input-required result.
struct Round {
    id: Id,
    subject: Value,
    state: Option<Value>,
    inputs: Value,
    retried: bool,
}

/// What a retry has in common with the request that it repeats.
fn subject(request: &Request) -> Value {
    serde_json::json!([request.method(), request.params()["name"], request.params()["uri"]])
}

impl Rule for Retries {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() && response.result_type() == Some("input_required") && judges_client(cx) {
            let result = &response.0["result"];
            let (state, inputs) = (result.get("requestState").cloned(), result["inputRequests"].clone());
            self.rounds.push_back(Round {
                id: request.id.clone(),
                subject: subject(request),
                state,
                inputs,
                retried: false,
            });
            self.rounds.drain(..self.rounds.len().saturating_sub(MAX_REMEMBERED));
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if self.rounds.is_empty() || !by_client(cx) {
            return;
        }
        let (params, subject) = (request.params(), subject(request));
        let state = params.get("requestState").filter(|state| !state.is_null());
        let given = params["inputResponses"].as_object().filter(|given| !given.is_empty());
        // With neither, it may be a fresh request for the same thing.
        if state.is_none() && given.is_none() {
            return cx.pass(STAYS);
        }
        // Several may be open at once, and a retry may itself be repeated.
        let own = self.rounds.iter_mut().filter(|round| round.subject == subject);
        let fit = |round: &&mut Round| {
            let answers = given.is_some_and(|given| given.keys().any(|key| round.inputs.get(key).is_some()));
            (!round.retried, round.state.as_ref() == state, answers)
        };
        let Some(round) = own.max_by_key(fit) else {
            if !cx.conversation.partial {
                cx.fail(STAYS, || {
                    format!("{} has inputs or state, and was asked for none", clip(&json::text(&subject), 150))
                });
            }
            return;
        };
        cx.pass(STAYS);
        round.check(cx, request, state);
    }
}

impl Round {
    fn check(&mut self, cx: &mut Context<'_>, retry: &Request, state: Option<&Value>) {
        self.retried = true;
        cx.check(ids::MRTR_RETRY_HAS_NEW_ID, retry.id != self.id, || {
            format!("the id is {} again", brief(retry.message().id()))
        });
        // The state may be a sealed credential, so it is not quoted.
        cx.check(ECHOED, state == self.state.as_ref(), || match (state, &self.state) {
            (None, _) => "the retry has no requestState".to_owned(),
            (_, None) => "the retry has a requestState, and the result had none".to_owned(),
            _ => "the retry's requestState is not that of the result".to_owned(),
        });
        for (key, asked) in self.inputs.as_object().into_iter().flatten() {
            let answer = retry.params()["inputResponses"].get(key);
            cx.check(ids::MRTR_INPUTS_SUPPLIED, answer.is_some(), || {
                format!("inputResponses lacks `{}`", clip(key, 100))
            });
            if let Some((answer, declared)) = answer.zip(retry.message().meta(meta::CLIENT_CAPABILITIES)) {
                answers::check(cx, Message(asked), answer, declared);
            }
        }
    }
}
