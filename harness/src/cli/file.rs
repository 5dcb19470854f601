//! The files that commands write, and read back: checked before the work starts, and replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Failure;

/// How much of a file shows whether it is ours.
const HEAD_BYTES: u64 = 4096;
const MAX_SAVED_BYTES: u64 = 1 << 30;

/// A file that may be written.
pub struct Destination {
    /// As the user gave it.
    pub path: PathBuf,
    /// The file behind any link. A device or a pipe has none, and is written to as it is.
    pub file: Option<PathBuf>,
    /// Whether it holds an earlier file of the same kind.
    pub holds_ours: bool,
}

impl Destination {
    /// Makes sure that `path` can be written, and without `force`, that it is new, empty or a `kind` of ours.
    pub fn claim(path: &Path, kind: &str, is_ours: fn(&str) -> bool, force: bool) -> Result<Destination, Failure> {
        let refused = |error: io::Error| Failure::usage(cannot_write(path, &error));
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir)
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(refused(io::ErrorKind::IsADirectory.into()));
        }
        // `/dev/stdout` leads to a regular file when output is redirected, and that file must not be replaced.
        let is_stream = path.starts_with("/dev") && path.is_symlink() || path.starts_with("/dev/fd");
        if is_stream || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(Destination { path: path.to_owned(), file: None, holds_ours: false });
        }
        let mut head = Vec::new();
        if let Some(existing) = existing {
            File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).map_err(refused)?;
            if existing.permissions().readonly() {
                return Err(refused(io::ErrorKind::PermissionDenied.into()));
            }
        }
        let holds_ours = is_ours(&String::from_utf8_lossy(&head));
        if !(head.is_empty() || holds_ours || force) {
            let path = path.display();
            return Err(Failure::usage(format!(
                "{path} exists and is not a {kind} of mcp-proctor; --force overwrites it"
            )));
        }
        let file = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(refused)?;
        draft_beside(&file).map_err(refused)?;
        Ok(Destination { path: path.to_owned(), file: Some(file), holds_ours })
    }

    pub fn write(&self, text: &str) -> Result<(), Failure> {
        let written = match &self.file {
            Some(file) => replace(file, text),
            None => {
                File::options().append(true).open(&self.path).and_then(|mut stream| stream.write_all(text.as_bytes()))
            }
        };
        written.map_err(|error| Failure::incomplete(cannot_write(&self.path, &error)))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

/// A new file in the folder of `file`, which is made if need be. It has the permissions of any new file.
fn draft_beside(file: &Path) -> io::Result<NamedTempFile> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".mcp-proctor-").make_in(folder, |path| File::create_new(path))
}

fn replace(file: &Path, text: &str) -> io::Result<()> {
    let draft = draft_beside(file)?;
    if let Ok(old) = fs::metadata(file) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(file).map(drop).map_err(|failed| failed.error)
}

/// Reads a file that a command saved earlier.
pub fn read_saved<T>(path: &Path, parse: fn(&str) -> Result<T, String>) -> Result<T, Failure> {
    let refused = |why: String| Failure::usage(format!("cannot read {}: {why}", path.display()));
    let file = File::open(path).map_err(|error| refused(error.to_string()))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_SAVED_BYTES) {
        return Err(refused(format!("it is larger than the limit of {} MiB", MAX_SAVED_BYTES >> 20)));
    }
    parse(&io::read_to_string(file.take(MAX_SAVED_BYTES)).map_err(|error| refused(error.to_string()))?).map_err(refused)
}
