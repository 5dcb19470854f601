//! A correct client gets no finding, each seeded faulty client gets its own, and every judged requirement has one.

mod fault;
mod link;
mod reference;
mod tasks;

use std::time::Duration;

use fault::Fault;
use libtest_mimic::{Failed, Trial};
use mcp_proctor::client::{Client, ClientRun, cases};
use mcp_proctor::reports::{Report, ScenarioStatus, Verdict};
use mcp_proctor::scenarios::catalogue::{self, Judging, Tag};
use mcp_proctor::scenarios::{Revision, Role, Transport};
use mcp_proctor::{Launch, Options, Timeouts};

pub fn trials() -> Vec<Trial> {
    let seeded = fault::all().iter().filter(|fault| cfg!(unix) || fault.shell.is_none());
    let seeded = seeded.map(|fault| Trial::test(format!("client::{}", fault.heading.name), || is_reported(fault)));
    let settings = Revision::ALL.into_iter().flat_map(|one| [(one, Transport::Memory), (one, Transport::Http)]);
    let correct = settings.map(|(revision, transport)| {
        Trial::test(format!("correct_client::{revision}::{transport}"), move || is_clean(revision, transport))
    });
    let coverage = Trial::test("every_judged_client_requirement_has_a_fault", every_requirement_has_a_fault);
    seeded.chain(correct).chain([coverage]).collect()
}

fn every_requirement_has_a_fault() -> Result<(), Failed> {
    // Authorization has faulty clients of its own kind.
    let own = catalogue::all().iter().filter(|entry| !entry.has_tag(Tag::Authorization));
    let seen = own.filter(|entry| entry.binds(Role::Client));
    let seen = seen.filter(|entry| !matches!(entry.judging(Role::Client), Judging::Unobservable(_)));
    let bare = seen.filter(|entry| !fault::all().iter().any(|fault| fault.breaks.id == entry.id));
    match bare.map(|entry| entry.id.as_str()).collect::<Vec<_>>() {
        none if none.is_empty() => Ok(()),
        ids => Err(format!("no faulty client breaks:\n{}", ids.join("\n")).into()),
    }
}

fn client(fault: Option<&'static Fault>, transport: Transport) -> Client {
    let run = move |errand| reference::run(errand, fault);
    match fault.and_then(|fault| fault.shell.as_deref()) {
        Some(script) => Client::command(
            Launch::new(["sh", "-c", script, "sh", "{server}"]),
            env!("CARGO_BIN_EXE_mcp-proctor").into(),
        ),
        None if transport.is_http() => Client::over_http(run),
        None => Client::in_memory(run),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn play(mut client: Client, revision: Revision, only: Option<&str>) -> Report {
    let options = Options { revisions: Some(revision.into()), jobs: 4, ..Options::default() };
    client.timeouts = Timeouts::all(Duration::from_secs(4));
    let run = ClientRun::new(client, options);
    let mut chosen = cases::all(only.is_some());
    chosen.retain(|case| only.is_none_or(|name| case.scenario.heading.name == name));
    run.play(&chosen).await;
    run.report()
}

fn summary(report: &Report) -> String {
    let findings =
        report.findings.iter().map(|one| format!("{} in {:?}: {}", one.requirement, one.scenario, one.message));
    let skipped = report.scenarios.iter().filter(|one| one.status == ScenarioStatus::Skipped);
    let skipped = skipped.map(|one| format!("skipped {}: {}", one.name, one.reason.as_deref().unwrap_or_default()));
    findings.chain(report.incomplete.clone()).chain(skipped).collect::<Vec<_>>().join("\n")
}

fn is_clean(revision: Revision, transport: Transport) -> Result<(), Failed> {
    let report = play(client(None, transport), revision, None);
    let passed = report.scenarios.iter().filter(|one| one.status == ScenarioStatus::Passed).count();
    match report.verdict == Verdict::Pass && report.findings.is_empty() && passed * 4 >= report.scenarios.len() * 3 {
        true => Ok(()),
        false => Err(summary(&report).into()),
    }
}

fn is_reported(fault: &'static Fault) -> Result<(), Failed> {
    let case = cases::all(true).into_iter().find(|case| case.scenario.heading.name == fault.scenario);
    let when = &case.ok_or("no such scenario")?.scenario.heading.when;
    let transports = [Transport::Memory, Transport::Http, Transport::Sse];
    let mut settings = Revision::ALL.into_iter().rev().flat_map(|revision| transports.map(|one| (revision, one)));
    let shows = |&(revision, transport): &(Revision, Transport)| {
        [when, &fault.heading.when].iter().all(|when| when.applies_to(revision, transport))
            && fault.breaks.applies(Role::Client, revision, transport)
    };
    let (revision, transport) = settings.find(shows).ok_or("the fault applies nowhere that its requirement does")?;
    let report = play(client(Some(fault), transport), revision, Some(&fault.scenario));
    let mut found: Vec<_> = report.findings.iter().map(|finding| finding.requirement.as_str()).collect();
    found.retain(|id| !fault.also.iter().any(|also| also.id.as_str() == *id));
    found.dedup();
    match found == [fault.breaks.id.as_str()] {
        true => Ok(()),
        false => {
            Err(format!("expected {} alone, in {revision} over {transport}:\n{}", fault.breaks.id, summary(&report))
                .into())
        }
    }
}
