//! The correct client's transports. All that passes is a JSON object, so that a fault can match and edit it.

use std::error::Error;
use std::time::Duration;

use mcp_proctor::client::Errand;
use mcp_proctor::scenarios::language::{Template, Variables};
use mcp_proctor::scenarios::wire::lines::LineDecoder;
use mcp_proctor::scenarios::wire::sse::SseDecoder;
use mcp_proctor::scenarios::wire::{Frame, Framing, headers, meta};
use mcp_proctor::scenarios::{Message, json};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, WriteHalf};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;
use tokio::time::sleep;
use url::{Position, Url};

use super::fault::FaultStep;

pub type ClientResult<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

pub struct Link {
    errand: Errand,
    pub url: Option<Url>,
    /// What every request has in `_meta`, in the modern era.
    pub meta: Option<Value>,
    /// What every HTTP request has besides its own headers.
    pub headers: Value,
    steps: Vec<(&'static FaultStep, usize)>,
    writer: Option<WriteHalf<DuplexStream>>,
    inbox: (UnboundedSender<Value>, UnboundedReceiver<Value>),
    readers: JoinSet<()>,
    streams: u64,
    delayed: Vec<(Duration, Value)>,
}

impl Link {
    pub fn new(errand: Errand, steps: &'static [FaultStep]) -> ClientResult<Link> {
        let mut link = Link {
            url: errand.url().map(Url::parse).transpose()?,
            errand,
            meta: None,
            headers: json!({}),
            steps: steps.iter().map(|step| (step, 0)).collect(),
            writer: None,
            inbox: unbounded_channel(),
            readers: JoinSet::new(),
            streams: 0,
            delayed: Vec::new(),
        };
        link.launch();
        Ok(link)
    }

    /// Opens a new byte stream, if that is the transport.
    pub fn launch(&mut self) {
        if let Some((reader, writer)) = self.errand.connect().map(tokio::io::split) {
            self.writer = Some(writer);
            self.read(reader, Decoder::Lines(LineDecoder::default()));
        }
    }

    /// The item that carries `message`, with all that its era and transport add.
    pub fn wrap(&self, mut message: Value, schema: &Value) -> Value {
        message["jsonrpc"] = "2.0".into();
        let mut all = self.headers.clone();
        (all["accept"], all["content-type"]) = ("application/json, text/event-stream".into(), headers::JSON.into());
        if let Some(meta) = self.meta.as_ref().filter(|_| message.get("id").and(message.get("method")).is_some()) {
            for (key, value) in meta.as_object().into_iter().flatten() {
                message["params"]["_meta"][key] = value.clone();
            }
            for mirror in headers::mirrors(Message(&message), &headers::header_params(schema)) {
                if let Some(value) = mirror.header_value() {
                    all[mirror.header.as_str()] = String::from_utf8_lossy(value.as_bytes()).into();
                }
            }
        }
        json!({"http": "POST", "headers": all, "method": message["method"], "message": message})
    }

    pub fn bodiless(&self, method: &str) -> Value {
        let mut item = json!({"http": method, "headers": self.headers});
        item["headers"]["accept"] = headers::EVENT_STREAM.into();
        item
    }

    /// Gives the number of the stream on which a reply may come.
    pub async fn send(&mut self, mut item: Value) -> ClientResult<u64> {
        let (steps, variables) = self.apply_fault(true, &mut item).await?;
        for step in &steps {
            self.send_more(step, &step.before, &variables).await?;
            if let Some(message) = &step.abandon {
                let item = self.wrap(render(message, &variables)?, &Value::Null);
                let _connection = self.request(&item).await?;
                sleep(Duration::from_millis(100)).await;
            }
        }
        match steps.iter().find_map(|step| step.delay) {
            Some(delay) => self.delayed.push((delay, item)),
            None if steps.iter().any(|step| step.drop) => {}
            None => self.transmit(&item).await?,
        }
        let stream = self.streams;
        for step in &steps {
            self.send_more(step, &step.after, &variables).await?;
        }
        Ok(stream)
    }

    pub async fn receive(&mut self) -> ClientResult<Value> {
        loop {
            let mut item = self.inbox.1.recv().await.ok_or("the inbox closed")?;
            let (steps, variables) = self.apply_fault(false, &mut item).await?;
            for step in &steps {
                self.send_more(step, &step.after, &variables).await?;
            }
            if !steps.iter().any(|step| step.drop) {
                return Ok(item);
            }
        }
    }

    pub async fn close(&mut self) -> ClientResult {
        for (delay, item) in std::mem::take(&mut self.delayed) {
            sleep(delay).await;
            self.transmit(&item).await?;
        }
        if let Some(writer) = &mut self.writer {
            writer.shutdown().await?;
        }
        Ok(())
    }

    /// Edits an item as the fault says. Gives the steps that matched, and the item as it was.
    async fn apply_fault(
        &mut self,
        is_outgoing: bool,
        item: &mut Value,
    ) -> ClientResult<(Vec<&'static FaultStep>, Variables)> {
        let (mut variables, mut matched) = (Variables::default(), Vec::new());
        item.as_object().into_iter().flatten().for_each(|(name, value)| variables.set(name, value.clone()));
        for (step, count) in self.steps.iter_mut().filter(|(step, _)| step.is_outgoing == is_outgoing) {
            if step.pattern.matches(Some(item), &variables) {
                *count += 1;
                matched.extend(step.nth.is_none_or(|nth| nth == *count).then_some(*step));
            }
        }
        for step in &matched {
            if step.fail {
                return Err("the seeded fault gives up".into());
            }
            if let Some(path) = &step.fetch {
                self.transmit(&json!({"http": "GET", "path": path})).await?;
            }
            step.edit.iter().try_for_each(|edit| edit.overlay(item, &variables)).map_err(|error| error.to_string())?;
        }
        Ok((matched, variables))
    }

    async fn send_more(&mut self, step: &FaultStep, messages: &[Template], variables: &Variables) -> ClientResult {
        let mut variables = variables.clone();
        for (count, message) in messages.iter().cycle().take(step.times * messages.len()).enumerate() {
            variables.set("round", (count / messages.len() + 1).into());
            if !step.pause.is_zero() {
                sleep(step.pause).await;
            }
            let item = match render(message, &variables)? {
                message @ Value::Object(_) => self.wrap(message, &Value::Null),
                raw => json!({"raw": raw}),
            };
            self.transmit(&item).await?;
        }
        Ok(())
    }

    async fn transmit(&mut self, item: &Value) -> ClientResult {
        if let Some(writer) = &mut self.writer {
            // A server that has gone is noticed by reading.
            let _ = writer.write_all(&[body(item), b"\n".to_vec()].concat()).await;
            return Ok(());
        }
        let (mut reader, mut head) = (BufReader::new(self.request(item).await?), String::new());
        while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).await? > 0 {}
        let field = |name: &str| {
            let mut fields = head.lines().filter_map(|line| line.split_once(": "));
            fields.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        };
        let status: u16 = head.split(' ').nth(1).ok_or("no HTTP response")?.parse()?;
        let session = field(headers::SESSION_ID.as_str());
        self.inbox.0.send(json!({"stream": self.streams + 1, "status": status, "head": head, "session": session}))?;
        let is_stream = field("content-type").is_some_and(|media_type| media_type.starts_with(headers::EVENT_STREAM));
        self.read(reader, if is_stream { Decoder::Events(Box::default()) } else { Decoder::Body(Vec::new()) });
        Ok(())
    }

    /// HTTP/1.0 has no chunks, so a body is simply the rest of its connection.
    async fn request(&self, item: &Value) -> ClientResult<TcpStream> {
        let (url, body) = (self.url.as_ref().ok_or("no URL")?, body(item));
        let (host, path) = (url.authority(), item["path"].as_str().unwrap_or(&url[Position::BeforePath..]));
        let mut head = format!(
            "{} {path} HTTP/1.0\r\nhost: {host}\r\ncontent-length: {}\r\n",
            json::text(&item["http"]),
            body.len()
        );
        for (name, value) in item["headers"].as_object().into_iter().flatten() {
            head += &format!("{name}: {}\r\n", json::text(value));
        }
        let mut connection = TcpStream::connect(host).await?;
        connection.write_all(&[head.as_bytes(), b"\r\n", &body].concat()).await?;
        Ok(connection)
    }

    fn read(&mut self, mut reader: impl AsyncRead + Send + Unpin + 'static, mut decoder: Decoder) {
        self.streams += 1;
        let (inbox, stream) = (self.inbox.0.clone(), self.streams);
        self.readers.spawn(async move {
            let mut bytes = vec![0; 1 << 16];
            loop {
                let count = reader.read(&mut bytes).await.unwrap_or(0);
                let _ = inbox.send(json!({"text": String::from_utf8_lossy(&bytes[..count])}));
                for frame in decoder.push(&bytes[..count]) {
                    let mut item = if let Framing::Sse(fields) = frame.framing() { json!(fields) } else { json!({}) };
                    (item["stream"], item["data"]) = (stream.into(), String::from_utf8_lossy(frame.bytes()).into());
                    item["message"] = frame.json().cloned().unwrap_or_default();
                    let _ = inbox.send(item);
                }
                if count == 0 {
                    return drop(inbox.send(json!({"stream": stream, "end": true})));
                }
            }
        });
    }

    pub fn speak_modern(&mut self, revision: &str, capabilities: &Value, identity: &Value) {
        self.meta = Some(json!({
            meta::PROTOCOL_VERSION: revision, meta::CLIENT_CAPABILITIES: capabilities, meta::CLIENT_INFO: identity,
        }));
    }
}

fn render(template: &Template, variables: &Variables) -> ClientResult<Value> {
    Ok(template.render(variables).map_err(|error| error.to_string())?)
}

/// `raw` is text, or a list of texts and single bytes.
fn body(item: &Value) -> Vec<u8> {
    let bytes = |part: &Value| part.as_u64().map_or_else(|| json::text(part).into_bytes(), |byte| vec![byte as u8]);
    match (item.get("raw"), item.get("message")) {
        (Some(Value::Array(parts)), _) => parts.iter().flat_map(bytes).collect(),
        (Some(whole), _) | (None, Some(whole)) => bytes(whole),
        (None, None) => Vec::new(),
    }
}

enum Decoder {
    Lines(LineDecoder),
    Events(Box<SseDecoder>),
    Body(Vec<u8>),
}

impl Decoder {
    /// No bytes means the end.
    fn push(&mut self, bytes: &[u8]) -> Vec<Frame> {
        match self {
            Decoder::Lines(lines) => {
                lines.buffer().extend_from_slice(bytes);
                std::iter::from_fn(|| lines.next_frame().ok()?).collect()
            }
            Decoder::Events(events) => {
                events.push(bytes);
                std::iter::from_fn(|| events.next_frame().ok()?).collect()
            }
            Decoder::Body(body) if bytes.is_empty() => vec![Frame::new(std::mem::take(body), Framing::Body)],
            Decoder::Body(body) => {
                body.extend_from_slice(bytes);
                Vec::new()
            }
        }
    }
}
