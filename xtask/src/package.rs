//! Proves that both ways of installing give a binary that works away from the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::shell::{cargo, output, root, scratch};

const BINARY: &str = "mcp-proctor";
const SIBLINGS: [&str; 3] = ["mcp-proctor-scenarios", "mcp-proctor-reports", "mcp-proctor-mock"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run() -> Result {
    let away = tempfile::tempdir()?;
    // Compiled dependencies are kept for the next run.
    let builds = scratch("install")?;
    let install = |name: &str| {
        let mut install = cargo();
        install.current_dir(away.path()).args(["install", "--root", name, "--target-dir"]).arg(&builds);
        install
    };

    let repository = away.path().join("repository.git");
    commit_checkout(&repository)?;
    output(install("from-git").args(["--locked", "--git", &format!("file://{}", repository.display()), BINARY]))?;
    try_binary(away.path(), "from-git")?;

    let sources = away.path().join("sources");
    unpack_archives(&builds, &sources)?;
    let mut from_archives = install("from-archives");
    // Before publication, the registry does not have the siblings.
    for sibling in SIBLINGS {
        let path = sources.join(format!("{sibling}-{VERSION}"));
        from_archives.arg("--config").arg(format!("patch.crates-io.{sibling}.path='{}'", path.display()));
    }
    output(from_archives.arg("--path").arg(sources.join(format!("{BINARY}-{VERSION}"))))?;
    fs::remove_dir_all(sources)?;
    try_binary(away.path(), "from-archives")
}

/// A repository of its own has the files as they are now, and serves where the checkout is shallow or has no history.
fn commit_checkout(repository: &Path) -> Result {
    output(Command::new("git").args(["init", "--bare"]).arg(repository))?;
    let commit = [
        "-c",
        "user.name=xtask",
        "-c",
        "user.email=xtask@example.invalid",
        "commit",
        "--no-gpg-sign",
        "-m",
        "checkout",
    ];
    for step in [&["add", "--all"][..], &commit] {
        output(
            Command::new("git").current_dir(root()).arg("--git-dir").arg(repository).arg("--work-tree=.").args(step),
        )?;
    }
    Ok(())
}

fn unpack_archives(builds: &Path, into: &Path) -> Result {
    let package = ["package", "--workspace", "--exclude=xtask", "--no-verify", "--allow-dirty", "--target-dir"];
    output(cargo().args(package).arg(builds))?;
    fs::create_dir(into)?;
    for name in SIBLINGS.into_iter().chain([BINARY]) {
        let archive = builds.join(format!("package/{name}-{VERSION}.crate"));
        output(Command::new("tar").arg("xzf").arg(archive).current_dir(into))?;
    }
    Ok(())
}

fn try_binary(folder: &Path, name: &str) -> Result {
    let binary = folder.join(name).join("bin").join(BINARY);
    output(Command::new(binary).args(["check", "--mock", "--strict"]).current_dir(folder))?;
    println!("ok      installed {name}, and `check --mock` passes");
    Ok(())
}
