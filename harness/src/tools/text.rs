//! Harmless text that fits a JSON Schema `format`, or the name of a parameter.

/// The text that we send when any text will do. It also tells the server's owner who sent it.
pub const PLACEHOLDER: &str = "mcp-proctor";
/// Characters of two, three and four bytes, and a line break.
pub const NOT_ASCII: &str = "Zoë 世界 🙂\nsecond line";
/// An `Authorization` header that no server has issued.
pub const CREDENTIAL: &str = "Bearer mcp-proctor-invented-token";
/// The longest text that we make, whatever a schema asks for.
pub const MAX_LENGTH: usize = 4096;
// No name under `.invalid` can ever be registered.
const HOST: &str = "mcp-proctor.invalid";
const URL: &str = "https://mcp-proctor.invalid/";

/// Text in a `format` or `contentEncoding`, if we know it.
pub fn for_format(format: &str) -> Option<&'static str> {
    Some(match format {
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => URL,
        "hostname" | "idn-hostname" => HOST,
        "email" | "idn-email" => "ada@mcp-proctor.invalid",
        // These two are reserved for documentation, and lead nowhere.
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "date-time" => "2025-01-02T03:04:05Z",
        "date" => "2025-01-02",
        "time" => "03:04:05Z",
        "duration" => "PT0S",
        "uuid" | "guid" => "00000000-0000-4000-8000-000000000001",
        "json-pointer" => "/a",
        "relative-json-pointer" => "0",
        "byte" | "base64" => "bWNw",
        _ => return None,
    })
}

/// Text of the kind that a parameter's name suggests, such as a URL for `homeUrl`.
pub fn for_name(name: &str) -> Option<&'static str> {
    match last_word(name).as_str() {
        "urls" | "endpoint" | "link" | "href" => Some(URL),
        "host" | "domain" => Some(HOST),
        "ip" => for_format("ipv4"),
        "timezone" | "tz" => Some("UTC"),
        "time" => Some("03:04"),
        "id" | "number" | "count" | "index" | "page" | "limit" => Some("1"),
        word => for_format(word),
    }
}

/// Whether a parameter's name suggests a time for which the tool will wait. A timeout or a lifetime is no wait.
pub fn is_wait_time(name: &str) -> bool {
    let words = ["duration", "delay", "sleep", "wait", "seconds", "secs", "ms", "millis", "milliseconds"];
    let is_limit =
        super::words::any_starts_with(&super::words::split(name), "timeout ttl lease expir retention lifetime");
    words.contains(&last_word(name).as_str()) && !is_limit
}

/// The last word of a name in snake case, kebab case or camel case, in lower case.
fn last_word(name: &str) -> String {
    super::words::split(name).pop().unwrap_or_default()
}
