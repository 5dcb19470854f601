//! Which URLs a server's metadata may send us to. A remote server must not be able to make us send requests to
//! addresses that only this machine can reach.

use std::net::IpAddr;

use url::Url;

use super::urls::is_secure;

/// A kind of network address, ordered from the nearest to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Zone {
    /// Link-local, multicast and the like, where there is never an authorization server.
    Reserved,
    Loopback,
    Private,
    Public,
}

/// Why we do not send a request to a URL.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ForbiddenUrl {
    #[error("{0} does not use HTTPS")]
    NotHttps(String),
    #[error("the URL has a user name or a password in it")]
    HasCredentials,
    #[error("{0} has a reserved address")]
    Reserved(String),
    #[error("{0} is on loopback, and the MCP server is not")]
    Loopback(String),
    #[error("{0} has a private address, and the MCP server has a public one")]
    Private(String),
}

impl Zone {
    pub fn of(address: IpAddr) -> Zone {
        match address.to_canonical() {
            address if address.is_loopback() => Zone::Loopback,
            address if address.is_multicast() => Zone::Reserved,
            IpAddr::V4(v4) => match v4.octets() {
                // "This network", the range kept for future use, and link-local.
                [0 | 240.., ..] | [169, 254, ..] => Zone::Reserved,
                // Carrier-grade NAT, benchmarking, and the IETF's own assignments.
                [100, 64..128, ..] | [198, 18 | 19, ..] | [192, 0, 0, _] => Zone::Private,
                _ if v4.is_private() => Zone::Private,
                _ => Zone::Public,
            },
            IpAddr::V6(v6) => match v6.segments() {
                // NAT64 leads to the IPv4 address in the last four bytes.
                [0x64, 0xff9b, ..] => {
                    let [.., a, b, c, d] = v6.octets();
                    Zone::of([a, b, c, d].into())
                }
                // Global unicast.
                [0x2000..0x4000, ..] => Zone::Public,
                _ if v6.is_unique_local() => Zone::Private,
                _ => Zone::Reserved,
            },
        }
    }
}

/// Checks what can be told from the URL alone, before its host is resolved.
pub fn check_form(url: &Url) -> Result<(), ForbiddenUrl> {
    if !is_secure(url) {
        return Err(ForbiddenUrl::NotHttps(url.to_string()));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(ForbiddenUrl::HasCredentials);
    }
    Ok(())
}

/// Checks that an MCP server in the zone `server` may send us to `url`, whose host has these addresses.
pub fn check(server: Zone, url: &Url, addresses: &[IpAddr]) -> Result<(), ForbiddenUrl> {
    check_form(url)?;
    let zones: Vec<Zone> = addresses.iter().map(|address| Zone::of(*address)).collect();
    // A name under `.localhost` can still resolve to another machine.
    if url.scheme() == "http" && zones.iter().any(|zone| *zone != Zone::Loopback) {
        return Err(ForbiddenUrl::NotHttps(url.to_string()));
    }
    let nearest = zones.into_iter().min().unwrap_or(Zone::Public);
    match nearest {
        Zone::Reserved => Err(ForbiddenUrl::Reserved(url.to_string())),
        Zone::Loopback if nearest < server => Err(ForbiddenUrl::Loopback(url.to_string())),
        Zone::Private if nearest < server => Err(ForbiddenUrl::Private(url.to_string())),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn permitted(server: Zone, url: &str, address: &str) -> bool {
        check(server, &url.parse().unwrap(), &[address.parse().unwrap()]).is_ok()
    }

    #[test]
    fn a_remote_server_cannot_send_us_inward() {
        let inward = "127.0.0.1 ::1 ::ffff:127.0.0.1 0.0.0.0 :: 10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 \
                      169.254.0.1 fe80::1 fd00::1 64:ff9b::a00:1";
        for address in inward.split_whitespace() {
            assert!(!permitted(Zone::Public, "https://issuer.invalid", address), "{address}");
        }
        assert!(!permitted(Zone::Public, "http://localhost", "127.0.0.1"));
        assert!(permitted(Zone::Public, "https://issuer.invalid", "203.0.113.1"));
        assert!(permitted(Zone::Public, "https://issuer.invalid", "2001:db8::1"));
    }

    #[test]
    fn a_nearer_server_may_name_its_neighbours() {
        assert!(permitted(Zone::Private, "https://issuer.invalid", "10.0.0.1"));
        assert!(!permitted(Zone::Private, "https://issuer.invalid", "127.0.0.1"));
        assert!(permitted(Zone::Loopback, "http://localhost", "127.0.0.1"));
        assert!(!permitted(Zone::Loopback, "https://issuer.invalid", "169.254.0.1"));
    }

    #[test]
    fn plain_http_is_for_loopback_alone() {
        assert!(!permitted(Zone::Loopback, "http://issuer.invalid", "203.0.113.1"));
        assert!(!permitted(Zone::Loopback, "http://issuer.localhost", "203.0.113.1"));
        assert!(!permitted(Zone::Loopback, "file:///issuer", "127.0.0.1"));
    }
}
