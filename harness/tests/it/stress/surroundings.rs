//! Signals, and output that cannot be written.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use super::says;
use super::stdio::{SURVIVOR, server, watched};
use crate::support::{Finished, Folder, finish};

const SCENARIOS: &str = "name: first\nsteps: [{ request: ping }]\n---\nname: second\nsteps: [{ tool: echo }]";

/// Sends each signal once `script` has said on descriptor 3 that it is stuck.
fn interrupted(arguments: &[&str], script: &str) -> [Finished; 2] {
    ["-INT", "-TERM"].map(|signal| {
        let mut command = watched(&[arguments, &["--json", "--timeout", "30s"]].concat(), script);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut errors = BufReader::new(child.stderr.take().unwrap());
        assert!(errors.by_ref().lines().any(|line| line.unwrap().contains("stuck")), "the script was not reached");
        assert!(Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = std::io::read_to_string(errors).unwrap();
        let run = Finished { status: output.status.code().unwrap(), stdout, stderr };
        assert!(run.status == 3 && says(&run, "incomplete", "interrupted"), "{signal}: {}", run.stdout);
        assert!(!run.stderr.contains("survived"), "a process was left behind");
        run
    })
}

/// Shell code that ignores signals, says that it is stuck, and never ends.
fn stuck() -> String {
    format!("trap '' INT TERM; {SURVIVOR} echo stuck >&3; wait")
}

#[test]
fn an_interrupted_check_reports_what_it_has_seen() {
    for run in interrupted(&["check"], &server("", "ping", &stuck())) {
        assert!(run.json()["requirements"].as_array().unwrap().iter().any(|one| one["status"] == "passed"));
    }
}

#[test]
fn an_interrupted_run_reports_the_scenarios_that_are_over() {
    let folder = Folder::with(&[("two.yaml", SCENARIOS)]);
    let file = folder.path("two.yaml");
    for run in interrupted(&["run", file.to_str().unwrap()], &server("", "tools/call", &stuck())) {
        assert_eq!(run.json()["scenarios"][0]["status"], "passed");
    }
}

#[test]
fn an_interrupted_check_of_a_client_gives_a_report() {
    interrupted(&["check-client"], &stuck());
}

#[test]
fn an_interrupted_benchmark_reports_what_it_has_measured() {
    let work = format!(r#"if [ $((n += 1)) -lt 20 ]; then reply '{{"content":[]}}'; else {}; fi"#, stuck());
    let arguments = ["bench", "--tool", "echo", "--warmup", "0", "--concurrency", "1", "--duration", "30s"];
    for run in interrupted(&arguments, &server("", "tools/call", &work)) {
        assert!(run.json()["ok"].as_u64().is_some_and(|count| count > 0), "{}", run.stdout);
    }
}

/// Runs every command with both its streams going to `sink`, and gives the exit status of each.
fn statuses(sink: impl Fn() -> Stdio) -> Vec<(&'static str, i32)> {
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    let folder =
        Folder::with(&[("one.yaml", "name: one\nsteps: [{ list: tools }]"), ("log.jsonl", &format!("{ping}\n"))]);
    folder.write("surface.json", &folder.proctor(&["snapshot", "--mock"]).stdout);
    folder.write("report.json", &folder.proctor(&["run", "one.yaml", "--mock", "--json"]).stdout);
    let commands = [
        "check --mock --only tools/list",
        "run one.yaml --mock",
        "init --mock",
        "check-client --shard 1/1000 -- true",
        "probe --mock",
        "record -o record.jsonl --mock",
        "audit log.jsonl",
        "mock",
        "snapshot --mock",
        "diff surface.json surface.json",
        "bench --mock --tool echo --args {\"text\":\"a\"} --duration 10ms",
        "report report.json",
        "list",
        "explain ping.answered",
        "schema",
        "completions bash",
        "--help",
    ];
    let status = |words: &str| {
        let mut command = folder.command(&words.split(' ').collect::<Vec<_>>());
        let input = std::fs::File::open(folder.path("log.jsonl")).unwrap();
        let status = finish(command.stdin(input).stdout(sink()).stderr(sink())).status;
        assert!(matches!(status, 0 | 1 | 3), "`{words}` ended with {status}");
        status
    };
    commands.into_iter().map(|words| (words, status(words))).collect()
}

#[test]
fn a_closed_stdout_does_not_change_the_verdict() {
    let statuses = statuses(|| std::io::pipe().unwrap().1.into());
    assert!(statuses[..2].iter().all(|(_, status)| *status == 0), "{statuses:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_no_success() {
    let statuses = statuses(|| std::fs::File::options().write(true).open("/dev/full").unwrap().into());
    assert!(statuses[..2].iter().all(|(_, status)| *status == 3), "{statuses:?}");
}
