//! Two overlapping calls of one tool that mix up or lose each other's data. The control is the same tool, called in turn.

use std::collections::BTreeSet;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json;

use super::{Mended, Violation};
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Played;

pub fn find(played: &[Played], operations: &[Operation]) -> Vec<Violation> {
    let mut found = Vec::new();
    for (position, steps) in played.windows(4).enumerate() {
        let [first, second, one, other] = steps else { continue };
        let is_one_tool = steps.iter().all(|step| step.step.operation == one.step.operation && step.has_succeeded());
        if !one.step.overlaps_next || first.step.overlaps_next || second.step.overlaps_next || !is_one_tool {
            continue;
        }
        let later = &played[position + 4..];
        let problem = crossed(first, one, second, other).or_else(|| crossed(second, other, first, one));
        let problem = problem.or_else(|| same_id(steps)).or_else(|| lost_write(steps, later, operations));
        if let Some(Problem { words, shown_by, also, offending, mended }) = problem {
            found.push(Violation {
                requirement: ids::BUGS_CALLS_INTERFERE,
                operation: one.step.operation,
                message: format!(
                    "of two overlapping calls of `{}`, {words}; in turn they work",
                    operations[one.step.operation].name
                ),
                steps: steps.iter().chain([shown_by]).chain(also).map(|played| played.step.id).collect(),
                shown_by: shown_by.step.id,
                offending,
                mended,
            });
        }
    }
    found
}

struct Problem<'a> {
    words: String,
    shown_by: &'a Played,
    /// A further control.
    also: Option<&'a Played>,
    offending: String,
    mended: Mended,
}

/// `call` shows the other's data in place of its own. Each control is the same call, or the same with other markers.
fn crossed<'a>(control: &Played, call: &'a Played, others_control: &Played, other: &Played) -> Option<Problem<'a>> {
    let expected = |control: &Played, call: &Played| -> BTreeSet<String> {
        if control.step.is_same_call_as(&call.step) {
            return control.markers();
        }
        let shown = control.markers();
        let echoed =
            control.step.markers().into_iter().zip(call.step.markers()).filter(|(sent, _)| shown.contains(sent));
        echoed.map(|(_, own)| own).collect()
    };
    let (own, others, shown) = (expected(control, call), expected(others_control, other), call.markers());
    let foreign =
        others.difference(&own).find(|marker| shown.contains(*marker) && !call.step.markers().contains(*marker))?;
    own.difference(&others).any(|marker| !shown.contains(marker)).then(|| Problem {
        words: "one got the other's data".to_owned(),
        shown_by: call,
        also: None,
        offending: foreign.clone(),
        mended: Mended::Lacks(foreign.clone()),
    })
}

/// Two new things got one id.
fn same_id(steps: &[Played]) -> Option<Problem<'_>> {
    let [first, second, one, other] = steps else { return None };
    if one.step.is_same_call_as(&other.step) {
        return None;
    }
    let ids = one.content.values.iter().filter(|observed| observed.label.to_lowercase().ends_with("id"));
    let mut new_ids = ids.filter(|observed| {
        let before = [first, second].map(|control| control.value_at(&observed.locator));
        before[0] != before[1] && !before.contains(&Some(&observed.value)) && !before.contains(&None)
    });
    let shared = new_ids.find(|observed| other.value_at(&observed.locator) == Some(&observed.value))?;
    let id = json::text(&shared.value);
    let is_given = one.sent.iter().any(|sent| json::text(&sent.value) == id);
    (!is_given).then(|| Problem {
        words: format!("both got the id `{id}`"),
        shown_by: other,
        also: None,
        offending: id.clone(),
        mended: Mended::Lacks(id),
    })
}

/// A read shows what the calls before and after the pair have written, and what only one of the pair has.
fn lost_write<'a>(steps: &'a [Played], later: &'a [Played], operations: &[Operation]) -> Option<Problem<'a>> {
    let [first, second, one, other] = steps else { return None };
    let (last, reads) = later.split_first().filter(|(last, _)| last.step.operation == one.step.operation)?;
    for read in reads.iter().take_while(|read| operations[read.step.operation].reads()) {
        let shown = read.markers();
        let own = |call: &Played| -> Vec<String> {
            let is_shared =
                |marker: &String| [first, second, one, other].iter().all(|step| step.step.markers().contains(marker));
            call.step.markers().into_iter().filter(|marker| !is_shared(marker)).collect()
        };
        let is_shown = |call: &Played| own(call).iter().any(|marker| shown.contains(marker));
        if [first, second, last].into_iter().all(is_shown) && is_shown(one) != is_shown(other) {
            let position = own(first).iter().position(|marker| shown.contains(marker))?;
            let lost = own(if is_shown(one) { other } else { one }).into_iter().nth(position)?;
            let words = format!("what one wrote is missing from `{}`", operations[read.step.operation].name);
            return Some(Problem {
                words,
                shown_by: read,
                also: Some(last),
                offending: String::new(),
                mended: Mended::Has(lost),
            });
        }
    }
    None
}
