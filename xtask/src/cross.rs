//! Compiles for other platforms than this one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::shell::{output, path_with, root, scratch};

/// The release for which conda-forge has the standard library of both of these.
const RUST: &str = "1.96.0";
const TYPE_CHECKED: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

/// Runs clippy for Windows and macOS. Nothing is linked, so it needs none of their tools.
pub fn check() -> Result {
    for target in TYPE_CHECKED {
        let mut clippy = Command::new("cargo");
        clippy.args(["clippy", "--locked", "--target", target]).current_dir(root());
        // These build scripts would compile C. Cargo skips one whose results are given under its `links` name.
        for library in ["mimalloc", &ring_library()?] {
            clippy.arg(format!("--config=target.{target}.{library}.rustc-link-lib=[]"));
        }
        use_toolchain_for(target, &mut clippy)?;
        output(clippy.args(["--", "--deny=warnings"]))?;
        println!("ok      clippy for {target}");
    }
    Ok(())
}

fn ring_library() -> Result<String> {
    let id = output(crate::shell::cargo().args(["pkgid", "ring"]))?;
    let version = id.trim().rsplit('@').next().unwrap_or_default();
    Ok(format!("ring_core_{}_", version.replace('.', "_")))
}

/// Sets up a command that runs cargo, so that it can compile for `target`. Returns the folder that it builds in.
///
/// If the usual toolchain lacks that target, one from conda-forge is used. That has no standard library for musl, and so
/// builds it from its source.
pub fn use_toolchain_for(target: &str, command: &mut Command) -> Result<PathBuf> {
    let builds = scratch("cross")?;
    command.env("CARGO_TARGET_DIR", &builds);
    if has_standard_library(Path::new("rustc"), target)? {
        return Ok(builds);
    }
    let programs = toolchain_from_conda()
        .map_err(|error| format!("run `rustup target add {target}`, or install micromamba ({error})"))?;
    if !has_standard_library(&programs.join("rustc"), target)? {
        command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", "std");
    }
    let path = path_with(&programs, command)?;
    command.env("PATH", path).env("CARGO", programs.join("cargo")).env_remove("LD_LIBRARY_PATH");
    Ok(builds)
}

fn has_standard_library(rustc: &Path, target: &str) -> Result<bool> {
    let folder = output(Command::new(rustc).args(["--print=target-libdir", "--target", target]))?;
    Ok(Path::new(folder.trim()).exists())
}

/// Returns the folder of its programs.
fn toolchain_from_conda() -> Result<PathBuf> {
    let prefix = root().join("target/cross-rust");
    if !prefix.join("bin/cargo").exists() {
        let names = ["rust".to_owned(), "rust-src".to_owned()];
        let names = names.into_iter().chain(TYPE_CHECKED.map(|target| format!("rust-std-{target}")));
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--channel=conda-forge", "--prefix"]).arg(&prefix);
        output(create.args(names.map(|name| format!("{name}={RUST}"))))?;
    }
    Ok(prefix.join("bin"))
}
