//! Writing the files that commands produce, and reading them back.
//!
//! A command claims each file before it starts its work, so that a wrong path is reported at once. The file is then
//! replaced whole or not at all, and text that someone else put there is not lost.

use std::fmt::Display;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tempfile::NamedTempFile;

use super::Failure;

/// How much of a file is read to tell whether we wrote it.
const HEAD_BYTES: u64 = 64 << 10;
const MAX_SAVED_BYTES: u64 = 1 << 30;
/// The longest chain of symbolic links that is followed, as on Linux.
const MAX_LINKS: usize = 40;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_RETRY: Duration = Duration::from_millis(5);

/// A path that has been checked, and that a command may write to.
pub struct Destination {
    /// The path as the user gave it.
    pub path: PathBuf,
    /// Whether it held a file of the same kind, written by mcp-proctor, when it was claimed.
    pub holds_ours: bool,
    sink: Sink,
    /// The version of the file when it was claimed.
    claimed_version: Option<FileVersion>,
    is_ours: fn(&str) -> bool,
    force: bool,
    replaces_newer_of_ours: bool,
}

/// What a path leads to.
enum Sink {
    /// A regular file, which need not exist yet. The path is absolute and has no symbolic link.
    File(PathBuf),
    Stdout,
    Stderr,
    /// A device or a pipe, which is appended to.
    Stream,
}

/// Enough to notice that a file was edited.
#[derive(PartialEq)]
struct FileVersion {
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Destination {
    /// Checks that `path` can be written. Without `force`, it must be new or empty, or hold a file that `is_ours`
    /// recognizes from its first lines. `kind` names such a file in the error, as in "report".
    pub fn claim(path: &Path, kind: &str, is_ours: fn(&str) -> bool, force: bool) -> Result<Destination, Failure> {
        let refuse = |error: io::Error| Failure::usage(cannot_write(path, error));
        let mut destination = Destination {
            path: path.to_owned(),
            holds_ours: false,
            sink: Sink::find(path).map_err(refuse)?,
            claimed_version: None,
            is_ours,
            force,
            replaces_newer_of_ours: false,
        };
        let Sink::File(file) = &destination.sink else { return Ok(destination) };
        if fs::metadata(file).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(refuse(io::ErrorKind::PermissionDenied.into()));
        }
        destination.claimed_version = FileVersion::of(file);
        if destination.claimed_version.is_some() {
            destination.holds_ours = is_ours(&read_head(file).map_err(refuse)?);
            if !destination.holds_ours && !force {
                let path = path.display();
                let message = format!("{path} exists and is not a {kind} of mcp-proctor; --force overwrites it");
                return Err(Failure::usage(message));
            }
        }
        // Making a draft shows that the folder can be written to.
        draft_beside(file).map_err(refuse)?;
        Ok(destination)
    }

    /// Lets [`Destination::write`] also replace a file of the same kind that another run wrote after the claim.
    pub fn replacing_newer_of_ours(self) -> Destination {
        Destination { replaces_newer_of_ours: true, ..self }
    }

    /// The absolute path behind any symbolic links, or `None` for a device or a pipe.
    pub fn real_path(&self) -> Option<&Path> {
        match &self.sink {
            Sink::File(file) => Some(file),
            Sink::Stdout | Sink::Stderr | Sink::Stream => None,
        }
    }

    /// Whether writing would replace the existing file `other`, under whatever name.
    pub fn would_replace(&self, other: &Path) -> bool {
        fs::canonicalize(other).is_ok_and(|other| self.real_path() == Some(&other))
    }

    /// Fails if writing would replace one of the files that the command reads. `--force` does not allow that.
    pub fn protect_inputs(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Failure> {
        if inputs.into_iter().any(|input| self.would_replace(input.as_ref())) {
            let path = self.path.display();
            return Err(Failure::usage(format!("{path} is an input of this command; write to another file")));
        }
        Ok(())
    }

    /// Makes other runs that call this wait until the returned handle is dropped.
    ///
    /// Returns `None` if no lock can be had. [`Destination::write`] still notices a change by another run.
    pub fn lock(&self) -> Option<File> {
        // The file itself cannot carry the lock, as it is replaced. Windows cannot lock a folder.
        let folder = self.real_path()?.parent()?;
        let opened =
            if cfg!(unix) { File::open(folder) } else { File::create(std::env::temp_dir().join("mcp-proctor.lock")) };
        let handle = opened.ok()?;
        // Another program may hold the folder's lock for as long as we run.
        let deadline = Instant::now() + LOCK_TIMEOUT;
        loop {
            match handle.try_lock() {
                Ok(()) => return Some(handle),
                Err(fs::TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(LOCK_RETRY),
                Err(_) => return None,
            }
        }
    }

    /// Writes `text`. Without `force`, this fails if the file appeared or changed after it was claimed.
    pub fn write(&self, text: &str) -> Result<(), Failure> {
        self.write_bytes(text.as_bytes())
    }

    /// Like [`Destination::write`], for text in any encoding.
    pub fn write_bytes(&self, bytes: &[u8]) -> Result<(), Failure> {
        let written = match &self.sink {
            Sink::File(file) => self.replace(file, bytes),
            Sink::Stdout => write_and_flush(io::stdout(), bytes),
            Sink::Stderr => write_and_flush(io::stderr(), bytes),
            Sink::Stream => File::options().append(true).open(&self.path).and_then(|file| write_and_flush(file, bytes)),
        };
        written.map_err(|error| Failure::incomplete(cannot_write(&self.path, error)))
    }

    fn replace(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut draft = draft_beside(file)?;
        let mut keeps_owner = true;
        if let Ok(old) = fs::metadata(file) {
            keeps_owner = copy_owner(&old, draft.as_file()).is_ok();
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        if !self.may_replace(file) {
            return Err(io::Error::other("it was created or changed while this command ran; --force overwrites it"));
        }
        if !keeps_owner {
            // Only root can give a file to another user. Writing in place keeps the owner, but is not atomic.
            return fs::write(file, bytes);
        }
        draft.persist(file)?;
        Ok(())
    }

    fn may_replace(&self, file: &Path) -> bool {
        let version = FileVersion::of(file);
        if self.force || version.is_none() || version == self.claimed_version {
            return true;
        }
        self.replaces_newer_of_ours && read_head(file).is_ok_and(|head| (self.is_ours)(&head))
    }
}

impl Sink {
    /// Follows the symbolic links of `path`, and makes the folder of a file that does not exist yet.
    fn find(path: &Path) -> io::Result<Sink> {
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // `canonicalize` cannot follow a link to a missing file, and would see through `/dev/stdout`.
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            if let Some(sink) = Sink::of_descriptor(&path) {
                return Ok(sink);
            }
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Err(io::ErrorKind::IsADirectory.into());
            };
            match fs::symlink_metadata(&path) {
                Ok(metadata) if metadata.is_symlink() => path = folder.join(fs::read_link(&path)?),
                Ok(metadata) if metadata.is_file() => return fs::canonicalize(&path).map(Sink::File),
                Ok(_) => return Ok(Sink::Stream),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    fs::create_dir_all(folder)?;
                    return Ok(Sink::File(fs::canonicalize(folder)?.join(name)));
                }
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other("its symbolic links form a loop"))
    }

    /// Recognizes the name of an open file descriptor. The shell may have redirected it to a regular file, which must
    /// be written through the descriptor and not replaced.
    fn of_descriptor(path: &Path) -> Option<Sink> {
        let number = path.strip_prefix("/dev/fd").or(path.strip_prefix("/proc/self/fd")).ok()?;
        Some(match number.to_str() {
            Some("1") => Sink::Stdout,
            Some("2") => Sink::Stderr,
            _ => Sink::Stream,
        })
    }
}

impl FileVersion {
    /// Returns `None` for a missing or empty file, which has no text to lose.
    fn of(file: &Path) -> Option<FileVersion> {
        let metadata = fs::metadata(file).ok().filter(|metadata| metadata.len() > 0)?;
        Some(FileVersion { bytes: metadata.len(), modified: metadata.modified().ok() })
    }
}

fn cannot_write(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

fn write_and_flush(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

/// Makes a temporary file in the folder of `file`, with the permissions that any new file would get.
fn draft_beside(file: &Path) -> io::Result<NamedTempFile> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".mcp-proctor-").make_in(folder, |path| File::create_new(path))
}

#[cfg(unix)]
fn copy_owner(old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let current = new.metadata()?;
    if current.uid() == old.uid() && current.gid() == old.gid() {
        return Ok(());
    }
    fchown(new, Some(old.uid()), Some(old.gid()))
}

#[cfg(not(unix))]
fn copy_owner(_old: &Metadata, _new: &File) -> io::Result<()> {
    Ok(())
}

/// Reads `file` as UTF-8, or as UTF-16 if it starts with that byte-order mark, as PowerShell's `>` writes it.
fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}

/// Returns the first lines of a file.
pub fn read_head(path: &Path) -> io::Result<String> {
    let mut head = Vec::new();
    decoded(File::open(path)?).take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// Reads and parses a JSON file that a command saved earlier. It may be far larger than a YAML file may.
pub fn read_saved<T, E: Display>(path: &Path, parse: fn(&str) -> Result<T, E>) -> Result<T, Failure> {
    let refuse = |why: &dyn Display| Failure::usage(format!("cannot read {}: {why}", path.display()));
    let file = File::open(path).map_err(|error| refuse(&error))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_SAVED_BYTES) {
        return Err(refuse(&format!("it is larger than the limit of {} MiB", MAX_SAVED_BYTES >> 20)));
    }
    let text = io::read_to_string(decoded(file.take(MAX_SAVED_BYTES))).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => refuse(&"it is not UTF-8; save the file as UTF-8"),
        _ => refuse(&error),
    })?;
    parse(&text).map_err(|error| refuse(&error))
}
