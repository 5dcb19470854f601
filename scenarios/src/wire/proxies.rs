//! Tells from a response's headers that it came through a proxy, which may have changed it or made it.

use super::headers;
use http::HeaderMap;

/// How the names of the headers begin that proxies, CDNs and hosting platforms add.
const ADDED_HEADERS: [&str; 12] = [
    "via",
    "cf-ray",
    "fly-request-id",
    "x-amz-apigw-",
    "x-amz-cf-",
    "x-amzn-",
    "x-azure-ref",
    "x-cache",
    "x-envoy-",
    "x-kong-",
    "x-served-by",
    "x-vercel-",
];
/// What they call themselves in the `Server` header.
const PRODUCTS: [&str; 10] =
    ["apisix", "awselb", "caddy", "cloudflare", "envoy", "google frontend", "kong", "nginx", "openresty", "tengine"];

/// A proxy need not show itself, so `false` proves nothing.
#[doc(hidden)]
pub fn came_through_proxy(response: &HeaderMap) -> bool {
    let server = headers::text(response, "server").unwrap_or_default().to_ascii_lowercase();
    PRODUCTS.iter().any(|product| server.contains(product))
        || response.keys().any(|name| ADDED_HEADERS.iter().any(|start| name.as_str().starts_with(start)))
}
