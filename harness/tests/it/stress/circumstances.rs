//! Failures that pass are not held against a server, those that last are, and a run that could try nothing is no pass.

use std::time::Duration;

use mcp_proctor::mock::{Config, Journal, Mock};
use mcp_proctor::reports::{Report, Severity, Verdict};
use mcp_proctor::scenarios::{Revision, Transport};
use mcp_proctor::{Options, Run, Target, Timeouts, suite};

const LEGACY: Revision = Revision::V2025_11_25;
const MODERN: Revision = Revision::V2026_07_28;
const ANSWERED: &str = "jsonrpc.request-answered";
const TIMEOUT: Duration = Duration::from_secs(2);

/// Plays the scenarios that `only` names against the mock with a script.
async fn play(config: Config, transport: Transport, options: Options, only: &[&str]) -> Report {
    let mock = Mock::new(config);
    let listening = mock.listen(([127, 0, 0, 1], 0).into()).await.unwrap();
    let mut target =
        if transport.is_http() { Target::url(listening.url().parse().unwrap()) } else { Target::mock(mock) };
    target.timeouts = Timeouts::all(TIMEOUT);
    let is_chosen = |name: &str| only.iter().any(|filter| suite::is_named(name, filter));
    let scenarios: Vec<_> = suite::server().iter().filter(|scenario| is_chosen(&scenario.heading.name)).collect();
    let run = Run::new(target, options);
    run.play(&scenarios).await;
    run.report()
}

async fn check(steps: &str, transport: Transport, revision: Revision, only: &[&str]) -> Report {
    let config = Config::default().with_yaml(&format!("steps: [{steps}]")).unwrap();
    play(config, transport, Options { revisions: Some(revision.into()), ..Options::default() }, only).await
}

fn errors(report: &Report) -> Vec<&str> {
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.map(|finding| finding.requirement.as_str()).collect()
}

#[track_caller]
fn assert_excused(report: &Report, words: &str) {
    assert_eq!(report.verdict, Verdict::Pass, "{:?} {:?}", report.findings, report.incomplete);
    assert!(report.findings.is_empty(), "{:?}", report.findings);
    assert!(report.remarks.iter().any(|remark| remark.contains(words)), "{:?}", report.remarks);
}

#[track_caller]
fn assert_incomplete(report: &Report, words: &str) {
    assert_eq!(report.verdict, Verdict::Incomplete, "{:?}", report.findings);
    assert!(report.incomplete.iter().any(|reason| reason.contains(words)), "{:?}", report.incomplete);
}

#[tokio::test]
async fn one_failure_of_any_request_is_excused() {
    let failures = [
        ("respond: { status: 500, body: Oops }", "HTTP 500"),
        ("respond: { status: 524, body: <h1>Timeout</h1> }", "HTTP 524 with the body `<h1>Timeout</h1>`"),
        ("error: { code: -32603, message: not up yet }", "not up yet"),
        ("reset: true", "tools/list"),
    ];
    for (action, words) in failures {
        // The survey makes the first request, and the scenario the second.
        for nth in [1, 2] {
            let step = format!("{{ on: tools/list, nth: {nth}, overall: true, {action} }}");
            assert_excused(&check(&step, Transport::Http, MODERN, &["tools/list"]).await, words);
        }
    }
}

#[tokio::test]
async fn one_failure_of_discovery_hides_no_era() {
    let step = "{ on: server/discover, nth: 1, overall: true, respond: { status: 500, body: Oops } }";
    let report = check(step, Transport::Http, MODERN, &["tools/list"]).await;
    assert_eq!((report.verdict, report.findings.len()), (Verdict::Pass, 0), "{:?}", report.incomplete);
}

#[tokio::test]
async fn one_lost_request_is_excused() {
    let step = "{ on: tools/list, nth: 2, overall: true, stall: true }";
    assert_excused(&check(step, Transport::Http, MODERN, &["tools/list"]).await, "no response");
}

#[tokio::test]
async fn a_slow_first_list_on_each_connection_is_waited_for() {
    let step = "{ on: tools/list, nth: 1, delay: 2500ms }";
    assert_excused(&check(step, Transport::Memory, LEGACY, &["tools/list"]).await, "longer than the timeout");
}

#[tokio::test]
async fn failures_that_repeat_are_errors() {
    let steps = [
        "{ on: prompts/get, respond: { status: 500, body: Oops } }",
        "{ on: prompts/list, stall: true }",
        "{ on: prompts/get, exit: 1 }",
    ];
    for step in steps {
        assert_eq!(errors(&check(step, Transport::Http, MODERN, &["prompts"]).await), [ANSWERED], "{step}");
    }
}

#[tokio::test]
async fn one_crash_is_an_error() {
    let step = "{ on: tools/list, nth: 2, overall: true, exit: 1 }";
    assert_eq!(errors(&check(step, Transport::Memory, MODERN, &["tools/list"]).await), [ANSWERED]);
}

#[tokio::test]
async fn a_call_that_may_write_is_not_sent_again() {
    let calls_with = async |steps: &str| {
        let journal = Journal::default();
        let tools = "tools: [{ name: pay, inputSchema: { type: object }, reply: paid }]";
        let config = Config { observer: Some(journal.observer()), ..Config::default() };
        let mut options = Options { revisions: Some(MODERN.into()), ..Options::default() };
        options.calls.named = vec!["pay".to_owned()];
        let config = config.with_yaml(&format!("{tools}\nsteps: [{steps}]")).unwrap();
        let report = play(config, Transport::Http, options, &["tools/valid-arguments"]).await;
        (journal.received().iter().filter(|message| message["method"] == "tools/call").count(), report)
    };
    let (usual, _) = calls_with("").await;
    let (count, report) = calls_with("{ on: tools/call, nth: 1, overall: true, respond: { status: 500 } }").await;
    assert!((1..=usual).contains(&count), "{count} calls, and usually {usual}");
    assert!(errors(&report).is_empty(), "{:?}", report.findings);
}

#[tokio::test]
async fn a_lasting_gateway_failure_leaves_the_run_incomplete() {
    let step = "{ on: tools/list, respond: { status: 502, body: no upstream } }";
    assert_incomplete(&check(step, Transport::Http, MODERN, &["tools/list"]).await, "no upstream");
    let step = "{ on: request, nth: { $min: 10 }, overall: true, respond: { status: 500, body: edge down } }";
    assert_incomplete(&check(step, Transport::Http, MODERN, &["tools"]).await, "edge down");
}

#[tokio::test]
async fn tools_that_cannot_be_listed_get_the_same_verdict_in_both_eras() {
    for revision in [LEGACY, MODERN] {
        let step = "{ on: tools/list, error: { code: -32603, message: fetch failed } }";
        let report = check(step, Transport::Memory, revision, &["tools/list"]).await;
        assert_incomplete(&report, "the tools could not be listed");
        let findings: Vec<_> = report.findings.iter().map(|finding| finding.requirement.as_str()).collect();
        assert_eq!(findings, ["tools.list-served"]);
    }
}

#[tokio::test]
async fn refusing_every_call_is_no_pass() {
    let step = "{ on: tools/call, error: { code: -32600, message: not initialized } }";
    let report = check(step, Transport::Memory, MODERN, &["tools/valid-arguments"]).await;
    assert_ne!(report.verdict, Verdict::Pass);
    assert!(
        report.incomplete.iter().any(|reason| reason.contains("every ordinary tool call")),
        "{:?}",
        report.incomplete
    );
}

#[tokio::test]
async fn one_lost_session_is_no_fault_and_many_are_no_pass() {
    let once = "{ on: prompts/get, nth: 1, overall: true, respond: { status: 404 } }";
    assert_eq!(check(once, Transport::Http, LEGACY, &["prompts"]).await.verdict, Verdict::Pass);
    let always = "{ on: prompts/get, respond: { status: 404 } }";
    assert_incomplete(&check(always, Transport::Http, LEGACY, &["prompts"]).await, "keeps losing sessions");
}

#[tokio::test]
async fn a_firewall_may_forbid_a_notification() {
    let step = "{ on: notification, message: { method: { $regex: mcp-proctor } }, respond: { status: 403, body: No } }";
    let report = check(step, Transport::Http, LEGACY, &["jsonrpc"]).await;
    assert_eq!(report.verdict, Verdict::Pass, "{:?} {:?}", report.findings, report.incomplete);
}

#[tokio::test]
async fn a_revision_that_is_neither_listed_nor_served_is_not_played() {
    let script = r#"
when: { revisions: modern }
steps:
  - { on: server/discover, edit_result: { supportedVersions: ["2025-11-25"] } }
  - { on: tools/list, error: { code: -32022, message: no, data: { supported: ["2025-11-25"], requested: "2026-07-28" } } }
"#;
    let config = Config::default().with_yaml(script).unwrap();
    let report = play(config, Transport::Http, Options::default(), &["tools/list"]).await;
    assert_eq!((report.verdict, &report.subjects[0].revisions[..]), (Verdict::Pass, &[LEGACY][..]));
}
