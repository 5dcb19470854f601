//! Decides which choices of a call its refusal is held against.

use std::sync::LazyLock;

use regex::Regex;

use super::build::Built;
use super::form::{Form, Leaf, NodeKind, Variation};
use super::tallies::Choice;
use crate::tools::words;

/// The choices that led to the values which the refusal quotes, or else to the parameters that it names, or else all.
pub fn choices_at_fault(form: &Form, built: &Built, refusal: &str) -> Vec<(usize, Choice)> {
    let leaf_at = |node: usize| match &form.nodes[node].kind {
        NodeKind::Leaf(leaf) => Some(leaf),
        _ => None,
    };
    let said = words::stems(refusal);
    let is_quoted =
        |text: &str| if text.len() < 4 { said.iter().any(|word| word == text) } else { refusal.contains(text) };
    let is_named = |leaf: &Leaf| leaf.name.iter().any(|word| word != "id" && said.contains(word));
    let mut suspects: Vec<usize> =
        built.texts.iter().filter(|(_, text)| is_quoted(text)).map(|(node, _)| *node).collect();
    if suspects.is_empty() {
        suspects
            .extend(built.choices.iter().map(|(node, _)| *node).filter(|node| leaf_at(*node).is_some_and(is_named)));
    }
    let paths = suspects.iter().flat_map(|node| form.path_to(Variation { node: *node, option: 0 }));
    let suspects: Vec<usize> = paths.map(|(node, _)| node).collect();
    // A rule about a thing's state, such as "the cart is empty", shows that the id was right.
    let is_cleared = |node: usize, choice: Choice| {
        matches!(choice, Choice::Source(_))
            && leaf_at(node).is_some_and(Leaf::refers_to_something)
            && !rejects_a_value(refusal)
    };
    let is_at_fault = |(node, choice): &(usize, Choice)| {
        (suspects.is_empty() || suspects.contains(node)) && !is_cleared(*node, *choice)
    };
    built.choices.iter().copied().filter(is_at_fault).collect()
}

fn rejects_a_value(refusal: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let words =
            r"found|find|no such|unknown|exist|valid|expected|format|pattern|match|taken|in use|duplicate|\bno \w+ ";
        Regex::new(&format!("(?i-u){words}")).expect("the expression is valid")
    });
    refusal.is_empty() || WORDS.is_match(refusal)
}
