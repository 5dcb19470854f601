//! `mrtr/rounds`: in the modern era, a server that needs input returns an input-required result, and the client sends
//! the request again with its answers and the server's `requestState`. This scenario gets the last such retry wrong in
//! each way.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use serde_json::{Map, Value, json};

use super::altered_states::altered_states;
use crate::connect::session::Call;
use crate::server::facts::Request;
use crate::server::rust_suite::probe::{Expected, Probe, group, skip};
use crate::server::steps::{Driver, Rounds, Stop};
use crate::tools::{self, Fill};

const MAX_OPERATIONS: usize = 30;
/// How often an operation may ask for input before we give up on reaching its end.
const MAX_ROUNDS: usize = 5;

const ASKS_FOR_INPUT: Expected = Expected::reply("an input-required result", asks_for_input);

fn asks_for_input(call: &Call) -> bool {
    call.reply().and_then(Message::result_type) == Some("input_required")
}

fn has_failed(call: &Call) -> bool {
    call.reply().is_some_and(|reply| reply.error().is_some() || reply.is_tool_error())
}

fn is_not_served(call: &Call) -> bool {
    has_failed(call) || asks_for_input(call)
}

/// What a correct client would send back after an input-required result.
struct Answers {
    responses: Map<String, Value>,
    state: Option<Value>,
}

/// A request that asks for input, and the way to answer it that is known to end in success.
#[derive(Clone, Copy)]
struct Dialogue<'a> {
    request: &'a Request,
    accepts_forms: bool,
    /// How many retries come before the last.
    earlier_retries: usize,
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
    let dialogue = Dialogue::find(driver, request).await?;
    let answers = dialogue.last_answers(driver).await?;

    // The server must not sit waiting for the retry.
    let other_request =
        Probe::harmless(driver).proves(ids::MRTR_RETRY_NOT_ASSUMED).unanswered(ids::MRTR_RETRY_NOT_ASSUMED);
    other_request.send(driver, Expected::ANY_RESPONSE).await?;
    dialogue.retry(answers.responses.clone(), answers.state.clone()).send(driver, Expected::ANYTHING).await?;

    group!(driver, with_extra_answer(driver, dialogue));
    if !answers.responses.is_empty() {
        group!(driver, without_answers(driver, dialogue));
        group!(driver, with_malformed_answer(driver, dialogue));
    }
    if let Some(Value::String(state)) = &answers.state {
        let changes = altered_states(state).len();
        // A state that holds nothing need not be tied to anything.
        if changes == 0 {
            return Ok(());
        }
        with_altered_states(driver, dialogue, changes).await?;
        group!(driver, as_other_user(driver, dialogue));
        with_earlier_state(driver, dialogue, earlier_state).await?;
    }
    Ok(())
}

impl<'a> Dialogue<'a> {
    /// Plays the request to its end with correct answers. That is the control for the wrong ones.
    async fn find(driver: &mut Driver<'_>, request: &'a Request) -> Result<Dialogue<'a>, Stop> {
        // A server may not look at its state after a declined form, and may not like what we fill in.
        for accepts_forms in [true, false] {
            let mut dialogue = Dialogue { request, accepts_forms, earlier_retries: 0 };
            let mut answers = dialogue.last_answers(driver).await?;
            while dialogue.earlier_retries < MAX_ROUNDS {
                let call = dialogue.retry(answers.responses, answers.state).send(driver, Expected::ANYTHING).await?;
                if !is_not_served(&call) {
                    return Ok(dialogue);
                }
                if has_failed(&call) {
                    break;
                }
                answers = dialogue.answers_to(driver, &call)?;
                dialogue.earlier_retries += 1;
            }
        }
        Err(skip(driver, "the request that asks for input did not succeed even with correct answers"))
    }

    /// Plays the request up to its last retry. A state may be good for only one retry, so each test starts with this.
    async fn last_answers(self, driver: &mut Driver<'_>) -> Result<Answers, Stop> {
        let first = Probe::work(self.request).one_round();
        let reason = "no prompt, resource or tool that may be called asked for input";
        let mut call = first.or_skip(reason).send(driver, ASKS_FOR_INPUT).await?;
        for _ in 0..self.earlier_retries {
            let answers = self.answers_to(driver, &call)?;
            call = self.retry(answers.responses, answers.state).send(driver, ASKS_FOR_INPUT).await?;
        }
        self.answers_to(driver, &call)
    }

    fn answers_to(self, driver: &mut Driver<'_>, call: &Call) -> Result<Answers, Stop> {
        let (Some(mut responses), Some(result)) = (driver.session().input_responses(call), call.result()) else {
            return Err(skip(driver, "the server asked for input that mcp-proctor cannot give"));
        };
        for (key, response) in &mut responses {
            let form = &result["inputRequests"][key]["params"]["requestedSchema"];
            if self.accepts_forms && form.is_object() {
                *response = json!({"action": "accept", "content": tools::instance(form, Fill::Everything)});
            }
        }
        Ok(Answers { responses, state: result.get("requestState").cloned() })
    }

    fn retry(self, responses: Map<String, Value>, state: Option<Value>) -> Probe {
        let probe = Probe::work(self.request).one_round().param("inputResponses", responses);
        match state {
            Some(state) => probe.param("requestState", state),
            None => probe,
        }
    }

    /// Sends a retry that must not fail. A tool can fail by chance, so only a second failure is blamed.
    async fn expect_no_failure(
        self,
        driver: &mut Driver<'_>,
        requirement: RequirementId,
        expected: Expected,
        retry: impl Fn(Answers) -> Probe,
    ) -> Result<(), Stop> {
        let first_try = retry(self.last_answers(driver).await?).proves(requirement).or_skip("it is tried again");
        if first_try.send(driver, expected).await.is_err() {
            retry(self.last_answers(driver).await?).proves(requirement).send(driver, expected).await?;
        }
        Ok(())
    }
}

async fn with_extra_answer(driver: &mut Driver<'_>, dialogue: Dialogue<'_>) -> Result<(), Stop> {
    let served = Expected::reply("the same result as without the extra answer", |call| {
        call.result().is_some() && !is_not_served(call)
    });
    let retry = |Answers { mut responses, state }| {
        responses.insert("mcp-proctor-extra".to_owned(), json!({"action": "decline"}));
        dialogue.retry(responses, state)
    };
    dialogue.expect_no_failure(driver, ids::MRTR_EXTRA_RESPONSES_IGNORED, served, retry).await
}

async fn without_answers(driver: &mut Driver<'_>, dialogue: Dialogue<'_>) -> Result<(), Stop> {
    let asked_again = Expected::reply("to be asked again for the answers that were left out", |call| {
        call.result().is_some() && !has_failed(call)
    });
    let retry = |answers: Answers| dialogue.retry(Map::new(), answers.state).invalid();
    dialogue.expect_no_failure(driver, ids::MRTR_MISSING_INPUT_ASKED_AGAIN, asked_again, retry).await
}

async fn with_malformed_answer(driver: &mut Driver<'_>, dialogue: Dialogue<'_>) -> Result<Call, Stop> {
    let Answers { mut responses, state } = dialogue.last_answers(driver).await?;
    responses.values_mut().for_each(|response| *response = 12345.into());
    let refused = Expected::reply("an error for the answer 12345, which is not an object", is_not_served);
    dialogue.retry(responses, state).invalid().proves(ids::MRTR_RESPONSES_VALIDATED).send(driver, refused).await
}

async fn with_altered_states(driver: &mut Driver<'_>, dialogue: Dialogue<'_>, changes: usize) -> Result<(), Stop> {
    let refused = Expected::reply("an error for a `requestState` in which one value was changed", is_not_served);
    for change in 0..changes {
        let Answers { responses, state } = dialogue.last_answers(driver).await?;
        let state = state.as_ref().and_then(Value::as_str).unwrap_or_default();
        let Some(altered) = altered_states(state).into_iter().nth(change) else { break };
        let retry = dialogue.retry(responses, Some(altered.into()));
        retry.invalid().proves(ids::MRTR_STATE_INTEGRITY).send(driver, refused).await?;
    }
    Ok(())
}

async fn as_other_user(driver: &mut Driver<'_>, dialogue: Dialogue<'_>) -> Result<(), Stop> {
    let Some(authorization) = &driver.context().survey().samples.other_user else { return Ok(()) };
    let control = Probe::work(dialogue.request).one_round().header("authorization", authorization);
    control.or_skip("the second user may not make the request").send(driver, ASKS_FOR_INPUT).await?;

    let Answers { responses, state } = dialogue.last_answers(driver).await?;
    let refused = Expected::reply("an error for a `requestState` that was given to another user", |call| {
        call.result().is_none() || is_not_served(call)
    });
    let retry = dialogue.retry(responses, state).header("authorization", authorization);
    retry.invalid().proves(ids::MRTR_STATE_BOUND_TO_USER).send(driver, refused).await.map(drop)
}

/// Sends the unused state of the previous operation, and keeps this operation's for the next.
async fn with_earlier_state(
    driver: &mut Driver<'_>,
    dialogue: Dialogue<'_>,
    earlier_state: &mut Option<Value>,
) -> Result<(), Stop> {
    let Answers { responses, state } = dialogue.last_answers(driver).await?;
    let earlier = std::mem::replace(earlier_state, state);
    if earlier.is_some() && earlier != *earlier_state {
        let refused = Expected::reply("an error for the `requestState` of another request", is_not_served);
        let retry = dialogue.retry(responses, earlier);
        retry.invalid().proves(ids::MRTR_STATE_BOUND_TO_REQUEST).send(driver, refused).await?;
    }
    Ok(())
}
