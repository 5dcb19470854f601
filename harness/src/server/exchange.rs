//! Plays a step that sends something: builds it, waits as long as is fair, and compares what came back.

use std::time::Duration;

use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::catalogue::{Requirement, ids};
use mcp_proctor_scenarios::language::{Exchange, Mismatch, Observation, Payload, Step, Variables};
use mcp_proctor_scenarios::wire::{Cause, Disconnect, Listing, is_circumstantial};
use mcp_proctor_scenarios::{Transport, json};
use serde_json::{Value, json};

use super::player::{Player, Stop};
use super::stage::{SHORT_PATIENCE, time_account};
use super::verdicts::Own;
use crate::connect::session::{Call, CallId, Draft, End, Paged, Session, key_set};

/// An exchange that has been started.
pub struct Running<'a> {
    pub connection: String,
    call: CallId,
    step: &'a Step,
    exchange: &'a Exchange,
    proves: Option<&'static Requirement>,
    /// The variables as they were, for a round of a loop that is over by the time its reply comes.
    variables: Option<Variables>,
}

impl<'a> Player<'a> {
    pub async fn play_exchange(
        &mut self,
        step: &'a Step,
        exchange: &'a Exchange,
        in_parallel: bool,
    ) -> Result<bool, Stop> {
        if let Some(why) = self.stage.exhausted() {
            self.timed_out = true;
            return Err(self.incomplete(why));
        }
        if let Payload::List(name) = &exchange.payload {
            let name = name.string(&self.variables).map_err(|error| self.unresolved(&error))?;
            let listing = Paged::named(&name);
            return self.list(step, exchange, listing.ok_or(Stop::Skipped(format!("`{name}` is no list")))?).await;
        }
        if let Payload::Task(id) = &exchange.payload {
            return self.follow_task(step, exchange, id).await;
        }
        self.learn_header_params(exchange).await;
        let (variables, scenario) = (self.variables.clone(), self.scenario);
        let draft = self.session().draft(exchange, &variables, &scenario.answers);
        let draft = draft.map_err(|error| self.unresolved(&error))?;
        self.guard(&draft, exchange)?;
        self.spare(&draft)?;
        if let Some((label, id)) = exchange.background.as_ref().zip(draft.messages().find_map(|message| message.id())) {
            self.variables.set(label, json!({"id": id}));
        }
        let running = Running {
            connection: self.current.clone(),
            call: self.session().start(draft),
            step,
            exchange,
            proves: self.proves,
            variables: in_parallel.then(|| self.variables.clone()),
        };
        if in_parallel || exchange.background.is_some() {
            self.running.push(running);
            return Ok(false);
        }
        self.conclude_exchange(running).await
    }

    /// Without a survey, a modern call over HTTP must first learn which arguments to mirror in headers.
    async fn learn_header_params(&mut self, exchange: &Exchange) {
        let surveyed = self.stage.facts.contains_key("tools");
        let session = self.session();
        if exchange.may_call_tool()
            && !surveyed
            && session.revision.is_modern()
            && session.transport.is_http()
            && !session.has_listed_tools
        {
            session.list(Listing::Tools).await;
        }
    }

    /// A built-in scenario leaves out a method that has cost too much.
    fn spare(&self, draft: &Draft) -> Result<(), Stop> {
        let Some(why) = self.stage.strain.bars(draft).filter(|_| !self.is_own()) else { return Ok(()) };
        self.stage.experience().remarks.insert(why.clone());
        Err(Stop::Skipped(why))
    }

    /// Whatever a built-in scenario says, it calls no tool that was not permitted.
    fn guard(&self, draft: &Draft, exchange: &Exchange) -> Result<(), Stop> {
        let (stage, calls) = (self.stage, &self.stage.options.calls);
        if matches!(exchange.payload, Payload::Http { .. }) && !stage.connector.transport.is_http() {
            return Err(Stop::Skipped("an `http` step needs an HTTP transport".to_owned()));
        }
        for call in draft.messages().filter(|message| message.method() == "tools/call" && !self.is_own()) {
            let name = call.params()["name"].as_str().unwrap_or_default();
            let is_fixture = calls.fixtures && self.scenario.tools().any(|fixture| fixture == name);
            let cannot_exist = stage.knows_all_tools || name.is_empty() || name.starts_with("mcp-proctor");
            if calls.none || !(is_fixture || stage.permitted.get(name).copied().unwrap_or(cannot_exist)) {
                return Err(Stop::Skipped("the tool may not be called".to_owned()));
            }
            let mut experience = stage.experience();
            // A tool that stalled on one answer may go on with another.
            let has_other_answers = !exchange.answers.is_empty() && experience.asking.contains(name);
            if exchange.may_be_slow
                && !has_other_answers
                && experience
                    .tool_time
                    .get(&time_account(self.scenario, name))
                    .is_some_and(|spent| *spent >= stage.connector.target.timeouts.work)
            {
                experience.slow.insert(name.to_owned());
                return Err(Stop::Skipped(format!("`{name}` has used up its time")));
            }
        }
        Ok(())
    }

    pub fn patience(&mut self, step: &Step) -> Duration {
        let usual = self.session().patience();
        let is_known_silent = self.stage.experience().silence.is_some() && self.session().heard_json_rpc;
        step.timeout.or(self.scenario.timeout).unwrap_or(if is_known_silent {
            usual.min(SHORT_PATIENCE)
        } else {
            usual
        })
    }

    /// The subscription that was just asked for in the background, if nothing was started after it.
    pub fn latest_subscription(&mut self) -> Option<CallId> {
        let call = self.running.last().filter(|running| running.connection == self.current)?.call;
        (self.session().call(call).draft.method() == "subscriptions/listen").then_some(call)
    }

    fn take_running(&mut self, label: &str) -> Option<Running<'a>> {
        let position =
            self.running.iter().rposition(|running| running.exchange.background.as_deref() == Some(label))?;
        Some(self.running.remove(position))
    }

    pub async fn await_label(&mut self, label: &str) -> Result<bool, Stop> {
        let Some(running) = self.take_running(label) else { return Ok(false) };
        self.conclude_exchange(running).await
    }

    pub fn cancel_label(&mut self, label: &str) {
        if let Some(running) = self.take_running(label) {
            self.note_played(running.step);
            self.abandon(running);
        }
    }

    /// Cancels what was started from this position on, and never awaited.
    pub fn abandon_from(&mut self, first: usize) {
        for running in self.running.split_off(first.min(self.running.len())) {
            self.abandon(running);
        }
    }

    fn abandon(&mut self, running: Running<'a>) {
        let current = std::mem::replace(&mut self.current, running.connection);
        self.session().cancel(running.call);
        self.session().take(running.call);
        self.current = current;
    }

    pub async fn conclude_exchange(&mut self, running: Running<'a>) -> Result<bool, Stop> {
        let Running { connection, call, step, exchange, proves, variables } = running;
        let current = std::mem::replace(&mut self.current, connection);
        let outer = std::mem::replace(&mut self.proves, proves);
        if let Some(earlier) = variables {
            self.variables.restore(earlier);
        }
        let outcome = match self.wait_for(call, step, exchange).await {
            Ok(call) => self.compare(step, exchange, &call, call.observation()).await,
            Err(stop) => Err(stop),
        };
        (self.current, self.proves) = (current, outer);
        outcome
    }

    async fn wait_for(&mut self, id: CallId, step: &Step, exchange: &Exchange) -> Result<Call, Stop> {
        let stage = self.stage;
        let work = step.timeout.unwrap_or(stage.work_patience(self.session().call(id).draft.method()));
        let has_started = self.session().heard_json_rpc;
        let patience = if exchange.may_be_slow && has_started { work } else { self.patience(step) };
        let session = self.session();
        let call = session.call(id);
        let owed =
            (call.awaits_reply() && !exchange.invalid) || call.reply().is_some() || exchange.expect.describes_reply();
        if session.transport != Transport::Http && (!owed || exchange.expect.allows_silence()) {
            // Silence is shown by a request that is answered afterwards, not by waiting.
            if session.transport == Transport::Sse {
                session
                    .until(patience, |session| session.call(id).head.is_some() || session.call(id).end.is_some())
                    .await;
            }
            if (exchange.invalid || exchange.expect.allows_silence()) && session.is_ready() {
                session.synchronize().await;
            }
            return Ok(session.take(id));
        }
        // Calls that were started together share their wait.
        let left = patience.saturating_sub(session.call(id).started.elapsed());
        let ended = session.wait(id, if exchange.may_be_slow { left.max(patience / 10) } else { patience }).await;
        // We gave the connection up over another call, so this one has not had its time.
        if !ended && let Some(why) = session.lost.clone() {
            session.take(id);
            return Err(self.connection_gone(step, &why));
        }
        if exchange.may_be_slow {
            self.account_for_work(id, ended);
        }
        if ended { Ok(self.session().take(id)) } else { self.no_reply(id, step, exchange, patience).await }
    }

    fn account_for_work(&mut self, id: CallId, ended: bool) {
        let (stage, scenario) = (self.stage, self.scenario);
        let call = self.session().call(id);
        let Some(request) = call.draft.messages().next() else { return };
        let name = request.params()["name"].as_str().or(request.params()["uri"].as_str()).unwrap_or(request.method());
        let mut experience = stage.experience();
        if request.method() == "tools/call" {
            experience.tool_answered |= ended;
            experience.asking.extend((!call.asked.is_empty()).then(|| name.to_owned()));
            let spent = if ended { call.elapsed } else { stage.connector.target.timeouts.work };
            // Quick calls cost nothing, so that a busy machine does not change what is tried.
            *experience.tool_time.entry(time_account(scenario, name)).or_default() +=
                if spent > SHORT_PATIENCE / 2 { spent } else { Duration::ZERO };
        }
        experience.slow.extend((!ended).then(|| json::clip(name, 100)));
    }

    /// Nothing came in time. A reply to invalid input was owed only if the expectation says so.
    async fn no_reply(
        &mut self,
        id: CallId,
        step: &Step,
        exchange: &Exchange,
        patience: Duration,
    ) -> Result<Call, Stop> {
        let (stage, is_own) = (self.stage, self.is_own());
        let earlier = stage.experience().silence.clone();
        let session = self.session();
        let excused = session.is_excused(id);
        let is_blamed = !(excused || exchange.may_be_slow || is_own || earlier.is_some() || step.timeout.is_some());
        if is_blamed && exchange.unanswered.is_none() {
            session.give_up(id, patience);
        } else if earlier.is_none() || exchange.may_be_slow {
            // A server that is known to drop requests may die of the next line, which is no fault of a cancellation.
            session.cancel(id);
        }
        let call = session.take(id);
        let message = format!("{} got no response within {patience:?}", call.draft.method());
        session
            .recover(if exchange.may_be_slow && session.transport.is_http() {
                session.timeouts.start
            } else {
                SHORT_PATIENCE
            })
            .await;
        self.timed_out = !exchange.may_be_slow;
        let stop = match (exchange.unanswered, earlier) {
            _ if excused => {
                Stop::Skipped(format!("no usable reply came, because of {}", self.last_broken().unwrap_or_default()))
            }
            _ if let Some(reason) = &step.or_skip => Stop::Skipped(reason.clone()),
            _ if is_own => self.fail_own(Own::Expectation, &step.place, message, call.evidence(), None),
            (_, Some(earlier)) if !exchange.may_be_slow => {
                Stop::Skipped(format!("the server leaves requests unanswered: see {earlier}"))
            }
            _ if !is_blamed => Stop::Skipped(message),
            (Some(requirement), _) => self.blame(requirement, message, call.evidence()),
            (None, _) if exchange.invalid => return Ok(call),
            (None, _) => {
                let stop = self.interrupted(message);
                stage.experience().silence =
                    self.last_broken().filter(|id| *id != ids::JSONRPC_SURVIVES_MALFORMED_INPUT);
                stop
            }
        };
        Err(stop)
    }

    async fn list(&mut self, step: &'a Step, exchange: &Exchange, listing: Paged) -> Result<bool, Stop> {
        self.spare(&Session::notification(listing.method, None))?;
        let limit = step.timeout.or(self.scenario.timeout);
        let pages = self.session().list_within(listing, limit).await;
        if pages.last.end.is_none() {
            self.timed_out = true;
            return Err(self.cut_off(
                step,
                Disconnect::new(Cause::StoppedAnswering, format!("{} got no response", listing.method)),
            ));
        }
        if let Some(why) = pages.cut_short {
            return Err(if self.is_own() { self.incomplete(why) } else { Stop::Skipped(why) });
        }
        let mut seen = pages.last.observation();
        if let Some(Value::Object(result)) = seen.reply.as_mut().and_then(|reply| reply.get_mut("result")) {
            let keys: Vec<_> = pages.entries.iter().map(|entry| entry[listing.key].clone()).collect();
            result.insert("set".to_owned(), key_set(listing, &pages.entries));
            result.extend([(listing.member.to_owned(), pages.entries.into()), ("keys".to_owned(), keys.into())]);
        }
        self.compare(step, exchange, &pages.last, seen).await
    }

    pub(super) async fn compare(
        &mut self,
        step: &Step,
        exchange: &Exchange,
        call: &Call,
        seen: Observation,
    ) -> Result<bool, Stop> {
        let wants_reply = !exchange.invalid
            && call.draft.messages().any(|message| message.id().is_some() && !message.method().is_empty());
        let expect = self.expected(step, &exchange.expect, |it, variables, noted| it.revise(&seen, variables, noted));
        let mut outcome = expect.check(&seen, wants_reply, &mut self.variables);
        let unfinished =
            exchange.follow && call.reply().and_then(|reply| reply.result_type()) == Some("input_required");
        if outcome.is_ok() && unfinished && !exchange.expect.is_anything() && !exchange.invalid {
            outcome = Err(Mismatch::new(&step.place, "a final result", call.result()));
        }
        if let Some(name) = &exchange.save {
            let mut saved = seen.to_value();
            let responder = call.draft.responder.as_ref().unwrap_or(&self.session().responder);
            if let Some(responses) = call.result().and_then(|result| responder.answer_all(result)) {
                saved["input_responses"] = responses.into();
            }
            self.variables.set(name, saved);
        }
        if outcome.is_err() || exchange.expect.is_anything() {
            self.rule_out_circumstances(call, step, exchange, wants_reply)?;
        }
        let evidence = if outcome.is_err() { call.evidence() } else { Vec::new() };
        let tested = match exchange.expect.is_anything() && outcome.is_ok() && !exchange.expect.describes_more() {
            true => {
                self.note_played(step);
                Ok(false)
            }
            false => self.judge(step, outcome, evidence),
        };
        let session = self.session();
        if exchange.invalid && call.end.is_some() && session.lost.is_none() && session.is_ready() {
            session.synchronize().await;
        }
        let tested = tested?;
        if exchange.invalid && self.session().lost.is_some() {
            return Err(self.lost());
        }
        match exchange.within.filter(|budget| call.elapsed > *budget) {
            Some(budget) => Err(self.over_budget(step, call, budget)),
            None => Ok(tested),
        }
    }

    fn over_budget(&mut self, step: &Step, call: &Call, budget: Duration) -> Stop {
        let message = format!("expected a reply within {budget:?}, and it took {:.1?}", call.elapsed);
        let evidence: Vec<Line> = call.evidence();
        self.fail_own(Own::Budget, &step.place, message, evidence, None)
    }

    /// Stops the block if the answer says nothing of what the step tests.
    fn rule_out_circumstances(
        &mut self,
        call: &Call,
        step: &Step,
        exchange: &Exchange,
        wants_reply: bool,
    ) -> Result<(), Stop> {
        let what = || format!("{} got {}", call.draft.method(), call.trouble()).trim().to_owned();
        let reply = call.reply();
        let is_usable =
            reply.is_some_and(|reply| reply.result().is_some_and(Value::is_object) != reply.error_code().is_some());
        match &call.end {
            Some(End::Limit(why)) => Err(self.incomplete(why.clone())),
            Some(End::Lost(why)) if !exchange.invalid || why.cause == Cause::CannotConnect => {
                self.timed_out = true;
                Err(self.cut_off(step, why.clone()))
            }
            _ if call.status() == Some(413) || (exchange.invalid && exchange.expect.is_anything()) => Ok(()),
            _ if call.is_declined_work() && !self.is_own() => {
                let remark = format!("not judged fully, as the server turned down some of {}", call.draft.method());
                self.stage.experience().remarks.insert(remark);
                Err(Stop::Skipped(what()))
            }
            _ if (call.status().is_some_and(is_circumstantial) || call.is_throttled()) && !self.is_own() => {
                Err(step.or_skip.clone().map_or_else(|| self.incomplete(what()), Stop::Skipped))
            }
            _ if (wants_reply || !self.is_own()) && self.session().was_ended_before(call) => {
                self.session_expired = true;
                self.session().lost = Some(Disconnect::new(Cause::SessionEnded, "the server ended the session"));
                Err(if self.is_own() {
                    self.incomplete(what())
                } else {
                    Stop::Skipped("the server ended the session".to_owned())
                })
            }
            _ if wants_reply && !is_usable && !self.is_own() && exchange.unanswered.is_none() => {
                Err(self.interrupted(what()))
            }
            _ => Ok(()),
        }
    }
}
