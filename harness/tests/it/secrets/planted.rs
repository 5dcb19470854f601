//! Plants a secret in each place that can hold one, runs every command in every format, and looks for them.

use std::process::Command;

use mcp_proctor::reports::{Format, render};
use mcp_proctor::{Address, Launch, Options, Target};
use serde_json::json;
use walkdir::WalkDir;

use crate::support::{BINARY, Folder, HttpMock, finish};

/// Every planted secret contains this.
const MARK: &str = "zq9";

const INHERITED: [(&str, &str); 3] = [
    ("MY_API_KEY", "zq9inherited"),
    ("DATABASE_URL", "postgres://app:zq9inheritedpw@db.invalid/app"),
    ("FROM_ENVIRONMENT", "zq9-variable"),
];
const ARGUMENTS: [&str; 6] = [
    "--api-key",
    "zq9argument",
    "--token=zq9assigned",
    "postgres://u:zq9argumentpw@db.invalid/d",
    "-H",
    "Authorization: Bearer zq9argumentheader",
];
const REPORTS: [&str; 10] = [
    "--report",
    "json=out/r.json",
    "--report",
    "junit=out/r.xml",
    "--report",
    "sarif=out/r.sarif",
    "--report",
    "markdown=out/r.md",
    "--report",
    "html=out/r.html",
];
/// Its step fails, so that the report shows the server's reply.
const SCENARIO: &str = "name: a\nsteps: [{ tool: tell, arguments: { a: '${API_TOKEN}', b: '${FROM_ENVIRONMENT}' }, result: { content: [] } }]";
const VARIABLES: [&str; 4] = ["--var", "API_TOKEN=zq9given", "--var", "FROM_ENVIRONMENT"];

/// A shell command that prints all the secrets that a launched subject can see, the key's lines last.
const TELL: &str = r#"echo "$MY_API_KEY $DATABASE_URL $PLAIN ${DB#*app:} $*"; printf '%s\n' "$PRIVATE_KEY""#;

fn given_environment() -> Vec<(String, String)> {
    let lines: Vec<_> = (10..40).map(|line| format!("zq9line{line}{}", "A".repeat(50))).collect();
    let key = format!("-----BEGIN MADE-UP KEY-----\n{}\n-----END MADE-UP KEY-----", lines.join("\n"));
    let pairs = [("PLAIN", "zq9-plain"), ("DB", "postgres://app:zq9partpw@db.invalid/x"), ("PRIVATE_KEY", &key)];
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// A mock's script that repeats `text` in its instructions, in a tool's description and in that tool's reply.
fn telling_script(text: &str) -> String {
    let hints = json!({"readOnlyHint": true, "openWorldHint": false});
    let reply = json!({"content": [{"type": "text", "text": text}], "structuredContent": 0});
    let tools = json!([{"name": "tell", "description": text, "annotations": hints, "reply": reply}]);
    let steps = json!([{"on": ["initialize", "server/discover"], "edit_result": {"instructions": text}}]);
    json!({"tools": tools, "steps": steps}).to_string()
}

/// A folder with two subjects: `dies.sh` prints its secrets on stderr, and `serves.sh` also serves them over stdio.
fn folder_with_subjects() -> Folder {
    let given: Vec<_> = given_environment().into_iter().map(|(_, value)| value).collect();
    let known = format!("{} {} {} {}", INHERITED[0].1, INHERITED[1].1, ARGUMENTS.join(" "), given.join(" "));
    Folder::with(&[
        ("a.yaml", SCENARIO),
        ("script.yaml", &telling_script(&known)),
        ("dies.sh", &format!("({TELL}) >&2; exit 1")),
        ("serves.sh", &format!("({TELL}) >&2; exec '{BINARY}' mock --script script.yaml")),
        ("out/old.json", &crate::support::proctor(&["snapshot", "--mock"]).stdout),
    ])
}

fn launching(script: &str) -> Vec<String> {
    let env = given_environment().into_iter().flat_map(|(name, value)| ["--env".to_owned(), format!("{name}={value}")]);
    env.chain(["--", "sh", script].into_iter().chain(ARGUMENTS).map(str::to_owned)).collect()
}

/// Each command that takes a server, with every format that it can write.
fn server_commands() -> Vec<Vec<&'static str>> {
    vec![
        [&["check", "--only", "tools", "--write-baseline", "out/check.yaml"], &REPORTS[..]].concat(),
        [&["run", "a.yaml", "--write-baseline", "out/run.yaml"], &VARIABLES[..], &REPORTS].concat(),
        [&["bench", "--tool", "tell", "--expect", "content: []", "-n", "2", "--warmup", "1"], &REPORTS[..]].concat(),
        vec!["probe"],
        vec!["probe", "--json"],
        vec!["snapshot", "--json", "-o", "out/snapshot.json"],
        vec!["diff", "out/old.json"],
        vec!["diff", "out/old.json", "--json"],
        vec!["init", "--force", "-o", "out/starter.yaml"],
    ]
}

/// Runs a command, and fails if a secret is in what it prints or writes. Returns whether anything was masked.
fn assert_no_secret(folder: &Folder, command: &mut Command) -> bool {
    let finished = finish(command.envs(INHERITED).env("GITHUB_ACTIONS", "true"));
    let mut outputs = vec![finished.stdout, finished.stderr];
    for file in WalkDir::new(folder.path("out")).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        outputs.push(std::fs::read_to_string(file.path()).unwrap());
    }
    for line in outputs.iter().flat_map(|output| output.lines()) {
        assert!(!line.contains(MARK), "{command:?} shows a secret:\n{line}");
    }
    outputs[..2].iter().any(|output| output.contains("redacted"))
}

/// Runs every command against one server. Returns the names of those that printed a mask.
fn try_every_command(folder: &Folder, target: &[String]) -> Vec<&'static str> {
    let mut masking = Vec::new();
    for words in server_commands() {
        if assert_no_secret(folder, folder.command(&words).args(target)) {
            masking.push(words[0]);
        }
    }
    masking.dedup();
    masking
}

#[test]
fn a_server_that_dies_telling_its_secrets() {
    let masking = try_every_command(&folder_with_subjects(), &launching("dies.sh"));
    assert_eq!(masking, ["check", "run", "bench", "probe", "snapshot", "diff", "init"]);
}

#[test]
fn a_server_that_serves_its_secrets() {
    let folder = folder_with_subjects();
    let masking = try_every_command(&folder, &launching("serves.sh"));
    assert!(["check", "run", "bench", "snapshot", "diff"].iter().all(|name| masking.contains(name)), "{masking:?}");

    let mut update = folder.command(&["run", "a.yaml", "--update"]);
    assert_no_secret(&folder, update.args(VARIABLES).args(launching("serves.sh")));
    assert_eq!(folder.read("a.yaml"), SCENARIO);
}

#[test]
fn a_server_of_a_hosts_configuration() {
    let folder = folder_with_subjects();
    let env: serde_json::Value = given_environment().into_iter().collect();
    let arguments = [&["dies.sh"], &ARGUMENTS[..]].concat();
    folder.write("mcp.json", &json!({"servers": {"a": {"command": "sh", "args": arguments, "env": env}}}).to_string());
    assert_eq!(try_every_command(&folder, &["--config".to_owned(), "mcp.json".to_owned()]).len(), 7);
}

#[test]
fn a_server_at_a_url() {
    let folder = folder_with_subjects();
    folder.write("script.yaml", &telling_script("zq9header zq9cookie zq9query zq9inherited"));
    let server = HttpMock::start(&["--script", &folder.path("script.yaml").to_string_lossy()]);
    let origin = server.url.trim_end_matches("/mcp");
    let target = |path: &str| {
        ["-H", "X-Key: zq9header", "-H", "Cookie: a=1; sid=zq9cookie", "--url", &format!("{origin}{path}")]
            .map(str::to_owned)
    };
    let masking = try_every_command(&folder, &target("/mcp?key=zq9query"));
    assert!(["check", "run", "bench", "snapshot", "diff"].iter().all(|name| masking.contains(name)), "{masking:?}");

    // Nothing is served here, but the report names its subject.
    try_every_command(&folder, &target("/s/zq9path1234567890/mcp?zq9bare"));
    let report = folder.proctor(&["check", "--json", &format!("{origin}/s/zq9path1234567890/mcp?zq9bare")]).json();
    assert_eq!(report["subjects"][0]["target"], format!("{origin}/s/[redacted]/mcp?[redacted]"));
}

#[test]
fn a_client_that_dies_telling_its_secrets() {
    let folder = folder_with_subjects();
    let mut command = folder.command(&["check-client", "--revision", "2025-11-25"]);
    assert!(assert_no_secret(&folder, command.args(REPORTS).args(launching("dies.sh"))));
}

#[test]
fn a_recording_and_all_that_is_made_from_it() {
    let folder = folder_with_subjects();
    // `record` passes the server's stderr on, as the client's own log; this server prints none.
    folder.write("quiet.sh", &format!("exec '{BINARY}' mock --script script.yaml"));
    let mut recorded = folder.command(&["run", "a.yaml", "--var", "API_TOKEN=a", "--var", "FROM_ENVIRONMENT=b", "--"]);
    recorded.args([BINARY, "record", "-o", "out/t.jsonl"]).args(launching("quiet.sh"));
    finish(recorded.envs(INHERITED));
    assert!(folder.read("out/t.jsonl").contains("redacted"));
    assert_no_secret(&folder, folder.command(&["audit", "out/t.jsonl"]).args(REPORTS));
    assert_no_secret(&folder, &mut folder.command(&["record", "--from", "out/t.jsonl", "-o", "out/t.yaml"]));
    assert_no_secret(&folder, &mut folder.command(&["report", "out/r.json"]));
}

#[test]
fn a_mistyped_command_line() {
    let folder = folder_with_subjects();
    for words in [
        &["check", "htp://u:zq9password@127.0.0.1/mcp"][..],
        &["check", "u:zq9password@127.0.0.1/s/zq9path/mcp?zq9query"],
        &["check", "http://u:zq9password@127.0.0.1/mcp"],
        &["check", "http://127.0.0.1/a", "http://127.0.0.1/b?key=zq9query"],
        &["check", "--mock", "--api-key=zq9argument"],
        &["run", "u:zq9password@127.0.0.1/mcp", "--mock"],
    ] {
        assert_no_secret(&folder, &mut folder.command(words));
    }
}

#[tokio::test]
async fn the_library() {
    let folder = folder_with_subjects();
    let words = [&["sh", "dies.sh"], &ARGUMENTS[..]].concat();
    let mut env = given_environment();
    env.extend(INHERITED.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let target: Target = Address::Command(Launch { env, folder: Some(folder.path("")), ..Launch::new(words) }).into();
    let checked = mcp_proctor::check(target.clone(), Options::default()).await;
    let measured = mcp_proctor::bench(target, Default::default()).await.unwrap();
    for report in [checked, measured] {
        assert!(format!("{report:?}").contains("redacted"));
        assert!(!format!("{report:?}").contains(MARK), "{report:?}");
        for format in Format::ALL {
            assert!(!render(&report, format).contains(MARK), "{format}");
        }
    }
}
