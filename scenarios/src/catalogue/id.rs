//! The id of a catalogue entry, as a value that the compiler checks.

use std::fmt;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Serialize, Serializer};

use super::Requirement;

/// The id of a requirement, stored as its position in the catalogue. [`ids`] has a constant for each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequirementId(u16);

/// A constant for each entry, written by `build.rs`: `ping.answered` is `ids::PING_ANSWERED`.
pub mod ids {
    use super::RequirementId;

    include!(concat!(env!("OUT_DIR"), "/ids.rs"));
}

impl RequirementId {
    /// Looks up an id that is written as text, as in a user's file or a saved report.
    pub fn named(name: &str) -> Option<RequirementId> {
        static BY_NAME: LazyLock<HashMap<&str, RequirementId>> =
            LazyLock::new(|| ids::NAMES.iter().copied().zip((0..).map(RequirementId)).collect());
        BY_NAME.get(name).copied()
    }

    pub fn as_str(self) -> &'static str {
        ids::NAMES[usize::from(self.0)]
    }

    pub fn requirement(self) -> &'static Requirement {
        &super::all()[usize::from(self.0)]
    }
}

impl fmt::Display for RequirementId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for RequirementId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for RequirementId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Reports hold ids as text, because a saved one may name an id that this release lacks.
impl PartialEq<RequirementId> for String {
    fn eq(&self, id: &RequirementId) -> bool {
        self == id.as_str()
    }
}
