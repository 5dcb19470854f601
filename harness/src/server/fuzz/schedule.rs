//! Decides which kind of episode is played next. Each kind has a share of the calls, as some need many more than others.

use super::explorer::{Explorer, Halt};

#[derive(Clone, Copy)]
enum Kind {
    Vary,
    GoDeeper,
    Overlap,
    EffectsOfReads,
    Deletion,
    Idempotence,
    Repeat,
    Wander,
}

/// The share of each kind while some variation is untried, and after that.
const SHARES: [(Kind, [f64; 2]); 8] = [
    (Kind::Vary, [45.0, 22.0]),
    (Kind::GoDeeper, [9.0, 20.0]),
    (Kind::Overlap, [13.0, 10.0]),
    (Kind::EffectsOfReads, [6.0, 6.0]),
    (Kind::Deletion, [5.0, 6.0]),
    (Kind::Idempotence, [6.0, 5.0]),
    (Kind::Repeat, [2.0, 3.0]),
    (Kind::Wander, [14.0, 28.0]),
];
/// What an episode is charged at least, so that a kind with nothing to do gives way to the others.
const LEAST_CALLS: u64 = 5;

#[derive(Default)]
pub struct Schedule {
    /// For each kind, its calls divided by its share.
    used: [f64; SHARES.len()],
    rounds: [usize; SHARES.len()],
}

impl Schedule {
    pub fn episodes(&self) -> usize {
        self.rounds.iter().sum()
    }

    pub async fn play_next(&mut self, explorer: &mut Explorer<'_>) {
        let position = (0..SHARES.len()).min_by(|a, b| self.used[*a].total_cmp(&self.used[*b])).unwrap_or_default();
        let (kind, [first_share, later_share]) = SHARES[position];
        let is_unfinished =
            |it: usize| explorer.may_call(it) && explorer.known[it].successes > 0 && explorer.known[it].has_untried();
        let share = if (0..explorer.known.len()).any(is_unfinished) { first_share } else { later_share };
        explorer.begin_episode();
        let _ = play(explorer, kind, self.rounds[position]).await;
        self.used[position] += (explorer.caller.next_id().0 - explorer.episode.0).max(LEAST_CALLS) as f64 / share;
        self.rounds[position] += 1;
    }
}

async fn play(explorer: &mut Explorer<'_>, kind: Kind, round: usize) -> Result<(), Halt> {
    match kind {
        Kind::Vary => explorer.vary().await,
        Kind::GoDeeper => explorer.go_deeper().await,
        Kind::Overlap => explorer.overlap(round).await,
        Kind::EffectsOfReads => explorer.look_for_effects_of_reads().await,
        Kind::Deletion => explorer.delete_and_look(round).await,
        Kind::Idempotence => explorer.repeat_idempotent_call(round).await,
        Kind::Repeat => explorer.repeat(round).await,
        Kind::Wander => explorer.wander().await,
    }
}
