//! Holds `scenarios/data/sdks`, which says what a bare server on each SDK breaks, against those servers.

use std::collections::BTreeSet;

use mcp_proctor_scenarios::catalogue::sdks::{self, Sdk};
use mcp_proctor_scenarios::{Revision, Transport, json};

use serde_json::Value;

use super::servers::occasional_findings;
use super::{TestRunner, report_of};
use crate::Result;
use crate::peers::Peer;
use crate::shell::Listening;

pub fn test_all<'a>(runner: &mut TestRunner, peers: impl Iterator<Item = &'a Peer> + Clone) {
    for sdk in sdks::all() {
        for transport in [Transport::Stdio, Transport::Http] {
            runner.run(&format!("a bare server on {} has the listed findings: {transport}", sdk.name), |runner| {
                let peer = peers.clone().find(|peer| peer.sdk == sdk.name).ok_or("no peer is on this SDK")?;
                compare(runner, sdk, peer, transport)
            });
        }
    }
}

fn compare(runner: &TestRunner, sdk: &Sdk, peer: &Peer, transport: Transport) -> Result {
    let mut check = runner.proctor(&["check", "--json"]);
    let report = if transport == Transport::Stdio {
        report_of(check.arg("--").args(peer.words(&["server", "stdio"])))?
    } else {
        let server = Listening::start(&mut peer.command(&["server", "http"]))?;
        report_of(check.arg(&server.url))?
    };
    let revisions: Vec<Revision> = serde_json::from_value(report["subjects"][0]["revisions"].clone())?;
    let mut differences = Vec::new();
    for revision in revisions {
        let findings = json::items(&report["findings"]).iter().filter(|it| it["revision"] == revision.as_str());
        let mut found: BTreeSet<&str> = findings.filter_map(|finding| finding["requirement"].as_str()).collect();
        found.retain(|id| !occasional_findings(peer).contains(id));
        let mut listed: BTreeSet<&str> = sdk.breaks(revision, transport).map(|it| it.requirement.as_str()).collect();
        listed.retain(|id| !occasional_findings(peer).contains(id));
        differences.extend(found.difference(&listed).map(|id| format!("{revision}: {id} is found, but not listed")));
        differences.extend(listed.difference(&found).map(|id| format!("{revision}: {id} is listed, but not found")));
        for breach in sdk.breaks(revision, transport).filter(|breach| !breach.scenarios.is_empty()) {
            let id = breach.requirement.as_str();
            let breaks_it = |it: &&Value| {
                it["revision"] == revision.as_str() && json::items(&it["broken"]).iter().any(|one| one == id)
            };
            let seen: BTreeSet<&str> = json::items(&report["scenarios"])
                .iter()
                .filter(breaks_it)
                .filter_map(|it| it["name"].as_str())
                .collect();
            if seen != breach.scenarios.iter().map(String::as_str).collect() {
                differences.push(format!("{revision}: {id} is found in {seen:?}"));
            }
        }
    }
    if differences.is_empty() { Ok(()) } else { Err(format!("\n{}", differences.join("\n")).into()) }
}
