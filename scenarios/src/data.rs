//! The YAML that ships inside the crate: the catalogue, the built-in suites and the seeded faults.

use std::sync::Arc;

use crate::language::{Diagnostic, Node, Source};

#[derive(rust_embed::Embed)]
#[folder = "data"]
struct Data;

/// Reads every YAML document below `folder` with `read`, in the order of the files' paths.
///
/// # Panics
/// If the shipped data is invalid, which the tests rule out.
pub fn load<T>(folder: &str, read: impl Fn(&Node) -> Result<T, Diagnostic>) -> Vec<T> {
    let inside = |path: &str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    let mut paths: Vec<_> = Data::iter().filter(|path| inside(path) && path.ends_with(".yaml")).collect();
    paths.sort();
    let load_file = |source: Arc<Source>| Node::documents(&source)?.iter().map(&read).collect::<Result<Vec<T>, _>>();
    paths
        .iter()
        .filter_map(|path| Some(Source::new(path.as_ref(), String::from_utf8_lossy(&Data::get(path)?.data))))
        .flat_map(|source| load_file(source).unwrap_or_else(|error| panic!("invalid built-in data\n{error}")))
        .collect()
}
