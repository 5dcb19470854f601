//! A call that is marked as having no effect, and has one: a read-only tool, or an idempotent one that is repeated.
//!
//! The same read is made twice before the call and twice after it. What differs within a pair, such as a clock or a counter
//! of calls, is not held against the call.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::catalogue::ids;

use mcp_proctor_scenarios::wire::Listing;

use super::facts::{Fact, RECORDS, facts, facts_with_records};
use super::{Mended, Violation, ids_of, is_overlapped};
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Played;

/// How often a read that has differed from itself is repeated.
pub const READINGS_IN_A_ROW: usize = 8;

/// For each read, the places in its result that have changed with no call in between, such as those of a clock or a die.
#[derive(Default)]
pub struct RestlessPlaces(HashMap<usize, HashSet<(String, String)>>);

impl RestlessPlaces {
    /// A read that changes what it reads does so the first time, so only the second and third of a row are compared.
    fn learn(&mut self, played: &[Played]) {
        for row in played.windows(3) {
            if are_equal_successes(row) {
                let [first, second, third] = [&row[0], &row[1], &row[2]].map(facts);
                // A read that turns its list round gives the same every other time.
                if first == third {
                    continue;
                }
                let places = second.symmetric_difference(&third).map(Fact::place);
                self.0.entry(row[0].step.operation).or_default().extend(places);
            }
        }
    }

    fn has(&self, read: &Played, fact: &Fact) -> bool {
        self.0.get(&read.step.operation).is_some_and(|places| places.contains(&fact.place()))
    }
}

pub fn find(played: &[Played], operations: &[Operation], restless: &mut RestlessPlaces) -> Vec<Violation> {
    restless.learn(played);
    let mut found = Vec::new();
    for (position, first) in played.iter().enumerate() {
        let observer = &operations[first.step.operation];
        let may_consume = observer.listing == Listing::Tools && !observer.is_marked_read_only();
        if may_consume || !first.has_succeeded() || observer.is_named(RECORDS) {
            continue;
        }
        let repeats = (position..played.len()).filter(|other| played[*other].step.is_same_call_as(&first.step));
        let Ok(readings) = <[usize; 4]>::try_from(repeats.take(4).collect::<Vec<_>>()) else { continue };
        let is_usable = |reading: &usize| {
            (played[*reading].has_succeeded() || played[*reading].was_refused()) && !is_overlapped(played, *reading)
        };
        if readings.iter().all(is_usable) {
            found.extend(judge(played, operations, readings, restless));
        }
    }
    found.extend(played.windows(3).filter_map(|calls| growing_reply(calls, operations)));
    found.extend(played.windows(READINGS_IN_A_ROW).filter_map(|calls| alternating_order(calls, operations)));
    found
}

/// A read that turns its stored list round gives two orders in turn. A random order would seldom do so for this long.
fn alternating_order(calls: &[Played], operations: &[Operation]) -> Option<Violation> {
    let [first, second, ..] = calls else { return None };
    let operation = &operations[first.step.operation];
    if !operation.is_marked_read_only() || !are_equal_successes(calls) {
        return None;
    }
    let readings: Vec<BTreeSet<Fact>> = calls.iter().map(facts_with_records).collect();
    let moved = readings[1].difference(&readings[0]).next()?;
    let texts = |facts: &BTreeSet<Fact>| facts.iter().map(|fact| fact.text.clone()).collect::<BTreeSet<_>>();
    let is_alternating = readings.iter().zip(&readings[2..]).all(|(one, next_but_one)| one == next_but_one);
    (is_alternating && texts(&readings[0]) == texts(&readings[1])).then(|| Violation {
        requirement: ids::BUGS_NOT_READ_ONLY,
        operation: first.step.operation,
        message: format!("each call of `{}` changes the order in which the next gives its items", operation.name),
        steps: ids_of([first, second]),
        controls: ids_of(&calls[2..]),
        shown_by: second.step.id,
        offending: moved.text.clone(),
        mended: Mended::AsBefore { earlier: first.step.id },
    })
}

/// Whether these are the same call, made in turn, and each time with success.
fn are_equal_successes(calls: &[Played]) -> bool {
    calls
        .iter()
        .all(|call| call.has_succeeded() && !call.step.overlaps_next && call.step.is_same_call_as(&calls[0].step))
}

/// Each of three equal calls of an idempotent tool shows once more what it was given.
fn growing_reply(calls: &[Played], operations: &[Operation]) -> Option<Violation> {
    let [first, second, _] = calls else { return None };
    let operation = &operations[first.step.operation];
    if !operation.is_marked_idempotent() || !are_equal_successes(calls) {
        return None;
    }
    let marker = first.step.markers().into_iter().find(|marker| {
        let count = |call: &Played| facts(call).iter().map(|fact| fact.text.matches(marker).count()).sum::<usize>();
        calls.iter().map(count).is_sorted_by(|fewer, more| fewer < more)
    })?;
    Some(Violation {
        requirement: ids::BUGS_NOT_IDEMPOTENT,
        operation: first.step.operation,
        message: format!("with each equal call, `{}` gives `{marker}` once more", operation.name),
        steps: ids_of([first, second]),
        controls: ids_of(&calls[2..]),
        shown_by: second.step.id,
        mended: Mended::no_more_than(&marker, first, &marker),
        offending: marker,
    })
}

fn judge(
    played: &[Played],
    operations: &[Operation],
    readings: [usize; 4],
    restless: &RestlessPlaces,
) -> Option<Violation> {
    let [first, second, third, fourth] = readings;
    let is_in_control = |one: &Played| played[first..second].iter().any(|other| other.step.is_same_call_as(&one.step));
    let only_reads = |steps: &[Played]| steps.iter().all(|one| operations[one.step.operation].reads());
    if !only_reads(&played[first..second]) || !only_reads(&played[third..fourth]) {
        return None;
    }
    let suspects: Vec<&Played> = played[second + 1..third].iter().filter(|one| !is_in_control(one)).collect();
    let [first, second, third, fourth] = readings.map(|reading| &played[reading]);
    // A server that limits its callers' rate refuses every read for a while.
    if third.was_refused() && suspects.iter().any(|suspect| !suspect.has_succeeded()) {
        return None;
    }
    let observer = &operations[first.step.operation];
    let all_facts = || [first, second, third, fourth].map(facts);
    let is_restless = |fact: &Fact| restless.has(first, fact);
    match suspects[..] {
        // A read that changes what it reads itself: the first differs from all that follow.
        [] if readings[3] == readings[0] + 3 && observer.is_marked_read_only() && fourth.has_succeeded() => {
            let [before, later @ ..] = &all_facts();
            let has_settled = later.iter().all(|facts| *facts == later[0]);
            let change = change([before, before], [&later[0], &later[0]], &is_restless).filter(|_| has_settled)?;
            Some(Effect { suspect: first, before: first, after: [second, third], change }.report(
                operations,
                &[fourth],
                None,
            ))
        }
        [suspect] => {
            let operation = &operations[suspect.step.operation];
            let last_write = played[..readings[0]].iter().rfind(|one| !operations[one.step.operation].reads());
            let repeated =
                last_write.filter(|write| write.step.is_same_call_as(&suspect.step) && write.has_succeeded());
            if !(operation.is_marked_read_only() || (operation.is_marked_idempotent() && repeated.is_some())) {
                return None;
            }
            let [one, two, three, four] = &match repeated {
                Some(_) if promises_no_record(operation) => [first, second, third, fourth].map(facts_with_records),
                _ => all_facts(),
            };
            let effect = Effect {
                suspect,
                before: second,
                after: [third, fourth],
                change: change([one, two], [three, four], &is_restless)?,
            };
            Some(effect.report(operations, &[first], repeated))
        }
        _ => None,
    }
}

/// A tool may well note each call in a history, unless it says that a repeat changes nothing.
fn promises_no_record(operation: &Operation) -> bool {
    ["changes nothing", "no effect", "no-op", "does nothing"]
        .iter()
        .any(|words| operation.description().contains(words))
}

struct Effect<'a> {
    suspect: &'a Played,
    before: &'a Played,
    after: [&'a Played; 2],
    change: Change,
}

impl Effect<'_> {
    /// `repeated` is the first call of an idempotent tool.
    fn report(self, operations: &[Operation], controls: &[&Played], repeated: Option<&Played>) -> Violation {
        let Effect { suspect, before, after: [after, again], change } = self;
        let (requirement, when) = match repeated {
            None => (ids::BUGS_NOT_READ_ONLY, "after"),
            Some(_) => (ids::BUGS_NOT_IDEMPOTENT, "after a second, equal call of"),
        };
        let (words, offending, mended) = match change {
            Change::Gained(fact) => (
                format!("gives {}, which it did not before", fact.describe()),
                fact.text.clone(),
                Mended::Lacks(fact.text),
            ),
            Change::Lost(fact) => {
                (format!("no longer gives {}", fact.describe()), String::new(), Mended::Has(fact.text))
            }
        };
        let [name, observer] = [suspect, before].map(|one| &operations[one.step.operation].name);
        // A reading that has a clock in it is never as before, and then only the one fact can be asked for.
        let is_steady = after.text() == again.text();
        Violation {
            requirement,
            operation: suspect.step.operation,
            message: format!("{when} `{name}`, `{observer}` {words}"),
            steps: ids_of([before, suspect, after].into_iter().chain(repeated)),
            controls: ids_of(controls.iter().copied().chain([again])),
            shown_by: after.step.id,
            offending,
            mended: if is_steady { Mended::AsBefore { earlier: before.step.id } } else { mended },
        }
    }
}

enum Change {
    Gained(Fact),
    Lost(Fact),
}

fn change(
    before: [&BTreeSet<Fact>; 2],
    after: [&BTreeSet<Fact>; 2],
    is_restless: &dyn Fn(&Fact) -> bool,
) -> Option<Change> {
    // A result that grows by itself cannot tell what made it grow.
    let paths = |facts: &BTreeSet<Fact>| facts.iter().map(|fact| fact.path.clone()).collect::<BTreeSet<_>>();
    if [before, after].iter().any(|[one, other]| paths(one) != paths(other)) {
        return None;
    }
    let differing = [before, after].into_iter().flat_map(|[one, other]| one.symmetric_difference(other));
    let restless: BTreeSet<_> = differing.map(Fact::place).collect();
    let only_in = |these: [&BTreeSet<Fact>; 2], others: [&BTreeSet<Fact>; 2]| {
        let mut lasting =
            these[0].intersection(these[1]).filter(|fact| !restless.contains(&fact.place()) && !is_restless(fact));
        lasting.find(|fact| others.iter().all(|other| !other.contains(fact))).cloned()
    };
    only_in(after, before).map(Change::Gained).or_else(|| only_in(before, after).map(Change::Lost))
}
