//! Installs mcp-proctor from a git URL and from its packaged archives, and runs each binary away from the checkout.
//! This shows that the repository and the packages hold every file that the build needs.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::shell::{cargo, output, root, scratch};

const BINARY: &str = "mcp-proctor";
const SIBLINGS: [&str; 3] = ["mcp-proctor-scenarios", "mcp-proctor-reports", "mcp-proctor-mock"];
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// An unoptimized build needs the same files, and is much quicker. The archives lack the workspace's profile, so it is
/// set here for both installs, which lets them share their compiled dependencies.
const QUICK_BUILD: [&str; 3] =
    ["--debug", "--config=profile.dev.debug=false", r#"--config=profile.dev.package."*".opt-level=0"#];

pub fn run() -> Result {
    let outside = tempfile::tempdir()?;
    // Compiled dependencies are kept for the next run.
    let builds = scratch("install")?;
    let install = |name: &str| {
        let mut install = cargo();
        install.current_dir(outside.path()).args(["install", "--root", name, "--target-dir"]).arg(&builds);
        install.args(QUICK_BUILD);
        install
    };

    let repository = outside.path().join("repository.git");
    commit_checkout(&repository)?;
    output(install("from-git").args(["--locked", "--git", &format!("file://{}", repository.display()), BINARY]))?;
    try_binary(outside.path(), "from-git")?;

    let sources = outside.path().join("sources");
    unpack_archives(&builds, &sources)?;
    let mut from_archives = install("from-archives");
    // The other crates of the workspace are not on crates.io until they are published.
    for sibling in SIBLINGS {
        let path = sources.join(format!("{sibling}-{VERSION}"));
        from_archives.arg("--config").arg(format!("patch.crates-io.{sibling}.path='{}'", path.display()));
    }
    output(from_archives.arg("--path").arg(sources.join(format!("{BINARY}-{VERSION}"))))?;
    fs::remove_dir_all(sources)?;
    try_binary(outside.path(), "from-archives")
}

/// Commits the files as they are now to a new repository. The checkout's own may be shallow, or lack recent edits.
fn commit_checkout(repository: &Path) -> Result {
    let git = || {
        let mut git = Command::new("git");
        git.current_dir(root()).arg("--git-dir").arg(repository).arg("--work-tree=.");
        git.args(["-c", "user.name=xtask", "-c", "user.email=xtask@example.invalid"]);
        git
    };
    output(Command::new("git").args(["init", "--bare"]).arg(repository))?;
    output(git().args(["add", "--all"]))?;
    output(git().args(["commit", "--no-gpg-sign", "-m", "checkout"]))?;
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
