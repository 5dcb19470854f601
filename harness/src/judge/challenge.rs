//! The Bearer challenge of a `WWW-Authenticate` header.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Challenge {
    pub resource_metadata: Option<String>,
    pub scope: Option<String>,
    pub error: Option<String>,
}

impl Challenge {
    /// The Bearer challenge among a response's headers, or why there is none.
    pub fn read(headers: &HeaderMap) -> Result<Challenge, String> {
        let mut why = "there is no WWW-Authenticate header".to_owned();
        for header in headers.get_all(WWW_AUTHENTICATE) {
            let text = String::from_utf8_lossy(header.as_bytes());
            why = format!("`{text}` has no Bearer challenge");
            for challenge in http_auth::ChallengeParser::new(&text) {
                match challenge {
                    Ok(challenge) if challenge.scheme.eq_ignore_ascii_case("Bearer") => {
                        let parameter = |wanted: &str| {
                            let found = challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
                            found.map(|(_, value)| value.to_unescaped()).filter(|value| !value.is_empty())
                        };
                        let (scope, error) = (parameter("scope"), parameter("error"));
                        return Ok(Challenge { resource_metadata: parameter("resource_metadata"), scope, error });
                    }
                    Ok(_) => {}
                    Err(_) => why = format!("`{text}` is not a scheme followed by name=\"value\" pairs with commas"),
                }
            }
        }
        Err(why)
    }

    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.scope.iter().flat_map(|scope| scope.split_whitespace())
    }

    pub fn wants_more_scope(&self) -> bool {
        self.error.as_deref() == Some("insufficient_scope")
    }
}

/// What is wrong, under each of the two requirements, with a response that refuses a token for lack of scope.
pub fn scope_refusal_faults(status: u16, headers: &HeaderMap) -> [(RequirementId, Option<String>); 2] {
    let incomplete = Challenge::read(headers).map_or_else(Some, |challenge| {
        let parts = [
            ("error=\"insufficient_scope\"", challenge.wants_more_scope()),
            ("scope", challenge.scope.is_some()),
            ("resource_metadata", challenge.resource_metadata.is_some()),
        ];
        let missing: Vec<&str> = parts.iter().filter(|(_, present)| !present).map(|(name, _)| *name).collect();
        (!missing.is_empty()).then(|| format!("the challenge lacks `{}`", missing.join("` and `")))
    });
    let wrong_status = (status != 403).then(|| format!("it got HTTP {status}"));
    [(ids::AUTH_INSUFFICIENT_SCOPE_STATUS, wrong_status), (ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE, incomplete)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(lines: &[&str]) -> Result<Challenge, String> {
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
    fn what_is_no_bearer_challenge_is_explained() {
        assert!(read(&[]).unwrap_err().contains("no WWW-Authenticate"));
        assert!(read(&["Basic realm=a"]).unwrap_err().contains("no Bearer challenge"));
        assert!(read(&[r#"Bearer error="a" scope="b""#]).unwrap_err().contains("with commas"));
    }
}
