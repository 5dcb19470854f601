//! This process's own stdin and stdout.
//!
//! tokio reads and writes them on helper threads, which costs more than serving a request and cannot be cancelled. A
//! pipe or a socket, which is what a client gives us, can be polled directly.

use tokio::io::{AsyncRead, AsyncWrite};

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Stdin and stdout, for a server or a proxy that has them to itself. It must be called inside a runtime.
pub fn stdio() -> (Reader, Writer) {
    let stdin = polled::stdin().unwrap_or_else(|_| Box::new(tokio::io::stdin()));
    let stdout = polled::stdout().unwrap_or_else(|_| Box::new(tokio::io::stdout()));
    (stdin, stdout)
}

#[cfg(unix)]
mod polled {
    use std::io;
    use std::os::fd::AsFd;

    use tokio::net::UnixStream;
    use tokio::net::unix::pipe;

    use super::{Reader, Writer};

    pub fn stdin() -> io::Result<Reader> {
        match pipe::Receiver::from_owned_fd(io::stdin().as_fd().try_clone_to_owned()?) {
            Ok(pipe) => Ok(Box::new(pipe)),
            Err(_) => Ok(Box::new(socket(io::stdin())?)),
        }
    }

    pub fn stdout() -> io::Result<Writer> {
        match pipe::Sender::from_owned_fd(io::stdout().as_fd().try_clone_to_owned()?) {
            Ok(pipe) => Ok(Box::new(pipe)),
            Err(_) => Ok(Box::new(socket(io::stdout())?)),
        }
    }

    /// Node gives its children sockets in place of pipes.
    fn socket(stream: impl AsFd) -> io::Result<UnixStream> {
        let socket = std::os::unix::net::UnixStream::from(stream.as_fd().try_clone_to_owned()?);
        // This fails for a file or a terminal, which cannot be polled.
        socket.local_addr()?;
        socket.set_nonblocking(true)?;
        UnixStream::from_std(socket)
    }
}

#[cfg(not(unix))]
mod polled {
    use std::io;

    pub fn stdin() -> io::Result<super::Reader> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn stdout() -> io::Result<super::Writer> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
