//! The server that a stdio client launches: a small executable that joins its stdin and stdout to our mock.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mcp_proctor_mock::Mock;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

use crate::connect::transport::write_launcher;

/// The mock's end. Dropping it closes the port and removes the executable.
pub struct Relay {
    pub executable: PathBuf,
    connections: Arc<AtomicUsize>,
    task: JoinHandle<()>,
    _folder: TempDir,
}

impl Relay {
    /// `program` is the mcp-proctor binary. Each launch of the executable first writes `stderr` to its stderr.
    pub async fn start(mock: Mock, program: &Path, stderr: Option<&str>) -> io::Result<Relay> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let folder = tempfile::Builder::new().prefix("mcp-proctor-").tempdir()?;
        let handshake = folder.path().join("stderr.txt");
        std::fs::write(&handshake, stderr.unwrap_or_default())?;
        let words = [&program.to_string_lossy(), "relay", &listener.local_addr()?.port().to_string()].map(String::from);
        let executable = write_launcher(folder.path(), &[&words[..], &[handshake.to_string_lossy().into()]].concat())?;
        let connections = Arc::<AtomicUsize>::default();
        let task = tokio::spawn(accept(listener, mock, connections.clone()));
        Ok(Relay { executable, connections, task, _folder: folder })
    }

    /// Whether every connection has been read to its end.
    pub fn is_idle(&self) -> bool {
        self.connections.load(Ordering::Relaxed) == 0
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, mock: Mock, connections: Arc<AtomicUsize>) {
    let mut served = JoinSet::new();
    while let Ok((mut stream, _)) = listener.accept().await {
        let (mock, connections) = (mock.clone(), connections.clone());
        connections.fetch_add(1, Ordering::Relaxed);
        while served.try_join_next().is_some() {}
        served.spawn(async move {
            let _ = stream.set_nodelay(true);
            let (reader, writer) = stream.split();
            // How the connection ended is in the record.
            let _ = mock.serve(reader, writer).await;
            connections.fetch_sub(1, Ordering::Relaxed);
        });
    }
}

/// The client's end. Gives whether the client closed our stdin before the mock ended.
pub async fn relay(port: u16, handshake: &Path) -> io::Result<bool> {
    io::stderr().write_all(&std::fs::read(handshake)?)?;
    let mut stream = TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await?;
    stream.set_nodelay(true)?;
    // If we are killed, the mock then sees a reset, which it can tell from the end of our input.
    stream.set_zero_linger()?;
    let ((mut from_mock, mut to_mock), (mut stdin, mut stdout)) = (stream.split(), mcp_proctor_mock::stdio());
    let mut input_ended = false;
    let upward = async {
        tokio::io::copy(&mut stdin, &mut to_mock).await?;
        input_ended = true;
        to_mock.shutdown().await?;
        std::future::pending().await
    };
    let downward = async {
        // A client may stop reading before it has written its last message.
        if tokio::io::copy(&mut from_mock, &mut stdout).await.is_err() {
            tokio::io::copy(&mut from_mock, &mut tokio::io::sink()).await?;
        }
        io::Result::Ok(())
    };
    tokio::select! { outcome = upward => outcome, outcome = downward => outcome }?;
    Ok(input_ended)
}
