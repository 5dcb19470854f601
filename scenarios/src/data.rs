//! The YAML that ships inside the crate: the catalogue, the built-in suites and the seeded faults.

use std::sync::Arc;

use crate::yaml::{Diagnostic, Node, Source};

/// The path and text of each file, sorted by path. `build.rs` writes the list.
static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Reads every YAML document below `folder` with `read`, in the order of the files' paths.
///
/// # Panics
/// If the shipped data is invalid, which the tests rule out.
pub fn load<T>(folder: &str, read: impl Fn(&Node) -> Result<T, Diagnostic>) -> Vec<T> {
    let is_inside = |path: &str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    let load_file = |source: Arc<Source>| Node::documents(&source)?.iter().map(&read).collect::<Result<Vec<T>, _>>();
    FILES
        .iter()
        .filter(|(path, _)| is_inside(path))
        .map(|(path, text)| Source::new(*path, *text))
        .flat_map(|source| load_file(source).unwrap_or_else(|error| panic!("invalid built-in data\n{error}")))
        .collect()
}
