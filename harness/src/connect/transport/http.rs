//! The HTTP transport. Each exchange (a request and its response) runs as a task, and what they all receive is handed
//! over in one queue.

use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use foldhash::HashMap;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use mcp_proctor_scenarios::wire::sse::SseDecoder;
use mcp_proctor_scenarios::wire::{
    Cause, Closing, Disconnect, Framing, MAX_FRAME_BYTES, RequestHead, ResponseHead, TooLarge, headers,
};
use mcp_proctor_scenarios::{Frame, Wire};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use super::pool::broken;
use super::{Arrival, Pool};

/// How many arrivals can be queued. While the queue is full we read nothing, so a flood cannot fill our memory.
const BACKLOG: usize = 16;

pub struct HttpRequest {
    pub head: RequestHead,
    pub body: Bytes,
    /// Whether to send the body in several chunks, with pauses between them.
    pub in_pieces: bool,
    /// Whether to write header names as `Content-Type`, and not in lower case.
    pub title_case: bool,
    /// How long to wait before sending.
    pub delay: Duration,
}

/// The HTTP exchanges of one session.
pub struct HttpLink {
    /// One for each instance of the server.
    pools: Arc<[Arc<Pool>]>,
    /// The instance that takes every request. With none, they take turns.
    pub pinned: Option<usize>,
    /// The task of each open exchange, by its number.
    running: HashMap<u64, AbortHandle>,
    /// How many exchanges have been started, which is also the number of the latest.
    started: u64,
    sender: mpsc::Sender<Arrival>,
    arrivals: mpsc::Receiver<Arrival>,
}

impl HttpLink {
    pub fn new(pools: Arc<[Arc<Pool>]>, pinned: Option<usize>) -> HttpLink {
        let (sender, arrivals) = mpsc::channel(BACKLOG);
        HttpLink { pools, pinned, running: HashMap::default(), started: 0, sender, arrivals }
    }

    /// The instance that takes the next request.
    pub fn next_pool(&self) -> &Arc<Pool> {
        &self.pools[self.pinned.unwrap_or(self.started as usize) % self.pools.len()]
    }

    /// Starts an exchange, and returns its number.
    pub fn send(&mut self, request: HttpRequest) -> u64 {
        let pool = self.next_pool().clone();
        self.started += 1;
        let exchange = ExchangeTask { number: self.started, arrivals: self.sender.clone() };
        self.running.insert(self.started, tokio::spawn(exchange.run(pool, request)).abort_handle());
        self.started
    }

    /// Closes an exchange's connection. Returns whether it was still open.
    pub fn abort(&mut self, exchange: u64) -> bool {
        let Some(task) = self.running.remove(&exchange) else { return false };
        task.abort();
        true
    }

    /// The exchanges that are open, oldest first.
    pub fn open(&self) -> Vec<u64> {
        let mut open: Vec<_> = self.running.keys().copied().collect();
        open.sort_unstable();
        open
    }

    pub fn open_count(&self) -> usize {
        self.running.len()
    }

    /// The next arrival on an open exchange. What an aborted exchange had queued is dropped.
    pub async fn next(&mut self) -> Arrival {
        loop {
            let arrival = self.arrivals.recv().await.expect("the link holds a sender");
            let exchange = arrival.exchange.unwrap_or_default();
            let was_open = match arrival.wire {
                Wire::Closed(_) | Wire::Limit(_) => self.running.remove(&exchange).is_some(),
                _ => self.running.contains_key(&exchange),
            };
            if was_open {
                return arrival;
            }
        }
    }
}

impl Drop for HttpLink {
    fn drop(&mut self) {
        for task in self.running.values() {
            task.abort();
        }
    }
}

/// Carries out one exchange, and queues what it receives.
struct ExchangeTask {
    number: u64,
    arrivals: mpsc::Sender<Arrival>,
}

impl ExchangeTask {
    async fn run(self, pool: Arc<Pool>, request: HttpRequest) {
        let end = match self.exchange(&pool, request).await {
            Ok(()) => Wire::Closed(Closing::Clean),
            Err(why) if why.cause == Cause::Limit => Wire::Limit(why.message),
            Err(why) => Wire::Closed(Closing::Broken(why)),
        };
        self.report(end).await;
    }

    async fn report(&self, wire: Wire) {
        // The link aborts this task when it is dropped, so a failed send needs no handling.
        let _ = self.arrivals.send(Arrival { exchange: Some(self.number), wire }).await;
    }

    async fn exchange(&self, pool: &Pool, outgoing: HttpRequest) -> Result<(), Disconnect> {
        if !outgoing.delay.is_zero() {
            tokio::time::sleep(outgoing.delay).await;
        }
        let mut request = http::Request::new(Pool::body(outgoing.body, outgoing.in_pieces));
        let invalid_path = |error| Disconnect::new(Cause::CannotConnect, format!("invalid path: {error}"));
        *request.uri_mut() = http::Uri::try_from(outgoing.head.target).map_err(invalid_path)?;
        *request.method_mut() = outgoing.head.method;
        // A server that needs no sign-in may still refuse a token that we made up, so that 401 is no challenge.
        let has_made_up_token =
            headers::text(&outgoing.head.headers, "authorization") == Some(crate::tools::CREDENTIAL);
        *request.headers_mut() = outgoing.head.headers;
        let (response, connection) = pool.send(request, outgoing.title_case).await?;
        let (head, body) = response.into_parts();
        let is_event_stream = headers::has_content_type(&head.headers, headers::EVENT_STREAM);
        let status = head.status.as_u16();
        if status == 401 && !has_made_up_token {
            pool.challenge.get_or_init(|| head.headers.clone());
        }
        self.report(Wire::HttpResponse(Arc::new(ResponseHead { status, headers: head.headers }))).await;
        let whole_body = if is_event_stream {
            self.read_stream(body).await?;
            Bytes::new()
        } else {
            read_body(body).await?
        };
        // A server that refuses a request may not have read its body, and would take it for the next request.
        if status < 400 && !outgoing.title_case {
            pool.release(connection);
        }
        if !whole_body.is_empty() {
            self.report(Wire::Frame(Frame::new(whole_body, Framing::Body))).await;
        }
        Ok(())
    }

    async fn read_stream(&self, mut body: Incoming) -> Result<(), Disconnect> {
        let mut decoder = SseDecoder::default();
        while let Some(data) = next_data(&mut body).await? {
            decoder.push(&data);
            while let Some(frame) = decoder.next_frame().map_err(past_limit)? {
                self.report(Wire::Frame(frame)).await;
            }
        }
        if let Some(truncated) = decoder.finish() {
            self.report(Wire::Frame(truncated)).await;
        }
        Ok(())
    }
}

/// Reads a whole body. One that comes in a single chunk, as most do, is not copied.
async fn read_body(mut body: Incoming) -> Result<Bytes, Disconnect> {
    let Some(first) = next_data(&mut body).await? else { return Ok(Bytes::new()) };
    let Some(second) = next_data(&mut body).await? else { return Ok(first) };
    let mut whole = BytesMut::from(first);
    whole.extend_from_slice(&second);
    while let Some(data) = next_data(&mut body).await? {
        if whole.len() + data.len() > MAX_FRAME_BYTES {
            return Err(past_limit(TooLarge));
        }
        whole.extend_from_slice(&data);
    }
    Ok(whole.freeze())
}

async fn next_data(body: &mut Incoming) -> Result<Option<Bytes>, Disconnect> {
    let frame = body.frame().await.transpose();
    let frame = frame.map_err(|error| broken(&error))?;
    Ok(frame.and_then(|frame| frame.into_data().ok()))
}

fn past_limit(limit: TooLarge) -> Disconnect {
    Disconnect::new(Cause::Limit, limit.to_string())
}
