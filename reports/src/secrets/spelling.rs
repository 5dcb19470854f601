//! Finds a text in any of the spellings in which a program may repeat it: escaped, percent-encoded or in base64.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};

/// What we, and other programs, put where a text was cut off.
const ELLIPSES: [&str; 2] = ["…", "..."];
/// A shorter start of a clipped text would be found by chance.
const MIN_CLIPPED_CHARS: usize = 4;

/// A text to search for, as the possible spellings of each of its characters.
pub struct Needle(Vec<Vec<String>>);

/// Buffers that [`Needle::length_at`] reuses, as it is called for many bytes of a report.
#[derive(Default)]
pub struct Scratch {
    ends: Vec<usize>,
    next_ends: Vec<usize>,
}

impl Needle {
    /// The needles for `text` itself and for its base64 forms. `text` must not be empty.
    pub fn all_for(text: &str) -> Vec<Needle> {
        let mut forms = base64_forms(text);
        forms.insert(text.to_owned());
        forms.iter().map(|form| Needle(form.chars().map(spellings).collect())).collect()
    }

    /// The bytes with which a match can start.
    pub fn first_bytes(&self) -> HashSet<u8> {
        self.0[0].iter().map(|spelling| spelling.as_bytes()[0]).collect()
    }

    /// How many bytes at the start of `text` spell this needle, or its beginning up to an ellipsis.
    pub fn length_at(&self, text: &[u8], scratch: &mut Scratch) -> Option<usize> {
        self.length_without_start(0, text, scratch)
    }

    /// The same for a text that follows an ellipsis, and so may start anywhere inside the needle.
    pub fn length_after_cut(&self, text: &[u8], scratch: &mut Scratch) -> Option<usize> {
        let mut longest = None;
        for cut_chars in 1..=self.0.len().saturating_sub(MIN_CLIPPED_CHARS) {
            // The cut may have fallen inside an escape, and left its end.
            let escapes = self.0[cut_chars - 1].iter().map(String::as_bytes);
            let escape_ends = escapes.flat_map(|escape| (1..=escape.len()).map(|cut| &escape[cut..]));
            for escape_end in escape_ends.filter(|end| text.starts_with(end)) {
                let length = self.length_without_start(cut_chars, &text[escape_end.len()..], scratch);
                longest = longest.max(length.map(|length| escape_end.len() + length));
            }
        }
        longest
    }

    fn length_without_start(&self, cut_chars: usize, text: &[u8], scratch: &mut Scratch) -> Option<usize> {
        let Scratch { ends, next_ends } = scratch;
        // One spelling can be the start of another, as `%` is of `%25`, so every possible end is followed at once.
        ends.clear();
        ends.push(0);
        let mut clipped_at = None;
        for (matched_chars, spellings) in self.0[cut_chars..].iter().enumerate() {
            next_ends.clear();
            for &end in ends.iter() {
                for spelling in spellings {
                    let common = text[end..].iter().zip(spelling.as_bytes()).take_while(|(a, b)| a == b).count();
                    let next_end = end + common;
                    if common == spelling.len() {
                        if !next_ends.contains(&next_end) {
                            next_ends.push(next_end);
                        }
                    } else if matched_chars >= MIN_CLIPPED_CHARS && starts_with_ellipsis(&text[next_end..]) {
                        clipped_at = Some(next_end);
                    }
                }
            }
            if next_ends.is_empty() {
                return clipped_at;
            }
            std::mem::swap(ends, next_ends);
        }
        ends.iter().copied().max()
    }
}

fn starts_with_ellipsis(text: &[u8]) -> bool {
    ELLIPSES.iter().any(|ellipsis| text.starts_with(ellipsis.as_bytes()))
}

/// A character as it is, percent-encoded, quoted for a shell, and escaped for JSON once or twice. Encoders disagree on
/// which characters they escape, but none escapes a letter or a digit.
fn spellings(character: char) -> Vec<String> {
    let mut all = vec![character.to_string()];
    if character.is_ascii_alphanumeric() {
        return all;
    }

    let percent: String = character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    all.extend([percent.to_lowercase(), percent.replace('%', "%25"), percent]);

    let unicode: String = character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    let after_backslash = match character {
        '\n' => 'n',
        '\r' => 'r',
        '\t' => 't',
        other => other,
    };
    for escaped in [unicode.to_uppercase().replace('U', "u"), unicode, format!("\\{after_backslash}")] {
        all.push(escaped.replace('\\', r"\\").replace('"', "\\\""));
        all.push(escaped);
    }

    match character {
        ' ' => all.push("+".to_owned()),
        '\'' => all.extend([r"'\''", "''"].map(str::to_owned)),
        _ => {}
    }
    all.sort();
    all.dedup();
    all
}

/// The base64 of `text` alone, and as it appears inside the base64 of a longer text.
fn base64_forms(text: &str) -> HashSet<String> {
    let mut forms = HashSet::new();
    for engine in [STANDARD, URL_SAFE] {
        let alone = engine.encode(text);
        forms.extend([alone.trim_end_matches('=').to_owned(), alone]);
        // Base64 encodes three bytes at a time, so there are three alignments. The first and last characters
        // also depend on the neighbouring bytes, and are left out.
        for offset in 0..3 {
            let encoded = engine.encode([&[0; 2][..offset], text.as_bytes()].concat());
            forms.insert(encoded[(offset * 8).div_ceil(6)..(offset + text.len()) * 8 / 6].to_owned());
        }
    }
    forms
}
