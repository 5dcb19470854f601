//! Text that comes back damaged or cut. Each text that we send starts with a marker, by which it is found in results.
//!
//! The control is that plain words come back whole in the same place, as a tool may well be meant to change text.

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::clip;
use serde_json::Value;

use super::{Mended, Violation};
use crate::server::fuzz::marker;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Played;
use crate::tools::{outcome, words};

/// An operation that says one of these may change text on purpose.
const CHANGES_TEXT: &str =
    "escap encod decod sanit normali strip translit ascii convert transform render redact mask html xml substitut";
/// And one that says one of these, or a field of such a name, may give only a part of it.
const SHORTENS_TEXT: &str = "truncat preview snippet excerpt abbreviat shorten teaser highlight clip";
const PARTIAL_FIELDS: &str =
    "preview snippet excerpt summary short first head headline heading line match context slug word term";
/// A write with such a word in its name or its arguments may change a part of a text.
const EDITS_PARTS: &str = "find old search replace replacement pattern patch offset line position truncate trim redact";
/// A number of such a name says which part of a text is wanted.
const PART_PARAMETERS: &str = "start end offset length char character byte line head tail width";
/// How many results are searched for each marker, as a list may show it again and again.
const MAX_SIGHTINGS: usize = 40;

/// A parameter of one operation, and a place in the results of another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    writer: usize,
    parameter: String,
    reader: usize,
    /// The field's name, or nothing for prose.
    field: Option<String>,
}

/// What the whole search has shown of how texts come back.
#[derive(Default)]
pub struct TextRoutes {
    /// The routes on which plain words come back whole, each with whether they are all that the field holds.
    verbatim: HashMap<Route, bool>,
    /// For a parameter and a text without its marker, the routes on which a later call has given that text whole.
    whole: HashMap<(usize, String, String), HashSet<Route>>,
}

struct Sent<'a> {
    by: &'a Played,
    /// Or a later call that has put the same text into the same field of a thing.
    stored_by: &'a Played,
    parameter: &'a str,
    text: &'a str,
    sightings: Vec<Sighting<'a>>,
    /// A later call may have changed a part of it on purpose.
    is_edited: bool,
}

struct Sighting<'a> {
    by: &'a Played,
    /// The call that stored the text last.
    stored_by: &'a Played,
    field: Option<&'a str>,
    /// The whole field, and its text from the marker on.
    whole: &'a str,
    rest: &'a str,
    is_whole: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Damage {
    Cut,
    Changed,
    /// It has a character that stands for bytes that could not be read.
    Broken,
}

pub fn damaged(played: &[Played], operations: &[Operation], routes: &mut TextRoutes) -> Vec<Violation> {
    let all_sent = follow_texts(played, operations);
    for sent in &all_sent {
        // Once a later call is given the text, it may be that call's copy which comes back.
        let takes_it = |one: &Played| one.step.id > sent.by.step.id && one.sent.iter().any(|it| it.value == sent.text);
        let copy = played.iter().find(|one| !operations[one.step.operation].reads() && takes_it(one));
        let may_be_copy = |by: &Played| takes_it(by) || copy.is_some_and(|write| write.step.id < by.step.id);
        for sighting in sent.sightings.iter().filter(|sighting| sighting.is_whole && !may_be_copy(sighting.by)) {
            if is_plain(sent.text) {
                routes
                    .verbatim
                    .entry(route(sent, sighting))
                    .or_insert_with(|| folded(sighting.whole) == folded(sent.text));
            } else if sighting.by.step.id != sent.by.step.id {
                routes.whole.entry(sent.kind()).or_default().insert(route(sent, sighting));
            }
        }
    }
    all_sent.iter().filter_map(|sent| first_damage(sent, operations, routes)).collect()
}

impl TextRoutes {
    /// Whether plain words that are given for a parameter are all that the reader's field of the same name holds.
    pub fn is_exact(&self, writer: usize, parameter: &str, reader: usize) -> bool {
        let route = Route { writer, parameter: parameter.to_owned(), reader, field: Some(parameter.to_owned()) };
        self.verbatim.get(&route) == Some(&true)
    }
}

impl Sent<'_> {
    fn kind(&self) -> (usize, String, String) {
        (self.by.step.operation, self.parameter.to_owned(), marker::without_any(self.text).into_owned())
    }
}

/// Each text that was first sent in these steps, with the places where it came back.
fn follow_texts<'a>(played: &'a [Played], operations: &[Operation]) -> Vec<Sent<'a>> {
    let mut sent: indexmap::IndexMap<String, Sent<'_>> = indexmap::IndexMap::new();
    let mut reused = HashSet::default();
    for one in played.iter().filter(|one| one.has_succeeded()) {
        let operation = &operations[one.step.operation];
        let names = one.sent.iter().flat_map(|sent| words::stems(&sent.label));
        if !operation.reads()
            && (words::any_in(&names.collect::<Vec<_>>(), EDITS_PARTS) || operation.is_named(EDITS_PARTS))
        {
            sent.values_mut().for_each(|sent| sent.is_edited = true);
        }
        let overwrites = operation.is_named("update edit") && one.step.links.len() > 1;
        // A read leaves nothing behind, so what it was given can only be mistaken in its own result.
        let mut asked = HashSet::default();
        let ambiguous = if operations[one.step.operation].reads() { &mut asked } else { &mut reused };
        for_each_text(&one.step.arguments, "", &mut |parameter, text| {
            let text = text.trim_start();
            for (marker, place) in marker::all_in(text) {
                match sent.get_mut(&marker) {
                    // Another text with the same marker, such as its first word, cannot be told from damage.
                    Some(earlier) if earlier.text != text => drop(ambiguous.insert(marker)),
                    Some(earlier) if earlier.parameter == parameter && overwrites => earlier.stored_by = one,
                    None if place.start == 0
                        && !one
                            .step
                            .links
                            .iter()
                            .any(|link| one.step.arguments.pointer(&link.pointer).is_some_and(|it| it == text)) =>
                    {
                        sent.insert(
                            marker,
                            Sent { by: one, stored_by: one, parameter, text, sightings: Vec::new(), is_edited: false },
                        );
                    }
                    _ => {}
                }
            }
        });
        let mut note = |field: Option<_>, whole| {
            for (marker, place) in marker::all_in(whole).filter(|(marker, _)| !asked.contains(marker)) {
                if let Some(sent) =
                    sent.get_mut(&marker).filter(|sent| sent.sightings.len() < MAX_SIGHTINGS && !sent.is_edited)
                {
                    let rest = &whole[place.start..];
                    let is_whole = rest.starts_with(sent.text)
                        || folded(own_part(sent.text, rest)).starts_with(&folded(sent.text));
                    sent.sightings.push(Sighting { by: one, stored_by: sent.stored_by, field, whole, rest, is_whole });
                }
            }
        };
        for data in &one.content.data {
            for_each_text(data, "", &mut |field, text| note(Some(field), text));
        }
        for prose in &one.content.prose {
            note(None, prose);
        }
    }
    sent.into_iter().filter(|(marker, _)| !reused.contains(marker)).map(|(_, sent)| sent).collect()
}

fn for_each_text<'a>(value: &'a Value, name: &'a str, visit: &mut dyn FnMut(&'a str, &'a str)) {
    match value {
        Value::String(text) => visit(name, text),
        Value::Array(items) => {
            for item in items {
                for_each_text(item, name, visit);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                for_each_text(member, if marker::is_in(key) { name } else { key }, visit);
            }
        }
        _ => {}
    }
}

fn route(sent: &Sent<'_>, sighting: &Sighting<'_>) -> Route {
    let (writer, reader) = (sent.by.step.operation, sighting.by.step.operation);
    Route { writer, parameter: sent.parameter.to_owned(), reader, field: sighting.field.map(str::to_owned) }
}

fn is_plain(text: &str) -> bool {
    text.trim().contains(' ') && text.len() < 40 && text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ')
}

/// Trimming, changing case and changing white space are no damage. Nor is composing accents, so they are left out too.
fn folded(text: &str) -> String {
    let kept = text.chars().filter(|c| !c.is_whitespace() && !('\u{300}'..='\u{36f}').contains(c));
    kept.flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .filter(|c| *c != '\u{307}')
        .map(|c| if c == 'é' { 'e' } else { c })
        .collect()
}

fn first_damage(sent: &Sent<'_>, operations: &[Operation], routes: &TextRoutes) -> Option<Violation> {
    let writer = &operations[sent.by.step.operation];
    let after_marker = |text: &str| text.chars().nth(marker::EXAMPLE.len());
    let is_slug =
        |it: &Sighting<'_>| matches!(after_marker(it.rest), Some('-' | '_')) && after_marker(sent.text) == Some(' ');
    for sighting in sent.sightings.iter().filter(|sighting| !sighting.is_whole && !is_slug(sighting)) {
        let (reader, route) = (&operations[sighting.by.step.operation], route(sent, sighting));
        let is_exact = routes.verbatim.get(&route).copied();
        // If only other routes give it whole, it was stored well, and this one may show it in a form of its own.
        let whole_on = routes.whole.get(&sent.kind());
        let is_kept_whole = whole_on.is_some_and(|whole_on| !whole_on.contains(&route));
        let is_own_echo = sighting.by.step.id == sent.by.step.id;
        let comparison = match is_exact {
            Some(true) => Comparison::Exact,
            _ if is_kept_whole || is_own_echo => Comparison::Words,
            _ => Comparison::Characters,
        };
        let Some(damage) = damage(sent.text, sighting.rest, comparison) else { continue };
        let mentions = |words: &str| writer.says_of(sent.parameter, words) || (!is_own_echo && reader.mentions(words));
        let is_whole_beside = sent.sightings.iter().any(|other| {
            other.by.step.id == sighting.by.step.id
                && (other.is_whole
                    || self::damage(sent.text, other.rest, Comparison::Characters).is_none() && other.field.is_none())
        });
        let is_excused = match damage {
            Damage::Broken => is_own_echo && outcome::may_quote_exceptions(&reader.definition),
            _ if is_exact.is_none() || is_whole_beside || mentions(CHANGES_TEXT) || splits_lists(sent, writer) => true,
            _ if is_cut_as_told(sent, sighting, [writer, reader]) => true,
            // Tools that share a parameter often leave it to one of them to say what becomes of it.
            Damage::Changed => operations.iter().any(|other| {
                !other.reads()
                    && other.schema["properties"].get(sent.parameter).is_some()
                    && other.says_of(sent.parameter, "escap sanit")
            }),
            Damage::Cut => {
                let is_partial_field =
                    sighting.field.is_some_and(|field| words::any_in(&words::stems(field), PARTIAL_FIELDS));
                let own = own_part(sent.text, sighting.rest);
                let says_so = ["…", "...", "truncat"].iter().any(|sign| own.contains(sign));
                let is_only_listed =
                    sighting.field.is_none() && (is_own_echo || reader.is_named("list search find log history recent"));
                let may_be_preview = is_kept_whole || is_partial_field || says_so || is_only_listed;
                // A preview is as short each time, so what was whole here before has been cut since.
                let was_whole_here = sent.sightings.iter().any(|other| {
                    other.is_whole && other.field == sighting.field && other.by.step.is_same_call_as(&sighting.by.step)
                });
                (may_be_preview && !(was_whole_here && is_exact == Some(true) && !says_so)) || mentions(SHORTENS_TEXT)
            }
        };
        if !is_excused {
            return Some(violation(sent, sighting, damage, operations, is_kept_whole));
        }
    }
    None
}

/// Whether a description or an argument names the length at which the text ends, or the read asks for a part.
fn is_cut_as_told(sent: &Sent<'_>, sighting: &Sighting<'_>, operations: [&Operation; 2]) -> bool {
    /// Room for an ellipsis, or for a word that is not split.
    const LEEWAY: usize = 16;
    let kept = sent.text.chars().zip(sighting.rest.chars()).take_while(|(sent, found)| sent == found);
    let kept: String = kept.map(|(sent, _)| sent).collect();
    let lengths = [kept.chars().count(), kept.encode_utf16().count(), kept.len()];
    let described = operations.iter().flat_map(|operation| words::split(&operation.prose().replace(',', "")));
    let asked = sighting
        .by
        .sent
        .iter()
        .filter(|it| it.value.is_number() && words::any_in(&words::stems(&it.label), PART_PARAMETERS));
    let is_part_asked_for = asked.count() > 0 && operations[1].reads();
    let mut limits = described.filter_map(|word| word.parse::<usize>().ok()).filter(|limit| *limit > LEEWAY * 2);
    is_part_asked_for || limits.any(|limit| lengths.iter().any(|length| (*length..length + LEEWAY).contains(&limit)))
}

fn splits_lists(sent: &Sent<'_>, writer: &Operation) -> bool {
    sent.text.contains([',', '\n']) && writer.says_of(sent.parameter, "separated delimited csv split")
}

/// The start of `found` that may stand for `sent`: room for escapes, and no more, as a list goes on with other items.
fn own_part<'a>(sent: &str, found: &'a str) -> &'a str {
    let found = &found[..found.floor_char_boundary(sent.len() * 8 + 40)];
    marker::all_in(found).nth(marker::all_in(sent).count()).map_or(found, |(_, next)| &found[..next.start])
}

#[derive(Clone, Copy, PartialEq)]
enum Comparison {
    /// In a field that holds the text alone, any change counts.
    Exact,
    /// In prose, punctuation may be escaped, so only what is lost counts.
    Characters,
    /// Punctuation may be lost too.
    Words,
}

fn damage(sent: &str, found: &str, comparison: Comparison) -> Option<Damage> {
    let own = own_part(sent, found);
    if own.contains('\u{fffd}') || (own.contains(['Ã', 'â']) && !sent.is_ascii()) {
        return Some(Damage::Broken);
    }
    let (sent, own) = (folded(sent), folded(own));
    if comparison == Comparison::Exact {
        return Some(if sent.starts_with(own.trim_end_matches(['…', '.'])) { Damage::Cut } else { Damage::Changed });
    }
    let has_escapes = ["\\u", "\\x", "&#", "%c3", "%e4", "%f0"].iter().any(|escape| own.contains(escape));
    let is_significant = |c: &char| match c {
        // A table has no other way to show this one.
        '|' => false,
        _ if c.is_ascii_punctuation() => comparison == Comparison::Characters,
        _ => c.is_ascii() || !has_escapes,
    };
    let mut left = own.chars();
    if sent.chars().filter(is_significant).all(|wanted| left.any(|c| c == wanted)) {
        return None;
    }
    Some(if sent.ends_with("end") && own.contains("end") { Damage::Changed } else { Damage::Cut })
}

fn violation(
    sent: &Sent<'_>,
    sighting: &Sighting<'_>,
    damage: Damage,
    operations: &[Operation],
    is_kept_whole: bool,
) -> Violation {
    let (writer, reader) = (sighting.stored_by.step.operation, sighting.by.step.operation);
    let what = match damage {
        Damage::Cut => format!("cut short, though all {} characters were accepted", sent.text.chars().count()),
        Damage::Changed => "changed".to_owned(),
        Damage::Broken => "with characters that were lost or read in the wrong encoding".to_owned(),
    };
    let (parameter, text) = (sent.parameter, Value::from(clip(sent.text, 60)));
    let offending = marker::all_in(sighting.rest).next().map_or("", |(_, place)| &sighting.rest[place]);
    let mended = match sighting.rest.chars().find(|c| ['\u{fffd}', 'Ã', 'â'].contains(c)) {
        Some(sign) if damage == Damage::Broken => Mended::Lacks(sign.into()),
        _ => Mended::Has(sent.text.trim().to_owned()),
    };
    Violation {
        requirement: ids::BUGS_TEXT_DAMAGED,
        // If another tool gives it whole, it was stored well.
        operation: if is_kept_whole { reader } else { writer },
        message: format!(
            "the `{parameter}` {text} of `{}` comes back from `{}` {what}",
            operations[writer].name, operations[reader].name
        ),
        steps: vec![sent.by.step.id, sighting.stored_by.step.id, sighting.by.step.id],
        controls: Vec::new(),
        shown_by: sighting.by.step.id,
        offending: offending.to_owned(),
        mended,
    }
}
