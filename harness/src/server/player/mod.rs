//! Interprets the steps of a scenario that is written in YAML.
//!
//! The [`Player`] has what only YAML needs: variables, loops, groups and background steps. It plays each single step
//! through a [`Driver`], as a scenario in Rust does.

mod background;
mod blocks;
mod checks;
mod connections;
mod eventually;
mod inbox;
mod origins;
mod single_steps;
mod variation;

use std::sync::Arc;

use background::{Background, Started};
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::{
    Action, Diagnostic, Exchange, Payload, Place, Setting, Step, Template, Variables, When,
};
use origins::Origins;
use serde_json::Value;

use super::blame::StepOutcome;
use super::steps::{Driver, MAIN, StepSpec, Stop, exchange};

pub struct Player<'d, 'a> {
    driver: &'d mut Driver<'a>,
    variables: Variables,
    origins: Origins,
    background: Background<'a>,
}

/// Where a step stands in its scenario.
#[derive(Clone, Copy)]
struct Block {
    /// The requirement that the steps of the block stand for.
    proves: Option<RequirementId>,
    /// In a `parallel` block, a request is started and not yet waited for.
    is_parallel: bool,
}

/// Why a `when` does not hold, or `None` if it does.
pub fn unmet_condition(driver: &mut Driver<'_>, when: &When, variables: &Variables) -> Result<Option<String>, Stop> {
    let context = driver.context();
    let setting = Setting { capabilities: context.capabilities(), variables };
    when.check_references(setting).map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    if !when.capabilities.is_empty() && !context.capabilities().is_object() {
        return Ok(Some("the server did not say which capabilities it has".to_owned()));
    }
    let calls = &context.options().calls;
    let permissions = context.permissions();
    let may_call_any = !context.policy().guards_tools || calls.fixtures;
    let may_call =
        |name: &str| permissions.permits(name) || (may_call_any && permissions.is_listed(name) && !calls.forbids(name));
    let missing_tool = when.tools.iter().find(|name| !may_call(name));
    Ok(when.unmet(setting).or(missing_tool.map(|name| format!("there is no tool `{name}` that may be called"))))
}

// The parts of a scenario.
impl<'d, 'a> Player<'d, 'a> {
    pub fn new(driver: &'d mut Driver<'a>) -> Player<'d, 'a> {
        let variables = Variables::over(driver.context().variables().clone());
        Player { driver, variables, origins: Origins::default(), background: Background::default() }
    }

    pub fn driver(&mut self) -> &mut Driver<'a> {
        self.driver
    }

    /// Sets the scenario's variables, and opens its first connection.
    pub async fn prepare(&mut self) -> Result<(), Stop> {
        let scenario = self.driver.scenario();
        let given = &self.driver.context().options().variables;
        match self.driver.scratch().variables(|name| scenario.reads(name) && !given.contains_key(name)) {
            Ok(of_scratch) => of_scratch.into_iter().for_each(|(name, value)| self.variables.set(name, value)),
            Err(error) => {
                let step = StepSpec::at(&scenario.heading.place);
                return Err(self.driver.stop(StepOutcome::CannotJudge(error.to_string()), &step));
            }
        }
        let set = scenario.set_variables(&mut self.variables, given);
        self.or_stop(set)?;
        self.connect(MAIN, &scenario.client.clone().unwrap_or_default()).await?;
        self.driver.session().inbox_mut().clear();
        Ok(())
    }

    /// Plays `setup` and then `steps`.
    pub async fn play(&mut self) -> Result<(), Stop> {
        let scenario = self.driver.scenario();
        self.play_block(&scenario.setup, None).await?;
        self.driver.scorecard().set_has_played(false);
        self.play_block(&scenario.steps, scenario.heading.proves.map(|requirement| requirement.id)).await
    }

    /// Plays every step of `cleanup`, even after one fails. Returns why the first one that stopped did so.
    pub async fn clean_up(&mut self) -> Option<Stop> {
        let has_played = self.driver.scorecard().has_played();
        let mut first_stop = None;
        for step in &self.driver.scenario().cleanup {
            if let Err(stop) = self.play_block(std::slice::from_ref(step), None).await {
                self.driver.scorecard().note_stop(stop.clone());
                first_stop.get_or_insert(stop);
            }
        }
        self.driver.scorecard().set_has_played(has_played);
        first_stop
    }

    /// Cancels all that is running, after an interrupt has dropped the future that played it.
    pub fn cancel_everything(&mut self) {
        self.background = Background::default();
        self.driver.cancel_all_calls();
        self.driver.switch_to(MAIN);
    }
}

// Single steps.
impl<'a> Player<'_, 'a> {
    /// Returns whether the step tested the requirement of its block.
    async fn play_step(&mut self, step: &'a Step, block: Block) -> Result<bool, Stop> {
        if !self.applies(step)? {
            return Ok(false);
        }
        let spec = single_steps::spec_of(step, block.proves);
        let findings_before = self.count_findings();
        let outcome = self.play_action(step, spec, block).await;
        self.give_help(step, &spec, findings_before);
        if outcome.is_err() && self.driver.context().policy().shows_stderr_of_steps {
            self.driver.attach_stderr().await;
        }
        Ok(outcome? && !step.can_only_fail)
    }

    /// How many findings the scenario has that are certain, and how many that are yet to be confirmed.
    fn count_findings(&mut self) -> (usize, usize) {
        let attempt = self.driver.scorecard().attempt_mut();
        (attempt.ledger.findings.len(), attempt.unconfirmed.len())
    }

    /// Gives a step's `help` to the findings that it has added under its requirement, unless they have their own.
    fn give_help(&mut self, step: &Step, spec: &StepSpec<'_>, (certain, unconfirmed): (usize, usize)) {
        let Some(help) = &step.help else { return };
        let requirements = [spec.proves.or(spec.block_proves), spec.unanswered];
        let attempt = self.driver.scorecard().attempt_mut();
        let added = attempt.ledger.findings.iter_mut().skip(certain);
        for finding in added.chain(attempt.unconfirmed.iter_mut().skip(unconfirmed)) {
            let has_usual_help =
                |id: &RequirementId| finding.requirement == *id && finding.help == id.requirement().help;
            if requirements.iter().flatten().any(has_usual_help) {
                finding.help = Some(help.clone());
            }
        }
    }

    async fn play_action(&mut self, step: &'a Step, spec: StepSpec<'a>, block: Block) -> Result<bool, Stop> {
        if !matches!(step.action, Action::Connect { .. } | Action::Disconnect(_)) {
            self.ensure_connection(&spec).await?;
        }
        let inner_proves = spec.proves.or(block.proves);
        match &step.action {
            Action::Exchange(exchange) => return self.play_exchange(step, spec, exchange, block).await,
            Action::Await(label) => return self.await_label(&spec, label).await,
            Action::Receive(pattern) => {
                let subscription = self.background.latest_on(self.driver.connection_name());
                return inbox::receive(self.driver, step, &spec, pattern, &mut self.variables, subscription).await;
            }
            Action::Silence(pattern) => {
                return inbox::silence(self.driver, step, &spec, pattern, &self.variables).await;
            }
            Action::Value { value, matches } => return self.match_value(step, &spec, value, matches),
            Action::Parallel(steps) => return self.play_parallel(steps, spec.proves, block).await,
            Action::Use(used) => return self.play_used(used, Block { proves: inner_proves, ..block }).await,
            Action::Cancel(label) => self.cancel_label(label)?,
            Action::ForEach(each) => self.play_loop(each, inner_proves).await?,
            Action::Group(steps) => self.play_group(steps, inner_proves).await,
            Action::Wait(time) => {
                let time = self.driver.context().scenario_time(*time);
                self.driver.session().pause(time).await;
            }
            Action::Connect { name, client } => self.connect(name, client).await?,
            Action::Disconnect(name) => self.disconnect(name).await?,
            Action::Instance(instance) => self.turn_to(&spec, instance).await?,
        }
        Ok(false)
    }

    /// Whether a step's `when` holds.
    fn applies(&mut self, step: &Step) -> Result<bool, Stop> {
        let context = self.driver.context();
        if !step.when.applies_to(context.revision(), context.transport()) {
            return Ok(false);
        }
        let Some(reason) = unmet_condition(self.driver, &step.when, &self.variables)? else { return Ok(true) };
        self.remark_on_unplayed(&step.place, &format!("this step was left out, because {reason}"));
        self.driver.scorecard().note_stop(Stop::Skipped(reason));
        Ok(false)
    }

    /// Tells a user of steps that were left out, since a misspelt condition would otherwise pass unnoticed.
    fn remark_on_unplayed(&self, place: &Place, what: &str) {
        let context = self.driver.context();
        if context.policy().remarks_on_unplayed_steps {
            context.history().remark(format!("{place}: in {}, {what}", context.revision()));
        }
    }

    async fn play_exchange(
        &mut self,
        step: &'a Step,
        spec: StepSpec<'a>,
        exchange: &'a Exchange,
        block: Block,
    ) -> Result<bool, Stop> {
        exchange::require_time(self.driver, &spec)?;
        // What an earlier step has set going may be why this one fails, so its stderr is kept.
        if exchange.eventually.is_none() && self.background.is_empty() {
            self.driver.session().begin_step();
        }
        if let Some(limit) = exchange.eventually {
            return Box::pin(self.play_until_it_holds(step, &spec, exchange, limit)).await;
        }
        if matches!(exchange.payload, Payload::List(_) | Payload::Task(_)) {
            let reply = single_steps::send_and_wait(self.driver, &spec, exchange, &mut self.variables).await?;
            return self.check_reply(step, &spec, exchange, reply, None).await;
        }
        let requirement = spec.proves.or(spec.block_proves).filter(|id| self.driver.scorecard().binds(*id));
        if let (Some(written), Some(requirement)) = (&exchange.variation, requirement) {
            let variation = self.or_stop(written.render(requirement, step.help.as_deref(), &self.variables))?;
            let is_served = Box::pin(self.play_variation(spec, exchange, Arc::new(variation))).await?;
            if is_served && let Some(id) = spec.proves {
                self.driver.scorecard().prove(id);
            }
            return Ok(is_served && spec.proves.is_none());
        }
        let call = single_steps::start(self.driver, &spec, exchange, &mut self.variables)?;
        let started = Started {
            connection: self.driver.connection_name().to_owned(),
            call,
            step,
            spec,
            exchange,
            variables: block.is_parallel.then(|| self.variables.clone()),
        };
        if block.is_parallel || exchange.background.is_some() {
            self.background.push(started);
            return Ok(false);
        }
        self.conclude(started).await
    }

    /// Waits for the reply to a step that was started, and checks its expectation.
    async fn conclude(&mut self, started: Started<'a>) -> Result<bool, Stop> {
        let Started { connection, call, step, spec, exchange, variables } = started;
        if let Some(as_at_start) = variables {
            self.variables.restore(as_at_start);
        }
        let current = self.driver.connection_name().to_owned();
        self.driver.switch_to(&connection);
        let findings_before = self.count_findings();
        let outcome = match single_steps::wait(self.driver, &spec, call).await {
            Ok(reply) => self.check_reply(step, &spec, exchange, reply, None).await,
            Err(stop) => Err(stop),
        };
        self.give_help(step, &spec, findings_before);
        self.driver.switch_to(&current);
        Ok(outcome? && !step.can_only_fail)
    }

    async fn await_label(&mut self, spec: &StepSpec<'_>, label: &str) -> Result<bool, Stop> {
        let Some(started) = self.background.take_labelled(label) else {
            let mistake = format!("there is nothing to await: the background step `{label}` is not running");
            return Err(self.driver.stop_for_mistake(&spec.place.error(mistake)));
        };
        self.conclude(started).await
    }

    fn cancel_label(&mut self, label: &str) -> Result<(), Stop> {
        let Some(started) = self.background.take_labelled(label) else { return Ok(()) };
        self.driver.note_played(&started.spec);
        let cancelled = [started];
        self.cancel_calls(&cancelled);
        self.require_nothing_unchecked(&cancelled)
    }

    fn cancel_calls(&mut self, steps: &[Started<'a>]) {
        let current = self.driver.connection_name().to_owned();
        for started in steps {
            self.driver.switch_to(&started.connection);
            self.driver.session().cancel(started.call);
            self.driver.session().take(started.call);
        }
        self.driver.switch_to(&current);
    }

    /// Stops if one of these steps, whose replies nobody will look at, expects something of its reply.
    fn require_nothing_unchecked(&mut self, dropped: &[Started<'a>]) -> Result<(), Stop> {
        let Some(unchecked) = dropped.iter().find(|started| started.expects_something()) else { return Ok(()) };
        let mistake = "this step was never awaited, so what it expects was not checked";
        Err(self.driver.stop_for_mistake(&unchecked.spec.place.error(mistake)))
    }

    fn render(&mut self, template: &Template) -> Result<Value, Stop> {
        self.or_stop(template.render(&self.variables))
    }

    fn or_stop<T>(&mut self, result: Result<T, Diagnostic>) -> Result<T, Stop> {
        result.map_err(|mistake| self.driver.stop_for_mistake(&mistake))
    }
}
