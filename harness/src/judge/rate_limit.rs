//! Recognises a JSON-RPC error that reports a rate limit.
//!
//! The protocol has no error code for that, so the server's own wording is all there is to go by.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::code;

/// What servers write, in lower case and with everything but letters removed.
const PHRASES: [&str; 4] = ["ratelimit", "toomanyrequests", "toomanycalls", "throttled"];
/// Only the start of an error's message is searched.
const SEARCHED_CHARS: usize = 200;
/// Some servers use the HTTP status as the error code.
const TOO_MANY_REQUESTS: i64 = 429;

/// Whether a response is an error that reports a rate limit.
pub fn is_throttling(response: Message<'_>) -> bool {
    let Some(text) = response.error().and_then(|error| error["message"].as_str()) else { return false };
    match response.error_code() {
        Some(TOO_MANY_REQUESTS) => true,
        // These errors often quote the request, which may name a tool such as `get_rate_limit`.
        Some(code::INVALID_PARAMS | code::METHOD_NOT_FOUND) => false,
        _ => {
            let mut letters: String = text.chars().take(SEARCHED_CHARS).filter(char::is_ascii_alphabetic).collect();
            letters.make_ascii_lowercase();
            PHRASES.iter().any(|phrase| letters.contains(phrase))
        }
    }
}
