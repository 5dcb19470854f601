//! Text that nobody can guess, for PKCE verifiers, OAuth states and task ids.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::{SecureRandom, SystemRandom};

/// Returns 256 random bits as 43 characters that are safe in a URL, which is the shortest valid PKCE verifier.
///
/// # Panics
/// If the operating system gives no random numbers.
pub fn random_text() -> String {
    let mut bytes = [0; 32];
    SystemRandom::new().fill(&mut bytes).expect("the operating system gives no random numbers");
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_text_is_a_fresh_and_valid_pkce_verifier() {
        let text = random_text();
        assert_eq!(text.len(), 43);
        assert!(text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_'), "{text}");
        assert_ne!(text, random_text());
    }
}
