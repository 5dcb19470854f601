//! Adds to a transcript.
//!
//! Each line is one unbuffered write in append mode. So launches that share a file do not mix their lines, and killing
//! the recorder loses nothing that it has recorded.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Instant;

use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::text::visible;
use mcp_proctor_scenarios::{Event, Role, Wire};

use super::entry::Entry;
use super::redact::{Masking, Redactor};
use crate::connect::live;
use crate::connect::transport::owner_only;

/// How much of a file shows whether it is a transcript.
const HEAD_BYTES: u64 = 64;

pub struct Writer {
    file: File,
    launch: u64,
    began: Instant,
    redactor: Redactor,
}

impl Writer {
    /// Begins a launch at the end of a transcript. A file with other content is an error unless `may_overwrite`.
    pub fn open(path: &Path, may_overwrite: bool, secrets: Secrets) -> io::Result<Writer> {
        // Opening a pipe for reading too would keep it from breaking when its reader leaves.
        let is_stream = path.exists() && !path.is_file();
        let mut file = owner_only::options().append(true).create(true).read(!is_stream).open(path)?;
        let launch = fastrand::u32(..).into();
        let mut first_line = Vec::new();
        Entry { launch, event: None, masking: Masking::None }.write(&mut first_line);
        if is_stream {
            file.write_all(&first_line)?;
        } else {
            // Without the lock, another launch could empty the file after our first line.
            file.lock()?;
            prepare(&mut file, path, may_overwrite)?;
            file.write_all(&first_line)?;
            file.unlock()?;
        }
        Ok(Writer { file, launch, began: Instant::now(), redactor: Redactor::new(secrets) })
    }

    pub fn write(&self, sender: Role, exchange: Option<u64>, mut wire: Wire) -> io::Result<()> {
        let masking = self.redactor.redact(&mut wire);
        let event = Event { at: self.began.elapsed(), sender, exchange, deliberate: false, wire };
        live::show(1, &event);
        let mut line = Vec::with_capacity(512);
        Entry { launch: self.launch, event: Some(event), masking }.write(&mut line);
        (&self.file).write_all(&line)
    }
}

/// Leaves a file private, and either empty or a transcript whose last line is ended.
fn prepare(file: &mut File, path: &Path, may_overwrite: bool) -> io::Result<()> {
    let mut head = Vec::new();
    (&*file).take(HEAD_BYTES).read_to_end(&mut head)?;
    if super::is_ours(&String::from_utf8_lossy(&head)) {
        end_last_line(file)?;
    } else if !head.is_empty() {
        if !may_overwrite {
            let why = "it exists and is not a transcript in UTF-8; --force overwrites it";
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, why));
        }
        // Windows does not let a handle in append mode shorten its file, so this takes another.
        File::create(path)?;
    }
    // Some file systems have no permissions, which is no reason not to record.
    if let Err(error) = owner_only::restrict(file) {
        let name = path.display().to_string();
        let _ = writeln!(io::stderr(), "warning: other users may be able to read {}: {error}", visible(&name));
    }
    Ok(())
}

/// A launch that was killed may have left half a line.
fn end_last_line(file: &mut File) -> io::Result<()> {
    let mut last_byte = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last_byte)?;
    if last_byte != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(())
}
