//! A thing that can still be fetched after it was deleted. It is known by the markers that its making was given.

use mcp_proctor_scenarios::catalogue::ids;
use serde_json::Value;

use super::{Mended, Violation};
use crate::server::fuzz::marker;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Played;
use crate::tools::words;

/// A tool that says one of these may keep what it deletes, or may only pretend to delete.
const KEEPS: &str = "soft trash archiv restor recover recycle undo dry confirm deactivat schedul tombstone";
/// A read that says one of these may show deleted things on purpose.
const SHOWS_DELETED: &str = "trash histor audit log event activity version revision recent";
/// Tools that may make another thing with the same text.
const COPIES: &str = "copy duplicate clone restore undo import merge fork snapshot backup split";

pub fn find(played: &[Played], operations: &[Operation]) -> Vec<Violation> {
    let deletions =
        played.iter().enumerate().filter(|(_, one)| one.has_succeeded() && operations[one.step.operation].deletes());
    deletions.filter_map(|(position, _)| judge(played, operations, position)).collect()
}

fn judge(played: &[Played], operations: &[Operation], position: usize) -> Option<Violation> {
    let deletion = &played[position];
    let deleter = &operations[deletion.step.operation];
    // Of a project and a file in it, the file was made later, and is what is deleted.
    let origin = deletion.step.links.iter().map(|link| link.origin).max()?;
    let made_at = played.iter().position(|one| one.step.id == origin)?;
    let making = &played[made_at];
    let maker = &operations[making.step.operation];
    let is_of_that_kind = deleter.nouns.iter().all(|noun| maker.nouns.contains(noun))
        || maker.nouns.is_empty() && deleter.nouns.len() == 1;
    let has_only_links = deletion.sent.len() == deletion.step.links.len();
    let makes_the_link =
        !making.step.links.iter().any(|link| {
            deletion.step.links.iter().all(|own| {
                making.step.arguments.pointer(&link.pointer) == deletion.step.arguments.pointer(&own.pointer)
            })
        });
    if maker.reads()
        || maker.is_named("update edit rename move")
        || !is_of_that_kind
        || !has_only_links
        || !makes_the_link
        || deleter.mentions(KEEPS)
        || says_nothing_was_deleted(deletion)
    {
        return None;
    }
    let own_markers = own_markers(making);
    let is_about_it = |one: &Played| {
        one.step.links.iter().any(|link| link.origin == origin)
            || one.step.markers().iter().any(|marker| own_markers.contains(marker))
    };

    for (later, read) in
        played.iter().enumerate().skip(made_at + 1).filter(|(later, one)| *later != position && one.has_succeeded())
    {
        let operation = &operations[read.step.operation];
        if !operation.reads() {
            let only_edits_it = later < position
                && operation.is_named("update edit tag complete set pin")
                && operation.shares_noun_with(maker);
            let copies_its_text =
                read.step.markers().difference(&deletion.step.markers()).any(|it| own_markers.contains(it));
            if copies_its_text || operation.is_named(COPIES) || (is_about_it(read) && !only_edits_it) {
                return None;
            }
            continue;
        }
        let fetches_it = read.step.links.iter().any(|link| link.origin == origin);
        let lists_its_kind =
            operation.shares_noun_with(maker) || (operation.nouns.is_empty() && operation.is_named("search find list"));
        let asks_for_deleted = read.step.arguments.to_string().to_lowercase().contains("delet");
        if later < position || !(fetches_it || lists_its_kind) || operation.is_named(SHOWS_DELETED) || asks_for_deleted
        {
            continue;
        }
        let (shown, asked) = (read.markers(), read.step.markers());
        let Some(marker) = own_markers.iter().find(|marker| shown.contains(*marker) && !asked.contains(*marker)) else {
            continue;
        };
        if !says_that_it_is_deleted(read) {
            return Some(Violation {
                requirement: ids::BUGS_DELETED_STILL_THERE,
                operation: deletion.step.operation,
                message: format!("`{}` still gives what `{}` has deleted", operation.name, deleter.name),
                steps: played[made_at..=later]
                    .iter()
                    .filter(|one| is_about_it(one) || one.step.operation == read.step.operation)
                    .map(|one| one.step.id)
                    .chain([origin, deletion.step.id])
                    .collect(),
                shown_by: read.step.id,
                offending: marker.clone(),
                mended: Mended::Lacks(marker.clone()),
            });
        }
    }
    None
}

/// The markers that belong to the new thing alone. A tag, a category or an author may well outlive it.
fn own_markers(making: &Played) -> Vec<String> {
    let mut markers = Vec::new();
    for (name, value) in making.step.arguments.as_object().into_iter().flatten() {
        let is_linked = making.step.links.iter().any(|link| link.pointer.strip_prefix('/') == Some(name));
        let is_shared = words::any_in(
            &words::stems(name),
            "tag category label group folder author owner user project namespace type",
        );
        if let Value::String(text) = value
            && !is_linked
            && !is_shared
        {
            markers.extend(marker::all_in(text).map(|(marker, _)| marker));
        }
    }
    markers
}

fn says_nothing_was_deleted(deletion: &Played) -> bool {
    let text = whole_text(deletion);
    ["false", "nothing", "would", " 0 ", ":0", "not ", "cancel", "declin"].iter().any(|sign| text.contains(sign))
}

fn says_that_it_is_deleted(read: &Played) -> bool {
    let text = whole_text(read).replace("deleted\":false", "").replace("deleted_at\":null", "");
    ["deleted", "removed", "trashed"].iter().any(|sign| text.contains(sign))
}

fn whole_text(played: &Played) -> String {
    let data = played.content.data.iter().map(Value::to_string);
    played.content.prose.iter().cloned().chain(data).collect::<String>().to_lowercase()
}
