//! Files that a released mcp-proctor wrote must open whole. Those in `format-1` are never edited.

use mcp_proctor::mock::Mock;
use mcp_proctor::own::Suite;
use mcp_proctor::reports::{Format, Verdict, render};
use mcp_proctor::{Options, Purpose, Run, Target};
use serde_json::Value;

use crate::support::{BINARY, Finished, Folder, command, finish};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/released/format-1");

fn proctor(arguments: &[&str]) -> Finished {
    finish(command(arguments).current_dir(FOLDER))
}

fn stored(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(format!("{FOLDER}/{name}")).unwrap()).unwrap()
}

#[test]
fn reports_keep_every_member() {
    for name in ["report.json", "bench.json"] {
        let reopened = proctor(&["report", name, "--json"]).json();
        assert_json_diff::assert_json_include!(actual: reopened, expected: stored(name));
    }
}

#[test]
fn a_snapshot_keeps_every_entry() {
    let same = proctor(&["diff", "snapshot.json", "snapshot.json"]);
    assert_eq!((same.status, same.stdout.trim()), (0, "PASS no changes"), "{}", same.stderr);

    let folder = Folder::with(&[("other.yaml", "tools: [{ name: other, reply: hi }]")]);
    let script = folder.path("other.yaml").display().to_string();
    let changed = proctor(&["diff", "snapshot.json", "--", BINARY, "mock", "--script", &script]);
    let snapshot = stored("snapshot.json");
    let tools = snapshot["tools"].as_object().unwrap();
    assert!(tools.len() > 5);
    for name in tools.keys() {
        assert!(changed.stdout.contains(name), "{name} is not reported as removed:\n{}", changed.stdout);
    }
}

#[test]
fn a_baseline_still_excuses_its_failures() {
    let server = ["--", BINARY, "mock", "--fault", "banner-on-stdout"];
    let flags = ["run", "failing.yaml", "--revision", "2025-11-25", "--baseline", "baseline.yaml", "--json"];
    let run = proctor(&[&flags[..], &server].concat());
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    assert_eq!(run.findings("error"), ["scenario.expectation", "stdio.only-messages-on-stdout"]);
}

#[tokio::test]
async fn written_scenarios_still_pass() {
    for name in ["init.yaml", "recorded.yaml"] {
        let scenarios = Suite::load(&[format!("{FOLDER}/{name}")]).unwrap().scenarios;
        let options = Options { purpose: Purpose::Own, isolate: true, ..Options::default() };
        let run = Run::new(Target::mock(Mock::new(Default::default())), options);
        run.play(&scenarios.iter().collect::<Vec<_>>()).await;
        let report = run.report();
        assert_eq!(report.verdict, Verdict::Pass, "{name}: {}", render(&report, Format::Terminal));
    }
}

#[test]
fn transcripts_are_read_to_their_last_line() {
    // The last exchange of `http.jsonl` could not connect, for which the server is not to blame.
    for name in ["stdio.jsonl", "http.jsonl"] {
        let audit = proctor(&["audit", name, "--json"]);
        assert_eq!((audit.status, &audit.json()["findings"]), (0, &serde_json::json!([])), "{name}");
        let folder = Folder::with(&[]);
        let written = folder.path("written.yaml").display().to_string();
        assert_eq!(proctor(&["record", "--from", name, "-o", &written]).status, 0);
        assert!(folder.read("written.yaml").contains("tool: echo"), "{name}");
    }
}
