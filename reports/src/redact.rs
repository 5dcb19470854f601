//! Taking secrets out of a report.

use std::borrow::Cow;

use serde_json::Value;

use crate::bench::Benchmark;
use crate::{Finding, Location, Report, Secrets};

impl Report {
    /// Masks `secrets` in all text that came from a subject or the user.
    pub fn redact(&mut self, secrets: &Secrets) {
        mask_all(self.incomplete.iter_mut().chain(&mut self.remarks), secrets);
        for subject in &mut self.subjects {
            mask_all([&mut subject.target].into_iter().chain(&mut subject.identity).chain(&mut subject.name), secrets);
        }
        self.findings.iter_mut().for_each(|finding| finding.redact(secrets));
        mask_all(self.requirements.iter_mut().flat_map(|requirement| &mut requirement.subject), secrets);
        for scenario in &mut self.scenarios {
            mask_all(
                [&mut scenario.name].into_iter().chain(&mut scenario.reason).chain(&mut scenario.subject),
                secrets,
            );
            mask_all(scenario.conversation.iter_mut().map(|line| &mut line.text), secrets);
        }
        self.bench.iter_mut().for_each(|bench| bench.redact(secrets));
        for stale in &mut self.stale {
            mask_all([&mut stale.entry], secrets);
            stale.location.redact(secrets);
        }
    }
}

impl Finding {
    fn redact(&mut self, secrets: &Secrets) {
        mask_all([&mut self.headline, &mut self.message].into_iter().chain(&mut self.also), secrets);
        mask_all(
            [&mut self.help, &mut self.scenario, &mut self.again, &mut self.subject].into_iter().flatten(),
            secrets,
        );
        mask_all(self.evidence.iter_mut().map(|line| &mut line.text), secrets);
        if let Some(known) = &mut self.known {
            mask_all([&mut known.entry].into_iter().chain(&mut known.reason), secrets);
        }
        if let Some(location) = &mut self.location {
            location.redact(secrets);
        }
        if let Some(difference) = &mut self.difference {
            mask_all([&mut difference.path], secrets);
            secrets.mask_json(&mut difference.expected);
            secrets.mask_json(&mut difference.found);
        }
    }
}

impl Benchmark {
    fn redact(&mut self, secrets: &Secrets) {
        mask_all(self.comparisons.iter_mut().map(|comparison| &mut comparison.reference), secrets);
        mask_all(self.sweep.iter_mut().flat_map(|step| &mut step.broke), secrets);
        for measurement in &mut self.measurements {
            mask_all([&mut measurement.target].into_iter().chain(&mut measurement.identity), secrets);
            for operation in measurement.operations.iter_mut().chain(&mut measurement.sequences) {
                let firsts = operation.failures.values_mut().map(|failures| &mut failures.first);
                mask_all([&mut operation.name].into_iter().chain(firsts), secrets);
            }
        }
    }
}

impl Location {
    fn redact(&mut self, secrets: &Secrets) {
        mask_all([&mut self.file], secrets);
        if let Cow::Owned(masked) = secrets.mask(&self.text) {
            let [before, marked, _] = self.split().map(|part| secrets.mask(part).chars().count());
            (self.column, self.width, self.text) = (before + 1, marked, masked);
        }
    }
}

impl Secrets {
    /// Masks every key, string and number of `value`, which stays valid JSON.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                if let Cow::Owned(masked) = self.mask(&number.to_string()) {
                    *value = masked.into();
                }
            }
            Value::String(text) => mask_all([text], self),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.mask_json(member));
                if members.keys().any(|key| self.mask(key) != key.as_str()) {
                    let renamed = |(key, member): (String, Value)| (self.mask(&key).into_owned(), member);
                    *members = std::mem::take(members).into_iter().map(renamed).collect();
                }
            }
        }
    }
}

fn mask_all<'a>(texts: impl IntoIterator<Item = &'a mut String>, secrets: &Secrets) {
    for text in texts {
        if let Cow::Owned(masked) = secrets.mask(text) {
            *text = masked;
        }
    }
}
