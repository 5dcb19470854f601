//! Running other programs.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::Result;

/// Returns the top folder of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Makes a folder of this name under `target/`, and returns its path.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = root().join("target").join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Returns a command whose program is the first of `words`.
pub fn command(words: &[impl AsRef<std::ffi::OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// Returns the `PATH` that `command` would have, with `folder` before the rest.
pub fn path_with(folder: &Path, command: &Command) -> Result<OsString> {
    let own = command.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, value)| value.map(OsString::from));
    let rest = own.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    Ok(std::env::join_paths([folder.to_owned()].into_iter().chain(std::env::split_paths(&rest)))?)
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

/// Runs a command that must succeed, and returns its stdout.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} failed:\n{stdout}{stderr}").into());
    }
    Ok(stdout.into_owned())
}

/// A profile of cargo. Only measurements need the slow release build.
#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

impl Profile {
    pub fn flag(self) -> &'static str {
        match self {
            Profile::Dev => "--profile=dev",
            Profile::Release => "--profile=release",
        }
    }

    /// Returns the name of its folder in the target folder.
    pub fn folder(self) -> &'static str {
        match self {
            Profile::Dev => "debug",
            Profile::Release => "release",
        }
    }
}

/// Builds mcp-proctor, and returns the binary's path.
pub fn build_proctor(profile: Profile) -> Result<String> {
    let build = ["build", "--locked", "--bin=mcp-proctor", "--message-format=json-render-diagnostics"];
    let messages = output(cargo().args(build).arg(profile.flag()))?;
    let executable =
        |line| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.to_owned());
    Ok(messages.lines().find_map(executable).ok_or("cargo built no binary")?)
}

/// An HTTP server that prints its URL first. It is ended when this is dropped.
pub struct Listening {
    pub url: String,
    pub process: Child,
}

impl Listening {
    pub fn start(command: &mut Command) -> Result<Listening> {
        let process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut server = Listening { url: String::new(), process };
        server.url = server.next_url().map_err(|error| format!("{command:?}: {error}"))?;
        Ok(server)
    }

    /// Reads the next line that the server prints.
    pub fn next_url(&mut self) -> Result<String> {
        // A buffer of one byte cannot read ahead, so later lines stay in the pipe for the next call.
        let mut lines = BufReader::with_capacity(1, self.process.stdout.as_mut().ok_or("no stdout")?).lines();
        Ok(lines.next().ok_or("it printed no URL")??)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
