//! A call that is marked as having no effect, and has one: a read-only tool, or an idempotent one that is repeated.
//!
//! The same read is made twice before the call and twice after it. What differs within a pair, such as a clock or a counter
//! of calls, is not held against the call.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::clip;
use regex::Regex;
use serde_json::Value;

use super::{Mended, Violation};
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::{Ending, Played};
use crate::tools::words;

/// Names of what keeps a record of calls, and so changes with any.
const RECORDS: &str = "history log audit event activity metric usage telemetry recent";
/// Names of clocks and counters.
const COUNTERS: &str = "view viewed hit miss access accessed call request visit seq sequence uptime elapsed version revision rev etag cache \
    cached timestamp updated modified touched seen last operation op lookup query searche search read_count";

pub fn find(played: &[Played], operations: &[Operation]) -> Vec<Violation> {
    let mut found = Vec::new();
    for (position, first) in played.iter().enumerate() {
        let observer = &operations[first.step.operation];
        if !observer.reads() || !first.has_succeeded() || observer.is_named(RECORDS) {
            continue;
        }
        let repeats = (position..played.len()).filter(|other| played[*other].step.is_same_call_as(&first.step));
        let Ok(readings) = <[usize; 4]>::try_from(repeats.take(4).collect::<Vec<_>>()) else { continue };
        if readings.iter().all(|reading| matches!(played[*reading].ending, Ending::Succeeded | Ending::Refused(_))) {
            found.extend(judge(played, operations, readings));
        }
    }
    found
}

fn judge(played: &[Played], operations: &[Operation], readings: [usize; 4]) -> Option<Violation> {
    let [first, second, third, fourth] = readings;
    let is_in_control = |one: &Played| played[first..second].iter().any(|other| other.step.is_same_call_as(&one.step));
    let only_reads = |steps: &[Played]| steps.iter().all(|one| operations[one.step.operation].reads());
    if !only_reads(&played[first..second]) || !only_reads(&played[third..fourth]) {
        return None;
    }
    let suspects: Vec<usize> = (second + 1..third).filter(|position| !is_in_control(&played[*position])).collect();
    let mut steps: Vec<_> = readings.iter().map(|reading| played[*reading].step.id).collect();
    let all_facts = || readings.map(|reading| facts(&played[reading]));
    let (suspect, change) = match suspects[..] {
        // A read that changes what it reads itself: the first differs from all that follow.
        [] if fourth == first + 3 && operations[played[first].step.operation].is_marked_read_only() => {
            let [first_facts, later @ ..] = &all_facts();
            let has_settled = later.iter().all(|facts| *facts == later[0]);
            (&played[first], change([first_facts, first_facts], [&later[0], &later[0]]).filter(|_| has_settled)?)
        }
        [position] => {
            let suspect = &played[position];
            let operation = &operations[suspect.step.operation];
            if !operation.is_marked_read_only() {
                let last_write = played[..first].iter().rfind(|one| !operations[one.step.operation].reads())?;
                let is_repeat = last_write.step.is_same_call_as(&suspect.step) && last_write.has_succeeded();
                (operation.is_marked_idempotent() && is_repeat).then(|| steps.push(last_write.step.id))?;
            }
            let [one, two, three, four] = &all_facts();
            (suspect, change([one, two], [three, four])?)
        }
        _ => return None,
    };
    steps.push(suspect.step.id);
    let operation = &operations[suspect.step.operation];
    let (requirement, when) = if operation.is_marked_read_only() {
        (ids::BUGS_NOT_READ_ONLY, "after")
    } else {
        (ids::BUGS_NOT_IDEMPOTENT, "after a second, equal call of")
    };
    let observer = &operations[played[first].step.operation].name;
    // A reading that has a clock in it is never as before, and then only the one fact can be asked for.
    let earlier = if suspects.is_empty() { &played[first] } else { &played[second] };
    let whole = |one: &Played| (one.content.data.clone(), one.content.prose.clone());
    let is_steady = whole(&played[third]) == whole(&played[fourth]);
    let (words, offending, mended) = match change {
        Change::Gained(fact) => {
            (format!("gives {}, which it did not before", fact.describe()), fact.text.clone(), Mended::Lacks(fact.text))
        }
        Change::Lost(fact) => (format!("no longer gives {}", fact.describe()), String::new(), Mended::Has(fact.text)),
    };
    let mended = if is_steady { Mended::AsBefore { earlier: earlier.step.id } } else { mended };
    let message = format!("{when} `{}`, `{observer}` {words}", operation.name);
    Some(Violation {
        requirement,
        operation: suspect.step.operation,
        message,
        steps,
        shown_by: played[third].step.id,
        offending,
        mended,
    })
}

/// One value of a result, or one line of its prose.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Fact {
    path: String,
    text: String,
}

impl Fact {
    fn describe(&self) -> String {
        let text = clip(&self.text, 80);
        if self.path.starts_with('/') { format!("`{text}` at {}", self.path) } else { format!("`{text}`") }
    }
}

enum Change {
    Gained(Fact),
    Lost(Fact),
}

fn change(before: [&BTreeSet<Fact>; 2], after: [&BTreeSet<Fact>; 2]) -> Option<Change> {
    let only_in = |these: [&BTreeSet<Fact>; 2], others: [&BTreeSet<Fact>; 2]| {
        these[0].intersection(these[1]).find(|fact| others.iter().all(|other| !other.contains(fact))).cloned()
    };
    only_in(after, before).map(Change::Gained).or_else(|| only_in(before, after).map(Change::Lost))
}

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d:\d\d:\d\d|\b1\d{9}(\d{3}|\.\d+)?\b|\d ?(ms|s|seconds?)\b|(?i)\bago\b")
        .expect("the expression is valid")
});

fn is_volatile(name: &str) -> bool {
    let name = words::stems(name);
    let counts_reads = words::any_in(&name, "read open fetch") && words::any_in(&name, "count time");
    words::any_in(&name, COUNTERS) || words::any_in(&name, RECORDS) || counts_reads
}

fn facts(played: &Played) -> BTreeSet<Fact> {
    let mut facts = BTreeSet::new();
    for data in &played.content.data {
        add_facts(&mut facts, data, String::new());
    }
    for (number, line) in played.content.prose.iter().flat_map(|text| text.lines()).enumerate() {
        // A line may have a clock beside a real value, so each of its parts stands alone.
        for part in line.split([',', ';', '|', '(', '·']).map(str::trim) {
            let has_counter = part.contains(|c: char| c.is_ascii_digit()) && is_volatile(part);
            if !part.is_empty() && !has_counter && !CLOCK.is_match(part) {
                facts.insert(Fact { path: format!("line {number}"), text: part.to_owned() });
            }
        }
    }
    facts
}

fn add_facts(facts: &mut BTreeSet<Fact>, value: &Value, path: String) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add_facts(facts, item, format!("{path}/{index}"));
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter().filter(|(name, _)| !is_volatile(name)) {
                add_facts(facts, member, format!("{path}/{name}"));
            }
        }
        scalar => {
            let text = mcp_proctor_scenarios::json::text(scalar);
            if !CLOCK.is_match(&text) {
                facts.insert(Fact { path, text });
            }
        }
    }
}
