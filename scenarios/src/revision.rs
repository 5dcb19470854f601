//! The revisions (versions) of the protocol, the features that each has, and sets of revisions.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A published revision of the specification, ordered by publication.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

/// A group of revisions in which a conversation starts in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Era {
    /// A connection opens with the `initialize` handshake.
    Legacy,
    /// There is no handshake: every request names its revision and the client's capabilities.
    Modern,
}

impl Era {
    pub fn revisions(self) -> impl DoubleEndedIterator<Item = Revision> {
        Revision::ALL.into_iter().filter(move |revision| revision.era() == self)
    }

    pub const fn newest(self) -> Revision {
        match self {
            Era::Legacy => Revision::V2025_11_25,
            Era::Modern => Revision::V2026_07_28,
        }
    }
}

impl fmt::Display for Era {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Era::Legacy => "legacy",
            Era::Modern => "modern",
        })
    }
}

impl Revision {
    pub const ALL: [Revision; 5] =
        [Self::V2024_11_05, Self::V2025_03_26, Self::V2025_06_18, Self::V2025_11_25, Self::V2026_07_28];

    /// A name from before the first published revision, which some SDKs still speak.
    pub const PRERELEASE: &str = "2024-10-07";

    pub const fn as_str(self) -> &'static str {
        match self {
            Self::V2024_11_05 => "2024-11-05",
            Self::V2025_03_26 => "2025-03-26",
            Self::V2025_06_18 => "2025-06-18",
            Self::V2025_11_25 => "2025-11-25",
            Self::V2026_07_28 => "2026-07-28",
        }
    }

    /// Returns the revision with exactly this name.
    pub fn named(name: &str) -> Option<Revision> {
        Self::ALL.into_iter().find(|revision| revision.as_str() == name)
    }

    pub const fn era(self) -> Era {
        match self {
            Self::V2026_07_28 => Era::Modern,
            _ => Era::Legacy,
        }
    }

    pub fn is_modern(self) -> bool {
        self.era() == Era::Modern
    }

    /// Whether several messages may be sent as one JSON array.
    pub fn has_batches(self) -> bool {
        self == Self::V2025_03_26
    }

    pub fn has_streamable_http(self) -> bool {
        self >= Self::V2025_03_26
    }

    /// Whether HTTP requests carry `MCP-Protocol-Version`.
    pub fn has_version_header(self) -> bool {
        self >= Self::V2025_06_18
    }

    /// Whether a server must declare `completions` to serve `completion/complete`.
    pub fn has_completions_capability(self) -> bool {
        self >= Self::V2025_03_26
    }

    pub fn has_completion_context(self) -> bool {
        self >= Self::V2025_06_18
    }

    pub fn has_elicitation(self) -> bool {
        self >= Self::V2025_06_18
    }

    pub fn has_tool_name_rules(self) -> bool {
        self >= Self::V2025_11_25
    }

    pub fn has_structured_content(self) -> bool {
        self >= Self::V2025_06_18
    }

    /// Whether a JSON Schema without `$schema` is 2020-12. Before, no dialect was named.
    pub fn has_default_dialect(self) -> bool {
        self >= Self::V2025_11_25
    }

    /// Whether an SSE stream may open with an event that has an id and no data.
    pub fn has_priming_events(self) -> bool {
        self == Self::V2025_11_25
    }

    /// Whether a server that needs a token publishes where to get one. Before, it was its own authorization server.
    pub fn has_resource_metadata(self) -> bool {
        self >= Self::V2025_06_18
    }

    /// Whether authorization metadata has several well-known places, which are tried in a given order.
    pub fn has_ordered_discovery(self) -> bool {
        self >= Self::V2025_11_25
    }

    /// Whether the URL of a metadata document is the preferred kind of client id.
    pub fn has_client_metadata_documents(self) -> bool {
        self >= Self::V2025_11_25
    }

    /// Whether tasks are in the core protocol. Later they are an extension.
    pub fn has_core_tasks(self) -> bool {
        self == Self::V2025_11_25
    }
}

/// Why text is not a revision, or not a set of revisions.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RevisionError {
    #[error("unknown revision `{0}`; known: {known}", known = Revisions::ALL)]
    Unknown(String),
    #[error("the range `{0}` is empty: write the older one first")]
    EmptyRange(String),
}

impl FromStr for Revision {
    type Err = RevisionError;

    fn from_str(name: &str) -> Result<Self, RevisionError> {
        Self::named(name.trim()).ok_or_else(|| RevisionError::Unknown(name.to_owned()))
    }
}

/// A set of revisions, written `2025-06-18`, `2025-06-18..`, `..2025-11-25`, `A..B` (both included), `legacy`,
/// `modern` or `all`, or as several of these with commas between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Revisions(
    /// One bit for each revision.
    u8,
);

impl Revisions {
    pub const ALL: Revisions = Revisions((1 << Revision::ALL.len()) - 1);
    pub const NONE: Revisions = Revisions(0);

    pub const fn contains(self, revision: Revision) -> bool {
        self.0 & (1 << revision as u8) != 0
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Revision> {
        Revision::ALL.into_iter().filter(move |revision| self.contains(*revision))
    }

    pub fn newest_in(self, era: Era) -> Option<Revision> {
        self.iter().rfind(|revision| revision.era() == era)
    }

    /// Parses one item of a list with commas.
    fn parse_item(text: &str) -> Result<Revisions, RevisionError> {
        match text.to_ascii_lowercase().as_str() {
            "all" => return Ok(Self::ALL),
            "legacy" => return Ok(Era::Legacy.revisions().collect()),
            "modern" => return Ok(Era::Modern.revisions().collect()),
            _ => {}
        }
        let Some((first, last)) = text.split_once("..") else { return Ok(text.parse::<Revision>()?.into()) };
        let [oldest, .., newest] = Revision::ALL;
        let first = if first.trim().is_empty() { oldest } else { first.parse()? };
        let last = if last.trim().is_empty() { newest } else { last.parse()? };
        if first > last {
            return Err(RevisionError::EmptyRange(text.to_owned()));
        }
        Ok(Revision::ALL.into_iter().filter(|revision| (first..=last).contains(revision)).collect())
    }
}

impl Default for Revisions {
    fn default() -> Self {
        Self::ALL
    }
}

impl From<Revision> for Revisions {
    fn from(revision: Revision) -> Self {
        Revisions(1 << revision as u8)
    }
}

impl FromIterator<Revision> for Revisions {
    fn from_iter<I: IntoIterator<Item = Revision>>(revisions: I) -> Self {
        Revisions(revisions.into_iter().fold(0, |bits, revision| bits | Revisions::from(revision).0))
    }
}

impl FromStr for Revisions {
    type Err = RevisionError;

    fn from_str(text: &str) -> Result<Self, RevisionError> {
        let mut set = Self::NONE;
        for item in text.split(',') {
            set.0 |= Self::parse_item(item.trim())?.0;
        }
        Ok(set)
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Display for Revisions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().map(Revision::as_str).collect::<Vec<_>>().join(", "))
    }
}

/// Implements `Serialize` with `Display`, and `Deserialize` with `FromStr`.
macro_rules! serde_as_text {
    ($($name:ty),*) => {$(
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    )*};
}
serde_as_text!(Revision, Revisions);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_are_read_in_every_spelling() {
        let read = |text: &str| text.parse::<Revisions>().map(|set| set.to_string()).map_err(|why| why.to_string());
        assert_eq!(read("2025-11-25..").unwrap(), "2025-11-25, 2026-07-28");
        assert_eq!(read("..2025-03-26").unwrap(), "2024-11-05, 2025-03-26");
        assert_eq!(read("2024-11-05, Modern").unwrap(), "2024-11-05, 2026-07-28");
        assert!(read("2026-07-28..2024-11-05").unwrap_err().contains("older one first"));
        assert!(read("2025-01-01").unwrap_err().contains("unknown revision"));
    }
}
