//! Writes two files for the crate to include: `files.rs`, which embeds the YAML files of `data`, and `ids.rs`, which
//! has a constant for each requirement's id.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=data");
    let data = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("data");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let files = yaml_files(&data)?;

    let mut embedded = String::from("&[\n");
    let mut ids = Vec::new();
    for (name, path) in &files {
        writeln!(embedded, "    ({name:?}, include_str!({path:?})),")?;
        if name.starts_with("catalogue/") {
            ids.extend(fs::read_to_string(path)?.lines().filter_map(id_on_line));
        }
    }
    fs::write(out.join("files.rs"), embedded + "]")?;

    let mut constants = String::new();
    for (index, id) in ids.iter().enumerate() {
        let name = id.replace(['.', '-'], "_").to_uppercase();
        writeln!(constants, "pub const {name}: RequirementId = RequirementId({index});")?;
    }
    writeln!(constants, "pub(crate) static NAMES: &[&str] = &{ids:?};")?;
    fs::write(out.join("ids.rs"), constants)?;
    Ok(())
}

/// Returns each YAML file below `folder`, with its name relative to `folder`, sorted by that name.
fn yaml_files(folder: &Path) -> Result<Vec<(String, PathBuf)>, Box<dyn std::error::Error>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "yaml") {
            let name = path.strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
            files.push((name, path));
        }
    }
    files.sort();
    Ok(files)
}

/// Returns the id on a line such as `- id: ping.answered`, with which each catalogue entry starts.
fn id_on_line(line: &str) -> Option<String> {
    let id = line.strip_prefix("- id:")?.split_whitespace().next()?;
    Some(id.to_owned())
}
