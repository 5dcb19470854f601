//! A result that holds what a runtime prints for a missing or broken value. We never send these words ourselves.

use std::sync::LazyLock;

use mcp_proctor_scenarios::catalogue::ids;
use regex::Regex;

use super::{Mended, Violation};
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Played;
use crate::tools::outcome;

/// A longer text may well be a document about programming.
const MAX_TEXT_BYTES: usize = 2000;

static GARBLED: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        r"\[object (Object|Promise)\]|<(coroutine|generator) object|Invalid Date|%![a-z]\(|\bNaN\b|\bundefined\b";
    Regex::new(words).expect("the expression is valid")
});

pub fn find(played: &[Played], operations: &[Operation]) -> Vec<Violation> {
    let mut found = Vec::new();
    let may_quote = |operation: &Operation| operation.reads() && outcome::may_quote_exceptions(&operation.definition);
    for one in played.iter().filter(|one| one.has_succeeded() && !may_quote(&operations[one.step.operation])) {
        let fields = one
            .content
            .values
            .iter()
            .filter_map(|observed| observed.value.as_str())
            .filter(|_| one.content.prose.is_empty());
        let mut texts =
            one.content.prose.iter().map(String::as_str).chain(fields).filter(|text| text.len() <= MAX_TEXT_BYTES);
        let Some(word) = texts.find_map(garbled_word) else { continue };
        if !one.step.arguments.to_string().contains(word) {
            found.push(Violation {
                requirement: ids::BUGS_GARBLED_VALUE,
                operation: one.step.operation,
                message: format!("the result has `{word}` where a value should be"),
                steps: vec![one.step.id],
                controls: Vec::new(),
                shown_by: one.step.id,
                offending: word.to_owned(),
                mended: Mended::Lacks(word.to_owned()),
            });
        }
    }
    found
}

/// A sentence may say that something "is undefined", and code in backticks may have any word.
fn garbled_word(text: &str) -> Option<&str> {
    let is_meant = |before: &str| {
        ["is ", "are ", "be ", "or ", "an ", "properties of ", "`"].iter().any(|word| before.ends_with(word))
    };
    let word = GARBLED.find_iter(text).find(|word| !is_meant(&text[..word.start()]))?;
    (!text.contains("```")).then_some(word.as_str())
}
