//! Decides what is secret about a target: in its environment, its arguments, its URL and its headers.
//!
//! A value is a credential if its name or its form says so. Any other value that the user gave us is a setting, which
//! [`Secrets`] hides in fewer places.

use std::sync::LazyLock;

use http::HeaderMap;
use mcp_proctor_reports::Secrets;
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;
use url::Url;

/// A name that ends like this holds a credential, whatever its value looks like.
static CREDENTIAL_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "(api|access|secret|private)[_-]?key|token|secret|password|passwd|passphrase|credentials?|\
        authorization|cookie|[_-](pat|pass|pwd)|sshpass|^(key|pass)";
    expression(&format!("(?i)({endings})$"))
});

/// A name that contains this may hold a credential, but also a setting, as `MAX_TOKENS` and `SORT_KEY` do.
static SUSPECT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    expression("(?i)(api|access|private|[_-])key|token|secret|passw|passphrase|credential|auth($|[^o]|oriz)")
});

/// Forms that only credentials have: a private key, a JWT, an `Authorization` value, and the prefixes of well-known issuers.
static CREDENTIAL_FORM: LazyLock<Regex> = LazyLock::new(|| {
    let prefixes = "sk-|[sr]k_(live|test)_|gh[oprsu]_|github_pat_|glpat-|xox[abeprs]-|AKIA|AIza|hf_|npm_|eyJ";
    expression(&format!(r"^-----BEGIN [A-Z -]*KEY|^({prefixes})[A-Za-z0-9_.=-]{{16,}}$|^(Bearer|Basic) \S+$"))
});

/// `user:password@`, also in a URL that is mistyped or that has several hosts.
static URL_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| expression(r"(?:^|//)[^\s:/@]*:([^\s/]+|[^\s/]*[^\s/\d][^\s/]*/[^\s@]*)@"));

/// `name=value` among others, as in a query, in libpq's `host=db password=x` and in lists with commas.
static PAIR: LazyLock<Regex> = LazyLock::new(|| expression(r"(?:^|[?&;,\s])([\w.-]+)=([^&;,\s]+)"));

fn expression(text: &str) -> Regex {
    Regex::new(text).expect("the expression is valid")
}

/// Whether the name of a flag, a variable or a member suggests that its value is a secret.
pub fn is_secret_name(name: &str) -> bool {
    SUSPECT_NAME.is_match(name) || (name.len() > "pass".len() && CREDENTIAL_NAME.is_match(name))
}

/// Adds a value that the user gave for the subject, such as that of `--env` or a header.
pub fn in_given_value(name: &str, value: &str, secrets: &Secrets) {
    if looks_random(value) {
        secrets.add(value);
    } else {
        secrets.add_setting(value);
    }
    in_marked_value(name, value, secrets);
}

/// Adds a value, or parts of it, only where a name or a form marks them as secret.
pub fn in_marked_value(name: &str, value: &str, secrets: &Secrets) {
    in_whole_value(name, value.trim(), secrets);
    in_parts(value.trim(), secrets);
}

fn in_whole_value(name: &str, value: &str, secrets: &Secrets) {
    if CREDENTIAL_NAME.is_match(name) || CREDENTIAL_FORM.is_match(value) {
        secrets.add(value);
    } else if SUSPECT_NAME.is_match(name) {
        let is_word = Secrets::is_word_or_number(value);
        let is_identifier =
            value.split('_').all(|part| Secrets::is_word_or_number(part) && part.starts_with(char::is_alphabetic));
        // A setting is not masked in a command, so a flag's word must be more than one.
        if is_identifier && (!is_word || name.starts_with('-')) {
            secrets.add_doubtful(value);
        } else if is_word || is_path(value) {
            secrets.add_setting(value);
        } else {
            secrets.add(value);
        }
    }
}

/// Adds the secrets inside a value, since a program may print one without the rest.
fn in_parts(value: &str, secrets: &Secrets) {
    if let Some(found) = URL_PASSWORD.captures(value) {
        let password = decoded(&found[1]);
        secrets.add(&password);
        // A password that is a word alters no name or schema, but with its user it does.
        if Secrets::is_word_or_number(&password) {
            secrets.add(found[0].trim_start_matches('/').trim_end_matches('@'));
        }
    }
    if let Ok(json @ Value::Object(_)) = serde_json::from_str(value) {
        return in_json("", &json, secrets);
    }
    if let Some(url) = Url::parse(value).ok().filter(Url::has_host) {
        return in_url_credentials(&url, secrets);
    }
    let mut pairs: Vec<(&str, &str)> = PAIR.captures_iter(value).map(|found| found.extract().1.into()).collect();
    // In `Server=db;Password=a b`, a value ends only at a semicolon.
    if value.contains(';') {
        pairs.extend(value.split(';').filter_map(|pair| pair.split_once('=')));
    }
    for (name, part) in pairs {
        // As a variable, `PWD` is a folder. Here it is ODBC's word for a password.
        let name = if name.trim().eq_ignore_ascii_case("pwd") { "password" } else { name.trim() };
        in_whole_value(name, part.trim(), secrets);
        if let Some(url) = Url::parse(part).ok().filter(Url::has_host) {
            in_url_credentials(&url, secrets);
        }
    }
}

fn in_json(name: &str, value: &Value, secrets: &Secrets) {
    match value {
        Value::String(text) => in_marked_value(name, text, secrets),
        Value::Array(items) => {
            for item in items {
                in_json(name, item, secrets);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                in_json(name, member, secrets);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Adds the marked values of our own environment. A launched server inherits them, and may well print them.
pub fn in_environment(secrets: &Secrets) {
    for (name, value) in std::env::vars_os() {
        in_marked_value(&name.to_string_lossy(), &value.to_string_lossy(), secrets);
    }
}

/// Adds the marked values of a command line: `--api-key X`, `--token=X`, `API_KEY=X`, a header, and URLs.
pub fn in_arguments(words: &[String], secrets: &Secrets) {
    let mut flag = "";
    for word in words {
        let assignment = word.split_once('=').filter(|(name, _)| is_name(name));
        // A password may start with a dash, and is then longer than a short flag.
        let is_dashed_value = CREDENTIAL_NAME.is_match(flag) && !word.starts_with("--") && word.len() > "-abc".len();
        let is_flag = word.starts_with('-') && !is_dashed_value;
        // mcp-proxy takes a header as two words: `--headers NAME VALUE`.
        let is_header_name = is_header_flag(flag) && is_name(word) && !is_flag;
        match assignment {
            Some((name, value)) if !is_secret_name(flag) => in_argument(name, value, secrets),
            _ if is_flag || is_header_name => {}
            _ => in_argument(flag, word, secrets),
        }
        flag = if (is_flag && assignment.is_none()) || is_header_name { word } else { "" };

        // A whole command in one word, as `sh -c` takes it.
        if let Some(inner_words) = shlex::split(word).filter(|inner_words| inner_words.len() > 1) {
            in_arguments(&inner_words, secrets);
        }
    }
}

fn is_header_flag(flag: &str) -> bool {
    flag == "-H" || (flag.starts_with('-') && flag.contains("header") && !is_secret_name(flag))
}

fn in_argument(flag: &str, value: &str, secrets: &Secrets) {
    let is_header = is_header_flag(flag);
    match value.split_once(':').filter(|(name, _)| is_name(name)) {
        Some((header, header_value)) if is_header => in_given_value(header, header_value.trim(), secrets),
        _ if is_header => in_given_value(flag, value, secrets),
        _ => in_marked_value(flag, value, secrets),
    }
    if let Some(url) = Url::parse(value).ok().filter(Url::has_host) {
        in_url(&url, secrets);
    }
}

pub fn in_headers(headers: &HeaderMap, secrets: &Secrets) {
    for (name, value) in headers {
        let value = String::from_utf8_lossy(value.as_bytes());
        in_given_value(name.as_str(), &value, secrets);
        if name == http::header::COOKIE {
            for (cookie, cookie_value) in value.split(';').filter_map(|pair| pair.split_once('=')) {
                in_given_value(cookie.trim(), cookie_value, secrets);
            }
        }
    }
}

/// Adds the credentials of a URL that the user gave, and every value of its query.
pub fn in_url(url: &Url, secrets: &Secrets) {
    in_url_credentials(url, secrets);
    for (name, value) in url.query_pairs() {
        // A query may be nothing but a key.
        let value = if value.is_empty() { &name } else { &value };
        in_given_value(&name, value, secrets);
    }
}

/// Adds a URL's password, the marked values of its query, and each other part that looks like a token.
fn in_url_credentials(url: &Url, secrets: &Secrets) {
    /// Shorter parts of a path are names and versions.
    const MIN_TOKEN_CHARS: usize = 12;
    /// A part this long with a digit in it is a token even if it has many dashes, as a UUID does.
    const LONG_TOKEN_CHARS: usize = 20;

    if let Some(password) = url.password() {
        secrets.add(&decoded(password));
    }
    for part in url.path_segments().into_iter().flatten().chain([url.username()]).chain(url.fragment()) {
        let is_long_token = part.len() >= LONG_TOKEN_CHARS && part.contains(|c: char| c.is_ascii_digit());
        if is_long_token || (part.len() >= MIN_TOKEN_CHARS && looks_random(part)) {
            secrets.add(&decoded(part));
        }
    }
    for (name, value) in url.query_pairs() {
        in_marked_value(&name, &value, secrets);
    }
}

/// Whether a value holds a run of characters that was generated, unlike `us-east-1` or `postgres16`.
fn looks_random(value: &str) -> bool {
    let is_random = |run: &str| {
        let has_letter = run.contains(|c: char| c.is_ascii_alphabetic());
        let has_digit = run.contains(|c: char| c.is_ascii_digit());
        let has_inner_digit = run.trim_end_matches(|c: char| c.is_ascii_digit()).contains(|c: char| c.is_ascii_digit());
        let capitals = run.chars().filter(char::is_ascii_uppercase).count();
        let mixes_cases = (run.len() / 4..=run.len() * 3 / 4).contains(&capitals);
        match run.len() {
            ..8 => false,
            8..16 => has_letter && has_inner_digit,
            16.. => (has_letter && has_digit) || mixes_cases,
        }
    };
    !is_path(value) && !value.contains("://") && value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

fn is_path(value: &str) -> bool {
    let is_on_a_drive = value.get(1..3) == Some(r":\");
    // Base64 may start with a slash too, but paths seldom have `+` or `=`.
    let is_absolute = value.starts_with('/') && !value.contains(['+', '=']) && value[1..].contains('/');
    is_on_a_drive || is_absolute || ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
}

/// Whether a text can be the name of a flag, a variable or a header.
fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_or_a_form_makes_a_credential() {
        for (name, value, is_credential) in [
            ("DB_PASSWORD", "hunter2", true),
            ("DB_PASSWORD", "postgres", false),
            ("SORT_KEY", "created_at", false),
            ("SSHPASS", "hunter2", true),
            ("SIGNING_KEY", "correct-horse", true),
            ("FOO", "zq9key123", true),
            ("FOO", "kQzXbTrWmNpLsVdYhGfJ", true),
            ("MAX_TOKENS", "100000", false),
            ("SORT_KEY", "created", false),
            ("AUTH_MODE", "search", false),
            ("TOKEN_FILE", "/run/tokens/a", false),
            ("REGION", "us-east-1", false),
            ("IMAGE", "postgres16", false),
            ("TOOLSETS", "issues,projects", false),
            ("DATA", "/tmp/.tmpAb3dEf9/data", false),
        ] {
            let secrets = Secrets::default();
            in_given_value(name, value, &secrets);
            assert!(secrets.is_in(value), "{name}={value} is shown in free text");
            assert_eq!(secrets.only_credentials().is_in(value), is_credential, "{name}={value}");
        }
    }

    #[test]
    fn a_secret_inside_a_value_is_found() {
        for value in [
            "postgres://app:hunter%32@db/x",
            "mongodb://app:hunter2@a:1,b:2/x",
            "app:hunter2@tcp(db)/x",
            "https://db/x?password=hunter2",
            "Server=db; Password=hunter2",
            "Server=db;Pwd=hunter2;",
            "host=db password=hunter2",
            "jdbc:postgresql://db/x?user=a&password=hunter2",
            "x-api-key=hunter2,b=c",
            r#"{"db": {"apiKey": "hunter2"}}"#,
        ] {
            let secrets = Secrets::default();
            in_marked_value("CONFIG", value, &secrets);
            assert_eq!(secrets.mask_name("db hunter2"), "db [redacted]", "{value}");
        }
    }

    #[test]
    fn a_command_loses_its_secrets_and_nothing_else() {
        for (command, shown) in [
            ("s --api-key hunter2 --port 123456", "s --api-key [redacted] --port 123456"),
            ("s --token=hunter2 --max-tokens 100000", "s --token=[redacted] --max-tokens 100000"),
            ("s --secret aHVudGVyMg== --auth search.js", "s --secret [redacted] --auth [redacted]"),
            ("docker run -e API_KEY=hunter2 -e MODE=search", "docker run -e API_KEY=[redacted] -e MODE=search"),
            ("s -H 'Authorization: Bearer hunter2'", "s -H 'Authorization: Bearer [redacted]'"),
            ("sh -c 'env TOKEN=hunter2 s --pass hunter3'", "sh -c 'env TOKEN=[redacted] s --pass [redacted]'"),
            (
                "psql postgres://a:postgres@h/postgres_db --password=letmein",
                "psql postgres://[redacted]@h/postgres_db --password=[redacted]",
            ),
            ("s postgres://a:hun/ter2@h http://h:80/a@b", "s postgres://a:[redacted]@h http://h:80/a@b"),
            (
                "docker --env=GH_TOKEN=hunter2 --password -hunter3",
                "docker --env=GH_TOKEN=[redacted] --password [redacted]",
            ),
            (
                "s --headers X-Api-Key hunter2 --headers X-A 'Bearer hunter3'",
                "s --headers X-Api-Key [redacted] --headers X-A 'Bearer [redacted]'",
            ),
            ("s sk-abcdefghijklmnopqrst data.db", "s [redacted] data.db"),
            ("s https://h/s/a1b2c3d4e5f6/mcp?hunter2", "s https://h/s/[redacted]/mcp?[redacted]"),
        ] {
            let secrets = Secrets::default();
            in_arguments(&shlex::split(command).unwrap(), &secrets);
            assert_eq!(secrets.mask_command(command), shown);
        }
    }
}
