//! Joining the reports of several shards or subjects into one.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::bench::Benchmark;
use crate::{Finding, Report, ScenarioStatus, Subject};

/// How many other messages a finding keeps.
const MAX_ALSO: usize = 15;

impl Report {
    /// Says whose results these are, such as a server's name in a host's configuration, so that they stay apart from
    /// those of others in a merged report. What has a name keeps it.
    pub fn name_subject(&mut self, name: &str) {
        if self.subjects.iter().any(|subject| subject.name.is_some()) {
            return;
        }
        let names = (self.subjects.iter_mut().map(|subject| &mut subject.name))
            .chain(self.findings.iter_mut().map(|finding| &mut finding.subject))
            .chain(self.requirements.iter_mut().map(|requirement| &mut requirement.subject))
            .chain(self.scenarios.iter_mut().map(|scenario| &mut scenario.subject));
        names.for_each(|slot| *slot = Some(name.to_owned()));
        self.incomplete.iter_mut().chain(&mut self.remarks).for_each(|text| *text = format!("{name}: {text}"));
    }

    /// One report from several, with its verdict. Shards of one subject are joined. Parts on different subjects stay
    /// apart, under the names given by [`Report::name_subject`], or else under the names that the subjects gave.
    pub fn merge(parts: impl IntoIterator<Item = Report>) -> Report {
        let mut parts: Vec<Report> = parts.into_iter().collect();
        name_different_subjects(&mut parts);
        let benchmarks = parts.iter_mut().filter_map(|part| part.bench.take()).collect();
        let mut all = Report { bench: Benchmark::merge(benchmarks), ..Report::default() };
        if parts.is_empty() {
            all.incomplete.push("there was no report to merge".into());
        }
        for part in parts {
            all.strict |= part.strict;
            all.seconds += part.seconds;
            all.subjects.extend(part.subjects);
            all.findings.extend(part.findings);
            all.requirements.extend(part.requirements);
            all.scenarios.extend(part.scenarios);
            all.incomplete.extend(part.incomplete);
            all.remarks.extend(part.remarks);
            all.stale.extend(part.stale);
        }
        all.join_repeats();
        all.judge_benchmark();
        all.conclude();
        all
    }

    fn join_repeats(&mut self) {
        join(
            &mut self.subjects,
            |subject| (subject.name.clone(), subject.role, subject.transport),
            |first, other| {
                first.revisions.extend(other.revisions);
                first.revisions.sort();
                first.revisions.dedup();
            },
        );
        join(
            &mut self.findings,
            |finding| (finding.group(), finding.revision, finding.transport),
            |first, other| first.absorb(&other),
        );
        join(
            &mut self.requirements,
            |result| (result.subject.clone(), result.id.clone(), result.revision, result.transport, result.role),
            |first, other| first.status = first.status.max(other.status),
        );
        let weight = |status| [ScenarioStatus::Passed, ScenarioStatus::Failed].iter().position(|ran| *ran == status);
        join(
            &mut self.scenarios,
            |result| (result.subject.clone(), result.name.clone(), result.revision, result.transport),
            |first, other| {
                if weight(other.status) > weight(first.status) {
                    *first = other;
                }
            },
        );
        join(&mut self.incomplete, String::clone, |_, _| {});
        join(&mut self.remarks, String::clone, |_, _| {});
        join(&mut self.stale, |stale| stale.entry.clone(), |_, _| {});
        // What passed in one shard may have failed in another.
        let needed: HashSet<&str> =
            self.findings.iter().filter_map(|f| Some(f.known.as_ref()?.entry.as_str())).collect();
        self.stale.retain(|stale| !needed.contains(stale.entry.as_str()));
    }
}

impl Finding {
    /// Findings are shown as one if they have the same cause, and the same bearing on the verdict.
    pub(crate) fn group(&self) -> impl Hash + Eq + use<> {
        (self.cause(), self.severity, self.known.is_some())
    }

    /// Counts `other` as more sightings of this finding.
    pub fn absorb(&mut self, other: &Finding) {
        self.count = self.count.saturating_add(other.count);
        for message in std::iter::once(&other.message).chain(&other.also) {
            if self.also.len() < MAX_ALSO && *message != self.message && !self.also.contains(message) {
                self.also.push(message.clone());
            }
        }
    }
}

/// Names the parts that have no name, unless all are on one subject. That may have a target for each transport, and
/// another port in each shard, so the name that it gives itself counts before its target.
fn name_different_subjects(parts: &mut [Report]) {
    // A shard whose subject did not start has no identity, but its target tells whose it is.
    let mut identities = HashMap::new();
    // Different servers may keep their SDK's default name.
    let (mut targets, mut ambiguous) = (HashMap::new(), HashSet::new());
    for part in parts.iter() {
        let Some(Subject { identity: Some(identity), target, transport, .. }) = part.subjects.first() else { continue };
        identities.insert(target, identity);
        if part.shard.is_none() && *targets.entry((identity, transport)).or_insert(target) != target {
            ambiguous.insert(identity);
        }
    }
    let label = |subject: &Subject| {
        let identity = subject.identity.as_ref().or(identities.get(&subject.target).copied());
        subject.name.as_ref().or(identity.filter(|name| !ambiguous.contains(name))).unwrap_or(&subject.target).clone()
    };
    let labels: Vec<Option<String>> = parts.iter().map(|part| part.subjects.first().map(label)).collect();
    if labels.iter().flatten().collect::<HashSet<_>>().len() > 1 {
        for (part, label) in parts.iter_mut().zip(labels) {
            label.inspect(|label| part.name_subject(label));
        }
    }
}

/// Folds each item into the first that has its key.
fn join<T, K: Hash + Eq>(items: &mut Vec<T>, key: impl Fn(&T) -> K, fold: impl Fn(&mut T, T)) {
    let mut joined = IndexMap::with_capacity(items.len());
    for item in items.drain(..) {
        match joined.entry(key(&item)) {
            Entry::Occupied(mut first) => fold(first.get_mut(), item),
            Entry::Vacant(slot) => drop(slot.insert(item)),
        }
    }
    items.extend(joined.into_values());
}
