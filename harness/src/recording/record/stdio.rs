//! Records a stdio server. Bytes, stderr, the end of input and the exit status all pass through unchanged.

use std::io;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use futures_util::FutureExt;
use mcp_proctor_scenarios::wire::lines::LineDecoder;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect};
use mcp_proctor_scenarios::{Role, Wire};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{sleep, timeout};

use super::Recorder;
use crate::Error;
use crate::connect::scratch::Scratch;
use crate::connect::target::{ByteStream, Launch};
use crate::connect::transport::{Process, exit_code};

const READ_BYTES: usize = 64 << 10;
/// How long to wait for more output after the server has exited. A process that it started may hold its stdout open.
const OUTPUT_WAIT: Duration = Duration::from_secs(1);

/// Starts a server whose stderr is ours.
pub fn start(launch: &Launch) -> Result<Process, Error> {
    Process::spawn_with_stderr(launch, Scratch::default(), Stdio::inherit())
}

/// Relays between our stdio and a new `process` until it ends, or until `interruption` makes us end it.
/// Returns the status to exit with.
pub async fn wrap_process(recorder: &Recorder, mut process: Process, interruption: impl Future<Output = ()>) -> u8 {
    let (from_server, to_server) = process.take_pipes().expect("a new process has its pipes");
    let (from_client, to_client) = mcp_proctor_mock::stdio();
    let (announce_exit, server_exited) = tokio::sync::oneshot::channel::<()>();
    let mut input = pin!(relay_input(recorder, from_client, to_server).fuse());
    let mut output = pin!(relay(recorder, Role::Server, from_server, to_client, server_exited).fuse());
    let mut interruption = pin!(interruption);

    let mut client_closed = false;
    let mut output_is_open = true;
    // The status, if the server exits by itself.
    let own_status = loop {
        tokio::select! {
            biased;
            () = recorder.ended() => break None,
            () = &mut interruption => break None,
            closed = &mut input => client_closed = closed,
            _ = &mut output => output_is_open = false,
            status = process.wait() => break status,
        }
    };

    let end_server = async {
        if own_status.is_none() {
            process.terminate().await;
        }
        drop(announce_exit);
        // A server that not even SIGKILL ended has been reported, and must not keep us waiting.
        timeout(OUTPUT_WAIT, process.wait()).await.ok().flatten()
    };
    // What the server writes as it ends is still passed on.
    let finish_output = async {
        if output_is_open && own_status.is_some() {
            tokio::select! { _ = &mut output => {}, () = &mut interruption => {} }
        } else if output_is_open {
            let _ = timeout(OUTPUT_WAIT, &mut output).await;
        }
    };
    let (final_status, ()) = tokio::join!(end_server, finish_output);

    // If we ended the server, the transcript must not say that it closed the stream.
    if own_status.is_some() {
        let closing = if client_closed {
            Closing::Clean
        } else {
            Closing::Broken(Disconnect::new(Cause::Exited, process.describe_exit(own_status)))
        };
        let _ = recorder.record(Role::Server, None, Wire::Closed(closing));
    }
    final_status.map_or(1, exit_code)
}

/// Relays between our stdio and a server in memory, until both directions have ended.
pub async fn wrap_stream(recorder: &Recorder, server: Box<dyn ByteStream>) {
    let (from_server, to_server) = tokio::io::split(server);
    let (from_client, to_client) = mcp_proctor_mock::stdio();
    let input = relay_input(recorder, from_client, to_server);
    let output = relay(recorder, Role::Server, from_server, to_client, std::future::pending::<()>());
    let _ = tokio::join!(input, output);
    let _ = recorder.record(Role::Server, None, Wire::Closed(Closing::Clean));
}

/// Relays what the client writes, and its end. Returns whether it was the client that ended it.
async fn relay_input(recorder: &Recorder, from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> bool {
    let client_closed = relay(recorder, Role::Client, from, &mut to, std::future::pending::<()>()).await.is_ok();
    if client_closed && recorder.record(Role::Client, None, Wire::Closed(Closing::Clean)).is_ok() {
        let _ = to.shutdown().await;
    }
    client_closed
}

/// Copies and records one direction to its end. Once `sender_exited` has resolved, a long silence counts as the end.
async fn relay(
    recorder: &Recorder,
    sender: Role,
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    sender_exited: impl Future,
) -> io::Result<()> {
    let mut lines = LineRecorder { recorder, sender, decoder: LineDecoder::default(), is_skipping: false };
    let mut chunk = vec![0; READ_BYTES];
    let sender_exited = sender_exited.map(drop).shared();
    loop {
        let count = tokio::select! {
            biased;
            count = from.read(&mut chunk) => count.unwrap_or(0),
            () = sender_exited.clone().then(|()| sleep(OUTPUT_WAIT)) => 0,
        };
        if count == 0 {
            return lines.finish();
        }
        lines.push(&chunk[..count])?;
        to.write_all(&chunk[..count]).await?;
        to.flush().await?;
    }
}

/// Cuts one direction's bytes into lines, and records each.
struct LineRecorder<'a> {
    recorder: &'a Recorder,
    sender: Role,
    decoder: LineDecoder,
    /// The current line is past our limit. It is passed on, but not recorded.
    is_skipping: bool,
}

impl LineRecorder<'_> {
    fn push(&mut self, chunk: &[u8]) -> io::Result<()> {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            if !self.is_skipping {
                self.decoder.buffer().extend_from_slice(piece);
                match self.decoder.next_frame() {
                    Ok(Some(line)) => self.record(Wire::Frame(line))?,
                    Ok(None) => {}
                    Err(limit) => {
                        self.is_skipping = true;
                        self.record(Wire::Limit(limit.to_string()))?;
                    }
                }
            }
            if piece.ends_with(b"\n") {
                self.is_skipping = false;
            }
        }
        Ok(())
    }

    /// Records a last line that has no newline.
    fn finish(&mut self) -> io::Result<()> {
        match self.decoder.finish() {
            Some(line) => self.record(Wire::Frame(line)),
            None => Ok(()),
        }
    }

    fn record(&self, wire: Wire) -> io::Result<()> {
        self.recorder.record(self.sender, None, wire)
    }
}
