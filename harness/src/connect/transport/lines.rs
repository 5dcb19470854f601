//! The stdio transport: one message on each line, over a child's pipes or a byte stream in memory.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::{Pin, pin};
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
/// The pause between the halves of a line. Readers that poll commonly time out after 100 ms, and may lose the first.
const HALF_PAUSE: Duration = Duration::from_millis(250);

/// One connection that carries lines.
pub struct LineLink {
    reader: Box<dyn AsyncRead + Send + Unpin>,
    decoder: LineDecoder,
    state: ReadState,
    writer: LineWriter,
    /// The process at the other end, if we launched one.
    pub process: Option<Process>,
}

#[derive(Clone, Copy, PartialEq)]
enum ReadState {
    Open,
    /// The stream has ended, and that is yet to be reported.
    AtEnd,
    /// There is nothing more to report.
    Done,
}

/// Writes only while the link is read, so that a server that never reads cannot block us, and lines that are sent
/// together go out in one write.
struct LineWriter {
    stream: Option<Box<dyn AsyncWrite + Send + Unpin>>,
    /// The bytes that are yet to be written.
    waiting: BytesMut,
    /// Offsets into `waiting` at which to pause, and for how long.
    cuts: VecDeque<(usize, Duration)>,
    pause: Option<Pin<Box<Sleep>>>,
    unflushed: bool,
    /// Whether to close the stream once `waiting` is empty.
    closing: bool,
}

impl LineLink {
    pub fn new(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        process: Option<Process>,
    ) -> LineLink {
        let writer = LineWriter {
            stream: Some(Box::new(writer)),
            waiting: BytesMut::new(),
            cuts: VecDeque::new(),
            pause: None,
            unflushed: false,
            closing: false,
        };
        LineLink { reader: Box::new(reader), decoder: LineDecoder::default(), state: ReadState::Open, writer, process }
    }

    /// Queues a line. With `in_pieces`, it goes out in several writes with pauses between them.
    pub fn send(&mut self, line: &[u8], in_pieces: bool) {
        let start = self.writer.waiting.len();
        self.writer.waiting.extend_from_slice(line);
        self.writer.waiting.extend_from_slice(b"\n");
        if in_pieces {
            self.writer
                .cuts
                .extend(cuts(&self.writer.waiting[start..]).into_iter().map(|cut| (start + cut, PIECE_PAUSE)));
        }
    }

    /// Queues a line that goes out in two writes, a moment apart.
    pub fn send_in_halves(&mut self, line: &[u8]) {
        let middle = self.writer.waiting.len() + line.len() / 2;
        self.send(line, false);
        if line.len() > 1 {
            self.writer.cuts.push_back((middle, HALF_PAUSE));
        }
    }

    /// Closes the server's input, once all that is waiting has gone out.
    pub fn close_input(&mut self) {
        self.writer.closing = true;
    }

    /// Writes what is queued, and returns the next line or the end of the stream. After that end, it never resolves.
    pub async fn next(&mut self) -> Wire {
        while self.state == ReadState::Open {
            match self.decoder.next_frame() {
                Ok(Some(frame)) => return Wire::Frame(frame),
                Ok(None) => {}
                Err(limit) => {
                    self.state = ReadState::Done;
                    return Wire::Limit(limit.to_string());
                }
            }
            let mut read = pin!(self.reader.read_buf(self.decoder.buffer()));
            let writer = &mut self.writer;
            let read_while_writing = poll_fn(|cx| {
                writer.drive(cx);
                read.as_mut().poll(cx)
            });
            if !matches!(read_while_writing.await, Ok(1..)) {
                self.state = ReadState::AtEnd;
            }
        }
        if self.state == ReadState::Done {
            return std::future::pending().await;
        }
        if let Some(rest) = self.decoder.finish() {
            return Wire::Frame(rest);
        }
        let closing = self.how_it_closed().await;
        self.state = ReadState::Done;
        Wire::Closed(closing)
    }

    /// The end is clean only if we closed the server's input first, and its process then exited.
    async fn how_it_closed(&mut self) -> Closing {
        let we_closed_first = self.writer.closing;
        let Some(process) = &mut self.process else {
            if we_closed_first {
                return Closing::Clean;
            }
            return Closing::Broken(Disconnect::new(Cause::Reset, "the server closed the stream"));
        };
        let status = timeout(EXIT_WAIT, process.wait()).await.ok().flatten();
        if we_closed_first && status.is_some() {
            return Closing::Clean;
        }
        Closing::Broken(Disconnect::new(Cause::Exited, process.describe_exit(status)))
    }
}

impl LineWriter {
    /// Writes as much as the stream takes now.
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
            let end = self.cuts.front().map_or(self.waiting.len(), |(cut, _)| *cut);
            let written = match ready!(stream.as_mut().poll_write(cx, &self.waiting[..end]))? {
                0 => return Poll::Ready(Err(std::io::ErrorKind::WriteZero.into())),
                written => written,
            };
            self.waiting.advance(written);
            self.unflushed = true;
            for (cut, _) in &mut self.cuts {
                *cut -= written;
            }
            if let Some((_, pause)) = self.cuts.pop_front_if(|(cut, _)| *cut == 0) {
                self.pause = Some(Box::pin(sleep(pause)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_reader_gets_the_first_half_of_a_split_line_by_itself() {
        let (ours, mut theirs) = tokio::io::duplex(64);
        let (reader, writer) = tokio::io::split(ours);
        let mut link = LineLink::new(reader, writer, None);
        link.send_in_halves(b"abcd");
        let mut buffer = [0; 64];
        for piece in ["ab", "cd\n"] {
            tokio::select! {
                biased;
                read = theirs.read(&mut buffer) => assert_eq!(&buffer[..read.unwrap()], piece.as_bytes()),
                _ = link.next() => panic!("nothing was sent to the link"),
            }
        }
    }
}
