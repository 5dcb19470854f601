//! Which of a server's tools, prompts and resources no scenario touched, and the gate on their share.

use mcp_proctor_scenarios::Role;

use crate::model::{EntryUse, Finding, Report};

/// The names of one kind, such as `tools`, that no scenario touched.
pub(crate) struct Untouched<'a> {
    pub kind: &'static str,
    pub names: Vec<&'a str>,
    /// How many of the kind the server listed.
    pub listed: usize,
}

impl Report {
    /// Whether every scenario has had its turn, which in a shard or an incomplete run it has not.
    pub(crate) fn knows_coverage(&self) -> bool {
        self.has_coverage && self.shard.is_none() && self.incomplete.is_empty()
    }

    /// `subject` is the name of a server, in a report on several.
    pub(crate) fn untouched<'a>(&'a self, subject: Option<&str>) -> [Untouched<'a>; 3] {
        let of_kind = |kind, mut all: Vec<(&'a Option<String>, &'a str, u64)>| {
            all.retain(|(own, ..)| own.as_deref() == subject);
            let names = all.iter().filter(|(.., calls)| *calls == 0).map(|(_, name, _)| *name).collect();
            Untouched { kind, names, listed: all.len() }
        };
        let parts = |entry: &'a EntryUse| (&entry.subject, entry.name.as_str(), entry.calls);
        [
            of_kind("tools", self.tools.iter().map(|tool| (&tool.subject, tool.name.as_str(), tool.calls)).collect()),
            of_kind("prompts", self.prompts.iter().map(parts).collect()),
            of_kind("resources", self.resources.iter().map(parts).collect()),
        ]
    }

    /// Adds a finding for each server of whose tools, prompts and resources the scenarios touched less than `percent`.
    #[doc(hidden)]
    pub fn require_coverage(&mut self, percent: u8) {
        self.findings.retain(|finding| finding.requirement != Finding::COVERAGE);
        if !self.knows_coverage() {
            return;
        }
        for subject in self.subjects.clone() {
            let Some(revision) = subject.revisions.last() else { continue };
            let kinds = self.untouched(subject.name.as_deref());
            let listed: usize = kinds.iter().map(|kind| kind.listed).sum();
            let touched = listed - kinds.iter().map(|kind| kind.names.len()).sum::<usize>();
            if listed == 0 {
                self.leave_incomplete("coverage cannot be measured, as the server listed nothing".to_owned());
            } else if touched * 100 < listed * usize::from(percent) {
                let message = format!(
                    "they touch {touched} of {listed} tools, prompts and resources ({}%), and {percent}% is required",
                    touched * 100 / listed
                );
                self.findings.push(Finding {
                    headline: "the scenarios touch too little of the server".to_owned(),
                    help: Some("write a scenario for what is listed as untouched".to_owned()),
                    subject: subject.name,
                    ..Finding::new(Finding::COVERAGE, Role::Server, *revision, subject.transport, message)
                });
            }
        }
    }
}
