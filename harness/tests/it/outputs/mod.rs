//! Report files, baselines and shards, from the command line.

mod summary;

use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::support::{BINARY, Finished, Folder, command, finish};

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
    let folder = folder.path();
    let read = || fs::read_to_string(folder.join("known.yaml")).unwrap();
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
    for shard in 1..=3 {
        assert_eq!(check(folder, &format!("--shard {shard}/3 --report json={shard}"), &SOUND).status, 0);
    }
    let whole = check(folder, "--json", &SOUND).json();
    let merged = report(folder, "1 2 3 --json").json();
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
fn a_full_disk_is_reported_and_the_other_reports_are_still_written() {
    let folder = tempfile::tempdir().unwrap();
    for (target, status) in [(&SOUND[..], 3), (&FAULTY[..], 1)] {
        let run = check(folder.path(), "--report junit=/dev/full --report json=kept", target);
        assert!(run.status == status && run.stderr.contains("cannot write /dev/full"), "{}", run.stderr);
        assert_eq!(report(folder.path(), "kept").status, i32::from(status == 1));
    }
}

/// A scenario that fails on the mock.
fn failing_scenario(name: &str) -> String {
    format!("name: {name}\nsteps: [{{ tool: echo, arguments: {{ text: a }}, result: {{ content: [] }} }}]\n")
}

/// Runs `command_line`, split at spaces, in `folder`.
fn run_in(folder: &Folder, command_line: &str) -> Finished {
    folder.proctor(&command_line.split_whitespace().collect::<Vec<_>>())
}

fn run_on_mock(folder: &Folder, command_line: &str) -> Finished {
    finish(folder.command(&command_line.split_whitespace().collect::<Vec<_>>()).args(SOUND))
}

/// Runs `command_line` on the mock. The shell runs `script` when the mock is first launched.
#[cfg(unix)]
fn run_with_interference(folder: &Folder, command_line: &str, script: &str) -> Finished {
    let script = format!("if mkdir launched 2>/dev/null; then {script}; fi; exec \"$0\" mock");
    let finished = finish(
        folder.command(&command_line.split_whitespace().collect::<Vec<_>>()).args(["--", "sh", "-c", &script, BINARY]),
    );
    fs::remove_dir(folder.path("launched")).unwrap();
    finished
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn runs_that_write_one_baseline_at_once_keep_each_others_entries() {
    let folder = Folder::with(&[]);
    let names = ["a", "b", "c", "d"];
    std::thread::scope(|scope| {
        for name in names {
            let folder = &folder;
            folder.write(&format!("{name}.yaml"), &failing_scenario(name));
            scope.spawn(move || {
                let run = run_on_mock(folder, &format!("run {name}.yaml --write-baseline out/known.yaml"));
                assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
            });
        }
    });
    let baseline = folder.read("out/known.yaml");
    assert!(names.iter().all(|name| baseline.contains(&format!("scenario: {name}\n"))), "{baseline}");
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn an_edit_made_to_the_baseline_during_the_run_is_kept() {
    let folder = Folder::with(&[("a.yaml", &failing_scenario("a")), ("known.yaml", "# ours\nformat: 1\nknown:\n")]);
    let edit = "echo '  - scenario: typed  # by hand' >> known.yaml";
    assert_eq!(run_with_interference(&folder, "run a.yaml --write-baseline known.yaml", edit).status, 0);
    let expected = "# ours\nformat: 1\nknown:\n  - scenario: typed  # by hand\n  - scenario: a\n";
    assert!(folder.read("known.yaml").starts_with(expected), "{}", folder.read("known.yaml"));
}

#[test]
fn a_baseline_matches_whatever_env_is_given_and_holds_no_credential() {
    let scenarios = [failing_scenario("search works"), failing_scenario("with sk-4f9a1c77e2b8")].join("---\n");
    let folder = Folder::with(&[("a.yaml", &scenarios)]);
    let run = "run a.yaml --env API_TOKEN=sk-4f9a1c77e2b8";
    assert_eq!(run_on_mock(&folder, &format!("{run} --env MODE=search --write-baseline known.yaml")).status, 0);
    let written = folder.read("known.yaml");
    assert!(written.contains("search works") && !written.contains("4f9a1c77e2b8"), "{written}");
    assert_eq!(run_on_mock(&folder, &format!("{run} --baseline known.yaml")).status, 0);

    // Version 0.1.0 masked ordinary values in names too.
    for baseline in [written.clone(), written.replace("search works", "\"[redacted] works\"")] {
        folder.write("known.yaml", &baseline);
        assert_eq!(run_on_mock(&folder, &format!("{run} --env MODE=search --baseline known.yaml")).status, 0);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_appears_or_changes_during_the_run_is_kept() {
    for command_line in [
        "snapshot -o out",
        "init -o out",
        "check --only jsonrpc --report html=out",
        "check --only jsonrpc --write-baseline out",
    ] {
        let folder = Folder::with(&[]);
        let run = run_with_interference(&folder, command_line, "echo mine > out");
        assert!(run.status == 3 && run.stderr.contains("--force"), "{command_line}: {}", run.stderr);
        assert_eq!(folder.read("out"), "mine\n");
        assert_eq!(run_with_interference(&folder, &format!("{command_line} --force"), "echo more >> out").status, 0);
    }
    let folder = Folder::with(&[]);
    assert_eq!(run_in(&folder, "snapshot --mock -o out").status, 0);
    assert_eq!(run_with_interference(&folder, "snapshot -o out", "echo mine >> out").status, 3);
    assert!(folder.read("out").ends_with("mine\n"));
}

#[test]
fn no_output_replaces_an_input_even_with_force() {
    let folder = Folder::with(&[("known.yaml", "format: 1\nknown: []\n"), ("official.yaml", "server: []\n")]);
    run_in(&folder, "check --mock --only jsonrpc --report json=r.json");
    run_in(&folder, "check --mock --only jsonrpc --shard 1/2 --report json=shard.json");
    folder.write("bench.json", include_str!("../released/format-1/bench.json"));
    folder.write("old.json", include_str!("../released/format-1/bench.json"));
    let files = ["known.yaml", "official.yaml", "r.json", "shard.json", "old.json"];
    let before = files.map(|name| folder.read(name));
    for arguments in [
        "r.json --report html=./r.json",
        "r.json --write-baseline r.json",
        "r.json shard.json --report json=r.json",
        "shard.json --report json=shard.json",
        "r.json --baseline known.yaml --report json=known.yaml",
        "r.json --baseline official.yaml --write-baseline official.yaml",
        "bench.json --compare old.json --report json=old.json",
    ] {
        let run = run_in(&folder, &format!("report {arguments} --force"));
        assert!(run.status == 2 && run.stderr.contains("is an input"), "{arguments}: {}", run.stderr);
    }
    assert_eq!(files.map(|name| folder.read(name)), before);
    let in_place = "report r.json --report json=r.json --baseline known.yaml --write-baseline known.yaml";
    assert_eq!(run_in(&folder, in_place).status, 0);
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_a_file_keeps_its_owner_and_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    let folder = Folder::with(&[]);
    let real = folder.path("new/r.json");
    symlink("new/r.json", folder.path("link")).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    let check = |flags: &str| run_in(&folder, &format!("check --mock --only jsonrpc {flags}")).status;
    assert_eq!(check("--report json=link --report html=new/r.json"), 2);
    assert_eq!(check("--report json=loop"), 2);
    assert_eq!(check("--report json=link"), 0);
    assert_eq!(run_in(&folder, "report new/r.json --report html=link").status, 2);

    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    // Only root can do this. For anyone else, the owner stays their own.
    let _ = chown(&real, Some(1234), Some(1234));
    let attributes = || fs::metadata(&real).map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = attributes();
    assert_eq!(check("--report markdown=link"), 0);
    assert!(folder.path("link").is_symlink() && folder.read("new/r.json").starts_with("## mcp-proctor"));
    assert_eq!(attributes(), before);
}

#[cfg(unix)]
#[test]
fn devices_and_redirected_streams_are_written_to() {
    let folder = Folder::with(&[]);
    let reports = ["markdown=/dev/stdout", "junit=/dev/stderr", "html=/dev/null", "sarif=/dev/null"];
    let mut command = folder.command(&["check", "--mock", "--only", "jsonrpc"]);
    command.args(reports.map(|report| format!("--report={report}")));
    let run = finish(command.stdout(fs::File::create(folder.path("log")).unwrap()));
    assert!(run.status == 0 && run.stderr.contains("<?xml"), "{}", run.stderr);
    let log = folder.read("log");
    assert!(log.starts_with("## mcp-proctor: pass") && log.contains("\nPASS "), "{log}");
}

#[test]
fn files_in_utf16_are_read_and_recognized() {
    let folder = Folder::with(&[("a.yaml", &failing_scenario("a"))]);
    let write = |name: &str, text: &str| fs::write(folder.path(name), utf16(text)).unwrap();
    write("s.json", &run_in(&folder, "snapshot --mock").stdout);
    write("r.json", &run_on_mock(&folder, "run a.yaml --json").stdout);
    write("known.yaml", "format: 1\r\nknown:\r\n");
    for command_line in [
        "diff s.json s.json",
        "snapshot --mock -o s.json",
        "report r.json --write-baseline known.yaml",
        "report r.json --baseline known.yaml --report json=r.json",
    ] {
        let run = run_in(&folder, command_line);
        assert_eq!(run.status, 0, "{command_line}: {}", run.stderr);
    }
    assert!(
        fs::read(folder.path("known.yaml")).unwrap().starts_with(&utf16("format: 1\r\nknown:\r\n- scenario: a\r\n"))
    );
}

#[cfg(unix)]
#[test]
fn no_command_prints_a_servers_workflow_commands() {
    let folder = Folder::with(&[("stderr", "::error::one\n  ::error::two\r::error::three\nsee ##[error]four\n")]);
    run_in(&folder, "snapshot --mock -o s.json");
    for command_line in ["check", "check --json", "probe", "snapshot", "init", "diff s.json"] {
        let mut command = folder.command(&command_line.split(' ').collect::<Vec<_>>());
        let run = finish(command.args(["--", "sh", "-c", "cat stderr >&2; exit 1"]));
        let output = run.stdout + &run.stderr;
        assert!(output.contains("error]four"), "{command_line}: {output}");
        for line in output.split(['\n', '\r']) {
            assert!(!line.trim_start().starts_with("::") && !line.contains("##["), "{command_line}: {line}");
        }
    }
}
