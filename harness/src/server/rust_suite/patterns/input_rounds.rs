//! `mrtr/rounds`: in the modern era, a server that needs input returns an input-required result, and the client sends
//! the request again with its answers and the server's `requestState`. This scenario gets that second round wrong in
//! each way.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use serde_json::{Map, Value, json};

use crate::connect::session::Call;
use crate::server::facts::Request;
use crate::server::rust_suite::probe::{Expected, Probe, group, skip};
use crate::server::steps::{Driver, Rounds, Stop};

const MAX_OPERATIONS: usize = 30;

const ASKS_FOR_INPUT: Expected = Expected::reply("an input-required result", asks_for_input);
const NOT_SERVED: Expected = Expected::reply("an error, or to be asked for input again", |call| {
    call.reply().is_some_and(|reply| reply.error().is_some() || reply.is_tool_error()) || asks_for_input(call)
});

fn asks_for_input(call: &Call) -> bool {
    call.reply().and_then(Message::result_type) == Some("input_required")
}

/// What a correct client would send back after an input-required result.
struct Answers {
    responses: Map<String, Value>,
    state: Option<Value>,
}

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    // The state that the previous operation gave, which must be no good for the next.
    let mut earlier_state = None;
    let mut operations = Rounds::at_most(driver, MAX_OPERATIONS, &driver.context().survey().operations);
    while let Some(operation) = operations.next(driver) {
        group!(driver, try_operation(driver, &operation.request, &mut earlier_state));
    }
    Ok(())
}

async fn try_operation(
    driver: &mut Driver<'_>,
    request: &Request,
    earlier_state: &mut Option<Value>,
) -> Result<(), Stop> {
    let answers = first_round(driver, request).await?;
    let has_questions = !answers.responses.is_empty();
    let has_state = answers.state.as_ref().is_some_and(Value::is_string);

    // The server must not sit waiting for the second round.
    let other_request =
        Probe::harmless(driver).proves(ids::MRTR_RETRY_NOT_ASSUMED).unanswered(ids::MRTR_RETRY_NOT_ASSUMED);
    other_request.send(driver, Expected::ANY_RESPONSE).await?;
    let correct = second_round(request, answers).or_skip("the server refuses even correct answers to its questions");
    correct.send(driver, Expected::ANY_RESULT).await?;

    group!(driver, with_extra_answer(driver, request));
    if has_questions {
        group!(driver, with_wrong_answers(driver, request));
    }
    if has_state {
        group!(driver, with_wrong_state(driver, request, earlier_state));
    }
    Ok(())
}

/// A state may be good for only one second round, so each test starts with this.
async fn first_round(driver: &mut Driver<'_>, request: &Request) -> Result<Answers, Stop> {
    let probe = Probe::work(request).one_round().or_skip("nothing that may be called asked for input");
    let call = probe.send(driver, ASKS_FOR_INPUT).await?;
    let Some(responses) = driver.session().input_responses(&call) else {
        return Err(skip(driver, "the server asked for input that mcp-proctor cannot give"));
    };
    Ok(Answers { responses, state: call.result().and_then(|result| result.get("requestState")).cloned() })
}

fn second_round(request: &Request, answers: Answers) -> Probe {
    let probe = Probe::work(request).one_round().param("inputResponses", answers.responses);
    match answers.state {
        Some(state) => probe.param("requestState", state),
        None => probe,
    }
}

async fn with_extra_answer(driver: &mut Driver<'_>, request: &Request) -> Result<Call, Stop> {
    let mut answers = first_round(driver, request).await?;
    answers.responses.insert("mcp-proctor-extra".to_owned(), json!({"action": "decline"}));
    second_round(request, answers).proves(ids::MRTR_EXTRA_RESPONSES_IGNORED).send(driver, Expected::ANY_RESULT).await
}

/// Sends no answers at all, and then an answer that is no object.
async fn with_wrong_answers(driver: &mut Driver<'_>, request: &Request) -> Result<(), Stop> {
    let none = Answers { responses: Map::new(), ..first_round(driver, request).await? };
    let probe = second_round(request, none).invalid().proves(ids::MRTR_MISSING_INPUT_ASKED_AGAIN);
    probe.send(driver, Expected::ANY_RESULT).await?;

    let answers = first_round(driver, request).await?;
    let Some(key) = answers.responses.keys().next().cloned() else { return Ok(()) };
    let malformed = Answers { responses: Map::from_iter([(key, 12345.into())]), ..answers };
    let probe = second_round(request, malformed).invalid().proves(ids::MRTR_RESPONSES_VALIDATED);
    group!(driver, probe.send(driver, NOT_SERVED));
    Ok(())
}

/// Sends a state that has been tampered with, and then the state of another operation.
async fn with_wrong_state(
    driver: &mut Driver<'_>,
    request: &Request,
    earlier_state: &mut Option<Value>,
) -> Result<(), Stop> {
    let Answers { responses, state: Some(Value::String(state)) } = first_round(driver, request).await? else {
        return Ok(());
    };
    let with_state =
        |state| second_round(request, Answers { responses: responses.clone(), state: Some(state) }).invalid();
    with_state(format!("mcp-proctor{state}").into()).proves(ids::MRTR_STATE_INTEGRITY).send(driver, NOT_SERVED).await?;
    if let Some(earlier) = earlier_state.clone().filter(|earlier| *earlier != state) {
        with_state(earlier).proves(ids::MRTR_STATE_BOUND_TO_REQUEST).send(driver, NOT_SERVED).await?;
    }
    *earlier_state = Some(state.into());
    Ok(())
}
