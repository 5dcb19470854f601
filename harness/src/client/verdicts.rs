//! What a client's conduct means for a scenario's expectations.

use mcp_proctor_reports::{Finding, Line, ScenarioResult, ScenarioStatus, Severity};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::Level;
use mcp_proctor_scenarios::language::script::{ClientScenario, Demand, Duty};
use mcp_proctor_scenarios::language::{Pattern, Variables, When};

use super::docket::Reach;
use super::moment::Moment;
use super::play::{Conduct, Play, Stage, Usual};
use super::subject::Ending;
use crate::judge::Ledger;
use crate::options::Purpose;

const EVIDENCE_LINES: usize = 4;
const DRAWN_LINES: usize = 200;

/// One play, judged.
#[derive(Clone)]
pub struct Played {
    pub result: ScenarioResult,
    /// The rules' verdicts.
    pub watched: Ledger,
    /// The verdicts of the scenario's expectations, which count only if the client has the habits that it needs.
    pub expected: Ledger,
    pub needs: Vec<String>,
    pub shown: Vec<String>,
    /// It failed by something that did not happen, which a busy machine can also cause.
    pub doubtful: bool,
    /// Why the play leaves the run incomplete.
    pub incomplete: Option<String>,
}

impl Played {
    pub fn skipped(scenario: &ClientScenario, stage: &Stage, reason: String) -> Played {
        let result =
            ScenarioResult::new(&scenario.heading.name, stage.revision, stage.transport, ScenarioStatus::Skipped);
        Played {
            result: ScenarioResult { reason: Some(reason), ..result },
            watched: Ledger::default(),
            expected: Ledger::default(),
            needs: Vec::new(),
            shown: Vec::new(),
            doubtful: false,
            incomplete: None,
        }
    }

    fn settle(&mut self, status: ScenarioStatus, reason: Option<String>) {
        if self.result.status != ScenarioStatus::Failed {
            (self.result.status, self.result.reason) = (status, reason);
        }
    }
}

enum Outcome {
    Met,
    Unmet { message: String, evidence: Vec<Line>, doubtful: bool },
    Untested(String),
}

/// `with_conversation` keeps the lines for a report that draws them.
pub fn judge(
    scenario: &ClientScenario,
    stage: &Stage,
    play: Play,
    purpose: Purpose,
    with_conversation: bool,
) -> Played {
    let Play { mut conduct, rigged } = play;
    let mut played = Played::skipped(scenario, stage, "the client did nothing that it tests".to_owned());
    played.watched = std::mem::take(&mut conduct.record.ledger);
    let drawn = conduct.moments().iter().filter(|moment| with_conversation && !is_routine(moment));
    played.result.conversation = drawn.take(DRAWN_LINES).map(|moment| moment.line.clone()).collect();
    let usual = stage.usual.as_ref().filter(|_| scenario.announce.is_none());
    // One cause gives one finding: a rule that saw an error here has explained whatever else went wrong.
    let is_news = |finding: &&Finding| usual.is_none_or(|usual| !usual.broken.contains(&finding.requirement));
    let explained = played.watched.findings.iter().filter(is_news).find(|finding| finding.severity == Severity::Error);
    let explained = explained.map(|finding| format!("{}: {}", finding.requirement, finding.message));
    let is_rigged = rigged.is_some();
    let obstacle = match rigged {
        Some((ledger, tested)) => {
            let is_tested = |id: &str| scenario.heading.proves.is_some_and(|proves| proves.id.as_str() == id);
            let failure =
                ledger.findings.iter().find(|one| one.severity == Severity::Error || is_tested(&one.requirement));
            match failure.map(|first| format!("{}: {}", first.requirement, first_line(&first.message))) {
                None if tested.is_err() => {}
                None => played.settle(ScenarioStatus::Passed, None),
                reason => played.settle(ScenarioStatus::Failed, reason),
            }
            played.doubtful = failure.is_some() && matches!(conduct.ending, Ending::Stopped(_));
            match tested {
                Ok(()) => played.expected = ledger,
                Err(_) => ledger.findings.into_iter().for_each(|finding| played.expected.add(finding)),
            }
            tested.err().filter(|_| played.result.status == ScenarioStatus::Skipped)
        }
        None if conduct.record.reach == Reach::Nothing => {
            let reason = format!("the client did not connect: {}", conduct.ending);
            played.doubtful = matches!(conduct.ending, Ending::Stopped(_)) && stage.usual.is_some();
            // A client may well not know a name that it is told.
            played.incomplete = (played.doubtful || usual.is_some()).then(|| reason.clone());
            Some(reason)
        }
        None if !conduct.shares_era && scenario.script.mode.revisions.is_none() => {
            Some(format!("the client does not speak {}", stage.revision))
        }
        None => conduct.record.limit.clone().inspect(|limit| played.incomplete = Some(limit.clone())),
    };
    match obstacle {
        Some(reason) => played.result.reason = Some(reason),
        None => {
            let implied = (scenario.expect.is_empty() && !is_rigged).then(|| carrying_on(scenario));
            let duties = scenario.expect.iter().chain(&implied);
            let mut examiner =
                Examiner { scenario, conduct: &conduct, usual, purpose, variables: Variables::default() };
            for duty in duties.filter(|duty| duty.when.applies_to(stage.revision, stage.transport)) {
                examiner.examine(duty, explained.is_some(), &mut played);
            }
            played.needs.clone_from(&scenario.needs);
        }
    }
    explained.into_iter().for_each(|reason| played.settle(ScenarioStatus::Failed, Some(reason)));
    played
}

/// What a scenario expects if it says nothing.
fn carrying_on(scenario: &ClientScenario) -> Duty {
    Duty {
        place: scenario.heading.place.clone(),
        when: When::default(),
        given: Vec::new(),
        after: Vec::new(),
        demand: Demand::CarriesOn(true),
        proves: scenario.heading.proves,
        at_most: None,
        shows: None,
        otherwise: None,
        may_be_slow: false,
    }
}

fn is_routine(moment: &Moment) -> bool {
    moment.value["kind"] == "close" && moment.value["broken"] == false && moment.value.get("http").is_some()
}

/// The last few lines of `moments`.
pub fn evidence(moments: &[Moment]) -> Vec<Line> {
    let leaving = |moment: &Moment| moment.value["http"] == "DELETE" || moment.value["kind"] == "close";
    let telling = moments.iter().rev().filter(|moment| !is_routine(moment)).skip_while(|moment| leaving(moment));
    let mut lines: Vec<_> = telling.take(EVIDENCE_LINES).map(|moment| moment.line.clone()).collect();
    lines.reverse();
    lines
}

struct Examiner<'a> {
    scenario: &'a ClientScenario,
    conduct: &'a Conduct,
    usual: Option<&'a Usual>,
    purpose: Purpose,
    variables: Variables,
}

impl Examiner<'_> {
    fn examine(&mut self, duty: &Duty, explained: bool, played: &mut Played) {
        let Conduct { revision, transport, .. } = *self.conduct;
        let proves = duty.proves.filter(|requirement| requirement.applies(Role::Client, revision, transport));
        let untested = |played: &mut Played, reason| {
            if played.result.status == ScenarioStatus::Skipped {
                played.result.reason = Some(reason);
            }
        };
        let (message, evidence, doubtful) = match self.outcome(duty) {
            Outcome::Met => {
                proves.into_iter().for_each(|requirement| played.expected.pass(requirement, Role::Client, revision));
                played.shown.extend(duty.shows.clone());
                return played.settle(ScenarioStatus::Passed, None);
            }
            Outcome::Untested(reason) if self.purpose == Purpose::Conformance => return untested(played, reason),
            // A user's scenario that tested nothing must not pass.
            Outcome::Untested(reason) => (reason, evidence(self.conduct.moments()), false),
            Outcome::Unmet { message, evidence, doubtful } => (message, evidence, doubtful),
        };
        let mut finding = match proves {
            _ if explained && self.purpose == Purpose::Conformance => return,
            Some(requirement) => Ledger::finding(requirement, Role::Client, revision, transport, message),
            None if self.purpose == Purpose::Own => Finding {
                headline: "the client did not do what the scenario expects".to_owned(),
                location: Some((&duty.place).into()),
                ..Finding::new(Finding::EXPECTATION, Role::Client, revision, transport, message)
            },
            None => return untested(played, first_line(&message)),
        };
        finding.severity = finding.severity.min(match duty.at_most {
            Some(Level::Note) => Severity::Note,
            Some(Level::Should | Level::Unclear) => Severity::Warning,
            Some(Level::Must) | None => Severity::Error,
        });
        played.doubtful |= doubtful && finding.severity == Severity::Error && self.purpose == Purpose::Conformance;
        played
            .settle(ScenarioStatus::Failed, Some(format!("{}: {}", finding.requirement, first_line(&finding.message))));
        played.expected.add(Finding { evidence, ..finding });
    }

    fn outcome(&mut self, duty: &Duty) -> Outcome {
        let (moments, ending) = (self.conduct.moments(), &self.conduct.ending);
        let given = duty.given.iter().all(|pattern| self.find(pattern, 0, None).is_some());
        let start = duty.after.iter().try_fold(0, |start, pattern| Some(self.find(pattern, start, None)? + 1));
        let Some(start) = start.filter(|_| given) else {
            return Outcome::Untested("the client did nothing that it tests".to_owned());
        };
        let say = |plain: String| duty.otherwise.clone().unwrap_or(plain);
        let message = match &duty.demand {
            Demand::Never(pattern) => {
                return self.find(pattern, start, Some(Role::Client)).map_or(Outcome::Met, |at| {
                    let mut evidence = evidence(&moments[..at]);
                    evidence.push(moments[at].line.clone());
                    let message = say("the client did what it must never do".to_owned());
                    Outcome::Unmet { message, evidence, doubtful: false }
                });
            }
            Demand::Then(patterns) => {
                let follow = |start, pattern| {
                    self.find(pattern, start, Some(Role::Client)).map(|at| at + 1).ok_or((start, pattern))
                };
                let Err((start, pattern)) = patterns.iter().try_fold(start, follow) else { return Outcome::Met };
                format!("{}; {ending}", say(self.nearest_miss(pattern, start)))
            }
            Demand::CarriesOn(true) if self.carried_on() => return Outcome::Met,
            Demand::CarriesOn(true) => {
                let setting = self.scenario.heading.description.as_deref().unwrap_or_default();
                format!("{}; {ending}", say(format!("{setting} The client did not finish its work")).trim_start())
            }
            Demand::CarriesOn(false) if self.usual.is_some_and(|usual| usual.ending != Ending::Success) => {
                return Outcome::Untested("the client does not report success, even on the plain errand".to_owned());
            }
            Demand::CarriesOn(false) if *ending != Ending::Success => return Outcome::Met,
            Demand::CarriesOn(false) => say("the client reported success".to_owned()),
        };
        match ending {
            Ending::Stopped(_) if duty.may_be_slow => {
                Outcome::Untested("the client was still waiting; raise --timeout to wait longer".to_owned())
            }
            _ => Outcome::Unmet { message, evidence: evidence(moments), doubtful: true },
        }
    }

    /// Whether the client came as far as it usually does, and ended as well.
    fn carried_on(&self) -> bool {
        let succeeded = self.conduct.ending == Ending::Success;
        self.usual.map_or(succeeded, |usual| {
            self.conduct.record.reach >= usual.reach && (succeeded || usual.ending != Ending::Success)
        })
    }

    /// The first moment from `start` on that matches. It is of `side`, unless the pattern says whose it is.
    fn find(&mut self, pattern: &Pattern, start: usize, side: Option<Role>) -> Option<usize> {
        let side = side.filter(|_| !pattern.mentions("from"));
        let matches = |moment: &Moment| {
            side.is_none_or(|side| side == moment.sender)
                && pattern.check(Some(&moment.value), &mut self.variables).is_ok()
        };
        Some(start + self.conduct.moments()[start..].iter().position(matches)?)
    }

    fn nearest_miss(&mut self, pattern: &Pattern, start: usize) -> String {
        let own = self.conduct.moments()[start..].iter().filter(|moment| moment.sender == Role::Client);
        let misses = own.filter_map(|moment| pattern.check(Some(&moment.value), &mut self.variables).err());
        match misses.max_by_key(|miss| (miss.path.matches(['.', '[']).count(), miss.found.is_some())) {
            Some(miss) => format!("the client sent nothing that matches; the nearest differs in {miss}"),
            None => "the client sent nothing more".to_owned(),
        }
    }
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().trim_end_matches("; its stderr ends with:").to_owned()
}
