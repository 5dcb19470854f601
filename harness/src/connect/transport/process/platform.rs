//! Signals, exit statuses and file permissions, which differ between Unix and Windows.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::task::Poll;

/// Resolves at the next signal to stop. It listens from the moment of the call, and not from the first poll.
pub fn interruption() -> impl Future<Output = ()> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal)
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()];
    let mut signals: Vec<_> = signals.into_iter().flatten().collect();
    std::future::poll_fn(move |cx| {
        let has_arrived = signals.iter_mut().any(|signal| signal.poll_recv(cx).is_ready());
        if has_arrived { Poll::Ready(()) } else { Poll::Pending }
    })
}

/// On Linux, makes us the parent of each descendant whose own parent exits, so that we can reap it. A container's first
/// process often reaps late or never. This affects the whole program, so the library does not call it.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

/// Writes an executable that takes no arguments and runs `words`.
#[cfg(unix)]
pub fn write_launcher(folder: &Path, words: &[String]) -> io::Result<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let path = folder.join("server");
    std::fs::write(&path, format!("#!/bin/sh\nexec {}\n", crate::connect::target::Launch::new(words)))?;
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o700))?;
    Ok(path)
}

/// Writes an executable that takes no arguments and runs `words`.
///
/// `cmd.exe` reads a script in the console's code page, so a path outside ASCII cannot be written out. Such a file is named
/// from the script's own folder, where it is put if need be.
#[cfg(windows)]
pub fn write_launcher(folder: &Path, words: &[String]) -> io::Result<PathBuf> {
    let mut quoted = Vec::new();
    for word in words {
        let Some(name) = Path::new(word).file_name().filter(|_| !word.is_ascii()) else {
            quoted.push(format!("\"{}\"", word.replace('%', "%%")));
            continue;
        };
        let beside = folder.join(name);
        if !beside.exists() {
            std::fs::hard_link(word, &beside).or_else(|_| std::fs::copy(word, &beside).map(drop))?;
        }
        quoted.push(format!("\"%~dp0{}\"", name.display()));
    }
    let path = folder.join("server.cmd");
    std::fs::write(&path, format!("@{}\r\n", quoted.join(" ")))?;
    Ok(path)
}

/// The status as a shell would give it: 128 plus the signal's number for a process that a signal ended.
pub fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return (128 + signal) as u8;
    }
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

/// Files that only their owner can read. On Windows a file keeps the permissions of its folder.
pub mod owner_only {
    use super::{File, OpenOptions, io};

    #[cfg(unix)]
    const MODE: u32 = 0o600;

    /// Options that give a new file these permissions.
    pub fn options() -> OpenOptions {
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, MODE);
        options
    }

    /// Gives an existing file these permissions.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn restrict(file: &File) -> io::Result<()> {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(MODE))?;
        Ok(())
    }
}
