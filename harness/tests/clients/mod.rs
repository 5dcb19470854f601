//! Tests of judging clients: a correct client gets no finding, each seeded faulty client gets its own finding, and every
//! requirement that can be observed has such a faulty client.

mod fault;
mod link;
mod reference;
mod sign_in;
mod sign_in_tests;
mod tampering;
mod tasks;

use std::time::Duration;

use fault::{Fault, FaultStep, FaultyClient};
use libtest_mimic::{Failed, Trial};
use mcp_proctor::client::{Case, Client, ClientRun, cases};
use mcp_proctor::reports::{Report, RequirementStatus, ScenarioStatus, Verdict};
use mcp_proctor::scenarios::catalogue::{self, Judging, ids};
use mcp_proctor::scenarios::{Revision, Role, Transport};
use mcp_proctor::{Launch, Options, Timeouts};

pub fn trials() -> Vec<Trial> {
    let mut trials = sign_in_tests::trials();
    for fault in fault::all() {
        if cfg!(unix) || !matches!(fault.client, FaultyClient::Shell(_)) {
            trials.push(Trial::test(crate::trial_name("client", &fault.heading), || fault_is_reported(fault)));
        }
    }
    for revision in Revision::ALL {
        for transport in [Transport::Memory, Transport::Http] {
            let name = format!("correct_client::{revision}::{transport}");
            trials.push(Trial::test(name, move || correct_client_passes(revision, transport)));
        }
    }
    trials.push(Trial::test("correct_client::passes_nothing_that_it_lacks", passes_nothing_that_it_lacks));
    trials.push(Trial::test("every_judged_client_requirement_has_a_fault", every_requirement_has_a_fault));
    trials
}

fn every_requirement_has_a_fault() -> Result<(), Failed> {
    let mut missing = Vec::new();
    for entry in catalogue::all().iter().filter(|entry| entry.binds(Role::Client)) {
        let is_observable = !matches!(entry.judging(Role::Client), Judging::Unobservable(_));
        if is_observable && !fault::all().iter().any(|fault| fault.breaks.id == entry.id) {
            missing.push(entry.id.as_str());
        }
    }
    if !missing.is_empty() {
        return Err(format!("no faulty client breaks:\n{}", missing.join("\n")).into());
    }
    Ok(())
}

fn correct_client_passes(revision: Revision, transport: Transport) -> Result<(), Failed> {
    let report = play(reference_client(&[], transport), revision, &cases::all(false));
    let passed = report.scenarios.iter().filter(|scenario| scenario.status == ScenarioStatus::Passed).count();
    let most_were_played = passed * 4 >= report.scenarios.len() * 3;
    if report.verdict == Verdict::Pass && report.findings.is_empty() && most_were_played {
        return Ok(());
    }
    Err(summary(&report).into())
}

/// The reference client has no cache and shows no icons.
fn passes_nothing_that_it_lacks() -> Result<(), Failed> {
    let chosen = ["messages/slow-call", "pagination/fresh-pages", "tools/addresses-not-fetched"];
    let mut cases = cases::all(false);
    cases.retain(|case| chosen.contains(&case.scenario.heading.name.as_str()));
    let report = play(reference_client(&[], Transport::Http), Revision::V2026_07_28, &cases);
    for (id, status) in [
        (ids::CACHING_TTL_NOT_POLLED, RequirementStatus::NotObserved),
        (ids::CACHING_KEYED_BY_REQUEST, RequirementStatus::NotObserved),
        (ids::ICONS_FETCHED_SAFELY, RequirementStatus::NotObserved),
        (ids::JSON_SCHEMA_NO_NETWORK_REFS, RequirementStatus::Passed),
    ] {
        if !report.requirements.iter().any(|result| result.id == id.as_str() && result.status == status) {
            return Err(format!("{} is not {status:?}", id.as_str()).into());
        }
    }
    Ok(())
}

fn fault_is_reported(fault: &'static Fault) -> Result<(), Failed> {
    let case = cases::all(true).into_iter().find(|case| case.scenario.heading.name == fault.scenario);
    let case = case.ok_or("no such scenario")?;
    let (revision, transport) = setting(fault, case).ok_or("the fault applies nowhere that its requirement does")?;
    let report = play(faulty_client(fault, transport), revision, &[case]);

    let mut problems = crate::evidence::problems(&report, fault.breaks.id.as_str(), fault.shows.as_deref());
    if let Some(severity) = fault.severity
        && report.findings.iter().any(|finding| finding.severity != severity)
    {
        problems.push(format!("it is not reported as {severity}"));
    }
    if problems.is_empty() {
        return Ok(());
    }
    Err(format!("in {revision} over {transport}:\n{}\n{}", problems.join("\n"), skips(&report).join("\n")).into())
}

/// The newest revision, and the cheapest transport, in which a fault can show.
fn setting(fault: &Fault, case: &Case) -> Option<(Revision, Transport)> {
    for revision in Revision::ALL.into_iter().rev() {
        for transport in [Transport::Memory, Transport::Http, Transport::Sse] {
            if case.scenario.heading.when.applies_to(revision, transport)
                && fault.heading.when.applies_to(revision, transport)
                && fault.breaks.applies(Role::Client, revision, transport)
            {
                return Some((revision, transport));
            }
        }
    }
    None
}

fn faulty_client(fault: &'static Fault, transport: Transport) -> Client {
    match &fault.client {
        FaultyClient::Reference(steps) => reference_client(steps, transport),
        FaultyClient::SignIn(fault) => Client::over_http(|errand| sign_in::run(errand, fault.clone())),
        FaultyClient::Shell(script) => Client::command(
            Launch::new(["sh", "-c", script, "sh", "{server}"]),
            env!("CARGO_BIN_EXE_mcp-proctor").into(),
        ),
    }
}

fn reference_client(steps: &'static [FaultStep], transport: Transport) -> Client {
    let run = move |errand| reference::run(errand, steps);
    if transport.is_http() { Client::over_http(run) } else { Client::in_memory(run) }
}

#[tokio::main(flavor = "current_thread")]
async fn play(mut client: Client, revision: Revision, cases: &[&Case]) -> Report {
    client.timeouts = Timeouts::all(Duration::from_secs(4));
    let run = ClientRun::new(client, Options { revisions: Some(revision.into()), jobs: 4, ..Options::default() });
    run.play(cases).await;
    run.report()
}

/// The findings, the reasons for an incomplete run, and the skipped scenarios.
fn summary(report: &Report) -> String {
    let mut lines = Vec::new();
    for finding in &report.findings {
        lines.push(format!("{} in {:?}: {}", finding.requirement, finding.scenario, finding.message));
    }
    lines.extend(report.incomplete.clone());
    lines.extend(skips(report));
    lines.join("\n")
}

fn skips(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for scenario in report.scenarios.iter().filter(|scenario| scenario.status == ScenarioStatus::Skipped) {
        lines.push(format!("skipped {}: {}", scenario.name, scenario.reason.as_deref().unwrap_or_default()));
    }
    lines
}
