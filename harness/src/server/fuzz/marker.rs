//! Markers: words such as `mcpqabcd` that are new each time. They make names unique, and show where a text ends up.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::{Captures, Regex};
use serde_json::Value;

const PREFIX: &str = "mcpq";
const LETTERS: u32 = 4;
/// How many markers there are.
pub const COUNT: u32 = 26u32.pow(LETTERS);
/// A marker that stands for any other, where only its length and its letters matter.
pub const EXAMPLE: &str = "mcpqaaaa";

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?i-u){PREFIX}[a-z]{{{LETTERS}}}")).expect("the expression is valid"));

/// Gives out markers in order.
pub struct Markers(pub u32);

impl Markers {
    pub fn next(&mut self) -> String {
        self.0 = (self.0 + 1) % COUNT;
        let letter = |place: u32| char::from(b'a' + (self.0 / 26u32.pow(place) % 26) as u8);
        PREFIX.chars().chain((0..LETTERS).rev().map(letter)).collect()
    }

    /// Puts new markers into a value, so that it can be sent again. `renamed` keeps the changes alike across values.
    pub fn renew(&mut self, value: &mut Value, renamed: &mut HashMap<String, String>) {
        match value {
            Value::String(text) => *text = self.renew_text(text, renamed),
            Value::Array(items) => {
                for item in items {
                    self.renew(item, renamed);
                }
            }
            Value::Object(members) => {
                for (name, mut member) in std::mem::take(members) {
                    self.renew(&mut member, renamed);
                    members.insert(self.renew_text(&name, renamed), member);
                }
            }
            _ => {}
        }
    }

    fn renew_text(&mut self, text: &str, renamed: &mut HashMap<String, String>) -> String {
        let renew = |old: &Captures<'_>| {
            let new = renamed.entry(old[0].to_ascii_lowercase()).or_insert_with(|| self.next());
            if old[0].starts_with(PREFIX) { new.clone() } else { new.to_ascii_uppercase() }
        };
        MARKER.replace_all(text, renew).into_owned()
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
