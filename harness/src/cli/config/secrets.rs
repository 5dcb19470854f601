//! Secrets that a host's configuration holds in a server's arguments or its URL, where nothing marks them.

use std::sync::LazyLock;

use mcp_proctor_reports::Secrets;
use regex::Regex;
use url::Url;

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)key|token|secret|pass|auth|credential|header|^-H$").expect("the expression is valid")
});

/// Adds the values of flags with a telling name, and the secrets of URLs.
pub fn in_arguments(words: &[String], secrets: &Secrets) {
    let add = |value: &str| {
        secrets.add(value);
        // The value of a header.
        value.split_once(':').inspect(|(_, value)| secrets.add(value));
    };
    for (before, word) in words.iter().zip(words.iter().skip(1)) {
        let follows_flag = before.starts_with('-') && !before.contains('=') && SECRET_NAME.is_match(before);
        let (name, value) = word.split_once('=').filter(|(name, _)| !name.contains(':')).unwrap_or(("", word));
        if follows_flag && !word.starts_with('-') {
            add(word);
        } else if SECRET_NAME.is_match(name) {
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
