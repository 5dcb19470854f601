//! Reads the Bearer challenge in a `WWW-Authenticate` header, by which a server says what token it wants.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use http_auth::{ChallengeParser, ChallengeRef};

/// The name of the header, for marking it.
pub const CHALLENGE_HEADER: &str = "www-authenticate";

/// The parameters of a Bearer challenge that MCP uses. An empty one counts as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Challenge {
    pub resource_metadata: Option<String>,
    pub scope: Option<String>,
    pub error: Option<String>,
}

/// Why a response has no Bearer challenge.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoChallenge {
    #[error("there is no WWW-Authenticate header")]
    NoHeader,
    #[error("`{0}` has no Bearer challenge")]
    OtherScheme(String),
    #[error("`{0}` is not a scheme followed by name=\"value\" pairs with commas")]
    Malformed(String),
}

impl Challenge {
    /// Finds the first Bearer challenge among a response's headers.
    pub fn read(headers: &HeaderMap) -> Result<Challenge, NoChallenge> {
        let mut error = NoChallenge::NoHeader;
        for header in headers.get_all(WWW_AUTHENTICATE) {
            let text = String::from_utf8_lossy(header.as_bytes());
            error = NoChallenge::OtherScheme(text.to_string());
            for parsed in ChallengeParser::new(&text) {
                match parsed {
                    Ok(challenge) if challenge.scheme.eq_ignore_ascii_case("Bearer") => {
                        return Ok(Challenge {
                            resource_metadata: parameter(&challenge, "resource_metadata"),
                            scope: parameter(&challenge, "scope"),
                            error: parameter(&challenge, "error"),
                        });
                    }
                    Ok(_) => {}
                    Err(_) => error = NoChallenge::Malformed(text.to_string()),
                }
            }
        }
        Err(error)
    }

    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.scope.iter().flat_map(|scope| scope.split_whitespace())
    }

    /// Whether the token was valid but had too little scope.
    pub fn wants_more_scope(&self) -> bool {
        self.error.as_deref() == Some("insufficient_scope")
    }
}

fn parameter(challenge: &ChallengeRef<'_>, wanted: &str) -> Option<String> {
    let (_, value) = challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
    Some(value.to_unescaped()).filter(|value| !value.is_empty())
}

/// What is wrong with the status of a response that refuses a token for too little scope.
pub fn wrong_scope_status(status: u16) -> Option<String> {
    (status != 403).then(|| format!("a token with too little scope got HTTP {status}"))
}

/// What is wrong with the challenge in such a response.
pub fn wrong_scope_challenge(headers: &HeaderMap) -> Option<String> {
    match Challenge::read(headers) {
        Ok(challenge) => missing_parameters(&challenge),
        Err(error) => Some(error.to_string()),
    }
}

/// Names what a challenge for more scope should have and does not.
fn missing_parameters(challenge: &Challenge) -> Option<String> {
    let mut missing = Vec::new();
    if !challenge.wants_more_scope() {
        missing.push("`error=\"insufficient_scope\"`");
    }
    if challenge.scope.is_none() {
        missing.push("`scope`");
    }
    if challenge.resource_metadata.is_none() {
        missing.push("`resource_metadata`");
    }
    if missing.is_empty() {
        return None;
    }
    Some(format!("the WWW-Authenticate header lacks {}", missing.join(" and ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(lines: &[&str]) -> Result<Challenge, NoChallenge> {
        Challenge::read(&lines.iter().map(|line| (WWW_AUTHENTICATE, line.parse().unwrap())).collect())
    }

    #[test]
    fn the_bearer_challenge_is_found_among_others() {
        for lines in [
            &[r#"Basic realm="a, scope=\"x\"", bearer Scope="a b""#][..],
            &["Negotiate YWJj==", r#"Bearer realm=r,scope = "a b""#],
        ] {
            assert_eq!(read(lines).unwrap().scopes().collect::<Vec<_>>(), ["a", "b"], "{lines:?}");
        }
        assert_eq!(read(&["Bearer"]), Ok(Challenge::default()));
    }

    #[test]
    fn a_missing_bearer_challenge_is_explained() {
        assert_eq!(read(&[]), Err(NoChallenge::NoHeader));
        assert!(matches!(read(&["Basic realm=a"]), Err(NoChallenge::OtherScheme(_))));
        assert!(matches!(read(&[r#"Bearer error="a" scope="b""#]), Err(NoChallenge::Malformed(_))));
    }
}
