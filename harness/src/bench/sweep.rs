//! The search for the highest rate that holds.

use super::options::RATES;

/// The search ends when the highest rate that held is within this factor of the lowest that did not.
const PRECISION: f64 = 1.06;
const LOWEST_RATE: f64 = 1.0;

/// Doubles the rate until one fails, and then halves the gap.
#[derive(Default)]
pub struct Search {
    held: Option<f64>,
    broke: Option<f64>,
}

impl Search {
    /// The rate to try after this one, if any.
    pub fn after(&mut self, rate: f64, has_held: bool) -> Option<f64> {
        *(if has_held { &mut self.held } else { &mut self.broke }) = Some(rate);
        match (self.held, self.broke) {
            (Some(held), Some(broke)) => (broke / held > PRECISION).then(|| held.midpoint(broke)),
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
            let mut search = Search::default();
            let tried = std::iter::successors(Some(100.0), |rate| search.after(*rate, *rate <= capacity)).count();
            let is_close = |held: f64| held <= capacity && held * PRECISION >= capacity;
            assert!(search.held.map_or(capacity < LOWEST_RATE, is_close), "{capacity}: {:?}", search.held);
            assert!(tried <= 16, "{capacity} took {tried} steps");
        }
    }
}
