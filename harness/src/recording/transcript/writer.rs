//! Adds to a transcript. Each line goes to the system in one appending write, so launches do not mix their lines,
//! and a kill loses nothing that has been recorded.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Instant;

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::{Event, Role, Wire};

use super::entry::{Entry, START};
use super::redact::Redactor;
use crate::connect::transport::owner_only;

pub struct Writer {
    file: File,
    launch: u64,
    began: Instant,
    redactor: Redactor,
}

impl Writer {
    /// Begins a launch at the end of a transcript. Whatever else the file holds is overwritten.
    pub fn open(path: &Path, secrets: Secrets) -> io::Result<Writer> {
        let mut options = owner_only();
        options.append(true).create(true).read(path.is_file() || !path.exists());
        let (mut file, launch, mut first) = (options.open(path)?, fastrand::u32(..).into(), Vec::new());
        let is_file = file.metadata()?.is_file();
        if is_file {
            file.lock()?;
            first.extend(make_room(&mut file, path)?.then_some(b'\n'));
        }
        Entry { launch, event: None, is_masked: false }.write(&mut first);
        file.write_all(&first)?;
        if is_file {
            file.unlock()?;
        }
        Ok(Writer { file, launch, began: Instant::now(), redactor: Redactor::new(secrets) })
    }

    pub fn write(&self, sender: Role, exchange: Option<u64>, mut wire: Wire) -> io::Result<()> {
        let is_masked = self.redactor.redact(&mut wire);
        let event = Event { at: self.began.elapsed(), sender, exchange, deliberate: false, wire };
        let mut line = Vec::with_capacity(512);
        Entry { launch: self.launch, event: Some(event), is_masked }.write(&mut line);
        (&self.file).write_all(&line)
    }
}

/// Empties a file that is no transcript. Returns whether its last line lacks an end.
fn make_room(file: &mut File, path: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    (&*file).take(2 * START.len() as u64).read_to_end(&mut head)?;
    if !super::is_ours(&String::from_utf8_lossy(&head)) {
        return File::create(path).map(|_| false);
    }
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}
