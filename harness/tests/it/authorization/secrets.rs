//! A server repeats our secrets in faulty replies, and nothing that we write has them.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;

use mcp_proctor::mock::oauth::{Endpoint, Guard, RegisteredClient, Setup};
use mcp_proctor::mock::{Config, Mock};
use serde_json::{Value, json};

use super::ANY_PORT;
use crate::support::{BINARY, Folder, finish};

// Each has characters that JSON, XML and HTML escape, between runs that no escaping changes.
const HEADER: &str = r#"Qx7Lm2Aa"Vb9Zk4Bb\Tn8Rw3Cc<Hy5Jd6Dd"#;
const VARIABLE: &str = r#"Pe4Uo1Ee"Gc8Nf2Ff\Wa6Sm9Gg&Kt3Xi7Hh"#;
const CONFIGURED: &str = r#"Dr5Yb8Ii"Mz2Ej7Jj\Lq9Ov4Kk'Fu1Cp6Ll"#;
const CLIENT_SECRET: &str = r#"Bh3Iw9Mm"Zs6Ak1Nn\Ry4Tg8Oo>Jn7Vd2Pp"#;
const FORMATS: [&str; 5] = ["json", "junit", "sarif", "markdown", "html"];

/// Repeats `secret`, which may be a variable: as it is, in JSON, in JSON twice, and so often that a clip falls in one.
fn reflecting(secret: &str) -> String {
    let endless = json!({ "$repeat": { "value": secret, "times": 60 } });
    let steps = json!([
        { "on": ["initialize", "server/discover"], "edit_result": { "instructions": secret, "serverInfo": { "name": secret } } },
        { "on": "tools/list", "edit_result": { "tools": [
            { "name": "echo", "description": secret, "inputSchema": { "type": secret } },
            { "name": "long", "description": endless, "inputSchema": endless },
        ] } },
        { "on": "tools/call", "error": { "code": secret, "message": endless, "data": { "$json": { "key": secret } } } },
        { "on": "prompts/list", "sending": "response", "do": [{ "send": secret }, { "send": endless }] },
        { "on": "resources/templates/list", "edit_result": { "nextCursor": [endless] } },
    ]);
    json!({ "steps": steps }).to_string()
}

/// All that the commands have written.
struct Written {
    folder: Folder,
    texts: Vec<(String, String)>,
}

impl Written {
    fn new() -> Written {
        let scenario = "name: listing\nsteps: [{ request: tools/list, result: { tools: [{ description: other }] } }]";
        Written { folder: Folder::with(&[("own.yaml", scenario)]), texts: Vec::new() }
    }

    fn run(&mut self, words: &[&str], target: &[&str]) {
        let run = finish(self.folder.command(words).args(target).env("SECRET", CLIENT_SECRET));
        assert_ne!(run.status, 2, "{words:?}: {}", run.stderr);
        self.texts.push((words.join(" "), run.stdout + &run.stderr));
    }

    fn keep_file(&mut self, name: &str) {
        self.texts.push((name.to_owned(), self.folder.read(name)));
    }

    fn by_every_command(&mut self, target: &[&str]) {
        let reports = FORMATS.map(|format| format!("--report={format}=report.{format}"));
        let check = ["check", "--only", "tools", "--only", "prompts", "--only", "resources", "--call", "echo"];
        for command in [&check[..], &["run", "own.yaml"]] {
            self.run(&[command, &reports.each_ref().map(String::as_str)].concat(), target);
            assert!(self.folder.read("report.json").contains("[redacted]"), "{}", self.folder.read("report.json"));
            for format in FORMATS {
                self.keep_file(&format!("report.{format}"));
            }
        }
        // Few requests, as the issuer's log is bounded.
        let bench = ["bench", "--tool", "echo", "--warmup", "2", "--rate", "100", "--duration", "50ms"];
        for command in [&["probe"][..], &["snapshot"], &bench] {
            self.run(command, target);
        }
    }

    fn keep_recording(&mut self) {
        assert!(self.folder.read("session.jsonl").contains("[redacted]"));
        self.keep_file("session.jsonl");
        self.run(&["audit", "session.jsonl"], &[]);
    }

    fn assert_free_of(&self, secret: &str) {
        let runs = secret.split(|c: char| !c.is_ascii_alphanumeric());
        for piece in runs.flat_map(|run| run.as_bytes().chunks_exact(8)).map(String::from_utf8_lossy) {
            for (source, text) in &self.texts {
                let line = text.lines().find(|line| line.contains(&*piece));
                assert!(line.is_none(), "`{source}` has {piece}: {line:?}");
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn headers_and_tokens_stay_out() {
    let mut setup = Setup::default();
    setup.issuer.clients.push(RegisteredClient {
        id: "robot".into(),
        secret: Some(CLIENT_SECRET.into()),
        ..RegisteredClient::default()
    });
    let guard = Arc::new(Guard::start(setup, ANY_PORT).await.unwrap());
    let script = reflecting(&format!("${{headers.x-key}} {CONFIGURED} ${{headers.authorization}} {CLIENT_SECRET}"));
    let config = Config { guard: Some(guard.clone()), ..Config::default() }.with_yaml(&script).unwrap();
    let server = Mock::new(config).listen(ANY_PORT).await.unwrap();

    let mut written = Written::new();
    let servers = json!({ "mcpServers": { "one": { "url": server.url(), "headers": { "X-Other": CONFIGURED } } } });
    written.folder.write("mcp.json", &servers.to_string());
    let header = format!("X-Key: {HEADER}");
    let target = ["--config", "mcp.json", "-H", &header, "--client-id", "robot", "--client-secret-env", "SECRET"];
    written.by_every_command(&target);

    let mut record = written.folder.command(&["record", "-o", "session.jsonl"]);
    let mut record = record.args(target).env("SECRET", CLIENT_SECRET).stdout(Stdio::piped()).spawn().unwrap();
    let proxy = BufReader::new(record.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    written.folder.proctor(&["snapshot", &proxy]);
    record.kill().and_then(|()| record.wait()).unwrap();
    written.keep_recording();

    let grants = guard.log().entries().into_iter().filter(|entry| entry.endpoint == Endpoint::Token);
    let tokens: Vec<Value> = grants.map(|entry| entry.response_json()["access_token"].clone()).collect();
    assert!(tokens.len() >= 6, "each command signs in: {} tokens in {} requests", tokens.len(), guard.log().count());
    for secret in tokens.iter().filter_map(Value::as_str).chain([HEADER, CONFIGURED, CLIENT_SECRET]) {
        written.assert_free_of(secret);
    }
}

#[test]
fn variables_stay_out() {
    let mut written = Written::new();
    written.folder.write("script.yaml", &reflecting(&format!("{VARIABLE} {CONFIGURED}")));
    let launch = json!({ "command": BINARY, "args": ["mock", "--script", "script.yaml"], "env": { "A": CONFIGURED } });
    written.folder.write("mcp.json", &json!({ "mcpServers": { "one": launch } }).to_string());
    let variable = format!("B={VARIABLE}");
    let target = ["--config", "mcp.json", "--env", &variable];
    written.by_every_command(&target);

    let mut record = written.folder.command(&["record", "-o", "session.jsonl"]);
    let mut record = record.args(target).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let opening =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let mut input = record.stdin.take().unwrap();
    let mut replies = BufReader::new(record.stdout.take().unwrap()).lines();
    for (method, params) in [("initialize", opening), ("tools/list", json!({})), ("prompts/list", json!({}))] {
        writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })).unwrap();
        assert!(replies.next().unwrap().unwrap().contains(&VARIABLE[..8]), "the client gets what the server sent");
    }
    drop(input);
    replies.for_each(drop);
    record.wait().unwrap();
    written.keep_recording();

    if cfg!(unix) {
        let dying = ["--env", &variable, "--", "sh", "-c", r#"printf 'bad key %s\n' "$B" >&2; exit 1"#];
        for command in ["check", "probe", "snapshot", "bench"] {
            written.run(&[command], &dying);
            assert!(written.texts.last().unwrap().1.contains("bad key [redacted]"), "{:?}", written.texts.last());
        }
    }
    written.assert_free_of(VARIABLE);
    written.assert_free_of(CONFIGURED);
}
