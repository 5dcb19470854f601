//! Finds the shared documents that apply to a scenario: those of its own file, and of the files that it includes.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mcp_proctor_scenarios::language::{Diagnostic, Node, Source, shared};

use super::files::is_yaml;
use super::is_script;

/// How many files may include each other in a row.
const MAX_DEPTH: usize = 16;

/// The shared documents of each file, by the file's real path.
#[derive(Default)]
pub struct SharedDocuments {
    by_file: HashMap<PathBuf, Vec<Rc<Node>>>,
    /// Saves asking the system for the real path of a file for each scenario in it.
    real_paths: HashMap<String, PathBuf>,
}

impl SharedDocuments {
    /// Takes the shared ones out of documents that have been read already, and returns the others.
    pub fn take_from(&mut self, documents: Vec<Node>) -> Result<Vec<Node>, Diagnostic> {
        let mut others = Vec::new();
        for document in documents {
            let file = self.real_path(&document.place.source.name);
            let of_file = self.by_file.entry(file).or_default();
            if shared::is_shared(&document) && !is_script(&document) {
                shared::check(&document)?;
                of_file.push(Rc::new(document));
            } else {
                others.push(document);
            }
        }
        Ok(others)
    }

    /// Returns the scenario with all that it shares written out.
    pub fn join(&mut self, scenario: &Node) -> Result<Node, Diagnostic> {
        let file = self.real_path(&scenario.place.source.name);
        let mut found = Found::default();
        self.add_file(file, &mut found, 0)?;
        self.add_included_by(scenario, &mut found, 0)?;
        shared::join(&found.documents.iter().map(Rc::as_ref).collect::<Vec<_>>(), scenario)
    }

    /// Every file that was read, be it only because another includes it.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.real_paths.keys().map(PathBuf::from)
    }

    fn real_path(&mut self, name: &str) -> PathBuf {
        let resolve = || Path::new(name).canonicalize().unwrap_or_else(|_| name.into());
        self.real_paths.entry(name.to_owned()).or_insert_with(resolve).clone()
    }

    /// A file counts once, however many ways lead to it.
    fn add_file(&mut self, file: PathBuf, found: &mut Found, depth: usize) -> Result<(), Diagnostic> {
        let documents = self.by_file.get(&file).cloned().unwrap_or_default();
        if found.files.insert(file) {
            for document in documents {
                self.add_included_by(&document, found, depth)?;
                found.documents.push(document);
            }
        }
        Ok(())
    }

    fn add_included_by(&mut self, document: &Node, found: &mut Found, depth: usize) -> Result<(), Diagnostic> {
        for written in document.get("include").map(Node::items).unwrap_or_default() {
            if depth == MAX_DEPTH {
                return Err(written.error(format!("`include` goes past its limit of {MAX_DEPTH} files in a row")));
            }
            let file = self.read_included(written)?;
            self.add_file(file, found, depth + 1)?;
        }
        Ok(())
    }

    /// Returns the real path of the file that `written` names.
    fn read_included(&mut self, written: &Node) -> Result<PathBuf, Diagnostic> {
        let path = Path::new(&written.place.source.name).with_file_name("").join(written.as_str()?);
        // An error would quote the lines of any other file, such as one with secrets.
        if !is_yaml(&path) {
            return Err(written.expected("the path of a .yaml or .yml file"));
        }
        let file = self.real_path(&path.to_string_lossy());
        if !self.by_file.contains_key(&file) {
            let source = Source::read(&path).map_err(|error| written.error(error.message))?;
            self.take_from(Node::documents(&source)?)?;
        }
        if self.by_file.get(&file).is_none_or(Vec::is_empty) {
            let error = written.error(format!("{} has nothing to share", path.display()));
            return Err(error.with_help("what is shared stands in a document with no `name`"));
        }
        Ok(file)
    }
}

#[derive(Default)]
struct Found {
    files: HashSet<PathBuf>,
    /// What is shared most widely comes first.
    documents: Vec<Rc<Node>>,
}
