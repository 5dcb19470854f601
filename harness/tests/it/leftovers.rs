//! What a run leaves behind on a server, when it ends and when it is interrupted.

use std::collections::BTreeSet;
#[cfg(unix)]
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mcp_proctor::reports::{Report, Verdict};
use mcp_proctor::{Options, Purpose, Run, Target, Timeouts, own, suite};
use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::support::Folder;

/// What a legacy HTTP server remembers.
#[derive(Debug, Default)]
struct State {
    sessions_issued: usize,
    open_sessions: BTreeSet<String>,
    log_level: Option<String>,
    subscriptions: BTreeSet<String>,
    tasks_started: usize,
    running_tasks: BTreeSet<String>,
    tools_called: Vec<String>,
    /// A method or a tool that never gets its answer.
    hangs_on: &'static str,
    is_hanging: bool,
}

impl State {
    fn respond(&mut self, request: &Request) -> ResponseTemplate {
        let message: Value = request.body_json().unwrap_or_default();
        let session = request.headers.get("mcp-session-id").and_then(|id| id.to_str().ok()).unwrap_or_default();
        if message["method"] == self.hangs_on || message["params"]["name"] == self.hangs_on {
            self.is_hanging = true;
            return ResponseTemplate::new(500).set_delay(Duration::from_secs(600));
        }
        if message["method"] == "initialize" {
            self.sessions_issued += 1;
            let id = format!("session-{}", self.sessions_issued);
            self.open_sessions.insert(id.clone());
            return self.answer(&message).insert_header("mcp-session-id", id);
        }
        if !self.open_sessions.contains(session) {
            return ResponseTemplate::new(if session.is_empty() { 400 } else { 404 });
        }
        match request.method.as_str() {
            "DELETE" => {
                self.open_sessions.remove(session);
                ResponseTemplate::new(200)
            }
            "POST" if message.get("id").is_some() => self.answer(&message).insert_header("mcp-session-id", session),
            "POST" if message.is_object() => ResponseTemplate::new(202),
            "POST" => ResponseTemplate::new(400),
            _ => ResponseTemplate::new(405),
        }
    }

    fn answer(&mut self, request: &Value) -> ResponseTemplate {
        let mut response = json!({"jsonrpc": "2.0", "id": request["id"]});
        match self.result_of(request["method"].as_str().unwrap_or_default(), &request["params"]) {
            Some(result) => response["result"] = result,
            None => response["error"] = json!({"code": -32601, "message": "no such method"}),
        }
        ResponseTemplate::new(200).set_body_json(response)
    }

    fn result_of(&mut self, method: &str, params: &Value) -> Option<Value> {
        let text = |name: &str| params[name].as_str().unwrap_or_default().to_owned();
        let task = |id: String, status: &str| json!({"taskId": id, "status": status});
        match method {
            "initialize" => {
                let tasks = json!({"cancel": {}, "requests": {"tools": {"call": {}}}});
                let capabilities =
                    json!({"logging": {}, "tools": {}, "resources": {"subscribe": true}, "tasks": tasks});
                let info = json!({"name": "stateful", "version": "1"});
                return Some(
                    json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "serverInfo": info}),
                );
            }
            "tools/list" => {
                let hints = json!({"readOnlyHint": true, "openWorldHint": false});
                let execution = json!({"taskSupport": "optional"});
                let schema = json!({"type": "object"});
                let tool = json!({"name": "t", "inputSchema": schema, "annotations": hints, "execution": execution});
                return Some(json!({"tools": [tool]}));
            }
            "tools/call" if params["task"].is_object() => {
                self.tasks_started += 1;
                let id = format!("task-{}", self.tasks_started);
                self.running_tasks.insert(id.clone());
                return Some(json!({"task": task(id, "working")}));
            }
            "tools/call" => {
                self.tools_called.push(text("name"));
                return Some(json!({"content": []}));
            }
            "tasks/cancel" => {
                self.running_tasks.remove(&text("taskId"));
                return Some(task(text("taskId"), "cancelled"));
            }
            "resources/list" => return Some(json!({"resources": [{"uri": "note://1", "name": "note"}]})),
            "resources/subscribe" => _ = self.subscriptions.insert(text("uri")),
            "resources/unsubscribe" => _ = self.subscriptions.remove(&text("uri")),
            "logging/setLevel" => self.log_level = Some(text("level")),
            "ping" => {}
            _ => return None,
        }
        Some(json!({}))
    }
}

struct Server {
    http: MockServer,
    state: Arc<Mutex<State>>,
}

impl Server {
    async fn start(state: State) -> Server {
        let server = Server { http: MockServer::builder().start().await, state: Arc::new(Mutex::new(state)) };
        let state = server.state.clone();
        let respond = move |request: &Request| state.lock().unwrap().respond(request);
        Mock::given(any()).respond_with(respond).mount(&server.http).await;
        server
    }

    fn target(&self) -> Target {
        Target::url(self.http.uri().parse().unwrap())
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Plays a user's scenarios, and interrupts the run once `is_time` holds.
    async fn run_until(&self, yaml: &str, is_time: impl Fn(&State) -> bool) -> Report {
        let folder = Folder::with(&[("test.yaml", yaml)]);
        let scenarios = own::Suite::load(&[folder.path("test.yaml")]).unwrap().scenarios;
        let scenarios: Vec<_> = scenarios.iter().collect();
        let timeouts = Timeouts { reply: Duration::from_secs(3), ..Timeouts::default() };
        let run =
            Run::new(Target { timeouts, ..self.target() }, Options { purpose: Purpose::Own, ..Options::default() });
        let interrupt = async {
            while !is_time(&self.state()) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            run.interrupt();
        };
        tokio::join!(run.play(&scenarios), interrupt);
        run.report()
    }
}

fn says(report: &Report, words: &str) -> bool {
    report.incomplete.iter().any(|reason| reason.contains(words))
}

#[tokio::test]
async fn the_built_in_suite_leaves_nothing_behind() {
    let server = Server::start(State::default()).await;
    mcp_proctor::check(server.target(), Options::default()).await;
    let state = server.state();
    assert!(state.sessions_issued > 10 && state.tasks_started > 0, "{state:?}");
    assert!(state.open_sessions.is_empty(), "{state:?}");
    assert!(state.subscriptions.is_empty() && state.running_tasks.is_empty(), "{state:?}");
    assert_eq!(state.log_level.as_deref(), Some("info"));
}

#[tokio::test]
async fn an_interrupted_check_ends_its_subscription() {
    let server = Server::start(State { hangs_on: "resources/read", ..State::default() }).await;
    let run = Run::new(server.target(), Options::default());
    let updates: Vec<_> = suite::server().iter().filter(|it| it.heading.name == "resources/updates").collect();
    let interrupt = async {
        while !server.state().is_hanging {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        assert_eq!(server.state().subscriptions.len(), 1);
        run.interrupt();
    };
    tokio::join!(run.play(&updates), interrupt);
    let state = server.state();
    assert!(state.subscriptions.is_empty() && state.open_sessions.is_empty(), "{state:?}");
}

#[tokio::test]
async fn a_session_that_is_somebody_elses_is_not_ended() {
    let server = Server::start(State { open_sessions: ["theirs".to_owned()].into(), ..State::default() }).await;
    let yaml =
        "name: borrows\nsteps: [{ request: ping, headers: { Mcp-Session-Id: theirs } }, { tool: done }, { wait: 1h }]";
    server.run_until(yaml, |state| !state.tools_called.is_empty()).await;
    assert_eq!(Vec::from_iter(&server.state().open_sessions), ["theirs"]);
}

#[tokio::test]
async fn an_interrupt_stops_the_steps_and_plays_the_cleanup() {
    let yaml = "name: first\nsetup: [{ tool: add }]\nsteps: [{ wait: 1h }, { tool: later }]\ncleanup: [{ tool: remove }]\n\
                ---\nname: second\nsteps: [{ tool: other }]";
    let server = Server::start(State::default()).await;
    let report = server.run_until(yaml, |state| !state.tools_called.is_empty()).await;
    assert_eq!(server.state().tools_called, ["add", "remove"]);
    assert!(server.state().open_sessions.is_empty());
    assert_eq!(report.verdict, Verdict::Incomplete);
    assert!(says(&report, "interrupted") && !says(&report, "cleanup"), "{:?}", report.incomplete);
}

#[tokio::test]
async fn a_cleanup_that_an_interrupt_cuts_short_is_reported() {
    let yaml = "name: first\ntimeout: 1h\nsteps: [{ tool: add }]\ncleanup: [{ tool: remove }]";
    let server = Server::start(State { hangs_on: "remove", ..State::default() }).await;
    let report = server.run_until(yaml, |state| state.is_hanging).await;
    assert!(says(&report, "the cleanup of `first` was skipped"), "{:?}", report.incomplete);
    assert!(server.state().open_sessions.is_empty());
}

#[tokio::test]
async fn an_interrupt_ends_detection_and_blames_nobody() {
    let server = Server::start(State { hangs_on: "initialize", ..State::default() }).await;
    let report = server.run_until("name: first\nsteps: [{ request: ping }]", |state| state.is_hanging).await;
    assert_eq!(report.incomplete, ["the run was interrupted"]);
    assert!(report.findings.is_empty(), "{:?}", report.findings);
}

#[cfg(unix)]
#[tokio::test]
async fn every_command_ends_its_session_on_ctrl_c() {
    for (words, hangs_on) in [
        (&["snapshot"][..], "tools/list"),
        (&["init"], "tools/list"),
        (&["bench", "--tool", "slow", "-c", "3", "--sessions", "per-worker"], "tools/call"),
    ] {
        let server = Server::start(State { hangs_on, ..State::default() }).await;
        let folder = Folder::with(&[]);
        let mut command = folder.command(words);
        command.arg(server.target().to_string()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn().unwrap();
        while !server.state().is_hanging {
            assert_eq!(child.try_wait().unwrap(), None, "{words:?} ended too soon");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Command::new("kill").args(["-INT", &child.id().unwrap().to_string()]).status().unwrap();
        assert_eq!(child.wait().await.unwrap().code(), Some(3), "{words:?}");
        assert_eq!(server.state().open_sessions, BTreeSet::new(), "{words:?}");
    }
}
