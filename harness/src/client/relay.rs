//! Lets a stdio client launch our mock, although the mock runs inside this process.
//!
//! The client is given the path of a small script that runs `mcp-proctor relay`. That command joins its stdin and stdout
//! to a loopback port on which the mock listens.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mcp_proctor_mock::{Mock, accept_connections};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::connect::transport::write_launcher;

/// The mock's end of the relay. Dropping it closes the port and removes the script.
pub struct Relay {
    /// The script that the client launches as its server.
    pub executable: PathBuf,
    open_connections: Arc<AtomicUsize>,
    _task: JoinSet<()>,
    _folder: TempDir,
}

impl Relay {
    /// `program` is the mcp-proctor binary. Each launch of the script first writes `stderr` to its stderr.
    pub async fn start(mock: Mock, program: &Path, stderr: Option<&str>) -> io::Result<Relay> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let folder = tempfile::Builder::new().prefix("mcp-proctor-").tempdir()?;
        let stderr_file = folder.path().join("stderr.txt");
        std::fs::write(&stderr_file, stderr.unwrap_or_default())?;
        let command = [
            program.to_string_lossy().into_owned(),
            "relay".to_owned(),
            listener.local_addr()?.port().to_string(),
            stderr_file.to_string_lossy().into_owned(),
        ];
        let executable = write_launcher(folder.path(), &command)?;

        let open_connections = Arc::<AtomicUsize>::default();
        let counter = open_connections.clone();
        let mut task = JoinSet::new();
        task.spawn(accept_connections(listener, move |stream| {
            counter.fetch_add(1, Ordering::Relaxed);
            serve(stream, mock.clone(), counter.clone())
        }));
        Ok(Relay { executable, open_connections, _task: task, _folder: folder })
    }

    /// Whether every connection has been read to its end.
    pub fn is_idle(&self) -> bool {
        self.open_connections.load(Ordering::Relaxed) == 0
    }
}

async fn serve(mut stream: TcpStream, mock: Mock, open_connections: Arc<AtomicUsize>) {
    let (reader, writer) = stream.split();
    // The mock's observer has seen how the connection ended.
    let _ = mock.serve(reader, writer).await;
    open_connections.fetch_sub(1, Ordering::Relaxed);
}

/// The client's end of the relay. Returns whether the client closed our stdin before the mock ended.
pub async fn relay(port: u16, stderr_file: &Path) -> io::Result<bool> {
    let log = std::fs::read(stderr_file)?;
    let mut stream = TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await?;
    stream.set_nodelay(true)?;
    // If the client kills us, the mock then sees a reset, which it can tell from the end of our input.
    stream.set_zero_linger()?;
    let (mut from_mock, mut to_mock) = stream.split();
    let (mut stdin, mut stdout) = mcp_proctor_mock::stdio();

    let mut input_ended = false;
    let copy_input = async {
        tokio::io::copy(&mut stdin, &mut to_mock).await?;
        input_ended = true;
        to_mock.shutdown().await?;
        // The mock may still have replies to send, so only their end may end the relay.
        std::future::pending().await
    };
    let copy_output = async {
        // Like a real server, we answer nothing while a full stderr blocks us. One that is closed does no harm.
        if !log.is_empty() {
            let _ = tokio::task::spawn_blocking(move || io::stderr().write_all(&log)).await;
        }
        // A client may stop reading before it has written its last message, so that does not end the relay.
        if tokio::io::copy(&mut from_mock, &mut stdout).await.is_err() {
            tokio::io::copy(&mut from_mock, &mut tokio::io::sink()).await?;
        }
        io::Result::Ok(())
    };
    tokio::select! {
        outcome = copy_input => outcome,
        outcome = copy_output => outcome,
    }?;
    Ok(input_ended)
}
