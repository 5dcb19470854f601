//! Chooses the rates that a sweep tries, to find the highest at which the budgets hold.

use super::options::RATES;

/// The search ends when the highest rate that held is within this factor of the lowest that did not.
const PRECISION: f64 = 1.06;
const LOWEST_RATE: f64 = 1.0;

/// Doubles the rate until one fails, and then halves the gap.
#[derive(Default)]
pub struct RateSearch {
    highest_held: Option<f64>,
    lowest_failed: Option<f64>,
}

impl RateSearch {
    /// Notes how `rate` went, and returns the one to try next, if any.
    pub fn next_rate(&mut self, rate: f64, has_held: bool) -> Option<f64> {
        if has_held {
            self.highest_held = Some(rate);
        } else {
            self.lowest_failed = Some(rate);
        }
        match (self.highest_held, self.lowest_failed) {
            (Some(held), Some(failed)) => (failed / held > PRECISION).then(|| held.midpoint(failed)),
            (Some(held), None) => Some(held * 2.0).filter(|rate| RATES.contains(rate)),
            (None, _) => Some(rate / 2.0).filter(|rate| *rate >= LOWEST_RATE),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_ends_just_below_the_capacity_from_either_side() {
        for capacity in [0.5, 3.0, 99.0, 100.0, 1234.0, 77_000.0] {
            let mut search = RateSearch::default();
            let tried = std::iter::successors(Some(100.0), |rate| search.next_rate(*rate, *rate <= capacity)).count();
            let is_close = |held: f64| held <= capacity && held * PRECISION >= capacity;
            assert!(
                search.highest_held.map_or(capacity < LOWEST_RATE, is_close),
                "{capacity}: {:?}",
                search.highest_held
            );
            assert!(tried <= 16, "{capacity} took {tried} steps");
        }
    }
}
