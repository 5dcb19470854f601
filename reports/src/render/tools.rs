//! Which tools a run called and how they answered, and why it left the others alone.

use std::collections::BTreeMap;
use std::fmt;

use super::table::Table;
use crate::model::{Report, ToolUse, Withheld};
use crate::text::counted;

/// The tools of one server that were not called for one reason.
pub struct UncalledTools<'a> {
    pub subject: Option<&'a str>,
    withheld: Option<Withheld>,
    pub names: Vec<&'a str>,
}

impl Report {
    /// Says how many of the listed tools were called, and which flag calls more. It holds no text from a subject.
    pub(super) fn tools_called(&self) -> Option<String> {
        let count = count_tools(self.tools.iter())?;
        let has = |withheld| self.tools.iter().any(|tool| tool.withheld == Some(withheld));
        let advice = match [Withheld::NoCalls, Withheld::OpenWorld, Withheld::NotReadOnly].map(has) {
            [true, _, _] => ": drop --no-calls",
            [_, true, true] => ": add --call-read-only, --call NAME or --call-all",
            [_, true, false] => ": add --call-read-only",
            [_, false, true] => ": add --call NAME or --call-all",
            [_, false, false] => "",
        };
        Some(count + advice)
    }

    pub(super) fn uncalled_tools(&self) -> Vec<UncalledTools<'_>> {
        let mut names = BTreeMap::<_, Vec<_>>::new();
        for tool in self.tools.iter().filter(|tool| tool.calls == 0) {
            names.entry((tool.subject.as_deref(), tool.withheld)).or_default().push(tool.name.as_str());
        }
        names.into_iter().map(|((subject, withheld), names)| UncalledTools { subject, withheld, names }).collect()
    }

    /// A row for each tool that was called, or `None` if none was. [`Report::uncalled_tools`] has the others.
    pub(super) fn tool_table(&self) -> Option<Table> {
        let mut table = Table::ending_in_words(&["tool", "calls", "succeeded", "refused", ""]);
        for tool in self.tools.iter().filter(|tool| tool.calls > 0) {
            let subject = tool.subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
            let mut row = vec![subject + &tool.name];
            row.extend([tool.calls, tool.succeeded, tool.refused].map(|count| count.to_string()));
            row.push(tool.commonest_refusal.clone().unwrap_or_default());
            table.rows.push(row);
        }
        if self.tools.iter().any(|tool| tool.commonest_refusal.is_some()) {
            *table.head.last_mut()? = "commonest refusal".to_owned();
        }
        (!table.rows.is_empty()).then_some(table)
    }
}

/// Returns text such as `3 of 11 tools called`, or `None` if no tool was listed.
pub fn count_tools<'a>(tools: impl Iterator<Item = &'a ToolUse> + Clone) -> Option<String> {
    let listed = tools.clone().count();
    let called = tools.filter(|tool| tool.calls > 0);
    let mut text = format!("{} of {} called", called.clone().count(), counted(listed, "tool"));
    match called.filter(|tool| tool.succeeded == 0).count() {
        0 => {}
        never_succeeded => text += &format!(" ({never_succeeded} without success)"),
    }
    (listed > 0).then_some(text)
}

impl UncalledTools<'_> {
    pub fn reason(&self) -> &'static str {
        match self.withheld {
            Some(Withheld::NoCalls) => "--no-calls was given",
            Some(Withheld::Excepted) => "named with --no-call",
            Some(Withheld::OpenWorld) => {
                "read-only, but not marked `openWorldHint: false`; --call-read-only calls them"
            }
            Some(Withheld::NotReadOnly) => "not marked `readOnlyHint: true`; --call NAME calls one, and --call-all all",
            None => "nothing in this run called them",
        }
    }
}

impl fmt::Display for UncalledTools<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(subject) = self.subject {
            write!(f, "{subject}: ")?;
        }
        write!(f, "{} ({})", self.names.join(", "), self.reason())
    }
}
