//! What keeps a suite short: `cases`, `eventually`, and shared documents.

use mcp_proctor_scenarios::json;
use serde_json::Value;

use crate::support::{BINARY, Finished, Folder};

/// Its job is done at the third time of asking.
const JOBS: &str = "
mode: { builtin: true }
tools: [{ name: status, reply: done }]
steps: [{ on: tools/call, tool: status, nth: { $max: 2 }, reply: running }]";

fn run(files: &[(&str, &str)], flags: &[&str]) -> Finished {
    let folder = Folder::with(files);
    folder.write("jobs.yaml", JOBS);
    let target = ["--json", "--revision", "2025-11-25", "--", BINARY, "mock", "--script", "jobs.yaml"];
    folder.proctor(&[&["run", "suite"], flags, &target].concat())
}

fn outcomes(run: &Finished) -> Vec<String> {
    let outcome = |scenario: &Value| format!("{}: {}", json::text(&scenario["name"]), json::text(&scenario["status"]));
    json::items(&run.json()["scenarios"]).iter().map(outcome).collect()
}

#[test]
fn each_row_is_a_test_that_can_be_chosen() {
    let table = "name: sums\ncases: { right: { sum: 3 }, wrong: { sum: 4 } }\n\
                 steps: [{ tool: add, arguments: { a: 1, b: 2 }, result: { structuredContent: { sum: '${sum}' } } }]";
    let files = [("suite/a.yaml", table)];
    assert_eq!(outcomes(&run(&files, &[])), ["sums/right: passed", "sums/wrong: failed"]);
    assert_eq!(outcomes(&run(&files, &["--only", "sums/right"])), ["sums/right: passed"]);
}

#[test]
fn a_test_runner_can_list_the_rows_and_read_an_outcome_for_each() {
    let table = "name: a\ncases: { right: { text: a }, wrong: { text: b } }\n\
                 steps: [{ tool: echo, arguments: { text: a }, result: { content: [{ text: '${text}' }] } }]";
    let folder = Folder::with(&[("a.yaml", table)]);
    assert_eq!(folder.proctor(&["run", "a.yaml", "--list"]).stdout, "a/right\na/wrong\n");
    let tests = folder.proctor(&["run", "a.yaml", "--mock", "--report", "tests=-"]).json()["tests"].take();
    assert_eq!([&tests[0]["status"], &tests[1]["status"]], ["passed", "failed"]);
    // Both eras fail alike, which is one finding.
    assert_eq!(json::text(&tests[1]["message"]).matches("error[").count(), 1, "{tests:#}");
}

#[test]
fn a_row_can_hold_a_pattern_and_read_what_setup_captures() {
    let table = "name: a\nsetup: [{ tool: echo, arguments: { text: hi }, result: { content: [{ text: { $capture: said } }] } }]\n\
                 cases:\n  right: { given: { text: '${said}' }, content: [{ text: { $contains: h } }] }\n  \
                 wrong: { given: { text: '${said}!' }, content: [{ text: hi }] }\n\
                 steps: [{ tool: echo, arguments: '${given}', result: { content: '${content}' } }]";
    let played = run(&[("suite/a.yaml", table)], &[]);
    assert_eq!(outcomes(&played), ["a/right: passed", "a/wrong: failed"]);
    assert_eq!(played.json()["findings"][0]["location"]["line"], 5);
}

#[test]
fn an_update_leaves_a_row_alone_that_also_makes_the_request() {
    let table = "name: a\ncases: { one: { both: { a: 1, b: 2 } } }\n\
                 steps: [{ tool: add, arguments: '${both}', save: r }, { value: { a: 5, b: 2 }, matches: '${both}' }]";
    let folder = Folder::with(&[("a.yaml", table)]);
    assert_eq!(folder.proctor(&["run", "a.yaml", "--mock", "--update"]).status, 1);
    assert_eq!(folder.read("a.yaml"), table);
}

#[test]
fn a_step_is_repeated_until_it_holds_or_its_time_is_up() {
    let polling = |text: &str, limit: &str| {
        let step = format!("{{ tool: status, eventually: {limit}, result: {{ content: [{{ text: {text} }}] }} }}");
        run(&[("suite/a.yaml", &format!("name: a\nsteps: [{step}]"))], &[])
    };
    let done = polling("done", "1m").json();
    let status = json::items(&done["tools"]).iter().find(|tool| tool["name"] == "status").unwrap();
    assert!(done["verdict"] == "pass" && status["calls"] == 3, "{done}");
    let message = polling("lost", "200ms").json()["findings"][0]["message"].to_string();
    assert!(message.contains("after 200ms") && message.contains("lost"), "{message}");
}

#[test]
fn steps_and_variables_are_shared_between_files_and_a_failure_points_at_its_own_file() {
    let shared = "\u{feff}variables: { text: milk }\r\nsetup: [{ use: say }]\r\ndefine:\r\n  say:\r\n  - tool: echo\r\n    \
                  arguments: { text: '${text}' }\r\n    result: { content: [{ text: { $regex: '^(?<said>m.*)' } }] }\r\n";
    let scenarios = "include: ../common/shared.yaml\n---\nname: captured\nsteps: [{ value: '${said}', matches: milk }]\n\
                     ---\nname: other text\nsteps: [{ use: say, with: { text: tea } }]";
    let played = run(&[("common/shared.yaml", shared), ("suite/a.yaml", scenarios)], &[]);
    assert_eq!(outcomes(&played), ["captured: passed", "other text: failed"]);
    let location = &played.json()["findings"][0]["location"];
    assert!(json::text(&location["file"]).ends_with("shared.yaml") && location["line"] == 7, "{location}");
}

#[test]
fn a_mistake_in_what_is_shared_is_refused_before_anything_is_played() {
    const SCENARIO: &str = "\n---\nname: a\nsteps: [{ use: say }]";
    for (shared, hint) in [
        ("include: gone.yaml", "gone.yaml"),
        ("include: ../.env", ".yaml or .yml"),
        ("define: { sya: [{ tool: echo }] }", "did you mean `sya`"),
        ("define: { say: [{ tool: echo }] }\nsetpu: []", "setup"),
    ] {
        let refused = run(&[("suite/a.yaml", &format!("{shared}{SCENARIO}"))], &[]);
        assert!(refused.status == 2 && refused.stderr.contains(hint), "{shared}: {}", refused.stderr);
    }
}
