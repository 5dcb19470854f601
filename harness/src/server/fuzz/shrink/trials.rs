//! Plays sequences to see whether they show one particular bug.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};

use tokio::time::Instant;

use crate::server::fuzz::caller::{Caller, Patience, Unreachable};
use crate::server::fuzz::marker::Markers;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::properties::Habits;
use crate::server::fuzz::replay::{Replay, overlapping_groups};
use crate::server::fuzz::step::{Ending, Played, Step, StepId};
use crate::server::fuzz::symptom::{self, Symptom};

/// How long after its last call a server may die of it, at most and at least.
const DYING_TIME: (Duration, Duration) = (Duration::from_millis(1200), Duration::from_millis(60));
/// How often one playing of a sequence waits for the server to die.
const MAX_WATCHES: usize = 8;
const TRIES_OF_A_RACE: usize = 4;
/// How long a server gets to finish in the background what a write has begun.
const SETTLING_TIME: Duration = Duration::from_millis(250);

/// A sequence as it was played when it showed a bug.
pub struct Reproduction {
    pub symptom: Symptom,
    pub played: Vec<Played>,
}

/// When a trial gets a fresh server. A server that is lost is always launched again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Launch {
    Always,
    AfterBug,
    Never,
}

pub struct Trials<'s, 'a> {
    caller: &'s mut Caller<'a>,
    habits: &'s mut Habits,
    markers: &'s mut Markers,
    wanted: &'s Symptom,
    has_server_shown_bug: bool,
    dies_at_once: bool,
    dying_time: Duration,
    as_played: Vec<(Step, bool)>,
    /// The latest trial that showed the bug on a fresh server, and its steps.
    on_fresh_server: Option<(Reproduction, Vec<Step>)>,
}

impl<'s, 'a> Trials<'s, 'a> {
    pub fn new(
        caller: &'s mut Caller<'a>,
        habits: &'s mut Habits,
        markers: &'s mut Markers,
        wanted: &'s Symptom,
    ) -> Self {
        Trials {
            caller,
            habits,
            markers,
            wanted,
            has_server_shown_bug: true,
            dies_at_once: false,
            dying_time: DYING_TIME.0,
            as_played: Vec::new(),
            on_fresh_server: None,
        }
    }

    fn is_about(&self, requirement: RequirementId) -> bool {
        self.wanted.finding.requirement == requirement
    }

    /// Whether it is a death that may come later than its cause.
    pub fn is_late_death(&self) -> bool {
        self.is_about(ids::BUGS_PROCESS_DIED) && !self.dies_at_once
    }

    pub fn may_be_chance(&self) -> bool {
        self.wanted.mended.is_some()
    }

    pub fn is_connected(&self) -> bool {
        self.caller.is_connected()
    }

    pub fn operation_of(&self, step: &Step) -> &'a Operation {
        &self.caller.operations()[step.operation]
    }

    async fn start_afresh(&mut self) -> Result<(), Unreachable> {
        self.has_server_shown_bug = false;
        self.caller.start_afresh().await
    }

    fn symptom_since(&mut self, first: StepId) -> Option<Symptom> {
        let mut symptoms = symptom::all_since(self.caller, first, self.habits).into_iter();
        let symptom = symptoms.find(|symptom| symptom.key() == self.wanted.key());
        self.has_server_shown_bug |= symptom.is_some();
        symptom
    }

    /// A race is not lost every time, least of all on a server that has just started.
    fn tries(&self) -> usize {
        if self.is_about(ids::BUGS_CALLS_INTERFERE) { TRIES_OF_A_RACE } else { 1 }
    }

    pub async fn shows_bug(&mut self, steps: &[Step], launch: Launch) -> Result<bool, Unreachable> {
        for attempt in 0..self.tries() {
            if self.shows_bug_once(steps, if attempt == 0 { launch } else { Launch::Never }).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn shows_bug_once(&mut self, steps: &[Step], launch: Launch) -> Result<bool, Unreachable> {
        let is_fresh = launch == Launch::Always
            || (launch == Launch::AfterBug && self.has_server_shown_bug)
            || !self.caller.is_connected();
        if is_fresh {
            self.start_afresh().await?;
        }
        let began = Instant::now();
        let mut replay = if is_fresh { Replay::on_fresh_server() } else { Replay::default() };
        let is_known_hang = self.is_about(ids::BUGS_CALL_HANGS) && !self.as_played.is_empty();
        let patience = if is_known_hang { Patience::Least } else { Patience::Brief };
        let first = replay.play(self.caller, steps, self.markers, patience).await;
        if self.is_late_death() {
            self.caller.wait_for_death(self.dying_time).await;
        }
        let Some(symptom) = self.symptom_since(first) else { return Ok(false) };
        self.dying_time = (began.elapsed() * 3 / 2).clamp(DYING_TIME.1, self.dying_time);
        // A late death does not fall on the very same call twice.
        let played = self.caller.since(first);
        let has_died_in_last =
            played.len() == steps.len() && played.last().is_some_and(|last| last.ending == Ending::Died);
        self.dies_at_once |= has_died_in_last && self.as_played.is_empty();
        let last = symptom.steps.iter().chain(&symptom.controls).max();
        let needed = self.caller.since(first).iter().take_while(|one| Some(&one.step.id) <= last);
        let is_essential =
            |one: &Played| symptom.steps.contains(&one.step.id) || symptom.controls.contains(&one.step.id);
        self.as_played = needed.map(|one| (one.step.clone(), one.has_succeeded() || is_essential(one))).collect();
        if is_fresh {
            let played = std::mem::take(&mut self.caller.history);
            self.on_fresh_server = Some((Reproduction { symptom, played }, steps.to_vec()));
        }
        Ok(true)
    }

    /// The last trial, on a fresh server that is given time: a call may only be slow, and a write may take effect late.
    pub async fn confirm(&mut self, steps: &[Step]) -> Result<Option<Reproduction>, Unreachable> {
        if self.wanted.speaks_for_itself() {
            let is_shown = self.on_fresh_server.as_ref().is_some_and(|(_, shown)| are_same_calls(shown, steps));
            let is_shown = is_shown || self.shows_bug(steps, Launch::Always).await?;
            return Ok(self.on_fresh_server.take_if(|_| is_shown).map(|(reproduction, _)| reproduction));
        }
        self.start_afresh().await?;
        for attempt in 0..self.tries() {
            let replay = if attempt == 0 { Replay::on_fresh_server() } else { Replay::default() };
            self.caller.history.clear();
            if let Some(symptom) = self.play_patiently(steps, replay).await {
                return Ok(Some(Reproduction { symptom, played: std::mem::take(&mut self.caller.history) }));
            }
        }
        Ok(None)
    }

    async fn play_patiently(&mut self, steps: &[Step], mut replay: Replay) -> Option<Symptom> {
        let first = self.caller.next_id();
        let mut reads: Vec<&Step> = Vec::new();
        let mut has_repeated_a_read = false;
        for group in overlapping_groups(steps) {
            let step = &group[0];
            if !self.operation_of(step).reads() {
                (reads, has_repeated_a_read) = (Vec::new(), false);
            } else if self.may_be_chance() {
                // A pause before the first repeat lets a clock show itself in the control.
                let is_first_repeat = !has_repeated_a_read && reads.iter().any(|read| read.is_same_call_as(step));
                if reads.is_empty() || is_first_repeat {
                    self.caller.pause(SETTLING_TIME).await;
                }
                has_repeated_a_read |= is_first_repeat;
                reads.push(step);
            }
            replay.play(self.caller, group, self.markers, Patience::Full).await;
        }
        self.symptom_since(first)
    }

    /// The steps of the trial that has just shown the bug, with the links that held, and whether each succeeded or showed it.
    pub fn as_played(&self) -> &[(Step, bool)] {
        &self.as_played
    }

    /// What is left to report if no sequence was confirmed.
    pub fn into_unconfirmed(self) -> Option<Reproduction> {
        self.on_fresh_server.filter(|_| self.wanted.speaks_for_itself()).map(|(reproduction, _)| reproduction)
    }

    /// The position of the step after which the server dies, or after which the last step first shows the bug.
    pub async fn find_cause(&mut self, steps: &[Step]) -> Result<Option<usize>, Unreachable> {
        if self.is_late_death() {
            return self.find_cause_of_death(steps).await;
        }
        let Some((last, earlier)) = steps.split_last() else { return Ok(None) };
        let can_be_repeated = self.operation_of(last).reads() || self.is_about(ids::BUGS_CALL_HANGS);
        if self.wanted.steps.len() > 1 || !can_be_repeated {
            return Ok(None);
        }
        self.start_afresh().await?;
        let (mut replay, mut played) = (Replay::on_fresh_server(), 0);
        for group in overlapping_groups(earlier) {
            let first = replay.play(self.caller, group, self.markers, Patience::Brief).await;
            played += group.len();
            if last.origins().all(|origin| origin <= steps[played - 1].id) {
                replay.play(self.caller, std::slice::from_ref(last), self.markers, Patience::Brief).await;
            }
            if self.symptom_since(first).is_some() {
                return Ok(Some(played - 1));
            }
        }
        Ok(None)
    }

    /// A death may come many quick calls after its cause. Each playing waits for it now and then, and so narrows it down.
    async fn find_cause_of_death(&mut self, steps: &[Step]) -> Result<Option<usize>, Unreachable> {
        let mut suspects = 0..steps.len();
        while suspects.len() > 1 {
            self.start_afresh().await?;
            let (mut replay, mut played) = (Replay::on_fresh_server(), suspects.start);
            replay.play(self.caller, &steps[..played], self.markers, Patience::Brief).await;
            let mut fatal = None;
            for chunk in steps[suspects.clone()].chunks(suspects.len().div_ceil(MAX_WATCHES)) {
                let first = replay.play(self.caller, chunk, self.markers, Patience::Brief).await;
                self.caller.wait_for_death(self.dying_time).await;
                played += chunk.len();
                if self.symptom_since(first).is_some() {
                    fatal = Some(played - chunk.len()..played);
                    break;
                }
            }
            let Some(fatal) = fatal else { return Ok(None) };
            suspects = fatal;
        }
        Ok(Some(suspects.start))
    }
}

pub fn are_same_calls(one: &[Step], other: &[Step]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(one, other)| one.is_same_call_as(other))
}
