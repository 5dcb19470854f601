//! Matches the expectations of a client scenario against the events of a play.

use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::language::script::{ClientExpectation, ClientScenario, Demand};
use mcp_proctor_scenarios::language::{Diagnostic, Pattern, Variables};
use serde_json::json;

use super::ending::Ending;
use super::event_view::EventView;
use super::marks::{self, Matched};
use super::play::Observed;
use super::setting::BasicRunResult;

pub const NOTHING_TESTED: &str = "the client did nothing that the scenario tests";

pub enum ExpectationResult {
    Met,
    Unmet {
        message: String,
        evidence: Vec<Line>,
        /// Whether something failed to happen, which a busy machine can also cause.
        is_absence: bool,
    },
    /// The play does not show whether the client would meet it, for this reason.
    Untested(String),
}

/// Checks a scenario's expectations in order. What one captures can be used by the later ones.
pub struct ExpectationChecker<'a> {
    scenario: &'a ClientScenario,
    observed: &'a Observed,
    basic_run: Option<&'a BasicRunResult>,
    variables: Variables,
    /// What the current expectation has matched so far.
    matched: Matched,
}

impl<'a> ExpectationChecker<'a> {
    pub fn new(scenario: &'a ClientScenario, observed: &'a Observed, basic_run: Option<&'a BasicRunResult>) -> Self {
        ExpectationChecker {
            scenario,
            observed,
            basic_run,
            variables: Variables::default(),
            matched: Matched::default(),
        }
    }

    pub fn check(&mut self, expectation: &ClientExpectation) -> ExpectationResult {
        self.matched = Matched::default();
        // A pattern whose variable has no value matches nothing, which must not let `never` pass.
        self.try_check(expectation).unwrap_or_else(|unresolved| ExpectationResult::Untested(unresolved.message))
    }

    fn try_check(&mut self, expectation: &ClientExpectation) -> Result<ExpectationResult, Diagnostic> {
        let Some(start) = self.find_start(expectation)? else {
            return Ok(ExpectationResult::Untested(NOTHING_TESTED.to_owned()));
        };
        match &expectation.demand {
            Demand::Never(pattern) => self.check_never(expectation, pattern, start),
            Demand::Then(patterns) => self.check_then(expectation, patterns, start),
            Demand::CarriesOn(true) => Ok(self.check_finishes_work(expectation)),
            Demand::CarriesOn(false) => Ok(self.check_reports_failure(expectation)),
            Demand::Exits => Ok(self.check_exits(expectation)),
        }
    }

    /// The index of the first event that the expectation is about, or `None` if the play gave no occasion for it.
    fn find_start(&mut self, expectation: &ClientExpectation) -> Result<Option<usize>, Diagnostic> {
        for pattern in &expectation.given {
            let Some(index) = self.find(pattern, 0, None)? else { return Ok(None) };
            self.matched.occasion = Some(index);
        }
        let mut start = 0;
        for pattern in &expectation.after {
            let Some(index) = self.find(pattern, start, None)? else { return Ok(None) };
            self.matched.occasion = Some(index);
            start = index + 1;
        }
        for pattern in &expectation.unless {
            if self.find(pattern, start, None)?.is_some() {
                return Ok(None);
            }
        }
        Ok(Some(start))
    }

    fn check_never(
        &mut self,
        expectation: &ClientExpectation,
        pattern: &Pattern,
        start: usize,
    ) -> Result<ExpectationResult, Diagnostic> {
        let Some(index) = self.find(pattern, start, Some(Role::Client))? else { return Ok(ExpectationResult::Met) };
        self.matched.offence = Some(index);
        let evidence = self.evidence(expectation);
        let message = message_or(expectation, "the client sent what it must never send".to_owned());
        Ok(ExpectationResult::Unmet { message, evidence, is_absence: false })
    }

    fn check_then(
        &mut self,
        expectation: &ClientExpectation,
        patterns: &[Pattern],
        mut start: usize,
    ) -> Result<ExpectationResult, Diagnostic> {
        for pattern in patterns {
            match self.find(pattern, start, Some(Role::Client))? {
                Some(index) => start = index + 1,
                None => {
                    let message = message_or(expectation, self.describe_nearest_miss(pattern, start));
                    return Ok(self.did_not_happen(expectation, format!("{message}; {}", self.observed.ending)));
                }
            }
        }
        Ok(ExpectationResult::Met)
    }

    /// The client must get as far as it does in the plain errand, and succeed if it succeeds there.
    fn check_finishes_work(&self, expectation: &ClientExpectation) -> ExpectationResult {
        let ending = &self.observed.ending;
        let has_finished = match self.basic_run {
            Some(basic_run) => {
                let ended_as_well = ending.is_success() || !basic_run.ending.is_success();
                self.observed.traffic.furthest_step >= basic_run.furthest_step && ended_as_well
            }
            None => ending.is_success(),
        };
        if has_finished {
            return ExpectationResult::Met;
        }
        let situation = self.scenario.heading.description.as_deref().unwrap_or_default();
        let message = message_or(expectation, format!("{situation} The client did not finish its work"));
        self.did_not_happen(expectation, format!("{}; {ending}", message.trim_start()))
    }

    fn check_reports_failure(&self, expectation: &ClientExpectation) -> ExpectationResult {
        if self.basic_run.is_some_and(|basic_run| !basic_run.ending.is_success()) {
            return ExpectationResult::Untested(
                "the client does not report success even when all goes well".to_owned(),
            );
        }
        match &self.observed.ending {
            Ending::Failure(_) => ExpectationResult::Met,
            Ending::Stopped(_) => {
                ExpectationResult::Untested("the client reported neither success nor failure".to_owned())
            }
            Ending::Success => {
                self.did_not_happen(expectation, message_or(expectation, "the client reported success".to_owned()))
            }
        }
    }

    fn check_exits(&self, expectation: &ClientExpectation) -> ExpectationResult {
        let ending = &self.observed.ending;
        if !ending.was_stopped() {
            return ExpectationResult::Met;
        }
        if self.basic_run.is_some_and(|basic_run| basic_run.ending.was_stopped()) {
            return ExpectationResult::Untested("the client does not exit even when all goes well".to_owned());
        }
        let message = message_or(expectation, "the client did not exit".to_owned());
        self.did_not_happen(expectation, format!("{message}; {ending}"))
    }

    fn did_not_happen(&self, expectation: &ClientExpectation, message: String) -> ExpectationResult {
        if expectation.may_be_slow && self.observed.ending.was_stopped() {
            return ExpectationResult::Untested(
                "the client was still waiting; raise --timeout to wait longer".to_owned(),
            );
        }
        ExpectationResult::Unmet { message, evidence: self.evidence(expectation), is_absence: true }
    }

    /// The evidence for the expectation that was checked last.
    pub fn evidence(&self, expectation: &ClientExpectation) -> Vec<Line> {
        let pointers = if expectation.marks.is_empty() { &self.scenario.marks } else { &expectation.marks };
        marks::evidence(self.observed.events(), self.matched, pointers)
    }

    /// The index of the first event from `start` on that matches. Only events of `sender` count, unless the pattern has
    /// a `from` of its own. Fails if the pattern uses a variable that has no value.
    fn find(&mut self, pattern: &Pattern, start: usize, sender: Option<Role>) -> Result<Option<usize>, Diagnostic> {
        pattern.check_references(&self.variables)?;
        let events = self.observed.events();
        // What the client printed counts as coming after every event.
        if pattern.mentions("printed") {
            let Some(output) = &self.observed.output else {
                return Err(Diagnostic::unplaced("the client printed too much to search".to_owned()));
            };
            let is_match = pattern.check(Some(&json!({ "printed": output })), &mut self.variables).is_ok();
            return Ok(is_match.then_some(events.len()));
        }
        let sender = if pattern.mentions("from") { None } else { sender };
        let is_match = |view: &EventView| {
            sender.is_none_or(|sender| sender == view.event.sender)
                && pattern.check(Some(&view.value), &mut self.variables).is_ok()
        };
        Ok(events.iter().skip(start).position(is_match).map(|offset| start + offset))
    }

    /// Describes the client's event that came nearest to matching: the one whose difference lies deepest.
    fn describe_nearest_miss(&mut self, pattern: &Pattern, start: usize) -> String {
        let sent = self.observed.events().iter().skip(start).filter(|view| view.event.sender == Role::Client);
        let misses = sent.filter_map(|event| pattern.check(Some(&event.value), &mut self.variables).err());
        match misses.max_by_key(|miss| (miss.path.matches(['.', '[']).count(), miss.found.is_some())) {
            Some(miss) => format!("the client sent nothing that matches; the nearest differs in {miss}"),
            None => "the client sent nothing more".to_owned(),
        }
    }
}

/// The expectation's own message, from `otherwise`, or else `default`.
fn message_or(expectation: &ClientExpectation, default: String) -> String {
    expectation.otherwise.clone().unwrap_or(default)
}
