//! Builds what users install: a wheel, the packages for npm, and an archive of the binary.

mod npm;
mod trial;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use trial::run as try_packages;

use crate::shell::{Profile, output, path_with, root, scratch};
use crate::{Result, cross};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

#[derive(clap::Args)]
pub struct Args {
    /// Only pack the launcher for npm, naming every platform whose package is in target/dist
    #[arg(long)]
    launcher_only: bool,
}

pub fn run(args: &Args) -> Result {
    let folder = scratch("dist")?;
    if args.launcher_only {
        npm::pack_launcher(&folder)?;
    } else {
        build(Profile::Release, &folder)?;
    }
    fs::read_dir(folder)?.try_for_each(|entry| entry.map(|entry| println!("{}", entry.path().display())))?;
    Ok(())
}

/// Empties `folder`, and puts this platform's packages there.
fn build(profile: Profile, folder: &Path) -> Result {
    fs::remove_dir_all(folder).and_then(|()| fs::create_dir(folder))?;
    let binary = build_wheel(profile, folder)?;
    pack_archive(&binary, folder)?;
    npm::pack_binary(&binary, folder)?;
    npm::pack_launcher(folder)
}

/// On Linux the binary is static, so that it runs on Alpine and on old distributions.
fn target() -> Result<String> {
    match OS {
        "linux" => Ok(format!("{ARCH}-unknown-linux-musl")),
        "macos" => Ok(format!("{ARCH}-apple-darwin")),
        "windows" => Ok(format!("{ARCH}-pc-windows-msvc")),
        other => Err(format!("there are no packages for {other}").into()),
    }
}

/// Returns the path of the binary that the wheel holds.
fn build_wheel(profile: Profile, folder: &Path) -> Result<PathBuf> {
    let (target, tools) = (target()?, install_tools()?);
    // maturin takes licences only from beside `pyproject.toml`.
    copy_into(&source("python"), LICENCES.map(|file| root().join(file)))?;
    let mut maturin = Command::new(tools.join("maturin"));
    maturin.args(["build", profile.flag(), "--target", &target, "--out"]).arg(folder).current_dir(source("python"));
    if let Profile::Dev = profile {
        maturin.arg(r#"--config=profile.dev.package."*".opt-level=0"#);
    }
    if OS == "linux" {
        // The binary needs no libc, so it suits both kinds of Linux. zig has musl, and compiles our dependencies' C for it.
        maturin.args(["--compatibility", "manylinux_2_17", "musllinux_1_1"]);
        maturin.args(["--zig", "--", "-Clink-self-contained=no"]);
    } else if OS == "windows" {
        maturin.env("RUSTFLAGS", "-Ctarget-feature=+crt-static");
    }
    let path = path_with(&tools, &maturin)?;
    let builds = cross::use_toolchain_for(&target, maturin.env("PATH", path))?;
    output(&mut maturin)?;
    Ok(builds.join(target).join(profile.folder()).join(format!("mcp-proctor{EXE_SUFFIX}")))
}

/// Installs maturin and the other tools from PyPI. Returns the folder of their programs.
fn install_tools() -> Result<PathBuf> {
    let environment = scratch("dist-tools")?;
    let (python, programs) = if cfg!(windows) { ("python", "Scripts") } else { ("python3", "bin") };
    let programs = environment.join(programs);
    if !programs.exists() {
        output(Command::new(python).args(["-m", "venv"]).arg(&environment))?;
    }
    output(Command::new(programs.join("python")).args(["-m", "pip", "install", "-r"]).arg(source("requirements.txt")))?;
    Ok(programs)
}

/// What the GitHub Action downloads.
fn pack_archive(binary: &Path, folder: &Path) -> Result {
    let name = format!("mcp-proctor-{}", target()?);
    let staged = tempfile::tempdir()?;
    copy_into(&staged.path().join(&name).join("bin"), [binary])?;
    copy_into(&staged.path().join(&name), LICENCES.into_iter().chain(["README.md"]).map(|file| root().join(file)))?;
    // GNU tar would take the drive of an absolute path on Windows for a host.
    let archive = format!("{name}.tar.gz");
    output(Command::new("tar").args(["czf", &archive, &name]).current_dir(&staged))?;
    copy_into(folder, [staged.path().join(archive)])
}

fn source(path: &str) -> PathBuf {
    root().join("xtask/packages").join(path)
}

fn copy_into(folder: &Path, files: impl IntoIterator<Item: AsRef<Path>>) -> Result {
    fs::create_dir_all(folder)?;
    for file in files {
        fs::copy(&file, folder.join(file.as_ref().file_name().ok_or("a path names no file")?))?;
    }
    Ok(())
}

/// The paths of the files in a folder.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.is_file());
    files.sort();
    Ok(files)
}
