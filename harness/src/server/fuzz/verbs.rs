//! Reads from the words of an operation's name what it does, and to what.

use crate::tools::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Reads,
    Creates,
    Changes,
    Deletes,
}

const VERBS: [(Verb, &str); 4] = [
    (Verb::Reads, "get find read show fetch describe lookup"),
    (Verb::Creates, "create add make insert append push send register enqueue submit upload"),
    (Verb::Changes, "update edit set put save write upsert rename move"),
    (Verb::Deletes, "delete remove destroy drop erase purge forget unregister del rm discard clear reset"),
];
/// These are verbs only as the first word, as in `book_room` and not in `return_book`.
const CREATING_OR_NOUN: &str = "new post open record log schedule book place start import";
/// These are verbs only in a name that has no other, as in `monthly_report` and not in `create_report`.
const READING_OR_NOUN: &str = "list search query count view stat export summary report";
const FILLERS: &str = "by all to from a";

/// The verb of a name, and its other words.
pub fn read(name: &[String]) -> (Option<Verb>, Vec<String>) {
    let is = |position: usize, list: &str| words::any_in(&name[position..=position], list);
    let positions = || 0..name.len();
    let clear = positions().find_map(|it| VERBS.iter().find(|(_, list)| is(it, list)).map(|(verb, _)| (it, *verb)));
    let reading = |position: usize| is(position, READING_OR_NOUN).then_some((position, Verb::Reads));
    let found = clear
        .or_else(|| positions().take(1).find(|it| is(*it, CREATING_OR_NOUN)).map(|it| (it, Verb::Creates)))
        .or_else(|| positions().find_map(reading));
    let nouns = positions().filter(|it| found.is_none_or(|(verb, _)| verb != *it) && !is(*it, FILLERS));
    (found.map(|(_, verb)| verb), nouns.map(|it| name[it].clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_may_be_a_noun_is_a_verb_only_where_no_other_is() {
        for (name, verb, nouns) in [
            ("book_room", Some(Verb::Creates), "room"),
            ("return-book", None, "return book"),
            ("createList", Some(Verb::Creates), "list"),
            ("list_posts", Some(Verb::Reads), "post"),
            ("post_delete", Some(Verb::Deletes), "post"),
            ("monthly_report", Some(Verb::Reads), "monthly"),
            ("", None, ""),
        ] {
            let (found, others) = read(&words::stems(name));
            assert_eq!((found, others.join(" ")), (verb, nouns.to_owned()), "{name}");
        }
    }
}
