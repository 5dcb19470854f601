//! Holds the catalogue and the message shapes against the official specification data, which is not in this repository.

mod compare;
mod errata;
mod generate;
mod mutate;
mod official;
mod sections;

use std::path::Path;

use crate::Result;

pub fn run(dir: &Path) -> Result {
    let problems = [sections::uncited(&read(&dir.join("normative-sections.tsv"))?)?, compare::problems(dir)?].concat();
    problems.iter().for_each(|problem| println!("{problem}"));
    if problems.is_empty() { Ok(()) } else { Err(format!("{} problems, listed above", problems.len()).into()) }
}

fn read(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
