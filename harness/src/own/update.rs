//! `--update`: which of the literals that failed may be rewritten, and what the report says of the others.

use std::collections::{BTreeMap, HashMap};

use mcp_proctor_reports::text::counted;
use mcp_proctor_reports::{Finding, Report, ScenarioStatus, Secrets};
use mcp_proctor_scenarios::language::Source;
use mcp_proctor_scenarios::{Role, json};

use super::rewrite::{Change, rewrite};
use crate::options::{Noted, Repeat};

/// Rewrites the literals that failed, and gives each file's new text to `save`. The run took them as holding, so each
/// that must stay fails `report` now.
pub fn update(
    noted: &[Noted],
    secrets: &Secrets,
    repeat: &Repeat,
    report: &mut Report,
    save: impl Fn(&Source, &str) -> Result<(), String>,
) {
    let mut files: BTreeMap<&str, BTreeMap<usize, Vec<&Noted>>> = BTreeMap::new();
    for one in noted {
        let place = &one.sighting.place;
        files.entry(&place.source.name).or_default().entry(place.range.start).or_default().push(one);
    }
    // A value that was not seen in every revision may be right in only some.
    let unfinished = (!report.incomplete.is_empty()).then(|| "nothing is updated from an incomplete run".to_owned());
    let mut refused = Vec::new();
    for literals in files.into_values() {
        let mut wanted = Vec::new();
        for times in literals.into_values().filter(|times| times.iter().any(|one| !one.sighting.holds)) {
            match unfinished.clone().or_else(|| objection(&times, secrets)) {
                Some(why) => refused.push((times, why)),
                None => wanted.push(times),
            }
        }
        let Some(source) = wanted.first().map(|times| times[0].sighting.place.source.clone()) else { continue };
        let changes = wanted.iter().map(|times| &times[0].sighting);
        let changes: Vec<_> =
            changes.map(|seen| Change { range: seen.place.range.clone(), value: &seen.found }).collect();
        let (text, outcomes) = rewrite(&source, &changes);
        let saved = if text == source.text { Ok(()) } else { save(&source, &text) };
        let mut lines = Vec::new();
        for (times, outcome) in wanted.into_iter().zip(outcomes) {
            match outcome.map_err(str::to_owned).and(saved.clone()) {
                Ok(()) => lines.push(times[0].sighting.place.line().to_string()),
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
fn objection(times: &[&Noted], secrets: &Secrets) -> Option<String> {
    let first = times[0];
    let text = first.sighting.found.to_string();
    if secrets.mask(&text) != text {
        return Some("the value holds a secret; match it with a variable or an operator".to_owned());
    }
    let other = times.iter().find(|one| !json::equal(&one.sighting.found, &first.sighting.found))?;
    let describe = |one: &Noted| format!("{} in {}", json::brief(Some(&one.sighting.found)), one.revision);
    let (first, other) = (describe(first), describe(other));
    Some(format!(
        "the value is not always the same ({first}, {other}); use an operator, or a step for each with `when`"
    ))
}

fn fail(refused: &[(Vec<&Noted>, String)], repeat: &Repeat, report: &mut Report) {
    let mut failed = HashMap::new();
    for (times, why) in refused {
        let mut failing: Vec<_> = times.iter().filter(|one| !one.sighting.holds).collect();
        failing.dedup_by_key(|one| one.revision);
        for Noted { sighting, scenario, revision, transport } in failing {
            let message = format!("{}: found {}", sighting.path, json::brief(Some(&sighting.found)));
            failed.insert((scenario, *revision), format!("{}: {message}", sighting.place));
            report.findings.push(Finding {
                headline: "an expectation failed, and was not updated".to_owned(),
                help: Some(why.clone()),
                scenario: Some(scenario.clone()),
                again: Some(repeat.command(Some(scenario), *revision)),
                location: Some((&sighting.place).into()),
                ..Finding::new("scenario.expectation", Role::Server, *revision, *transport, message)
            });
        }
    }
    for result in &mut report.scenarios {
        if let Some(reason) = failed.get(&(&result.name, result.revision)) {
            (result.status, result.reason) = (ScenarioStatus::Failed, Some(reason.clone()));
            result.broken.push("scenario.expectation".to_owned());
        }
    }
}
