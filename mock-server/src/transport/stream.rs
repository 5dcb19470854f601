//! Serves a byte stream that has one message on each line, as stdio has.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mcp_proctor_scenarios::wire::lines::LineDecoder;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect};
use mcp_proctor_scenarios::{Frame, Role, Transport, Wire};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use super::Service;
use crate::connection::{Channel, Edge, Exchange, Input, Output, Peer, Tap};

/// How long running requests get to finish once the input has ended.
const GRACE: Duration = Duration::from_secs(1);
/// How many lines are taken from a client that reads nothing, before we stop reading too.
const MAX_BACKLOG: usize = 100_000;
/// A read of this size has probably left more behind.
const BUSY_READ_BYTES: usize = 4096;

/// Serves until the input ends. Returns 0, or the status with which a script exits.
pub(crate) async fn serve_stream(
    service: &Service,
    transport: Transport,
    reader: impl AsyncRead + Unpin,
    writer: impl AsyncWrite + Unpin,
) -> io::Result<u8> {
    let (channel, queue) = Channel::for_byte_stream();
    let connection = Connection {
        service,
        transport,
        peer: Peer::on_stream(channel.clone()),
        channel,
        tap: service.new_tap(transport),
        backlog: Backlog::default(),
    };
    let reading = async {
        connection.read(reader).await?;
        connection.channel.put(Output::Exit(0));
        std::future::pending().await
    };
    // Reading comes first, so that a reply is written in the same poll that read its request.
    let outcome = tokio::select! {
        biased;
        failure = reading => failure,
        status = connection.write(writer, queue) => status,
    };
    let closing = match &outcome {
        Ok(_) => Closing::Clean,
        Err(error) => Closing::Broken(Disconnect::new(Cause::Reset, error.to_string())),
    };
    connection.record(Role::Server, || Wire::Closed(closing));
    outcome
}

struct Connection<'a> {
    service: &'a Service,
    transport: Transport,
    peer: Arc<Peer>,
    channel: Arc<Channel>,
    tap: Option<Tap>,
    backlog: Backlog,
}

/// Pauses reading when a client keeps sending and does not read, so that its replies cannot fill our memory.
#[derive(Default)]
struct Backlog {
    /// 0 between writes. During a write, one more than the number of lines read since it began.
    lines: AtomicUsize,
    drained: Notify,
}

impl Backlog {
    fn write_began(&self) {
        self.lines.store(1, Ordering::Relaxed);
    }

    fn write_ended(&self) {
        if self.lines.swap(0, Ordering::Relaxed) > MAX_BACKLOG {
            self.drained.notify_one();
        }
    }

    /// Counts a line. If too many have come during one write, waits until that write ends.
    async fn line_read(&self) {
        let is_writing = self.lines.load(Ordering::Relaxed) > 0;
        if is_writing && self.lines.fetch_add(1, Ordering::Relaxed) > MAX_BACKLOG {
            self.drained.notified().await;
        }
    }
}

impl Connection<'_> {
    fn record(&self, sender: Role, wire: impl FnOnce() -> Wire) {
        if let Some(tap) = &self.tap {
            tap.record(sender, wire());
        }
    }

    fn exchange(&self) -> Arc<Exchange> {
        Exchange::new(self.service.handler.clone(), self.transport, self.peer.clone(), self.channel.clone())
    }

    /// Handles a line at once. It gets a task in `running` only if it has to wait.
    async fn handle_line(&self, frame: Frame, running: &mut JoinSet<()>) {
        self.record(Role::Client, || Wire::Frame(frame.clone()));
        let mut work = self.exchange().handle(Input { frame: Some(frame), ..Input::default() });
        if futures_util::poll!(&mut work).is_pending() {
            while running.try_join_next().is_some() {}
            running.spawn(work);
        }
    }

    fn next_line(&self, lines: &mut LineDecoder) -> io::Result<Option<Frame>> {
        lines.next_frame().map_err(|too_large| {
            self.record(Role::Client, || Wire::Limit(too_large.to_string()));
            io::Error::other(too_large)
        })
    }

    async fn read(&self, mut reader: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut lines = LineDecoder::default();
        let mut running = JoinSet::new();
        self.exchange().handle(Input { edge: Some(Edge::Start), ..Input::default() }).await;
        while let count @ 1.. = reader.read_buf(lines.buffer()).await? {
            while let Some(frame) = self.next_line(&mut lines)? {
                self.handle_line(frame, &mut running).await;
                self.backlog.line_read().await;
            }
            // Input that never pauses would otherwise leave no turn for writing.
            if count >= BUSY_READ_BYTES {
                tokio::task::yield_now().await;
            }
        }
        if let Some(frame) = lines.finish() {
            self.handle_line(frame, &mut running).await;
        }
        self.record(Role::Client, || Wire::Closed(Closing::Clean));
        self.peer.end();
        if !running.is_empty() {
            let _ = tokio::time::timeout(GRACE, running.join_all()).await;
        }
        self.exchange().handle(Input { edge: Some(Edge::End), ..Input::default() }).await;
        Ok(())
    }

    async fn write(&self, mut writer: impl AsyncWrite + Unpin, mut queue: UnboundedReceiver<Output>) -> io::Result<u8> {
        let mut pending = Vec::new();
        // Splits what we write into lines again, for the observer.
        let mut written = LineDecoder::default();
        loop {
            // All bytes that are already queued go out in one write.
            let mut next = queue.recv().await;
            while let Some(Output::Bytes(bytes)) = next {
                pending.extend_from_slice(&bytes);
                next = queue.try_recv().ok();
            }
            if let Some(tap) = &self.tap {
                written.buffer().extend_from_slice(&pending);
                while let Ok(Some(frame)) = written.next_frame() {
                    tap.record(Role::Server, Wire::Frame(frame));
                }
            }
            self.backlog.write_began();
            writer.write_all(&pending).await?;
            writer.flush().await?;
            self.backlog.write_ended();
            pending.clear();
            let status = match next {
                Some(Output::Exit(status)) => status,
                Some(Output::End) => 0,
                Some(Output::Reset) => 1,
                Some(Output::Flush) => {
                    tokio::task::yield_now().await;
                    continue;
                }
                _ => continue,
            };
            if let Some(frame) = written.finish() {
                self.record(Role::Server, || Wire::Frame(frame));
            }
            return writer.shutdown().await.map(|()| status);
        }
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        self.peer.end();
    }
}
