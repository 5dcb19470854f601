//! The HTTP proxy.

use std::io::{Read, Write};
use std::net::TcpStream;

use wiremock::matchers::{header, path, query_param};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{Desk, TOUR, passes};
use crate::support::{HttpMock, proctor};

/// The whole response to a POST of `{}`, which is empty if the connection broke.
fn post(proxy: &HttpMock, path: &str, headers: &str) -> String {
    let authority = proxy.url.split('/').nth(2).unwrap();
    let mut stream = TcpStream::connect(authority).unwrap();
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: {authority}\r\n") };
    let request = format!("POST {path} HTTP/1.1\r\n{host}{headers}Connection: close\r\nContent-Length: 2\r\n\r\n{{}}");
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    let _ = stream.read_to_string(&mut response);
    response
}

#[test]
fn the_old_transport_is_followed_from_its_stream_to_its_posts() {
    let desk = Desk::new();
    let server = HttpMock::start(&["--era", "legacy"]);
    let proxy = desk.proxy("t", &server.url.replace("/mcp", "/sse"), &[]);
    passes(&proctor(&["run", &desk.write("tour.yaml", TOUR), "--url", &proxy.url]));
    let report = desk.audits_clean("t");
    let servers = report["subjects"].as_array().unwrap().iter().filter(|subject| subject["role"] == "server");
    assert_eq!(servers.map(|subject| &subject["transport"]).collect::<Vec<_>>(), ["sse"]);
}

#[tokio::test]
async fn credentials_reach_the_server_and_not_the_file() {
    let desk = Desk::new();
    let server = MockServer::start().await;
    let reply = ResponseTemplate::new(200).set_body_string("secret-1 secret-2 secret-3 secret-4");
    let reply = reply.insert_header("Mcp-Session-Id", "secret-5").insert_header("Set-Cookie", "a=secret-6");
    let given = Mock::given(header("Authorization", "Bearer secret-1")).and(header("X-Own", "secret-2"));
    given.and(query_param("key", "secret-3")).respond_with(reply).mount(&server).await;
    Mock::given(path("/token"))
        .respond_with(ResponseTemplate::new(200).set_body_string("secret-7"))
        .mount(&server)
        .await;

    let proxy = desk.proxy("t", &format!("{}/mcp?key=secret-3", server.uri()), &["-H", "X-Own: secret-2"]);
    let response = post(&proxy, "/mcp", "Authorization: Bearer secret-1\r\nCookie: a=secret-4\r\n");
    assert!(["secret-4", "secret-5", "secret-6"].iter().all(|secret| response.contains(secret)), "{response}");
    assert!(post(&proxy, "/token", "").contains("secret-7"));
    let written = desk.read("t");
    assert!(written.contains("Bearer [redacted]") && !(written + &proxy.url).contains("secret"));

    for foreign in ["Host: rebound.invalid\r\n", "Origin: https://page.invalid\r\n"] {
        assert!(post(&proxy, "/mcp", foreign).starts_with("HTTP/1.1 403"));
    }
    assert_eq!(server.received_requests().await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_redirect_within_the_server_leads_back_to_the_proxy() {
    let desk = Desk::new();
    let server = MockServer::start().await;
    let redirect = ResponseTemplate::new(307).insert_header("Location", format!("{}/mcp/", server.uri()));
    Mock::given(path("/mcp")).respond_with(redirect).mount(&server).await;
    let proxy = desk.proxy("t", &format!("{}/mcp", server.uri()), &[]);
    assert!(post(&proxy, "/mcp", "").contains(&format!("location: {}/\r\n", proxy.url)));
}

#[test]
fn a_server_that_is_gone_breaks_the_connection_and_is_recorded() {
    let desk = Desk::new();
    let server = HttpMock::start(&[]);
    let proxy = desk.proxy("t", &server.url, &[]);
    drop(server);
    assert_eq!(post(&proxy, "/mcp", ""), "");
    assert!(desk.read("t").contains(r#""broken":"cannot connect"#));
    assert!(desk.read("t").contains(r#""cause":"cannot-connect""#));
}
