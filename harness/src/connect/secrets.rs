//! Secrets that nothing marks as such: in a server's arguments, in its URL, and in the environment that it inherits.

use std::sync::LazyLock;

use mcp_proctor_reports::Secrets;
use regex::Regex;
use url::Url;

/// Whether the name of a flag, a variable or a member says that its value is a secret.
pub fn is_telling(name: &str) -> bool {
    static TELLING: LazyLock<Regex> = LazyLock::new(|| {
        let words =
            "(api|access|private|[_-])key|[_-](pat|pass)$|token|secret|passw|passphrase|credential|auth($|[^o]|oriz)";
        Regex::new(&format!("(?i){words}")).expect("the expression is valid")
    });
    TELLING.is_match(name)
}

/// Adds the values of our variables with a telling name, and the passwords of URLs in any. A launched server inherits
/// them, and a tool may well return them.
pub fn in_environment(secrets: &Secrets) {
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if is_telling(&name.to_string_lossy()) {
            secrets.add(&value);
        }
        Url::parse(&value).iter().filter(|url| url.password().is_some()).for_each(|url| in_url(url, secrets));
    }
}

/// Adds the values of flags with a telling name, and the secrets of URLs.
pub fn in_arguments(words: &[String], secrets: &Secrets) {
    let add = |value: &str| {
        secrets.add(value);
        // The value of a header.
        value.split_once(':').inspect(|(_, value)| secrets.add(value));
    };
    let is_for_secret = |name: &str| is_telling(name) || name.contains("header") || name == "-H";
    for (before, word) in words.iter().zip(words.iter().skip(1)) {
        let follows_flag = before.starts_with('-') && !before.contains('=') && is_for_secret(before);
        let (name, value) = word.split_once('=').filter(|(name, _)| !name.contains(':')).unwrap_or(("", word));
        if follows_flag && !word.starts_with('-') {
            add(word);
        } else if is_for_secret(name) {
            add(value);
        }
        Url::parse(value).iter().filter(|url| url.has_host()).for_each(|url| in_url(url, secrets));
    }
}

/// Adds the password, the values of the query, and each part of the path that looks like a token.
pub fn in_url(url: &Url, secrets: &Secrets) {
    let is_token = |part: &&str| part.len() >= 20 && part.contains(|c: char| c.is_ascii_digit());
    let tokens = url.path_segments().into_iter().flatten().filter(is_token);
    for secret in tokens.chain(url.password()) {
        secrets.add(&percent_encoding::percent_decode_str(secret).decode_utf8_lossy());
    }
    url.query_pairs().for_each(|(_, value)| secrets.add(&value));
}
