//! Remembers which scenarios failed, for `--last-failed`.
//!
//! Each working folder has a file in the user's cache, so that nothing is left in their project. The file holds only
//! digests. If it cannot be read or written, the next run plays everything.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use mcp_proctor_reports::{FORMAT, parse_versioned};
use mcp_proctor_scenarios::language::Heading;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct LastFailed {
    format: u32,
    /// Of each scenario's file and name.
    digests: BTreeSet<String>,
    #[serde(skip)]
    real_paths: HashMap<String, PathBuf>,
}

impl LastFailed {
    pub fn read() -> LastFailed {
        let text = file().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
        parse_versioned(&text, "list of failures").unwrap_or(LastFailed { format: FORMAT, ..LastFailed::default() })
    }

    pub fn has(&mut self, scenario: &Heading) -> bool {
        let digest = self.digest_of(scenario);
        self.digests.contains(&digest)
    }

    /// Takes each scenario with whether it has failed.
    pub fn update<'a>(mut self, outcomes: impl Iterator<Item = (&'a Heading, bool)>) {
        let mut has_changed = false;
        for (scenario, has_failed) in outcomes {
            let digest = self.digest_of(scenario);
            has_changed |= if has_failed { self.digests.insert(digest) } else { self.digests.remove(&digest) };
        }
        if let Some(file) = file().filter(|_| has_changed) {
            let _ = if self.digests.is_empty() { std::fs::remove_file(file) } else { self.save(&file) };
        }
    }

    /// Runs side by side may save at once, so the file is replaced whole.
    fn save(&self, file: &Path) -> std::io::Result<()> {
        let folder = file.with_file_name("");
        std::fs::create_dir_all(&folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(&serde_json::to_vec(self)?)?;
        new.persist(file)?;
        Ok(())
    }

    fn digest_of(&mut self, scenario: &Heading) -> String {
        let name = &scenario.place.source.name;
        let resolve = || Path::new(name).canonicalize().unwrap_or_else(|_| name.into());
        let file = self.real_paths.entry(name.clone()).or_insert_with(resolve);
        short_digest(&format!("{}\n{}", file.display(), scenario.name))
    }
}

fn file() -> Option<PathBuf> {
    let name = short_digest(&std::env::current_dir().ok()?.to_string_lossy());
    Some(dirs::cache_dir()?.join("mcp-proctor").join(format!("last-failed-{name}.json")))
}

fn short_digest(text: &str) -> String {
    const BYTES: usize = 15;
    BASE64_URL_SAFE_NO_PAD.encode(&digest(&SHA256, text.as_bytes()).as_ref()[..BYTES])
}
