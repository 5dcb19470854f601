//! Values that must appear in nothing that we write, in whatever spelling a subject repeats them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use mcp_proctor_scenarios::Revision;

/// What stands in the place of a secret.
pub const MASK: &str = "[redacted]";
const ELLIPSIS: &[u8] = "…".as_bytes();
/// A shorter value, or a shorter start of a clipped one, would be found all over a report by chance.
const MIN_CHARS: usize = 4;
/// The same, for a value that is only letters or only digits.
const MIN_PLAIN_CHARS: usize = 6;
/// Settings that are passed the way secrets are, and that reports need for their own words.
const ORDINARY: &str = "0.0.0.0 127.0.0.1 application/json client critical default development disabled enabled \
    localhost production redacted server silent staging streamable-http text/event-stream utf-8 verbose warning";

/// A set of secrets. Clones share it, so a token learned in mid-run is masked by every holder.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Needles>>);

#[derive(Default)]
struct Needles {
    added: HashSet<String>,
    /// Indexed by each byte with which a needle can start. Empty until there is a secret.
    by_first_byte: Vec<Vec<Arc<Needle>>>,
}

/// A text to find: the spellings of each of its characters.
struct Needle(Vec<Vec<String>>);

impl Secrets {
    /// Adds a secret, unless it is as trivial as `1` or `true`. Of `Bearer x`, the secret is `x`.
    pub fn add(&self, secret: &str) {
        let secret = secret.trim();
        match credentials(secret).filter(|(_, token)| !is_trivial(token)) {
            Some((scheme, token)) => {
                self.insert(token);
                if scheme.eq_ignore_ascii_case("basic") {
                    let pair = STANDARD.decode(token).unwrap_or_default();
                    String::from_utf8_lossy(&pair).split_once(':').inspect(|(_, password)| self.insert(password));
                }
            }
            None => self.insert(secret),
        }
    }

    /// Adds all that `other` holds now.
    pub fn include(&self, other: &Secrets) {
        let added = other.0.read().unwrap_or_else(PoisonError::into_inner).added.clone();
        added.iter().for_each(|secret| self.insert(secret));
    }

    fn insert(&self, secret: &str) {
        let mut needles = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if is_trivial(secret) || !needles.added.insert(secret.to_owned()) {
            return;
        }
        needles.by_first_byte.resize_with(256, Vec::new);
        for text in base64_spellings(secret).into_iter().chain([secret.to_owned()]) {
            let needle = Arc::new(Needle(text.chars().map(spellings).collect()));
            for first in needle.0[0].iter().map(|spelling| spelling.as_bytes()[0]).collect::<HashSet<_>>() {
                needles.by_first_byte[usize::from(first)].push(needle.clone());
            }
        }
    }

    /// `text` with `[redacted]` for each secret, and for the start of one that was cut off by `…`.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let needles = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if needles.added.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut masked, mut done, mut scratch) = (String::new(), 0, Default::default());
        for (start, byte) in text.bytes().enumerate() {
            let candidates = needles.by_first_byte[usize::from(byte)].iter();
            let found = candidates.filter_map(|needle| needle.length_at(&text.as_bytes()[start..], &mut scratch));
            let Some(length) = found.max() else { continue };
            // Secrets that overlap share one mask.
            if start >= done {
                masked.extend([&text[done..start], MASK]);
            }
            done = done.max(start + length);
        }
        if masked.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Needle {
    /// How many bytes at the start of `text` spell this needle, or its beginning up to an ellipsis.
    fn length_at(&self, text: &[u8], (ends, next): &mut (Vec<usize>, Vec<usize>)) -> Option<usize> {
        // One spelling can be the start of another, as `%` is of `%25`, so several readings are followed at once.
        ends.clear();
        ends.push(0);
        let mut clipped = None;
        for (matched, spellings) in self.0.iter().enumerate() {
            next.clear();
            for (&end, spelling) in ends.iter().flat_map(|end| spellings.iter().map(move |spelling| (end, spelling))) {
                let common = text[end..].iter().zip(spelling.as_bytes()).take_while(|(a, b)| a == b).count();
                if common == spelling.len() {
                    next.extend((!next.contains(&(end + common))).then_some(end + common));
                } else if matched >= MIN_CHARS && text[end + common..].starts_with(ELLIPSIS) {
                    clipped = Some(end + common);
                }
            }
            if next.is_empty() {
                return clipped;
            }
            std::mem::swap(ends, next);
        }
        ends.iter().copied().max()
    }
}

/// The scheme and the token of an `Authorization` value.
fn credentials(value: &str) -> Option<(&str, &str)> {
    let (scheme, token) = value.split_once(' ')?;
    let known = ["bearer", "basic", "dpop", "token", "apikey"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
    known.then(|| (scheme, token.trim()))
}

fn is_trivial(value: &str) -> bool {
    let plain = value.bytes().all(|byte| byte.is_ascii_alphabetic()) || value.bytes().all(|byte| byte.is_ascii_digit());
    value.chars().count() < if plain { MIN_PLAIN_CHARS } else { MIN_CHARS }
        || ORDINARY.split(' ').any(|word| word.eq_ignore_ascii_case(value))
        || Revision::named(value).is_some()
}

/// A character as it is, percent-encoded, quoted for a shell, and escaped for JSON once or twice. Encoders disagree on
/// which characters they escape, but none escapes a letter or a digit.
fn spellings(c: char) -> Vec<String> {
    if c.is_ascii_alphanumeric() {
        return vec![c.into()];
    }
    let percent: String = c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    let unicode: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    let short = match c {
        '\n' => 'n',
        '\r' => 'r',
        '\t' => 't',
        _ => c,
    };
    let escaped = [unicode.to_uppercase().replace('U', "u"), unicode, format!("\\{short}")];
    let twice = escaped.clone().map(|once| once.replace('\\', r"\\").replace('"', "\\\""));
    let mut all = vec![c.into(), percent.to_lowercase(), percent.replace('%', "%25"), percent];
    all.extend(escaped.into_iter().chain(twice));
    all.extend((c == ' ').then(|| "+".into()).or((c == '\'').then(|| r"'\''".into())));
    all.sort();
    all.dedup();
    all
}

/// The base64 of a secret alone, and the part that depends on it alone at each of the three offsets in a longer text.
fn base64_spellings(secret: &str) -> HashSet<String> {
    let mut all = HashSet::new();
    for engine in [STANDARD, URL_SAFE] {
        let alone = engine.encode(secret);
        all.extend([alone.trim_end_matches('=').to_owned(), alone]);
        for offset in 0..3 {
            let encoded = engine.encode([&[0; 2][..offset], secret.as_bytes()].concat());
            all.insert(encoded[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6].to_owned());
        }
    }
    all
}
