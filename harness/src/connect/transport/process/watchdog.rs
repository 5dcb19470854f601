//! Ends our launches if we cannot, because we were killed with SIGKILL or exited without running destructors.
//!
//! The watchdog is one shell, started with the first launch, that reads a pipe from us. The system closes the pipe
//! however we end, and `watchdog.sh` then ends what is still running. It is a shell and not our own binary, because
//! the harness is also a library inside other programs.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use parking_lot::Mutex;

/// It is `None` on a machine with no shell, where nothing can end our launches after SIGKILL.
pub struct Watchdog(Option<Mutex<Child>>);

/// What the watchdog needs to know of a launch.
pub enum Notice {
    /// A command is about to be started.
    Launching,
    /// This process group is ours.
    AddGroup(u32),
    /// This group's id may be given to someone else from now on.
    RemoveGroup(u32),
    /// Nothing is left of one launch.
    Ended,
}

impl Watchdog {
    /// `marker` is the name of the variable that all our descendants inherit.
    pub fn start(marker: &str) -> Watchdog {
        let mut command = Command::new("/bin/sh");
        // Passing the script in a variable keeps the line in `ps` short.
        command.args(["-c", r#"eval "$WATCHDOG""#]).env_clear().env("WATCHDOG", include_str!("watchdog.sh"));
        if let Some(path) = std::env::var_os("PATH") {
            command.env("PATH", path);
        }
        command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it survives a signal to our whole group.
        let watchdog = Watchdog(command.process_group(0).spawn().ok().map(Mutex::new));
        watchdog.write(&format!("{marker}\n"));
        watchdog
    }

    pub fn tell(&self, notice: Notice) {
        match notice {
            Notice::Launching => self.write("launching\n"),
            Notice::AddGroup(id) => self.write(&format!("add {id}\n")),
            Notice::RemoveGroup(id) => self.write(&format!("remove {id}\n")),
            Notice::Ended => self.write("ended\n"),
        }
    }

    fn write(&self, line: &str) {
        if let Some(shell) = &self.0
            && let Some(pipe) = &mut shell.lock().stdin
        {
            // If someone has killed the watchdog, we still end our launches ourselves.
            let _ = pipe.write_all(line.as_bytes());
        }
    }
}
