//! Plays the YAML steps that send something: fills in their variables, and collects what comes back.

use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::{Action, Exchange, Observation, Payload, Step, Text, Variables};
use mcp_proctor_scenarios::wire::declares;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::variation::fails_alike;
use crate::connect::session::{Call, CallId, Draft, Paged, Responder, follow_task, key_set, task_request};
use crate::server::blame::StepOutcome;
use crate::server::history::WorkAccount;
use crate::server::steps::{Driver, Expects, StepSpec, Stop, exchange};

/// How many timeouts for work all slow tasks may take together.
const TIMEOUTS_FOR_TASKS: u32 = 2;

pub fn spec_of(step: &Step, block_proves: Option<RequirementId>) -> StepSpec<'_> {
    let own = step.proves.map(|requirement| requirement.id);
    // A step fails the requirement of its block, but does not pass it by itself.
    let (proves, block_proves) = if step.can_only_fail { (None, own) } else { (own, block_proves) };
    let spec = StepSpec {
        proves,
        block_proves,
        or_skip: step.or_skip.as_deref(),
        timeout: step.timeout,
        ..StepSpec::at(&step.place)
    };
    let Action::Exchange(exchange) = &step.action else { return spec };
    StepSpec {
        is_invalid: exchange.invalid,
        may_be_slow: exchange.may_be_slow,
        unanswered: exchange.unanswered.map(|requirement| requirement.id),
        has_answers: !exchange.answers.is_empty(),
        expects: Expects {
            any_reply: exchange.expect.is_anything(),
            describes_reply: exchange.expect.describes_reply(),
            describes_more: exchange.expect.describes_more(),
            allows_no_reply: exchange.expect.allows_no_reply(),
        },
        ..spec
    }
}

/// What a step sends.
pub fn draft(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    variables: &Variables,
) -> Result<Draft, Stop> {
    let answers = &driver.scenario().answers;
    let draft = driver.session().draft(written, variables, answers);
    let draft = draft.map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    let is_unusable = |id: &Value| driver.context().history().unusable_ids().iter().any(|it| fails_alike(it, id));
    let reason = if matches!(written.payload, Payload::Http { .. }) && !driver.context().transport().is_http() {
        "an `http` step needs an HTTP transport"
    } else if draft.id().is_some_and(is_unusable) {
        "it needs a kind of request id that the server was already found to fail on"
    } else {
        return Ok(draft);
    };
    Err(driver.stop(StepOutcome::NotTried(reason.to_owned()), step))
}

/// Sends a step's message. The label of a background step becomes a variable with the request's `id`.
pub fn start(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    variables: &mut Variables,
) -> Result<CallId, Stop> {
    let draft = draft(driver, step, written, variables)?;
    let id = exchange::start(driver, step, draft)?;
    if let (Some(label), Some(request_id)) = (&written.background, driver.session().call(id).draft.id()) {
        variables.set(label, json!({"id": request_id}));
    }
    Ok(id)
}

/// Waits for the reply to a step that [`start`] has sent.
pub async fn wait(driver: &mut Driver<'_>, step: &StepSpec<'_>, id: CallId) -> Result<(Call, Observation), Stop> {
    let call = exchange::wait(driver, step, id).await?;
    require_sound_answers(driver, call.draft.responder.as_deref())?;
    let seen = call.observation();
    Ok((call, seen))
}

/// Sends a step of any kind, and waits for what comes back.
pub async fn send_and_wait(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    variables: &mut Variables,
) -> Result<(Call, Observation), Stop> {
    match &written.payload {
        Payload::List(name) => list(driver, step, name, variables).await,
        Payload::Task(id) => task(driver, step, written, id, variables).await,
        _ => {
            let id = start(driver, step, written, variables)?;
            wait(driver, step, id).await
        }
    }
}

/// Plays a `list` step. Its result has the entries of all pages, their `keys` in order, and the same as a sorted `set`.
async fn list(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    name: &Text,
    variables: &Variables,
) -> Result<(Call, Observation), Stop> {
    let name = name.string(variables).map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    let Some(listing) = Paged::named(&name) else {
        return Err(driver.stop_for_mistake(&step.place.error(format!("there is no list called `{name}`"))));
    };
    let pages = exchange::read_list(driver, step, listing).await?;
    let mut seen = pages.last.observation();
    if let Some(Value::Object(result)) = seen.reply.as_mut().and_then(|reply| reply.get_mut("result")) {
        let keys: Value = pages.entries.iter().map(|entry| entry[listing.key].clone()).collect();
        result.insert("set".to_owned(), key_set(listing, &pages.entries));
        result.insert(listing.member.to_owned(), pages.entries.into());
        result.insert("keys".to_owned(), keys);
    }
    Ok((pages.last, seen))
}

/// Plays a `task` step, which follows a task to its end. The last `tasks/get` is its reply.
async fn task(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    id: &Text,
    variables: &Variables,
) -> Result<(Call, Observation), Stop> {
    let context = driver.context();
    let id = id.string(variables).map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    let timeout = if step.may_be_slow {
        let spent = context.history().work_time(&WorkAccount::Tasks);
        context.work_timeout().saturating_mul(TIMEOUTS_FOR_TASKS).saturating_sub(spent)
    } else {
        driver.reply_timeout(step)
    };
    let answers = written.answers.iter().chain(&driver.scenario().answers).cloned().collect();
    let responder = written.follow.then(|| Arc::new(Responder::new(answers, variables.clone())));
    let began = Instant::now();
    let followed = follow_task(driver.session(), &id, responder.clone(), timeout).await;
    if step.may_be_slow && began.elapsed() > context.free_work_time() / 2 {
        context.history().charge_work(WorkAccount::Tasks, began.elapsed());
    }
    require_sound_answers(driver, responder.as_deref())?;
    let poll = followed.poll;
    if poll.end.is_none() {
        return Err(exchange::stop_unanswered(driver, step, "tasks/get"));
    }
    if !followed.is_unfinished {
        let seen = poll.observation();
        return Ok((poll, seen));
    }
    if context.revision().is_modern() || declares(context.capabilities(), "tasks.cancel") {
        let cancellation = task_request(driver.session(), "tasks/cancel", &id);
        driver.session().ask(cancellation).await;
    }
    let outcome = StepOutcome::TaskUnfinished(format!("the task did not end within {timeout:.1?}"));
    let stop = driver.stop_with(outcome, step, poll.traffic().into());
    if matches!(stop, Stop::Skipped(_)) {
        context.history().note_too_slow("a task".to_owned());
    }
    Err(stop)
}

/// Stops a step if one of its `answers` could not be used, so that the server got another answer than was meant.
fn require_sound_answers(driver: &mut Driver<'_>, responder: Option<&Responder>) -> Result<(), Stop> {
    match responder.and_then(Responder::mistake) {
        Some(mistake) => Err(driver.stop_for_mistake(mistake)),
        None => Ok(()),
    }
}
