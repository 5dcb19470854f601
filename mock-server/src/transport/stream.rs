//! Any byte stream with the framing of stdio.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mcp_proctor_scenarios::wire::lines::LineDecoder;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect};
use mcp_proctor_scenarios::{Role, Transport, Wire};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use crate::Mock;
use crate::connection::channel::{Channel, Out};
use crate::connection::exchange::Exchange;
use crate::connection::input::{Edge, Input};
use crate::connection::observer::Tap;
use crate::connection::peer::Peer;

/// How long running requests get to finish once the input has ended.
const GRACE: Duration = Duration::from_secs(1);
/// How many lines are taken from a client that reads nothing, before we stop reading too.
const MAX_BACKLOG: usize = 100_000;
/// A read of this size has probably left more behind.
const BUSY_READ_BYTES: usize = 4096;

pub(crate) async fn serve(
    mock: &Mock,
    transport: Transport,
    reader: impl AsyncRead + Unpin,
    writer: impl AsyncWrite + Unpin,
) -> io::Result<u8> {
    let (channel, queue) = Channel::new(false);
    let (peer, tap) = (Peer::at_home(channel.clone()), Tap::new(mock, transport));
    let connection = Connection { mock, transport, peer, channel, tap, backlog: 0.into(), drained: Notify::new() };
    let reading = async {
        connection.read(reader).await?;
        connection.channel.put(Out::Exit(0));
        std::future::pending().await
    };
    // Reading comes first, so that a reply is written in the same poll that read its request.
    let outcome = tokio::select! {
        biased;
        failure = reading => failure,
        status = connection.write(writer, queue) => status,
    };
    let closing = outcome
        .as_ref()
        .map_or_else(|error| Closing::Broken(Disconnect::new(Cause::Reset, error.to_string())), |_| Closing::Clean);
    connection.record(Role::Server, || Wire::Closed(closing));
    outcome
}

struct Connection<'a> {
    mock: &'a Mock,
    transport: Transport,
    peer: Arc<Peer>,
    channel: Arc<Channel>,
    tap: Option<Tap>,
    /// One more than the lines read during the write that is under way, or 0 if none is.
    backlog: AtomicUsize,
    drained: Notify,
}

impl Connection<'_> {
    fn record(&self, sender: Role, wire: impl FnOnce() -> Wire) {
        if let Some(tap) = &self.tap {
            tap.record(sender, wire());
        }
    }

    fn exchange(&self) -> Arc<Exchange> {
        Exchange::new(self.mock, self.transport, self.peer.clone(), self.channel.clone())
    }

    /// Handles an input here and now, and leaves it to a task only if it has to wait.
    async fn start(&self, input: Input, running: &mut JoinSet<()>) {
        if let Some(frame) = &input.frame {
            self.record(Role::Client, || Wire::Frame(frame.clone()));
        }
        let mut work = self.exchange().handle(input);
        if futures_util::poll!(&mut work).is_pending() {
            while running.try_join_next().is_some() {}
            running.spawn(work);
        }
    }

    async fn read(&self, mut reader: impl AsyncRead + Unpin) -> io::Result<()> {
        let (mut lines, mut running) = (LineDecoder::default(), JoinSet::new());
        self.exchange().handle(Input { edge: Some(Edge::Start), ..Input::default() }).await;
        while let count @ 1.. = reader.read_buf(lines.buffer()).await? {
            while let Some(frame) = lines.next_frame().map_err(|limit| {
                self.record(Role::Client, || Wire::Limit(limit.to_string()));
                io::Error::other(limit)
            })? {
                self.start(Input { frame: Some(frame), ..Input::default() }, &mut running).await;
                if self.backlog.load(Ordering::Relaxed) > 0
                    && self.backlog.fetch_add(1, Ordering::Relaxed) > MAX_BACKLOG
                {
                    self.drained.notified().await;
                }
            }
            // Input that never pauses would otherwise leave no turn for writing.
            if count >= BUSY_READ_BYTES {
                tokio::task::yield_now().await;
            }
        }
        if let Some(frame) = lines.finish() {
            self.start(Input { frame: Some(frame), ..Input::default() }, &mut running).await;
        }
        self.record(Role::Client, || Wire::Closed(Closing::Clean));
        self.peer.end();
        if !running.is_empty() {
            let _ = tokio::time::timeout(GRACE, running.join_all()).await;
        }
        self.exchange().handle(Input { edge: Some(Edge::End), ..Input::default() }).await;
        Ok(())
    }

    async fn write(&self, mut writer: impl AsyncWrite + Unpin, mut queue: UnboundedReceiver<Out>) -> io::Result<u8> {
        let (mut pending, mut written) = (Vec::new(), LineDecoder::default());
        loop {
            let mut next = queue.recv().await;
            while let Some(Out::Bytes(bytes)) = next {
                pending.extend_from_slice(&bytes);
                next = queue.try_recv().ok();
            }
            if let Some(tap) = &self.tap {
                written.buffer().extend_from_slice(&pending);
                while let Ok(Some(frame)) = written.next_frame() {
                    tap.record(Role::Server, Wire::Frame(frame));
                }
            }
            self.backlog.store(1, Ordering::Relaxed);
            writer.write_all(&pending).await?;
            writer.flush().await?;
            if self.backlog.swap(0, Ordering::Relaxed) > MAX_BACKLOG {
                self.drained.notify_one();
            }
            pending.clear();
            let status = match next {
                Some(Out::Exit(status)) => status,
                Some(Out::End) => 0,
                Some(Out::Reset) => 1,
                Some(Out::Flush) => {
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
