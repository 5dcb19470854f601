//! Merging the reports of several shards, or on several subjects, into one.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::bench::Benchmark;
use crate::model::{EntryUse, Report, ScenarioStatus, Subject, ToolUse};

impl Report {
    /// Labels every result with `name`, such as a server's name in a host's configuration, so that it stays apart from
    /// other subjects' results in a merged report. Does nothing if the report is labelled already.
    pub fn name_subject(&mut self, name: &str) {
        if self.subjects.iter().any(|subject| subject.name.is_some()) {
            return;
        }
        for subject in &mut self.subjects {
            subject.name = Some(name.to_owned());
            subject.is_complete = Some(self.incomplete.is_empty());
        }
        for finding in &mut self.findings {
            finding.subject = Some(name.to_owned());
        }
        for requirement in &mut self.requirements {
            requirement.subject = Some(name.to_owned());
        }
        for scenario in &mut self.scenarios {
            scenario.subject = Some(name.to_owned());
        }
        for tool in &mut self.tools {
            tool.subject = Some(name.to_owned());
        }
        for entry in self.prompts.iter_mut().chain(&mut self.resources) {
            entry.subject = Some(name.to_owned());
        }
        for step in &mut self.migration {
            step.subject = Some(name.to_owned());
        }
        for text in self.incomplete.iter_mut().chain(&mut self.remarks).chain(&mut self.routine_remarks) {
            *text = format!("{name}: {text}");
        }
    }

    /// Merges several reports and sets the verdict. The results of one subject are joined. Those of different subjects
    /// stay apart, under the names given by [`Report::name_subject`], or else under the subjects' own names.
    pub fn merge(parts: impl IntoIterator<Item = Report>) -> Report {
        let mut parts: Vec<Report> = parts.into_iter().collect();
        name_different_subjects(&mut parts);
        let benchmarks = parts.iter_mut().filter_map(|part| part.bench.take()).collect();
        let mut merged = Report { bench: Benchmark::merge(benchmarks), ..Report::default() };
        if parts.iter().all(Report::is_of_fuzz) {
            merged.seed = parts.first().and_then(|part| part.seed);
        }
        merged.has_coverage = !parts.is_empty() && parts.iter().all(|part| part.has_coverage);
        if parts.is_empty() {
            merged.incomplete.push("there was no report to merge".into());
        }
        for part in parts {
            merged.strict |= part.strict;
            merged.seconds += part.seconds;
            merged.subjects.extend(part.subjects);
            merged.findings.extend(part.findings);
            merged.requirements.extend(part.requirements);
            merged.scenarios.extend(part.scenarios);
            merged.incomplete.extend(part.incomplete);
            merged.remarks.extend(part.remarks);
            merged.routine_remarks.extend(part.routine_remarks);
            merged.tools.extend(part.tools);
            merged.prompts.extend(part.prompts);
            merged.resources.extend(part.resources);
            merged.migration.extend(part.migration);
            if let Some(calls) = part.calls {
                merged.calls.get_or_insert_default().extend(calls);
            }
            merged.stale.extend(part.stale);
        }
        merged.join_duplicates();
        merged.forget_stale_entries_in_use();
        merged.judge_benchmark();
        merged.conclude();
        merged
    }

    fn join_duplicates(&mut self) {
        join_by_key(
            &mut self.subjects,
            |subject| (subject.name.clone(), subject.role, subject.transport),
            |first, other| {
                first.revisions.extend(other.revisions);
                first.revisions.sort();
                first.revisions.dedup();
                first.identity = first.identity.take().or(other.identity);
                first.is_complete = first.is_complete.min(other.is_complete);
                // One part that left nothing out makes the whole run complete in that respect.
                if first.selection.is_empty() || other.selection.is_empty() {
                    first.selection.clear();
                } else {
                    first.selection.extend(other.selection);
                    keep_first_by_key(&mut first.selection, String::clone);
                }
            },
        );
        join_by_key(
            &mut self.findings,
            |finding| (finding.group_key(), finding.revision, finding.transport),
            |first, other| first.absorb(&other),
        );
        join_by_key(
            &mut self.requirements,
            |result| (result.subject.clone(), result.id.clone(), result.revision, result.transport, result.role),
            |first, other| {
                first.status = first.status.max(other.status);
                first.tested_by.extend(other.tested_by);
                keep_first_by_key(&mut first.tested_by, String::clone);
            },
        );
        join_by_key(
            &mut self.scenarios,
            |result| (result.subject.clone(), result.name.clone(), result.revision, result.transport),
            |first, other| {
                if precedence(other.status) > precedence(first.status) {
                    *first = other;
                }
            },
        );
        keep_first_by_key(&mut self.incomplete, String::clone);
        keep_first_by_key(&mut self.remarks, String::clone);
        keep_first_by_key(&mut self.routine_remarks, String::clone);
        self.join_tools();
        for entries in [&mut self.prompts, &mut self.resources] {
            let add = |first: &mut EntryUse, other: EntryUse| first.calls = first.calls.saturating_add(other.calls);
            join_by_key(entries, |entry| (entry.subject.clone(), entry.name.clone()), add);
        }
        keep_first_by_key(&mut self.migration, |step| (step.subject.clone(), step.text.clone()));
        keep_first_by_key(&mut self.stale, |stale| stale.entry.clone());
    }

    /// Adds up the calls of each tool that is listed more than once.
    #[doc(hidden)]
    pub fn join_tools(&mut self) {
        join_by_key(&mut self.tools, |tool| (tool.subject.clone(), tool.name.clone()), ToolUse::absorb);
    }

    /// A baseline entry that passed in one shard is not stale if it excused a failure in another.
    fn forget_stale_entries_in_use(&mut self) {
        let known = self.findings.iter().filter_map(|finding| finding.known.as_ref());
        let in_use: HashSet<&String> = known.map(|known| &known.entry).collect();
        self.stale.retain(|stale| !in_use.contains(&stale.entry));
    }
}

/// Of two results of one scenario, the one with the higher precedence is kept.
fn precedence(status: ScenarioStatus) -> u8 {
    match status {
        ScenarioStatus::Skipped => 0,
        ScenarioStatus::Passed => 1,
        ScenarioStatus::Failed => 2,
    }
}

/// Labels each part with its subject, unless all parts are about the same one.
fn name_different_subjects(parts: &mut [Report]) {
    let names = SubjectNames::new(parts);
    let labels: Vec<Option<String>> =
        parts.iter().map(|part| part.subjects.first().map(|subject| names.of(subject).to_owned())).collect();
    let distinct: HashSet<&String> = labels.iter().flatten().collect();
    if distinct.len() < 2 {
        return;
    }
    for (part, label) in parts.iter_mut().zip(&labels) {
        if let Some(label) = label {
            part.name_subject(label);
        }
    }
}

/// Chooses a name for each subject, such that the parts about one subject get the same name.
///
/// One server may have a target for each transport, and another port in each shard. So its identity, which is the name
/// and version that it reports, is preferred to its target.
#[derive(Default)]
struct SubjectNames<'a> {
    /// A shard whose server did not start has no identity, but another shard may have one for the same target.
    identity_by_target: HashMap<&'a str, &'a str>,
    /// Identities that different servers share, as when they keep their SDK's default name.
    ambiguous_identities: HashSet<&'a str>,
}

impl<'a> SubjectNames<'a> {
    fn new(parts: &'a [Report]) -> SubjectNames<'a> {
        let mut names = SubjectNames::default();
        let mut first_targets = HashMap::new();
        for part in parts {
            let Some(subject) = part.subjects.first() else { continue };
            let Some(identity) = &subject.identity else { continue };
            names.identity_by_target.insert(&subject.target, identity);
            if part.shard.is_none() {
                let first_target = *first_targets.entry((identity, subject.transport)).or_insert(&subject.target);
                if *first_target != subject.target {
                    names.ambiguous_identities.insert(identity);
                }
            }
        }
        names
    }

    fn of(&self, subject: &'a Subject) -> &'a str {
        if let Some(name) = &subject.name {
            return name;
        }
        match subject.identity.as_deref().or(self.identity_by_target.get(subject.target.as_str()).copied()) {
            Some(identity) if !self.ambiguous_identities.contains(identity) => identity,
            _ => &subject.target,
        }
    }
}

/// Keeps the first item with each key, and calls `join` with it and each later item that has the same key.
fn join_by_key<T, K: Hash + Eq>(items: &mut Vec<T>, key: impl Fn(&T) -> K, join: impl Fn(&mut T, T)) {
    let mut joined = IndexMap::with_capacity(items.len());
    for item in items.drain(..) {
        match joined.entry(key(&item)) {
            Entry::Occupied(first) => join(first.into_mut(), item),
            Entry::Vacant(slot) => {
                slot.insert(item);
            }
        }
    }
    items.extend(joined.into_values());
}

fn keep_first_by_key<T, K: Hash + Eq>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(key(item)));
}
