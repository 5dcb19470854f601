//! Positions in a file, and errors that point at them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::Source;
use crate::json;

/// How much of a list of valid names an error shows.
const MAX_LISTED_CHARS: usize = 400;

/// A range of bytes in a [`Source`]. It displays as `file:line`.
#[derive(Clone)]
pub struct Place {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Place {
    /// Shrinks `range` as needed to lie inside the text and between characters, so that slicing cannot panic.
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Place {
        let start = source.text.floor_char_boundary(range.start);
        let end = source.text.floor_char_boundary(range.end).max(start);
        Place { source: source.clone(), range: start..end }
    }

    /// The number of the line on which the place starts, counted from 1.
    pub fn line(&self) -> usize {
        self.source.newlines().partition_point(|newline| *newline < self.range.start) + 1
    }

    /// The column at which the place starts, counted in characters from 1.
    pub fn column(&self) -> usize {
        self.source.text[self.line_range().start..self.range.start].chars().count() + 1
    }

    /// The bytes of the line on which the place starts, without its newline.
    pub fn line_range(&self) -> Range<usize> {
        let newlines = self.source.newlines();
        let index = self.line() - 1;
        let start = if index == 0 { 0 } else { newlines[index - 1] + 1 };
        let end = newlines.get(index).copied().unwrap_or(self.source.text.len());
        start..end
    }

    /// Returns an error that points here.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), place: Some(self.clone()), help: None }
    }

    /// Returns an error for a `name` that is not among `known`. It suggests the nearest name, or else lists them all.
    pub fn unknown(&self, what: &str, name: &str, known: &[&str]) -> Diagnostic {
        let help = match nearest(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => format!("no {what} is defined here"),
            None => format!("valid here: {}", json::clip(&known.join(", "), MAX_LISTED_CHARS)),
        };
        self.error(format!("unknown {what} `{name}`")).with_help(help)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Returns the candidate that `name` is most likely a typo of, if any is close enough.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let similarity = |candidate: &str| strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase());
    let best = candidates.into_iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
    best.filter(|candidate| similarity(candidate) >= 0.5)
}

/// If `name` is none of `known`, returns one from which it differs by a single slip: a letter that is wrong, missing,
/// added or swapped.
pub fn near_miss<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    /// Shorter names are often one letter apart on purpose.
    const MIN_CHARS: usize = 4;
    if name.len() < MIN_CHARS || known.contains(&name) {
        return None;
    }
    known.iter().copied().find(|candidate| strsim::damerau_levenshtein(name, candidate) == 1)
}

/// An error in a file. It displays like a compiler's error, with the line and a marker under the text at fault.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub place: Option<Place>,
    /// How to mend it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// Returns an error that has no position, such as a file that cannot be opened.
    pub fn unplaced(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), place: None, help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = self.place.as_ref().map(|place| {
            let line = place.line_range();
            let marked = (place.range.start - line.start)..(place.range.end.min(line.end) - line.start);
            Snippet::source(&place.source.text[line])
                .line_start(place.line())
                .path(&place.source.name)
                .annotation(AnnotationKind::Primary.span(marked))
        });
        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        let group = Level::ERROR.primary_title(&self.message).elements(snippet).elements(help);
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

impl std::error::Error for Diagnostic {}
