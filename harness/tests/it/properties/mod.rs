//! Tests the properties of `holds.rs` on each file in `seeds/`, and on random but repeatable mutations of them.
//!
//! When fuzzing finds an input that breaks a property, add it to `seeds/`.

mod holds;

use std::ops::Range;
use std::path::Path;

use fastrand::Rng;

const MUTATIONS: usize = 1_500;
const SEPARATORS: &[u8] = b"\n\r ,:";
/// Bytes that parsers often get wrong.
const ODD_PARTS: [&[u8]; 12] =
    [b"\n", b"\r", b"\r\n", b"\0", b"\xEF\xBB\xBF", b"\xFF", b"\xC3\xA9", b"1.0", b"null", b"[]", b"{}", b" "];

/// Picks a whole word of `bytes` at random, or else up to five bytes.
fn random_part(bytes: &[u8], whole_word: bool, rng: &mut Rng) -> Range<usize> {
    let position = rng.usize(..=bytes.len());
    if !whole_word {
        return position..bytes.len().min(position + rng.usize(..6));
    }
    let is_separator = |byte: &u8| SEPARATORS.contains(byte);
    let start = bytes[..position].iter().rposition(is_separator).map_or(0, |separator| separator + 1);
    let end = bytes[position..].iter().position(is_separator).map_or(bytes.len(), |length| position + length);
    start..end
}

/// Replaces a part of `input` with a part of `donor` or, one time in three, with one of [`ODD_PARTS`].
fn mutate(input: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    let whole_word = rng.bool();
    let replaced = random_part(input, whole_word, rng);
    let donated = &donor[random_part(donor, whole_word, rng)];
    let replacement = ODD_PARTS.get(rng.usize(..3 * ODD_PARTS.len())).copied().unwrap_or(donated);
    input.splice(replaced, replacement.iter().copied());
}

fn assert_holds(target: &str, property: fn(&[u8]) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/properties/seeds").join(target);
    let mut seeds: Vec<_> =
        folder.read_dir().unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    seeds.sort();

    let mut inputs = seeds.clone();
    let mut rng = Rng::with_seed(1);
    for _ in 0..MUTATIONS {
        let mut input = seeds[rng.usize(..seeds.len())].clone();
        for _ in 0..rng.usize(1..=2) {
            mutate(&mut input, &seeds[rng.usize(..seeds.len())], &mut rng);
        }
        inputs.push(input);
    }

    let mut fully_tested = 0;
    for input in inputs {
        match std::panic::catch_unwind(|| property(&input)) {
            Ok(true) => fully_tested += 1,
            Ok(false) => {}
            Err(_) => panic!("on b\"{}\"", input.escape_ascii()),
        }
    }
    // If nearly every mutation were refused at once, the test would show little.
    assert!(fully_tested > MUTATIONS / 50, "only {fully_tested} inputs reached the last property");
}

#[test]
fn sse() {
    assert_holds("sse", holds::sse);
}

#[test]
fn lines() {
    assert_holds("lines", holds::lines);
}

#[test]
fn header_values() {
    assert_holds("header_values", holds::header_values);
}

#[test]
fn patterns() {
    assert_holds("patterns", holds::patterns);
}

#[test]
fn scenario_files() {
    assert_holds("scenario_files", holds::scenario_files);
}

#[test]
fn transcripts() {
    assert_holds("transcripts", holds::transcripts);
}
