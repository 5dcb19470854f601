//! Installs the packages in a fresh folder, as a user with no Rust would, and uses them on a server on an official SDK.
//!
//! `xtask/packages/trial` has that user's project.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::npm::npm;
use super::{build, copy_into, files_in, install_tools, source};
use crate::shell::{Profile, command, output, scratch};
use crate::{Result, peers};

/// What the failing scenario's finding says.
const FINDING: &str = r#"expected "tea", found "milk""#;

struct Project {
    folder: tempfile::TempDir,
    packages: Vec<PathBuf>,
    server: Vec<String>,
}

pub fn run() -> Result {
    let (packages, tools) = (scratch("dist-trial")?, install_tools()?);
    build(Profile::Dev, &packages)?;
    let server = peers::typescript()?.words(&["server", "stdio"]);
    lint(&tools)?;
    let project = Project { folder: tempfile::tempdir()?, packages: files_in(&packages)?, server };
    copy_into(project.folder.path(), files_in(&source("trial"))?)?;
    copy_into(&project.folder.path().join("mcp-tests"), files_in(&source("trial/mcp-tests"))?)?;
    project.try_wheel(&tools)?;
    project.try_npm()
}

fn lint(tools: &Path) -> Result {
    peers::lint_python(&source(""))?;
    output(Command::new(tools.join("mypy")).arg("--cache-dir").arg(scratch("mypy")?).current_dir(source("python")))?;
    output(npm(&source("npm")).args(["run", "lint"]))?;
    println!("ok      the packages pass ruff, mypy, eslint and tsc");
    Ok(())
}

impl Project {
    fn try_wheel(&self, tools: &Path) -> Result {
        let wheel = self.packages_ending_in("whl").pop().ok_or("no wheel was built")?;
        self.expect_check(&[&tools.join("uvx").to_string_lossy(), "--from", &wheel, "mcp-proctor"])?;
        output(&mut self.command(&["python3", "-m", "venv", ".venv"])?)?;
        output(self.command(&[".venv/bin/pip", "install", &wheel, "pytest", "-c"])?.arg(source("requirements.txt")))?;
        self.expect_check(&[".venv/bin/mcp-proctor"])?;

        let server = self.server.iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(" ");
        let suite = [".venv/bin/pytest", "mcp-tests", "--mcp-server", &server];
        self.expect(&suite, 1, &["1 failed, 2 passed, 1 skipped", FINDING])?;
        self.expect(&[&suite[..], &["-k", "plain"]].concat(), 0, &["1 passed, 3 deselected"])?;
        self.expect(&[".venv/bin/pytest", "mcp-tests", "--mcp-server", "no-such-server"], 1, &["4 failed"])?;
        // Without a server, the plugin collects nothing.
        self.expect(&[".venv/bin/pytest"], 0, &["collected 4 items", "4 passed"])
    }

    fn try_npm(&self) -> Result {
        let installed = source("npm/node_modules/vitest").display().to_string();
        output(self.command(&["npm", "install", "--offline", &installed])?.args(self.packages_ending_in("tgz")))?;
        self.expect_check(&["npx", "--no-install", "mcp-proctor"])?;
        let vitest = ["npx", "--no-install", "vitest", "run", "vitest"];
        self.expect(&vitest, 1, &["1 failed | 4 passed | 1 skipped", FINDING])?;
        self.expect(&[&vitest[..], &["-t", "plain"]].concat(), 0, &["1 passed | 5 skipped"])?;
        let node = ["node", "--test", "--test-reporter=spec", "node.test.js"];
        self.expect(&node, 1, &["pass 6", "fail 1", "skipped 1", FINDING])?;
        let tsc = source("npm/node_modules/.bin/tsc").display().to_string();
        let types = source("npm/node_modules/@types").display().to_string();
        self.expect(&[&tsc, "--typeRoots", &types], 0, &[])
    }

    fn packages_ending_in(&self, extension: &str) -> Vec<String> {
        let matching = self.packages.iter().filter(|path| path.extension().is_some_and(|own| own == extension));
        matching.map(|path| path.display().to_string()).collect()
    }

    fn expect_check(&self, start: &[&str]) -> Result {
        let check = ["check", "--revision", "2025-11-25", "--"];
        let server: Vec<&str> = self.server.iter().map(String::as_str).collect();
        self.expect(&[start, &check, &server].concat(), 0, &["PASS"])
    }

    fn expect(&self, words: &[&str], status: i32, parts: &[&str]) -> Result {
        let finished = self.command(words)?.output()?;
        let printed = String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned();
        if finished.status.code() != Some(status) || !parts.iter().all(|part| printed.contains(part)) {
            return Err(format!("expected status {status} and {parts:?} from {words:?}:\n{printed}").into());
        }
        println!("ok      {}", words.join(" "));
        Ok(())
    }

    fn command(&self, words: &[&str]) -> Result<Command> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let has_rust = |folder: &PathBuf| ["cargo", "rustc", "mcp-proctor"].iter().any(|it| folder.join(it).exists());
        let path = std::env::join_paths(std::env::split_paths(&inherited).filter(|folder| !has_rust(folder)))?;
        let cache = self.folder.path().join(".cache");
        let mut command = command(words);
        command.current_dir(&self.folder).env("PATH", path).env("XDG_CACHE_HOME", cache).env("NO_COLOR", "1");
        command.env("TRIAL_SERVER", serde_json::to_string(&self.server)?).env_remove("GITHUB_ACTIONS");
        Ok(command)
    }
}
