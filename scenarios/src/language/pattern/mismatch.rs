//! Why a value does not match a pattern, in words that a report can show.

use std::fmt;

use serde_json::Value;

use crate::json;
use crate::yaml::{Diagnostic, Place};

/// Where and how a value failed to match. It displays as `tools[3].name: expected "a", found "b"`.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// The part of the pattern that failed.
    pub place: Place,
    /// The path to the value, such as `.tools[3].name`.
    pub path: String,
    /// What the pattern asks for, in words.
    pub expected: String,
    /// The value that the pattern asks for, if it gives one. A report shows a diff of this and `found`.
    pub wanted: Option<Value>,
    pub found: Option<Value>,
    pub(super) kind: MismatchKind,
    /// What was found, if words say it better than the value does.
    found_in_words: Option<String>,
    /// The whole message, if the scenario has its own.
    saying: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) enum MismatchKind {
    WrongValue,
    /// `expected` and `found` are about the length of the value.
    WrongLength,
    NotAbsent,
    /// The pattern reads a variable that has no value, so nothing was compared.
    Unresolved(Diagnostic),
}

impl Mismatch {
    pub fn new(place: &Place, expected: impl Into<String>, found: Option<&Value>) -> Box<Mismatch> {
        Box::new(Mismatch {
            place: place.clone(),
            path: String::new(),
            expected: expected.into(),
            wanted: None,
            found: found.cloned(),
            kind: MismatchKind::WrongValue,
            found_in_words: None,
            saying: None,
        })
    }

    /// Says what was found in words that can follow "found", in place of showing the value.
    pub fn found_as(mut self: Box<Self>, words: String) -> Box<Mismatch> {
        self.found_in_words = Some(words);
        self
    }

    /// Replaces the whole message.
    pub fn saying(mut self: Box<Self>, message: String) -> Box<Mismatch> {
        self.saying = Some(message);
        self
    }

    /// Wraps the error of a variable that has no value. `pattern_place` is used if the error has no place.
    pub(in crate::language) fn from_unresolved(error: Diagnostic, pattern_place: &Place) -> Box<Mismatch> {
        let mut mismatch = Mismatch::new(error.place.as_ref().unwrap_or(pattern_place), "", None);
        mismatch.kind = MismatchKind::Unresolved(error);
        mismatch
    }

    /// Returns the error if the pattern reads a variable that has no value. That says nothing about the value
    /// that was to be matched, so its sender must not be blamed.
    pub fn unresolved(&self) -> Option<&Diagnostic> {
        match &self.kind {
            MismatchKind::Unresolved(error) => Some(error),
            _ => None,
        }
    }

    /// Puts `prefix`, such as `.name` or `[2]`, in front of the path.
    pub fn under(mut self: Box<Self>, prefix: impl fmt::Display) -> Box<Mismatch> {
        self.path = format!("{prefix}{}", self.path);
        self
    }

    /// Follows the path from `root`, which the path calls `name`, as far as it leads. Returns `None` if the path starts
    /// elsewhere.
    #[doc(hidden)]
    pub fn follow<'a>(&self, name: &str, root: &'a Value) -> Option<&'a Value> {
        let ends_step = |rest: &&str| rest.is_empty() || rest.starts_with(['.', '[']);
        let mut rest = self.path.strip_prefix(name).filter(ends_step)?;
        let mut value = root;
        loop {
            let next = match value {
                Value::Array(items) => rest.strip_prefix('[').and_then(|rest| {
                    let (index, rest) = rest.split_once(']')?;
                    Some((rest, items.get(index.parse::<usize>().ok()?)?))
                }),
                // A name can have dots in it, so the longest that fits is taken.
                Value::Object(members) => members
                    .iter()
                    .filter_map(|(name, member)| {
                        Some((rest.strip_prefix('.')?.strip_prefix(name).filter(ends_step)?, member))
                    })
                    .min_by_key(|(rest, _)| rest.len()),
                _ => None,
            };
            match next {
                Some(next) => (rest, value) = next,
                None => return Some(value),
            }
        }
    }

    /// Says what was expected and where, in words that can follow "expected", such as "`status` to be 400".
    pub(in crate::language) fn expectation(&self) -> String {
        let expected = &self.expected;
        match (self.path.trim_start_matches('.'), &self.kind) {
            ("", _) => expected.clone(),
            ("status", _) => format!("an HTTP status of {expected}"),
            ("error.code", MismatchKind::WrongValue) => format!("an error with the code {expected}"),
            (path, MismatchKind::WrongLength) => format!("`{path}` to have {expected}"),
            (path, MismatchKind::NotAbsent) => format!("`{path}` to be absent"),
            (path, _) => format!("`{path}` to be {expected}"),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(error) = self.unresolved() {
            return f.write_str(&error.message);
        }
        if let Some(message) = &self.saying {
            return f.write_str(message);
        }
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path.trim_start_matches('.'))?;
        }
        let found = self.found_in_words.clone().unwrap_or_else(|| json::brief(self.found.as_ref()));
        write!(f, "expected {}, found {found}", self.expected)
    }
}
