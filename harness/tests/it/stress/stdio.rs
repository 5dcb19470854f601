//! Servers in `sh` that make the handshake, and then misbehave.

use std::process::{Command, Stdio};

use super::{SHORT_CHECK, assert_incomplete, assert_unanswered, says};
use crate::support::{BINARY, Finished, finish};

/// A process that outlives the harness writes this to the harness's stderr, which it holds as descriptor 3.
pub const SURVIVOR: &str = "(sleep 30; echo survived >&3) &";

/// A server that runs `start` when it is launched, and `work` for each request whose method matches `methods`.
pub fn server(start: &str, methods: &str, work: &str) -> String {
    format!(
        r#"{start}
        reply() {{ printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "$id" "$1"; }}
        while read -r line; do
          case $line in *'"id":'*'"method":"'*) ;; *) continue;; esac
          id=${{line#*'"id":'}}; id=${{id%%,*}}; method=${{line#*'"method":"'}}; method=${{method%%'"'*}}
          case $method in
            initialize) reply '{{"protocolVersion":"2025-11-25","capabilities":{{"tools":{{}}}},
                                 "serverInfo":{{"name":"sh","version":"1"}}}}' | tr -d '\n'; echo;;
            server/discover) echo '{{"jsonrpc":"2.0","id":'$id',"error":{{"code":-32601,"message":"no"}}}}';;
            {methods}) {work};;
            tools/list) reply '{{"tools":[]}}';;
            *) reply '{{}}';;
          esac
        done"#
    )
}

/// The binary, with its stderr open as descriptor 3 in all that it starts. So its output ends only when they have.
pub fn watched(arguments: &[&str], script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"exec "$0" "$@" 3>&2"#, BINARY]).args(arguments).args(["--", "sh", "-c", script]);
    command.env_remove("GITHUB_ACTIONS").stdin(Stdio::null());
    command
}

fn check(arguments: &[&str], script: &str) -> Finished {
    let run = finish(&mut watched(arguments, script));
    assert!(!run.stderr.contains("survived"), "a process was left behind");
    run
}

fn check_with_tools_list(work: &str) -> Finished {
    check(&SHORT_CHECK, &server(SURVIVOR, "tools/list", work))
}

fn check_with_short_timeout(script: &str) -> Finished {
    check(&[&SHORT_CHECK[..], &["--timeout", "1s"]].concat(), script)
}

#[test]
fn an_endless_line() {
    assert_incomplete(&check_with_tools_list("cat /dev/zero"), "limit of 32 MiB");
    assert_incomplete(&check(&SHORT_CHECK, "cat /dev/zero"), "limit of 32 MiB");
}

#[test]
fn a_notification_that_a_limit_hides_is_not_missed() {
    let scenario = "name: waits\nsteps: [{ tool: t }, { notification: notifications/acme }]";
    let folder = crate::support::Folder::with(&[("waits.yaml", scenario)]);
    let file = folder.path("waits.yaml");
    let script = server("", "tools/call", r#"reply '{"content":[]}'; cat /dev/zero"#);
    assert_incomplete(&check(&["run", file.to_str().unwrap(), "--json"], &script), "limit of 32 MiB");
}

#[test]
fn deep_nesting() {
    assert_incomplete(
        &check_with_tools_list(&format!("reply {}{}", "[".repeat(5_000), "]".repeat(5_000))),
        "recursion limit",
    );
}

#[test]
fn too_many_values() {
    assert_incomplete(
        &check_with_tools_list(r"printf [; yes 0, | head -n 1000001 | tr -d '\n'; echo 0]"),
        "1000000 values",
    );
}

#[test]
fn endless_requests_whose_answers_are_never_read() {
    let ping = r#"echo '{"jsonrpc":"2.0","method":"ping","id":'$((n += 1))'}'"#;
    assert_incomplete(&check_with_tools_list(&format!("while :; do {ping}; done")), "at most 1000 requests");
}

#[test]
fn endless_pages() {
    let page =
        r#"n=$((n + 1)); reply '{"tools":[{"name":"t'$n'","inputSchema":{"type":"object"}}],"nextCursor":"'$n'"}'"#;
    assert_incomplete(&check_with_short_timeout(&server("", "tools/list", page)), "was not read to its end");
}

#[test]
fn endless_notifications() {
    let flood = r#"yes '{"jsonrpc":"2.0","method":"notifications/acme"}'"#;
    assert_unanswered(&check_with_short_timeout(&server(SURVIVOR, "tools/list", flood)));
}

#[test]
fn a_dripping_line() {
    assert_unanswered(&check_with_short_timeout(&server("", "tools/list", "while printf ' '; do sleep 1; done")));
}

#[test]
fn endless_stderr_is_no_fault() {
    let run = check(&SHORT_CHECK, &server("yes >&2 &", "none", ":"));
    assert_eq!(run.status, 0, "{}", run.stdout);
}

#[test]
fn a_server_that_stops_reading_does_not_block_a_large_request() {
    let folder = crate::support::Folder::with(&[(
        "large.yaml",
        "name: large\nsteps:\n  - request: ping\n  - { tool: t, arguments: { text: { $repeat: { value: x, times: 1000000 } } } }",
    )]);
    let file = folder.path("large.yaml");
    let arguments = ["run", file.to_str().unwrap(), "--json", "--timeout", "1s"];
    let run = check(&arguments, &server(SURVIVOR, "ping", "reply {}; wait"));
    assert!(run.status == 1 && run.stdout.contains("tools/call got no response"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_family_that_ignores_sigterm_is_ended() {
    let script = server(&format!("trap '' TERM; ({SURVIVOR} wait) &"), "none", ":") + "; wait";
    let run = check_with_short_timeout(&script);
    assert!(run.status == 0 && run.stdout.contains("stdio.exits-when-stdin-closes"), "{}", run.stdout);
}

#[test]
fn an_exit_in_mid_reply() {
    let run = check(&SHORT_CHECK, &server("", "tools/list", r#"printf '{"jsonrpc":"2.0","res'; exit 1"#));
    assert_eq!(run.status, 1, "{}", run.stdout);
}

#[test]
fn silence_after_the_handshake_ends_the_run_early() {
    let run = check(&["check", "--json", "--timeout", "500ms"], &server("", "*", ":"));
    assert_unanswered(&run);
    assert!(says(&run, "incomplete", "have taken 8 times the timeout"), "{}", run.json()["incomplete"]);
}
