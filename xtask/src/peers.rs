//! Installs the peers in `xtask/interop/` from their registries, and lints them.

use std::process::Command;

use crate::Result;
use crate::shell::{cargo, command, output, root, scratch};

const RUFF: &str = "ruff==0.17.8";

/// A program on an official SDK. `xtask/interop/README.md` gives its arguments.
pub struct Peer {
    pub name: &'static str,
    start: Vec<String>,
}

impl Peer {
    /// Its command line.
    pub fn words(&self, arguments: &[&str]) -> Vec<String> {
        self.start.iter().cloned().chain(arguments.iter().map(|word| (*word).to_owned())).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        command(&self.words(arguments))
    }
}

pub fn all() -> Result<[Peer; 3]> {
    Ok([typescript()?, python()?, rust()?])
}

fn source(path: &str) -> String {
    root().join("xtask/interop").join(path).display().to_string()
}

fn installed(path: &str) -> Result<String> {
    Ok(scratch("interop")?.join(path).display().to_string())
}

fn npm(folder: &str, arguments: &[&str]) -> Result {
    output(Command::new("npm").args(arguments).current_dir(source(folder))).map(drop)
}

pub fn typescript() -> Result<Peer> {
    npm("typescript", &["ci"])?;
    Ok(Peer { name: "typescript", start: vec!["node".into(), source("typescript/peer.js")] })
}

pub fn python() -> Result<Peer> {
    let python = installed("python/bin/python")?;
    if !std::fs::exists(&python)? {
        output(Command::new("python3").args(["-m", "venv", &installed("python")?]))?;
    }
    output(Command::new(&python).args(["-m", "pip", "install", "-r", &source("python/requirements.txt")]))?;
    Ok(Peer { name: "python", start: vec![python, source("python/peer.py")] })
}

pub fn rust() -> Result<Peer> {
    cargo_on_rust_peer("build", &[])?;
    Ok(Peer { name: "rust", start: vec![installed("rust/release/rmcp-peer")?] })
}

pub fn cargo_on_rust_peer(verb: &str, arguments: &[&str]) -> Result<String> {
    let place = ["--manifest-path", &source("rust/Cargo.toml"), "--target-dir", &installed("rust")?];
    output(cargo().args([verb, "--release", "--locked"]).args(place).args(arguments))
}

/// The official conformance suite, which needs Node 22.
pub fn official_suite() -> Result<Peer> {
    npm("official", &["ci"])?;
    Ok(Peer { name: "official suite", start: vec!["node".into(), source("official/node_modules/.bin/conformance")] })
}

/// The peers must be installed.
pub fn lint() -> Result {
    npm("typescript", &["run", "lint"])?;
    output(Command::new(installed("python/bin/pip")?).args(["install", RUFF]))?;
    output(Command::new(installed("python/bin/ruff")?).arg("check").current_dir(source("python")))?;
    output(cargo().args(["fmt", "--check", "--manifest-path", &source("rust/Cargo.toml")]))?;
    cargo_on_rust_peer("clippy", &["--all-targets", "--", "--deny=warnings"]).map(drop)
}
