//! The symptoms that a search has seen. Once it is over, each is confirmed, shrunk and kept as a bug.
//!
//! Shrinking waits until then, so that it takes no time from the search and does not change its calls.

use std::time::Duration;

use indexmap::IndexMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use tokio::time::Instant;

use super::bug::{Bug, FoundBugs};
use super::caller::{Caller, Patience, Unreachable};
use super::guesses;
use super::marker::Markers;
use super::operation::Operation;
use super::properties::Habits;
use super::replay::Replay;
use super::shrink::{Reproduction, Shrinker};
use super::step::{Ending, Played, Step, StepId};
use super::symptom::{BugKey, Symptom};

/// How many sightings of one symptom are kept, in case the first does not show it again.
const MAX_SIGHTINGS: usize = 3;
/// How long the shrinking of one bug, and of all, may take. After that, a bug is only confirmed.
const TIME_FOR_ONE: Duration = Duration::from_secs(12);
const TIME_FOR_ALL: Duration = Duration::from_secs(60);
/// Past this many symptoms, those that speak for themselves are reported as they were seen.
const MAX_CONFIRMED: usize = 30;

struct Sighting {
    symptom: Symptom,
    guesses: Vec<Vec<Step>>,
    episode: StepId,
}

pub struct Suspects<'a> {
    sightings: IndexMap<BugKey, Vec<Sighting>>,
    found: &'a FoundBugs,
}

impl<'a> Suspects<'a> {
    pub fn new(found: &'a FoundBugs) -> Suspects<'a> {
        Suspects { sightings: IndexMap::new(), found }
    }

    /// Takes the symptoms of the episode that began with the step `episode`.
    pub fn add(&mut self, symptoms: Vec<Symptom>, caller: &Caller<'_>, episode: StepId) {
        for symptom in symptoms {
            let key = symptom.key();
            let is_from_another_revision = self.found.has(&key) && !self.sightings.contains_key(&key);
            if is_from_another_revision {
                continue;
            }
            let earlier = self.sightings.entry(key.clone()).or_default();
            if earlier.len() == MAX_SIGHTINGS || earlier.iter().any(|sighting| sighting.episode == episode) {
                continue;
            }
            let guesses = guesses::for_symptom(caller, &symptom, episode);
            // It is then reported even if the run is interrupted.
            if symptom.speaks_for_itself() && earlier.is_empty() {
                let played = caller.history.iter().filter(|one| guesses[0].iter().any(|step| step.id == one.step.id));
                self.found.keep(key, Bug::new(&symptom, &played.collect::<Vec<_>>(), caller.operations()));
            }
            earlier.push(Sighting { symptom, guesses, episode });
        }
    }

    pub async fn confirm(
        self,
        caller: &mut Caller<'_>,
        habits: &mut Habits,
        markers: &mut Markers,
    ) -> Result<(), Unreachable> {
        let deadline = Instant::now() + TIME_FOR_ALL;
        // Each confirmed hang, with the steps before the one that hung.
        let mut jams: Vec<(BugKey, Vec<Step>)> = Vec::new();
        for (position, (key, sightings)) in self.sightings.into_iter().enumerate() {
            let first = &sightings[0].symptom;
            if first.finding.severity == Severity::Note || (position >= MAX_CONFIRMED && first.speaks_for_itself()) {
                continue;
            }
            if first.finding.requirement == ids::BUGS_CALL_HANGS
                && let Some(jam) = jam_behind(&sightings[0], &jams, caller, markers).await?
            {
                self.found.merge(&key, jam, &caller.operations()[first.operation].name);
                continue;
            }
            let mut reproduction = None;
            for Sighting { symptom, guesses, .. } in sightings {
                // Each trial of a death may have to wait for it.
                let time =
                    if symptom.finding.requirement == ids::BUGS_PROCESS_DIED { TIME_FOR_ONE * 2 } else { TIME_FOR_ONE };
                let time = time.min(deadline.saturating_duration_since(Instant::now()));
                reproduction = Shrinker::new(caller, habits, markers, &symptom).shrink(guesses, time).await?;
                if reproduction.is_some() || time.is_zero() {
                    break;
                }
            }
            match reproduction {
                Some(Reproduction { symptom, played }) => {
                    if symptom.finding.requirement == ids::BUGS_CALL_HANGS && played.len() > 1 {
                        let before = played.iter().take_while(|one| one.ending != Ending::Hung);
                        jams.push((key.clone(), before.map(|one| one.step.clone()).collect()));
                    }
                    let operation = &caller.operations()[symptom.operation].name;
                    let earlier = played.iter().filter(|one| one.step.id < symptom.shown_by);
                    let mut causes = earlier.flat_map(|one| bugs_set_off_by(one, &key, caller.operations()));
                    match causes.find(|cause| *cause != key && self.found.has(cause)) {
                        Some(cause) => self.found.merge(&key, &cause, operation),
                        None => {
                            let bug = Bug::new(&symptom, &played.iter().collect::<Vec<_>>(), caller.operations());
                            self.found.keep_unless_same_cause(key, bug);
                        }
                    }
                }
                None => self.found.note_that_it_did_not_recur(&key),
            }
        }
        Ok(())
    }
}

/// The bugs that a step may have set off, of which `later` would be only a consequence.
fn bugs_set_off_by(step: &Played, later: &BugKey, operations: &[Operation]) -> Vec<BugKey> {
    let operation = &operations[step.step.operation];
    match step.ending {
        Ending::Crashed => step.findings.iter().map(BugKey::of).collect(),
        // What one deletion has left behind is still there after the next.
        Ending::Succeeded if operation.deletes() => Vec::from_iter(later.as_leftover_of(operation)),
        _ => Vec::new(),
    }
}

/// The hang whose steps also make this call hang, though it returns before them.
async fn jam_behind<'j>(
    sighting: &Sighting,
    jams: &'j [(BugKey, Vec<Step>)],
    caller: &mut Caller<'_>,
    markers: &mut Markers,
) -> Result<Option<&'j BugKey>, Unreachable> {
    let own = &sighting.guesses[0];
    for (key, before) in jams {
        caller.start_afresh().await?;
        let steps = [own, before, &own[own.len() - 1..]].concat();
        Replay::on_fresh_server().play(caller, &steps, markers, Patience::Brief).await;
        if caller.history.iter().position(|one| one.ending == Ending::Hung) == Some(steps.len() - 1) {
            return Ok(Some(key));
        }
    }
    Ok(None)
}
