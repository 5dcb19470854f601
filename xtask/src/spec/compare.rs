//! Compares our verdicts on messages with those of the official schemas.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::{Level, RequirementId};
use mcp_proctor_scenarios::shapes::{self, Observer, Part};
use serde_json::{Value, json};

use super::errata;
use super::generate::{fill, instances};
use super::mutate::Mutator;
use super::official::{Kind, Official, Subject};
use crate::Result;

pub fn problems(dir: &Path) -> Result<Vec<String>> {
    let officials = Revision::ALL.iter().map(|revision| Official::read(dir, *revision)).collect::<Result<Vec<_>>>()?;
    let mut cases = Vec::new();
    for official in &officials {
        cases.extend(official.subjects().into_iter().map(|subject| Case::new(official, subject)));
    }
    let names: BTreeSet<&str> = officials.iter().flat_map(|official| official.methods().into_keys()).collect();

    let (mut differences, mut problems) = (BTreeSet::new(), Vec::new());
    for official in &officials {
        let revision = official.revision;
        let methods = official.methods();
        for name in &names {
            let (ours, theirs) = (shapes::method(revision, name), methods.get(name).map(|(_, method)| *method));
            if ours != theirs {
                differences.insert(format!("{revision} {name}: we have {ours:?}, they have {theirs:?}"));
            }
        }
        let own: Vec<_> = cases.iter().filter(|case| case.official.revision == revision).collect();
        let mut tally = Tally::default();
        for case in &own {
            case.compare(&cases, &mut tally, &mut differences)?;
        }
        let examples = placed_examples(official, &own, &mut problems);
        let Tally { valid, invalid, differing } = tally;
        println!(
            "{revision}: {examples} examples; {valid} valid and {invalid} invalid messages; {differing} verdicts differ"
        );
    }
    problems.extend(errata::unexplained(differences));
    Ok(problems)
}

#[derive(Default)]
struct Tally {
    valid: usize,
    invalid: usize,
    differing: usize,
}

struct Case<'a> {
    official: &'a Official,
    subject: Subject,
    seeds: Vec<Value>,
}

impl<'a> Case<'a> {
    fn new(official: &'a Official, subject: Subject) -> Self {
        let mut seeds = instances(official, &subject.schema);
        seeds.extend(subject.examples.iter().map(|example| json!({ subject.kind.member(): example })));
        Case { official, subject, seeds }
    }

    /// The instances of every revision are tried, which shows that each field is marked with the right ones.
    fn compare(&self, all: &[Case], tally: &mut Tally, differences: &mut BTreeSet<String>) -> Result {
        let (revision, kind) = (self.official.revision, &self.subject.kind);
        let validator = self.official.validator(&self.subject)?;
        let mut agree_on_valid = |message: &Value, change: Option<&str>| {
            let (valid, error) = (validator.is_valid(message), first_error(revision, kind, message));
            *(if valid { &mut tally.valid } else { &mut tally.invalid }) += 1;
            if valid != error.is_none() {
                tally.differing += 1;
                let what = change.map_or_else(|| message.to_string(), str::to_owned);
                let verdict =
                    error.as_ref().map_or("only they refuse".to_owned(), |error| format!("only we refuse: {error}"));
                differences.insert(format!("{revision} {kind:?} {what}: {verdict}"));
            }
            valid && error.is_none()
        };

        let (mut mutator, mut seen) = (Mutator::default(), HashSet::new());
        for case in all.iter().filter(|case| case.subject.kind == *kind) {
            for mut seed in case.seeds.iter().cloned() {
                if case.official.revision != revision {
                    fill(&mut seed, &self.seeds[0]);
                }
                if seen.insert(seed.to_string()) && agree_on_valid(&seed, None) {
                    mutator.each(&seed, &mut |mutant, change| _ = agree_on_valid(mutant, Some(change)));
                }
            }
        }
        Ok(())
    }
}

/// Counts the examples that were compared, and names any that should have been.
fn placed_examples(official: &Official, cases: &[&Case], problems: &mut Vec<String>) -> usize {
    fn holds(value: &Value, part: &Value) -> bool {
        value == part
            || value.as_array().is_some_and(|items| items.iter().any(|item| holds(item, part)))
            || value.as_object().is_some_and(|members| members.values().any(|member| holds(member, part)))
    }
    let mut placed = 0;
    for (name, examples) in &official.examples {
        for example in examples {
            let inner = ["/params", "/result", "/error/data"].iter().find_map(|pointer| example.pointer(pointer));
            if cases.iter().flat_map(|case| &case.seeds).any(|seed| holds(seed, inner.unwrap_or(example))) {
                placed += 1;
            } else if inner.is_some() || !(name.ends_with("Error") || example.get("jsonrpc").is_some()) {
                // The rest are bare JSON-RPC envelopes, to which shapes do not apply.
                problems.push(format!("{}: an example of {name} fits in no message", official.revision));
            }
        }
    }
    placed
}

/// Warnings do not count: they are for what the schemas leave open.
fn first_error(revision: Revision, kind: &Kind, message: &Value) -> Option<String> {
    struct FirstError(Revision, Option<String>);

    impl Observer for FirstError {
        fn held(&mut self, _: RequirementId) {}

        fn broken(&mut self, requirement: RequirementId, message: String) {
            if requirement.requirement().level(self.0) == Some(Level::Must) {
                self.1.get_or_insert_with(|| format!("[{requirement}] {message}"));
            }
        }
    }

    let mut observer = FirstError(revision, None);
    let value = message.get(kind.member());
    match kind {
        Kind::Params(method) => shapes::check(revision, method, Part::Params, value, &mut observer),
        Kind::Result(method) => shapes::check(revision, method, Part::Result, value, &mut observer),
        Kind::ErrorData(code) => {
            let mut error = message.clone();
            error["code"] = json!(code);
            shapes::check_error(revision, &error, &mut observer);
        }
    }
    observer.1
}
