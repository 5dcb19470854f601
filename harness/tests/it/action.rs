//! The script with which the GitHub Action starts the binary.

use std::process::Command;

use mcp_proctor::scenarios::language::{Node, Source};

use crate::support::{Finished, Folder, finish};

/// Runs the action's last step with `printf` as the binary, so that it prints each word on a line.
fn words_for(launch: &str) -> Finished {
    let action = Node::documents(&Source::read("../action.yml".as_ref()).unwrap()).unwrap()[0].to_value();
    let script = action["runs"]["steps"].as_array().unwrap().last().unwrap()["run"].as_str().unwrap().to_owned();
    let folder = Folder::with(&[]);
    let mut bash = Command::new("bash");
    bash.args(["-e", "-c", &script]).env("GITHUB_OUTPUT", folder.path("output"));
    finish(bash.envs([("PROCTOR_BINARY", "printf"), ("PROCTOR_COMMAND", r"%s\n"), ("PROCTOR_LAUNCH", launch)]))
}

#[test]
fn quotes_group_words_and_all_else_stays_as_it_is() {
    let printed = words_for(" node\n C:\\app\\server.js --name=\"a b\"'c\"' '' $(id) * ").stdout;
    assert_eq!(Vec::from_iter(printed.lines()), ["--", "node", r"C:\app\server.js", "--name=a bc\"", "", "$(id)", "*"]);
    assert_eq!(words_for("node 'server.js").status, 2);
}
