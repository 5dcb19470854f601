//! Recognises an error that reports a rate limit.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::code;

/// The protocol has no code for a rate limit, so servers say it in words.
const WORDS: [&str; 4] = ["ratelimit", "toomanyrequests", "toomanycalls", "throttled"];

/// Whether a response is an error that speaks of a rate limit.
pub fn is_throttling(response: Message<'_>) -> bool {
    let Some(text) = response.error().and_then(|error| error["message"].as_str()) else { return false };
    let letters: String = text.chars().take(200).filter(char::is_ascii_alphabetic).collect();
    let letters = letters.to_ascii_lowercase();
    // These may quote the name of what was asked for.
    let is_about_the_request = matches!(response.error_code(), Some(code::INVALID_PARAMS | code::METHOD_NOT_FOUND));
    response.error_code() == Some(429) || (!is_about_the_request && WORDS.iter().any(|word| letters.contains(word)))
}
