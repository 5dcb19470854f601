//! `bench` counts what happened. The statistics are tested on synthetic samples, with the reports.

use std::collections::HashSet;

use mcp_proctor::Target;
use mcp_proctor::bench::{Length, Options, Work};
use mcp_proctor::mock::{Config, Journal, Mock};
use mcp_proctor::reports::Verdict;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{BINARY, Finished, HttpMock, proctor};

const ECHO: [&str; 4] = ["--tool", "echo", "--args", r#"{"text":"hi"}"#];

fn bench(flags: &str, more: &[&str]) -> Finished {
    let flags: Vec<&str> = ["bench", "--json"].into_iter().chain(flags.split_whitespace()).collect();
    proctor(&[&flags, more].concat())
}

fn counts(run: &Finished) -> (i32, Value, Value) {
    (run.status, run.json()["ok"].clone(), run.json()["failures"].clone())
}

fn write(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

#[tokio::test]
async fn the_server_gets_the_warm_up_and_the_measured_calls_each_with_an_id_of_its_own() {
    let journal = Journal::default();
    let mock = Mock::new(Config { observer: Some(journal.observer()), ..Config::default() });
    let work = Work::tool("echo", json!({"text": "${as it is}"}), Some("content: [{ text: '$${as it is}' }]")).unwrap();
    let length = Length { count: Some(50), time: None };
    let options = Options { work, length, warmup: Some(7), concurrency: Some(4), ..Options::default() };
    let report = mcp_proctor::bench(Target::mock(mock), options).await.unwrap();
    assert_eq!((report.verdict, report.bench.unwrap().measurements[0].ok()), (Verdict::Pass, 50));
    let calls = journal.received().into_iter().filter(|message| message["method"] == "tools/call");
    let ids: Vec<String> = calls.map(|call| call["id"].to_string()).collect();
    assert_eq!((ids.len(), ids.iter().collect::<HashSet<_>>().len()), (57, 57));
}

#[test]
fn every_session_mode_and_load_shape_works_in_both_eras_on_every_transport() {
    let http = HttpMock::start(&[]);
    let sse = http.url.replace("/mcp", "/sse");
    let shapes = ["-c 3", "--rate 2000 --revision legacy", "-c 2 --sessions per-worker --rate 2000"];
    for target in [&["--mock"][..], &[&http.url], &["--", BINARY, "mock"]] {
        for shape in shapes.into_iter().chain(["-c 2 --sessions per-request --revision legacy"]) {
            let run = bench(&format!("-n 6 --warmup 1 {shape}"), &[&ECHO, target].concat());
            assert_eq!(counts(&run), (0, json!(6), json!({})), "{shape} {target:?}: {}", run.stdout);
        }
    }
    assert_eq!(counts(&bench("-n 6 --warmup 1 -c 2", &[&sse])), (0, json!(6), json!({})));
}

#[test]
fn a_tool_that_always_reports_an_error_gives_no_successes() {
    let run = bench("--mock --tool fail -n 20 --warmup 2", &[]);
    assert_eq!(counts(&run), (1, json!(0), json!({"tool-error": 20})));
    assert_eq!(run.json()["latency_us"]["p50"], Value::Null);
}

#[test]
fn each_kind_of_failure_is_counted_apart() {
    let script = "\
steps:
  - on: tools/call
    sequence:
      - error: { code: -32603, message: busy }
      - reply: { content: [], isError: true }
      - reply: other
      - respond: { status: 503, body: away }
      - respond: { status: 200, headers: { content-type: application/json }, body: '{' }
      - respond: { status: 200, headers: { content-type: application/json }, body: '{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{}}' }
      - drop: true
      - reply: hi
";
    let folder = TempDir::new().unwrap();
    let mock = HttpMock::start(&["--script", &write(&folder, "script.yaml", script)]);
    let run = bench("-n 10 --warmup 0", &[&ECHO[..], &[&mock.url, "--expect", "content: [{ text: hi }]"]].concat());
    let kinds = json!({"json-rpc-error": 1, "tool-error": 1, "expectation": 1, "http-status": 1, "malformed": 2, "transport": 1});
    assert_eq!(counts(&run), (1, json!(3), kinds));
}

#[test]
fn a_call_that_hangs_times_out_and_a_server_that_dies_leaves_the_run_incomplete() {
    let folder = TempDir::new().unwrap();
    let work =
        write(&folder, "work.yaml", "name: slow\ntimeout: 20ms\nsteps: [{ tool: wait, arguments: { ms: 60000 } }]");
    let run = bench("--mock -n 4 -c 2 --warmup 100000 --scenario", &[&work]);
    assert_eq!(counts(&run), (1, json!(0), json!({"timeout": 4})));

    let script = write(&folder, "script.yaml", "steps: [{ on: tools/call, nth: 4, exit: 9 }]");
    let run =
        bench("--warmup 0 --budget errors<50%", &[&ECHO[..], &["--", BINARY, "mock", "--script", &script]].concat());
    assert_eq!(counts(&run), (3, json!(3), json!({"transport": 1})));
    assert!(run.json()["incomplete"][0].as_str().unwrap().contains("status 9"));
}

#[test]
fn a_mix_follows_its_weights_and_a_sequence_its_captures() {
    let work = "\
name: sum
weight: 3
setup: [{ tool: echo, arguments: { text: '${word}' }, result: { content: [{ text: { $capture: kept } }] } }]
steps:
  - { tool: echo, arguments: { text: '${kept} ${iteration}' }, result: { content: [{ text: { $capture: text } }] } }
  - wait: 1ms
  - { tool: echo, arguments: { text: '${text}' }, result: { content: [{ text: 'milk ${iteration}' }] } }
---
name: ask
answers: [{ on: elicitation/create, reply: { action: accept, content: { name: Ada } } }]
steps: [{ tool: ask_user, result: { content: [{ text: { $contains: Ada } }] } }]
";
    let folder = TempDir::new().unwrap();
    let run = bench("--mock -n 40 -c 4 --warmup 0 --var word=milk --scenario", &[&write(&folder, "work.yaml", work)]);
    let measured = &run.json()["bench"]["measurements"][0];
    let sums = measured["sequences"][0]["latency_us"]["count"].as_u64().unwrap();
    assert!(sums.abs_diff(30) <= 1, "{sums} of 40");
    assert_eq!(measured["operations"][2]["latency_us"]["count"], 40 - sums);
    assert_eq!(counts(&run), (0, json!(40 + sums), json!({})));
}

#[test]
fn first_byte_first_progress_usage_and_cold_starts_are_recorded() {
    let mock = HttpMock::start(&[]);
    let run = bench("-n 5 -c 5 --warmup 0 --tool count --progress", &[&mock.url]).json();
    let operation = &run["bench"]["measurements"][0]["operations"][0];
    assert_eq!(
        (&operation["first_byte_us"]["count"], &operation["first_progress_us"]["count"]),
        (&json!(5), &json!(5))
    );
    let run = bench("-n 5 --warmup 0 --", &[BINARY, "mock"]).json();
    assert!(run["bench"]["measurements"][0]["usage"][0]["memory_bytes"].as_u64() > Some(0));
    assert_eq!(counts(&bench("--cold-start -n 2 --", &[BINARY, "mock"])), (0, json!(2), json!({})));
}

#[test]
fn the_rules_judge_the_warm_up() {
    let run = bench("-n 5 --warmup 1 --", &[BINARY, "mock", "--fault", "banner-on-stdout"]);
    assert_eq!((run.status, run.findings("error")), (1, vec!["stdio.only-messages-on-stdout".to_owned()]));
}

#[test]
fn a_limit_that_kept_the_warm_up_from_being_judged_leaves_the_run_incomplete() {
    let properties: serde_json::Map<_, _> = (0..12_000).map(|n| (format!("p{n}"), json!({"type": "string"}))).collect();
    let tool = json!({"name": "wide", "inputSchema": {"type": "object", "properties": properties}});
    let folder = TempDir::new().unwrap();
    let script = json!({"steps": [{"on": "tools/list", "reply": {"tools": [tool]}}]}).to_string();
    let script = write(&folder, "script.yaml", &script);
    let run = bench("-n 1 --warmup 1 --revision legacy --", &[BINARY, "mock", "--script", &script]);
    assert_eq!(counts(&run), (3, json!(1), json!({})), "{}", run.json()["incomplete"]);
    assert!(run.json()["incomplete"][0].as_str().unwrap().contains("schema"), "{}", run.json()["incomplete"]);
}

#[test]
fn two_sides_get_the_same_work_in_turns() {
    let other = format!("'{BINARY}' mock --era legacy");
    for sides in [&["--compare-eras"][..], &["--tolerance", "1000000%", "--against", &other]] {
        let run = bench("--mock -n 25 --warmup 0", sides);
        let bench = &run.json()["bench"];
        let side = |index: usize| {
            let measured = &bench["measurements"][index];
            json!([measured["revision"], measured["operations"][0]["latency_us"]["count"]])
        };
        assert_eq!((run.status, side(0), side(1)), (0, json!(["2026-07-28", 25]), json!(["2025-11-25", 25])));
        assert_eq!(bench["comparisons"][0]["changes"][0]["metric"], "p50");
    }
}

#[test]
fn a_sweep_that_no_rate_satisfies_fails() {
    let run = bench("--mock --sweep --rate 4 -d 1ms --warmup 0 --budget p50<1ns", &[]);
    let rates: Vec<_> =
        run.json()["bench"]["sweep"].as_array().unwrap().iter().map(|step| step["rate"].clone()).collect();
    assert_eq!((run.status, rates), (1, vec![json!(4.0), json!(2.0), json!(1.0)]));
}

#[test]
fn report_merges_saved_runs_and_holds_them_to_a_budget() {
    let folder = TempDir::new().unwrap();
    let [a, b] = ["7", "9"].map(|count| write(&folder, count, &bench("--mock --warmup 0 -n", &[count]).stdout));
    assert_eq!(counts(&proctor(&["report", "--json", &a, &b])), (0, json!(16), json!({})));
    assert_eq!(proctor(&["report", "--json", &a, &b, "--budget", "max<1ns"]).findings("error"), ["bench.budget"]);
}

#[test]
fn wrong_usage_is_refused_before_anything_is_sent() {
    let folder = TempDir::new().unwrap();
    let work = write(&folder, "work.yaml", "name: a\nsteps: [{ list: tools }]");
    for flags in [
        "-c 0",
        "--rate 0",
        "--rate nan",
        "-n 0",
        "--sweep",
        "--budget p99<20",
        "--tool echo --args [1]",
        "--args {}",
        "--start-at soon",
        "--tool echo --expect {$regx:1}:",
        &format!("--scenario {work}"),
        &format!("--compare {work}"),
    ] {
        assert_eq!(bench(flags, &["--mock"]).status, 2, "{flags}");
    }
    let run = bench("--", &["mcp-proctor-no-such-command"]);
    assert_eq!((run.status, &run.json()["ok"]), (3, &json!(0)));
}

#[test]
fn a_result_that_breaks_its_output_schema_fails_the_warm_up() {
    let folder = TempDir::new().unwrap();
    let tool = "tools: [{ name: count, outputSchema: { type: object, required: [n] } }]\n";
    let step = "steps: [{ on: tools/call, reply: { content: [], structuredContent: {} } }]";
    let script = write(&folder, "script.yaml", &format!("{tool}{step}"));
    let run = bench("--tool count -n 5 --warmup 2", &["--", BINARY, "mock", "--script", &script]);
    assert_eq!((run.status, run.findings("error")), (1, vec!["tools.output-matches-schema".to_owned()]));
}

#[cfg(unix)]
#[test]
fn a_low_limit_on_open_files_is_raised_or_refused_and_never_blamed_on_the_server() {
    let mock = HttpMock::start(&[]);
    for (limit, status) in [("-Sn", 0), ("-n", 2)] {
        let script = format!(r#"ulimit {limit} 64 && exec "$0" bench {} --concurrency 100 --requests 500"#, mock.url);
        let run =
            crate::support::finish(std::process::Command::new("sh").args(["-c", &script, crate::support::BINARY]));
        assert_eq!(run.status, status, "{}{}", run.stdout, run.stderr);
    }
}
