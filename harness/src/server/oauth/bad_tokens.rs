//! Makes tokens that no server may accept.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::published::PublishedMetadata;
use crate::connect::oauth::discovery::string_list;

pub const MADE_UP: &str = "mcp-proctor-invalid-token";

/// A JWT with the claims that the server's metadata asks for, and a signature that no key made.
pub fn made_up_jwt(published: &PublishedMetadata) -> String {
    /// The length of an RS256 signature with the usual key.
    const SIGNATURE_BYTES: usize = 256;
    let metadata = published.resource.document().unwrap_or(&Value::Null);
    let listed_scopes = string_list(metadata, "scopes_supported").join(" ");
    let now = jsonwebtoken::get_current_timestamp();
    let claims = json!({
        "iss": published.issuers.first().map_or("", |issuer| &issuer.name),
        "aud": metadata["resource"].as_str().unwrap_or_default(),
        "sub": "mcp-proctor-nobody",
        "client_id": "mcp-proctor",
        "scope": published.challenge.scope.as_ref().unwrap_or(&listed_scopes),
        "iat": now,
        "exp": now + 600,
    });
    let signature = BASE64_URL_SAFE_NO_PAD.encode([1; SIGNATURE_BYTES]);
    format!("{}.{}.{signature}", jwt_header("RS256"), BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()))
}

/// The claims of a JWT, with a header that says that they are not signed.
pub fn unsigned(jwt: &str) -> Option<String> {
    Some(format!("{}.{}.", jwt_header("none"), jwt.split('.').nth(1)?))
}

fn jwt_header(algorithm: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(json!({ "alg": algorithm, "typ": "JWT" }).to_string())
}

/// Whether a token is a JWT in three parts, of which the last is its signature.
pub fn is_jwt(token: &str) -> bool {
    token.starts_with("eyJ") && token.split('.').count() == 3
}

/// The token with the second half of its signature replaced, or of all of it if it is no JWT. It keeps its length and
/// its kinds of character, so only a server that verifies it will refuse it. Returns `None` if nothing can be replaced.
pub fn altered(token: &str) -> Option<String> {
    let start = if is_jwt(token) { token.rfind('.')? + 1 } else { 0 };
    // The last character of base64 has bits that strict decoders want to be zero.
    let end = token.trim_end_matches('=').len().checked_sub(1)?;
    let replaced = start.midpoint(end + 1)..end;
    let another = |character| match character {
        '0' => '1',
        'a' => 'b',
        'A' => 'B',
        '1'..='9' => '0',
        'b'..='z' => 'a',
        'B'..='Z' => 'A',
        other => other,
    };
    let altered: String =
        token.char_indices().map(|(at, it)| if replaced.contains(&at) { another(it) } else { it }).collect();
    (altered != token).then_some(altered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_signature_of_a_jwt_is_altered() {
        assert_eq!(altered("eyJh.eyJz.c2lnbmF0dXJl").unwrap(), "eyJh.eyJz.c2lnbmA1aAAl");
        assert_eq!(altered("eyJh.eyJz."), None);
    }

    #[test]
    fn another_token_keeps_its_prefix_and_its_form() {
        assert_eq!(altered("tok_3f9c-77a0-e41b").unwrap(), "tok_3f9c-00b1-a00b");
        assert_eq!((altered(""), altered("x")), (None, None));
    }
}
