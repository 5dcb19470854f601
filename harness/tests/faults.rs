//! Each seeded fault is reported under the requirement that it breaks, with the right severity, with its offending
//! bytes marked, and with no other finding. And every judged requirement has a fault.
//!
//! A trial stops once its fault has been reported. With `WHOLE_SUITE=1` it plays all other scenarios too, which takes
//! several times as long.

mod clients;
mod evidence;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use http::header::AUTHORIZATION;
use libtest_mimic::{Arguments, Failed, Trial};
use mcp_proctor::mock::oauth::Guard;
use mcp_proctor::mock::{Config, Fault, Listening, Mock, faults};
use mcp_proctor::oauth::Credentials;
use mcp_proctor::reports::{Finding, Report, Severity};
use mcp_proctor::scenarios::catalogue::{self, Judging, Level, Tag, ids};
use mcp_proctor::scenarios::language::{Heading, Scenario};
use mcp_proctor::scenarios::{Revision, Role, Transport};
use mcp_proctor::{Address, Options, Run, Target, Timeouts, suite};
use tokio::sync::Notify;

/// Many trials spend their time waiting out a timeout, so more of them run at once than there are cores.
const TRIALS_PER_CORE: usize = 4;
const TIMEOUT: Duration = Duration::from_secs(2);

fn main() {
    let mut trials = Vec::new();
    for fault in faults::all() {
        trials.push(Trial::test(trial_name("fault", &fault.heading), || is_reported(fault)));
    }
    trials.push(Trial::test("every_judged_server_requirement_has_a_fault", every_requirement_has_a_fault));
    trials.extend(clients::trials());
    let mut arguments = Arguments::from_args();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(cores * TRIALS_PER_CORE);
    libtest_mimic::run(&arguments, trials).exit();
}

/// Such as `fault::http-headers::NAME`, so that the faults of one file can be chosen.
fn trial_name(kind: &str, fault: &Heading) -> String {
    let file = Path::new(&fault.place.source.name).file_stem().unwrap_or_default();
    format!("{kind}::{}::{}", file.display(), fault.name)
}

fn every_requirement_has_a_fault() -> Result<(), Failed> {
    let mut lacking = Vec::new();
    for requirement in catalogue::all() {
        let is_judged = requirement.binds(Role::Server) && requirement.judging(Role::Server) == Judging::Judged;
        // Authorization has faults of its own kind, and its own test.
        // No test may listen beyond loopback, so unit tests judge such addresses.
        // These trials play `check`, which does not look for what only `fuzz` finds.
        let needs_fault = is_judged
            && !requirement.has_tag(Tag::Authorization)
            && !requirement.has_tag(Tag::FoundByFuzz)
            && requirement.id != ids::HTTP_BINDS_TO_LOOPBACK;
        if needs_fault && !faults::all().iter().any(|fault| fault.breaks.id == requirement.id) {
            lacking.push(requirement.id.as_str());
        }
    }
    if lacking.is_empty() { Ok(()) } else { Err(format!("no fault breaks:\n{}", lacking.join("\n")).into()) }
}

#[tokio::main(flavor = "current_thread")]
async fn is_reported(fault: &Fault) -> Result<(), Failed> {
    let (revision, transport) = where_it_shows(fault).ok_or("the fault applies nowhere that its requirement does")?;
    let severity = expected_severity(fault, revision);
    let is_expected = |finding: &Finding| finding.requirement == fault.breaks.id && finding.severity == severity;
    let report = play(fault, revision, transport, |report| report.findings.iter().any(is_expected)).await?;

    let mut problems = evidence::problems(&report, fault.breaks.id.as_str(), fault.shows.as_deref());
    if problems.is_empty() && !report.findings.iter().any(is_expected) {
        problems.push(format!("{} is not reported as {severity}", fault.breaks.id));
    }
    if problems.is_empty() {
        return Ok(());
    }
    Err(format!("in {revision} over {transport}:\n{}", problems.join("\n")).into())
}

fn has_tag(fault: &Fault, name: &str) -> bool {
    fault.heading.tags.iter().any(|tag| tag == name)
}

/// The newest revision, and then the cheapest transport, in which a fault shows.
fn where_it_shows(fault: &Fault) -> Option<(Revision, Transport)> {
    for revision in Revision::ALL.into_iter().rev() {
        for transport in [Transport::Memory, Transport::Http, Transport::Sse] {
            let applies = fault.heading.when.applies_to(revision, transport);
            if applies && fault.breaks.applies(Role::Server, revision, transport) {
                return Some((revision, transport));
            }
        }
    }
    None
}

/// The severity that the requirement's level calls for, unless a tag says that this way of breaking it gets less.
fn expected_severity(fault: &Fault, revision: Revision) -> Severity {
    if has_tag(fault, "only-note") {
        return Severity::Note;
    }
    if has_tag(fault, "only-warning") {
        return Severity::Warning;
    }
    match fault.breaks.level(revision) {
        Some(Level::Must) => Severity::Error,
        Some(Level::Should | Level::Unclear | Level::Bug) => Severity::Warning,
        Some(Level::Note) | None => Severity::Note,
    }
}

/// Plays the suite against the faulty mock, until the report so far `is_enough`.
async fn play(
    fault: &Fault,
    revision: Revision,
    transport: Transport,
    is_enough: impl Fn(&Report) -> bool,
) -> Result<Report, Failed> {
    let (target, _ports) = serve(fault, transport).await?;
    let progressed = Arc::new(Notify::new());
    let notifier = progressed.clone();
    let options = Options { progress: Some(Arc::new(move |_| notifier.notify_one())), ..options_for(fault, revision) };
    let run = Run::new(target, options);
    let scenarios = likeliest_first(fault);
    let plays_whole_suite = std::env::var_os("WHOLE_SUITE").is_some();
    let until_enough = async {
        while !is_enough(&run.report()) {
            progressed.notified().await;
        }
    };
    tokio::select! {
        () = run.play(&scenarios) => {}
        () = until_enough, if !plays_whole_suite => {}
    }
    Ok(run.report())
}

/// Starts the faulty mock. It serves HTTP until the ports are dropped.
async fn serve(fault: &Fault, transport: Transport) -> Result<(Target, [Listening; 2]), Failed> {
    let mut config = Config::default().with_fault(fault);
    if let Some(setup) = &fault.authorization {
        config.guard = Some(Arc::new(Guard::start(setup.clone(), ([127, 0, 0, 1], 0).into()).await?));
    }
    let mock = Mock::new(config);
    let first = mock.listen(([127, 0, 0, 1], 0).into()).await?;
    let second = mock.listen(([127, 0, 0, 1], 0).into()).await?;
    let mut target = match transport {
        Transport::Http if has_tag(fault, "replica") => {
            Address::Http { url: first.url().parse()?, replicas: vec![second.url().parse()?], launch: None }.into()
        }
        Transport::Http => Target::url(first.url().parse()?),
        Transport::Sse => Target::url(first.sse_url().parse()?),
        _ => Target::mock(mock),
    };
    target.timeouts = Timeouts::all(TIMEOUT);
    if fault.authorization.is_some() {
        target.credentials = Some(Credentials::default());
    }
    if has_tag(fault, "credentials") {
        // The mock takes any token.
        target.headers.insert(AUTHORIZATION, HeaderValue::from_static("Bearer any"));
    }
    Ok((target, [first, second]))
}

fn options_for(fault: &Fault, revision: Revision) -> Options {
    let mut options = Options::default();
    options.calls.fixtures = has_tag(fault, "fixtures");
    if !has_tag(fault, "any-revision") {
        options.revisions = Some(revision.into());
    }
    if has_tag(fault, "remote") {
        // Tests stay on loopback, so the scenarios are told that the server is elsewhere.
        options.variables.insert("loopback".to_owned(), false.into());
    }
    options
}

/// The whole suite: first the scenarios that prove the broken requirement, and then those on the same topic.
fn likeliest_first(fault: &Fault) -> Vec<&'static Scenario> {
    let mut scenarios = Vec::new();
    if has_tag(fault, "fixtures") {
        scenarios.extend(suite::fixtures());
    }
    scenarios.extend(suite::server());
    let topic = fault.breaks.id.as_str().split('.').next().unwrap_or_default();
    scenarios.sort_by_cached_key(|scenario| {
        let proves_it = suite::proves(scenario).contains(&fault.breaks.id);
        let is_on_topic = scenario.heading.name.starts_with(topic);
        (!proves_it, !is_on_topic)
    });
    scenarios
}
