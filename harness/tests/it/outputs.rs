//! Report files, baselines and shards, from the command line.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::support::{BINARY, Finished, command, finish};

const FAULTY: [&str; 5] = ["--", BINARY, "mock", "--fault", "banner-on-stdout"];
const SOUND: [&str; 3] = ["--", BINARY, "mock"];

/// A short check in `folder`.
fn check(folder: &Path, flags: &str, target: &[&str]) -> Finished {
    finish(command(&["check", "--only", "jsonrpc"]).args(flags.split_whitespace()).args(target).current_dir(folder))
}

fn report(folder: &Path, arguments: &str) -> Finished {
    finish(command(&["report"]).args(arguments.split_whitespace()).current_dir(folder))
}

#[test]
fn every_format_is_written_and_written_again() {
    let folder = tempfile::Builder::new().prefix("résumé of ").tempdir().unwrap();
    let formats = ["json", "junit", "sarif", "markdown", "html"];
    let flags = formats.map(|format| format!("--report {format}=new/{format} ")).concat();
    for (target, status) in [(&FAULTY[..], 1), (&SOUND[..], 0)] {
        assert_eq!(check(folder.path(), &flags, target).status, status);
        for format in formats {
            let text = fs::read_to_string(folder.path().join("new").join(format)).unwrap();
            assert_eq!(text.contains("Server starting on stdio"), status == 1, "{format}");
        }
    }
    assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), formats.len());
}

#[test]
fn a_bad_destination_is_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.md"), "mine").unwrap();
    for (flags, cause) in [
        ("--report markdown=notes.md", "--force overwrites it"),
        ("--write-baseline notes.md", "is not a baseline"),
        ("--report json=notes.md/a", "cannot write notes.md/a"),
        ("--report json=.", "directory"),
        ("--report json=a --report html=./a", "two outputs"),
        ("--json --report html=-", "only one report"),
        ("--report pdf=a", "unknown format"),
        ("--baseline absent.yaml", "cannot read absent.yaml"),
        ("--baseline notes.md", "notes.md:1"),
    ] {
        let refused = check(folder.path(), flags, &["--", "no-such-server"]);
        assert!(refused.status == 2 && refused.stderr.contains(cause), "{flags}: {}", refused.stderr);
    }
    assert_eq!(fs::read_to_string(folder.path().join("notes.md")).unwrap(), "mine");
    assert_eq!(check(folder.path(), "--report markdown=notes.md --force", &SOUND).status, 0);
    assert!(fs::read_to_string(folder.path().join("notes.md")).unwrap().starts_with("## mcp-proctor: pass"));
}

#[test]
fn a_baseline_excuses_a_fault_until_it_is_mended() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) = (folder.path(), || fs::read_to_string(folder.path().join("known.yaml")).unwrap());
    assert_eq!(check(folder, "--write-baseline known.yaml", &FAULTY).status, 0);
    let written = read();
    let known = check(folder, "--baseline known.yaml", &FAULTY);
    assert!(known.status == 0 && known.stdout.contains("known[stdio.only-messages-on-stdout]"), "{}", known.stdout);
    let stale = check(folder, "--baseline known.yaml", &SOUND);
    assert!(stale.status == 1 && stale.stdout.contains("error[baseline.stale]"), "{}", stale.stdout);

    assert_eq!(check(folder, "--write-baseline known.yaml", &["--", "no-such-server"]).status, 3);
    assert_eq!(read(), written);
    assert_eq!(check(folder, "--write-baseline known.yaml", &SOUND).status, 0);
    assert!(!read().contains("stdout"), "{}", read());
}

#[test]
fn shards_merge_into_the_whole_run() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    (1..=3).for_each(|k| assert_eq!(check(folder, &format!("--shard {k}/3 --report json={k}"), &SOUND).status, 0));
    let (whole, merged) = (check(folder, "--json", &SOUND).json(), report(folder, "1 2 3 --json").json());
    assert_eq!(merged["verdict"], "pass");
    assert_eq!(merged["scenarios"].as_array().unwrap().len(), whole["scenarios"].as_array().unwrap().len());
    let partial = report(folder, "1 3");
    assert!(partial.status == 3 && partial.stdout.contains("missing is 2/3"), "{}", partial.stdout);

    fs::write(folder.join("later"), r#"{"format": 2}"#).unwrap();
    let refused = report(folder, "1 later");
    assert!(
        refused.status == 2 && refused.stderr.contains("later: this JSON report has format 2"),
        "{}",
        refused.stderr
    );
}

#[test]
fn annotations_leave_stdout_to_the_report() {
    let run = finish(command(&["check", "--only", "jsonrpc", "--json"]).args(FAULTY).env("GITHUB_ACTIONS", "true"));
    assert_eq!(run.findings("error"), ["stdio.only-messages-on-stdout"]);
    assert!(run.stderr.contains("::error title=stdio.only-messages-on-stdout::"), "{}", run.stderr);
}

#[test]
fn a_closed_stdout_changes_nothing() {
    let mut child = command(&["check", "--only", "jsonrpc"]).args(FAULTY).stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_said_and_spares_the_other_reports() {
    let folder = tempfile::tempdir().unwrap();
    for (target, status) in [(&SOUND[..], 3), (&FAULTY[..], 1)] {
        let run = check(folder.path(), "--report junit=/dev/full --report json=kept", target);
        assert!(run.status == status && run.stderr.contains("cannot write /dev/full"), "{}", run.stderr);
        assert_eq!(report(folder.path(), "kept").status, i32::from(status == 1));
    }
}
