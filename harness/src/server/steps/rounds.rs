//! The rounds of a loop in a scenario, which end early when the server is too slow for all of them.

use std::time::Duration;

use tokio::time::Instant;

use super::driver::Driver;
use crate::server::spread;

/// How many timeouts for work one loop of a built-in scenario may take.
const MAX_TIMEOUTS: u32 = 5;
/// A loop with a smaller limit needs only an example or two, so the report need not say that it left any out.
const SMALLEST_LIMIT_TO_REMARK_ON: usize = 10;

pub struct Rounds<T> {
    items: std::vec::IntoIter<T>,
    began: Instant,
    time_limit: Option<Duration>,
}

impl<T> Rounds<T> {
    pub fn new(driver: &mut Driver<'_>, items: impl IntoIterator<Item = T>) -> Rounds<T> {
        driver.set_leave_loop(false);
        let context = driver.context();
        Rounds {
            items: Vec::from_iter(items).into_iter(),
            began: Instant::now(),
            time_limit: context.policy().limits_time.then(|| context.work_timeout().saturating_mul(MAX_TIMEOUTS)),
        }
    }

    /// Rounds for at most `limit` of the items. See [`pick_evenly`].
    pub fn at_most(driver: &mut Driver<'_>, limit: usize, items: impl IntoIterator<Item = T>) -> Rounds<T> {
        let picked = pick_evenly(driver, Vec::from_iter(items), limit);
        Rounds::new(driver, picked)
    }

    /// The item of the next round, if that round is to be played.
    pub fn next(&mut self, driver: &Driver<'_>) -> Option<T> {
        let item = self.items.next()?;
        if driver.should_leave_loop() {
            return None;
        }
        if let Some(limit) = self.time_limit
            && self.began.elapsed() > limit
        {
            let name = &driver.scenario().heading.name;
            driver.context().history().caveat(format!("{name} was cut short after {limit:.0?}, as the server is slow"));
            return None;
        }
        Some(item)
    }
}

/// At most `limit` items, picked evenly from the first to the last. The report says if that leaves many out.
pub fn pick_evenly<T>(driver: &Driver<'_>, items: Vec<T>, limit: usize) -> Vec<T> {
    let count = items.len();
    if count <= limit {
        return items;
    }
    if limit >= SMALLEST_LIMIT_TO_REMARK_ON {
        let remark =
            "the server lists a lot, so some scenarios tried only an even sample of its tools, prompts or resources";
        driver.context().history().remark(remark.to_owned());
    }
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    spread::positions(count, limit).filter_map(|position| items[position].take()).collect()
}
