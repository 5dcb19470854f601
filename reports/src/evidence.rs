//! The lines that show a conversation, and the names of what a finding is about.

use std::fmt;

use mcp_proctor_scenarios::Role;
use serde::{Deserialize, Serialize};

/// One event of a conversation, as text of bounded length. An ellipsis stands where it was cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub sender: Role,
    pub text: String,
    /// The offending part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    /// In a scenario's conversation: the requirements of the findings that are about this line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
    /// A hash of the whole event, by which a line of evidence is found again in its conversation.
    #[doc(hidden)]
    #[serde(skip)]
    pub digest: u64,
}

/// A part of a line, in characters that are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub start: usize,
    /// The first character after the part.
    pub end: usize,
}

/// The tool, prompt or resource that a finding is about, if any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Its URI, or that of its template.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
}

impl Line {
    #[doc(hidden)]
    pub fn new(sender: Role, text: String) -> Line {
        Line { sender, text, mark: None, broken: Vec::new(), digest: 0 }
    }

    /// Joins three texts, and marks the second.
    #[doc(hidden)]
    pub fn marked(sender: Role, parts: [&str; 3]) -> Line {
        let start = parts[0].chars().count();
        let mark = Mark { start, end: start + parts[1].chars().count() };
        Line { mark: Some(mark), ..Line::new(sender, parts.concat()) }
    }

    /// Splits the text into what is before the marked part, that part, and what is after it.
    pub fn split(&self) -> [&str; 3] {
        match self.mark {
            Some(mark) => split_in_three(&self.text, mark.start, mark.end.saturating_sub(mark.start)),
            None => [&self.text, "", ""],
        }
    }
}

/// Cuts `text` after `start` characters, and again after `width` more.
pub(crate) fn split_in_three(text: &str, start: usize, width: usize) -> [&str; 3] {
    let offset = |text: &str, chars: usize| text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset);
    let (before, rest) = text.split_at(offset(text, start));
    let (inside, after) = rest.split_at(offset(rest, width));
    [before, inside, after]
}

impl About {
    fn kind_and_name(&self) -> Option<(&'static str, &str)> {
        let all = [("tool", &self.tool), ("prompt", &self.prompt), ("resource", &self.resource)];
        all.into_iter().find_map(|(kind, name)| Some((kind, name.as_deref()?)))
    }

    /// Whether there is a name that `message` does not quote.
    #[doc(hidden)]
    pub fn is_missing_from(&self, message: &str) -> bool {
        self.name()
            .is_some_and(|name| ['`', '"'].iter().all(|quote| !message.contains(&format!("{quote}{name}{quote}"))))
    }

    pub fn name(&self) -> Option<&str> {
        self.kind_and_name().map(|(_, name)| name)
    }
}

/// Shows text such as ``tool `search` ``, or nothing.
impl fmt::Display for About {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind_and_name() {
            Some((kind, name)) => write!(f, "{kind} `{name}`"),
            None => Ok(()),
        }
    }
}
