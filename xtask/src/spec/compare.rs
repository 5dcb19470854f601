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
use super::official::{OfficialSchema, Payload, PayloadKind};
use crate::Result;

/// Returns a line for each disagreement with the official schemas in `dir` that no erratum explains.
pub fn problems(dir: &Path) -> Result<Vec<String>> {
    let officials: Vec<_> =
        Revision::ALL.iter().map(|revision| OfficialSchema::read(dir, *revision)).collect::<Result<_>>()?;
    let mut cases = Vec::new();
    for official in &officials {
        cases.extend(official.payloads().into_iter().map(|payload| Case::new(official, payload)));
    }
    let method_names: BTreeSet<&str> = officials.iter().flat_map(|official| official.methods().into_keys()).collect();

    let mut differences = BTreeSet::new();
    let mut problems = Vec::new();
    for official in &officials {
        let revision = official.revision;
        differences.extend(compare_methods(official, &method_names));
        let own_cases: Vec<_> = cases.iter().filter(|case| case.official.revision == revision).collect();
        let mut tally = Tally::default();
        for case in &own_cases {
            case.compare(&cases, &mut tally, &mut differences)?;
        }
        let examples = count_used_examples(official, &own_cases, &mut problems);
        let Tally { valid, invalid, differing } = tally;
        println!(
            "{revision}: {examples} examples; {valid} valid and {invalid} invalid messages; {differing} verdicts differ"
        );
    }
    problems.extend(errata::unexplained(differences));
    Ok(problems)
}

/// Returns a line for each method on whose existence or senders we disagree with `official`.
fn compare_methods(official: &OfficialSchema, names: &BTreeSet<&str>) -> Vec<String> {
    let revision = official.revision;
    let methods = official.methods();
    let mut differences = Vec::new();
    for name in names {
        let ours = shapes::method(revision, name);
        let theirs = methods.get(name).map(|official| official.method);
        if ours != theirs {
            differences.push(format!("{revision} {name}: we have {ours:?}, they have {theirs:?}"));
        }
    }
    differences
}

#[derive(Default)]
struct Tally {
    valid: usize,
    invalid: usize,
    differing: usize,
}

/// One kind of payload in one revision.
struct Case<'a> {
    official: &'a OfficialSchema,
    payload: Payload,
    /// Valid messages, the smallest first.
    seeds: Vec<Value>,
}

impl<'a> Case<'a> {
    fn new(official: &'a OfficialSchema, payload: Payload) -> Self {
        let mut seeds = instances(official, &payload.schema);
        seeds.extend(payload.examples.iter().map(|example| json!({ payload.kind.member(): example })));
        Case { official, payload, seeds }
    }

    /// Compares the verdicts on seeds and their mutants. The seeds of the other revisions in `all` are tried too,
    /// which shows that our shapes give each field the right revisions.
    fn compare(&self, all: &[Case], tally: &mut Tally, differences: &mut BTreeSet<String>) -> Result {
        let revision = self.official.revision;
        let kind = &self.payload.kind;
        let validator = self.official.validator(&self.payload)?;
        // Records the two verdicts, and returns whether both accept the message.
        let mut judge = |message: &Value, mutation: Option<&str>| {
            let they_accept = validator.is_valid(message);
            let our_error = first_error(revision, kind, message);
            if they_accept {
                tally.valid += 1;
            } else {
                tally.invalid += 1;
            }
            let difference = match our_error {
                None if they_accept => return true,
                Some(_) if !they_accept => return false,
                None => "only they refuse".to_owned(),
                Some(error) => format!("only we refuse: {error}"),
            };
            tally.differing += 1;
            let what = mutation.map_or_else(|| message.to_string(), str::to_owned);
            differences.insert(format!("{revision} {kind:?} {what}: {difference}"));
            false
        };

        let mut mutator = Mutator::default();
        let mut seen = HashSet::new();
        for case in all.iter().filter(|case| case.payload.kind == *kind) {
            for mut seed in case.seeds.iter().cloned() {
                if case.official.revision != revision {
                    fill(&mut seed, &self.seeds[0]);
                }
                if seen.insert(seed.to_string()) && judge(&seed, None) {
                    mutator.for_each_mutant(&seed, &mut |mutant, mutation| {
                        judge(mutant, Some(mutation));
                    });
                }
            }
        }
        Ok(())
    }
}

/// Counts the official examples that are part of some seed, and adds a problem for each other one that should be.
fn count_used_examples(official: &OfficialSchema, cases: &[&Case], problems: &mut Vec<String>) -> usize {
    let mut used = 0;
    for (name, examples) in &official.examples {
        for example in examples {
            let payload = ["/params", "/result", "/error/data"].iter().find_map(|pointer| example.pointer(pointer));
            // Shapes do not apply to a message or an error that has no payload.
            let is_bare_envelope = payload.is_none() && (name.ends_with("Error") || example.get("jsonrpc").is_some());
            if cases.iter().flat_map(|case| &case.seeds).any(|seed| contains(seed, payload.unwrap_or(example))) {
                used += 1;
            } else if !is_bare_envelope {
                problems.push(format!("{}: an example of {name} fits in no message", official.revision));
            }
        }
    }
    used
}

/// Whether `part` is `value`, or lies at any depth inside it.
fn contains(value: &Value, part: &Value) -> bool {
    value == part
        || value.as_array().is_some_and(|items| items.iter().any(|item| contains(item, part)))
        || value.as_object().is_some_and(|members| members.values().any(|member| contains(member, part)))
}

/// Returns the first MUST that our shapes find broken. Warnings are for what the schemas leave open, and do not count.
fn first_error(revision: Revision, kind: &PayloadKind, message: &Value) -> Option<String> {
    struct FirstError {
        revision: Revision,
        error: Option<String>,
    }

    impl Observer for FirstError {
        fn held(&mut self, _: RequirementId) {}

        fn broken(&mut self, requirement: RequirementId, _: &str, message: String) {
            if requirement.requirement().level(self.revision) == Some(Level::Must) {
                self.error.get_or_insert_with(|| format!("[{requirement}] {message}"));
            }
        }
    }

    let mut observer = FirstError { revision, error: None };
    let value = message.get(kind.member());
    match kind {
        PayloadKind::Params(method) => shapes::check(revision, method, Part::Params, value, &mut observer),
        PayloadKind::Result(method) => shapes::check(revision, method, Part::Result, value, &mut observer),
        PayloadKind::ErrorData(code) => {
            let mut error = message.clone();
            error["code"] = json!(code);
            shapes::check_error(revision, &error, &mut observer);
        }
    }
    observer.error
}
