//! The project stays readable: its links lead somewhere, and its help has examples.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::proctor;

fn files(folder: &str, depth: usize, extension: &str) -> Vec<PathBuf> {
    let all = WalkDir::new(folder).max_depth(depth).into_iter().map(|entry| entry.unwrap().into_path());
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let slug = |heading: &str| {
        heading.trim().to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let text = read_to_string(page).unwrap();
    text.lines().any(|line| line.starts_with('#') && slug(line.trim_start_matches('#')) == anchor)
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in [files("..", 1, "md"), files("../docs", 1, "md"), files("../xtask/interop", 1, "md")].concat() {
        for found in link.captures_iter(&read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            if !target.exists() || found.get(2).is_some_and(|anchor| !has_heading(&target, anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_help_of_every_command_has_examples() {
    let help = proctor(&["--help"]).stdout;
    let listed = Regex::new(r"(?m)^  ([a-z-]+)  ").unwrap();
    let commands: Vec<_> = listed.captures_iter(&help).map(|found| found[1].to_owned()).collect();
    assert!(commands.len() > 10, "{help}");
    for command in commands.iter().filter(|command| *command != "help") {
        let help = proctor(&[command, "--help"]).stdout;
        let (_, examples) = help.split_once("Examples:").unwrap_or_else(|| panic!("{help}"));
        assert!(examples.contains(&format!("mcp-proctor {command}")), "{help}");
    }
}
