//! No process that we started outlives the run, and each gets SIGTERM first.
#![cfg(unix)]

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use mcp_proctor::{Address, Launch, Options, Target};

use crate::support::{BINARY, Folder};

/// A process that stays for a minute. It writes its id to `NAME.pid`, and on SIGTERM creates `NAME.term`. If its name
/// is `stubborn`, it then stays all the same.
const HELPER: &str = r#"
trap ': > "$1.term"; [ "$1" = stubborn ] || exit' TERM
echo $$ > "$1.new"; mv "$1.new" "$1.pid"
n=0; while [ $((n += 1)) -lt 60 ]; do sleep 1 & wait $!; done
"#;

/// Starts helpers that leave the server's tree in different ways, and then becomes its arguments. Only the first launch
/// of a test does so. Perl moves to a new session or group, as macOS has no `setsid` command.
const SERVER: &str = r#"
if mkdir started 2>/dev/null; then
  in_session() { exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@"; }
  {
    sh helper.sh plain &
    perl -e 'setpgrp; exec @ARGV' sh helper.sh own-group &
    (in_session sh helper.sh orphan &)
    (in_session sh helper.sh stubborn &)
    (env -i PATH="$PATH" sh helper.sh orphan-without-env &)
    (in_session sh -c 'env -i PATH="$PATH" perl -MPOSIX -e "setsid; exec @ARGV" sh helper.sh child-without-env; :' &)
  } </dev/null >/dev/null 2>&1
  for name in plain own-group orphan stubborn orphan-without-env child-without-env; do
    until [ -f $name.pid ]; do sleep 0.02; done
  done
  : > ready
fi
exec "$@"
"#;
const HELPERS: [&str; 6] = ["plain", "own-group", "orphan", "stubborn", "orphan-without-env", "child-without-env"];
/// A server that never answers.
const SILENT: [&str; 2] = ["sleep", "60"];

fn folder() -> Folder {
    Folder::with(&[("helper.sh", HELPER), ("server.sh", SERVER)])
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn is_running(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn running_helpers(folder: &Folder) -> Vec<&'static str> {
    HELPERS.into_iter().filter(|name| is_running(&folder.read(&format!("{name}.pid")))).collect()
}

fn assert_all_ended_after_sigterm(folder: &Folder) {
    assert_eq!(running_helpers(folder), [""; 0]);
    for name in HELPERS {
        assert!(folder.path(&format!("{name}.term")).exists(), "{name} got no SIGTERM");
    }
}

/// Starts `probe` on a server that never answers, and returns once the helpers run.
fn start_probe(folder: &Folder) -> Child {
    let mut command = folder.command(&[&["probe", "--", "sh", "server.sh"], &SILENT[..]].concat());
    let harness = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the helpers run", || folder.path("ready").exists());
    harness
}

#[test]
fn at_a_normal_end() {
    let folder = folder();
    let run = folder.proctor(&["probe", "--", "sh", "server.sh", BINARY, "mock"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert_all_ended_after_sigterm(&folder);
}

#[test]
fn after_the_server_has_crashed() {
    let folder = folder();
    assert_eq!(folder.proctor(&["probe", "--", "sh", "server.sh", "false"]).status, 3);
    assert_all_ended_after_sigterm(&folder);
}

#[test]
fn after_ctrl_c_and_another_run_is_left_alone() {
    let other_folder = folder();
    let mut other_harness = start_probe(&other_folder);
    let folder = folder();
    let interrupt = |harness: &mut Child| {
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", harness.id())]).status().unwrap().success());
        harness.wait().unwrap();
    };
    interrupt(&mut start_probe(&folder));
    assert_all_ended_after_sigterm(&folder);
    assert_eq!(running_helpers(&other_folder), HELPERS);
    interrupt(&mut other_harness);
}

#[test]
fn after_the_harness_is_killed() {
    let mut stranger = Command::new("sleep").arg("60").spawn().unwrap();
    let folder = folder();
    let mut harness = start_probe(&folder);
    harness.kill().unwrap();
    harness.wait().unwrap();
    wait_until("the helpers have ended", || running_helpers(&folder).is_empty());
    assert_all_ended_after_sigterm(&folder);
    assert!(stranger.try_wait().unwrap().is_none());
    stranger.kill().unwrap();
    stranger.wait().unwrap();
}

#[tokio::test]
async fn when_a_library_user_drops_the_run() {
    let folder = folder();
    let launch = Launch { folder: Some(folder.path("")), ..Launch::new([&["sh", "server.sh"], &SILENT[..]].concat()) };
    let helpers_run = async {
        while !folder.path("ready").exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::select! {
        report = mcp_proctor::check(Target::from(Address::Command(launch)), Options::default()) => panic!("{report:?}"),
        () = helpers_run => {}
    }
    // If another test has just dropped a run, a thread ends this one.
    wait_until("the helpers have ended", || running_helpers(&folder).is_empty());
    assert_all_ended_after_sigterm(&folder);
}

#[test]
fn the_last_path_both_finds_the_program_and_is_passed_to_it() {
    let folder = Folder::with(&[]);
    let [first, last] = ["first", "last"].map(|name| {
        std::fs::create_dir(folder.path(name)).unwrap();
        format!("PATH={}", folder.path(name).display())
    });
    std::os::unix::fs::symlink("/bin/sh", folder.path("last/server")).unwrap();
    folder.proctor(&["probe", "--env", &first, "--env", &last, "--", "server", "-c", "echo PATH=$PATH > seen"]);
    assert_eq!(folder.read("seen").trim(), last);
}

#[cfg(target_os = "linux")]
#[test]
fn an_ended_orphan_is_not_left_as_a_zombie() {
    let folder = folder();
    assert_eq!(folder.proctor(&["probe", "--", "sh", "server.sh", BINARY, "mock"]).status, 0);
    let entry = format!("/proc/{}", folder.read("orphan.pid").trim());
    assert!(!std::path::Path::new(&entry).exists(), "{entry} is still there");
}
