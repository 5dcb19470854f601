//! Runs the manual's example, with the files and commands that its page shows.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use super::TestRunner;
use crate::shell::{output, path_with, root};
use crate::{Result, peers};

const PAGE: &str = "docs/example.md";
/// The port on the page, for which a free one is put.
const PORT: &str = "8765";

pub fn test_all(runner: &mut TestRunner) {
    runner.run("the manual's example is lint-free, and its commands succeed", |runner| {
        let (page, folder) = (read_page()?, tempfile::tempdir()?);
        save_files(&page, folder.path())?;
        peers::lint_python(folder.path())?;
        commands(&page).try_for_each(|line| output(&mut in_shell(runner, line, folder.path())?).map(drop))
    });
    runner.run("the manual's example shows the traceback once it is broken", |runner| {
        let (page, folder) = (read_page()?.replace("* FROM tasks", "* FROM task"), tempfile::tempdir()?);
        save_files(&page, folder.path())?;
        let line = commands(&page).find(|line| line.contains(" run ")).ok_or("the page does not run its suite")?;
        let finished = in_shell(runner, &line.replace(" run ", " run --fail-fast "), folder.path())?.output()?;
        let report = String::from_utf8_lossy(&finished.stdout);
        let shows_cause = ["the tool crashed", "in list_tasks", "no such table"].iter().all(|it| report.contains(it));
        if finished.status.code() == Some(1) && shows_cause { Ok(()) } else { Err(report.into_owned().into()) }
    });
}

fn read_page() -> Result<String> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    Ok(std::fs::read_to_string(root().join(PAGE))?.replace(PORT, &port.to_string()))
}

/// Saves each block of code whose first line is a comment, under the name in that comment.
fn save_files(page: &str, folder: &Path) -> Result {
    for block in page.split("```").skip(1).step_by(2) {
        let (_language, text) = block.split_once('\n').ok_or("a block of code is empty")?;
        if let Some(name) = text.lines().next().and_then(|line| line.strip_prefix("# ")) {
            let path = folder.join(name);
            std::fs::create_dir_all(path.with_file_name(""))?;
            std::fs::write(path, text)?;
        }
    }
    Ok(())
}

fn commands(page: &str) -> impl Iterator<Item = &str> {
    page.lines().filter(|line| line.starts_with("mcp-proctor "))
}

/// In this shell, `mcp-proctor` is the binary under test, and `python` has the SDK.
fn in_shell(runner: &TestRunner, line: &str, folder: &Path) -> Result<Command> {
    let mut command = Command::new("sh");
    for program in [runner.proctor.clone(), peers::python_with_sdk()?] {
        let path = path_with(&Path::new(&program).with_file_name(""), &command)?;
        command.env("PATH", path);
    }
    command.args(["-c", line]).current_dir(folder).env("XDG_CACHE_HOME", folder);
    command.env_remove("GITHUB_ACTIONS");
    Ok(command)
}
