//! A wrapper around a stdio server. Bytes, stderr, the end of input and the exit status all pass unchanged.

use std::io;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use futures_util::FutureExt;
use mcp_proctor_scenarios::wire::lines::LineDecoder;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect};
use mcp_proctor_scenarios::{Role, Wire};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::Recorder;
use crate::connect::target::{ByteStream, Launch};
use crate::connect::transport::{Process, exit_code};

const READ_BYTES: usize = 64 << 10;
/// How long after its exit a server's stdout may stay silent and open, held by a process that it started.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Wraps a command until it ends, and returns the status to exit with.
pub async fn wrap(recorder: &Recorder, launch: &Launch) -> Result<u8, String> {
    let interruption = Process::interruption();
    let mut process = Process::spawn_with_stderr(launch, Stdio::inherit())?;
    let (from_server, to_server) = process.take_pipes().ok_or("the process has no pipes")?;
    let (from_client, to_client) = mcp_proctor_mock::stdio();
    let (exit, exited) = tokio::sync::oneshot::channel::<()>();
    let mut asking = pin!(pass_requests(recorder, from_client, to_server).fuse());
    let mut answering = pin!(pump(recorder, Role::Server, from_server, to_client, exited).fuse());
    let (mut has_left, mut is_answering, mut interruption) = (false, true, pin!(interruption));
    let status = loop {
        tokio::select! {
            biased;
            () = recorder.failed() => break None,
            () = &mut interruption => break None,
            left = &mut asking => has_left = left,
            _ = &mut answering => is_answering = false,
            status = process.wait() => break status,
        }
    };
    let ending = async {
        if status.is_none() {
            process.terminate().await;
        }
        drop(exit);
        process.wait().await
    };
    // What the server writes as it ends is still passed on.
    let last_words = async {
        if is_answering && status.is_some() {
            tokio::select! { _ = &mut answering => {}, () = &mut interruption => {} }
        } else if is_answering {
            let _ = timeout(LAST_WORDS, &mut answering).await;
        }
    };
    let (last_status, ()) = tokio::join!(ending, last_words);
    // A server that we ended did not close anything of its own accord.
    if status.is_some() {
        let closing = if has_left {
            Closing::Clean
        } else {
            Closing::Broken(Disconnect::new(Cause::Exited, process.describe_exit(status)))
        };
        let _ = recorder.record(Role::Server, None, Wire::Closed(closing));
    }
    Ok(last_status.map_or(1, exit_code))
}

/// Stands before a server in memory until it ends.
pub async fn join(recorder: &Recorder, server: Box<dyn ByteStream>) {
    let ((from_server, to_server), (from_client, to_client)) = (tokio::io::split(server), mcp_proctor_mock::stdio());
    let answering = pump(recorder, Role::Server, from_server, to_client, std::future::pending::<()>());
    let _ = tokio::join!(pass_requests(recorder, from_client, to_server), answering);
    let _ = recorder.record(Role::Server, None, Wire::Closed(Closing::Clean));
}

/// Returns whether the client closed its side.
async fn pass_requests(recorder: &Recorder, from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> bool {
    let has_left = pump(recorder, Role::Client, from, &mut to, std::future::pending::<()>()).await.is_ok();
    if has_left && recorder.record(Role::Client, None, Wire::Closed(Closing::Clean)).is_ok() {
        let _ = to.shutdown().await;
    }
    has_left
}

/// Copies one direction to its end or, once `gone` has resolved, to its first long silence.
async fn pump(
    recorder: &Recorder,
    sender: Role,
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    gone: impl Future,
) -> io::Result<()> {
    let mut lines = Lines { recorder, sender, decoder: LineDecoder::default(), is_skipping: false };
    let (mut chunk, gone) = (vec![0; READ_BYTES], gone.map(drop).shared());
    loop {
        let count = tokio::select! {
            biased;
            count = from.read(&mut chunk) => count.unwrap_or(0),
            () = gone.clone().then(|()| tokio::time::sleep(LAST_WORDS)) => 0,
        };
        if count == 0 {
            return lines.decoder.finish().map_or(Ok(()), |rest| recorder.record(sender, None, Wire::Frame(rest)));
        }
        lines.take(&chunk[..count])?;
        to.write_all(&chunk[..count]).await?;
        to.flush().await?;
    }
}

struct Lines<'a> {
    recorder: &'a Recorder,
    sender: Role,
    decoder: LineDecoder,
    /// The line at hand is past our limit. It is passed on, but not recorded.
    is_skipping: bool,
}

impl Lines<'_> {
    fn take(&mut self, chunk: &[u8]) -> io::Result<()> {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            if !self.is_skipping {
                self.decoder.buffer().extend_from_slice(piece);
                let next = self.decoder.next_frame();
                self.is_skipping = next.is_err();
                let wire = next.map_or_else(|limit| Some(Wire::Limit(limit.to_string())), |line| line.map(Wire::Frame));
                wire.map_or(Ok(()), |wire| self.recorder.record(self.sender, None, wire))?;
            }
            self.is_skipping &= !piece.ends_with(b"\n");
        }
        Ok(())
    }
}
