//! Checks how a modern client repeats a request after an `input_required` result: the retry has a new id, the same
//! `requestState`, and an answer for each input that was asked for.

use std::collections::VecDeque;
use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, meta};
use mcp_proctor_scenarios::{Event, Message};
use serde_json::Value;

use super::{MAX_REMEMBERED, answers, is_client_judged, is_from_judged_client};
use crate::judge::rules::support::{members, push_bounded, short};
use crate::judge::{Context, Request, Rule, Spot};

#[derive(Default)]
pub struct Retries {
    /// The latest `input_required` results, oldest first.
    results: VecDeque<InputRequired>,
}

/// An `input_required` result, which a retry is compared with.
struct InputRequired {
    event: Event,
    request_id: Id,
    operation: Operation,
    request_state: Option<Value>,
    input_requests: Value,
    was_retried: bool,
}

/// What a retry has in common with the request that it repeats.
#[derive(PartialEq)]
struct Operation {
    method: String,
    name: Value,
    uri: Value,
}

impl Operation {
    fn of(request: &Request) -> Operation {
        let params = request.params();
        Operation { method: request.method().to_owned(), name: params["name"].clone(), uri: params["uri"].clone() }
    }

    fn describe(&self) -> String {
        match [&self.name, &self.uri].into_iter().find(|target| !target.is_null()) {
            Some(target) => format!("{} of {}", short(&self.method), brief(Some(target))),
            None => short(&self.method),
        }
    }
}

impl Rule for Retries {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() && response.result_type() == Some("input_required") && is_client_judged(cx) {
            let result = &response.0["result"];
            let input_required = InputRequired {
                event: cx.event.clone(),
                request_id: request.id.clone(),
                operation: Operation::of(request),
                request_state: result.get("requestState").cloned(),
                input_requests: result["inputRequests"].clone(),
                was_retried: false,
            };
            push_bounded(&mut self.results, input_required, MAX_REMEMBERED);
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if self.results.is_empty() || !is_from_judged_client(cx) {
            return;
        }
        let requirement = ids::MRTR_STATE_STAYS_WITH_REQUEST;
        let state = request.params().get("requestState").filter(|state| !state.is_null());
        let responses = &request.params()["inputResponses"];
        // With neither, this may be a new request for the same thing.
        if state.is_none() && members(responses).next().is_none() {
            if self.results.iter().any(|result| result.was_retried) {
                cx.pass(requirement);
            }
            return;
        }
        let operation = Operation::of(request);
        match self.likeliest_result(&operation, state, responses) {
            Some(result) => {
                cx.pass(ids::MRTR_NO_CLIENT_RESPONSES);
                result.was_retried = true;
                result.check_retry(&mut cx.after(&result.event), request, state);
            }
            None if cx.conversation.partial => {}
            None => cx.at(state.unwrap_or(responses)).fail(requirement, || {
                format!("{} has inputResponses or requestState, and the server asked it for none", operation.describe())
            }),
        }
    }
}

impl Retries {
    /// The result that a retry most likely follows. Several can be open at once, and a retry can itself be repeated.
    fn likeliest_result(
        &mut self,
        operation: &Operation,
        state: Option<&Value>,
        responses: &Value,
    ) -> Option<&mut InputRequired> {
        let candidates = self.results.iter_mut().filter(|result| result.operation == *operation);
        candidates.max_by_key(|result| {
            let has_same_state = result.request_state.as_ref() == state;
            let asked_for_these = members(responses).any(|(key, _)| result.input_requests.get(key).is_some());
            // The weightiest sign comes first.
            [!result.was_retried, has_same_state, asked_for_these]
        })
    }
}

impl InputRequired {
    fn check_retry(&self, cx: &mut Context<'_>, retry: &Request, state: Option<&Value>) {
        cx.at(Spot::Below(retry.message().0, "/id")).check(
            ids::MRTR_RETRY_HAS_NEW_ID,
            retry.id != self.request_id,
            || format!("the retry has the id {} again", brief(retry.message().id())),
        );
        // The state is not quoted, because it may hold a credential.
        cx.at(Spot::Below(retry.params(), "/requestState")).check(
            ids::MRTR_STATE_ECHOED,
            state == self.request_state.as_ref(),
            || match (state, &self.request_state) {
                (None, _) => "the retry has no requestState".to_owned(),
                (_, None) => "the retry has a requestState, and the result had none".to_owned(),
                _ => "the retry's requestState differs from the result's".to_owned(),
            },
        );
        for (key, input_request) in members(&self.input_requests) {
            let answer = retry.params()["inputResponses"].get(key);
            cx.at(Spot::Below(retry.params(), "/inputResponses")).check(
                ids::MRTR_INPUTS_SUPPLIED,
                answer.is_some(),
                || format!("inputResponses lacks `{}`", short(key)),
            );
            if let Some(answer) = answer
                && let Some(capabilities) = retry.message().meta(meta::CLIENT_CAPABILITIES)
            {
                answers::check_answer(cx, Message(input_request), answer, capabilities);
            }
        }
    }
}
