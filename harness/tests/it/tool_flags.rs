//! The flags that say which tools may be called, and what reports say of each tool.

use serde_json::Value;

use crate::support::{BINARY, Finished, Folder};

/// A call of `erase` shows in the output, as it breaks the protocol.
const SERVER: &str = "
tools:
  - { name: get_time, reply: noon }
  - { name: get_price, reply: { isError: true, content: [{ type: text, text: no price for item 7 }] } }
  - { name: erase }
steps: [{ on: tools/call, tool: erase, send: ERASED }]";

fn on_server(words: &[&str]) -> Finished {
    let folder = Folder::with(&[("server.yaml", SERVER), ("a.yaml", "name: a\nsteps: [{ tool: get_time }]")]);
    folder.proctor(&[words, &["--", BINARY, "mock", "--script", "server.yaml"]].concat())
}

fn tool(run: &Finished, name: &str) -> Value {
    let report = run.json();
    let found = report["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not in {report}")).clone()
}

#[test]
fn patterns_and_exceptions_choose_the_tools() {
    for (flags, reason) in
        [(&["--call", "get_*"][..], "not-read-only"), (&["--call-all", "--no-call", "er*"], "excepted")]
    {
        for command in [&["check", "--only", "tools"][..], &["fuzz", "--duration", "500ms"]] {
            let run = on_server(&[command, flags, &["--report", "json=-"]].concat());
            assert_eq!(run.status, 0, "{}", run.stdout);
            assert_eq!(tool(&run, "erase")["withheld"], reason);
            assert_eq!(tool(&run, "get_time")["succeeded"], tool(&run, "get_time")["calls"]);
            let price = tool(&run, "get_price");
            assert!(
                price["refused"] == price["calls"] && price["commonest_refusal"] == "no price for item 7",
                "{price}"
            );
        }
    }
}

#[test]
fn a_name_that_matches_no_tool_is_a_usage_error() {
    for command in ["check", "init", "fuzz"] {
        for flag in ["--call", "--no-call"] {
            let run = on_server(&[command, flag, "set_*"]);
            assert!(
                run.status == 2 && run.stderr.contains(&format!("{flag} names `set_*`")),
                "{command}: {}",
                run.stderr
            );
        }
    }
}

#[tokio::test]
async fn a_mistyped_exception_stops_the_run_before_any_call() {
    use mcp_proctor::mock::{Config, Mock};
    use mcp_proctor::{Calls, Fuzzing, Options, Target};

    let target = || Target::mock(Mock::new(Config::default().with_yaml(SERVER).unwrap()));
    let calls = Calls { all: true, excepted: vec!["erace".into()], ..Calls::default() };
    let options = Options { calls, ..Options::default() };
    let checked = mcp_proctor::check(target(), options.clone()).await;
    for report in [checked, mcp_proctor::fuzz(target(), options, &Fuzzing::default()).await] {
        assert!(report.findings.is_empty() && report.tools.iter().all(|tool| tool.calls == 0));
        assert!(report.incomplete[0].contains("did you mean `erase`?"), "{:?}", report.incomplete);
    }
}

#[test]
fn an_exception_holds_for_a_fixture_and_for_a_tool_of_some_revisions() {
    let flags = ["--fixtures", "--only", "*tools-call-*", "--no-call", "test_simple_text", "--no-call", "job"];
    let run = crate::support::proctor(
        &[&["check", "--mock", "--revision", "all", "--report", "json=-"], &flags[..]].concat(),
    );
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    assert_eq!(tool(&run, "test_simple_text")["calls"], 0);
    assert_ne!(tool(&run, "test_image_content")["calls"], 0);
}

#[test]
fn run_lists_every_tool() {
    let run = on_server(&["run", "a.yaml", "--revision", "2025-11-25", "--report", "json=-"]);
    assert_eq!(tool(&run, "get_time")["succeeded"], 1);
    assert_eq!(tool(&run, "erase")["calls"], 0);
}
