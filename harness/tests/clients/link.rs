//! The reference client's transports. Everything that is sent or received is described by a JSON object, called an item,
//! so that a fault can match and edit it. `scenarios/data/faults/client/README.md` lists an item's members.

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
    pub errand: Errand,
    pub url: Option<Url>,
    /// What every request has in `_meta`, in the modern era.
    pub meta: Option<Value>,
    /// What every HTTP request has besides its own headers.
    pub headers: Value,
    steps: Vec<StepState>,
    /// Our end of the byte stream, if that is the transport.
    writer: Option<WriteHalf<DuplexStream>>,
    /// The readers put what they receive here.
    inbox_sender: UnboundedSender<Value>,
    inbox: UnboundedReceiver<Value>,
    readers: JoinSet<()>,
    /// How many byte streams and HTTP responses have been opened, which is the number of the latest.
    streams: u64,
    /// The items that a fault holds back until the work is done.
    delayed: Vec<(Duration, Value)>,
    /// Whether a fault keeps the client from ever leaving.
    hangs: bool,
}

struct StepState {
    step: &'static FaultStep,
    /// Whether its `given` has come.
    is_awake: bool,
    matches: usize,
}

impl Link {
    pub fn new(errand: Errand, steps: &'static [FaultStep]) -> ClientResult<Link> {
        let (inbox_sender, inbox) = unbounded_channel();
        let mut link = Link {
            url: errand.url().map(Url::parse).transpose()?,
            errand,
            meta: None,
            headers: json!({}),
            steps: steps.iter().map(|step| StepState { step, is_awake: step.given.is_none(), matches: 0 }).collect(),
            writer: None,
            inbox_sender,
            inbox,
            readers: JoinSet::new(),
            streams: 0,
            delayed: Vec::new(),
            hangs: false,
        };
        link.open_stream();
        Ok(link)
    }

    /// Opens a new byte stream, if that is the transport.
    pub fn open_stream(&mut self) {
        if let Some((reader, writer)) = self.errand.connect().map(tokio::io::split) {
            self.writer = Some(writer);
            self.read(reader, Decoder::Lines(LineDecoder::default()));
        }
    }

    /// Makes the item for a message, with the metadata and headers that it needs. `schema` is that of a called tool.
    pub fn wrap(&self, mut message: Value, schema: &Value) -> Value {
        message["jsonrpc"] = "2.0".into();
        let mut all = self.headers.clone();
        all["accept"] = "application/json, text/event-stream".into();
        all["content-type"] = headers::JSON.into();
        let is_request = message.get("id").is_some() && message.get("method").is_some();
        if is_request && let Some(meta) = &self.meta {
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

    /// The item for an HTTP request with no body.
    pub fn bodiless(&self, method: &str) -> Value {
        let mut item = json!({"http": method, "headers": self.headers});
        item["headers"]["accept"] = headers::EVENT_STREAM.into();
        item
    }

    /// Sends an item, as the fault has changed it. Returns the number of the stream on which a reply may come.
    pub async fn send(&mut self, mut item: Value) -> ClientResult<u64> {
        let (steps, variables) = self.apply_fault(true, &mut item).await?;
        for step in &steps {
            self.send_more(step, &step.before, &variables).await?;
            if let Some(message) = &step.abandon {
                let item = self.wrap(render(message, &variables)?, &Value::Null);
                let _connection = request(self.url.as_ref().ok_or("no URL")?, &item).await?;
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

    /// Returns the next item that the fault does not drop.
    pub async fn receive(&mut self) -> ClientResult<Value> {
        loop {
            let mut item = self.inbox.recv().await.ok_or("the inbox closed")?;
            let (steps, variables) = self.apply_fault(false, &mut item).await?;
            for step in &steps {
                self.send_more(step, &step.after, &variables).await?;
            }
            if !steps.iter().any(|step| step.drop) {
                return Ok(item);
            }
        }
    }

    pub fn close_streams(&mut self) {
        self.readers.abort_all();
    }

    pub async fn close(&mut self) -> ClientResult {
        if self.hangs {
            std::future::pending::<()>().await;
        }
        for (delay, item) in std::mem::take(&mut self.delayed) {
            sleep(delay).await;
            self.transmit(&item).await?;
        }
        if let Some(writer) = &mut self.writer {
            writer.shutdown().await?;
        }
        Ok(())
    }

    /// Edits an item as the fault says. Returns the steps that matched, and the members of the unedited item as variables.
    async fn apply_fault(
        &mut self,
        is_outgoing: bool,
        item: &mut Value,
    ) -> ClientResult<(Vec<&'static FaultStep>, Variables)> {
        let mut variables = Variables::default();
        for (name, value) in item.as_object().into_iter().flatten() {
            variables.set(name, value.clone());
        }
        let mut matched = Vec::new();
        for StepState { step, is_awake, matches } in &mut self.steps {
            *is_awake |= step.given.as_ref().is_some_and(|given| given.matches(Some(item), &variables));
            if *is_awake && step.is_outgoing == is_outgoing && step.pattern.matches(Some(item), &variables) {
                *matches += 1;
                if step.nth.is_none_or(|nth| nth == *matches) {
                    matched.push(*step);
                }
            }
        }
        for step in &matched {
            if step.fail {
                return Err("the seeded fault gives up".into());
            }
            self.hangs |= step.hang;
            if let Some(line) = &step.print {
                self.errand.print(render(line, &variables)?);
            }
            if let Some(url) = &step.fetch {
                let url = Url::parse(&json::text(&render(url, &variables)?))?;
                request(&url, &json!({"http": "GET"})).await?.read_to_end(&mut Vec::new()).await?;
            }
            if let Some(edit) = &step.edit {
                edit.overlay(item, &variables).map_err(|error| error.to_string())?;
            }
        }
        Ok((matched, variables))
    }

    /// Sends a step's `before` or `after` messages.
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

    /// Sends an item as it is. Over HTTP, this also reads the head of the response and starts a reader for its body.
    async fn transmit(&mut self, item: &Value) -> ClientResult {
        if let Some(writer) = &mut self.writer {
            // A server that has gone is noticed by reading.
            let _ = writer.write_all(&[body(item), b"\n".to_vec()].concat()).await;
            return Ok(());
        }
        let mut reader = BufReader::new(request(self.url.as_ref().ok_or("no URL")?, item).await?);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).await? > 0 {}
        let field = |name: &str| {
            let mut fields = head.lines().filter_map(|line| line.split_once(": "));
            fields.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        };
        let status: u16 = head.split(' ').nth(1).ok_or("no HTTP response")?.parse()?;
        let session = field(headers::SESSION_ID.as_str());
        self.inbox_sender
            .send(json!({"stream": self.streams + 1, "status": status, "head": head, "session": session}))?;
        let is_stream = field("content-type").is_some_and(|media_type| media_type.starts_with(headers::EVENT_STREAM));
        self.read(reader, if is_stream { Decoder::Events(Box::default()) } else { Decoder::Body(Vec::new()) });
        Ok(())
    }

    /// Starts a task that turns what `reader` gives into items.
    fn read(&mut self, mut reader: impl AsyncRead + Send + Unpin + 'static, mut decoder: Decoder) {
        self.streams += 1;
        let stream = self.streams;
        let inbox = self.inbox_sender.clone();
        self.readers.spawn(async move {
            let mut bytes = vec![0; 1 << 16];
            loop {
                let count = reader.read(&mut bytes).await.unwrap_or(0);
                let _ = inbox.send(json!({"text": String::from_utf8_lossy(&bytes[..count])}));
                for frame in decoder.push(&bytes[..count]) {
                    let mut item = if let Framing::Sse(fields) = frame.framing() { json!(fields) } else { json!({}) };
                    item["stream"] = stream.into();
                    item["data"] = String::from_utf8_lossy(frame.bytes()).into();
                    item["message"] = frame.json().cloned().unwrap_or_default();
                    let _ = inbox.send(item);
                }
                if count == 0 {
                    let _ = inbox.send(json!({"stream": stream, "end": true}));
                    return;
                }
            }
        });
    }

    /// Adds the metadata of the modern era to every later request.
    pub fn speak_modern(&mut self, revision: &str, capabilities: &Value, identity: &Value) {
        self.meta = Some(json!({
            meta::PROTOCOL_VERSION: revision, meta::CLIENT_CAPABILITIES: capabilities, meta::CLIENT_INFO: identity,
        }));
    }
}

/// Sends an HTTP request. It uses HTTP/1.0, so that the body of the response is simply the rest of the connection.
async fn request(url: &Url, item: &Value) -> ClientResult<TcpStream> {
    let host = url.authority();
    let path = item["path"].as_str().unwrap_or(&url[Position::BeforePath..]);
    let body = body(item);
    let mut head =
        format!("{} {path} HTTP/1.0\r\nhost: {host}\r\ncontent-length: {}\r\n", json::text(&item["http"]), body.len());
    for (name, value) in item["headers"].as_object().into_iter().flatten() {
        head += &format!("{name}: {}\r\n", json::text(value));
    }
    let mut connection = TcpStream::connect(host).await?;
    connection.write_all(&[head.as_bytes(), b"\r\n", &body].concat()).await?;
    Ok(connection)
}

fn render(template: &Template, variables: &Variables) -> ClientResult<Value> {
    Ok(template.render(variables).map_err(|error| error.to_string())?)
}

/// The bytes of an item's `raw`, which is text or a list of texts and single bytes, or else those of its `message`.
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
    /// Returns the frames that these bytes complete. An empty slice means the end of the input.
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
