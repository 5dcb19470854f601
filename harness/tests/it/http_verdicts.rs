//! Requirements on HTTP whose status depends on how the server is run, or on what stands in front of it.

use crate::instances::{free_address, status};
use crate::support::{BINARY, Finished, HttpMock, proctor};

#[test]
fn the_socket_of_a_launched_server_is_found() {
    let address = free_address();
    let url = format!("http://{address}/mcp");
    let run = proctor(&[
        "check",
        "--json",
        "--only",
        "http/listening-address",
        "--url",
        &url,
        "--",
        BINARY,
        "mock",
        "--http",
        &address,
    ]);
    assert_eq!(status(&run, "http.binds-to-loopback"), "passed");
}

/// Checks the headers of a modern mock that plays `script`.
fn check_headers(script: &str) -> Finished {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let mock = HttpMock::start(&["--era", "modern", "--replies", "sse", "--script", file.path().to_str().unwrap()]);
    proctor(&["check", "--json", "--only", "http/header-mismatch", &mock.url])
}

#[test]
fn a_header_that_a_proxy_may_have_removed_is_not_judged() {
    let run = check_headers(
        "steps: [{ on: any, sending: head, edit_headers: { Server: nginx, X-Accel-Buffering: { $absent: true } } }]",
    );
    assert_eq!(status(&run, "http.no-proxy-buffering"), "not-observed");
}

#[test]
fn headers_do_not_pass_while_those_of_arguments_cannot_be_tried() {
    let run = check_headers(
        "tools: [{ name: erase, reply: Erased., inputSchema: { type: object, properties: { at: { type: string, x-mcp-header: At } } } }]",
    );
    assert_eq!(
        [status(&run, "http.header-mismatch"), status(&run, "http.header-refusal-code")],
        ["not-observed", "passed"]
    );
}
