//! Installs and lints the peers in `xtask/interop/`: small servers and clients built on the official SDKs.

use std::process::Command;

use crate::Result;
use crate::shell::{Profile, cargo, command, output, root, scratch};

const RUFF: &str = "ruff==0.17.8";

/// A program on an official SDK. `xtask/interop/README.md` gives its arguments.
pub struct Peer {
    pub name: &'static str,
    /// The words that start it.
    start: Vec<String>,
}

impl Peer {
    /// Returns its command line with these arguments.
    pub fn words(&self, arguments: &[&str]) -> Vec<String> {
        self.start.iter().cloned().chain(arguments.iter().map(|word| (*word).to_owned())).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        command(&self.words(arguments))
    }
}

/// Installs the three peers. `profile` is for the one in Rust.
pub fn install_all(profile: Profile) -> Result<[Peer; 3]> {
    Ok([typescript()?, python()?, rust(profile)?])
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

fn typescript() -> Result<Peer> {
    npm("typescript", &["ci"])?;
    Ok(Peer { name: "typescript", start: vec!["node".into(), source("typescript/peer.js")] })
}

fn python() -> Result<Peer> {
    let python = installed("python/bin/python")?;
    if !std::fs::exists(&python)? {
        output(Command::new("python3").args(["-m", "venv", &installed("python")?]))?;
    }
    output(Command::new(&python).args(["-m", "pip", "install", "-r", &source("python/requirements.txt")]))?;
    Ok(Peer { name: "python", start: vec![python, source("python/peer.py")] })
}

fn rust(profile: Profile) -> Result<Peer> {
    cargo_on_rust_peer("build", profile, &[])?;
    Ok(Peer { name: "rust", start: vec![installed(&format!("rust/{}/rmcp-peer", profile.folder()))?] })
}

pub fn cargo_on_rust_peer(subcommand: &str, profile: Profile, arguments: &[&str]) -> Result<String> {
    let paths = ["--manifest-path", &source("rust/Cargo.toml"), "--target-dir", &installed("rust")?];
    let mut cargo = cargo();
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    output(cargo.args([subcommand, profile.flag(), "--locked"]).args(paths).args(arguments))
}

/// Installs the official conformance suite, which needs Node 22.
pub fn official_suite() -> Result<Peer> {
    npm("official", &["ci"])?;
    Ok(Peer { name: "official suite", start: vec!["node".into(), source("official/node_modules/.bin/conformance")] })
}

/// Runs each language's linter on its peer. The peers must be installed first.
pub fn lint() -> Result {
    npm("typescript", &["run", "lint"])?;
    output(Command::new(installed("python/bin/pip")?).args(["install", RUFF]))?;
    output(Command::new(installed("python/bin/ruff")?).arg("check").current_dir(source("python")))?;
    output(cargo().args(["fmt", "--check", "--manifest-path", &source("rust/Cargo.toml")]))?;
    cargo_on_rust_peer("clippy", Profile::Dev, &["--all-targets", "--", "--deny=warnings"]).map(drop)
}
