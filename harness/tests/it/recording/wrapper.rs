//! The stdio wrapper, around plain shell commands.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::Value;

use super::Desk;
use crate::support::{command, proctor};

fn wrap(desk: &Desk, flags: &[&str], script: &str) -> Child {
    let mut wrapper = command(&[&["record", "-o", &desk.path("t")], flags, &["--", "sh", "-c", script]].concat());
    wrapper
        .env("SERVICE_API_KEY", "inherited-4711")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    wrapper.spawn().unwrap()
}

fn lines(desk: &Desk) -> Vec<Value> {
    desk.read("t").lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn bytes_stderr_and_the_exit_status_pass_unchanged() {
    let desk = Desk::new();
    let sent = b"{\"a\": 1.0}\r\n\n\xff\n{\"a\":1,\"a\":2}\nno end";
    let mut wrapper = wrap(&desk, &[], "cat; echo bye >&2; exit 7");
    wrapper.stdin.take().unwrap().write_all(sent).unwrap();
    let output = wrapper.wait_with_output().unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..], output.status.code()), (&sent[..], &b"bye\n"[..], Some(7)));
    assert_eq!(desk.read("t").matches(r#""message":{"a":1,"a":2}"#).count(), 2);
    assert_eq!(lines(&desk).len(), 1 + 2 * 6);
}

#[test]
fn launches_at_once_share_the_file_and_a_kill_loses_nothing() {
    const ROUNDS: usize = 50;
    let desk = Desk::new();
    let converse = |mut wrapper: Child| {
        let mut stdin = wrapper.stdin.take().unwrap();
        let mut stdout = BufReader::new(wrapper.stdout.take().unwrap());
        for round in 0..ROUNDS {
            stdin.write_all(format!("{{\"id\":{round},\"text\":\"{}\"}}\n", "x".repeat(9_000)).as_bytes()).unwrap();
            stdout.read_line(&mut String::new()).unwrap();
        }
        wrapper.kill().and_then(|()| wrapper.wait()).unwrap();
    };
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| converse(wrap(&desk, &[], "cat")));
        }
    });
    let all = lines(&desk);
    for start in all.iter().filter(|line| line["format"] == 1) {
        let own = all.iter().filter(|line| line["launch"] == start["launch"] && line["from"] == "server");
        assert!(own.map(|line| line["message"]["id"].as_u64().unwrap()).eq(0..ROUNDS as u64));
    }
    assert_eq!(all.len(), 3 * (1 + 2 * ROUNDS));
}

#[test]
fn a_request_to_stop_reaches_the_server() {
    let desk = Desk::new();
    let mut wrapper = wrap(&desk, &[], "trap 'echo last; exit 4' TERM; echo ready; while :; do sleep 0.05; done");
    let _open_stdin = wrapper.stdin.take();
    let mut stdout = BufReader::new(wrapper.stdout.take().unwrap()).lines();
    stdout.next();
    assert!(std::process::Command::new("kill").arg(wrapper.id().to_string()).status().unwrap().success());
    assert_eq!(stdout.next().unwrap().unwrap(), "last");
    assert_eq!(wrapper.wait().unwrap().code(), Some(4));
}

#[test]
fn secrets_are_passed_on_and_not_written() {
    let desk = Desk::new();
    let script = r#"echo "{\"pin\":$PIN,\"key\":\"$SERVICE_API_KEY\"}""#;
    let output = wrap(&desk, &["--env", "PIN=90817263"], script).wait_with_output().unwrap();
    assert_eq!(output.stdout, b"{\"pin\":90817263,\"key\":\"inherited-4711\"}\n");
    assert!(desk.read("t").contains(r#""masked":true,"message":{"pin":"[redacted]","key":"[redacted]"}"#));
}

#[test]
fn only_a_transcript_is_added_to() {
    let desk = Desk::new();
    let file = desk.write("t", "my notes");
    assert_eq!((proctor(&["record", "-o", &file, "--", "true"]).status, desk.read("t")), (2, "my notes".to_owned()));
    assert_eq!(proctor(&["record", "-o", &file, "--force", "--", "true"]).status, 0);
    let torn = desk.read("t") + r#"{"launch":"a","ms""#;
    desk.write("t", &torn);
    assert_eq!(proctor(&["record", "-o", &file, "--", "true"]).status, 0);
    assert!(desk.read("t").starts_with(&(torn + "\n{\"launch\":")) && !desk.read("t").contains("notes"));
}
