//! `--config`: the files of Claude, Cursor and VS Code.

use serde_json::json;

use crate::support::{BINARY, Folder, HttpMock, finish};

const PING: &str = "name: a\nsteps: [{ tool: echo, arguments: { text: a } }]";

#[test]
fn each_host_s_references_reach_the_server() {
    let script = "tools: [{ name: found }]";
    let vscode = r#"{
        // Comments and trailing commas are allowed.
        "inputs": [{ "id": "script-name", "type": "promptString", "default": "own" }],
        "servers": { "notes": {
            "type": "stdio", "command": "${env:PROGRAM}",
            "args": ["mock", "--script", "${workspaceFolder}${/}${input:script-name}.yaml"], /* here too */
        }, },
    }"#;
    let claude =
        r#"{"mcpServers": {"notes": {"command": "${PROGRAM}", "args": ["${UNSET:-mock}", "--script=own.yaml"]}}}"#;
    let cursor = r#"{"mcpServers": {"notes": {"command": "'${env:PROGRAM}' mock --script own.yaml"}, "off": {"disabled": true}}}"#;
    let settings = format!(r#"{{"editor.tabSize": 2, "mcp": {vscode}}}"#);
    for (file, text) in [
        (".vscode/mcp.json", format!("\u{feff}{}", vscode.replace('\n', "\r\n"))),
        (".vscode/settings.json", settings),
        (".mcp.json", claude.to_owned()),
        (".cursor/mcp.json", cursor.to_owned()),
    ] {
        let file = format!("mon été/{file}");
        let folder = Folder::with(&[(&file, &text), ("mon été/own.yaml", script)]);
        let finished = finish(folder.command(&["snapshot", "--config", &file]).env("PROGRAM", BINARY));
        assert!(finished.json()["tools"]["found"].is_object(), "{file}");
    }
}

#[test]
fn all_servers_are_judged_apart_and_one_can_be_chosen() {
    let http = HttpMock::start(&[]);
    let config = json!({"mcpServers": {
        "local": {"command": BINARY, "args": ["mock", "--without", "tools"]},
        "remote": {"type": "http", "url": http.url},
    }});
    let folder = Folder::with(&[("mcp.json", &config.to_string()), ("a.yaml", PING)]);
    let with = |words: &[&str]| folder.proctor(&[words, &["--config", "mcp.json"]].concat());
    let report = with(&["run", "a.yaml", "--json"]).json();
    assert_eq!(report["verdict"], "fail");
    for scenario in report["scenarios"].as_array().unwrap() {
        assert_eq!(scenario["status"], if scenario["subject"] == "local" { "failed" } else { "passed" });
    }
    assert!(report["findings"][0]["again"].as_str().unwrap().ends_with("--config mcp.json --server local"));
    assert_eq!(with(&["run", "a.yaml", "--server", "remote"]).status, 0);
    assert_eq!(with(&["probe", "--json"]).json()["servers"]["remote"]["transport"], "http");
    for words in [&["snapshot"][..], &["check", "--header", "Authorization: Bearer for-one-only"]] {
        let finished = with(words);
        assert!(finished.status == 2 && finished.stderr.contains("--server: local, remote"), "{}", finished.stderr);
    }
}

#[test]
fn headers_are_sent_and_stay_out_of_the_report() {
    let folder = Folder::with(&[
        ("script.yaml", "steps: [{ on: tools/call, reply: 'got ${headers.x-key}' }]"),
        ("a.yaml", "name: a\nsteps: [{ tool: echo, arguments: { text: a }, result: { content: [{ text: b }] } }]"),
    ]);
    let http = HttpMock::start(&["--script", &folder.path("script.yaml").to_string_lossy()]);
    folder.write(
        "mcp.json",
        &json!({"servers": {"a": {"url": http.url, "headers": {"X-Key": "${input:api-key}"}}}}).to_string(),
    );
    let finished = finish(folder.command(&["run", "a.yaml", "--config", "mcp.json"]).env("API_KEY", "s3cret-value"));
    assert!(finished.stdout.contains("got [redacted]") && !finished.stdout.contains("s3cret"), "{}", finished.stdout);
}

#[cfg(unix)]
#[test]
fn the_environment_is_passed_and_secrets_in_it_or_in_arguments_are_masked() {
    let arguments = ["-c", "echo saw $A ${B} $* >&2", "sh", "--api-key", "s3cret-c", "postgres://me:s3cret-d@db/x"];
    let config =
        json!({"servers": {"a": {"command": "sh", "args": arguments, "env": {"B": "s3cret-b"}, "envFile": ".env"}}});
    let folder = Folder::with(&[("mcp.json", &config.to_string()), (".env", "\u{feff}# keys\r\nA=\"s3cret-a\"\r\n")]);
    let finished = folder.proctor(&["check", "--config", "mcp.json", "--json"]);
    assert!(
        finished.stdout.contains("saw [redacted] [redacted] --api-key [redacted] postgres://me:[redacted]@db/x"),
        "{}",
        finished.stdout
    );
    assert!(!finished.stdout.contains("s3cret"));
}

#[test]
fn a_bad_file_names_the_cause_and_quotes_no_value() {
    for (text, cause) in [
        ("{\"servers\": {\"a\": {\n\"env\": {\"K\": \"s3cret\" \"L\": 1}}}}", "mcp.json:2:"),
        ("", "no server"),
        ("[1]", "no server"),
        (r#"{"servers": {"a": 1}}"#, "neither `command` nor `url`"),
        (r#"{"servers": {"a": {"command": "x", "args": "s3cret"}}}"#, "`args` must be an array"),
        (r#"{"servers": {"a": {"command": "${env:NOT_SET_ANYWHERE}"}}}"#, "--env NOT_SET_ANYWHERE="),
        (r#"{"servers": {"a": {"type": "ws", "url": "ws://localhost/s3cret"}}}"#, "`ws`"),
        (r#"{"servers": {"a": {"url": "localhost/s3cret"}}}"#, "not an http(s) URL"),
    ] {
        let finished = Folder::with(&[("mcp.json", text)]).proctor(&["check", "--config", "mcp.json"]);
        assert_eq!(finished.status, 2, "{text}");
        assert!(finished.stderr.contains(cause) && !finished.stderr.contains("s3cret"), "{}", finished.stderr);
    }
}

#[cfg(unix)]
#[test]
fn the_values_of_an_env_file_reach_the_server_unchanged() {
    let config = json!({"servers": {"a": {"command": "sh", "args": ["-c", "printenv V > seen"], "envFile": ".env"}}});
    for (line, value) in [
        ("V=pa$word1", "pa$word1"),
        ("export V=\"pa${word}1\" # why", "pa${word}1"),
        (r#"V={"a":"b"}"#, r#"{"a":"b"}"#),
        (r"V=C:\new\data", r"C:\new\data"),
        ("V = two words\r", "two words"),
    ] {
        let folder = Folder::with(&[("mcp.json", &config.to_string()), (".env", &format!("{line}\n"))]);
        folder.proctor(&["probe", "--config", "mcp.json"]);
        assert_eq!(folder.read("seen"), format!("{value}\n"), "{line}");
    }
}
