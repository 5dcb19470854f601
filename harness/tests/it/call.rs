//! `call`: one call from the shell.

use serde_json::json;

use crate::support::{BINARY, Finished, HttpMock, proctor};

fn call(words: &[&str]) -> Finished {
    proctor(&[&["call"], words, &["--", BINARY, "mock"]].concat())
}

#[test]
fn arguments_get_the_types_of_the_schema_in_each_era_and_transport() {
    let http = HttpMock::start(&[]);
    for target in [&["--", BINARY, "mock"][..], &["--", BINARY, "mock", "--era", "modern"], &[&http.url]] {
        let sum = proctor(&[&["call", "add", "a=1", "b=2", "--json"], target].concat());
        assert_eq!((sum.status, sum.json()["structuredContent"]["sum"].as_f64()), (0, Some(3.0)), "{}", sum.stderr);
    }
    assert_eq!(call(&["echo", "text=007"]).stdout, "007\n");
}

#[test]
fn with_no_tool_the_tools_are_listed_with_their_arguments() {
    let listed = call(&[]).stdout;
    assert!(listed.contains("echo  ") && listed.contains("\n  text: string"), "{listed}");
}

#[test]
fn any_request_can_be_sent() {
    assert_eq!(call(&["resources/read", "uri=mock://readme", "--json"]).json()["contents"][0]["uri"], "mock://readme");
    let unknown = call(&["--request", "notes/count", "--json"]);
    assert_eq!((unknown.status, &unknown.json()["error"]["code"]), (1, &json!(-32601)));
}

#[test]
fn the_exit_status_tells_a_refusal_from_a_typo_and_from_silence() {
    for (words, status, hint) in [
        (&["fail"][..], 1, "isError"),
        (&["ecko"], 2, "did you mean `echo`"),
        (&["echo", "txet=a"], 2, "did you mean `text`"),
        (&["add", "a=one"], 2, "takes number"),
        (&["wait", "ms=60000", "--timeout", "3s"], 3, "--timeout"),
    ] {
        let run = call(words);
        let printed = run.stdout + &run.stderr;
        assert!(run.status == status && printed.contains(hint), "{words:?}: {printed}");
    }
}

#[test]
fn a_reply_cannot_steer_the_terminal_or_give_away_a_secret() {
    let run = call(&["echo", "text=\u{1b}[2J hunter2-f3a9c07b", "-v", "--env", "API_TOKEN=hunter2-f3a9c07b"]);
    let printed = run.stdout + &run.stderr;
    assert!(printed.contains("[redacted]") && !printed.contains("hunter2") && !printed.contains('\u{1b}'), "{printed}");
}
