//! The URL rules of OAuth: which URLs are secure, which name a server, and where metadata is published.
//!
//! The mock has its own versions on purpose, so that a mistake here fails the tests that play one against the other.

use mcp_proctor_scenarios::wire::is_loopback;
use url::{Host, Position, Url};

use super::address_policy::Zone;

/// Whether credentials may be sent to the URL: it uses HTTPS, or plain HTTP on this machine.
pub fn is_secure(url: &Url) -> bool {
    match url.scheme() {
        "https" => true,
        "http" => is_loopback(url),
        _ => false,
    }
}

/// Whether a URL's host is one that only this machine or its own network can reach, as far as the URL alone tells.
pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => Zone::of(address.into()) != Zone::Public,
        Some(Host::Ipv6(address)) => Zone::of(address.into()) != Zone::Public,
        Some(Host::Domain(name)) => {
            name.rsplit_once('.').is_none_or(|(_, last)| ["localhost", "local", "internal", "svc"].contains(&last))
        }
        None => false,
    }
}

/// The same URI with its scheme and host in upper case.
pub fn with_upper_case_origin(uri: &str) -> Option<String> {
    let (scheme, rest) = uri.split_once("://")?;
    let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    Some(format!("{}://{}{path}", scheme.to_uppercase(), host.to_uppercase()))
}

/// The URL without its query and fragment, which may hold secrets.
pub fn without_query(url: &Url) -> &str {
    &url[..Position::AfterPath]
}

/// Whether `resource` is an RFC 8707 resource identifier for the MCP server at `endpoint`. It must have the same origin
/// and no fragment, and its path must be the endpoint's or a parent of that.
pub fn identifies(resource: &str, endpoint: &Url) -> bool {
    let Ok(resource) = Url::parse(resource) else { return false };
    resource.fragment().is_none()
        && resource.origin() == endpoint.origin()
        && segments(endpoint).starts_with(&segments(&resource))
}

fn segments(url: &Url) -> Vec<&str> {
    bare_path(url).split('/').collect()
}

/// The path without a final slash. It is empty for the root.
fn bare_path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

/// The URL that has the origin of `url`, this path, and no query.
pub fn at_origin(url: &Url, path: &str) -> Url {
    let mut moved = url.clone();
    moved.set_fragment(None);
    moved.set_query(None);
    moved.set_path(path);
    moved
}

/// Where a server may publish its protected resource metadata (RFC 9728), in the order to try.
pub fn resource_metadata_urls(endpoint: &Url) -> Vec<Url> {
    const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
    let path = bare_path(endpoint);
    let mut urls = vec![at_origin(endpoint, &format!("{WELL_KNOWN}{path}"))];
    if !path.is_empty() {
        urls.push(at_origin(endpoint, WELL_KNOWN));
    }
    urls
}

/// Where an authorization server may publish its metadata (RFC 8414, then OpenID Connect), in the order to try.
pub fn issuer_metadata_urls(issuer: &Url) -> Vec<Url> {
    let path = bare_path(issuer);
    let mut urls = vec![
        at_origin(issuer, &format!("/.well-known/oauth-authorization-server{path}")),
        at_origin(issuer, &format!("/.well-known/openid-configuration{path}")),
    ];
    if !path.is_empty() {
        urls.push(at_origin(issuer, &format!("{path}/.well-known/openid-configuration")));
    }
    urls
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        Url::parse(text).unwrap()
    }

    fn texts(urls: Vec<Url>) -> Vec<String> {
        urls.into_iter().map(String::from).collect()
    }

    #[test]
    fn plain_http_is_secure_only_on_loopback() {
        assert!(is_secure(&url("https://login.example")));
        assert!(is_secure(&url("http://[::1]:9400")));
        assert!(!is_secure(&url("http://login.example")));
        assert!(!is_secure(&url("ftp://localhost")));
    }

    #[test]
    fn local_hosts_are_told_from_public_ones() {
        for local in ["http://localhost:3000", "http://10.1.2.3", "http://[::1]", "http://mcp", "http://a.b.svc"] {
            assert!(is_local(&url(local)), "{local}");
        }
        assert!(!is_local(&url("https://mcp.example.com")) && !is_local(&url("https://203.0.113.1")));
    }

    #[test]
    fn a_resource_identifies_the_endpoints_at_and_below_its_path() {
        let endpoint = url("https://api.example/v1/mcp?key=1");
        for resource in ["https://api.example/v1/mcp", "https://API.example:443/v1/mcp/", "https://api.example"] {
            assert!(identifies(resource, &endpoint), "{resource}");
        }
        let others = [
            "https://api.example/v1/m",
            "https://api.example/v1/mcp/tools",
            "https://api.example/v1/mcp#top",
            "https://api.example:8443/v1/mcp",
            "http://api.example/v1/mcp",
            "/v1/mcp",
        ];
        for resource in others {
            assert!(!identifies(resource, &endpoint), "{resource}");
        }
    }

    #[test]
    fn resource_metadata_is_sought_under_the_endpoints_path_and_then_at_the_root() {
        let root = "https://api.example/.well-known/oauth-protected-resource";
        assert_eq!(texts(resource_metadata_urls(&url("https://api.example"))), [root]);
        let below = format!("{root}/v1/mcp");
        assert_eq!(texts(resource_metadata_urls(&url("https://api.example/v1/mcp/?key=1"))), [&below, root]);
    }

    #[test]
    fn issuer_metadata_is_sought_at_oauths_url_before_openids() {
        let at_root = [
            "https://login.example/.well-known/oauth-authorization-server",
            "https://login.example/.well-known/openid-configuration",
        ];
        assert_eq!(texts(issuer_metadata_urls(&url("https://login.example"))), at_root);
        let with_path = [
            "https://login.example/.well-known/oauth-authorization-server/acme",
            "https://login.example/.well-known/openid-configuration/acme",
            "https://login.example/acme/.well-known/openid-configuration",
        ];
        assert_eq!(texts(issuer_metadata_urls(&url("https://login.example/acme"))), with_path);
    }
}
