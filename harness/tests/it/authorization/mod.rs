//! Signing in to a server, and judging its OAuth. The tests of judging a client's sign-in are in `tests/clients`.

mod failing_steps;
mod getting_in;
mod protected_servers;
mod secrets;
mod unsteady_servers;

use std::net::SocketAddr;
use std::sync::Arc;

use mcp_proctor::mock::oauth::{Guard, Setup};
use mcp_proctor::mock::{Config, Listening, Mock};
use mcp_proctor::reports::Report;
use mcp_proctor::scenarios::Role;
use mcp_proctor::scenarios::catalogue::{self, Judging, Tag};
use mcp_proctor::{Options, Run, Target, suite};
use serde_json::Value;

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 0);

/// The mock as a protected resource.
struct Protected {
    guard: Arc<Guard>,
    listening: Listening,
}

impl Protected {
    async fn start(setup: Setup) -> Protected {
        let guard = Arc::new(Guard::start(setup, ANY_PORT).await.unwrap());
        let mock = Mock::new(Config { guard: Some(guard.clone()), ..Config::default() });
        Protected { guard, listening: mock.listen(ANY_PORT).await.unwrap() }
    }

    async fn with(setup: Value) -> Protected {
        Protected::start(serde_json::from_value(setup).unwrap()).await
    }

    fn target(&self) -> Target {
        Target::url(self.listening.url().parse().unwrap())
    }
}

/// Plays only the authorization scenarios.
async fn judge(target: Target, options: Options) -> Report {
    let parts: Vec<_> =
        suite::server().iter().filter(|one| suite::is_named(&one.heading.name, "authorization")).collect();
    let run = Run::new(target, options);
    run.play(&parts).await;
    run.report()
}

/// The ids of the requirements that have findings, sorted.
fn broken(report: &Report) -> Vec<&str> {
    let mut ids: Vec<_> = report.findings.iter().map(|finding| finding.requirement.as_str()).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// The ids of the authorization requirements that are judged for servers.
fn judged() -> impl Iterator<Item = &'static str> {
    let for_servers =
        catalogue::all().iter().filter(|entry| entry.has_tag(Tag::Authorization) && entry.binds(Role::Server));
    for_servers.filter(|entry| entry.judging(Role::Server) == Judging::Judged).map(|entry| entry.id.as_str())
}
