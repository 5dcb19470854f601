//! A thing that can still be fetched after it was deleted. It is known by the markers that its making was given, or else
//! by a fetch that gives just what it gave before.

use std::sync::LazyLock;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json;
use regex::Regex;
use serde_json::Value;

use super::facts::{Fact, facts};
use super::{Mended, Violation, ids_of, is_overlapped};
use crate::server::fuzz::extract::{Locator, Observed};
use crate::server::fuzz::marker;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::{Link, Played};
use crate::tools::words;

/// A tool that says one of these may keep what it deletes, or may only pretend to delete.
const KEEPS: &str =
    "soft trash archiv restor recover recycle undo dry deactivat schedul tombstone grace retention retain placeholder";
/// A read that says one of these may show deleted things on purpose.
const SHOWS_DELETED: &str = "trash trashed deleted bin history audit log activity version revision change";
/// Tools that may make another thing with the same text.
const COPIES: &str =
    "copy duplicate clone restore undo import merge fork snapshot backup split commit checkpoint stash publish";
/// Parameters whose values may well outlive the thing that they were given for.
const SHARED: &str = "tag category label group folder author owner user project namespace type";

/// A thing that a deletion has removed, and the steps from its making on.
struct Thing<'a> {
    making: &'a Played,
    deletion: &'a Played,
    /// Where its making has the value that the deletion took. A part has none.
    identifier: Option<&'a Locator>,
    markers: Vec<String>,
    /// The words for its kind.
    nouns: Vec<String>,
}

pub fn find(played: &[Played], operations: &[Operation], soft_deleters: &mut HashSet<usize>) -> Vec<Violation> {
    let mut found = Vec::new();
    for (position, deletion) in played.iter().enumerate() {
        let deleter = &operations[deletion.step.operation];
        if !deletion.has_succeeded() || !deleter.deletes() || may_keep(deleter) || may_have_deleted_nothing(deletion) {
            continue;
        }
        let things = deleted_things(&played[..=position], operations);
        if things.first().is_some_and(|thing| thing.is_only_marked(played, position, operations)) {
            soft_deleters.insert(deletion.step.operation);
        }
        if !soft_deleters.contains(&deletion.step.operation) {
            found.extend(things.iter().find_map(|thing| thing.still_there(played, position, operations)));
        }
    }
    found
}

fn may_keep(deleter: &Operation) -> bool {
    static FOR_GOOD: LazyLock<Regex> = LazyLock::new(|| {
        let words =
            r"(?i)^[^.]*(permanently|for good|forever)|irreversible|(cannot|can.t|not) be (undone|restored|recovered)";
        Regex::new(words).expect("the expression is valid")
    });
    let has_switch = words::any_starts_with(&deleter.parameter_words, "permanent hard force purge soft dry");
    let is_for_good = FOR_GOOD.is_match(deleter.description()) && !has_switch;
    deleter.is_named("clear reset") || (deleter.mentions(KEEPS) && !is_for_good)
}

/// What the last of `played` has deleted: a thing of the episode's own making, and the parts that are said to go with it.
fn deleted_things<'a>(played: &'a [Played], operations: &[Operation]) -> Vec<Thing<'a>> {
    let Some(thing) = played.last().and_then(|deletion| Thing::deleted_by(deletion, played, operations)) else {
        return Vec::new();
    };
    let deletion = thing.deletion;
    let deleter = &operations[deletion.step.operation];
    let mut things = Vec::new();
    let is_made_for_it = |making: &Played| {
        let mut links = making.step.links.iter().filter(|link| thing.is_linked_by(link));
        links.any(|link| words::stems(&link.pointer).iter().any(|word| thing.nouns.contains(word)))
    };
    // A part may have been given to another thing since.
    let is_moved = |making: &Played| {
        let mut writes = played.iter().filter(|one| !operations[one.step.operation].reads());
        writes.any(|write| {
            let operation = &operations[write.step.operation];
            let may_move = operation.is_named("move transfer detach unlink assign unassign")
                || thing.nouns.iter().any(|noun| operation.parameter_words.contains(noun));
            may_move && write.step.origins().any(|origin| origin == making.step.id)
        })
    };
    for making in played.iter().filter(|one| one.has_succeeded() && is_made_for_it(one) && !is_moved(one)) {
        let maker = &operations[making.step.operation];
        let nouns: Vec<String> = maker.nouns.iter().filter(|noun| !deleter.nouns.contains(noun)).cloned().collect();
        if maker.creates() && !nouns.is_empty() && nouns.iter().all(|noun| says_it_deletes_parts(deleter, noun)) {
            things.push(Thing { making, deletion, identifier: None, markers: own_markers(making), nouns });
        }
    }
    things.insert(0, thing);
    things
}

/// As in "Deletes a project and all its tasks".
fn says_it_deletes_parts(deleter: &Operation, noun: &str) -> bool {
    deleter.description().split(['.', ';']).map(words::stems).any(|sentence| {
        let joined = sentence.iter().position(|word| ["and", "with", "including"].contains(&word.as_str()));
        words::any_in(&sentence, "delete remove")
            && joined.is_some_and(|joined| sentence[joined..].iter().take(8).any(|word| word == noun))
            && !words::any_starts_with(
                &sentence,
                "keep kept mov remain stay not no unless refus fail detach unassign leav",
            )
    })
}

impl<'a> Thing<'a> {
    fn deleted_by(deletion: &'a Played, played: &'a [Played], operations: &[Operation]) -> Option<Thing<'a>> {
        // Of a project and a file in it, the file was made later, and is what is deleted.
        let link = deletion.step.links.iter().max_by_key(|link| link.origin)?;
        let making = played.iter().find(|one| one.step.id == link.origin)?;
        let [deleter, maker] = [deletion, making].map(|one| &operations[one.step.operation]);
        let deleted = deletion.step.arguments.pointer(&link.pointer);
        let given = making
            .observed_at(&link.locator)
            .filter(|it| deleted.is_some_and(|id| json::text(id) == json::text(&it.value)))?;
        // Any number may work as an id, so its own name must tell its kind.
        let is_number = json::text(&given.value).parse::<f64>().is_ok();
        let name = words::stems(if is_number { &given.label } else { &link.pointer });
        let is_of_that_kind = deleter.nouns.iter().all(|noun| maker.nouns.contains(noun) || name.contains(noun))
            || (maker.nouns.is_empty() && deleter.nouns.len() == 1);
        let is_own = |sent: &&Observed| {
            let is_linked =
                deletion.step.links.iter().any(|link| sent.locator == Locator::Argument(link.pointer.clone()));
            is_linked || making.sent.iter().any(|it| it.label == sent.label && it.value == sent.value)
        };
        // Any other argument may say that only a part is to go.
        let has_only_links =
            deletion.sent.iter().all(|sent| is_own(&sent) || words::any_in(&words::stems(&sent.label), "reason"));
        let is_the_id = |link: &Link| {
            let has_its_name = !is_number || json::pointer_steps(&link.pointer).last() == Some(&given.label);
            has_its_name && making.step.arguments.pointer(&link.pointer) == deleted
        };
        let was_there_before = making.step.links.iter().any(is_the_id);
        // Other things may have been given the same plain name.
        let is_unique = marker::is_in(&json::text(&given.value))
            || is_number
            || making.sent.iter().all(|sent| sent.value != given.value);
        let is_only_one =
            !making.content.values.iter().chain(&making.sent).any(|other| is_sibling(given, other, making));
        let is_making = !maker.reads() && !maker.is_named("update edit rename move") && !was_there_before;
        let nouns = if deleter.nouns.is_empty() { &maker.nouns } else { &deleter.nouns };
        (is_making && is_only_one && is_unique && is_of_that_kind && has_only_links).then(|| Thing {
            making,
            deletion,
            identifier: Some(&link.locator),
            markers: own_markers(making),
            nouns: nouns.clone(),
        })
    }

    fn is_linked_by(&self, link: &Link) -> bool {
        link.origin == self.making.step.id && self.identifier.is_none_or(|identifier| *identifier == link.locator)
    }

    fn is_taken_by(&self, one: &Played) -> bool {
        one.step.links.iter().any(|link| self.is_linked_by(link))
    }

    /// Whether a fetch just after the deletion gives it with a word that it did not have just before, such as a new status.
    fn is_only_marked(&self, played: &[Played], deleted_at: usize, operations: &[Operation]) -> bool {
        let is_read = |one: &&Played| operations[one.step.operation].reads();
        let before: Vec<&Played> = played[..deleted_at].iter().rev().take_while(is_read).collect();
        let mut after = played[deleted_at + 1..].iter().take_while(is_read).filter(|one| self.is_taken_by(one));
        after.any(|after| {
            let Some(before) = before.iter().find(|one| one.step.is_same_call_as(&after.step)) else { return false };
            let (known, markers) = (facts(before), after.markers());
            let is_new_word = |fact: &Fact| {
                !fact.text.contains(|c: char| c.is_ascii_digit()) && known.iter().all(|known| known.text != fact.text)
            };
            let asked = after.step.markers();
            self.markers.iter().any(|it| markers.contains(it) && !asked.contains(it))
                && facts(after).iter().any(is_new_word)
        })
    }

    fn still_there(&self, played: &[Played], deleted_at: usize, operations: &[Operation]) -> Option<Violation> {
        let made_at = played.iter().position(|one| one.step.id == self.making.step.id)?;
        // Once another thing refers to it, reads of that thing may go on showing it.
        let mut is_referred_to = false;
        for (position, one) in played.iter().enumerate().skip(made_at + 1) {
            let operation = &operations[one.step.operation];
            if position == deleted_at || !one.has_succeeded() {
                continue;
            }
            if !operation.reads() {
                let is_named = one.step.markers().iter().any(|marker| self.markers.contains(marker));
                let takes_another = one.step.origins().any(|origin| origin != self.making.step.id);
                let is_about_it = is_named || self.is_taken_by(one);
                if operation.is_named(COPIES)
                    || (is_about_it && position > deleted_at)
                    || self.is_copied_by(one, operation)
                {
                    return None;
                }
                is_referred_to |= is_about_it && (takes_another || !self.is_only_about_its_kind(operation));
            } else if position > deleted_at
                && !is_overlapped(played, position)
                && self.should_miss(
                    one,
                    operation,
                    &operations[self.deletion.step.operation],
                    is_referred_to.then_some(&played[..deleted_at]),
                )
                && let Some(Sighting { offending, control, mended }) = self.shown_by(one, played, deleted_at)
                && !says_that_it_is_deleted(one)
            {
                let deleter = &operations[self.deletion.step.operation];
                return Some(Violation {
                    requirement: ids::BUGS_DELETED_STILL_THERE,
                    operation: self.deletion.step.operation,
                    message: format!("`{}` still gives what `{}` has deleted", operation.name, deleter.name),
                    steps: ids_of([self.making, self.deletion, one]),
                    controls: ids_of(control),
                    shown_by: one.step.id,
                    offending,
                    mended,
                });
            }
        }
        None
    }

    /// Whether a write has given its text to another thing.
    fn is_copied_by(&self, write: &Played, operation: &Operation) -> bool {
        let identifying = self.deletion.step.markers();
        let may_be_another = operation.creates() && self.is_only_about_its_kind(operation);
        let is_copied = |marker: &String| match identifying.contains(marker) {
            true => may_be_another,
            false => self.markers.contains(marker),
        };
        write.step.markers().iter().any(is_copied)
    }

    fn is_only_about_its_kind(&self, operation: &Operation) -> bool {
        let own = |noun: &&String| self.nouns.contains(noun);
        let others = operation.nouns.iter().filter(|noun| !own(noun)).count();
        others == 0 || (!operation.creates() && !operation.reads() && operation.nouns.iter().any(|noun| own(&noun)))
    }

    /// Whether a read after the deletion should know nothing of it. `referring` has the steps before the deletion, if
    /// another thing refers to it.
    fn should_miss(
        &self,
        read: &Played,
        operation: &Operation,
        deleter: &Operation,
        referring: Option<&[Played]>,
    ) -> bool {
        let is_of_its_kind = operation.nouns.iter().any(|noun| self.nouns.contains(noun));
        let searches = operation.is_named("search find") || (operation.nouns.is_empty() && operation.is_named("list"));
        let may_show_it = match referring {
            None => is_of_its_kind || searches || self.is_taken_by(read),
            Some(_) if self.identifier.is_none() => self.is_taken_by(read) && operation.is_named("get read show view"),
            Some(earlier) => {
                let count =
                    |one: &Played| marker::all_in(&one.text()).filter(|(it, _)| self.markers.contains(it)).count();
                let before = earlier.iter().rfind(|one| one.step.is_same_call_as(&read.step));
                let lists_it_as_before =
                    operation.is_named("list search find") && before.is_some_and(|it| count(it) == count(read));
                is_of_its_kind
                    && self.is_only_about_its_kind(operation)
                    && (self.is_taken_by(read) || lists_it_as_before)
            }
        };
        let is_past = words::any_in(&operation.parameter_words, "revision commit ref version")
            || operation
                .name_words
                .iter()
                .any(|word| !self.nouns.contains(word) && words::any_in(std::slice::from_ref(word), SHOWS_DELETED));
        let deletes_past = ["history", "version", "revision"].iter().any(|noun| says_it_deletes_parts(deleter, noun));
        let arguments = read.step.arguments.to_string().to_lowercase();
        let asks_for_deleted = ["delet", "trash", "remov"].iter().any(|word| arguments.contains(word));
        may_show_it && !asks_for_deleted && (!is_past || (deletes_past && self.is_taken_by(read)))
    }

    fn shown_by<'p>(&self, read: &Played, played: &'p [Played], deleted_at: usize) -> Option<Sighting<'p>> {
        let (shown, asked) = (read.markers(), read.step.markers());
        let own: Vec<&String> = self.markers.iter().filter(|marker| shown.contains(*marker)).collect();
        match (own.iter().find(|marker| !asked.contains(marker)), own.first()) {
            (Some(marker), _) => Some(Sighting::of(marker, None)),
            (None, Some(marker)) => self.shown_beyond_echo(read, marker, &played[deleted_at..]),
            (None, None) => self.shown_as_before(read, &played[..deleted_at]),
        }
    }

    /// A read that asks for its text may only echo that. The control asks for a text that nothing has.
    fn shown_beyond_echo<'p>(&self, read: &Played, marker: &str, later: &'p [Played]) -> Option<Sighting<'p>> {
        let shape =
            |one: &Played| (one.step.operation, marker::without_any(&one.step.arguments.to_string()).into_owned());
        let control = later.iter().find(|one| {
            let asks_for_nothing =
                one.step.links.is_empty() && one.step.markers().iter().all(|it| !self.markers.contains(it));
            (one.has_succeeded() || one.was_refused()) && asks_for_nothing && shape(one) == shape(read)
        })?;
        let position = read.step.markers().iter().position(|asked| asked == marker)?;
        let in_control = control.step.markers().into_iter().nth(position)?;
        let mended = Mended::no_more_than(marker, control, &in_control);
        (read.count_of(marker) > control.count_of(&in_control))
            .then(|| Sighting { mended, ..Sighting::of(marker, Some(control)) })
    }

    /// A thing with no text of ours is known by its id, and by what its making has said of it.
    fn shown_as_before<'p>(&self, read: &Played, earlier: &'p [Played]) -> Option<Sighting<'p>> {
        let [id] = &read.sent[..] else { return None };
        if !self.markers.is_empty() || self.identifier.is_none() || !self.is_taken_by(read) {
            return None;
        }
        let known = facts(read);
        let before = earlier.iter().rfind(|one| one.step.is_same_call_as(&read.step) && facts(one) == known)?;
        let made: Vec<String> = facts(self.making).into_iter().map(|fact| fact.text).collect();
        let is_telling = |text: &String| *text != json::text(&id.value) && text != "null" && made.contains(text);
        let telling: Vec<String> = known.into_iter().map(|fact| fact.text).filter(is_telling).collect();
        let longest = telling.iter().max_by_key(|text| text.len()).filter(|_| telling.len() > 1)?;
        Some(Sighting::of(longest, Some(before)))
    }
}

/// How a read shows a deleted thing.
struct Sighting<'p> {
    offending: String,
    control: Option<&'p Played>,
    mended: Mended,
}

impl<'p> Sighting<'p> {
    fn of(text: &str, control: Option<&'p Played>) -> Sighting<'p> {
        Sighting { offending: text.to_owned(), control, mended: Mended::Lacks(text.to_owned()) }
    }
}

/// Whether `other` is the id of a second thing of the same kind, which the same call has made.
fn is_sibling(id: &Observed, other: &Observed, making: &Played) -> bool {
    let prefix = |it: &Observed| {
        Some(it.value.as_str()?.strip_suffix(char::is_numeric)?.trim_end_matches(char::is_numeric).to_owned())
    };
    let has_same_prefix = prefix(id).is_some_and(|own| own.contains(char::is_alphabetic) && prefix(other) == Some(own));
    let is_new = making.sent.iter().all(|sent| sent.value != other.value);
    other.value != id.value && (other.label == id.label || (has_same_prefix && is_new))
}

/// The markers that belong to the new thing alone.
fn own_markers(making: &Played) -> Vec<String> {
    let mut markers = Vec::new();
    for (name, value) in making.step.arguments.as_object().into_iter().flatten() {
        let is_linked = making.step.links.iter().any(|link| link.pointer.strip_prefix('/') == Some(name));
        if let Value::String(text) = value
            && !is_linked
            && !words::any_in(&words::stems(name), SHARED)
        {
            markers.extend(marker::all_in(text).map(|(marker, _)| marker));
        }
    }
    markers
}

fn may_have_deleted_nothing(deletion: &Played) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let in_data =
            r#""(\w*(delete|remove)\w*|success|ok|found|existed|changed|count|result)":(false|0\b|\[\])|"dry\w*":true"#;
        let in_prose = r"nothing|would|not (found|deleted|removed|exist)|no such|cancel|declin|confirm|pending|kept|^\W*(\w+ )?0 |^false";
        Regex::new(&format!("(?i){in_data}|{in_prose}")).expect("the expression is valid")
    });
    let has_asked = deletion.call.as_ref().is_some_and(|call| !call.asked.is_empty());
    has_asked || SIGNS.is_match(&deletion.text())
}

fn says_that_it_is_deleted(read: &Played) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)(?:deleted|removed|trashed)\w*(?<unset>":(?:false|null))?"#).expect("the expression is valid")
    });
    SIGNS.captures_iter(&read.text()).any(|sign| sign.name("unset").is_none())
}
