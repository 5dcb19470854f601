//! `eventually`: plays a step again and again, until its expectation holds or its time is up.

use std::time::Duration;

use mcp_proctor_reports::text::counted;
use mcp_proctor_scenarios::language::{Exchange, Step};
use tokio::time::Instant;

use super::{Player, single_steps};
use crate::server::steps::{StepSpec, Stop, exchange};

/// The pause between tries is a share of the time so far, so that a quick job is not kept waiting and a slow one is
/// not flooded.
const SHARE_OF_TIME_SO_FAR: u32 = 4;
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

impl Player<'_, '_> {
    pub(super) async fn play_until_it_holds(
        &mut self,
        step: &Step,
        spec: &StepSpec<'_>,
        written: &Exchange,
        limit: Duration,
    ) -> Result<bool, Stop> {
        let began = Instant::now();
        let mut tries = 0;
        loop {
            let (call, seen) = single_steps::send_and_wait(self.driver, spec, written, &mut self.variables).await?;
            tries += 1;
            // A try that fails must capture nothing.
            let comparison =
                written.expect.check(&seen, exchange::wants_reply(spec, &call), &mut self.variables.clone());
            let may_yet_hold = comparison.is_err_and(|mismatch| mismatch.unresolved().is_none())
                && !call.has_failed_in_transport()
                && self.driver.session().lost().is_none();
            let time_left = limit.saturating_sub(began.elapsed());
            if !may_yet_hold || time_left.is_zero() {
                let waited = may_yet_hold.then(|| format!("after {limit:?} and {}", counted(tries, "call")));
                return self.check_reply(step, spec, written, (call, seen), waited).await;
            }
            let pause = (began.elapsed() / SHARE_OF_TIME_SO_FAR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            self.driver.session().pause(pause.min(time_left)).await;
            self.driver.require_connection(spec)?;
        }
    }
}
