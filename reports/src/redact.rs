//! Takes secrets out of a report. Each field is masked as the kind of text that it is: a name, a command or free text.

use std::borrow::Cow;

use crate::bench::Benchmark;
use crate::{Finding, Line, Location, Mark, Report, Secrets};

/// One of the `mask` methods of [`Secrets`].
type Masker = for<'a> fn(&Secrets, &'a str) -> Cow<'a, str>;

const FREE_TEXT: Masker = Secrets::mask;
const TEXT_WITH_NAMES: Masker = Secrets::mask_except_names;
const NAME: Masker = Secrets::mask_name;
const COMMAND: Masker = Secrets::mask_command;

fn mask<'a>(secrets: &Secrets, masker: Masker, texts: impl IntoIterator<Item = &'a mut String>) {
    for text in texts {
        if let Cow::Owned(masked) = masker(secrets, text) {
            *text = masked;
        }
    }
}

impl Report {
    /// Masks `secrets` in all text that came from a subject or the user. Apply a baseline first.
    pub fn redact(&mut self, secrets: &Secrets) {
        mask(secrets, FREE_TEXT, &mut self.incomplete);
        mask(secrets, TEXT_WITH_NAMES, self.remarks.iter_mut().chain(&mut self.routine_remarks));
        mask(secrets, COMMAND, &mut self.baseline_command);
        for subject in &mut self.subjects {
            mask(secrets, COMMAND, [&mut subject.target]);
            mask(secrets, COMMAND, &mut subject.name);
            mask(secrets, NAME, &mut subject.selection);
            mask(&secrets.without_words(), FREE_TEXT, &mut subject.identity);
        }
        for finding in &mut self.findings {
            finding.redact(secrets);
        }
        for requirement in &mut self.requirements {
            mask(secrets, COMMAND, &mut requirement.subject);
            mask(secrets, NAME, &mut requirement.tested_by);
        }
        for tool in &mut self.tools {
            mask(secrets, NAME, [&mut tool.name]);
            mask(secrets, FREE_TEXT, &mut tool.commonest_refusal);
            mask(secrets, COMMAND, &mut tool.subject);
        }
        for prompt in &mut self.prompts {
            mask(secrets, NAME, [&mut prompt.name]);
            mask(secrets, COMMAND, &mut prompt.subject);
        }
        for resource in &mut self.resources {
            mask(secrets, FREE_TEXT, [&mut resource.name]);
            mask(secrets, COMMAND, &mut resource.subject);
        }
        for call in self.calls.iter_mut().flatten() {
            mask(secrets, TEXT_WITH_NAMES, [&mut call.name]);
            secrets.mask_json(&mut call.arguments);
        }
        for step in &mut self.migration {
            mask(secrets, NAME, &mut step.tools);
            mask(secrets, COMMAND, &mut step.subject);
        }
        for scenario in &mut self.scenarios {
            mask(secrets, NAME, [&mut scenario.name]);
            mask(secrets, COMMAND, &mut scenario.subject);
            mask(secrets, FREE_TEXT, &mut scenario.reason);
            for line in &mut scenario.conversation {
                line.redact(secrets);
            }
        }
        if let Some(bench) = &mut self.bench {
            bench.redact(secrets);
        }
        for stale in &mut self.stale {
            mask(secrets, NAME, [&mut stale.entry]);
            mask(secrets, NAME, &mut stale.repository_path);
            stale.location.redact(secrets, NAME);
        }
        // These reasons quote those of the scenarios, which are masked now.
        self.explain_unobserved();
    }
}

impl Finding {
    fn redact(&mut self, secrets: &Secrets) {
        // The catalogue's help is a fixed text, but that on a user's expectation may quote a result.
        let help_masker = if self.is_scenarios_own() { FREE_TEXT } else { NAME };
        mask(secrets, help_masker, &mut self.help);
        mask(secrets, NAME, [&mut self.headline]);
        mask(secrets, NAME, &mut self.scenario);
        mask(secrets, NAME, &mut self.repository_path);
        mask(secrets, NAME, &mut self.sdks);
        mask(secrets, COMMAND, &mut self.subject);
        mask(secrets, COMMAND, &mut self.again);
        mask(secrets, FREE_TEXT, [&mut self.message]);
        mask(secrets, FREE_TEXT, &mut self.also);
        mask(secrets, FREE_TEXT, &mut self.stderr);
        mask(secrets, TEXT_WITH_NAMES, &mut self.signature);
        mask(secrets, NAME, &mut self.about.tool);
        mask(secrets, NAME, &mut self.about.prompt);
        mask(secrets, FREE_TEXT, &mut self.about.resource);
        for line in &mut self.evidence {
            line.redact(secrets);
        }
        if let Some(known) = &mut self.known {
            mask(secrets, NAME, [&mut known.entry]);
            mask(secrets, NAME, &mut known.reason);
        }
        if let Some(location) = &mut self.location {
            location.redact(secrets, TEXT_WITH_NAMES);
        }
        if let Some(difference) = &mut self.difference {
            mask(secrets, FREE_TEXT, [&mut difference.path]);
            secrets.mask_json(&mut difference.expected);
            secrets.mask_json(&mut difference.found);
        }
    }
}

impl Benchmark {
    fn redact(&mut self, secrets: &Secrets) {
        mask(secrets, COMMAND, self.comparisons.iter_mut().map(|comparison| &mut comparison.reference));
        mask(secrets, NAME, self.sweep.iter_mut().flat_map(|step| &mut step.broke));
        for measurement in &mut self.measurements {
            mask(secrets, COMMAND, [&mut measurement.target]);
            mask(&secrets.without_words(), FREE_TEXT, &mut measurement.identity);
            for operation in measurement.operations.iter_mut().chain(&mut measurement.sequences) {
                mask(secrets, NAME, [&mut operation.name]);
                mask(secrets, FREE_TEXT, operation.failures.values_mut().map(|failures| &mut failures.first));
            }
        }
    }
}

impl Line {
    /// Masks the line as a whole, as a secret may reach into the marked part. The mark then takes in all of that mask.
    fn redact(&mut self, secrets: &Secrets) {
        let Cow::Owned(masked) = secrets.mask(&self.text) else { return };
        if self.mark.is_some() {
            let [before, _, after] = self.split();
            let start = common_length(secrets.mask(before).chars(), masked.chars());
            let after = common_length(secrets.mask(after).chars().rev(), masked.chars().rev());
            self.mark = Some(Mark { start, end: start.max(masked.chars().count() - after) });
        }
        self.text = masked;
    }
}

fn common_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).count()
}

impl Location {
    /// Masks the quoted line with `masker`, and keeps the caret under the same part of it.
    fn redact(&mut self, secrets: &Secrets, masker: Masker) {
        mask(secrets, NAME, [&mut self.file]);
        if let Cow::Owned(masked) = masker(secrets, &self.text) {
            let [before, marked, _] = self.split().map(|part| masker(secrets, part).chars().count());
            self.column = before + 1;
            self.width = marked;
            self.text = masked;
        }
    }
}
