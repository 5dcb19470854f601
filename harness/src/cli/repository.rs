//! Paths from the root of the repository, which is how GitHub looks for the file of an annotation or an alert.

use std::path::{Path, PathBuf};

use mcp_proctor_reports::{Location, Report};

/// Gives such a path to each finding and stale entry in a file. One that a saved report has already is kept.
pub fn add_paths(report: &mut Report) {
    let of_findings =
        report.findings.iter_mut().filter_map(|it| Some((it.location.as_ref()?, &mut it.repository_path)));
    let of_entries = report.stale.iter_mut().map(|stale| (&stale.location, &mut stale.repository_path));
    for (location, path) in of_findings.chain(of_entries).filter(|(_, path)| path.is_none()) {
        *path = from_root(location);
    }
}

fn from_root(location: &Location) -> Option<String> {
    let file = Path::new(&location.file).canonicalize().ok()?;
    let root = root_above(&file)?;
    Some(file.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A workflow's own checkout wins over a submodule in it. Without git, a checkout has no `.git` at all.
fn root_above(file: &Path) -> Option<PathBuf> {
    let is_checkout = |folder: &Path| folder.join(".git").exists();
    let workspace = std::env::var_os("GITHUB_WORKSPACE").and_then(|folder| Path::new(&folder).canonicalize().ok());
    let workspace = workspace.filter(|folder| file.starts_with(folder));
    if workspace.as_deref().is_some_and(is_checkout) {
        return workspace;
    }
    file.ancestors().skip(1).find(|folder| is_checkout(folder)).map(Path::to_owned).or(workspace)
}
