//! Minimal clients for these tests: one for a byte stream, and one for HTTP.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Request};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use mcp_proctor_mock::{Config, Listening, Mock};
use mcp_proctor_scenarios::wire::sse::SseDecoder;
use mcp_proctor_scenarios::wire::{Framing, headers, meta};
use mcp_proctor_scenarios::{Frame, Message};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::net::TcpStream;

pub const LEGACY: &str = "2025-11-25";

/// Turns a hang into a failure.
pub async fn within_timeout<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), future).await.expect("the mock went silent")
}

pub fn scripted(yaml: &str) -> Config {
    Config::default().with_yaml(yaml).unwrap_or_else(|error| panic!("{error}"))
}

pub fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub fn call(name: &str, arguments: Value) -> Value {
    request("tools/call", json!({"name": name, "arguments": arguments, "_meta": {"progressToken": "p"}}))
}

fn capabilities() -> Value {
    json!({"elicitation": {}, "sampling": {}, "roots": {}})
}

pub fn modern(mut request: Value) -> Value {
    request["params"]["_meta"][meta::PROTOCOL_VERSION] = "2026-07-28".into();
    request["params"]["_meta"][meta::CLIENT_CAPABILITIES] = capabilities();
    request
}

pub fn initialize(revision: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    request("initialize", json!({"protocolVersion": revision, "capabilities": capabilities(), "clientInfo": client}))
}

pub fn result_text(response: &Value) -> &str {
    response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {response}"))
}

pub struct LineClient(pub BufReader<DuplexStream>);

impl LineClient {
    pub fn new(config: Config) -> LineClient {
        LineClient(BufReader::new(Mock::new(config).connect()))
    }

    pub async fn legacy(config: Config, revision: &str) -> LineClient {
        let mut lines = LineClient::new(config);
        assert_eq!(lines.ask(initialize(revision)).await["result"]["protocolVersion"], revision);
        lines.send(notification("notifications/initialized", json!({}))).await;
        lines
    }

    pub async fn send(&mut self, line: impl std::fmt::Display) {
        self.0.write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    /// The next line with its ending, or nothing at the end of the stream.
    pub async fn line(&mut self) -> String {
        let mut line = String::new();
        within_timeout(self.0.read_line(&mut line)).await.unwrap();
        line
    }

    pub async fn next(&mut self) -> Value {
        serde_json::from_str(&self.line().await).unwrap()
    }

    pub async fn ask(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line).await;
        self.next().await
    }
}

pub struct HttpClient {
    pub server: Listening,
    pub session: Option<String>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Incoming,
    events: SseDecoder,
}

impl HttpClient {
    pub async fn new(config: Config) -> HttpClient {
        HttpClient { server: Mock::new(config).listen(([127, 0, 0, 1], 0).into()).await.unwrap(), session: None }
    }

    pub async fn legacy(config: Config, revision: &str) -> HttpClient {
        let mut client = HttpClient::new(config).await;
        client.open_session(revision).await;
        client
    }

    pub async fn open_session(&mut self, revision: &str) {
        self.session = None;
        let reply = self.post(initialize(revision)).await;
        self.session = headers::text(&reply.headers, headers::SESSION_ID).map(str::to_owned);
        assert_eq!(self.post(notification("notifications/initialized", json!({}))).await.status, 202);
    }

    pub async fn post(&self, message: Value) -> Reply {
        self.send("POST /mcp", &[], Some(message)).await.unwrap()
    }

    pub async fn without_body(&self, line: &str, extra: &[(&'static str, &str)]) -> Reply {
        self.send(line, extra, None).await.unwrap()
    }

    /// Sends a request on a connection of its own. `line` is the method and the path.
    pub async fn send(&self, line: &str, extra: &[(&'static str, &str)], body: Option<Value>) -> hyper::Result<Reply> {
        let (method, path) = line.split_once(' ').unwrap();
        let bytes = Bytes::from(body.as_ref().map(Value::to_string).unwrap_or_default());
        let mut request = Request::builder().method(method).uri(path).body(Full::new(bytes)).unwrap();
        let sent = request.headers_mut();
        let accept = "application/json, text/event-stream";
        let usual = [("host", "localhost"), ("accept", accept), ("content-type", headers::JSON)];
        let session = self.session.as_deref().map(|id| ("mcp-session-id", id));
        for message in body.iter().map(Message).filter(|message| message.meta(meta::PROTOCOL_VERSION).is_some()) {
            sent.extend(headers::mirrors(message, &[]).map(|one| (one.header.clone(), one.header_value().unwrap())));
        }
        for (name, value) in usual.into_iter().chain(session).chain(extra.iter().copied()) {
            sent.insert(name, value.parse().unwrap());
        }
        let stream = TokioIo::new(TcpStream::connect(self.server.address()).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
        tokio::spawn(connection);
        let (head, body) = within_timeout(sender.send_request(request)).await?.into_parts();
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body, events: SseDecoder::default() })
    }
}

impl Reply {
    pub fn is_stream(&self) -> bool {
        headers::has_content_type(&self.headers, headers::EVENT_STREAM)
    }

    pub async fn bytes(self) -> Bytes {
        within_timeout(self.body.collect()).await.unwrap().to_bytes()
    }

    pub async fn event(&mut self) -> Option<Frame> {
        loop {
            if let Some(frame) = self.events.next_frame().unwrap() {
                return Some(frame);
            }
            self.events.push(&within_timeout(self.body.frame()).await?.unwrap().into_data().unwrap());
        }
    }

    pub async fn event_id(&mut self) -> String {
        let Framing::Sse(fields) = self.event().await.unwrap().framing().clone() else { panic!("not an event") };
        fields.id.unwrap()
    }

    /// The next message of a stream.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            if let Ok(message) = self.event().await?.json() {
                return Some(message.clone());
            }
        }
    }

    /// Every message, in either form.
    pub async fn messages(mut self) -> Vec<Value> {
        if !self.is_stream() {
            return vec![serde_json::from_slice(&self.bytes().await).unwrap()];
        }
        let mut messages = Vec::new();
        while let Some(message) = self.next().await {
            messages.push(message);
        }
        messages
    }

    pub async fn response(self) -> Value {
        self.messages().await.pop().unwrap()
    }
}
