//! Running other programs.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::Result;

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// A folder of this name under `target/`.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = root().join("target").join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The first word is the program.
pub fn command(words: &[impl AsRef<std::ffi::OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

/// The stdout of a command that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if !output.status.success() {
        return Err(format!("{program} failed:\n{stdout}{stderr}").into());
    }
    Ok(stdout.into_owned())
}

/// Builds mcp-proctor in the `dev` or `release` profile, and returns the binary's path.
pub fn build_proctor(profile: &str) -> Result<String> {
    let build = ["build", "--locked", "--bin=mcp-proctor", "--message-format=json-render-diagnostics", "--profile"];
    let messages = output(cargo().args(build).arg(profile))?;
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

    /// The next line that it prints.
    pub fn next_url(&mut self) -> Result<String> {
        // With no room to read ahead, the lines that follow stay in the pipe.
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
