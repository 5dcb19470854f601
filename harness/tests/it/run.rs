//! `run` and `init`: a user's own scenarios, from the command line.

use serde_json::{Value, json};

use crate::support::{BINARY, Finished, Folder, HttpMock, finish, proctor};

const ECHO: &str =
    "name: echo\nsteps:\n  - tool: echo\n    arguments: { text: é }\n    result: { content: [{ text: é }] }\n";

fn with_status(finished: &Finished, status: &str) -> Vec<String> {
    let report = finished.json();
    let scenarios = report["scenarios"].as_array().unwrap().iter().filter(|one| one["status"] == status);
    let mut names: Vec<_> = scenarios.map(|one| one["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

/// Plays `scenarios` against the mock as a process, with this script.
fn scripted(script: &str, scenarios: &str, flags: &[&str]) -> Finished {
    let folder = Folder::with(&[("script.yaml", script), ("a.yaml", scenarios)]);
    folder.proctor(&[&["run", "a.yaml", "--json"], flags, &["--", BINARY, "mock", "--script", "script.yaml"]].concat())
}

#[test]
fn one_file_passes_in_both_eras_over_every_transport() {
    let http = HttpMock::start(&[]);
    for (transport, target) in [("stdio", &["--", BINARY, "mock"][..]), ("http", &[&http.url]), ("memory", &["--mock"])]
    {
        let finished = proctor(&[&["run", "tests/scenarios", "--json", "--strict", "--jobs", "3"], target].concat());
        assert_eq!(finished.status, 0, "{}", finished.stdout);
        let report = finished.json();
        for revision in ["2025-11-25", "2026-07-28"] {
            let has_passed = |one: &&Value| {
                one["revision"] == revision && one["transport"] == transport && one["status"] == "passed"
            };
            assert_eq!(report["scenarios"].as_array().unwrap().iter().filter(has_passed).count(), 7);
        }
    }
}

#[test]
fn a_failure_shows_its_place_its_path_and_a_diff() {
    let folder = Folder::with(&[("a.yaml", &ECHO.replace("[{ text: é }]", "[{ text: tea }]"))]);
    let finished = folder.proctor(&["run", "a.yaml", "--mock"]);
    assert_eq!(finished.status, 1);
    for part in [
        "a.yaml:5:33",
        "^^^ result.content[0].text: expected \"tea\"",
        "- \"tea\"",
        "+ \"é\"",
        "run a.yaml --only echo",
    ] {
        assert!(finished.stdout.contains(part), "{part}\n{}", finished.stdout);
    }
}

#[test]
fn a_broken_file_gives_its_line_before_anything_starts() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    for (text, line, cause) in [
        ("name: b\nsteps:\n  - tool: echo\n    reslut: {}", 4, "`result`"),
        ("name: b\nsteps:\n  - tool: echo\n   result: {}", 4, "invalid YAML"),
        ("name: b\nsteps:\n  - tool: echo\n    result: { $regex: '(' }", 4, "regex"),
        ("name: b\nsteps:\n  - tool: echo\n    result: { $valid: { type: 1 } }", 4, "JSON Schema"),
        ("name: b\nsteps:\n  - tool: ${PATH}", 3, "--var PATH"),
        ("\nformat: 2\nname: b", 2, "newer"),
        (ECHO, 1, "two scenarios"),
    ] {
        let finished = Folder::with(&[("a.yaml", ECHO), ("b.yaml", text)]).proctor(&["run", ".", &url]);
        assert_eq!(finished.status, 2, "{text}");
        assert!(
            finished.stderr.contains(&format!("b.yaml:{line}:")) && finished.stderr.contains(cause),
            "{}",
            finished.stderr
        );
    }
    assert!(listener.accept().is_err());
}

#[test]
fn a_path_without_scenarios_cannot_pass() {
    let folder = Folder::with(&[("empty.yaml", "# later\n"), ("other/notes.txt", "")]);
    for path in ["empty.yaml", "other", "missing"] {
        let finished = folder.proctor(&["run", path, "--mock"]);
        assert!(finished.status == 2 && finished.stderr.contains(path), "{}", finished.stderr);
    }
}

#[test]
fn files_work_as_people_save_them() {
    let saved = format!("\u{feff}# café\n\n---\n{ECHO}\n---\n").replace('\n', "\r\n");
    let folder = Folder::with(&[("mes tests/été 1/écho.YML", &saved)]);
    let finished = folder.proctor(&["run", "mes tests", "--mock", "--json"]);
    assert_eq!((finished.status, with_status(&finished, "passed")), (0, vec!["echo".to_owned()]));

    folder.write("mes tests/été 1/écho.YML", &saved.replace("[{ text: é }]", "[{ text: è }]"));
    let location = folder.proctor(&["run", "mes tests", "--mock", "--json"]).json()["findings"][0]["location"].take();
    assert_eq!((&location["line"], &location["column"]), (&json!(8), &json!(33)));
    assert!(location["file"].as_str().unwrap().ends_with("écho.YML"));
}

#[test]
fn filters_and_shards_choose_scenarios() {
    let played = |flags: &[&str]| {
        with_status(
            &proctor(&[&["run", "tests/scenarios", "--mock", "--json", "--revision=modern"], flags].concat()),
            "passed",
        )
    };
    assert_eq!(played(&["--tag", "quick"]), ["text comes back"]);
    assert_eq!(played(&["--only", "input", "--skip", "*is asked"]), ["input/the roots are asked for"]);
    let mut shards = [played(&["--shard", "1/2"]), played(&["--shard", "2/2"])].concat();
    shards.sort();
    assert_eq!(shards, played(&[]));
    assert_eq!(proctor(&["run", "tests/scenarios", "--mock", "--only", "nothing"]).status, 2);
}

#[test]
fn variables_come_from_the_command_line_and_secrets_stay_out() {
    let text = "name: a\nvariables: { n: 1 }\nsteps:\n- { value: '${n}', matches: 2 }\n\
        - { tool: echo, arguments: { text: '${city} ${API_KEY}' }, result: { content: [{ text: other }] } }";
    let folder = Folder::with(&[("a.yaml", text)]);
    let mut command = folder.command(&["run", "a.yaml", "--mock", "--var=n:=2", "--var=city=Oslo", "--var=API_KEY"]);
    let finished = finish(command.env("API_KEY", "s3cret-value"));
    assert!(finished.stdout.contains("Oslo [redacted]") && !finished.stdout.contains("s3cret"), "{}", finished.stdout);
}

const NOTES: &str = "
tools: [{ name: read }, { name: write }]
steps:
  - { on: tools/call, tool: write, set: { note: written }, reply: done }
  - { on: tools/call, tool: read, reply: 'note: ${note?}' }";

#[test]
fn scenarios_are_isolated_unless_they_share_a_connection() {
    let scenarios = "name: a\nsteps: [{ tool: write }]\n---\nname: b\nsteps: [{ tool: read, result: { content: [{ text: 'note: ' }] } }]";
    assert_eq!(scripted(NOTES, scenarios, &[]).status, 0);
    assert_eq!(with_status(&scripted(NOTES, scenarios, &["--share-connection"]), "failed"), ["b"]);
}

#[test]
fn clean_up_follows_a_failure() {
    let scenarios = "name: a\nsteps: [{ tool: missing }]\ncleanup: [{ tool: missing }, { tool: write }]\n---\n\
        name: b\nsteps: [{ tool: read, result: { content: [{ text: 'note: written' }] } }]";
    let finished = scripted(NOTES, scenarios, &["--share-connection"]);
    assert_eq!([with_status(&finished, "failed"), with_status(&finished, "passed")], [["a"], ["b"]]);
}

#[test]
fn silence_slowness_and_death_fail_at_their_step() {
    let script = "
mode: { builtin: true }
steps:
  - { on: [acme/mute, prompts/list], drop: true }
  - { on: acme/slow, delay: 30ms, reply: {} }
  - { on: acme/last, reply: {}, exit: 1 }
  - { on: acme/fatal, exit: 1 }";
    for (steps, requirement) in [
        ("\n- { request: acme/mute, timeout: 50ms }", "scenario.expectation"),
        ("\n- { list: prompts, timeout: 50ms }", "scenario.expectation"),
        ("\n- { request: acme/slow, within: 1ms }", "scenario.budget"),
        ("\n- request: acme/fatal", "scenario.expectation"),
        ("\n- { request: acme/fatal, anything: true }", "scenario.expectation"),
        ("- request: acme/last\n- request: acme/slow", "scenario.expectation"),
    ] {
        let finished = scripted(script, &format!("name: a\nsteps:\n{steps}"), &["--revision=modern", "--only=a"]);
        let report = finished.json();
        let finding = report["findings"].as_array().unwrap().iter().find(|one| one["requirement"] == requirement);
        assert_eq!((finished.status, finding.map(|one| &one["location"]["line"])), (1, Some(&json!(4))), "{steps}");
    }
}

#[test]
fn a_custom_method_is_held_to_its_own_schema() {
    let scenario = "name: a\nsteps:\n- request: acme/stock\n  params: { item: tea }\n  \
        result: { $valid: { required: [left], properties: { left: { type: integer } } } }";
    let script =
        |left: &str| format!("steps: [{{ on: acme/stock, params: {{ item: tea }}, reply: {{ left: {left} }} }}]");
    assert_eq!(scripted(&script("3"), scenario, &["--strict"]).status, 0);
    let finished = scripted(&script("few"), scenario, &[]);
    assert!(finished.status == 1 && finished.stdout.contains("at /left"), "{}", finished.stdout);
}

#[test]
fn the_rules_judge_own_scenarios_too() {
    let script = "steps: [{ on: tools/call, edit_result: { isError: maybe } }]";
    let finished = scripted(script, ECHO, &[]);
    assert_eq!(finished.status, 1);
    assert!(!finished.findings("error").iter().any(|id| id.starts_with("scenario.")));
}

#[test]
fn a_baseline_excuses_a_scenario_until_it_passes() {
    let folder = Folder::with(&[("a.yaml", &ECHO.replace("[{ text: é }]", "[]"))]);
    assert_eq!(folder.proctor(&["run", ".", "--mock", "--write-baseline", "known.yaml"]).status, 0);
    let run = || folder.proctor(&["run", ".", "--mock", "--baseline", "known.yaml"]).status;
    assert_eq!(run(), 0);
    folder.write("a.yaml", ECHO);
    assert_eq!(run(), 1);
}

#[test]
fn init_writes_a_suite_that_passes_and_notices_a_change() {
    let script = "tools:\n- { name: hello, annotations: { readOnlyHint: true, openWorldHint: false }, reply: Ahoy }\n\
        - { name: erase }\nsteps: [{ on: tools/call, tool: erase, exit: 1 }]";
    let folder = Folder::with(&[("script.yaml", script)]);
    let on_mock =
        |words: &[&str]| folder.proctor(&[words, &["--", BINARY, "mock", "--script", "script.yaml"]].concat());
    let finished = on_mock(&["init"]);
    assert!(finished.status == 0 && finished.stdout.contains("erase was not called"), "{}", finished.stdout);
    assert_eq!(with_status(&on_mock(&["run", "mcp-tests", "--json"]), "passed"), ["lists/tools", "tools/hello"]);

    let written = folder.read("mcp-tests/starter.yaml");
    folder.write("script.yaml", &script.replace("Ahoy", "Bye"));
    assert_eq!((on_mock(&["init"]).status, folder.read("mcp-tests/starter.yaml")), (2, written));
    assert_eq!(with_status(&on_mock(&["run", "mcp-tests", "--json"]), "failed"), ["tools/hello"]);

    folder.write("script.yaml", &script.replace("Ahoy", "my key is s3cret-value"));
    let mut again = folder.command(&["init", "--force", "--", BINARY, "mock", "--script", "script.yaml"]);
    assert_eq!(finish(again.env("SOME_API_KEY", "s3cret-value")).status, 0);
    assert!(folder.read("mcp-tests/starter.yaml").contains("text: { $type: string }"));
}

#[test]
fn a_name_that_matches_nothing_is_refused() {
    let folder =
        Folder::with(&[("a.yaml", "name: first\ntags: [quick]\nsteps: [{ tool: echo, arguments: { text: a } }]")]);
    for (words, hint) in [
        (&["run", "a.yaml", "--skip", "frist"][..], "`first`"),
        (&["run", "a.yaml", "--tag", "quick", "--tag", "quikc"], "`quick`"),
        (&["check", "--only", "tools", "--call", "ecoh"], "`echo`"),
        (&["init", "--call", "ecoh"], "`echo`"),
    ] {
        let finished = folder.proctor(&[words, &["--mock"]].concat());
        assert!(finished.status == 2 && finished.stderr.contains(hint), "{words:?}: {}", finished.stderr);
    }
}

#[test]
fn a_misspelling_that_would_pass_is_refused() {
    for (steps, flags, hint) in [
        ("[{ silence: notifications/mesage }]", &[][..], "`notifications/message`"),
        ("[{ value: {}, matches: { $valid: { properties: { a: { requird: [x] } } } } }]", &[], "`required`"),
        ("[{ connect: other }, { disconnect: ohter }]", &[], "`other`"),
        ("[{ value: '${text}', matches: a }]", &["--var", "txet=b"], "`text`"),
        ("[{ value: a, matches: a }]", &["--server", "notes"], "--config"),
    ] {
        let folder = Folder::with(&[("a.yaml", &format!("name: a\nvariables: {{ text: a }}\nsteps: {steps}"))]);
        let finished = folder.proctor(&[&["run", "a.yaml", "--mock"], flags].concat());
        assert!(finished.status == 2 && finished.stderr.contains(hint), "{steps}: {}", finished.stderr);
    }
}

#[test]
fn a_step_that_is_left_out_is_named() {
    let steps = "- { value: a, matches: a }\n- { value: a, matches: b, when: { tools: [ecoh] } }\n\
        - { for_each: [], steps: [{ value: a, matches: b }] }";
    let folder = Folder::with(&[("a.yaml", &format!("name: a\nsteps:\n{steps}"))]);
    let shown = folder.proctor(&["run", "a.yaml", "--mock"]).stdout;
    assert!(shown.contains("a.yaml:4:") && shown.contains("`ecoh`") && shown.contains("a.yaml:5:"), "{shown}");
}

#[test]
fn no_output_replaces_a_file_of_the_server_even_with_force() {
    let config = r#"{"servers": {"a": {"command": "node", "args": ["server.js"], "envFile": ".env"}}}"#;
    let folder = Folder::with(&[("mcp.json", config), ("server.js", "code"), (".env", "A=b")]);
    for file in ["server.js", ".env", "mcp.json"] {
        for command in ["snapshot", "init"] {
            let finished = folder.proctor(&[command, "--force", "-o", file, "--config", "mcp.json"]);
            assert!(finished.status == 2 && finished.stderr.contains("is an input"), "{file}: {}", finished.stderr);
        }
    }
}
