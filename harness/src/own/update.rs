//! `--update`: decides which of the literals that failed may be rewritten, and reports the others as failures.
//!
//! The run before this has let every literal pass, and has noted the value that each one met.

use std::collections::{BTreeMap, HashMap};

use mcp_proctor_reports::text::counted;
use mcp_proctor_reports::{Finding, Report, ScenarioStatus, Secrets};
use mcp_proctor_scenarios::language::{ObservedValue, Source};
use mcp_proctor_scenarios::{Role, json};

use super::rewrite::{Change, rewrite};
use crate::Error;
use crate::options::{ObservedInScenario, Repeat};

/// One literal of a file, as every value that it met: one for each revision, and for each round of a loop.
#[derive(Default)]
struct Literal<'a>(Vec<&'a ObservedInScenario>);

/// A literal that failed and stays as it is.
struct Refused<'a> {
    literal: Literal<'a>,
    why: String,
}

/// Rewrites the literals that failed, and gives each file's new text to `save`. Those that must stay fail `report`.
pub fn update(
    observed: &[ObservedInScenario],
    secrets: &Secrets,
    repeat: &Repeat,
    report: &mut Report,
    save: impl Fn(&Source, &str) -> Result<(), Error>,
) {
    let mut files: BTreeMap<&str, BTreeMap<usize, Literal<'_>>> = BTreeMap::new();
    for one in observed {
        let place = &one.observed.place;
        files.entry(&place.source.name).or_default().entry(place.range.start).or_default().0.push(one);
    }
    let secrets = secrets.without_words();
    let mut refused = Vec::new();
    for literals in files.into_values() {
        let mut to_rewrite = Vec::new();
        for literal in literals.into_values().filter(Literal::failed) {
            match literal.why_it_must_stay(report, &secrets) {
                Some(why) => refused.push(Refused { literal, why }),
                None => to_rewrite.push(literal),
            }
        }
        report.remarks.extend(update_file(to_rewrite, &save, &mut refused));
    }
    report_refused(&refused, repeat, report);
}

impl Literal<'_> {
    fn first(&self) -> &ObservedValue {
        &self.0[0].observed
    }

    fn failed(&self) -> bool {
        self.0.iter().any(|one| !one.observed.holds)
    }

    fn why_it_must_stay(&self, report: &Report, secrets: &Secrets) -> Option<String> {
        // A value that was not seen in every revision may be right in only some.
        if !report.incomplete.is_empty() {
            return Some("nothing is updated from an incomplete run".to_owned());
        }
        if secrets.is_in(&self.first().found.to_string()) {
            return Some("the value holds a secret; match it with a variable or an operator".to_owned());
        }
        let different = self.0.iter().find(|one| !json::equal(&one.observed.found, &self.first().found))?;
        let describe =
            |one: &ObservedInScenario| format!("{} in {}", json::brief(Some(&one.observed.found)), one.revision);
        Some(format!(
            "the value is not always the same ({}, {}); use an operator, or a step for each with `when`",
            describe(self.0[0]),
            describe(different)
        ))
    }
}

/// Rewrites literals that are all in one file. Returns a remark that lists the changed lines, if there are any.
fn update_file<'a>(
    literals: Vec<Literal<'a>>,
    save: impl Fn(&Source, &str) -> Result<(), Error>,
    refused: &mut Vec<Refused<'a>>,
) -> Option<String> {
    let source = literals.first()?.first().place.source.clone();
    let changes: Vec<_> = literals
        .iter()
        .map(|literal| Change { range: literal.first().place.range.clone(), value: &literal.first().found })
        .collect();
    let (text, outcomes) = rewrite(&source, &changes);
    let saved = if text == source.text { Ok(()) } else { save(&source, &text) };
    let mut lines = Vec::new();
    for (literal, outcome) in literals.into_iter().zip(outcomes) {
        match (outcome, &saved) {
            (Ok(()), Ok(())) => lines.push(literal.first().place.line().to_string()),
            (Err(obstacle), _) => refused.push(Refused { literal, why: format!("{obstacle}; edit it by hand") }),
            (_, Err(error)) => refused.push(Refused { literal, why: error.to_string() }),
        }
    }
    if lines.is_empty() {
        return None;
    }
    let values = counted(lines.len(), "value");
    lines.dedup();
    Some(format!("updated {values} in {}:{}", source.name, json::clip(&lines.join(", "), 200)))
}

/// Adds a finding for each literal that stays, and fails its scenario.
fn report_refused(refused: &[Refused<'_>], repeat: &Repeat, report: &mut Report) {
    let mut reasons = HashMap::new();
    for Refused { literal, why } in refused {
        let mut failing: Vec<_> = literal.0.iter().filter(|one| !one.observed.holds).collect();
        failing.dedup_by_key(|one| one.revision);
        for ObservedInScenario { observed, scenario, revision, transport } in failing {
            let message = format!("{}: found {}", observed.path, json::brief(Some(&observed.found)));
            reasons.insert((scenario, *revision), format!("{}: {message}", observed.place));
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
        if let Some(reason) = reasons.get(&(&result.name, result.revision)) {
            result.status = ScenarioStatus::Failed;
            result.reason = Some(reason.clone());
            result.broken.push(Finding::EXPECTATION.to_owned());
        }
    }
}
