//! Every seeded fault is reported under the requirement that it breaks, and every judged requirement has one.

mod clients;

use std::sync::Arc;
use std::time::Duration;

use libtest_mimic::{Arguments, Failed, Trial};
use mcp_proctor::mock::{Config, Fault, Mock, faults};
use mcp_proctor::reports::Report;
use mcp_proctor::scenarios::catalogue::{self, Judging, Tag};
use mcp_proctor::scenarios::language::Scenario;
use mcp_proctor::scenarios::{Revision, Role, Transport};
use mcp_proctor::{Address, Calls, Options, Run, Target, Timeouts, suite};
use tokio::sync::Notify;

fn main() {
    let seeded =
        faults::all().iter().map(|fault| Trial::test(format!("fault::{}", fault.heading.name), || is_reported(fault)));
    let coverage = Trial::test("every_judged_server_requirement_has_a_fault", every_requirement_has_a_fault);
    libtest_mimic::run(&Arguments::from_args(), seeded.chain([coverage]).chain(clients::trials()).collect()).exit();
}

fn every_requirement_has_a_fault() -> Result<(), Failed> {
    // Authorization has faults of its own kind, and its own test.
    let judged = catalogue::all().iter().filter(|entry| !entry.has_tag(Tag::Authorization));
    let judged = judged.filter(|entry| entry.binds(Role::Server) && entry.judging(Role::Server) == Judging::Judged);
    let bare = judged.filter(|entry| !faults::all().iter().any(|fault| fault.breaks.id == entry.id));
    match bare.map(|entry| entry.id.as_str()).collect::<Vec<_>>() {
        none if none.is_empty() => Ok(()),
        ids => Err(format!("no fault breaks:\n{}", ids.join("\n")).into()),
    }
}

/// The newest revision, and the cheapest transport, in which a fault shows.
fn setting(fault: &Fault) -> Option<(Revision, Transport)> {
    let transports = [Transport::Memory, Transport::Http, Transport::Sse];
    let mut all =
        Revision::ALL.into_iter().rev().flat_map(|revision| transports.map(|transport| (revision, transport)));
    all.find(|&(revision, transport)| {
        fault.heading.when.applies_to(revision, transport) && fault.breaks.applies(Role::Server, revision, transport)
    })
}

#[tokio::main(flavor = "current_thread")]
async fn is_reported(fault: &Fault) -> Result<(), Failed> {
    let (revision, transport) = setting(fault).ok_or("the fault applies nowhere that its requirement does")?;
    let mock = Mock::new(Config::default().with_fault(fault));
    let listening = mock.listen(([127, 0, 0, 1], 0).into()).await?;
    let tagged = |name: &str| fault.heading.tags.iter().any(|tag| tag == name);
    let replica = mock.listen(([127, 0, 0, 1], 0).into()).await?;
    let target = match transport {
        Transport::Http if tagged("replica") => {
            Address::Http { url: listening.url().parse()?, replicas: vec![replica.url().parse()?], launch: None }.into()
        }
        Transport::Http => Target::url(listening.url().parse()?),
        Transport::Sse => Target::url(listening.sse_url().parse()?),
        _ => Target::mock(mock),
    };
    let played = Arc::new(Notify::new());
    let tell = played.clone();
    // Tags say if only the fixtures can show a fault, or only a run that is not held to one revision.
    let fixtures = tagged("fixtures");
    let options = Options {
        revisions: (!tagged("any-revision")).then(|| revision.into()),
        // Tests stay on loopback, so the scenarios are told that the server is elsewhere.
        variables: tagged("remote").then(|| ("loopback".to_owned(), false.into())).into_iter().collect(),
        calls: Calls { fixtures, ..Calls::default() },
        progress: Some(Arc::new(move |_| tell.notify_one())),
        ..Options::default()
    };
    // The mock takes any token.
    let token =
        tagged("credentials").then(|| (http::header::AUTHORIZATION, http::HeaderValue::from_static("Bearer any")));
    let target = Target { headers: token.into_iter().collect(), ..target };
    let run = Run::new(Target { timeouts: Timeouts::all(Duration::from_secs(2)), ..target }, options);
    let has_it = |report: &Report| report.findings.iter().any(|finding| finding.requirement == fault.breaks.id);
    let scenarios = likeliest_first(fault, fixtures);
    tokio::select! {
        () = run.play(&scenarios) => {}
        () = async { while !has_it(&run.report()) { played.notified().await } } => {}
    }
    let report = run.report();
    let others: Vec<_> =
        report.findings.iter().map(|finding| format!("{}: {}", finding.requirement, finding.message)).collect();
    match has_it(&report) {
        true => Ok(()),
        false => Err(format!(
            "{} is not reported in {revision} over {transport}: {others:#?} {:?}",
            fault.breaks.id, report.incomplete
        )
        .into()),
    }
}

/// The whole suite, ordered so that the run can usually stop early.
fn likeliest_first(fault: &Fault, fixtures: bool) -> Vec<&'static Scenario> {
    let mut scenarios: Vec<_> = suite::fixtures().iter().filter(|_| fixtures).chain(suite::server()).collect();
    let topic = fault.breaks.id.as_str().split('.').next().unwrap_or_default();
    scenarios.sort_by_cached_key(|scenario| {
        let mut proved =
            scenario.all_steps().into_iter().map(|step| step.proves).chain([scenario.heading.proves]).flatten();
        (!proved.any(|requirement| requirement.id == fault.breaks.id), !scenario.heading.name.starts_with(topic))
    });
    scenarios
}
