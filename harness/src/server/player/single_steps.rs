//! Plays the YAML steps that send something or match a value: fills in their variables, and checks their expectations.

use std::borrow::Cow;
use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::{
    Action, Exchange, Observation, ObservedValue, Pattern, Payload, Step, Template, Text, Variables,
};
use mcp_proctor_scenarios::wire::declares;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::connect::session::{Call, CallId, Paged, Responder, follow_task, key_set, task_request};
use crate::options::ObservedInScenario;
use crate::server::blame::StepOutcome;
use crate::server::history::WorkAccount;
use crate::server::steps::{Driver, Evidence, Expects, StepSpec, Stop, exchange};

/// How many timeouts for work all slow tasks may take together.
const TIMEOUTS_FOR_TASKS: u32 = 2;

pub fn spec_of(step: &Step, block_proves: Option<RequirementId>) -> StepSpec<'_> {
    let spec = StepSpec {
        proves: step.proves.map(|requirement| requirement.id),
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

/// Sends a step's message. The label of a background step becomes a variable with the request's `id`.
pub fn start(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    variables: &mut Variables,
) -> Result<CallId, Stop> {
    let answers = &driver.scenario().answers;
    let draft = driver.session().draft(written, variables, answers);
    let draft = draft.map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    if matches!(written.payload, Payload::Http { .. }) && !driver.context().transport().is_http() {
        return Err(driver.stop(StepOutcome::NotTried("an `http` step needs an HTTP transport".to_owned()), step));
    }
    let id = exchange::start(driver, step, draft)?;
    if let (Some(label), Some(request_id)) = (&written.background, driver.session().call(id).draft.id()) {
        variables.set(label, json!({"id": request_id}));
    }
    Ok(id)
}

/// Waits for the reply to a step that [`start`] has sent, and checks it.
pub async fn conclude(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    id: CallId,
    variables: &mut Variables,
) -> Result<bool, Stop> {
    let call = exchange::wait(driver, step, id).await?;
    require_sound_answers(driver, call.draft.responder.as_deref())?;
    check_reply(driver, step, written, &call, call.observation(), variables).await
}

/// Plays a `list` step. Its result has the entries of all pages, their `keys` in order, and the same as a sorted `set`.
pub async fn list(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    name: &Text,
    variables: &mut Variables,
) -> Result<bool, Stop> {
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
    check_reply(driver, step, written, &pages.last, seen, variables).await
}

/// Plays a `task` step, which follows a task to its end. The last `tasks/get` is its reply.
pub async fn task(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    id: &Text,
    variables: &mut Variables,
) -> Result<bool, Stop> {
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
        return check_reply(driver, step, written, &poll, poll.observation(), variables).await;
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

/// Plays a `value` step.
pub fn match_value(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    value: &Template,
    pattern: &Pattern,
    variables: &mut Variables,
) -> Result<bool, Stop> {
    let value = value.apply(None, variables).map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    let pattern = updated(driver, step, pattern, |pattern, observed| {
        if let Some(value) = &value
            && !driver.has_saved_outage()
        {
            pattern.revise(value, "", variables, observed);
        }
    });
    driver.judge_comparison(step, pattern.check(value.as_ref(), variables), |_, _| Evidence::default())
}

/// Stops a step if one of its `answers` could not be used, so that the server got another answer than was meant.
fn require_sound_answers(driver: &mut Driver<'_>, responder: Option<&Responder>) -> Result<(), Stop> {
    match responder.and_then(Responder::mistake) {
        Some(mistake) => Err(driver.stop_for_mistake(mistake)),
        None => Ok(()),
    }
}

async fn check_reply(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    written: &Exchange,
    call: &Call,
    seen: Observation,
    variables: &mut Variables,
) -> Result<bool, Stop> {
    let expect = updated(driver, step, &written.expect, |expect, observed| expect.revise(&seen, variables, observed));
    let comparison = expect.check(&seen, exchange::wants_reply(step, call), variables);
    if let Some(name) = &written.save {
        if expect.is_outage(&seen, variables) {
            driver.note_saved_outage();
        }
        let mut saved = seen.to_value();
        if let Some(responses) = driver.session().input_responses(call) {
            saved["input_responses"] = responses.into();
        }
        variables.set(name, saved);
    }
    let is_tested = exchange::judge(driver, step, call, comparison).await?;
    if let Some(budget) = written.within
        && call.elapsed > budget
    {
        let text = format!("expected a reply within {budget:?}, and it took {:.1?}", call.elapsed);
        return Err(driver.stop_with(StepOutcome::OverBudget(text), step, call.traffic().into()));
    }
    Ok(is_tested)
}

/// A step's expectation as it is written or, under `--update`, after `revise` has made it match what was seen.
/// A precondition is never updated.
fn updated<'e, T: Clone>(
    driver: &Driver<'_>,
    step: &StepSpec<'_>,
    written: &'e T,
    revise: impl FnOnce(&mut T, &mut Vec<ObservedValue>),
) -> Cow<'e, T> {
    let context = driver.context();
    let (Some(all_observed), None) = (&context.options().observed_values, step.or_skip) else {
        return Cow::Borrowed(written);
    };
    let mut revised = written.clone();
    let mut observed = Vec::new();
    revise(&mut revised, &mut observed);
    all_observed.extend(observed.into_iter().map(|observed| ObservedInScenario {
        observed,
        scenario: driver.scenario().heading.name.clone(),
        revision: context.revision(),
        transport: context.transport(),
    }));
    Cow::Owned(revised)
}
