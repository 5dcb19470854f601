//! `record`, with our own runner as the client and the mock as the server.

#[cfg(unix)]
mod files;
#[cfg(unix)]
mod masking;
mod proxy;
mod replay;
#[cfg(unix)]
mod wrapper;

use std::fs;

use crate::support::{BINARY, Finished, HttpMock, proctor};

/// A conversation with pages, progress, requests for input, structured output and an error.
pub const TOUR: &str = r#"
name: tour
answers:
  - { on: elicitation/create, reply: { action: accept, content: { name: Ada } } }
steps:
  - list: tools
  - { tool: echo, arguments: { text: "$${a} b" }, result: { content: [{ text: "$${a} b" }] } }
  - { tool: add, arguments: { a: 1, b: 2 } }
  - tool: count
    params: { _meta: { progressToken: p } }
    notifications: { $contains: { method: notifications/progress } }
  - { tool: ask_user, asked: [{ method: elicitation/create }], result: { content: [{ text: { $contains: Ada } }] } }
  - { tool: fail, result: { isError: true } }
  - { request: prompts/get, params: { name: greet, arguments: { name: Bo } } }
  - { request: resources/read, params: { uri: "mock://readme" } }
  - { request: resources/read, params: { uri: "mock://none" }, error: {} }
"#;

/// A folder for one test's files.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn write(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs the `client` command against a mock with `flags`, through the wrapper.
    pub fn over_stdio(&self, name: &str, client: &[&str], flags: &[&str]) {
        let wrapper = ["--", BINARY, "record", "-o", &self.path(name), "--", BINARY, "mock"];
        passes(&proctor(&[client, &wrapper, flags].concat()));
    }

    /// The same, through the proxy, which is then killed.
    pub fn over_http(&self, name: &str, client: &[&str], flags: &[&str]) {
        let server = HttpMock::start(flags);
        passes(&proctor(&[client, &["--url", &self.proxy(name, &server.url, &[]).url]].concat()));
    }

    pub fn proxy(&self, name: &str, url: &str, flags: &[&str]) -> HttpMock {
        HttpMock::of_command(&[&["record", "-o", &self.path(name), url], flags].concat())
    }

    /// The JSON report, which must have no error or warning.
    pub fn audits_clean(&self, name: &str) -> serde_json::Value {
        let audit = proctor(&["audit", &self.path(name), "--json", "--strict"]);
        assert_eq!(audit.status, 0, "{:#}\n{}", audit.json()["findings"], audit.json()["incomplete"]);
        audit.json()
    }
}

pub fn passes(finished: &Finished) {
    assert_eq!(finished.status, 0, "{}{}", finished.stdout, finished.stderr);
}

#[test]
fn both_sides_of_both_eras_are_recorded_and_judged() {
    let desk = Desk::new();
    let tour = desk.write("tour.yaml", TOUR);
    desk.over_stdio("stdio", &["run", &tour], &[]);
    desk.over_http("http", &["run", &tour], &[]);
    desk.over_http("streams", &["run", &tour], &["--replies", "sse"]);
    for name in ["stdio", "http", "streams"] {
        let subjects = &desk.audits_clean(name)["subjects"];
        assert_eq!([&subjects[0]["role"], &subjects[1]["role"]], ["client", "server"]);
        assert_eq!(subjects[1]["revisions"], serde_json::json!(["2025-11-25", "2026-07-28"]));
    }
}

#[test]
fn a_fault_that_passed_through_is_found_afterwards() {
    let desk = Desk::new();
    let tour = desk.write("tour.yaml", TOUR);
    let file = desk.path("t");
    let run = [
        "run",
        &tour,
        "--json",
        "--",
        BINARY,
        "record",
        "-o",
        &file,
        "--",
        BINARY,
        "mock",
        "--fault",
        "banner-on-stdout",
    ];
    for finished in [proctor(&run), proctor(&["audit", &file, "--json"])] {
        assert_eq!(finished.findings("error"), ["stdio.only-messages-on-stdout"]);
    }
}
