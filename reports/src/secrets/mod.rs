//! The values that must stay out of what we write, and the masking of them.
//!
//! Not every such value is a credential: `--env MODE=search` is hidden in a server's stderr, but must not alter a tool
//! that is named `search`. So each value has a [`Sensitivity`], and each kind of text has its own way to be masked.

mod spelling;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mcp_proctor_scenarios::Revision;
use parking_lot::RwLock;
use serde_json::Value;
use spelling::{Needle, Scratch};

/// What stands in the place of a secret.
pub const MASK: &str = "[redacted]";
/// A shorter value would be found all over a report by chance.
const MIN_CHARS: usize = 4;
/// The same, for a value that is only letters or only digits.
const MIN_PLAIN_CHARS: usize = 6;
/// Longer runs of letters or digits are more likely to be passwords than words or numbers.
const MAX_WORD_CHARS: usize = 12;
/// Common settings that are never masked, because reports need these words for themselves.
const NEVER_MASKED: &str = "0.0.0.0 127.0.0.1 application/json client critical default development disabled enabled \
    localhost production redacted server silent staging streamable-http text/event-stream utf-8 verbose warning";

/// A set of secrets. Clones share it, so a token learned in mid-run is masked by every holder.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Table>>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sensitivity {
    /// A setting that is an ordinary word or number. It is masked only in the free text of a report.
    Word,
    /// Any other setting. It is also kept out of the descriptions and results in files that users commit.
    Setting,
    /// A credential that is an ordinary word or number, such as the password `postgres`. It is also kept out of
    /// commands. It alters no name or schema, where it would stand by chance.
    WordCredential,
    /// Any other credential. It is masked everywhere, even in names and schemas.
    Credential,
}

#[derive(Default)]
struct Table {
    values: HashMap<String, Sensitivity>,
    needles: Vec<(Arc<Needle>, Sensitivity)>,
    /// The needles that can start with each byte. Empty until there is a value.
    by_first_byte: Vec<Vec<(Arc<Needle>, Sensitivity)>>,
    /// The names of the subject's tools and prompts, which only a credential may alter.
    names: HashSet<String>,
}

impl Secrets {
    /// Adds a credential, unless it is as trivial as `1` or `true`. Of `Bearer x`, the credential is `x`.
    pub fn add(&self, secret: &str) {
        let secret = secret.trim();
        let Some((scheme, token)) = split_authorization(secret).filter(|(_, token)| !is_trivial(token)) else {
            return self.add_credential(secret);
        };
        self.add_credential(token);
        if scheme.eq_ignore_ascii_case("basic") {
            let pair = STANDARD.decode(token).unwrap_or_default();
            if let Some((_, password)) = String::from_utf8_lossy(&pair).split_once(':') {
                self.add_credential(password);
            }
        }
    }

    fn add_credential(&self, value: &str) {
        let is_word = Secrets::is_word_or_number(value);
        self.insert_with_lines(value, if is_word { Sensitivity::WordCredential } else { Sensitivity::Credential });
    }

    /// Adds a value that may be a credential, but may also be a name, as in `SORT_KEY=created_at`. It alters no name.
    #[doc(hidden)]
    pub fn add_doubtful(&self, value: &str) {
        self.insert(value.trim(), Sensitivity::WordCredential);
    }

    /// Adds a value that nothing marks as a credential, such as that of `--env MODE=search`.
    #[doc(hidden)]
    pub fn add_setting(&self, value: &str) {
        let value = value.trim();
        let sensitivity = if Secrets::is_word_or_number(value) { Sensitivity::Word } else { Sensitivity::Setting };
        self.insert_with_lines(value, sensitivity);
    }

    #[doc(hidden)]
    pub fn is_word_or_number(value: &str) -> bool {
        let after_first = || value.chars().skip(1);
        let has_one_case = after_first().all(char::is_lowercase) || after_first().all(char::is_uppercase);
        let is_word = value.chars().all(char::is_alphabetic) && has_one_case;
        let is_number = value.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | '-'));
        value.chars().count() <= MAX_WORD_CHARS && (is_word || is_number)
    }

    /// Notes the name of a tool or a prompt, so that no setting is masked inside it.
    #[doc(hidden)]
    pub fn keep_name(&self, name: &str) {
        self.0.write().names.insert(name.to_owned());
    }

    /// Adds all the values that `other` holds now.
    #[doc(hidden)]
    pub fn include(&self, other: &Secrets) {
        self.include_at_least(Sensitivity::Word, other);
        let names = other.0.read().names.clone();
        self.0.write().names.extend(names);
    }

    /// A copy for masking names and schemas.
    #[doc(hidden)]
    pub fn only_credentials(&self) -> Secrets {
        let copy = Secrets::default();
        copy.include_at_least(Sensitivity::Credential, self);
        copy
    }

    /// A copy for masking the descriptions and results in files that users commit.
    #[doc(hidden)]
    pub fn without_words(&self) -> Secrets {
        let copy = Secrets::default();
        copy.include_at_least(Sensitivity::Setting, self);
        copy
    }

    fn include_at_least(&self, least: Sensitivity, other: &Secrets) {
        let values = other.0.read().values.clone();
        for (value, sensitivity) in values {
            if sensitivity >= least {
                self.insert(&value, sensitivity);
            }
        }
    }

    /// Each line is a secret of its own, because a program may print only some, and we keep only the end of its stderr.
    fn insert_with_lines(&self, value: &str, sensitivity: Sensitivity) {
        self.insert(value, sensitivity);
        // A key is often given on one line, with `\n` for its line breaks.
        let line_break = if value.starts_with("-----") && !value.contains('\n') { r"\n" } else { "\n" };
        for line in value.split(line_break) {
            self.insert(line.trim(), sensitivity);
        }
    }

    fn insert(&self, value: &str, sensitivity: Sensitivity) {
        let mut table = self.0.write();
        if is_trivial(value) || table.values.get(value).is_some_and(|known| *known >= sensitivity) {
            return;
        }
        table.values.insert(value.to_owned(), sensitivity);
        table.by_first_byte.resize_with(256, Vec::new);
        for needle in Needle::all_for(value).into_iter().map(Arc::new) {
            for byte in needle.first_bytes() {
                table.by_first_byte[usize::from(byte)].push((needle.clone(), sensitivity));
            }
            table.needles.push((needle, sensitivity));
        }
    }

    /// Masks free text, such as stderr or a message's bytes: each value, and the rest of one that `…` has cut.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_where(text, |table, found, _| {
            let Some(name) = table.name_around(text, &found) else { return true };
            let before = &text[..name.start];
            let is_quoted_as_name = before.ends_with('`') || before.ends_with(r#""name":""#);
            name == found && !is_quoted_as_name
        })
    }

    /// Masks a name or a path, which only a credential may alter.
    #[doc(hidden)]
    pub fn mask_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        self.mask_where(name, |_, _, _| false)
    }

    /// Masks a text that may mention tools without quotes, such as a remark or a line of a scenario.
    pub(crate) fn mask_except_names<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_where(text, |table, found, _| table.name_around(text, &found).is_none())
    }

    /// Masks the descriptions and results in files that users commit, where an ordinary `--env` word stays.
    #[doc(hidden)]
    pub fn mask_except_words<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_where(text, |_, _, sensitivity| sensitivity > Sensitivity::Word)
    }

    /// Masks a command line or a URL, but as little of it as is safe, so that the command still works.
    #[doc(hidden)]
    pub fn mask_command<'a>(&self, command: &'a str) -> Cow<'a, str> {
        self.mask_where(command, |_, found, sensitivity| {
            let before = &command[..found.start];
            let after = &command[found.end..];
            let word_so_far = before.rsplit(' ').next().unwrap_or_default();
            let is_in_query = word_so_far.contains('?') && word_so_far.ends_with(['=', '?', '&']);

            let continues_name = |c: char| c.is_alphanumeric() || "._-/".contains(c);
            let is_whole_value =
                !before.ends_with(continues_name) && !after.starts_with(continues_name) && !after.starts_with("://");
            let names_a_scenario = before.rsplit_once(" --").is_some_and(|(_, flag)| flag.starts_with("only "));
            is_in_query || (sensitivity == Sensitivity::WordCredential && is_whole_value && !names_a_scenario)
        })
    }

    /// Masks every [`Sensitivity::Credential`], and each other value for whose place in `text` `is_masked` is true.
    fn mask_where<'a>(
        &self,
        text: &'a str,
        is_masked: impl Fn(&Table, Range<usize>, Sensitivity) -> bool,
    ) -> Cow<'a, str> {
        let table = self.0.read();
        if table.values.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut masked = String::new();
        let mut done = 0;
        let mut scratch = Scratch::default();
        for (start, byte) in text.bytes().enumerate() {
            let (before, rest) = text.as_bytes().split_at(start);
            let follows_cut = before.ends_with("…".as_bytes());
            let needles = if follows_cut { &table.needles } else { &table.by_first_byte[usize::from(byte)] };
            for (needle, sensitivity) in needles {
                let mut length = needle.length_at(rest, &mut scratch);
                if follows_cut {
                    length = length.max(needle.length_after_cut(rest, &mut scratch));
                }
                let Some(length) = length else { continue };
                if *sensitivity != Sensitivity::Credential && !is_masked(&table, start..start + length, *sensitivity) {
                    continue;
                }
                // Secrets that overlap share one mask.
                if start >= done {
                    masked.extend([&text[done..start], MASK]);
                }
                done = done.max(start + length);
            }
        }
        if masked.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
    }

    /// Masks every key, string and number of `value`, which stays valid JSON.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                if let Cow::Owned(masked) = self.mask(&number.to_string()) {
                    *value = masked.into();
                }
            }
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.mask_json(item);
                }
            }
            Value::Object(members) => {
                for member in members.values_mut() {
                    self.mask_json(member);
                }
                if members.keys().any(|key| self.is_in(key)) {
                    let renamed = |(key, member): (String, Value)| (self.mask(&key).into_owned(), member);
                    *members = std::mem::take(members).into_iter().map(renamed).collect();
                }
            }
        }
    }

    /// Whether [`Secrets::mask`] would change `text`.
    #[doc(hidden)]
    pub fn is_in(&self, text: &str) -> bool {
        matches!(self.mask(text), Cow::Owned(_))
    }
}

impl Table {
    /// The place of the known name that `found` is, or is a part of.
    fn name_around(&self, text: &str, found: &Range<usize>) -> Option<Range<usize>> {
        /// No name is longer, and a text of one long word must not take quadratic time.
        const MAX_NAME_BYTES: usize = 128;
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let bytes = text.as_bytes();
        let start = found.start - bytes[..found.start].iter().rev().take(MAX_NAME_BYTES).take_while(is_in_name).count();
        let end = found.end + bytes[found.end..].iter().take(MAX_NAME_BYTES).take_while(is_in_name).count();
        // A full stop after a name ends the sentence.
        let word = text[start..end].trim_end_matches('.');
        self.names.contains(word).then_some(start..start + word.len())
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// The scheme and the token of an `Authorization` header's value.
fn split_authorization(value: &str) -> Option<(&str, &str)> {
    let (scheme, token) = value.split_once(' ')?;
    let is_known =
        ["bearer", "basic", "dpop", "token", "apikey"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
    is_known.then(|| (scheme, token.trim()))
}

/// Whether masking the value would garble a report and hide nothing.
fn is_trivial(value: &str) -> bool {
    let is_plain =
        value.bytes().all(|byte| byte.is_ascii_alphabetic()) || value.bytes().all(|byte| byte.is_ascii_digit());
    let min_chars = if is_plain { MIN_PLAIN_CHARS } else { MIN_CHARS };
    value.chars().count() < min_chars
        || NEVER_MASKED.split(' ').any(|word| word.eq_ignore_ascii_case(value))
        || Revision::named(value).is_some()
}
