//! From the paths that a user names to the YAML documents in them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use mcp_proctor_scenarios::language::{Diagnostic, Node, Source};
use walkdir::{DirEntry, WalkDir};

/// Every document in the files, and in the YAML files below the folders, in the order of their paths. A file that is
/// reached twice is read once. A path that holds nothing is an error, so that a wrong one cannot pass.
pub fn documents(paths: &[impl AsRef<Path>]) -> Result<Vec<Node>, Diagnostic> {
    let mut all = Vec::new();
    let mut seen = HashSet::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let mut holds_any = false;
        let files = if path.is_dir() { yaml_files(path)? } else { vec![path.to_owned()] };
        for file in files {
            if !seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                holds_any = true;
                continue;
            }
            let before = all.len();
            all.extend(Node::documents(&Source::read(&file)?)?.into_iter().filter(|node| !is_baseline(node)));
            holds_any |= all.len() > before;
        }
        if !holds_any {
            let error = Diagnostic::unplaced(format!("there is no scenario in {}", path.display()));
            return Err(error.with_help("scenarios are in .yaml or .yml files; `mcp-proctor init` writes some"));
        }
    }
    Ok(all)
}

/// A baseline is often kept beside the scenarios that it excuses.
fn is_baseline(document: &Node) -> bool {
    document.get("known").is_some() && document.get("steps").is_none()
}

pub(super) fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    extension == "yaml" || extension == "yml"
}

fn yaml_files(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let is_left_out = |name: &str| name.starts_with('.') || name == "node_modules";
    let is_entered = |entry: &DirEntry| entry.depth() == 0 || !is_left_out(&entry.file_name().to_string_lossy());
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_entered) {
        let entry =
            entry.map_err(|error| Diagnostic::unplaced(format!("cannot read {}: {error}", folder.display())))?;
        if is_yaml(entry.path()) && !entry.path().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
