//! Plays the calls of a user's scenarios first, so that the search can go on from where they lead.

use mcp_proctor_scenarios::language::{Action, Scenario, Variables};
use mcp_proctor_scenarios::wire::Listing;

use super::caller::Patience;
use super::explorer::{Explorer, Sequence};
use super::extract::{self, Locator};
use super::folder;
use super::step::{Link, Played, Step};
use crate::connect::scratch::TEMP_DIR;

/// Only a scenario's own `tool` steps are played, up to the first that names a tool which may not be called.
pub async fn play(explorer: &mut Explorer<'_>, scenarios: &[Scenario]) {
    for scenario in scenarios {
        let first = explorer.caller.next_id();
        play_calls(explorer, scenario).await;
        let played = explorer.caller.since(first);
        for one in played {
            explorer.known[one.step.operation].maker.learn_example(&one.step.arguments);
        }
        let steps: Vec<Step> = played.iter().map(|one| one.step.clone()).collect();
        explorer
            .sequences
            .extend((1..=steps.len()).map(|length| Sequence { steps: steps[..length].to_vec(), uses: 0 }));
        explorer.learn_since(first);
    }
}

async fn play_calls(explorer: &mut Explorer<'_>, scenario: &Scenario) -> Option<()> {
    let first = explorer.caller.next_id();
    let given = explorer.caller.variables();
    let mut variables = Variables::over(given.clone());
    let scratch = explorer.caller.scratch().with_new_unique();
    for (name, value) in scratch.variables(|name| scenario.reads(name) && !given.contains_key(name)).ok()? {
        variables.set(name, value);
    }
    scenario.set_variables(&mut variables, &given).ok()?;
    let mut remaining: Vec<_> = scenario.setup.iter().chain(&scenario.steps).rev().collect();
    while let Some(step) = remaining.pop() {
        if let Action::Use(used) = &step.action {
            variables.hide(used.render_with(&variables).ok()?);
            remaining.extend(used.steps.iter().rev());
        }
        let Action::Exchange(exchange) = &step.action else { continue };
        let draft = explorer.caller.session().draft(exchange, &variables, &scenario.answers).ok()?;
        if draft.method() != "tools/call" || draft.deliberate {
            continue;
        }
        let params = draft.params();
        let operation =
            explorer.operations().iter().position(|it| it.listing == Listing::Tools && params["name"] == it.name)?;
        let arguments =
            folder::replace_start(&params["arguments"], &scratch.value(TEMP_DIR).ok()?, folder::PLACEHOLDER);
        let links = links_to_results(&extract::from_arguments(&arguments), explorer.caller.since(first));
        let id = explorer.caller.is_connected().then(|| explorer.caller.session().start(draft))?;
        explorer.caller.finish(id, Step { operation, arguments, links, ..Step::default() }, Patience::Full).await;
        // This is for the captures. Whether the expectation holds is for `run` to say.
        let observation = explorer.caller.history.last()?.call.as_ref()?.observation();
        let _ = exchange.expect.check(&observation, true, &mut variables);
        if let Some(name) = &exchange.save {
            variables.set(name, observation.to_value());
        }
    }
    Some(())
}

/// Links each argument that is an id from an earlier result to that result.
fn links_to_results(arguments: &[extract::Observed], earlier: &[Played]) -> Vec<Link> {
    let mut links = Vec::new();
    for argument in arguments {
        let Locator::Argument(pointer) = &argument.locator else { continue };
        let is_same = |given: &&extract::Observed| {
            let may_be_chance = argument.value.is_number() && !argument.label.to_lowercase().ends_with("id");
            mcp_proctor_scenarios::json::text(&given.value) == mcp_proctor_scenarios::json::text(&argument.value)
                && !may_be_chance
        };
        if let Some((origin, given)) =
            earlier.iter().find_map(|one| Some((one.step.id, one.content.values.iter().find(is_same)?)))
        {
            links.push(Link {
                pointer: pointer.clone(),
                origin,
                locator: given.locator.clone(),
                suffix: String::new(),
            });
        }
    }
    links
}
