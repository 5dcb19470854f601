//! No false alarm: the mock is clean in every mode, and servers that are odd but legal give no error.
//!
//! A skipped scenario raises no alarm either, so `skipped.yaml` lists the skips that each trial may have.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Failed, Trial};
use mcp_proctor::mock::{Config, Mock, Script};
use mcp_proctor::reports::{Finding, Report, ScenarioStatus, Severity, Verdict};
use mcp_proctor::scenarios::language::{Diagnostic, Node, Source, When};
use mcp_proctor::scenarios::{Revision, Revisions, Transport};
use mcp_proctor::{Options, Target};

/// A trial spends part of its time waiting, so more of them run at once than there are cores.
const TRIALS_PER_CORE: usize = 2;
const TRANSPORTS: [Transport; 3] = [Transport::Memory, Transport::Http, Transport::Sse];

/// Each mode, and the transports on which it makes a difference.
const MODES: [(&str, &[Transport]); 12] = [
    ("revisions: legacy", &TRANSPORTS),
    ("revisions: modern", &[Transport::Memory, Transport::Http]),
    ("revisions: 2024-11-05", &[Transport::Memory, Transport::Sse]),
    ("sessions: false", &[Transport::Http]),
    ("replies: json", &[Transport::Http]),
    ("replies: sse", &[Transport::Http]),
    ("get_stream: false", &[Transport::Http]),
    ("event_store: false", &[Transport::Http]),
    ("page_size: 3", &[Transport::Memory, Transport::Http]),
    ("keep_alive: 200ms", &[Transport::Memory, Transport::Http]),
    ("lists_change: true", &[Transport::Memory, Transport::Http]),
    ("without: [logging, subscribe, list-changed, completions]", &[Transport::Memory, Transport::Http]),
];

/// The mock with no mode or script. What is skipped on it may be skipped on any other server too.
const PLAIN_MOCK: &str = "mock::every revision";

/// The file of odd servers that must not even get a warning or a note.
const NO_FINDINGS: &str = "no-findings.yaml";

/// One server to check over one transport.
struct Case {
    server: String,
    transport: Transport,
    config: Config,
    options: Options,
    /// The lowest severity that counts as an alarm.
    alarm: Severity,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut cases = mock_cases()?;
    for file in std::fs::read_dir(in_tests("odd"))? {
        let path = file?.path();
        let alarm = if path.ends_with(NO_FINDINGS) { Severity::Note } else { Severity::Error };
        for document in Node::documents(&Source::read(&path)?)? {
            cases.extend(odd_cases(&document, alarm)?);
        }
    }
    let trials = cases.into_iter().map(|case| Trial::test(trial_name(&case.server, case.transport), || judge(case)));
    let mut arguments = Arguments::from_args();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(cores * TRIALS_PER_CORE);
    libtest_mimic::run(&arguments, trials.collect()).exit();
}

fn in_tests(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

fn trial_name(server: &str, transport: Transport) -> String {
    format!("{server}::{transport}")
}

fn mock_cases() -> Result<Vec<Case>, Diagnostic> {
    let every_revision = || Options { revisions: Some(Revisions::ALL), ..Options::default() };
    let mut cases = Vec::new();
    for transport in TRANSPORTS {
        let config = Config::default();
        cases.push(Case {
            server: PLAIN_MOCK.into(),
            transport,
            config,
            options: every_revision(),
            alarm: Severity::Note,
        });

        let config = Config { schema_fixture: true, ..Config::default() };
        let mut options = Options { strict: true, ..every_revision() };
        options.calls.fixtures = true;
        // One fixture has a schema that breaks real hosts, so notes are expected.
        cases.push(Case { server: "mock::fixtures".into(), transport, config, options, alarm: Severity::Warning });
    }
    for (mode, transports) in MODES {
        for &transport in transports {
            let config = Config::default().with_yaml(&format!("mode: {{ {mode} }}"))?;
            let server = format!("mock::{mode}");
            cases.push(Case { server, transport, config, options: Options::default(), alarm: Severity::Note });
        }
    }
    Ok(cases)
}

/// An odd server is tried in memory and over HTTP, or over HTTP+SSE if it is odd only there.
fn odd_cases(document: &Node, alarm: Severity) -> Result<Vec<Case>, Diagnostic> {
    let name = document.get("name").ok_or_else(|| document.error("an odd server needs a name"))?.string()?;
    let when = document.get("when").map(When::parse).transpose()?.unwrap_or_default();
    let mut transports = TRANSPORTS.to_vec();
    transports.retain(|transport| Revision::ALL.iter().any(|revision| when.applies_to(*revision, *transport)));
    if transports.len() > 1 {
        transports.retain(|transport| *transport != Transport::Sse);
    }
    // A server that is odd only in some revisions is tried in the newest of them.
    let mut revisions = None;
    if when.revisions != Revisions::ALL {
        revisions = when.revisions.iter().next_back().map(Revisions::from);
    }
    let config = Config::default().with_script(&Script::parse(document)?);
    let case = |transport| Case {
        server: format!("odd::{name}"),
        transport,
        config: config.clone(),
        options: Options { revisions, ..Options::default() },
        alarm,
    };
    Ok(transports.into_iter().map(case).collect())
}

/// Passes if `check` passes with no alarm, and skips only what is listed.
#[tokio::main(flavor = "current_thread")]
async fn judge(case: Case) -> Result<(), Failed> {
    let mock = Mock::new(case.config);
    let listening = mock.listen(([127, 0, 0, 1], 0).into()).await?;
    let target = match case.transport {
        Transport::Http => Target::url(listening.url().parse()?),
        Transport::Sse => Target::url(listening.sse_url().parse()?),
        _ => Target::mock(mock),
    };
    let report = mcp_proctor::check(target, case.options).await;

    let mut problems = report.incomplete.clone();
    if report.verdict != Verdict::Pass {
        problems.push(format!("the verdict is {:?}", report.verdict));
    }
    for Finding { requirement, severity, revision, scenario, message, .. } in &report.findings {
        if *severity >= case.alarm {
            problems.push(format!("{requirement} in {revision} ({scenario:?}): {message}"));
        }
    }
    problems.extend(wrong_skips(&report, &case.server, case.transport));
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

/// The name of a scenario, and a revision in which it is skipped.
type Skip = (String, Revision);

/// The contents of `skipped.yaml`.
#[derive(Default)]
struct ListedSkips {
    by_trial: BTreeMap<String, BTreeSet<Skip>>,
    /// The trials that may skip any scenario.
    unchecked: BTreeSet<String>,
}

static LISTED: LazyLock<ListedSkips> = LazyLock::new(|| read_skips().unwrap_or_else(|error| panic!("{error}")));

fn read_skips() -> Result<ListedSkips, Diagnostic> {
    let mut listed = ListedSkips::default();
    for document in Node::documents(&Source::read(&in_tests("skipped.yaml"))?)? {
        for trial in document.entries()? {
            if trial.value.to_value() == "any" {
                listed.unchecked.insert(trial.key.clone());
                continue;
            }
            let skips = listed.by_trial.entry(trial.key.clone()).or_default();
            for scenario in trial.value.entries()? {
                let revisions: Revisions = scenario.value.parse()?;
                skips.extend(revisions.iter().map(|revision| (scenario.key.clone(), revision)));
            }
        }
    }
    Ok(listed)
}

/// Describes each skip that is not listed and, for the mock, each listed skip that did not happen.
fn wrong_skips(report: &Report, server: &str, transport: Transport) -> Vec<String> {
    if LISTED.unchecked.contains(&trial_name(server, transport)) {
        return Vec::new();
    }
    let listed_for = |server| LISTED.by_trial.get(&trial_name(server, transport)).cloned().unwrap_or_default();
    let mut own = listed_for(server);
    let common = listed_for(PLAIN_MOCK);
    let mut problems = Vec::new();
    for scenario in report.scenarios.iter().filter(|scenario| scenario.status == ScenarioStatus::Skipped) {
        let skip = (scenario.name.clone(), scenario.revision);
        if !own.remove(&skip) && !common.contains(&skip) {
            let reason = scenario.reason.as_deref().unwrap_or_default();
            problems
                .push(format!("skipped, but not in skipped.yaml: {}: {} ({reason})", scenario.name, scenario.revision));
        }
    }
    if !problems.is_empty() {
        problems.push(
            "a script that declares entries loses the built-in ones, unless it has `mode: { builtin: true }`"
                .to_owned(),
        );
    }
    // What is skipped on an odd server can depend on timing.
    if server.starts_with("mock::") {
        for (name, revision) in own {
            problems.push(format!("in skipped.yaml, but not skipped: {name}: {revision}"));
        }
    }
    problems
}
