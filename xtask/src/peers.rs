//! Installs and lints the peers in `xtask/interop/`: small servers and clients built on the official SDKs.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::shell::{Profile, cargo, command, output, root, scratch};

const RUFF: &str = "ruff==0.17.8";

/// A program on an official SDK. `xtask/interop/README.md` gives its arguments.
pub struct Peer {
    pub name: &'static str,
    /// The name of its SDK in `scenarios/data/sdks`, if it is a server.
    pub sdk: &'static str,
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

/// Installs the bare servers on version 1 of two SDKs, on which most published servers still run. Call [`install_all`] first.
pub fn install_version_1() -> Result<[Peer; 2]> {
    let python = virtual_environment("python-1", "python/requirements-1.txt")?;
    Ok([
        Peer {
            name: "typescript 1",
            sdk: "TypeScript 1",
            start: vec!["node".into(), source("typescript/version-1.js")],
        },
        Peer { name: "python 1", sdk: "Python 1", start: vec![python, source("python/version_1.py")] },
    ])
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
    Ok(Peer { name: "typescript", sdk: "TypeScript 2", start: vec!["node".into(), source("typescript/peer.js")] })
}

fn python() -> Result<Peer> {
    let python = virtual_environment("python", "python/requirements.txt")?;
    Ok(Peer { name: "python", sdk: "Python 2", start: vec![python, source("python/peer.py")] })
}

/// The interpreter of the peer on Python, which must be installed first.
pub fn python_with_sdk() -> Result<String> {
    installed("python/bin/python")
}

/// Installs packages into an environment of this name, and returns the path of its Python.
fn virtual_environment(name: &str, requirements: &str) -> Result<String> {
    let python = installed(&format!("{name}/bin/python"))?;
    if !std::fs::exists(&python)? {
        output(Command::new("python3").args(["-m", "venv", &installed(name)?]))?;
    }
    output(Command::new(&python).args(["-m", "pip", "install", "-r", &source(requirements)]))?;
    Ok(python)
}

fn rust(profile: Profile) -> Result<Peer> {
    cargo_on_rust_peer("build", profile, &[])?;
    Ok(Peer { name: "rust", sdk: "Rust 3", start: vec![installed(&format!("rust/{}/rmcp-peer", profile.folder()))?] })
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
    Ok(Peer {
        name: "official suite",
        sdk: "",
        start: vec!["node".into(), source("official/node_modules/.bin/conformance")],
    })
}

/// Runs each language's linter on its peer. The peers must be installed first.
pub fn lint() -> Result {
    npm("typescript", &["run", "lint"])?;
    lint_python(Path::new(&source("python")))?;
    output(cargo().args(["fmt", "--check", "--manifest-path", &source("rust/Cargo.toml")]))?;
    cargo_on_rust_peer("clippy", Profile::Dev, &["--all-targets", "--", "--deny=warnings"]).map(drop)
}

pub fn lint_python(folder: &Path) -> Result {
    output(
        Command::new(virtual_environment("python", "python/requirements.txt")?).args(["-m", "pip", "install", RUFF]),
    )?;
    let check = ["check", "--no-cache", "--config", &source("python/ruff.toml")];
    output(Command::new(installed("python/bin/ruff")?).args(check).current_dir(folder)).map(drop)
}
