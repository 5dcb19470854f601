//! `http/listening-address`: reads from the operating system where a server that we launched listens. Nothing is sent.

use std::net::SocketAddr;
use std::path::Path;

use listeners::{Protocol, SocketState};
use mcp_proctor_reports::{Line, Severity};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::ids;

use super::verdicts::Violation;
use crate::server::rust_suite::probe::{require, skip};
use crate::server::steps::{Driver, Evidence, Stop};

/// A listening socket, and the id of its process.
type Socket = (SocketAddr, u32);

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let target = &driver.context().connector().target;
    let port = target.launch().and(target.http_url()).and_then(|url| url.port_or_known_default());
    let Some(port) = port else {
        return Err(skip(driver, "it is only for a server that mcp-proctor starts, with `--url URL -- COMMAND`"));
    };
    let sockets = tokio::task::spawn_blocking(move || sockets_on(port)).await.unwrap_or_default();
    let addresses = addresses_of_server(&sockets);
    require(driver, !addresses.is_empty(), "the operating system does not show the server's socket")?;
    driver.scorecard().set_has_played(true);
    match addresses.into_iter().find(|address| !is_loopback(address)) {
        Some(address) => violation(address).report(driver),
        None => driver.scorecard().prove(ids::HTTP_BINDS_TO_LOOPBACK),
    }
    Ok(())
}

fn sockets_on(port: u16) -> Vec<Socket> {
    let all = listeners::get_all().unwrap_or_default().into_iter();
    let listening = all.filter(|it| it.protocol == Protocol::TCP && it.state == SocketState::Listen);
    listening.filter(|it| it.socket.port() == port).map(|it| (it.socket, it.process.pid)).collect()
}

/// The server is the process that can be reached on loopback. Another may have the same port on another address.
fn addresses_of_server(sockets: &[Socket]) -> Vec<SocketAddr> {
    let takes_loopback = |address: &SocketAddr| is_loopback(address) || address.ip().is_unspecified();
    let is_server = |process: u32| sockets.iter().any(|(address, owner)| *owner == process && takes_loopback(address));
    let mut addresses: Vec<_> = sockets.iter().filter(|(_, owner)| is_server(*owner)).map(|(it, _)| *it).collect();
    addresses.sort_unstable();
    addresses
}

fn is_loopback(address: &SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

fn violation(address: SocketAddr) -> Violation {
    let line = Line::marked(Role::Server, ["(listening at ", &address.to_string(), ")"]);
    let evidence = Evidence { lines: vec![line], ..Evidence::default() };
    let reach = if address.ip().is_unspecified() { "every network interface" } else { "a network interface" };
    let message = format!("it listens at {address}, which is {reach}");
    if is_in_container() {
        let message = format!("{message}; that is usual in a container, as here, but unsafe on a user's own machine");
        Violation::new(ids::HTTP_BINDS_TO_LOOPBACK, message, evidence).at_most(Severity::Note)
    } else {
        Violation::new(ids::HTTP_BINDS_TO_LOOPBACK, message, evidence)
    }
}

/// Goes by what Docker, Podman, Kubernetes and systemd leave in a container.
fn is_in_container() -> bool {
    ["/.dockerenv", "/run/.containerenv"].iter().any(|path| Path::new(path).exists())
        || ["KUBERNETES_SERVICE_HOST", "container"].iter().any(|name| std::env::var_os(name).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exposed(sockets: &[(&str, u32)]) -> Vec<String> {
        let sockets: Vec<Socket> = sockets.iter().map(|(address, owner)| (address.parse().unwrap(), *owner)).collect();
        addresses_of_server(&sockets).iter().filter(|it| !is_loopback(it)).map(SocketAddr::to_string).collect()
    }

    #[test]
    fn only_the_servers_own_addresses_beyond_loopback_count() {
        assert_eq!(exposed(&[("0.0.0.0:80", 1), ("[::]:80", 1)]), ["0.0.0.0:80", "[::]:80"]);
        assert_eq!(exposed(&[("127.0.0.1:80", 1), ("192.0.2.1:80", 1), ("192.0.2.2:80", 2)]), ["192.0.2.1:80"]);
        assert!(exposed(&[("127.0.0.1:80", 1), ("[::1]:80", 1), ("[::ffff:127.0.0.1]:80", 1)]).is_empty());
    }
}
