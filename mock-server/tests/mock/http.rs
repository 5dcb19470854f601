//! The reference server over Streamable HTTP and HTTP+SSE.

use std::time::Duration;

use mcp_proctor_mock::{Config, Journal, Replies};
use mcp_proctor_scenarios::{Event, Wire};
use serde_json::json;

use crate::clients::*;

#[tokio::test]
async fn heads_are_checked() {
    let client = HttpClient::new(Config::default()).await;
    for (line, header, status) in [
        ("POST /mcp", ("origin", "http://localhost:5173"), 200),
        ("POST /mcp", ("origin", "http://localhost.example.invalid"), 403),
        ("POST /mcp", ("host", "example.invalid"), 403),
        ("POST /mcp", ("mcp-name", "Echo"), 400),
        ("POST /mcp", ("content-type", "text/plain"), 415),
        ("POST /mcp", ("accept", "text/html"), 406),
        ("POST /other", ("x", "y"), 404),
        ("PUT /mcp", ("x", "y"), 405),
    ] {
        let reply = client.send(line, &[header], Some(modern(call("echo", json!({"text": "hi"}))))).await.unwrap();
        assert_eq!(reply.status, status, "{line} {header:?}");
    }
    assert_eq!(client.post(modern(request("ping", json!({})))).await.status, 404);
    assert_eq!(
        client.post(modern(call("route", json!({"region": "eu"})))).await.response().await["error"]["code"],
        -32020
    );
}

#[tokio::test]
async fn a_session_is_needed_until_it_ends() {
    let mut client = HttpClient::legacy(Config::default(), LEGACY).await;
    let mut stream = client.without_body("GET /mcp", &[]).await;
    assert_eq!(client.without_body("DELETE /mcp", &[]).await.status, 200);
    assert_eq!(stream.next().await, None);
    assert_eq!(client.post(request("ping", json!({}))).await.status, 404);
    client.session = None;
    assert_eq!(client.post(request("ping", json!({}))).await.status, 400);
}

#[tokio::test]
async fn an_idle_session_expires() {
    let mut client = HttpClient::new(Config { session_timeout: Duration::from_millis(1), ..Config::default() }).await;
    client.session = Some(client.post(initialize(LEGACY)).await.headers["mcp-session-id"].to_str().unwrap().to_owned());
    tokio::time::sleep(Duration::from_millis(5)).await;
    assert_eq!(client.post(request("ping", json!({}))).await.status, 404);
}

#[tokio::test]
async fn a_stateless_server_has_no_session_and_no_stream() {
    let client = HttpClient::legacy(Config { sessions: false, ..Config::default() }, LEGACY).await;
    assert_eq!(client.session, None);
    assert_eq!(result_text(&client.post(call("echo", json!({"text": "hi"}))).await.response().await), "hi");
    assert_eq!(client.without_body("GET /mcp", &[]).await.status, 405);
}

#[tokio::test]
async fn the_mode_decides_the_form_of_a_reply() {
    for (replies, plain_is_stream, counted) in
        [(Replies::Auto, false, 4), (Replies::Json, false, 1), (Replies::Sse, true, 4)]
    {
        let client = HttpClient::new(Config { replies, ..Config::default() }).await;
        assert_eq!(client.post(modern(call("media", json!({})))).await.is_stream(), plain_is_stream);
        assert_eq!(client.post(modern(call("count", json!({})))).await.messages().await.len(), counted);
    }
}

#[tokio::test]
async fn a_closed_stream_is_resumed() {
    let client = HttpClient::legacy(Config::default(), LEGACY).await;
    let mut first = client.post(call("test_reconnection", json!({}))).await;
    let id = first.event_id().await;
    assert_eq!(first.next().await, None);
    for _ in 0..2 {
        assert_eq!(
            result_text(&client.without_body("GET /mcp", &[("last-event-id", &id)]).await.response().await),
            "Done."
        );
    }
}

#[tokio::test]
async fn a_change_is_told_on_one_stream_and_pings_keep_it_alive() {
    let client = HttpClient::legacy(Config::default(), LEGACY).await;
    let mut old = client.without_body("GET /mcp", &[]).await;
    let mut new = client.without_body("GET /mcp", &[]).await;
    client.post(call("test_trigger_tool_change", json!({}))).await;
    client.without_body("DELETE /mcp", &[]).await;
    assert_eq!(new.next().await.unwrap()["method"], "notifications/tools/list_changed");
    assert_eq!(old.next().await, None);

    let client =
        HttpClient::legacy(Config { keep_alive: Some(Duration::from_millis(1)), ..Config::default() }, LEGACY).await;
    assert_eq!(client.without_body("GET /mcp", &[]).await.next().await.unwrap()["method"], "ping");
}

#[tokio::test]
async fn the_old_transport_answers_on_its_stream() {
    let client = HttpClient::new(Config::default()).await;
    let mut stream = client.without_body("GET /sse", &[]).await;
    let post = format!("POST {}", String::from_utf8_lossy(stream.event().await.unwrap().bytes()));
    for (message, member) in [(initialize("2024-11-05"), "result"), (request("no/such", json!({})), "error")] {
        assert_eq!(client.send(&post, &[], Some(message)).await.unwrap().status, 202);
        assert!(stream.next().await.unwrap()[member].is_object());
    }
}

#[tokio::test]
async fn the_observer_sees_both_sides_in_order() {
    let journal = Journal::default();
    let sent = modern(call("wait", json!({"ms": 0})));
    let client = HttpClient::new(Config { observer: Some(journal.observer()), ..Config::default() }).await;
    client.post(sent.clone()).await.messages().await;
    assert_eq!(journal.received(), [sent]);
    let describe = |(_, event): &(_, Event)| match event.wire {
        Wire::HttpRequest(_) | Wire::HttpResponse(_) => format!("{} head", event.sender),
        Wire::Frame(_) => format!("{} frame", event.sender),
        _ => format!("{} end", event.sender),
    };
    let expected = "client head, client frame, server head, server frame, server frame, server frame, server end";
    assert_eq!(journal.events().iter().map(describe).collect::<Vec<_>>().join(", "), expected);
}
