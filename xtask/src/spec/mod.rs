//! Checks the catalogue and our message shapes against the official specification data, which is not in this repository.
//!
//! `sections` checks that the catalogue cites every normative section. For the shapes, `generate` makes valid messages
//! from the official schemas, `mutate` damages them, and `compare` checks that we accept exactly those that the
//! schemas accept, apart from the `errata`.

mod compare;
mod errata;
mod generate;
mod mutate;
mod official;
mod sections;

use std::path::Path;

use crate::Result;

pub fn run(dir: &Path) -> Result {
    let mut problems = sections::uncited(&read(&dir.join("normative-sections.tsv"))?)?;
    problems.extend(compare::problems(dir)?);
    for problem in &problems {
        println!("{problem}");
    }
    if problems.is_empty() { Ok(()) } else { Err(format!("{} problems, listed above", problems.len()).into()) }
}

fn read(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
