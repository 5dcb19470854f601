//! Plays one scenario from its condition to its cleanup, and winds it down if the run is interrupted.

use std::time::Duration;

use mcp_proctor_scenarios::language::{Scenario, Variables};

use super::blame::{FixtureDuty, StepOutcome};
use super::context::ServerContext;
use super::fixtures::{SCORED, fixtures};
use super::player::{Player, unmet_condition};
use super::steps::{Driver, Evidence, MAIN, Played, StepSpec, Stop};
use super::{rust_suite, suite};
use crate::connect::scratch::Scratch;
use crate::connect::session::Session;

/// How long a scenario's `cleanup` may take after an interrupt, unless the timeout for a reply is shorter.
const CLEANUP_AFTER_INTERRUPT: Duration = Duration::from_secs(10);

/// Whether a scenario opens its connection in a way of its own, so that it cannot use one that others share.
pub fn needs_own_connection(scenario: &Scenario) -> bool {
    scenario.client.is_some() || rust_suite::find(scenario).is_some_and(|in_rust| in_rust.code.client.is_some())
}

/// Plays on `session` if there is one. With `keep_session`, the main session is handed back for the next scenario.
pub async fn play<'a>(
    context: &'a ServerContext<'a>,
    scenario: &'a Scenario,
    scratch: Scratch,
    session: Option<Session>,
    keep_session: bool,
) -> Played {
    let mut driver = Driver::new(context, scenario, scratch, session);
    let end = play_if_it_applies(&mut driver).await;
    driver.finish(end, keep_session).await
}

async fn play_if_it_applies(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let scenario = driver.scenario();
    let given = Variables::over(driver.context().variables().clone());
    if let Some(reason) = unmet_condition(driver, &scenario.heading.when, &given)? {
        return Err(stop_as_not_applicable(driver, reason));
    }
    match rust_suite::find(scenario) {
        Some(in_rust) => play_rust(driver, &in_rust.code).await,
        None => play_yaml(Player::new(driver)).await,
    }
}

async fn play_rust(driver: &mut Driver<'_>, code: &rust_suite::Code) -> Result<(), Stop> {
    let interrupt = driver.context().interrupt();
    let steps = async {
        driver.connect(MAIN, code.client.map(|setup| setup()).unwrap_or_default()).await?;
        driver.session().inbox_mut().clear();
        (code.play)(driver).await
    };
    let end = interrupt.stops(steps).await;
    driver.cancel_all_calls();
    end.unwrap_or_else(|| Err(interrupted()))
}

async fn play_yaml(mut player: Player<'_, '_>) -> Result<(), Stop> {
    let interrupt = player.driver().context().interrupt();
    let Some(prepared) = interrupt.stops(player.prepare()).await else {
        player.cancel_everything();
        return Err(interrupted());
    };
    prepared?;
    if let Some(end) = interrupt.stops(player.play()).await {
        clean_up(&mut player, false).await;
        return end;
    }
    player.cancel_everything();
    // The cleanup may fail only because the steps were cut short, so it counts for nothing in the verdict.
    let before_cleanup = player.driver().scorecard().clone();
    clean_up(&mut player, true).await;
    *player.driver().scorecard() = before_cleanup;
    Err(interrupted())
}

/// Plays the scenario's `cleanup`. If an interrupt keeps that from being done, the report says so.
async fn clean_up(player: &mut Player<'_, '_>, is_after_interrupt: bool) {
    let context = player.driver().context();
    let grace = CLEANUP_AFTER_INTERRUPT.min(context.timeouts().reply);
    let why = match context.interrupt().stops_after(grace, player.clean_up()).await {
        None => {
            player.cancel_everything();
            format!("it did not end within {grace:?} of the interrupt")
        }
        Some(Some(Stop::Failed(why) | Stop::Skipped(why))) if is_after_interrupt => why,
        Some(_) => return,
    };
    let name = &player.driver().scenario().heading.name;
    context.history().leave_incomplete(format!("the cleanup of `{name}` was skipped, in whole or in part: {why}"));
}

fn interrupted() -> Stop {
    Stop::Skipped("the run was interrupted".to_owned())
}

/// The server lacks what the scenario's `when` asks for.
fn stop_as_not_applicable(driver: &mut Driver<'_>, reason: String) -> Stop {
    let scenario = driver.scenario();
    let duty = fixture_duty(driver);
    let when = &scenario.heading.when;
    let lacks_the_feature = !when.capabilities.is_empty() && when.variables.is_empty();
    if lacks_the_feature && matches!(duty, FixtureDuty::NotOwed) {
        for id in suite::proves(scenario) {
            driver.scorecard().mark_not_applicable(id);
        }
    }
    let step = StepSpec::at(&scenario.heading.place);
    driver.stop_with(StepOutcome::NotApplicable(reason, duty), &step, Evidence::default())
}

fn fixture_duty(driver: &Driver<'_>) -> FixtureDuty {
    let context = driver.context();
    let calls = &context.options().calls;
    let is_forbidden = calls.none || driver.scenario().tools().any(|name| calls.forbids(name));
    let is_owed = calls.fixtures && !is_forbidden && context.policy().judges_whole_server && driver.has_tag(SCORED);
    if !is_owed {
        return FixtureDuty::NotOwed;
    }
    let permissions = context.permissions();
    let has_some = fixtures().iter().flat_map(Scenario::tools).any(|name| permissions.is_listed(name));
    if has_some && permissions.is_whole() { FixtureDuty::Owed } else { FixtureDuty::OwedButHasNone }
}
