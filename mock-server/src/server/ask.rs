//! Asks the client for input: with a request in the legacy era, and with an input-required result in the modern one.
//!
//! A modern client then retries its request, so the method runs again from its start and finds the answers.

use futures_util::future::join_all;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::Id;
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;

use super::{MethodCall, Question, Stop, downgrade, notification, request_state};
use crate::connection::{Exchange, Packet, Peer};

/// Puts several questions at once, and returns their answers in the same order.
pub(super) async fn ask_all(call: &MethodCall, mut questions: Vec<Question>) -> Result<Vec<Value>, Stop> {
    call.refuse_if_missing(questions.iter().filter_map(|question| question.missing_capability(call)))?;
    for question in &mut questions {
        downgrade::question(&mut question.params, call.revision);
    }
    if let Some(task) = &call.task {
        let known = call.answers.lock().take().unwrap_or_default();
        return task.ask(&questions, known).await;
    }
    if call.revision.is_modern() {
        return ask_in_result(call, &questions);
    }
    join_all(questions.iter().map(|question| ask_by_request(call, question))).await.into_iter().collect()
}

pub(super) async fn ask_by_request(call: &MethodCall, question: &Question) -> Result<Value, Stop> {
    let method = &question.method;
    if !call.peer.state().initialized && method != "ping" {
        return Err(Stop::Failed("the client has not sent notifications/initialized".into()));
    }
    let response = send_request(&call.exchange, &call.peer, method, Some(question.params.clone())).await;
    let mut response = response.ok_or(Stop::Abandoned)?;
    let Some(answer) = response.get_mut("result").map(Value::take) else {
        return Err(Stop::Failed(format!("the client refused {method}: {}", brief(response.get("error")))));
    };
    question.check_answer(&answer).map_err(|why| Stop::Failed(why.to_string()))?;
    Ok(answer)
}

/// Returns the answers if the request carries them all. If not, stops the call with a result that asks for the rest.
fn ask_in_result(call: &MethodCall, questions: &[Question]) -> Result<Vec<Value>, Stop> {
    let responses = call.params().get("inputResponses");
    if responses.is_some_and(|responses| !responses.is_object()) {
        return Err(Stop::invalid_params("`inputResponses` must be an object"));
    }
    let mut known = call.answers.lock();
    let answers = match &mut *known {
        Some(answers) => answers,
        None => known.insert(answers_of_earlier_rounds(call)?),
    };
    let mut unanswered = Map::new();
    for question in questions {
        if answers.contains_key(&question.key) {
            continue;
        }
        if let Some(answer) = responses.and_then(|responses| responses.get(&question.key)) {
            question.check_answer(answer).map_err(|why| Stop::invalid_params(why.to_string()))?;
            answers.insert(question.key.clone(), answer.clone());
        } else {
            unanswered.insert(question.key.clone(), question.as_request());
        }
    }
    if unanswered.is_empty() {
        return Ok(questions.iter().map(|question| answers[&question.key].clone()).collect());
    }
    Err(Stop::InputRequired(json!({
        "resultType": "input_required",
        "inputRequests": unanswered,
        "requestState": request_state::encode(call, answers),
    })))
}

fn answers_of_earlier_rounds(call: &MethodCall) -> Result<Map<String, Value>, Stop> {
    let Some(state) = call.params().get("requestState") else { return Ok(Map::new()) };
    request_state::decode(call, state)
        .ok_or_else(|| Stop::invalid_params("`requestState` is altered, expired or from another request"))
}

/// Sends a request to a legacy client, and returns its response unless the session ends first.
pub(super) async fn send_request(
    exchange: &Exchange,
    peer: &Peer,
    method: &str,
    params: Option<Value>,
) -> Option<Value> {
    let mut message = notification(method, params);
    message["id"] = format!("mock-{}", exchange.handler.connection_settings().next_number()).into();
    let (sender, response) = oneshot::channel();
    let _awaited = AwaitedResponse::register(peer, Id::from(&message["id"]), sender);
    exchange.send(Packet::message(message)).await;
    tokio::select! {
        biased;
        response = response => response.ok(),
        () = peer.ended() => None,
    }
}

/// Keeps a request among those that await the client's response, until this is dropped.
struct AwaitedResponse<'a> {
    peer: &'a Peer,
    id: Id,
}

impl AwaitedResponse<'_> {
    fn register(peer: &Peer, id: Id, sender: oneshot::Sender<Value>) -> AwaitedResponse<'_> {
        peer.state().awaited.insert(id.clone(), sender);
        AwaitedResponse { peer, id }
    }
}

impl Drop for AwaitedResponse<'_> {
    fn drop(&mut self) {
        self.peer.state().awaited.remove(&self.id);
    }
}
