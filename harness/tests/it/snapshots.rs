//! `snapshot` and `diff`, against the mock and between files.

use std::fs;

use serde_json::{Value, json};

use crate::support::{BINARY, Finished, HttpMock, proctor};

/// Runs `diff` from a file that holds `old`.
fn diff(old: &str, rest: &[&str]) -> Finished {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, old).unwrap();
    proctor(&[&["diff", file.path().to_str().unwrap()], rest].concat())
}

/// The changes between two surfaces, one a line. Each is given as the members that are not empty.
fn changes(old: Value, new: Value) -> Vec<String> {
    let [old, new] = [old, new].map(|members| {
        let mut whole = json!({ "format": 1, "speaks": ["2025-11-25"], "revision": "2025-11-25", "capabilities": {},
            "tools": {}, "prompts": {}, "resources": {}, "templates": {} });
        whole.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        whole.to_string()
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, new).unwrap();
    let run = diff(&old, &[file.path().to_str().unwrap()]);
    assert_eq!(run.status, i32::from(run.stdout.starts_with("breaking")), "{}", run.stderr);
    run.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_snapshot_does_not_depend_on_transport_or_paging() {
    let saved = proctor(&["snapshot", "--", BINARY, "mock"]);
    assert!(saved.json()["tools"]["echo"]["inputSchema"].is_object());
    assert_eq!(proctor(&["snapshot", "--", BINARY, "mock", "--page-size", "2"]).stdout, saved.stdout);
    let from_windows = format!("\u{feff}{}", saved.stdout.replace('\n', "\r\n"));
    let same = diff(&from_windows, &[&HttpMock::start(&[]).url, "--strict"]);
    assert_eq!((same.status, same.stdout.as_str()), (0, "PASS no changes\n"));
}

#[test]
fn a_live_server_is_read_in_the_revision_of_the_snapshot() {
    let old = proctor(&["snapshot", "--mock", "--revision", "2025-06-18"]);
    assert_eq!(old.json()["revision"], "2025-06-18");
    assert_eq!(diff(&old.stdout, &["--mock", "--strict"]).status, 0);
    let lost = diff(&old.stdout, &["--", BINARY, "mock", "--era", "modern"]);
    assert!(lost.status == 1 && lost.stdout.contains("no longer speaks 2025-11-25"), "{}", lost.stdout);
}

#[test]
fn what_is_removed_breaks_and_what_is_added_does_not() {
    let smaller = ["--", BINARY, "mock", "--without", "prompts"];
    let removed = diff(&proctor(&["snapshot", "--mock"]).stdout, &[&["--json"], &smaller[..]].concat());
    let first =
        json!({ "breaking": true, "kind": "capability", "name": "prompts", "path": "", "message": "was removed" });
    assert_eq!((removed.status, &removed.json()["changes"][0]), (1, &first));
    let old = proctor(&[&["snapshot"], &smaller[..]].concat()).stdout;
    assert_eq!(
        (diff(&old, &["--", BINARY, "mock"]).status, diff(&old, &["--strict", "--", BINARY, "mock"]).status),
        (0, 1)
    );
}

#[test]
fn each_part_of_a_surface_is_classified() {
    let old = json!({
        "capabilities": { "tools": { "listChanged": true }, "experimental": {} },
        "tools": { "add": { "description": "Adds", "annotations": { "readOnlyHint": true },
            "inputSchema": { "properties": { "n": { "type": "number" } } }, "outputSchema": { "required": ["sum"] } } },
        "prompts": { "plan": { "arguments": [{ "name": "a" }, { "name": "b" }] } },
        "resources": { "x://a": { "mimeType": "text/plain" } },
    });
    let new = json!({
        "capabilities": { "tools": { "listChanged": false } },
        "tools": { "add": { "description": "Sums\u{202e}", "execution": { "taskSupport": "required" },
            "inputSchema": { "type": "object", "properties": { "n": { "type": "integer" }, "m": {} } }, "outputSchema": {} } },
        "prompts": { "plan": { "arguments": [{ "name": "c" }, { "name": "a", "required": true }] } },
        "resources": { "x://a": { "mimeType": "image/png" } },
        "templates": { "x://{id}": {} },
    });
    let expected = r#"breaking capability tools.listChanged was removed
        breaking tool add: annotations.readOnlyHint was removed (it was true)
        breaking tool add: execution.taskSupport is now "required"
        breaking tool add: input.n can no longer be a fraction
        breaking tool add: output.sum is no longer required
        breaking prompt plan: arguments.a is now required
        breaking prompt plan: arguments.b was removed
        breaking resource x://a: mimeType is now "image/png" (it was "text/plain")
        compatible tool add: description is now "Sums\u{202e}" (it was "Adds")
        compatible tool add: input.m was added
        compatible prompt plan: arguments.c was added
        compatible template x://{id} was added
        FAIL 8 breaking changes, 4 compatible"#;
    assert_eq!(changes(old, new), expected.lines().map(str::trim).collect::<Vec<_>>());
}

#[test]
fn another_default_is_named_and_another_spelling_of_a_number_is_no_change() {
    let with = |dry_run: bool, most: Value| {
        let properties = json!({ "dry_run": { "default": dry_run }, "limit": { "default": most, "maximum": most } });
        json!({ "tools": { "purge": { "inputSchema": { "properties": properties } } } })
    };
    let expected =
        ["breaking tool purge: input.dry_run now has the default false (it was true)", "FAIL 1 breaking change"];
    let found = changes(with(true, json!(100)), with(false, json!(100.0)));
    assert!(found.len() == 2 && found[0] == expected[0] && found[1].starts_with(expected[1]), "{found:?}");
}

#[test]
fn the_changes_can_be_written_as_a_report() {
    let smaller = ["--report", "junit=-", "--", BINARY, "mock", "--without", "prompts"];
    let run = diff(&proctor(&["snapshot", "--mock"]).stdout, &smaller);
    assert!(run.status == 1 && run.stdout.contains("<failure") && run.stdout.contains("greet"), "{}", run.stdout);
}

#[test]
fn a_secret_stays_out_of_a_snapshot() {
    let plain = proctor(&["snapshot", "--", BINARY, "mock"]).stdout;
    let masked = proctor(&["snapshot", "--env", "KEY=static-text", "--", BINARY, "mock"]).stdout;
    assert!(plain.contains("static-text") && !masked.contains("static-text") && masked.contains("test://[redacted]"));
}

#[test]
fn a_failure_loses_no_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    assert_eq!(proctor(&["snapshot", "-o", path, "--mock"]).status, 0);
    let saved = fs::read_to_string(path).unwrap();
    assert_eq!(proctor(&["snapshot", "-o", path, "--", "no-such-server"]).status, 3);
    assert_eq!(fs::read_to_string(path).unwrap(), saved);
    assert_eq!(diff(&saved, &["--", "no-such-server"]).status, 3);

    fs::write(path, "mine").unwrap();
    assert_eq!(proctor(&["snapshot", "-o", path, "--mock"]).status, 2);
    assert_eq!(fs::read_to_string(path).unwrap(), "mine");
    for (old, cause) in [("mine", "not a snapshot"), (r#"{"format": 7}"#, "has format 7"), (&saved, "name a server")] {
        let refused = diff(old, &[]);
        assert!(refused.status == 2 && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}
