//! Interprets the steps of a scenario that is written in YAML.
//!
//! The [`Player`] has what only YAML needs: variables, loops, groups and background steps. It plays each single step
//! through a [`Driver`], as a scenario in Rust does.

mod background;
mod inbox;
mod single_steps;

use std::sync::Arc;

use background::{Background, Started};
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{
    Action, ClientOptions, Diagnostic, Exchange, ForEach, Payload, Place, Setting, Step, Template, Variables, When,
};
use serde_json::{Value, json};

use super::blame::StepOutcome;
use super::facts::{RESTART, SESSION_ID};
use super::steps::{ClientSetup, Driver, MAIN, Rounds, StepSpec, Stop, exchange, pick_evenly};
use crate::connect::session::Responder;

pub struct Player<'d, 'a> {
    driver: &'d mut Driver<'a>,
    variables: Variables,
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
    let calls = &context.options().calls;
    let permissions = context.permissions();
    let may_call_any = !context.policy().guards_tools || (calls.fixtures && !calls.none);
    let may_call = |name: &str| permissions.permits(name) || (may_call_any && permissions.is_listed(name));
    let missing_tool = when.tools.iter().find(|name| !may_call(name));
    Ok(when.unmet(setting).or(missing_tool.map(|name| format!("there is no tool `{name}` that may be called"))))
}

// The parts of a scenario.
impl<'d, 'a> Player<'d, 'a> {
    pub fn new(driver: &'d mut Driver<'a>) -> Player<'d, 'a> {
        let variables = Variables::over(driver.context().variables().clone());
        Player { driver, variables, background: Background::default() }
    }

    pub fn driver(&mut self) -> &mut Driver<'a> {
        self.driver
    }

    /// Sets the scenario's variables, and opens its first connection.
    pub async fn prepare(&mut self) -> Result<(), Stop> {
        let scenario = self.driver.scenario();
        for (name, template) in &scenario.variables {
            // What the user gives takes the place of the scenario's own value.
            if !self.driver.context().options().variables.contains_key(name) {
                let value = self.render(template)?;
                self.variables.set(name, value);
            }
        }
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

// Blocks and loops.
impl<'a> Player<'_, 'a> {
    /// Plays steps until one stops. The block proves its requirement only if it is played to its end.
    async fn play_block(&mut self, steps: &'a [Step], proves: Option<RequirementId>) -> Result<(), Stop> {
        let first_of_block = self.background.next_serial();
        let played = self.play_in_order(steps, Block { proves, is_parallel: false }).await;
        let never_awaited = self.background.take_since(first_of_block);
        self.cancel_calls(&never_awaited);
        let is_tested = played?;
        self.require_nothing_unchecked(&never_awaited)?;
        if is_tested && let Some(id) = proves {
            self.driver.scorecard().prove(id);
        }
        Ok(())
    }

    /// Returns whether any of the steps tested the block's requirement.
    async fn play_in_order(&mut self, steps: &'a [Step], block: Block) -> Result<bool, Stop> {
        let mut is_tested = false;
        for step in steps {
            is_tested |= Box::pin(self.play_step(step, block)).await?;
        }
        Ok(is_tested)
    }

    /// Plays a group, or one round of a loop. The steps after it are played however it ends.
    async fn play_group(&mut self, steps: &'a [Step], proves: Option<RequirementId>) {
        let group = self.driver.begin_group();
        let outcome = self.play_block(steps, proves).await;
        self.driver.end_group(group, outcome);
    }

    async fn play_loop(&mut self, each: &'a ForEach, proves: Option<RequirementId>) -> Result<(), Stop> {
        let items = self.items(each)?;
        let mut rounds = Rounds::new(self.driver, items);
        while let Some(item) = rounds.next(self.driver) {
            self.variables.set(&each.name, item);
            self.play_group(&each.steps, proves).await;
        }
        Ok(())
    }

    /// The items that a loop goes round for.
    fn items(&mut self, each: &ForEach) -> Result<Vec<Value>, Stop> {
        let mut items: Vec<_> = match self.render(&each.items)? {
            Value::Array(items) => items,
            Value::Object(members) => {
                members.into_iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
            }
            other => {
                let mistake = each.items.place.error(format!("expected a list, found {}", json::brief(Some(&other))));
                return Err(self.driver.stop_for_mistake(&mistake));
            }
        };
        if let Some(filter) = &each.filter {
            self.or_stop(filter.check_references(&self.variables))?;
            items.retain(|item| filter.matches(Some(item), &self.variables));
        }
        if items.is_empty() {
            self.remark_on_unplayed(&each.items.place, "this loop had no items, so its steps were not played");
        }
        Ok(pick_evenly(self.driver, items, each.limit.unwrap_or(usize::MAX)))
    }

    /// Starts every step, and then waits for each. Returns whether that tested the requirement of the `outer` block.
    async fn play_parallel(
        &mut self,
        steps: &'a [Step],
        own: Option<RequirementId>,
        outer: Block,
    ) -> Result<bool, Stop> {
        let block = Block { proves: own.or(outer.proves), is_parallel: true };
        let first_of_block = self.background.next_serial();
        let mut first_stop = None;
        for step in steps {
            if let Err(stop) = Box::pin(self.start_in_parallel(step, block)).await {
                first_stop.get_or_insert(stop);
            }
        }
        let mut is_tested = false;
        for started in self.background.take_since(first_of_block) {
            match self.conclude(started).await {
                Ok(was_tested) => is_tested |= was_tested,
                Err(stop) => first_stop = first_stop.or(Some(stop)),
            }
        }
        if let Some(stop) = first_stop {
            return Err(stop);
        }
        match own {
            Some(id) if is_tested && own != outer.proves => {
                self.driver.scorecard().prove(id);
                Ok(false)
            }
            _ => Ok(is_tested),
        }
    }

    /// Starts a step of a parallel block, or every round of a loop there.
    async fn start_in_parallel(&mut self, step: &'a Step, block: Block) -> Result<(), Stop> {
        let Action::ForEach(each) = &step.action else { return self.play_step(step, block).await.map(drop) };
        if !self.applies(step)? {
            return Ok(());
        }
        for item in self.items(each)? {
            self.variables.set(&each.name, item);
            for inner in &each.steps {
                match Box::pin(self.start_in_parallel(inner, block)).await {
                    Err(skip @ Stop::Skipped(_)) => self.driver.scorecard().note_stop(skip),
                    other => other?,
                }
            }
        }
        Ok(())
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
        if !matches!(step.action, Action::Connect { .. } | Action::Disconnect(_)) {
            self.ensure_connection(&spec).await?;
        }
        let inner_proves = spec.proves.or(block.proves);
        match &step.action {
            Action::Exchange(exchange) => return self.play_exchange(spec, exchange, block).await,
            Action::Await(label) => return self.await_label(&spec, label).await,
            Action::Receive(pattern) => {
                let subscription = self.background.latest_on(self.driver.connection_name());
                return inbox::receive(self.driver, &spec, pattern, &mut self.variables, subscription).await;
            }
            Action::Silence(pattern) => return inbox::silence(self.driver, &spec, pattern, &self.variables).await,
            Action::Value { value, matches } => {
                return single_steps::match_value(self.driver, &spec, value, matches, &mut self.variables);
            }
            Action::Parallel(steps) => return self.play_parallel(steps, spec.proves, block).await,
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

    async fn play_exchange(&mut self, spec: StepSpec<'a>, exchange: &'a Exchange, block: Block) -> Result<bool, Stop> {
        exchange::require_time(self.driver, &spec)?;
        match &exchange.payload {
            Payload::List(name) => {
                return single_steps::list(self.driver, &spec, exchange, name, &mut self.variables).await;
            }
            Payload::Task(id) => {
                return single_steps::task(self.driver, &spec, exchange, id, &mut self.variables).await;
            }
            _ => {}
        }
        let call = single_steps::start(self.driver, &spec, exchange, &mut self.variables)?;
        let started = Started {
            connection: self.driver.connection_name().to_owned(),
            call,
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
        let Started { connection, call, spec, exchange, variables } = started;
        if let Some(as_at_start) = variables {
            self.variables.restore(as_at_start);
        }
        let current = self.driver.connection_name().to_owned();
        self.driver.switch_to(&connection);
        let outcome = single_steps::conclude(self.driver, &spec, exchange, call, &mut self.variables).await;
        self.driver.switch_to(&current);
        outcome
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

// Connections.
impl Player<'_, '_> {
    async fn connect(&mut self, name: &str, client: &ClientOptions) -> Result<(), Stop> {
        if !self.driver.is_usable(name) {
            self.disconnect(name).await?;
        }
        let capabilities = client.capabilities.as_ref().map(|template| self.render(template)).transpose()?;
        let responder = Arc::new(Responder::new(self.driver.scenario().answers.clone(), self.variables.clone()));
        let setup = ClientSetup { handshake: client.handshake, listen: client.listen, capabilities, responder };
        self.driver.connect(name, setup).await
    }

    async fn disconnect(&mut self, name: &str) -> Result<(), Stop> {
        let dropped = self.background.take_on(name);
        self.driver.disconnect(name).await;
        self.require_nothing_unchecked(&dropped)
    }

    /// Opens the current connection again if a step has closed it, and keeps the variable `session_id` up to date.
    async fn ensure_connection(&mut self, spec: &StepSpec<'_>) -> Result<(), Stop> {
        if !self.driver.is_connected() {
            let name = self.driver.connection_name().to_owned();
            self.connect(&name, &ClientOptions::default()).await?;
        }
        self.driver.require_connection(spec)?;
        match self.driver.session().session_id().and_then(|id| id.to_str().ok()) {
            Some(id) => self.variables.set(SESSION_ID, id.into()),
            None if self.variables.get(SESSION_ID).is_none() => self.variables.set(SESSION_ID, Value::Null),
            // The id of a session that has ended stays readable.
            None => {}
        }
        Ok(())
    }

    /// Goes on with another instance of the server: a replica, or the same command started again.
    async fn turn_to(&mut self, spec: &StepSpec<'_>, template: &Template) -> Result<(), Stop> {
        let context = self.driver.context();
        let instance = self.render(template)?;
        if instance != 0 && !context.facts().instances.contains(&instance) {
            let mistake = template.place.error(format!("this run has no instance {}", json::brief(Some(&instance))));
            return Err(self.driver.stop_for_mistake(&mistake));
        }
        if instance == RESTART && !context.transport().is_http() {
            // The next step opens a connection, and that starts a new process.
            let name = self.driver.connection_name().to_owned();
            return self.disconnect(&name).await;
        }
        if instance == RESTART
            && let Err(error) = context.connector().restart().await
        {
            return Err(self.driver.stop(StepOutcome::CannotJudge(format!("the restart failed: {error}")), spec));
        }
        self.driver.session().turn_to(instance.as_u64().unwrap_or_default() as usize);
        Ok(())
    }
}
