//! Markers: words such as `mcpqabcd` that are new each time. They make names unique, and show where a text ends up.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use foldhash::HashMap;
use regex::{Captures, Regex};
use serde_json::Value;

use super::arguments::is_harmless;
use super::days;
use super::step::{Drawn, Step};
use crate::tools::pattern;

const PREFIX: &str = "mcpq";
const LETTERS: u32 = 4;
/// How many markers there are.
const COUNT: u32 = 26u32.pow(LETTERS);
/// It has no factor in common with `COUNT`, so no marker comes twice.
const SCATTER: u64 = 282_429;
/// New days leave room for a span of two days.
const DAYS_APART: u32 = 3;
/// A marker that stands for any other, where only its length and its letters matter.
pub const EXAMPLE: &str = "mcpqaaaa";

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?i-u){PREFIX}[a-z]{{{LETTERS}}}")).expect("the expression is valid"));

/// Gives out markers and new days.
pub struct Markers {
    last: u32,
    last_day: u32,
}

/// The changes that a renewal has made, so that they are alike across values.
#[derive(Default)]
pub struct Renewal {
    markers: HashMap<String, String>,
    days: Option<u32>,
    is_of_markers_only: bool,
}

impl Renewal {
    /// For a fresh server, on which no day or id is taken, and where a bug may need the very same ones.
    pub fn of_markers_only() -> Renewal {
        Renewal { days: Some(0), is_of_markers_only: true, ..Renewal::default() }
    }
}

impl Markers {
    pub fn new(rng: &mut Rng) -> Markers {
        Markers { last: rng.u32(..COUNT), last_day: 0 }
    }

    pub fn next(&mut self) -> String {
        self.last = (self.last + 1) % COUNT;
        // Were they in alphabetical order, sorting a list of them would change nothing.
        let number = (u64::from(self.last) * SCATTER % u64::from(COUNT)) as u32;
        let letter = |place: u32| char::from(b'a' + (number / 26u32.pow(place) % 26) as u8);
        PREFIX.chars().chain((0..LETTERS).rev().map(letter)).collect()
    }

    pub fn next_day(&mut self) -> String {
        self.last_day += DAYS_APART;
        days::numbered(self.last_day)
    }

    /// For the copies of one call, whose days should follow its own closely, so that one read can show them all.
    pub fn for_copy_of(&mut self, arguments: &Value) -> Renewal {
        let first_day = days::first_in(&arguments.to_string());
        self.last_day += first_day.map_or(0, |_| DAYS_APART);
        let days = first_day.map(|day| (self.last_day % days::COUNT + days::COUNT - day) % days::COUNT);
        Renewal { days, ..Renewal::default() }
    }

    /// Makes all that is new each time in a step's arguments new again.
    pub fn renew_step(&mut self, step: &mut Step, renewal: &mut Renewal) {
        self.renew(&mut step.arguments, renewal);
        for Drawn { pointer, pattern } in step.drawn.iter().filter(|_| !renewal.is_of_markers_only) {
            let Some(Value::String(text)) = step.arguments.pointer_mut(pointer) else { continue };
            self.last = (self.last + 1) % COUNT;
            let new = pattern::random_text(pattern, &mut Rng::with_seed(self.last.into())).filter(|it| is_harmless(it));
            *text = renewal.markers.entry(text.clone()).or_insert(new.unwrap_or_else(|| text.clone())).clone();
        }
    }

    /// Puts new markers and days into a value, so that it can be sent again.
    pub fn renew(&mut self, value: &mut Value, renewal: &mut Renewal) {
        match value {
            Value::String(text) => *text = self.renew_text(text, renewal),
            Value::Array(items) => {
                for item in items {
                    self.renew(item, renewal);
                }
            }
            Value::Object(members) => {
                for (name, mut member) in std::mem::take(members) {
                    self.renew(&mut member, renewal);
                    members.insert(self.renew_text(&name, renewal), member);
                }
            }
            _ => {}
        }
    }

    fn renew_text(&mut self, text: &str, renewal: &mut Renewal) -> String {
        let renew = |old: &Captures<'_>| {
            let new = renewal.markers.entry(old[0].to_ascii_lowercase()).or_insert_with(|| self.next());
            if old[0].starts_with(PREFIX) { new.clone() } else { new.to_ascii_uppercase() }
        };
        let text = MARKER.replace_all(text, renew);
        // Whole weeks keep the day of the week, and a step of many is unlikely to land on an earlier renewal.
        let days = *renewal.days.get_or_insert(self.last.wrapping_mul(211) % (days::COUNT / 7) * 7);
        days::renew(&text, days)
    }
}

/// Each marker in a text, in lower case, with its place.
pub fn all_in(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    MARKER.find_iter(text).map(|found| (found.as_str().to_ascii_lowercase(), found.range()))
}

pub fn without_any(text: &str) -> Cow<'_, str> {
    MARKER.replace_all(text, "")
}

pub fn is_in(text: &str) -> bool {
    MARKER.is_match(text)
}
