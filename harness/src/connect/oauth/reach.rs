//! Where a server's metadata may send us. It must not turn us on addresses that only we can reach.

use std::net::IpAddr;

use mcp_proctor_mock::oauth::uri::is_secure;
use url::Url;

/// Ordered from near to far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Zone {
    /// Link-local, multicast and the like, where no authorization server lives.
    Reserved,
    Loopback,
    Private,
    Public,
}

impl Zone {
    pub fn of(address: IpAddr) -> Zone {
        match address.to_canonical() {
            address if address.is_loopback() => Zone::Loopback,
            address if address.is_multicast() => Zone::Reserved,
            IpAddr::V4(v4) => match v4.octets() {
                [0 | 240.., ..] | [169, 254, ..] => Zone::Reserved,
                [100, 64..128, ..] | [198, 18 | 19, ..] | [192, 0, 0, _] => Zone::Private,
                _ if v4.is_private() => Zone::Private,
                _ => Zone::Public,
            },
            IpAddr::V6(v6) => match (v6.segments(), v6.octets()) {
                // NAT64 leads to the IPv4 address in the last four bytes.
                ([0x64, 0xff9b, ..], [.., a, b, c, d]) => Zone::of([a, b, c, d].into()),
                ([0x2000..0x4000, ..], _) => Zone::Public,
                _ if v6.is_unique_local() => Zone::Private,
                _ => Zone::Reserved,
            },
        }
    }
}

/// Whether a server in the zone `server` may send us to `url`, whose host has these addresses.
pub fn permit(server: Zone, url: &Url, addresses: &[IpAddr]) -> Result<(), String> {
    if !is_secure(url) {
        return Err(format!("{url} does not use HTTPS"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the URL has credentials in it".into());
    }
    let nearest = addresses.iter().map(|address| Zone::of(*address)).min().unwrap_or(Zone::Public);
    match nearest {
        _ if url.scheme() == "http" && addresses.iter().any(|address| Zone::of(*address) != Zone::Loopback) => {
            Err(format!("{url} does not use HTTPS"))
        }
        Zone::Reserved => Err(format!("{url} has a reserved address")),
        Zone::Loopback if nearest < server => Err(format!("{url} is on loopback, and the server is not")),
        Zone::Private if nearest < server => Err(format!("{url} has a private address, and the server has not")),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn permitted(server: Zone, url: &str, address: &str) -> bool {
        permit(server, &url.parse().unwrap(), &[address.parse().unwrap()]).is_ok()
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
