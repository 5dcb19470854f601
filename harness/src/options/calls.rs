//! Which of a server's tools the user lets us call.

use std::collections::BTreeSet;

use mcp_proctor_reports::Withheld;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::language::nearest;
use serde_json::Value;

use crate::Error;

/// Which tools the built-in suite may call. By default: those marked `readOnlyHint: true` and `openWorldHint: false`.
#[derive(Clone, Debug, Default)]
pub struct Calls {
    /// None at all, not even one that does not exist.
    pub none: bool,
    /// Every tool marked `readOnlyHint: true`, whatever its `openWorldHint`.
    pub read_only: bool,
    /// Every tool, whatever its marks.
    pub all: bool,
    /// These tools, whatever their marks. `*` in a name stands for any text.
    pub named: Vec<String>,
    /// Not these tools, whatever else permits them. `*` in a name stands for any text.
    pub excepted: Vec<String>,
    /// The official fixtures are permitted to the scenarios that name them.
    pub fixtures: bool,
}

impl Calls {
    pub(crate) fn permits(&self, tool: &Value) -> bool {
        let hints = &tool["annotations"];
        let harmless = hints["readOnlyHint"] == true && (self.read_only || hints["openWorldHint"] == false);
        // Scenarios find this fixture by its schema, as they do any tool that has mirrored arguments.
        let is_fixture = self.fixtures && tool["name"] == "test_x_mcp_header";
        let name = tool["name"].as_str().unwrap_or_default();
        !self.forbids(name) && (harmless || is_fixture || self.all || self.names(name))
    }

    pub(crate) fn forbids(&self, name: &str) -> bool {
        self.none || self.excepted.iter().any(|pattern| Calls::is_match(pattern, name))
    }

    pub(crate) fn names(&self, name: &str) -> bool {
        self.named.iter().any(|pattern| Calls::is_match(pattern, name))
    }

    /// Whether a tool that is not marked read-only may be called.
    pub(crate) fn may_change_things(&self) -> bool {
        self.all || !self.named.is_empty()
    }

    pub(crate) fn is_match(pattern: &str, name: &str) -> bool {
        let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
        middle.split('*').fold(between, |left, part| Some(left?.split_once(part)?.1)).is_some()
    }

    /// Says why a tool may not be called, if it may not.
    pub(crate) fn withholds(&self, tool: &Value) -> Option<Withheld> {
        (!self.permits(tool)).then(|| match tool["annotations"]["readOnlyHint"] {
            _ if self.none => Withheld::NoCalls,
            _ if self.forbids(tool["name"].as_str().unwrap_or_default()) => Withheld::Excepted,
            Value::Bool(true) => Withheld::OpenWorld,
            _ => Withheld::NotReadOnly,
        })
    }

    /// An error for each name or pattern that matches none of `listed`, the tools of every revision that is played.
    pub(crate) fn check_names(&self, listed: &BTreeSet<String>) -> Result<(), Error> {
        let mut problems = Vec::new();
        for (flag, patterns) in [("--call", &self.named), ("--no-call", &self.excepted)] {
            let unmatched = patterns.iter().filter(|pattern| !listed.iter().any(|name| Calls::is_match(pattern, name)));
            problems.extend(unmatched.map(|pattern| describe_unmatched(flag, pattern, listed)));
        }
        if problems.is_empty() { Ok(()) } else { Err(Error::Usage(problems.join("\n"))) }
    }
}

fn describe_unmatched(flag: &str, pattern: &str, listed: &BTreeSet<String>) -> String {
    let names: Vec<_> = listed.iter().map(String::as_str).collect();
    let hint = match nearest(pattern, names.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if names.is_empty() => "it lists no tools".to_owned(),
        None => format!("it lists {}", clip(&names.join(", "), 400)),
    };
    format!("{flag} names `{pattern}`, but the server has no such tool; {hint}")
}
