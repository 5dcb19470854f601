//! No false alarm: the mock is clean in every mode, and servers that are odd but legal give no error.

use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use mcp_proctor::mock::{Config, Mock, Script};
use mcp_proctor::reports::{Severity, Verdict};
use mcp_proctor::scenarios::language::{Node, Source, When};
use mcp_proctor::scenarios::{Revision, Revisions, Transport};
use mcp_proctor::{Calls, Options, Target};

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

fn main() {
    let mut trials = Vec::new();
    for transport in TRANSPORTS {
        let every_revision = move || judge(Config::default(), transport, Some(Revisions::ALL), Severity::Note);
        trials.push(Trial::test(format!("mock::every revision::{transport}"), every_revision));
        trials.push(Trial::test(format!("mock::fixtures::{transport}"), move || with_fixtures(transport)));
    }
    for (mode, transport) in
        MODES.into_iter().flat_map(|(mode, transports)| transports.iter().map(move |one| (mode, *one)))
    {
        let config = move || Config::default().with_yaml(&format!("mode: {{ {mode} }}"));
        trials.push(Trial::test(format!("mock::{mode}::{transport}"), move || {
            judge(config()?, transport, None, Severity::Note)
        }));
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/odd");
    for file in std::fs::read_dir(folder).expect("the folder is there").flatten() {
        let documents = Source::read(&file.path()).and_then(|source| Node::documents(&source));
        trials.extend(documents.unwrap_or_else(|error| panic!("{error}")).iter().flat_map(odd_trials));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// One fixture has a schema that breaks real hosts, so notes are expected.
fn with_fixtures(transport: Transport) -> Result<(), Failed> {
    let calls = Calls { fixtures: true, ..Calls::default() };
    let options = Options { revisions: Some(Revisions::ALL), calls, strict: true, ..Options::default() };
    judge_with(Config { schema_fixture: true, ..Config::default() }, transport, options, Severity::Warning)
}

/// An odd server is tried in memory and over HTTP, or over HTTP+SSE if it is odd only there.
fn odd_trials(document: &Node) -> Vec<Trial> {
    let name = document.get("name").and_then(|name| name.string().ok()).expect("an odd server has a name");
    let when = document
        .get("when")
        .map(|when| When::parse(when).unwrap_or_else(|error| panic!("{error}")))
        .unwrap_or_default();
    let applies = |transport: &Transport| Revision::ALL.iter().any(|revision| when.applies_to(*revision, *transport));
    let mut transports: Vec<_> = TRANSPORTS.into_iter().filter(applies).collect();
    if transports.len() > 1 {
        transports.retain(|transport| *transport != Transport::Sse);
    }
    let trial = |transport| {
        let (document, revisions) = (document.clone(), when.revisions);
        Trial::test(format!("odd::{name}::{transport}"), move || {
            let config = Config::default().with_script(&Script::parse(&document)?);
            let newest = revisions.iter().next_back().filter(|_| revisions != Revisions::ALL);
            judge(config, transport, newest.map(Into::into), Severity::Error)
        })
    };
    transports.into_iter().map(trial).collect()
}

fn judge(
    config: Config,
    transport: Transport,
    revisions: Option<Revisions>,
    threshold: Severity,
) -> Result<(), Failed> {
    judge_with(config, transport, Options { revisions, ..Options::default() }, threshold)
}

/// Passes if `check` passes, with no finding of `threshold` or above.
#[tokio::main(flavor = "current_thread")]
async fn judge_with(config: Config, transport: Transport, options: Options, threshold: Severity) -> Result<(), Failed> {
    let mock = Mock::new(config);
    let listening = mock.listen(([127, 0, 0, 1], 0).into()).await?;
    let target = match transport {
        Transport::Http => Target::url(listening.url().parse()?),
        Transport::Sse => Target::url(listening.sse_url().parse()?),
        _ => Target::mock(mock),
    };
    let report = mcp_proctor::check(target, options).await;
    let alarms = report.findings.iter().filter(|finding| finding.severity >= threshold);
    let alarms = alarms.map(|it| format!("{} in {} ({:?}): {}", it.requirement, it.revision, it.scenario, it.message));
    match alarms.chain(report.incomplete.clone()).collect::<Vec<_>>() {
        none if none.is_empty() && report.verdict == Verdict::Pass => Ok(()),
        alarms => Err(alarms.join("\n").into()),
    }
}
