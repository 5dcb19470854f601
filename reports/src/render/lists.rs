//! The lists that only some reports have, in one form for the terminal, Markdown and HTML.

use indexmap::IndexSet;
use mcp_proctor_scenarios::{Era, json};

use super::summary::safe_link;
use crate::model::{MigrationStep, ReceivedCall, Report};

/// The JSON report has them all.
const MAX_NAMES: usize = 30;
const MAX_CALLS: usize = 50;

pub struct List<'a> {
    pub title: String,
    pub items: Vec<Item<'a>>,
}

pub struct Item<'a> {
    /// It may hold text from a subject.
    pub text: String,
    pub link: Option<&'a str>,
}

impl Report {
    pub(super) fn lists(&self) -> Vec<List<'_>> {
        let checklist = format!("To speak {} too", Era::Modern.newest());
        let mut lists = vec![
            List { title: checklist, items: self.migration.iter().map(migration_item).collect() },
            List { title: "Touched by no scenario".to_owned(), items: self.untouched_items() },
            List { title: "Calls received".to_owned(), items: call_items(self.calls.as_deref().unwrap_or_default()) },
        ];
        lists.retain(|list| !list.items.is_empty());
        lists
    }

    fn untouched_items(&self) -> Vec<Item<'_>> {
        let subjects: IndexSet<_> = self.subjects.iter().map(|subject| subject.name.as_deref()).collect();
        let mut items = Vec::new();
        for subject in subjects.into_iter().filter(|_| self.knows_coverage()) {
            for kind in self.untouched(subject).into_iter().filter(|kind| !kind.names.is_empty()) {
                let count = format!("{} of {}", kind.names.len(), kind.listed);
                let text = format!("{}{} ({count}): {}", prefix(subject), kind.kind, some_of(&kind.names));
                items.push(Item { text, link: None });
            }
        }
        items
    }
}

fn migration_item(step: &MigrationStep) -> Item<'_> {
    let mut text = prefix(step.subject.as_deref()) + &step.text;
    if !step.tools.is_empty() {
        text += &format!(" Tools: {}.", some_of(&step.tools.iter().map(String::as_str).collect::<Vec<_>>()));
    }
    Item { text, link: safe_link(&step.link) }
}

fn call_items(calls: &[ReceivedCall]) -> Vec<Item<'static>> {
    let describe =
        |call: &ReceivedCall| format!("{} {} {}", call.method, call.name, json::brief(Some(&call.arguments)));
    let more = (calls.len() > MAX_CALLS).then(|| format!("and {} more", calls.len() - MAX_CALLS));
    calls.iter().take(MAX_CALLS).map(describe).chain(more).map(|text| Item { text, link: None }).collect()
}

fn prefix(subject: Option<&str>) -> String {
    subject.map(|name| format!("{name}: ")).unwrap_or_default()
}

pub fn some_of(names: &[&str]) -> String {
    match names.split_at_checked(MAX_NAMES) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
