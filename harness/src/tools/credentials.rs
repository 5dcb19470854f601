//! Recognizes the credentials that a server was given, so that one in its logs can be held against it.
//!
//! This is far narrower than what reports mask: a doubtful value is better hidden, but must not draw an error.

use std::ffi::OsString;

/// A shorter value might appear in a log by chance.
const MIN_CHARS: usize = 12;
/// A run of letters and digits this long was generated.
const GENERATED_CHARS: usize = 16;

/// A name that ends like this, in lower case and without separators, holds a credential.
const SECRET_ENDINGS: [&str; 8] =
    ["password", "passphrase", "secret", "apikey", "privatekey", "accesstoken", "authtoken", "apitoken"];
/// So does the name of a header, a variable or a flag. A tool's argument may well be a `pageToken` or a `cookie`.
const SETTING_ENDINGS: [&str; 5] = ["token", "authorization", "cookie", "accesskey", "secretkey"];
/// One that ends like this does so only if its value was generated, and is not of the kinds below.
const DOUBTFUL_ENDINGS: [&str; 2] = ["key", "auth"];
const OPEN_KINDS: [&str; 9] =
    ["public", "publishable", "idempotency", "cache", "partition", "routing", "project", "site", "websocket"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credential {
    /// Where the server got it, such as "the header `x-api-key`".
    pub source: String,
    pub value: String,
}

impl Credential {
    /// The credential in a value, if it has one. `kind` says what `name` names, such as "header".
    pub fn find(kind: &str, name: &str, value: &str) -> Option<Credential> {
        let value = user_and_password(value).or_else(|| secret_part(name, value))?;
        Some(Credential { source: format!("the {kind} `{name}`"), value: value.to_owned() })
    }
}

/// Whether the name of a tool's argument says that it holds a credential or personal data.
pub fn is_sensitive_argument(name: &str) -> bool {
    let name = plain(name);
    ["token", "ssn"].contains(&name.as_str())
        || SECRET_ENDINGS.iter().chain(&["cardnumber", "creditcard"]).any(|ending| name.ends_with(ending))
}

/// The credentials of a command that inherits our environment, and gets `env` on top.
pub fn launch_credentials(env: &[(String, String)], arguments: &[OsString]) -> Vec<Credential> {
    let inherited =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let variables = env.iter().cloned().chain(inherited);
    let mut found: Vec<_> = variables.filter_map(|(name, value)| Credential::find("variable", &name, &value)).collect();
    let mut flag = None;
    for (position, word) in arguments.iter().filter_map(|word| word.to_str()).enumerate() {
        let assignment = word.split_once('=').filter(|(name, _)| !name.contains(':'));
        let name = flag.map_or_else(|| (position + 1).to_string(), str::to_owned);
        let assigned = assignment.and_then(|(name, value)| Credential::find("argument", name, value));
        found.extend(assigned.or_else(|| Credential::find("argument", &name, word).filter(|_| !word.starts_with('-'))));
        flag = (word.starts_with('-') && assignment.is_none()).then_some(word);
    }
    found
}

fn plain(name: &str) -> String {
    name.replace(['_', '-'], "").to_ascii_lowercase()
}

/// The `user:password@` of a URL.
fn user_and_password(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split(['/', '?', ' ']).next()?;
    let pair = &authority[..=authority.rfind('@')?];
    pair.split_once(':').is_some_and(|(_, password)| password != "@").then_some(pair)
}

/// The value without a scheme such as `Bearer`, if its name and its looks make it a credential.
fn secret_part<'v>(name: &str, value: &'v str) -> Option<&'v str> {
    let name = plain(name);
    let value = value.split_whitespace().next_back().filter(|_| value.split_whitespace().count() <= 2)?;
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_named_so = ends_in(&SECRET_ENDINGS) || ends_in(&SETTING_ENDINGS);
    let is_secret = is_named_so || (ends_in(&DOUBTFUL_ENDINGS) && is_generated(value));
    let is_open = OPEN_KINDS.iter().any(|kind| name.contains(kind));
    let is_location = (value.contains(['/', '\\']) && !is_generated(value)) || value.contains("://");
    (is_secret && !is_open && !is_location && value.len() >= MIN_CHARS).then_some(value)
}

fn is_generated(value: &str) -> bool {
    value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| run.len() >= GENERATED_CHARS && run.contains(char::is_numeric) && run.contains(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_surely_a_credential_is_one() {
        for (name, value, credential) in [
            ("authorization", "Bearer made-up-value", Some("made-up-value")),
            ("x-api-key", "made-up-value", Some("made-up-value")),
            ("x-acme-key", "0123456789abcdef", Some("0123456789abcdef")),
            ("DATABASE_URL", "postgres://app:pw@db.invalid/x", Some("app:pw@")),
            ("DATABASE_URL", "postgres://app@db.invalid:5432/x", None),
            ("x-tenant", "0123456789abcdef", None),
            ("idempotency-key", "0123456789abcdef", None),
            ("SORT_KEY", "created_at_descending", None),
            ("PRIVATE_KEY", "keys/production.pem", None),
            ("TOKEN", "https://login.invalid/0123456789abcdef", None),
            ("PASSWORD", "postgres", None),
        ] {
            let found = Credential::find("variable", name, value);
            assert_eq!(found.as_ref().map(|found| found.value.as_str()), credential, "{name}={value}");
        }
    }

    #[test]
    fn a_command_line_has_credentials_in_flags_and_urls() {
        let words =
            ["--api-key", "first-made-up==", "--token=second-made-up", "--name", "not-a-secret-at-all", "db://a:b@c"];
        let found = launch_credentials(&[], &words.map(OsString::from));
        let in_arguments = found.iter().filter(|found| found.source.starts_with("the argument"));
        let values: Vec<_> = in_arguments.map(|found| found.value.as_str()).collect();
        assert_eq!(values, ["first-made-up==", "second-made-up", "a:b@"]);
    }
}
