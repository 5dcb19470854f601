//! Each crate's modules import only downward, in the order that `docs/architecture.md` states.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

const CRATES: [&str; 4] = ["harness/src", "mock-server/src", "reports/src", "scenarios/src"];

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// For each heading that is a folder's path, the row of each module in the table below it.
fn stated_rows() -> BTreeMap<String, BTreeMap<String, usize>> {
    let page = read_to_string(repository().join("docs/architecture.md")).unwrap();
    let name = Regex::new(r"`(\w+)`").unwrap();
    let mut folders = BTreeMap::new();
    for section in page.split("\n#") {
        let heading = section.lines().next().unwrap_or_default();
        let Some(folder) = heading.split('`').nth(1).filter(|folder| folder.contains("/src")) else { continue };
        let first_cells = section.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
        let mut rows = BTreeMap::new();
        for (row, cell) in first_cells.enumerate() {
            for found in name.captures_iter(&format!("`{cell}")) {
                rows.insert(found[1].to_owned(), row);
            }
        }
        folders.insert(folder.to_owned(), rows);
    }
    folders
}

/// A file's module path within its crate, such as `["judge", "rules"]` for `judge/rules/mod.rs`.
fn module_path(source_folder: &Path, file: &Path) -> Vec<String> {
    let relative = file.strip_prefix(source_folder).unwrap().with_extension("");
    let parts = relative.iter().map(|part| part.to_string_lossy().into_owned());
    parts.filter(|part| !["mod", "lib", "main"].contains(&part.as_str())).collect()
}

/// The paths from the crate's root that a file names by `crate::` or `super::`, outside comments and its tests.
fn imported_paths(module: &[String], text: &str) -> Vec<Vec<String>> {
    let path = Regex::new(r"\b(crate|super)::((?:\w+::)*)(?:\{([^;]*)\}|(\w+))").unwrap();
    let without_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let code: Vec<_> = without_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut paths = Vec::new();
    for found in path.captures_iter(&code.join("\n")) {
        for item in found.get(3).or(found.get(4)).unwrap().as_str().split(',') {
            let mut full = module.to_vec();
            for part in format!("{}::{}{}", &found[1], &found[2], item.trim()).split("::") {
                match part {
                    "crate" => full.clear(),
                    "super" => drop(full.pop()),
                    _ => full.push(part.to_owned()),
                }
            }
            paths.push(full);
        }
    }
    paths
}

/// The module that each name which a folder's root re-exports comes from.
fn re_exports(root_file: &Path) -> BTreeMap<String, String> {
    let statement = Regex::new(r"pub(?:\(\w+\))? use (?:self::)?(\w+)::([^;]*);").unwrap();
    let mut homes = BTreeMap::new();
    for found in statement.captures_iter(&read_to_string(root_file).unwrap()) {
        for name in found[2].split(|c: char| !c.is_alphanumeric() && c != '_') {
            homes.insert(name.to_owned(), found[1].to_owned());
        }
    }
    homes
}

fn rust_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let all = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    all.filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
}

/// Each import in `folder` that does not go to a lower row, and each module that its table lacks or only imagines.
fn violations(folder: &str, rows: &BTreeMap<String, usize>) -> BTreeSet<String> {
    let source_folder = repository().join(CRATES.into_iter().find(|root| folder.starts_with(root)).unwrap());
    let folder_path = repository().join(folder);
    let prefix = module_path(&source_folder, &folder_path);
    let homes = re_exports(&folder_path.join(if prefix.is_empty() { "lib.rs" } else { "mod.rs" }));

    let mut violations = BTreeSet::new();
    let mut modules = BTreeSet::new();
    for file in rust_files(&folder_path) {
        let module = module_path(&source_folder, &file);
        let Some(importer) = module.get(prefix.len()) else { continue };
        modules.insert(importer.clone());
        for path in imported_paths(&module, &read_to_string(&file).unwrap()) {
            let Some([name, ..]) = path.strip_prefix(&prefix[..]) else { continue };
            let imported = if rows.contains_key(name) { name } else { homes.get(name).unwrap_or(name) };
            if imported != importer && rows.get(imported).is_some_and(|row| Some(row) <= rows.get(importer)) {
                violations
                    .insert(format!("{folder}: `{}` imports `{imported}`, which is not below it", module.join("::")));
            }
        }
    }
    for name in modules.symmetric_difference(&rows.keys().cloned().collect()) {
        violations.insert(format!("{folder}: `{name}` is in only one of the folder and its table"));
    }
    violations
}

#[test]
fn every_import_goes_to_a_lower_row() {
    let stated = stated_rows();
    for source_folder in CRATES {
        assert!(stated.contains_key(source_folder), "docs/architecture.md has no table for {source_folder}");
    }
    let all: Vec<_> = stated.iter().flat_map(|(folder, rows)| violations(folder, rows)).collect();
    assert!(all.is_empty(), "the code and docs/architecture.md disagree:\n{}", all.join("\n"));
}

#[test]
fn an_order_that_is_upside_down_is_refused() {
    for (folder, mut rows) in stated_rows() {
        for row in rows.values_mut() {
            *row = usize::MAX - *row;
        }
        assert!(violations(&folder, &rows).iter().any(|text| text.contains("not below it")), "{folder}");
    }
}
