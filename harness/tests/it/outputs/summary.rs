//! What the terminal says of a run, from the command line.

use serde_json::{Value, json};

use crate::support::{BINARY, Folder, finish, proctor};

const TOOLS: &str = "tools:\n- { name: clock, annotations: { readOnlyHint: true, openWorldHint: false }, reply: noon }\n\
    - { name: weather, annotations: { readOnlyHint: true }, reply: rain }\n- { name: erase }";

#[test]
fn a_pass_is_short_and_ends_with_how_many_tools_were_called() {
    let folder = Folder::with(&[("tools.yaml", TOOLS)]);
    let check = |flags: &[&str]| {
        folder.proctor(&[&["check"], flags, &["--", BINARY, "mock", "--script", "tools.yaml"]].concat()).stdout
    };
    let short = check(&[]);
    assert!(short.lines().count() <= 20 && !short.contains("skipped:") && !short.contains("partial"), "{short}");
    assert!(short.ends_with("1 of 3 tools called: add --call-read-only, --call NAME or --call-all\n"), "{short}");

    let long = check(&["-v", "--only", "tools", "--only", "instances", "--call-read-only"]);
    for part in ["not called: erase (", "skipped: instances/", "partial run: --only tools --only instances\n"] {
        assert!(long.contains(part), "{part}\n{long}");
    }
    assert!(long.ends_with("2 of 3 tools called: add --call NAME or --call-all\n"), "{long}");
}

#[test]
fn a_partial_run_says_so_and_explains_what_it_did_not_observe() {
    let folder = Folder::with(&[]);
    for flags in [["--skip", "tools"], ["--revision", "2026-07-28"], ["--shard", "1/2"]] {
        let run =
            folder.proctor(&[&["check", "--mock", "--only", "jsonrpc", "--report", "json=r"], &flags[..]].concat());
        let said = format!("partial run: --only jsonrpc {}\n", flags.join(" "));
        for shown in [run.stdout, folder.proctor(&["report", "r"]).stdout] {
            assert!(shown.contains(&said) && shown.contains("in a partial run"), "{shown}");
        }
    }
    let report: Value = serde_json::from_str(&folder.read("r")).unwrap();
    let results = report["requirements"].as_array().unwrap();
    assert!(results.iter().all(|result| result["reason"].is_string() == (result["status"] == "not-observed")));
    let cursor = results.iter().find(|result| result["id"] == "pagination.invalid-cursor-error").unwrap();
    assert!(cursor["reason"].as_str().unwrap().contains("`pagination/invalid-cursor` was not selected"), "{cursor}");
}

#[test]
fn every_server_of_a_configuration_gets_a_verdict() {
    let config = json!({"mcpServers": {
        "absent": {"command": "no-such-server"},
        "faulty": {"command": BINARY, "args": ["mock", "--fault", "banner-on-stdout"]},
        "sound": {"command": BINARY, "args": ["mock"]},
        "unlaunched": {"url": "http://127.0.0.1:9/mcp"},
    }});
    let folder = Folder::with(&[("mcp.json", &config.to_string())]);
    let run = folder.proctor(&["check", "--only", "jsonrpc", "--config", "mcp.json", "--report", "json=r"]);
    for shown in [run.stdout, folder.proctor(&["report", "r"]).stdout] {
        for (name, verdict) in
            [("absent", "INCOMPLETE"), ("faulty", "FAIL"), ("sound", "PASS"), ("unlaunched", "INCOMPLETE")]
        {
            let is_its_verdict = |line: &str| line.starts_with(&format!("server {name}")) && line.contains(verdict);
            assert!(shown.lines().any(is_its_verdict), "{name}\n{shown}");
        }
    }
}

#[cfg(unix)]
#[test]
fn the_offered_baseline_command_can_be_pasted() {
    let script = "steps: [{ on: tools/list, edit: { params: { cursor: { $absent: true } } } }]";
    let folder = Folder::with(&[("my script.yaml", script)]);
    let check = |flags: &[&str]| {
        let selection = ["check", "--only", "pagination/invalid-cursor", "--revision", "2025-11-25"];
        folder.proctor(&[&selection, flags, &["--", BINARY, "mock", "--script", "my script.yaml"]].concat())
    };
    let shown = check(&[]).stdout;
    let offered =
        shown.lines().find_map(|line| line.strip_prefix("  mcp-proctor ")).unwrap_or_else(|| panic!("{shown}"));
    let mut shell = std::process::Command::new("sh");
    assert_eq!(finish(shell.args(["-c", &format!("\"$0\" {offered}"), BINARY]).current_dir(folder.path(""))).status, 0);
    let known = check(&["--strict", "--baseline", "mcp-baseline.yaml"]);
    assert!(known.status == 0 && known.stdout.contains("known[pagination."), "{}", known.stdout);
    assert!(!known.stdout.contains("--write-baseline"), "{}", known.stdout);
}

#[cfg(unix)]
#[test]
fn a_long_run_shows_progress_without_a_terminal() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let folder = Folder::with(&[]);
    let server = "until [ -e go ]; do sleep 0.1; done; exec \"$0\" mock";
    let mut check = folder.command(&["check", "--only", "jsonrpc", "--", "sh", "-c", server, BINARY]);
    let mut child = check.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stderr.take().unwrap()).lines().next();
    folder.write("go", "");
    child.wait().unwrap();
    assert!(first.unwrap().unwrap().ends_with("s] waiting for the first replies"));
}

#[test]
fn github_gets_paths_from_the_root_of_the_repository() {
    let folder = Folder::with(&[("repo/.git/HEAD", ""), ("repo/server/tests/a.yaml", &super::failing_scenario("a"))]);
    let in_folder = |name: &str, words: &[&str]| {
        finish(folder.command(words).current_dir(folder.path(name)).env_remove("GITHUB_WORKSPACE"))
    };
    let run = in_folder("repo/server", &["run", "tests", "--mock", "--report", "github=-", "--report", "json=../r"]);
    assert!(run.stdout.contains(",file=server/tests/a.yaml,"), "{}", run.stdout);
    let sarif = in_folder("repo", &["report", "r", "--report", "sarif=-"]).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "server/tests/a.yaml");
}

#[test]
fn every_command_that_prints_a_report_can_be_verbose() {
    for command in ["check", "run", "check-client", "audit", "bench", "report", "mock"] {
        assert!(proctor(&[command, "--help"]).stdout.contains("-v, --verbose"), "{command}");
    }
}
