//! What shows a bug in a sequence of calls, and the finding that says so.

use mcp_proctor_reports::{Finding, Line};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::clip;
use serde_json::Value;

use super::caller::Caller;
use super::operation::Operation;
use super::properties::{self, Habits, Mended, Violation};
use super::step::{Ending, Played, StepId};
use crate::judge::Spot;

/// How many calls before the offending one a finding shows.
const MAX_SHOWN_CALLS: usize = 10;
const MAX_LINE_CHARS: usize = 300;

/// Two symptoms with the same key are taken for one bug.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BugKey {
    requirement: String,
    signature: Option<String>,
}

impl BugKey {
    pub fn of(finding: &Finding) -> BugKey {
        BugKey { requirement: finding.requirement.clone(), signature: finding.signature.clone() }
    }

    /// If this is about a deleted thing that is still there: the same, with `deleter` at fault.
    pub fn as_leftover_of(&self, deleter: &Operation) -> Option<BugKey> {
        let same = BugKey { signature: Some(deleter.name.clone()), ..self.clone() };
        (self.requirement == ids::BUGS_DELETED_STILL_THERE).then_some(same)
    }
}

pub struct Symptom {
    pub finding: Finding,
    pub operation: usize,
    /// The steps without which it cannot show, apart from those that only make values.
    pub steps: Vec<StepId>,
    /// Further steps, which only rule out other explanations. The finding leaves them out.
    pub controls: Vec<StepId>,
    pub shown_by: StepId,
    /// For a bug that shows no error.
    pub mended: Option<Mended>,
}

impl Symptom {
    pub fn key(&self) -> BugKey {
        BugKey::of(&self.finding)
    }

    /// Whether one sighting is proof. A hang, or a pattern with no error in it, may be chance.
    pub fn speaks_for_itself(&self) -> bool {
        self.mended.is_none() && self.finding.requirement != ids::BUGS_CALL_HANGS
    }
}

/// Every symptom in the steps from `first` on.
pub fn all_since(caller: &Caller<'_>, first: StepId, habits: &mut Habits) -> Vec<Symptom> {
    let played = caller.since(first);
    let mut symptoms = Vec::new();
    for one in played {
        for finding in &one.findings {
            let (operation, id) = (one.step.operation, one.step.id);
            let partners = played.iter().filter(|other| {
                other.step.overlaps_next && other.step.id.0 + 1 == id.0
                    || one.step.overlaps_next && other.step.id.0 == id.0 + 1
            });
            let steps = partners.map(|other| other.step.id).chain([id]).collect();
            let (finding, controls) = (finding.clone(), Vec::new());
            symptoms.push(Symptom { finding, operation, steps, controls, shown_by: id, mended: None });
        }
    }
    for violation in properties::violations(played, caller.operations(), habits) {
        let name = caller.operations()[violation.operation].name.clone();
        let mut finding = caller.finding(violation.requirement, name, violation.message);
        if let Some(call) =
            played.iter().find(|one| one.step.id == violation.shown_by).and_then(|one| one.call.as_ref())
        {
            let spot = match call.reply() {
                Some(reply) if violation.offending.is_empty() => Spot::Below(reply.0, "/result"),
                _ => Spot::Text(&violation.offending),
            };
            finding.evidence = call.traffic().marked(Role::Server, &spot).lines;
        }
        let Violation { operation, steps, controls, shown_by, mended, .. } = violation;
        symptoms.push(Symptom { finding, operation, steps, controls, shown_by, mended: Some(mended) });
    }
    symptoms
}

/// The symptom's finding, with the calls that led to it as its evidence.
pub fn finding_with_calls(symptom: &Symptom, played: &[&Played], operations: &[Operation]) -> Finding {
    let position = played.iter().position(|one| one.step.id == symptom.shown_by).unwrap_or_default();
    let mut lines = Vec::new();
    let left_out = position.saturating_sub(MAX_SHOWN_CALLS);
    if left_out > 0 {
        lines.push(Line::new(Role::Client, format!("({left_out} earlier calls, which --save writes out)")));
    }
    for one in &played[left_out..position] {
        lines.push(Line::new(Role::Client, call_text(one, operations)));
        if !one.step.overlaps_next {
            lines.push(Line::new(Role::Server, reply_text(one)));
        }
    }
    let call = call_text(played[position], operations);
    let offending = symptom.finding.evidence.iter().find(|line| line.mark.is_some() && line.sender == Role::Server);
    lines.push(match offending {
        Some(_) => Line::new(Role::Client, call),
        None => Line::marked(Role::Client, ["", &call, ""]),
    });
    let partner = played.get(position + 1).filter(|_| played[position].step.overlaps_next);
    lines.extend(partner.map(|partner| Line::new(Role::Client, call_text(partner, operations))));
    lines.extend(offending.cloned());
    Finding { evidence: lines, about: operations[symptom.operation].about(), ..symptom.finding.clone() }
}

fn call_text(played: &Played, operations: &[Operation]) -> String {
    let step = &played.step;
    let arguments = if step.arguments.is_null() {
        "(with no `arguments`)".to_owned()
    } else {
        shortened(&step.arguments).to_string()
    };
    let answer = step.answer.as_ref().map(|answer| format!(", and the answer {answer}")).unwrap_or_default();
    let overlap = if step.overlaps_next { ", and without waiting:" } else { "" };
    format!("{} {}{answer}{overlap}", operations[step.operation].name, clip(&arguments, MAX_LINE_CHARS))
}

/// A value with its long texts cut, so that its other members can still be seen.
fn shortened(value: &Value) -> Value {
    const MAX_TEXT_CHARS: usize = 70;
    match value {
        Value::String(text) if text.chars().count() > MAX_TEXT_CHARS => {
            format!("{} ({} characters)", clip(text, MAX_TEXT_CHARS / 2), text.chars().count()).into()
        }
        Value::Array(items) => items.iter().map(shortened).collect(),
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), shortened(member))).collect(),
        other => other.clone(),
    }
}

fn reply_text(played: &Played) -> String {
    let text = match (&played.ending, played.content.data.first()) {
        (Ending::Refused(words), _) => format!("(refused) {words}"),
        (Ending::Succeeded, Some(data)) => shortened(data).to_string(),
        (Ending::Succeeded, None) => played.content.prose.join("\n"),
        _ => played.call.as_ref().map(|call| call.trouble()).unwrap_or_default(),
    };
    clip(&text, MAX_LINE_CHARS)
}
