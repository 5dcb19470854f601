//! `http/two-callers`: two callers make a request each, at once and under one id. A server that keeps its running
//! requests in one table by id gives one of them the other's response, or none.

use std::collections::BTreeSet;
use std::time::Duration;

use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::meta;
use serde_json::{Map, Value, json};

use super::verdicts::Violation;
use crate::connect::session::{Call, End};
use crate::judge::{Spot, Traffic};
use crate::server::facts::{Request, Survey, ToolCall};
use crate::server::rust_suite::probe::{Expected, Probe, group, require, skip};
use crate::server::steps::{ClientSetup, Driver, Evidence, MAIN, Rounds, Stop};

const CALLERS: [&str; 2] = [MAIN, "other"];
const MAX_OPERATIONS: usize = 30;
/// How often a mix-up that could be chance must happen under one id, and not happen under two.
const CONFIRMATIONS: usize = 4;
/// Two calls at once get this many times as long as they took one after the other.
const SLOWDOWN: u32 = 3;

/// A request, and how it was answered when it ran alone.
struct Alone {
    request: Request,
    /// Without `_meta` and the hints for caching, which say nothing of whose result it is.
    result: Map<String, Value>,
    took: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MixUp {
    /// The result is one of the other caller's method, which chance cannot explain.
    OthersKindOfResult,
    OthersResult,
    NoResponse,
}

#[derive(Default)]
struct Experiment {
    ids_used: usize,
    has_overlapped_tool: bool,
    has_overlapped_other_work: bool,
    /// A violation was found, or a slow operation has given the best occasion for one.
    is_over: bool,
}

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let survey = driver.context().survey();
    let Some(list) = survey.lists.first() else {
        return Err(skip(driver, "the server offers no tools, prompts or resources"));
    };
    let list = run_alone(driver, Request { method: list.method, params: json!({}) }).await?;
    let harmless = run_alone(driver, Request { method: survey.harmless, params: json!({}) }).await?;
    let mut experiment = Experiment::default();
    experiment.keeps_apart(driver, [&list, &harmless]).await?;

    let mut operations = Rounds::at_most(driver, MAX_OPERATIONS, &survey.operations);
    while !experiment.is_over
        && let Some(operation) = operations.next(driver)
    {
        group!(driver, experiment.try_operation(driver, &operation.request, &list));
        driver.cancel_all_calls();
    }
    for [receiver, owner] in [CALLERS, [CALLERS[1], CALLERS[0]]] {
        check_no_progress_of(driver, receiver, owner).await?;
    }
    // Tools are where servers keep running requests, so nothing else can stand in for them.
    if experiment.has_overlapped_tool || (experiment.has_overlapped_other_work && survey.tools.is_empty()) {
        driver.scorecard().prove(ids::HTTP_CALLERS_ISOLATED);
    }
    Ok(())
}

impl Experiment {
    async fn try_operation(&mut self, driver: &mut Driver<'_>, request: &Request, list: &Alone) -> Result<(), Stop> {
        let context = driver.context();
        let first = run_alone(driver, request.clone()).await?;
        let is_slow = first.took > context.free_work_time();
        let second = match variant_of(request, context.survey()) {
            Some(variant) if !is_slow => Some(run_alone(driver, variant).await?),
            _ => None,
        };
        if self.keeps_apart(driver, [&first, second.as_ref().unwrap_or(&first)]).await? {
            self.has_overlapped_tool |= request.method == "tools/call";
            self.has_overlapped_other_work |= request.method != "tools/call";
            self.is_over = is_slow;
        }
        if !self.is_over {
            self.keeps_apart(driver, [&first, list]).await?;
        }
        Ok(())
    }

    /// Returns whether each caller got a result of its own, and reports a mix-up that the shared id causes.
    async fn keeps_apart(&mut self, driver: &mut Driver<'_>, pair: [&Alone; 2]) -> Result<bool, Stop> {
        for round in 1..=CONFIRMATIONS {
            let id = self.fresh_id();
            let calls = run_at_once(driver, pair, [&id, &id]).await?;
            let Some((victim, mix_up)) = find_mix_up(pair, &calls) else {
                return Ok(round == 1 && calls.iter().all(|call| call.result().is_some()));
            };
            if mix_up == MixUp::OthersKindOfResult || round == CONFIRMATIONS {
                violation(&calls[victim], &calls[1 - victim], mix_up).report(driver);
                self.is_over = true;
                break;
            }
            let control = run_at_once(driver, pair, [&self.fresh_id(), &self.fresh_id()]).await?;
            let is_about_id = find_mix_up(pair, &control).is_none();
            require(driver, is_about_id, "the server's answers vary even when two callers use different ids")?;
        }
        Ok(false)
    }

    fn fresh_id(&mut self) -> String {
        self.ids_used += 1;
        format!("at-once-{}", self.ids_used)
    }
}

/// A request with the same method whose result may differ: other arguments, or another resource or prompt.
fn variant_of(request: &Request, survey: &Survey) -> Option<Request> {
    if request.method != "tools/call" {
        let mut others = survey.operations.iter().map(|operation| &operation.request);
        return others.find(|other| other.method == request.method && other.params != request.params).cloned();
    }
    let tool = survey.samples.tools.iter().find(|tool| tool.read_only && request.params["name"] == tool.name)?;
    let arguments = tool.valid.iter().find(|arguments| **arguments != request.params["arguments"])?;
    Some(ToolCall { name: tool.name.clone(), arguments: arguments.clone() }.request())
}

async fn run_alone(driver: &mut Driver<'_>, request: Request) -> Result<Alone, Stop> {
    const NO_RESULT: &str = "no tool, prompt or resource gave a result without asking for input";
    driver.connect(MAIN, ClientSetup::default()).await?;
    let call = Probe::work(&request).or_skip(NO_RESULT).send(driver, Expected::ANY_RESULT).await?;
    // A server that waits for input may rightly keep the other caller waiting too.
    require(driver, call.asked.is_empty(), NO_RESULT)?;
    Ok(Alone { request, result: steady_result(&call).unwrap_or_default(), took: call.elapsed })
}

fn steady_result(call: &Call) -> Option<Map<String, Value>> {
    let mut result = call.result()?.as_object()?.clone();
    result.retain(|name, _| !["_meta", "ttlMs", "cacheScope"].contains(&name.as_str()));
    Some(result)
}

async fn run_at_once(driver: &mut Driver<'_>, pair: [&Alone; 2], ids: [&str; 2]) -> Result<Vec<Call>, Stop> {
    for caller in CALLERS {
        driver.connect(caller, ClientSetup::default()).await?;
    }
    let mut started = Vec::new();
    for ((caller, alone), id) in CALLERS.into_iter().zip(pair).zip(ids) {
        driver.switch_to(caller);
        let probe =
            Probe::work(&alone.request).id(id).param("_meta", json!({"progressToken": format!("{caller}-{id}")}));
        started.push((caller, probe.begin(driver).await?));
    }
    let timeout = driver.context().short_timeout() + (pair[0].took + pair[1].took) * SLOWDOWN;
    let mut calls = Vec::new();
    for (caller, id) in started {
        driver.switch_to(caller);
        let session = driver.session();
        if !session.until(timeout, |session| session.call(id).end.is_some()).await {
            session.cancel(id);
        }
        calls.push(session.take(id));
    }
    driver.scorecard().set_has_played(true);
    Ok(calls)
}

/// Which caller was wronged, and how. Another's result says more than a missing one.
fn find_mix_up(pair: [&Alone; 2], calls: &[Call]) -> Option<(usize, MixUp)> {
    let all = (0..2).filter_map(|caller| Some((caller, mix_up_of(&calls[caller], pair[caller], pair[1 - caller])?)));
    all.min_by_key(|(_, mix_up)| *mix_up == MixUp::NoResponse)
}

fn mix_up_of(call: &Call, own: &Alone, other: &Alone) -> Option<MixUp> {
    let Some(result) = steady_result(call) else {
        let was_accepted = call.status().is_none_or(|status| status < 300);
        let is_unanswered = matches!(call.end, Some(End::Cancelled | End::NoReply)) && call.reply().is_none();
        return (was_accepted && is_unanswered).then_some(MixUp::NoResponse);
    };
    if own.request.method != other.request.method {
        let members = |result: &Map<String, Value>| result.keys().cloned().collect::<BTreeSet<_>>();
        let is_others = members(&result) == members(&other.result) && members(&result) != members(&own.result);
        return is_others.then_some(MixUp::OthersKindOfResult);
    }
    // A failing backend gives every caller the same error.
    let is_failure = result.get("isError") == Some(&Value::Bool(true));
    (result == other.result && result != own.result && !is_failure).then_some(MixUp::OthersResult)
}

fn violation(victim: &Call, other: &Call, mix_up: MixUp) -> Violation {
    let (own_method, others_method) = (victim.draft.method(), other.draft.method());
    let (outcome, spot) = match victim.result() {
        Some(result) => (format!("got the result of the other's {others_method}"), Spot::Value(result)),
        None => ("got no response".to_owned(), Spot::Text("\"id\":")),
    };
    let control = if mix_up == MixUp::OthersKindOfResult { "" } else { "; with different ids, each gets its own" };
    let message = format!("two callers used the same id at once, and the {own_method} of one {outcome}{control}");
    let mut traffic = other.traffic();
    traffic.append(victim.traffic());
    Violation::new(ids::HTTP_CALLERS_ISOLATED, message, Evidence::marking(&traffic, &spot))
}

async fn check_no_progress_of(driver: &mut Driver<'_>, receiver: &str, owner: &str) -> Result<(), Stop> {
    driver.connect(receiver, ClientSetup::default()).await?;
    let session = driver.session();
    session.synchronize().await;
    let is_owners = |token: &Value| token.as_str().is_some_and(|token| token.starts_with(&format!("{owner}-")));
    let position = session.inbox().iter().position(|message| is_owners(&message.params()[meta::PROGRESS_TOKEN]));
    if let Some(leaked) = position.and_then(|position| session.inbox_mut().remove(position)) {
        let mut traffic = Traffic::default();
        traffic.add_frame(Role::Server, leaked.frame());
        let evidence = Evidence::marking(&traffic, &Spot::Value(&leaked.get().params()[meta::PROGRESS_TOKEN]));
        let message = "the progress of one caller's request was sent to another caller".to_owned();
        Violation::new(ids::HTTP_CALLERS_ISOLATED, message, evidence).report(driver);
    }
    Ok(())
}
