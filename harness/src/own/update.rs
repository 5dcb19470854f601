//! `--update`: which of the literals that failed may be rewritten, and what the report says of the others.

use std::collections::{BTreeMap, HashMap};

use mcp_proctor_reports::text::counted;
use mcp_proctor_reports::{Finding, Report, ScenarioStatus, Secrets};
use mcp_proctor_scenarios::language::Source;
use mcp_proctor_scenarios::{Role, json};

use super::rewrite::{Change, rewrite};
use crate::options::{ObservedInScenario, Repeat};

/// Rewrites the literals that failed, and gives each file's new text to `save`. The run took them as holding, so each
/// that must stay fails `report` now.
pub fn update(
    noted: &[ObservedInScenario],
    secrets: &Secrets,
    repeat: &Repeat,
    report: &mut Report,
    save: impl Fn(&Source, &str) -> Result<(), String>,
) {
    let mut files: BTreeMap<&str, BTreeMap<usize, Vec<&ObservedInScenario>>> = BTreeMap::new();
    for one in noted {
        let place = &one.observed.place;
        files.entry(&place.source.name).or_default().entry(place.range.start).or_default().push(one);
    }
    // A value that was not seen in every revision may be right in only some.
    let unfinished = (!report.incomplete.is_empty()).then(|| "nothing is updated from an incomplete run".to_owned());
    let mut refused = Vec::new();
    for literals in files.into_values() {
        let mut wanted = Vec::new();
        for times in literals.into_values().filter(|times| times.iter().any(|one| !one.observed.holds)) {
            match unfinished.clone().or_else(|| objection(&times, secrets)) {
                Some(why) => refused.push((times, why)),
                None => wanted.push(times),
            }
        }
        let Some(source) = wanted.first().map(|times| times[0].observed.place.source.clone()) else { continue };
        let changes = wanted.iter().map(|times| &times[0].observed);
        let changes: Vec<_> =
            changes.map(|seen| Change { range: seen.place.range.clone(), value: &seen.found }).collect();
        let (text, outcomes) = rewrite(&source, &changes);
        let saved = if text == source.text { Ok(()) } else { save(&source, &text) };
        let mut lines = Vec::new();
        for (times, outcome) in wanted.into_iter().zip(outcomes) {
            match outcome.map_err(str::to_owned).and(saved.clone()) {
                Ok(()) => lines.push(times[0].observed.place.line().to_string()),
                Err(why) => refused.push((times, why)),
            }
        }
        if !lines.is_empty() {
            let values = counted(lines.len(), "value");
            lines.dedup();
            report.remarks.push(format!("updated {values} in {}:{}", source.name, json::clip(&lines.join(", "), 200)));
        }
    }
    fail(&refused, repeat, report);
    report.redact(secrets);
}

/// Why the value that a literal met cannot take its place.
fn objection(times: &[&ObservedInScenario], secrets: &Secrets) -> Option<String> {
    let first = times[0];
    let text = first.observed.found.to_string();
    if secrets.mask(&text) != text {
        return Some("the value holds a secret; match it with a variable or an operator".to_owned());
    }
    let other = times.iter().find(|one| !json::equal(&one.observed.found, &first.observed.found))?;
    let describe = |one: &ObservedInScenario| format!("{} in {}", json::brief(Some(&one.observed.found)), one.revision);
    let (first, other) = (describe(first), describe(other));
    Some(format!(
        "the value is not always the same ({first}, {other}); use an operator, or a step for each with `when`"
    ))
}

fn fail(refused: &[(Vec<&ObservedInScenario>, String)], repeat: &Repeat, report: &mut Report) {
    let mut failed = HashMap::new();
    for (times, why) in refused {
        let mut failing: Vec<_> = times.iter().filter(|one| !one.observed.holds).collect();
        failing.dedup_by_key(|one| one.revision);
        for ObservedInScenario { observed, scenario, revision, transport } in failing {
            let message = format!("{}: found {}", observed.path, json::brief(Some(&observed.found)));
            failed.insert((scenario, *revision), format!("{}: {message}", observed.place));
            report.findings.push(Finding {
                headline: "an expectation failed, and was not updated".to_owned(),
                help: Some(why.clone()),
                scenario: Some(scenario.clone()),
                again: Some(repeat.command(Some(scenario), *revision)),
                location: Some((&observed.place).into()),
                ..Finding::new(Finding::EXPECTATION, Role::Server, *revision, *transport, message)
            });
        }
    }
    for result in &mut report.scenarios {
        if let Some(reason) = failed.get(&(&result.name, result.revision)) {
            (result.status, result.reason) = (ScenarioStatus::Failed, Some(reason.clone()));
            result.broken.push(Finding::EXPECTATION.to_owned());
        }
    }
}
