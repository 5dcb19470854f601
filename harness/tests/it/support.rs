//! Running the binary, and the mock as a process.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_mcp-proctor");

pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }

    /// The requirements of the JSON report's findings with this severity.
    pub fn findings(&self, severity: &str) -> Vec<String> {
        let report = self.json();
        let findings =
            report["findings"].as_array().into_iter().flatten().filter(|finding| finding["severity"] == severity);
        let mut ids: Vec<_> =
            findings.filter_map(|finding| finding["requirement"].as_str().map(str::to_owned)).collect();
        ids.sort();
        ids.dedup();
        ids
    }
}

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).env_remove("GITHUB_ACTIONS").stdin(Stdio::null());
    // `run` remembers its failures there.
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().expect("the binary runs");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Finished { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn proctor(arguments: &[&str]) -> Finished {
    finish(&mut command(arguments))
}

/// A scratch folder, in which the binary can be run.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().expect("a scratch folder can be made"));
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(&path, text)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command.current_dir(&self.0).env("XDG_CACHE_HOME", self.path(".cache"));
        command
    }

    pub fn proctor(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.command(arguments))
    }
}

/// `mock --http` as a process, which ends when this is dropped.
pub struct HttpMock {
    pub url: String,
    child: Child,
}

impl HttpMock {
    pub fn start(flags: &[&str]) -> HttpMock {
        HttpMock::of_command(&[&["mock", "--http", "127.0.0.1:0"], flags].concat())
    }

    /// Any command of ours that prints its URL first.
    pub fn of_command(arguments: &[&str]) -> HttpMock {
        let mut child = command(arguments).stdout(Stdio::piped()).spawn().expect("the command starts");
        let mut url = String::new();
        BufReader::new(child.stdout.as_mut().expect("stdout is piped"))
            .read_line(&mut url)
            .expect("the mock prints its URL");
        HttpMock { url: url.trim().to_owned(), child }
    }
}

impl Drop for HttpMock {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
