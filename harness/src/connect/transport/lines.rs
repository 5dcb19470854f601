//! Lines over a byte stream: a child's stdio, or anything in memory.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::process::ExitStatus;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use mcp_proctor_scenarios::Wire;
use mcp_proctor_scenarios::wire::lines::LineDecoder;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::time::{Sleep, sleep, timeout};

use super::{PIECE_PAUSE, Process, cuts};

/// How long after its stdout closes a process may take to give its exit status.
const EXIT_WAIT: Duration = Duration::from_secs(1);

pub struct LineLink {
    reader: Box<dyn AsyncRead + Send + Unpin>,
    decoder: LineDecoder,
    reading: Reading,
    writer: Writer,
    pub process: Option<Process>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Open,
    AtEnd,
    Over,
}

/// Writes only while the link is read, so that a server that never reads cannot block us, and lines that are sent
/// together go out in one write.
struct Writer {
    stream: Option<Box<dyn AsyncWrite + Send + Unpin>>,
    waiting: BytesMut,
    /// Offsets into `waiting` at which to pause.
    cuts: VecDeque<usize>,
    pause: Option<Pin<Box<Sleep>>>,
    unflushed: bool,
    closing: bool,
}

impl LineLink {
    pub fn new(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        process: Option<Process>,
    ) -> LineLink {
        let writer = Writer {
            stream: Some(Box::new(writer)),
            waiting: BytesMut::new(),
            cuts: VecDeque::new(),
            pause: None,
            unflushed: false,
            closing: false,
        };
        LineLink { reader: Box::new(reader), decoder: LineDecoder::default(), reading: Reading::Open, writer, process }
    }

    pub fn send(&mut self, line: &[u8], in_pieces: bool) {
        let start = self.writer.waiting.len();
        self.writer.waiting.extend_from_slice(line);
        self.writer.waiting.extend_from_slice(b"\n");
        if in_pieces {
            self.writer.cuts.extend(cuts(&self.writer.waiting[start..]).into_iter().map(|cut| start + cut));
        }
    }

    /// Closes the server's input, once all that is waiting has gone out.
    pub fn close_input(&mut self) {
        self.writer.closing = true;
    }

    /// After the stream has closed, this never resolves.
    pub async fn next(&mut self) -> Wire {
        while self.reading == Reading::Open {
            match self.decoder.next_frame() {
                Ok(Some(frame)) => return Wire::Frame(frame),
                Ok(None) => {}
                Err(limit) => {
                    self.reading = Reading::Over;
                    return Wire::Limit(limit.to_string());
                }
            }
            let mut read = pin!(self.reader.read_buf(self.decoder.buffer()));
            let writer = &mut self.writer;
            let count = poll_fn(|cx| {
                writer.drive(cx);
                read.as_mut().poll(cx)
            });
            if !matches!(count.await, Ok(1..)) {
                self.reading = Reading::AtEnd;
            }
        }
        if self.reading == Reading::Over {
            return std::future::pending().await;
        }
        if let Some(rest) = self.decoder.finish() {
            return Wire::Frame(rest);
        }
        let closing = self.closing().await;
        self.reading = Reading::Over;
        Wire::Closed(closing)
    }

    async fn closing(&mut self) -> Closing {
        let status: Option<ExitStatus> = match &mut self.process {
            Some(process) => timeout(EXIT_WAIT, process.wait()).await.ok().flatten(),
            None => None,
        };
        match &self.process {
            None if self.writer.closing => Closing::Clean,
            Some(_) if self.writer.closing && status.is_some() => Closing::Clean,
            None => Closing::Broken(Disconnect::new(Cause::Reset, "the server closed the stream")),
            Some(process) => Closing::Broken(Disconnect::new(Cause::Exited, process.describe_exit(status))),
        }
    }
}

impl Writer {
    fn drive(&mut self, cx: &mut Context<'_>) {
        // A failed write means that the server is gone, which the reader will report with its cause.
        if let Poll::Ready(result) = self.poll_write(cx)
            && (result.is_err() || self.closing)
        {
            self.stream = None;
            self.waiting.clear();
            self.cuts.clear();
        }
    }

    fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        let Some(stream) = &mut self.stream else { return Poll::Ready(Err(std::io::ErrorKind::BrokenPipe.into())) };
        let mut stream = Pin::new(stream);
        loop {
            if self.unflushed {
                ready!(stream.as_mut().poll_flush(cx))?;
                self.unflushed = false;
            }
            if let Some(pause) = &mut self.pause {
                ready!(pause.as_mut().poll(cx));
                self.pause = None;
            }
            if self.waiting.is_empty() {
                return if self.closing { stream.poll_shutdown(cx) } else { Poll::Ready(Ok(())) };
            }
            let end = self.cuts.front().copied().unwrap_or(self.waiting.len());
            let written = match ready!(stream.as_mut().poll_write(cx, &self.waiting[..end]))? {
                0 => return Poll::Ready(Err(std::io::ErrorKind::WriteZero.into())),
                written => written,
            };
            self.waiting.advance(written);
            self.unflushed = true;
            self.cuts.iter_mut().for_each(|cut| *cut -= written);
            if self.cuts.pop_front_if(|cut| *cut == 0).is_some() {
                self.pause = Some(Box::pin(sleep(PIECE_PAUSE)));
            }
        }
    }
}
