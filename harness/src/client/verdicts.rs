//! Turns what a client did in one play into the scenario's result and its findings.

use mcp_proctor_reports::{Finding, Line, ScenarioResult, ScenarioStatus, Severity};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::{Level, Requirement};
use mcp_proctor_scenarios::language::When;
use mcp_proctor_scenarios::language::script::{ClientExpectation, ClientScenario, Demand};
use mcp_proctor_scenarios::wire::Disconnect;

use super::ending::first_line;
use super::expectations::{ExpectationChecker, ExpectationResult, NOTHING_TESTED};
use super::oauth::JudgedSignIn;
use super::play::Observed;
use super::progress::FurthestStep;
use super::setting::{BasicRunResult, ClientSetting};
use crate::judge::Ledger;
use crate::judge::evidence::conversations::RECORDED_LINES;
use crate::judge::oauth::Skipped;
use crate::options::{Options, Purpose};

#[derive(Clone)]
pub struct JudgedPlay {
    pub result: ScenarioResult,
    /// The verdicts of the rules, which always count.
    pub rule_verdicts: Ledger,
    /// The verdicts on the scenario's expectations, which count only if the client has every behaviour in `needs`.
    pub expectation_verdicts: Ledger,
    /// The behaviours, such as following cursors, that the scenario takes the client to have.
    pub needs: Vec<String>,
    /// The passes that count only for a client with further behaviours.
    pub conditional_passes: Vec<ConditionalPass>,
    /// The behaviours that the client showed in this play.
    pub shown: Vec<String>,
    /// Whether the play failed because something did not happen, so that it should be repeated with no other running.
    pub may_be_due_to_load: bool,
    /// Why the play leaves the run incomplete, if it does.
    pub incomplete: Option<String>,
}

#[derive(Clone)]
pub struct ConditionalPass {
    pub requirement: &'static Requirement,
    pub needs: Vec<String>,
}

impl JudgedPlay {
    pub fn skipped(scenario: &ClientScenario, setting: &ClientSetting, reason: String) -> JudgedPlay {
        let name = &scenario.heading.name;
        let result = ScenarioResult::new(name, setting.revision, setting.transport, ScenarioStatus::Skipped);
        JudgedPlay {
            result: ScenarioResult { reason: Some(reason), ..result },
            rule_verdicts: Ledger::default(),
            expectation_verdicts: Ledger::default(),
            needs: Vec::new(),
            conditional_passes: Vec::new(),
            shown: Vec::new(),
            may_be_due_to_load: false,
            incomplete: None,
        }
    }

    /// Marks the play as passed, unless it has failed.
    fn pass(&mut self) {
        if self.result.status != ScenarioStatus::Failed {
            self.result.status = ScenarioStatus::Passed;
            self.result.reason = None;
        }
    }

    /// Marks the play as failed. Its reason is that of its first failure.
    fn fail(&mut self, finding: &Finding) {
        if self.result.status != ScenarioStatus::Failed {
            self.result.status = ScenarioStatus::Failed;
            self.result.reason = Some(format!("{}: {}", finding.requirement, first_line(&finding.message)));
        }
    }

    /// Gives the reason for skipping the play, unless it has passed or failed, or this reason says the least.
    fn explain_skip(&mut self, reason: String) {
        if self.result.status == ScenarioStatus::Skipped && reason != NOTHING_TESTED {
            self.result.reason = Some(reason);
        }
    }
}

pub fn judge(
    scenario: &ClientScenario,
    setting: &ClientSetting,
    mut observed: Observed,
    options: &Options,
) -> JudgedPlay {
    let mut judged = JudgedPlay::skipped(scenario, setting, NOTHING_TESTED.to_owned());
    judged.rule_verdicts = std::mem::take(&mut observed.traffic.ledger);
    if options.keep_conversations {
        let shown = observed.events().iter().filter(|event| !event.is_routine()).take(RECORDED_LINES);
        judged.result.conversation = shown.map(|event| event.line.clone()).collect();
    }
    let sign_in = observed.sign_in.take();
    let rule_error = first_new_error(&judged.rule_verdicts, setting.basic_run_for(scenario)).cloned();
    let mut judge = PlayJudge {
        scenario,
        setting,
        observed: &observed,
        purpose: options.purpose,
        has_rule_error: rule_error.is_some(),
        judged,
    };

    let uses_default_expectation = scenario.expect.is_empty() && sign_in.is_none();
    let testable = match sign_in {
        Some(sign_in) => judge.add_sign_in(sign_in),
        None => judge.skip_if_untestable(),
    };
    match testable {
        Ok(()) if uses_default_expectation => judge.check_all(&[default_expectation(scenario)]),
        Ok(()) => judge.check_all(&scenario.expect),
        Err(Skipped(reason)) => judge.judged.explain_skip(reason),
    }
    let mut judged = judge.judged;
    if let Some(finding) = &rule_error {
        judged.fail(finding);
    }
    for finding in &mut judged.expectation_verdicts.findings {
        let (message, last_lines) = Disconnect::split_stderr(&finding.message);
        if finding.is_scenarios_own() || !last_lines.is_empty() {
            finding.message = message.to_owned();
            finding.stderr = if observed.stderr.is_empty() { last_lines } else { observed.stderr.clone() };
        }
    }
    judged
}

/// The first error that the rules found here and did not find in the plain errand.
fn first_new_error<'a>(rule_verdicts: &'a Ledger, basic_run: Option<&BasicRunResult>) -> Option<&'a Finding> {
    let is_new = |finding: &Finding| basic_run.is_none_or(|basic_run| !basic_run.broken.contains(&finding.requirement));
    rule_verdicts.findings.iter().find(|finding| finding.severity == Severity::Error && is_new(finding))
}

/// A scenario with no `expect` expects the client to finish its work.
fn default_expectation(scenario: &ClientScenario) -> ClientExpectation {
    ClientExpectation {
        place: scenario.heading.place.clone(),
        when: When::default(),
        given: Vec::new(),
        after: Vec::new(),
        unless: Vec::new(),
        demand: Demand::CarriesOn(true),
        can_pass: true,
        pass_needs: Vec::new(),
        marks: Vec::new(),
        proves: scenario.heading.proves,
        at_most: None,
        shows: None,
        otherwise: None,
        may_be_slow: false,
    }
}

struct PlayJudge<'a> {
    scenario: &'a ClientScenario,
    setting: &'a ClientSetting,
    observed: &'a Observed,
    purpose: Purpose,
    /// Whether a rule found a new error. That is then taken to be the cause of any unmet built-in expectation.
    has_rule_error: bool,
    judged: JudgedPlay,
}

impl PlayJudge<'_> {
    /// Fails if the sign-in neither broke a requirement nor got as far as the step under test.
    fn add_sign_in(&mut self, JudgedSignIn { ledger, skipped }: JudgedSignIn) -> Result<(), Skipped> {
        let is_under_test =
            |finding: &Finding| self.scenario.heading.proves.is_some_and(|it| finding.requirement == it.id);
        let failure =
            ledger.findings.iter().find(|finding| finding.severity == Severity::Error || is_under_test(finding));
        let has_failed = failure.is_some();
        if let Some(finding) = failure {
            self.judged.fail(finding);
            self.judged.may_be_due_to_load = self.observed.ending.was_stopped();
        }
        let Some(skipped) = skipped else {
            self.judged.pass();
            self.judged.expectation_verdicts = ledger;
            return Ok(());
        };
        for finding in ledger.findings {
            self.judged.expectation_verdicts.add(finding);
        }
        if has_failed { Ok(()) } else { Err(skipped) }
    }

    /// Fails if the play holds nothing that the expectations could be matched against.
    fn skip_if_untestable(&mut self) -> Result<(), Skipped> {
        let Observed { traffic, ending, shares_era, .. } = self.observed;
        if traffic.furthest_step == FurthestStep::Nothing {
            let reason = format!("the client did not connect: {ending}");
            let hung = ending.was_stopped() && self.setting.basic_run.is_some();
            self.judged.may_be_due_to_load = hung;
            // A client may exit at once if it is given work that it does not know, but it did know the errand before.
            if hung || self.setting.basic_run_for(self.scenario).is_some() {
                self.judged.incomplete = Some(reason.clone());
            }
            return Err(Skipped(reason));
        }
        // A scenario that chooses the mock's revisions is about just such a mismatch.
        if !shares_era && self.scenario.script.mode.revisions.is_none() {
            return Err(Skipped(format!("the client does not speak {}", self.setting.revision)));
        }
        if let Some(limit) = &traffic.limit {
            self.judged.incomplete = Some(limit.clone());
            return Err(Skipped(limit.clone()));
        }
        Ok(())
    }

    fn check_all(&mut self, expectations: &[ClientExpectation]) {
        let mut checker =
            ExpectationChecker::new(self.scenario, self.observed, self.setting.basic_run_for(self.scenario));
        for expectation in expectations {
            if !expectation.when.applies_to(self.setting.revision, self.setting.transport) {
                continue;
            }
            match checker.check(expectation) {
                ExpectationResult::Met => self.record_met(expectation),
                ExpectationResult::Unmet { message, evidence, is_absence } => {
                    self.record_unmet(expectation, message, evidence, is_absence);
                }
                // A user's scenario that tested nothing must not pass.
                ExpectationResult::Untested(reason) if self.purpose == Purpose::Own => {
                    self.record_unmet(expectation, reason, checker.evidence(expectation), false);
                }
                ExpectationResult::Untested(reason) => self.judged.explain_skip(reason),
            }
        }
        self.judged.needs.clone_from(&self.scenario.needs);
    }

    /// The requirement that an expectation stands for, if it applies in this setting.
    fn requirement_of(&self, expectation: &ClientExpectation) -> Option<&'static Requirement> {
        expectation
            .proves
            .filter(|requirement| requirement.applies(Role::Client, self.setting.revision, self.setting.transport))
    }

    fn record_met(&mut self, expectation: &ClientExpectation) {
        if let Some(requirement) = self.requirement_of(expectation).filter(|_| expectation.can_pass) {
            self.judged.conditional_passes.push(ConditionalPass { requirement, needs: expectation.pass_needs.clone() });
        }
        self.judged.shown.extend(expectation.shows.clone());
        self.judged.pass();
    }

    fn record_unmet(
        &mut self,
        expectation: &ClientExpectation,
        message: String,
        evidence: Vec<Line>,
        is_absence: bool,
    ) {
        let is_built_in = self.purpose == Purpose::Conformance;
        if is_built_in && self.has_rule_error {
            return;
        }
        let ClientSetting { revision, transport, .. } = *self.setting;
        let mut finding = match self.requirement_of(expectation) {
            Some(requirement) => Ledger::finding(requirement, Role::Client, revision, transport, message),
            // In the built-in suite, only a requirement can fail.
            None if is_built_in => return self.judged.explain_skip(first_line(&message).to_owned()),
            None => Finding {
                headline: "the client did not do what the scenario expects".to_owned(),
                location: Some((&expectation.place).into()),
                ..Finding::new(Finding::EXPECTATION, Role::Client, revision, transport, message)
            },
        };
        let ceiling = match expectation.at_most {
            Some(Level::Note) => Severity::Note,
            Some(Level::Should | Level::Unclear | Level::Bug) => Severity::Warning,
            Some(Level::Must) | None => Severity::Error,
        };
        finding.severity = finding.severity.min(ceiling);
        finding.evidence = evidence;
        if is_built_in && is_absence && finding.severity == Severity::Error {
            self.judged.may_be_due_to_load = true;
        }
        self.judged.fail(&finding);
        self.judged.expectation_verdicts.add(finding);
    }
}
