//! The URL rules of OAuth, as the mock applies them and as clients are judged by them.
//!
//! The harness's own OAuth client has separate versions on purpose, so that the tests catch a mistake in either.

use url::{Host, Url};

pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
pub const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
pub const OPENID_METADATA: &str = "/.well-known/openid-configuration";

/// Whether a URL's host is this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// Whether a URL uses HTTPS, or plain HTTP on this machine.
pub fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// Whether `resource` is a URI for the server at `endpoint`: the same origin, and its path or a parent of that.
pub fn identifies(resource: &str, endpoint: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| {
        let below = endpoint.path().strip_prefix(resource.path().trim_end_matches('/'));
        resource.origin() == endpoint.origin()
            && resource.fragment().is_none()
            && below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
    })
}

/// The URL that has the origin of `url`, this path, and no query.
pub fn at_origin(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

/// Where a server's resource metadata may be, in the order to try.
pub fn resource_metadata_urls(endpoint: &Url) -> Vec<Url> {
    let path = endpoint.path().trim_end_matches('/');
    locations(endpoint, [format!("{RESOURCE_METADATA}{path}"), RESOURCE_METADATA.to_owned()])
}

/// Where an issuer's metadata may be, in the order to try.
pub fn issuer_metadata_urls(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let paths =
        [format!("{OAUTH_METADATA}{path}"), format!("{OPENID_METADATA}{path}"), format!("{path}{OPENID_METADATA}")];
    locations(issuer, paths)
}

/// Without a path in the URL, some of the paths are the same. Those are given once.
fn locations(origin: &Url, paths: impl IntoIterator<Item = String>) -> Vec<Url> {
    let mut urls: Vec<Url> = paths.into_iter().map(|path| at_origin(origin, &path)).collect();
    urls.dedup();
    urls
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_identifies_its_own_path_and_those_below() {
        let endpoint = Url::parse("https://example.com/team/mcp").unwrap();
        for resource in ["https://example.com/team/mcp", "HTTPS://EXAMPLE.COM:443/team/", "https://example.com"] {
            assert!(identifies(resource, &endpoint), "{resource}");
        }
        for resource in ["https://example.com/te", "http://example.com", "https://example.com#a", "example.com"] {
            assert!(!identifies(resource, &endpoint), "{resource}");
        }
    }

    #[test]
    fn issuer_metadata_is_sought_in_the_order_of_the_specification() {
        let paths = |issuer: &str| -> Vec<String> {
            issuer_metadata_urls(&Url::parse(issuer).unwrap()).iter().map(|url| url.path().to_owned()).collect()
        };
        assert_eq!(paths("https://example.com"), [OAUTH_METADATA, OPENID_METADATA]);
        let with_tenant = [
            "/.well-known/oauth-authorization-server/a",
            "/.well-known/openid-configuration/a",
            "/a/.well-known/openid-configuration",
        ];
        assert_eq!(paths("https://example.com/a/"), with_tenant);
    }
}
