//! Whether a URL stays on this machine.

use std::net::IpAddr;

use url::{Host, Url};

/// Whether the URL's host is a loopback address, or a name that RFC 6761 reserves for one. No name is resolved.
pub fn is_loopback(url: &Url) -> bool {
    let address = match url.host() {
        None => return false,
        Some(Host::Domain(name)) => return name.rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => IpAddr::V4(address),
        Some(Host::Ipv6(address)) => IpAddr::V6(address),
    };
    address.to_canonical().is_loopback()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host_is_loopback(host: &str) -> bool {
        is_loopback(&Url::parse(&format!("http://{host}/mcp")).unwrap())
    }

    #[test]
    fn only_loopback_addresses_and_reserved_names_count() {
        for host in ["localhost", "LOCALHOST:80", "app.localhost", "127.0.0.1", "127.8.9.1", "[::1]", "[::ffff:7f00:1]"]
        {
            assert!(host_is_loopback(host), "{host}");
        }
        for host in ["localhost.example", "notlocalhost", "127.0.0.1.example", "0.0.0.0", "[::]", "203.0.113.1"] {
            assert!(!host_is_loopback(host), "{host}");
        }
    }
}
