//! The loop that accepts TCP connections, for every HTTP server in this workspace.

use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

/// How long to wait after a failed accept, which usually means that no file descriptor is free.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(20);

/// Runs `serve` in a task of its own for each connection, with `TCP_NODELAY` set.
///
/// The future never completes. Dropping it closes the port and every connection.
pub async fn accept_connections<F>(listener: TcpListener, mut serve: impl FnMut(TcpStream) -> F)
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(_) = connections.join_next() => continue,
        };
        match accepted {
            Ok((stream, _)) => {
                // This fails only if the client has already gone, which `serve` will notice.
                let _ = stream.set_nodelay(true);
                connections.spawn(serve(stream));
            }
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
        }
    }
}
