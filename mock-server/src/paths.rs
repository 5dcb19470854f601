//! The HTTP paths at which the mock speaks MCP.

/// The endpoint of Streamable HTTP.
pub(crate) const ENDPOINT: &str = "/mcp";
/// Where an HTTP+SSE client opens its stream.
pub(crate) const SSE_ENDPOINT: &str = "/sse";
/// Where an HTTP+SSE client posts its messages.
pub(crate) const SSE_MESSAGES: &str = "/messages";
