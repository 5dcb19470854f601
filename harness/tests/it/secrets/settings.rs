//! Adding `--env` changes no verdict, snapshot or baseline match, even when its value is in a name or a schema.

use serde_json::{Value, json};

use crate::support::{BINARY, Finished, Folder};

/// Each value occurs in a tool's name, a scenario's name, a schema, a result, or one of our own messages.
const ORDINARY: [&[&str]; 4] = [
    &["--env", "A=issues", "--env", "B=projects"],
    &["--env", "MAX_ROWS=100000", "--env", "MAX_TOKENS=100000"],
    &["--env", "MODE=search", "--env", "SORT_KEY=search", "--env", "KIND=object"],
    &["--env", "WHAT=scenario", "--env", "REGION=eu-west-1"],
];
/// The same values, under names that mark them as credentials. They are words, so they alter no name either.
const CREDENTIALS: &[&str] =
    &["--env", "A_TOKEN=issues", "--env", "B_TOKEN=projects", "--env", "PASSWORD=search", "--env", "PIN_SECRET=100000"];

const SCENARIOS: &str = "\
name: search works
steps: [{ tool: search, result: { content: [{ text: stale }] } }]
---
name: list_issues works
steps: [{ tool: list_issues, result: { content: [{ text: 100000 issues }] } }]
";

fn script(names: &[&str]) -> String {
    let tool = |name: &&str| {
        json!({
            "name": name,
            "description": "Use it to search issues",
            "annotations": {"readOnlyHint": true, "openWorldHint": false},
            "inputSchema": {"type": "object", "properties": {"n": {"maximum": 100000}, "at": {"enum": ["eu-west-1"]}}},
            "reply": "100000 issues",
        })
    };
    json!({"tools": names.iter().map(tool).collect::<Value>()}).to_string()
}

fn folder() -> Folder {
    Folder::with(&[
        ("a.yaml", SCENARIOS),
        ("all.yaml", &script(&["list_issues", "list_projects", "search"])),
        ("fewer.yaml", &script(&["list_issues", "search"])),
    ])
}

fn proctor(folder: &Folder, words: &[&str], env: &[&str], script: &str) -> Finished {
    folder.proctor(&[words, env, &["--", BINARY, "mock", "--script", script]].concat())
}

/// What a report concludes, without the texts that may be masked.
fn conclusions(finished: &Finished) -> Value {
    let report = finished.json();
    let members = |list: &str, names: &[&str]| -> Vec<Vec<Value>> {
        let items = report[list].as_array().unwrap().iter();
        items.map(|item| names.iter().map(|name| item[name].clone()).collect()).collect()
    };
    json!([
        finished.status,
        members("findings", &["requirement", "severity", "scenario", "headline"]),
        members("scenarios", &["name", "status"]),
        members("requirements", &["id", "status"]),
    ])
}

#[test]
fn verdicts_and_names_stay_the_same() {
    let folder = folder();
    for words in [&["check", "--only", "tools", "--json"][..], &["run", "a.yaml", "--json"]] {
        let plain = conclusions(&proctor(&folder, words, &[], "all.yaml"));
        assert_eq!(conclusions(&proctor(&folder, words, &ORDINARY.concat(), "all.yaml")), plain, "{words:?}");
        assert_eq!(conclusions(&proctor(&folder, words, CREDENTIALS, "all.yaml")), plain, "{words:?}");
    }
}

#[test]
fn an_ordinary_value_is_hidden_in_results_but_alters_no_written_file() {
    let folder = folder();
    let snapshot = |env| proctor(&folder, &["snapshot"], env, "all.yaml").stdout;
    let starter = |env| {
        assert_eq!(proctor(&folder, &["init", "--force", "-o", "i.yaml"], env, "all.yaml").status, 0);
        folder.read("i.yaml")
    };
    let all = ORDINARY.concat();
    assert_eq!(snapshot(&all), snapshot(&[]));
    assert_eq!(starter(&all), starter(&[]));

    let shown = proctor(&folder, &["run", "a.yaml"], &all, "all.yaml").stdout;
    assert!(shown.contains("[redacted] [redacted]") && !shown.contains("100000"), "{shown}");
    assert!(shown.contains("--only 'search works'") && shown.contains(r#""name":"search""#), "{shown}");
}

#[test]
fn a_snapshot_matches_and_a_removed_tool_shows_with_any_env_on_either_side() {
    let folder = folder();
    for env in ORDINARY.into_iter().chain([CREDENTIALS]) {
        for (when_saved, when_compared) in [(env, env), (env, &[][..]), (&[][..], env)] {
            assert_eq!(proctor(&folder, &["snapshot", "-o", "s.json"], when_saved, "all.yaml").status, 0);
            let same = proctor(&folder, &["diff", "s.json", "--strict"], when_compared, "all.yaml");
            assert_eq!(same.status, 0, "{env:?}: {}", same.stdout);
            let fewer = proctor(&folder, &["diff", "s.json", "--json"], when_compared, "fewer.yaml");
            assert_eq!((fewer.status, fewer.json()["changes"].as_array().unwrap().len()), (1, 1), "{env:?}");
        }
    }
}

#[test]
fn a_baseline_matches_whatever_env_is_added() {
    let ordinary = &ORDINARY.concat()[..];
    let none = &[][..];
    for (when_written, when_applied) in [
        (none, ordinary),
        (ordinary, ordinary),
        (ordinary, none),
        (none, CREDENTIALS),
        (CREDENTIALS, CREDENTIALS),
        (CREDENTIALS, none),
    ] {
        let folder = folder();
        proctor(&folder, &["run", "a.yaml", "--write-baseline", "b.yaml"], when_written, "all.yaml");
        let excused = proctor(&folder, &["run", "a.yaml", "--baseline", "b.yaml"], when_applied, "all.yaml");
        assert!(excused.status == 0 && excused.stdout.contains("known"), "{when_applied:?}: {}", excused.stdout);
    }
}

#[test]
fn init_says_which_scenarios_a_credential_kept_out() {
    let said = proctor(&folder(), &["init"], &["--env", "A_TOKEN=t_iss"], "all.yaml").stdout;
    assert!(said.contains("tools/lis[redacted]ues has a secret in its request"), "{said}");
}

#[test]
fn a_password_that_is_a_word_hides_no_renamed_tool() {
    let folder = Folder::with(&[("old.yaml", &script(&["postgres_query"])), ("new.yaml", &script(&["mysql_query"]))]);
    let env = ["--env", "PGPASSWORD=postgres"];
    proctor(&folder, &["snapshot", "-o", "s.json"], &env, "old.yaml");
    let changed = proctor(&folder, &["diff", "s.json"], &env, "new.yaml");
    assert!(changed.status == 1 && changed.stdout.contains("postgres_query was removed"), "{}", changed.stdout);
}
