//! Two overlapping calls that mix up or lose each other's data.
//!
//! The control is the same two calls in turn, once before and once after, in both orders. Reads follow each of the three.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json;
use regex::Regex;

use super::facts::facts;
use super::{Mended, Violation, ids_of};
use crate::server::fuzz::marker;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::replay::with_origins;
use crate::server::fuzz::step::{Ending, Played};

/// Of two such calls on one thing the later wins, and both may reply with what it wrote.
const OVERWRITES: &str = "update edit set rename replace write put save patch modify change upsert move assign";

/// Two calls, and the reads that follow them.
#[derive(Clone, Copy)]
struct Round<'a> {
    calls: [&'a Played; 2],
    reads: &'a [Played],
}

/// In each round, the calls stand in the order of those that overlap.
struct Experiment<'a> {
    first_reads: &'a [Played],
    before: Round<'a>,
    overlapping: Round<'a>,
    after: Round<'a>,
}

struct Problem<'a> {
    words: String,
    shown_by: &'a Played,
    /// What else the finding needs, besides the overlapping calls.
    steps: Vec<&'a Played>,
    controls: Vec<&'a Played>,
    offending: String,
    mended: Mended,
}

pub fn find(played: &[Played], operations: &[Operation]) -> Vec<Violation> {
    let mut found = Vec::new();
    for (position, pair) in played.windows(2).enumerate() {
        if !pair[0].step.overlaps_next || !pair.iter().all(Played::has_succeeded) {
            continue;
        }
        let problem = match Experiment::around(played, position, operations) {
            Some(experiment) => experiment.problem(operations),
            None => done_twice(played, position, operations),
        };
        let Some(Problem { words, shown_by, steps, controls, offending, mended }) = problem else { continue };
        let [one, other] = [&pair[0], &pair[1]].map(|call| &operations[call.step.operation].name);
        let names = if one == other { format!("`{one}`") } else { format!("`{one}` and `{other}`") };
        found.push(Violation {
            requirement: ids::BUGS_CALLS_INTERFERE,
            operation: pair[0].step.operation,
            message: format!("of two overlapping calls of {names}, {words}"),
            steps: ids_of(pair.iter().chain(steps).chain([shown_by])),
            controls: ids_of(controls),
            shown_by: shown_by.step.id,
            offending,
            mended,
        });
    }
    found
}

impl<'a> Experiment<'a> {
    /// The experiment whose overlapping calls begin at `position`, if its controls are there.
    fn around(played: &'a [Played], position: usize, operations: &[Operation]) -> Option<Experiment<'a>> {
        let pair = [&played[position], &played[position + 1]];
        let is_read = |one: &&Played| {
            operations[one.step.operation].reads() && pair.iter().all(|call| call.step.operation != one.step.operation)
        };
        let split_end =
            |steps: &'a [Played]| steps.split_at(steps.len() - steps.iter().rev().take_while(is_read).count());
        let split_start = |steps: &'a [Played]| steps.split_at(steps.iter().take_while(is_read).count());

        let (earlier, reads_before) = split_end(&played[..position]);
        let (earliest, [one_before, other_before]) = earlier.split_last_chunk()?;
        let (reads, later) = split_start(&played[position + 2..]);
        let ([other_after, one_after], latest) = later.split_first_chunk()?;
        let before = Round { calls: [one_before, other_before], reads: reads_before };
        let after = Round { calls: [one_after, other_after], reads: split_start(latest).0 };
        let is_control = |round: &Round<'_>| {
            let mut calls = round.calls.iter().zip(pair);
            calls.all(|(control, call)| {
                control.has_succeeded() && !control.step.overlaps_next && control.step.is_like(&call.step)
            })
        };
        let overlapping = Round { calls: pair, reads };
        (is_control(&before) && is_control(&after)).then(|| Experiment {
            first_reads: split_end(earliest).1,
            before,
            overlapping,
            after,
        })
    }

    fn problem(&self, operations: &[Operation]) -> Option<Problem<'a>> {
        let for_either = |find: &dyn Fn(usize) -> Option<Problem<'a>>| find(0).or_else(|| find(1));
        let only_reads = self.overlapping.calls.iter().all(|call| operations[call.step.operation].reads());
        let mut problem = for_either(&|own| self.crossed_echo(own, operations));
        if only_reads {
            problem = problem.or_else(|| for_either(&|own| self.crossed_read(own)));
        } else {
            problem = problem.or_else(|| self.same_id()).or_else(|| for_either(&|own| self.lost_text(own, operations)));
            problem = problem.or_else(|| self.lost_amount(operations));
        }
        let mut problem = problem?;
        problem.words += "; in turn they work";
        problem.controls.extend(self.before.calls.iter().chain(&self.after.calls));
        Some(problem)
    }

    /// Each marker that is new in one of the overlapping calls, between those in its place in the two controls.
    fn own_markers(&self, own: usize) -> Vec<[String; 3]> {
        let [before, overlapping, after] =
            [self.before, self.overlapping, self.after].map(|it| it.calls[own].step.markers());
        let triples = before.into_iter().zip(overlapping).zip(after).map(|((before, own), after)| [before, own, after]);
        triples.filter(|[before, own, after]| own != before && own != after).collect()
    }

    /// The reply has the text that the other call was given, in the place of its own.
    fn crossed_echo(&self, own: usize, operations: &[Operation]) -> Option<Problem<'a>> {
        let [before, call, after] = [self.before, self.overlapping, self.after].map(|round| round.calls[own]);
        let other = self.overlapping.calls[1 - own];
        let is_on_one_thing = call.step.origins().any(|origin| other.step.origins().any(|it| it == origin));
        let overwrites = |one: &Played| operations[one.step.operation].is_named(OVERWRITES);
        let names_one_thing = call.step.markers().iter().any(|marker| other.step.markers().contains(marker));
        if (is_on_one_thing || names_one_thing || call.step.links.is_empty()) && overwrites(call) && overwrites(other) {
            return None;
        }
        let shown = [before, call, after].map(Played::markers);
        let is_missing =
            |markers: &[String; 3]| [0, 1, 2].map(|it| shown[it].contains(&markers[it])) == [true, false, true];
        let [_, foreign, _] = self.own_markers(1 - own).into_iter().find(|[_, marker, _]| shown[1].contains(marker))?;
        self.own_markers(own).iter().any(is_missing).then(|| Problem::crossed(call, foreign))
    }

    /// A read that gives the same before and after has a fact of the other's in between, or lacks a text of its own.
    fn crossed_read(&self, own: usize) -> Option<Problem<'a>> {
        let [before, call, after] = [self.before, self.overlapping, self.after].map(|round| round.calls[own]);
        if !call.step.is_same_call_as(&before.step) || !call.step.is_same_call_as(&after.step) {
            return None;
        }
        let (expected, shown) = (facts(before), facts(call));
        if expected != facts(after) || expected == shown {
            return None;
        }
        let texts = |one: &Played| facts(one).into_iter().map(|fact| fact.text).collect::<BTreeSet<_>>();
        let (own_texts, others_texts) = (texts(before), texts(self.before.calls[1 - own]));
        let mut foreign =
            shown.into_iter().filter(|it| others_texts.contains(&it.text) && !own_texts.contains(&it.text));
        // A short fact, such as a number, may well be there by chance.
        let problem = match foreign.find(|fact| fact.text.len() >= marker::EXAMPLE.len()) {
            Some(fact) => Problem::crossed(call, fact.text),
            None => {
                let lost = before.markers().difference(&call.markers()).next()?.clone();
                let words = "one lacks what it gives alone".to_owned();
                Problem {
                    words,
                    offending: String::new(),
                    mended: Mended::Has(lost.clone()),
                    ..Problem::crossed(call, lost)
                }
            }
        };
        Some(problem)
    }

    /// Two new things got one id.
    fn same_id(&self) -> Option<Problem<'a>> {
        let [one, other] = self.overlapping.calls;
        let controls = [self.before.calls, self.after.calls].concat();
        let ids = one.content.values.iter().filter(|observed| observed.label.to_lowercase().ends_with("id"));
        let mut shared = ids.filter(|observed| other.value_at(&observed.locator) == Some(&observed.value));
        let shared = shared.find(|observed| {
            let in_controls = controls.iter().filter_map(|control| control.value_at(&observed.locator));
            let distinct: BTreeSet<String> = in_controls.chain([&observed.value]).map(json::text).collect();
            distinct.len() == controls.len() + 1
        })?;
        let id = json::text(&shared.value);
        let is_given = one.sent.iter().chain(&other.sent).any(|sent| json::text(&sent.value) == id);
        // Of a list in the reply, the last item may be the other call's in both.
        let are_both_shown = [0, 1].iter().all(|own| {
            self.own_markers(*own)
                .iter()
                .any(|[_, marker, _]| one.markers().contains(marker) && other.markers().contains(marker))
        });
        (!is_given && !are_both_shown && one.step.operation == other.step.operation).then(|| Problem {
            words: format!("both got the id `{id}`"),
            mended: Mended::DiffersFromPartner(shared.locator.clone()),
            ..Problem::crossed(other, id)
        })
    }

    /// The same read after each of the three rounds.
    fn readings(&self) -> impl Iterator<Item = [&'a Played; 3]> {
        self.overlapping.reads.iter().filter(|read| read.has_succeeded()).filter_map(|read| {
            let same_in =
                |reads: &'a [Played]| reads.iter().find(|it| it.has_succeeded() && it.step.is_same_call_as(&read.step));
            Some([same_in(self.before.reads)?, read, same_in(self.after.reads)?])
        })
    }

    /// A read shows what a call has written in each control, and not what it has written beside the other.
    fn lost_text(&self, own: usize, operations: &[Operation]) -> Option<Problem<'a>> {
        let own_markers = self.own_markers(own);
        self.readings().find_map(|readings| {
            let shown = readings.map(Played::markers);
            let is_lost =
                |markers: &&[String; 3]| [0, 1, 2].map(|it| shown[it].contains(&markers[it])) == [true, false, true];
            let [_, lost, _] = own_markers.iter().find(is_lost)?;
            let [before, read, after] = readings;
            Some(Problem {
                words: format!("what one wrote is missing from `{}`", operations[read.step.operation].name),
                shown_by: read,
                steps: Vec::new(),
                controls: vec![before, after],
                offending: String::new(),
                mended: Mended::Has(lost.clone()),
            })
        })
    }

    /// A number moves by the same amount in each control, and by half of that when the calls overlap.
    fn lost_amount(&self, operations: &[Operation]) -> Option<Problem<'a>> {
        let [one, other] = self.overlapping.calls;
        if !one.step.is_like(&other.step) {
            return None;
        }
        self.readings().find_map(|[before, read, after]| {
            let first = self.first_reads.iter().rfind(|it| it.step.is_same_call_as(&read.step))?;
            let numbers = [first, before, read, after].map(numbers_in);
            let mut places: Vec<&Place> = numbers[2].keys().collect();
            places.sort();
            places.into_iter().find_map(|place| {
                let [start, one, two, three] = [0, 1, 2, 3].map(|it| numbers[it].get(place)?.parse::<f64>().ok());
                let (step, moved) = (one? - start?, two? - one?);
                let is_near = |left: f64, right: f64| (left - right).abs() < step.abs() * 1e-6;
                let (number, name) = (&numbers[2][place], &operations[read.step.operation].name);
                (is_near(three? - two?, step) && is_near(moved * 2.0, step)).then(|| Problem {
                    words: format!(
                        "only one counts: `{name}` gives {number}, where {} was due",
                        rounded(two.unwrap_or_default() + moved)
                    ),
                    shown_by: read,
                    steps: self.before.calls.to_vec(),
                    controls: vec![first, before, after],
                    offending: number.clone(),
                    mended: match &place.label {
                        Label::Before(label) => Mended::LacksNumber { label: label.clone(), number: number.clone() },
                        Label::After(unit) => Mended::Lacks(format!("{number} {unit}")),
                    },
                })
            })
        })
    }
}

impl<'a> Problem<'a> {
    fn crossed(call: &'a Played, foreign: String) -> Problem<'a> {
        Problem {
            words: "one got the other's data".to_owned(),
            shown_by: call,
            steps: Vec::new(),
            controls: Vec::new(),
            offending: foreign.clone(),
            mended: Mended::Lacks(foreign),
        }
    }
}

/// Two equal calls both succeed at once, though in turn the second is refused, on a thing that was made in the same way.
fn done_twice<'a>(played: &'a [Played], position: usize, operations: &[Operation]) -> Option<Problem<'a>> {
    let [one, other, third] = played[position..].first_chunk()?;
    let is_repeated = one.step.is_same_call_as(&other.step) && one.step.is_same_call_as(&third.step);
    if !is_repeated || !third.was_refused() || operations[one.step.operation].deletes() {
        return None;
    }
    let making = |call: &Played| with_origins(played.iter().map(|it| &it.step), [call.step.id]);
    let own = making(one);
    let control = played[..position].windows(2).rfind(|pair| {
        let is_refused_in_turn = pair[0].has_succeeded() && pair[1].was_refused() && !pair[0].step.overlaps_next;
        is_refused_in_turn && pair[0].step.is_same_call_as(&pair[1].step) && {
            let others = making(&pair[0]);
            others.len() == own.len() && others.iter().zip(&own).all(|(other, own)| other.is_like(own))
        }
    })?;
    let Ending::Refused(refusal) = &third.ending else { return None };
    // A thing from a list may differ in any way.
    own.iter().all(|step| !operations[step.operation].reads()).then(|| Problem {
        words: format!("both succeeded; in turn the second is refused: {}", json::clip(refusal, 100)),
        shown_by: other,
        steps: Vec::new(),
        controls: vec![&control[0], &control[1], third],
        offending: String::new(),
        mended: Mended::OneIsRefused(refusal.clone()),
    })
}

/// Where a number stands in a result.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Place {
    path: String,
    label: Label,
}

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Label {
    /// The word before it, or the name of its member.
    Before(String),
    /// What it counts, as in `3 tracks`.
    After(String),
}

fn numbers_in(read: &Played) -> HashMap<Place, String> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?:(?<label>[A-Za-z]+)[^[:word:]]*?|^[^[:word:]]*?)(?<number>-?(?-u:\b)[0-9]+(?:\.[0-9]+)?)(?-u:\b)",
        )
        .expect("the expression is valid")
    });
    static COUNT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^| )(?<number>[0-9]+) (?<unit>[A-Za-z]+)").expect("the expression is valid"));
    let mut numbers = HashMap::default();
    for fact in facts(read) {
        for found in NUMBER.captures_iter(&fact.text) {
            let member = fact.path.rsplit_once('/').map_or("", |(_, name)| name);
            let label = Label::Before(found.name("label").map_or(member, |label| label.as_str()).to_owned());
            numbers.entry(Place { path: fact.path.clone(), label }).or_insert_with(|| found["number"].to_owned());
        }
        for found in COUNT.captures_iter(&fact.text) {
            let label = Label::After(found["unit"].to_owned());
            numbers.entry(Place { path: fact.path.clone(), label }).or_insert_with(|| found["number"].to_owned());
        }
    }
    numbers
}

fn rounded(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}
