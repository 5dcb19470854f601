//! The YAML files that are compiled into the crate: the catalogue, the shapes, the suites and the seeded faults.

use crate::yaml::{Diagnostic, Node, Source};

/// The path and text of each file in `scenarios/data`, sorted by path. `build.rs` writes the list.
static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Reads every YAML document below `folder` with `read`, in the order of the files' paths.
///
/// # Panics
/// If a file is invalid. The tests load every file, so a release has none that is.
pub fn load<T>(folder: &str, read: impl Fn(&Node) -> Result<T, Diagnostic>) -> Vec<T> {
    try_load(folder, read).unwrap_or_else(|error| panic!("invalid built-in data\n{error}"))
}

/// Reads the one YAML document of a file.
///
/// # Panics
/// If the file is missing or invalid.
pub fn load_file<T>(path: &str, read: impl Fn(&Node) -> Result<T, Diagnostic>) -> T {
    let (_, text) = FILES.iter().find(|(name, _)| *name == path).expect("the file is built in");
    let read = Node::documents(&Source::new(path, *text)).and_then(|documents| read(&documents[0]));
    read.unwrap_or_else(|error| panic!("invalid built-in data\n{error}"))
}

fn try_load<T>(folder: &str, read: impl Fn(&Node) -> Result<T, Diagnostic>) -> Result<Vec<T>, Diagnostic> {
    let mut loaded = Vec::new();
    for (path, text) in files(folder) {
        for document in Node::documents(&Source::new(path, text))? {
            loaded.push(read(&document)?);
        }
    }
    Ok(loaded)
}

/// Returns the path and text of each file below `folder`.
pub(crate) fn files(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let prefix = format!("{folder}/");
    FILES.iter().copied().filter(move |(path, _)| path.starts_with(&prefix))
}
