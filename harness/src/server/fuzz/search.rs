//! The search in one revision: plays episodes until the time is up, and hands each new bug to the shrinker.

use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{Tag, ids};
use mcp_proctor_scenarios::language::Scenario;
use tokio::time::Instant;

use super::bug::{Bug, FoundBugs};
use super::caller::Unreachable;
use super::explorer::Explorer;
use super::marker::{self, Markers};
use super::properties::VerbatimPlaces;
use super::seeds;
use super::shrink::{self, Reproduction, Shrinker};
use super::step::StepId;
use super::symptom::{self, BugKey, Symptom};

/// The server starts afresh after this many calls, and then after twice as many, up to the second number. That keeps its
/// lists short, and shows how it behaves with little stored.
const CALLS_PER_LAUNCH: (usize, usize) = (600, 2400);
/// Or after this much has come back from it.
const REPLY_BYTES_PER_LAUNCH: usize = 48 << 20;
/// Or after a known bug has shown in so many episodes in a row, as it may hide others.
const EPISODES_WITH_KNOWN_BUG: usize = 25;
/// How often a symptom that did not show again is given another chance.
const MAX_ATTEMPTS: usize = 3;
/// Past this many bugs, further ones are reported as they were found.
const MAX_SHRUNK_BUGS: usize = 30;

pub struct Search<'a> {
    explorer: Explorer<'a>,
    verbatim: VerbatimPlaces,
    /// The shrinker has markers of its own, so that how long it works does not change the search.
    shrinking_markers: Markers,
    attempts: HashMap<BugKey, usize>,
    found: &'a FoundBugs,
}

/// When a search ends: after so long, not counting the shrinking, or after so many episodes.
pub struct Allowance {
    pub time: Duration,
    pub episodes: usize,
}

impl<'a> Search<'a> {
    pub fn new(explorer: Explorer<'a>, found: &'a FoundBugs) -> Search<'a> {
        let shrinking_markers = Markers(explorer.markers.0 + marker::COUNT / 2);
        Search { explorer, verbatim: VerbatimPlaces::default(), shrinking_markers, attempts: HashMap::default(), found }
    }

    pub fn into_explorer(self) -> Explorer<'a> {
        self.explorer
    }

    pub async fn run(&mut self, allowance: Allowance, scenarios: &[Scenario]) -> Result<(), Unreachable> {
        self.explorer.deadline = Instant::now() + allowance.time;
        let mut calls_per_launch = CALLS_PER_LAUNCH.0;
        let mut turn = 0;
        let mut is_first_launch = true;
        while self.has_time() && turn < allowance.episodes {
            let began = Instant::now();
            self.explorer.caller.start_afresh().await?;
            self.explorer.sources.forget_values();
            self.begin_episode();
            if is_first_launch {
                // A slow start does not come out of the time for calls.
                self.explorer.deadline += began.elapsed();
                seeds::play(&mut self.explorer, scenarios).await;
            }
            let _ = self.explorer.open(is_first_launch).await;
            is_first_launch = false;
            let mut episodes_with_known_bug = 0;
            loop {
                let symptoms = symptom::all_since(&self.explorer.caller, self.explorer.episode, &mut self.verbatim);
                let has_crash = symptoms.iter().any(|symptom| symptom.finding.has_tag(Tag::Crash));
                episodes_with_known_bug = if has_crash { episodes_with_known_bug + 1 } else { 0 };
                let calls = self.explorer.known.iter().map(|known| known.calls).sum();
                self.explorer.caller.tell_progress(calls, self.found.count());
                let has_shrunk = self.take_up(symptoms).await?;
                let caller = &self.explorer.caller;
                let is_worn = caller.history.len() > calls_per_launch || caller.reply_bytes > REPLY_BYTES_PER_LAUNCH;
                let is_over = !self.has_time() || turn == allowance.episodes;
                if has_shrunk
                    || is_worn
                    || is_over
                    || episodes_with_known_bug > EPISODES_WITH_KNOWN_BUG
                    || !caller.is_connected()
                {
                    break;
                }
                self.begin_episode();
                let _ = self.explorer.play_episode(turn).await;
                turn += 1;
                // An episode in which nothing could be called has not waited for anything.
                tokio::task::yield_now().await;
            }
            calls_per_launch = (calls_per_launch * 2).min(CALLS_PER_LAUNCH.1);
        }
        Ok(())
    }

    fn has_time(&self) -> bool {
        let may_call_any = (0..self.explorer.known.len()).any(|operation| self.explorer.may_call(operation));
        may_call_any && Instant::now() < self.explorer.deadline
    }

    fn begin_episode(&mut self) {
        self.explorer.episode = self.explorer.caller.next_id();
    }

    /// Confirms, shrinks and keeps the symptoms that are new. Returns whether that has used the server.
    async fn take_up(&mut self, symptoms: Vec<Symptom>) -> Result<bool, Unreachable> {
        let mut new: Vec<(Symptom, Vec<_>, Bug)> = Vec::new();
        for symptom in symptoms {
            let key = symptom.key();
            let has_had_its_chances = self.attempts.get(&key).is_some_and(|attempts| *attempts >= MAX_ATTEMPTS);
            if !self.found.has(&key) && !has_had_its_chances && new.iter().all(|(other, ..)| other.key() != key) {
                let guesses = shrink::guesses(&self.explorer.caller, &symptom, self.explorer.episode);
                let unshrunk = self.as_found(&symptom, &guesses[0].iter().map(|step| step.id).collect::<Vec<_>>());
                new.push((symptom, guesses, unshrunk));
            }
        }
        let began = Instant::now();
        let mut has_shrunk = false;
        for (symptom, guesses, unshrunk) in new {
            let key = symptom.key();
            *self.attempts.entry(key.clone()).or_default() += 1;
            // A wrong reply speaks for itself, and so is reported even if the run ends before it is shrunk.
            let is_proven = symptom.mended.is_none() && symptom.finding.requirement != ids::BUGS_CALL_HANGS;
            if is_proven {
                self.found.keep(key.clone(), unshrunk);
            }
            if symptom.finding.severity == Severity::Note || self.found.count() > MAX_SHRUNK_BUGS {
                continue;
            }
            has_shrunk = true;
            let shrinker =
                Shrinker::new(&mut self.explorer.caller, &mut self.verbatim, &mut self.shrinking_markers, &symptom);
            match shrinker.shrink(guesses).await? {
                Some(Reproduction { symptom, played }) => {
                    self.found
                        .keep(key, Bug::new(&symptom, &played.iter().collect::<Vec<_>>(), self.explorer.operations()));
                }
                None if is_proven => self.found.note_that_it_did_not_recur(&key),
                None => {}
            }
        }
        self.explorer.deadline += began.elapsed();
        Ok(has_shrunk)
    }

    fn as_found(&self, symptom: &Symptom, steps: &[StepId]) -> Bug {
        let played: Vec<_> = self.explorer.caller.history.iter().filter(|one| steps.contains(&one.step.id)).collect();
        Bug::new(symptom, &played, self.explorer.operations())
    }
}
