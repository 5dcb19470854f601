//! The parsers' properties, on each file in `seeds/` and on seeded mutations. What fuzzing finds is kept there too.

mod holds;

use std::path::Path;

use fastrand::Rng;

const MUTATIONS: usize = 1_500;
const SEPARATORS: &[u8] = b"\n\r ,:";
const ODD_PARTS: [&[u8]; 12] =
    [b"\n", b"\r", b"\r\n", b"\0", b"\xEF\xBB\xBF", b"\xFF", b"\xC3\xA9", b"1.0", b"null", b"[]", b"{}", b" "];

/// Puts a part of `donor`, or an odd one, in the place of a few bytes or of a whole word.
fn mutate(input: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    let by_words = rng.bool();
    let mut part = |bytes: &[u8]| {
        let start = rng.usize(..=bytes.len());
        let before = bytes[..start].iter().rposition(|byte| SEPARATORS.contains(byte)).map_or(0, |at| at + 1);
        let after = bytes[start..].iter().position(|byte| SEPARATORS.contains(byte));
        match by_words {
            true => before..after.map_or(bytes.len(), |length| start + length),
            false => start..bytes.len().min(start + rng.usize(..6)),
        }
    };
    let (old, new) = (part(input), &donor[part(donor)]);
    let new = ODD_PARTS.get(rng.usize(..3 * ODD_PARTS.len())).copied().unwrap_or(new);
    input.splice(old, new.iter().copied());
}

fn assert_holds(target: &str, property: fn(&[u8]) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/properties/seeds").join(target);
    let mut seeds: Vec<_> =
        folder.read_dir().unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    seeds.sort();
    let mut rng = Rng::with_seed(1);
    let mutations = (0..MUTATIONS).map(|_| {
        let mut input = seeds[rng.usize(..seeds.len())].clone();
        for _ in 0..rng.usize(1..=2) {
            mutate(&mut input, &seeds[rng.usize(..seeds.len())], &mut rng);
        }
        input
    });
    let goes_all_the_way = |input: &Vec<u8>| {
        std::panic::catch_unwind(|| property(input)).unwrap_or_else(|_| panic!("on b\"{}\"", input.escape_ascii()))
    };
    let count = seeds.iter().cloned().chain(mutations).filter(goes_all_the_way).count();
    assert!(count > MUTATIONS / 50, "only {count} inputs reached the last property");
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
