//! What `run` shows while a user works, and how it keeps plays apart.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use mcp_proctor_scenarios::json;

use crate::support::{BINARY, Finished, Folder};

const THREE: &str = "
{ name: first, steps: [{ tool: echo, arguments: { text: a } }] }
---
{ name: second, steps: [{ tool: fail }] }
---
{ name: third, steps: [{ request: resources/read, params: { uri: 'mock://readme' } }] }";

/// Its tool fails as one on the Python SDK does: the reply says little, and stderr has the cause.
const CRASHING: &str = r#"
echo starting up >&2
while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9]*\),.*/\1/p')
  case "$line" in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}' ;;
    *'"tools/list"'*) body='"result":{"tools":[{"name":"work","inputSchema":{"type":"object"}}]}' ;;
    *'"work"'*)
      printf 'Traceback (most recent call last):\n  File "server.py", line 9, in work\nKeyError: 7\n' >&2
      body='"result":{"content":[{"type":"text","text":"Error executing tool work"}],"isError":true}' ;;
    *) body='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done
"#;

fn run_three(folder: &Folder, flags: &[&str]) -> Finished {
    folder.proctor(&[&["run", "a.yaml", "--mock", "--revision", "2025-11-25"], flags].concat())
}

/// The result and the name from each scenario's line.
fn played(run: &Finished) -> Vec<String> {
    let lines = run.stderr.lines().filter_map(|line| line.split_once(" s  2025-11-25  "));
    lines.map(|(start, name)| format!("{} {name}", &start[..4])).collect()
}

#[test]
fn a_run_can_stop_at_its_first_failure_and_then_repeat_only_that() {
    let folder = Folder::with(&[("a.yaml", THREE)]);
    assert_eq!(played(&run_three(&folder, &["--last-failed"])), ["pass first", "FAIL second", "pass third"]);
    let stopped = run_three(&folder, &["--fail-fast"]);
    assert_eq!((stopped.status, played(&stopped)), (1, vec!["pass first".into(), "FAIL second".into()]));
    folder.write("a.yaml", &THREE.replace("tool: fail", "tool: media"));
    assert_eq!(played(&run_three(&folder, &["--last-failed"])), ["pass second"]);
    assert_eq!(played(&run_three(&folder, &["--last-failed"])).len(), 3);
}

#[test]
fn a_watched_suite_is_played_again_when_it_changes() {
    let folder = Folder::with(&[("a.yaml", THREE)]);
    let mut command = folder.command(&["run", "a.yaml", "--mock", "--watch"]);
    let mut watching = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watching.stderr.take().unwrap()).lines().map_while(Result::ok);
    let has_waited = lines.any(|line| line.starts_with("waiting"));
    folder.write("a.yaml", &THREE.replace("third", "renamed"));
    let has_played = lines.take_while(|line| !line.starts_with("waiting")).any(|line| line.ends_with("renamed"));
    watching.kill().and_then(|()| watching.wait()).unwrap();
    assert!(has_waited && has_played);
}

#[test]
fn what_no_scenario_touched_is_named_and_can_fail_the_run() {
    let script = "tools: [{ name: used, reply: a }, { name: spare, reply: a }]\nprompts: [{ name: pack, reply: a }]\n\
                  templates: [{ uriTemplate: 'notes://{id}', reply: a }]";
    let scenario = "name: a\nsteps: [{ tool: used }, { request: resources/read, params: { uri: 'notes://7' } }]";
    let folder = Folder::with(&[("a.yaml", scenario), ("mock.yaml", script)]);
    let run = |percent| {
        folder.proctor(&["run", "a.yaml", "--min-coverage", percent, "--", BINARY, "mock", "--script", "mock.yaml"])
    };
    let half = run("50");
    let named = ["spare", "pack", "used", "notes://"].map(|name| half.stdout.contains(name));
    assert_eq!((half.status, named), (0, [true, true, false, false]), "{}", half.stdout);
    assert_eq!(run("51").status, 1);
}

#[test]
fn a_crash_comes_first_with_its_traceback_in_every_format() {
    let scenario = "name: a\nsteps: [{ tool: work, result: { structuredContent: { id: 1 } } }]";
    let folder = Folder::with(&[("a.yaml", scenario), ("server.sh", CRASHING)]);
    for format in ["json", "junit", "sarif", "markdown", "html"] {
        let run =
            folder.proctor(&["run", "a.yaml", "--report", &format!("{format}={format}"), "--", "sh", "server.sh"]);
        assert!(run.stdout.starts_with("error[scenario.expectation]: the tool crashed"), "{}", run.stdout);
        for text in [run.stdout, folder.read(format)] {
            assert!(text.contains("line 9, in work") && !text.contains("expected an object"), "{format}: {text}");
        }
    }
}

#[test]
fn only_the_trace_tells_an_exception_in_unknown_words_from_a_refusal() {
    for (code, headline) in [("shelf.take(7)", "the tool crashed"), ("raise Empty(7)", "the server did not do")] {
        let server = CRASHING.replace("executing tool work", "calling tool work: shelf 7 is bare");
        let server = server.replace("KeyError: 7", &format!("    {code}\\nShelfError: shelf 7 is bare"));
        let folder = Folder::with(&[("a.yaml", "name: a\nsteps: [{ tool: work }]"), ("server.sh", &server)]);
        let findings = folder.proctor(&["run", "a.yaml", "--json", "--", "sh", "server.sh"]).json()["findings"].take();
        assert!(findings[1].is_null() && json::text(&findings[0]["headline"]).starts_with(headline), "{findings:#}");
    }
}

#[test]
fn a_server_that_dies_in_a_step_is_said_to_have_crashed() {
    let server = CRASHING.replace("KeyError: 7\\n' >&2", "KeyError: 7\\n' >&2; exit 7");
    let folder = Folder::with(&[("a.yaml", "name: a\nsteps: [{ tool: work }]"), ("server.sh", &server)]);
    let shown = folder.proctor(&["run", "a.yaml", "--", "sh", "server.sh"]).stdout;
    let has = ["the server crashed", "status 7", "KeyError", "starting up"].map(|part| shown.contains(part));
    assert_eq!(has, [true, true, true, false], "{shown}");
}

#[test]
fn an_http_server_that_dies_between_steps_fails_the_scenario_with_its_last_words() {
    let scenario = "name: a\nsteps: [{ tool: media }, { request: tools/list, eventually: 1m, result: { tools: [] } }]";
    let folder = Folder::with(&[("a.yaml", scenario)]);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let server = format!(
        r#""$0" mock --http {address} -v 2> log & until grep -q '"audio"' log; do sleep 0.1; done
           echo lost the lock >&2; kill -9 $!; exit 7"#
    );
    let url = format!("http://{address}/mcp");
    let run =
        folder.proctor(&["run", "a.yaml", "--revision", "modern", "--url", &url, "--", "sh", "-c", &server, BINARY]);
    let has = ["the server crashed", "status 7", "│ lost the lock"].map(|part| run.stdout.contains(part));
    assert_eq!((run.status, has), (1, [true; 3]), "{}", run.stdout);
}

#[test]
fn every_command_shows_the_traffic_and_stderr_with_v() {
    let folder = Folder::with(&[("a.yaml", "name: a\nsteps: [{ list: tools }]")]);
    let server = ["-v", "--", "sh", "-c", "echo starting up >&2; exec \"$0\" mock", BINARY];
    for command in [
        &["run", "a.yaml"][..],
        &["check", "--only", "tools/list"],
        &["fuzz", "--call", "echo", "--duration", "50ms"],
        &["call"],
        &["probe"],
        &["init"],
        &["snapshot", "-o", "surface.json"],
        &["diff", "surface.json"],
        &["bench", "--duration", "50ms"],
    ] {
        let shown = folder.proctor(&[command, &server].concat()).stderr;
        assert!(["stderr starting up", " → {", " ← {"].iter().all(|part| shown.contains(part)), "{command:?}: {shown}");
    }
}

#[test]
fn each_play_has_a_folder_and_a_unique_value_that_its_server_knows_too() {
    // The server's one tool gives both values, and fails if an earlier server has used the folder.
    let server = r#"test -e "$DATA/m.yaml" || echo "tools: [{ name: where, reply: '$DATA $NAME' }]" > "$DATA/m.yaml"
                    echo "$DATA $NAME" >> seen; exec "$0" mock --script "$DATA/m.yaml" "$@""#;
    let scenario = "name: a\ncases: { one:, two: }\n\
                    steps: [{ tool: where, result: { content: [{ text: '${temp_dir} ${unique}' }] } }]";
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let url = format!("http://{address}/mcp");
    for (ours, theirs) in [(&[][..], &[][..]), (&["--url", &url], &["--http", &address])] {
        let folder = Folder::with(&[("a.yaml", scenario)]);
        let start = ["run", "a.yaml", "--json", "--env", "DATA={temp_dir}", "--env", "NAME={unique}"];
        let run = folder.proctor(&[&start, ours, &["--", "sh", "-c", server, BINARY], theirs].concat());
        assert_eq!((run.status, json::items(&run.json()["scenarios"]).len()), (0, 4), "{}{}", run.stdout, run.stderr);
        let seen = folder.read("seen");
        let words: std::collections::BTreeSet<&str> = seen.split_whitespace().collect();
        assert!(words.len() >= 8 && !words.iter().any(|word| std::path::Path::new(word).exists()), "{seen}");
    }
}

#[test]
fn a_launched_http_server_can_start_afresh_for_each_play() {
    let script = "tools: [{ name: once, reply: used }]\n\
                  steps: [{ on: tools/call, tool: once, nth: 1, overall: true, reply: new }]";
    let scenario = "name: a\nsteps: [{ tool: once, result: { content: [{ text: new }] } }]";
    let folder = Folder::with(&[("a.yaml", scenario), ("mock.yaml", script)]);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let url = format!("http://{address}/mcp");
    let target = ["--url", &url, "--", BINARY, "mock", "--script", "mock.yaml", "--http", &address];
    let shared = folder.proctor(&[&["run", "a.yaml"][..], &target].concat());
    assert!(shared.status == 1 && shared.stdout.contains("--fresh-server"), "{}", shared.stdout);
    assert_eq!(folder.proctor(&[&["run", "a.yaml", "--fresh-server"][..], &target].concat()).status, 0);
}

#[test]
fn init_says_why_a_tool_has_no_scenario_and_leaves_a_skeleton_that_plays() {
    let folder = Folder::with(&[]);
    let said = folder.proctor(&["init", "-o", "a.yaml", "--mock"]).stdout;
    let reason_for = |tool: &str| said.lines().find(|line| line.contains(tool)).unwrap_or_default();
    assert!(reason_for("save_note").contains("--call") && reason_for("tools/fail").contains("always fails"), "{said}");
    let written = folder.read("a.yaml");
    let skeleton = written.split("\n\n").find(|part| part.contains("#   - tool: save_note")).expect(&written);
    folder.write("b.yaml", &skeleton.lines().map(|line| format!("{}\n", &line[2..])).collect::<String>());
    assert_eq!(folder.proctor(&["run", "b.yaml", "--mock"]).status, 0, "{skeleton}");
}

#[test]
fn a_mock_reports_the_calls_that_it_received() {
    let folder = Folder::with(&[]);
    folder.proctor(&["call", "add", "a=1", "b=2", "--", BINARY, "mock", "--report", "json=mock.json"]);
    let report: serde_json::Value = serde_json::from_str(&folder.read("mock.json")).unwrap();
    let expected = serde_json::json!([{ "method": "tools/call", "name": "add", "arguments": { "a": 1, "b": 2 } }]);
    assert_eq!(report["calls"], expected);
}
