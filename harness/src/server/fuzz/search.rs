//! The search in one revision: plays episodes until the time is up, and then has what it saw confirmed.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::Tag;
use mcp_proctor_scenarios::language::Scenario;
use tokio::time::Instant;

use super::bug::FoundBugs;
use super::caller::Unreachable;
use super::explorer::Explorer;
use super::properties::Habits;
use super::schedule::Schedule;
use super::suspects::Suspects;
use super::{seeds, symptom};

/// The server starts afresh after this many calls, and then after twice as many, up to the second number. That keeps its
/// lists short, and shows how it behaves with little stored.
const CALLS_PER_LAUNCH: (usize, usize) = (1200, 2400);
/// Or after this much has come back from it.
const REPLY_BYTES_PER_LAUNCH: usize = 24 << 20;
/// Or after a crash has shown in so many episodes in a row, as it may hide others.
const EPISODES_WITH_CRASH: usize = 25;

/// When a search ends: after so long, or after so many episodes.
pub struct Allowance {
    pub time: Duration,
    pub episodes: usize,
}

/// The explorer's server has just been started.
pub async fn run(
    explorer: &mut Explorer<'_>,
    found: &FoundBugs,
    allowance: Allowance,
    scenarios: &[Scenario],
) -> Result<(), Unreachable> {
    explorer.deadline = Instant::now() + allowance.time;
    let (suspects, habits) = (Suspects::new(found), Habits::default());
    let mut search =
        Search { explorer, found, suspects, habits, schedule: Schedule::default(), max_episodes: allowance.episodes };
    search.explorer.begin_episode();
    seeds::play(search.explorer, scenarios).await;
    let _ = search.explorer.open(0).await;
    let mut calls_per_launch = CALLS_PER_LAUNCH.0;
    search.play_episodes(calls_per_launch).await;
    let mut launches = 0;
    while !search.is_over() {
        launches += 1;
        calls_per_launch = (calls_per_launch * 2).min(CALLS_PER_LAUNCH.1);
        search.explorer.start_afresh().await?;
        let _ = search.explorer.open(launches).await;
        search.play_episodes(calls_per_launch).await;
    }
    let Search { explorer, suspects, mut habits, .. } = search;
    suspects.confirm(&mut explorer.caller, &mut habits, &mut explorer.markers).await
}

struct Search<'s, 'a> {
    explorer: &'s mut Explorer<'a>,
    found: &'s FoundBugs,
    suspects: Suspects<'s>,
    habits: Habits,
    schedule: Schedule,
    max_episodes: usize,
}

impl Search<'_, '_> {
    /// Looks at the episode that was played last, and plays more until the server should start afresh.
    async fn play_episodes(&mut self, max_calls: usize) {
        let mut episodes_with_crash = 0;
        loop {
            let Explorer { caller, episode, known, .. } = &*self.explorer;
            let symptoms = symptom::all_since(caller, *episode, &mut self.habits);
            let has_crash = symptoms.iter().any(|symptom| symptom.finding.has_tag(Tag::Crash));
            episodes_with_crash = if has_crash { episodes_with_crash + 1 } else { 0 };
            self.suspects.add(symptoms, caller, *episode);
            caller.tell_progress(known.iter().map(|known| known.calls).sum(), self.found.count());
            let is_worn = caller.history.len() > max_calls || caller.reply_bytes > REPLY_BYTES_PER_LAUNCH;
            if is_worn || self.is_over() || episodes_with_crash > EPISODES_WITH_CRASH || !caller.is_connected() {
                return;
            }
            self.schedule.play_next(self.explorer).await;
            // An episode in which nothing could be called has not waited for anything.
            tokio::task::yield_now().await;
        }
    }

    fn is_over(&self) -> bool {
        let may_call_any = (0..self.explorer.known.len()).any(|operation| self.explorer.may_call(operation));
        !may_call_any || Instant::now() >= self.explorer.deadline || self.schedule.episodes() == self.max_episodes
    }
}
