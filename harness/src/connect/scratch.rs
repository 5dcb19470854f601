//! A unique value and a temporary folder, with which one play keeps its data apart from every other's.

use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};
use tempfile::TempDir;

use super::random::random_text;
use super::target::Launch;
use crate::Error;

/// The names of the two: as variables in a scenario, and in braces in a command or its environment.
pub const VARIABLES: [&str; 2] = [UNIQUE, TEMP_DIR];
pub const TEMP_DIR: &str = "temp_dir";
const UNIQUE: &str = "unique";

const UNIQUE_CHARS: usize = 12;

/// Each is made when it is first needed. Clones share both, and the folder is deleted with the last of them.
#[derive(Clone, Default)]
pub struct Scratch {
    unique: Arc<OnceLock<String>>,
    folder: Arc<OnceLock<std::io::Result<TempDir>>>,
}

impl Scratch {
    /// The same folder with another unique value, for a play on a server that has the folder already.
    pub fn with_new_unique(&self) -> Scratch {
        Scratch { unique: Arc::default(), folder: self.folder.clone() }
    }

    /// Those of the variables that are `wanted`.
    pub fn variables(&self, wanted: impl Fn(&str) -> bool) -> Result<Map<String, Value>, Error> {
        let names = VARIABLES.into_iter().filter(|name| wanted(name));
        names.map(|name| Ok((name.to_owned(), self.value(name)?.into()))).collect()
    }

    /// The command with values in the place of `{unique}` and `{temp_dir}`.
    pub fn fill_in(&self, launch: &Launch) -> Result<Launch, Error> {
        let mut launch = launch.clone();
        for name in VARIABLES {
            if launch.mentions(&placeholder(name)) {
                let value = self.value(name)?;
                // People also write it as in a scenario.
                launch.replace(&format!("${}", placeholder(name)), &value);
                launch.replace(&placeholder(name), &value);
            }
        }
        Ok(launch)
    }

    pub fn value(&self, name: &str) -> Result<String, Error> {
        if name == UNIQUE {
            return Ok(self.unique.get_or_init(unique_name).clone());
        }
        match self.folder.get_or_init(|| TempDir::with_prefix("mcp-proctor-")) {
            Ok(folder) => Ok(folder.path().to_string_lossy().into_owned()),
            Err(error) => Err(Error::System(format!("cannot make a temporary folder: {error}"))),
        }
    }
}

pub fn placeholder(name: &str) -> String {
    format!("{{{name}}}")
}

pub fn has_placeholder(text: &str) -> bool {
    VARIABLES.iter().any(|name| text.contains(&placeholder(name)))
}

impl Launch {
    pub(crate) fn uses_scratch(&self) -> bool {
        VARIABLES.iter().any(|name| self.mentions(&placeholder(name)))
    }
}

/// Small letters alone, which suit the name of a database, a user or a host.
fn unique_name() -> String {
    let letters = std::iter::repeat_with(random_text).flat_map(String::into_bytes).filter(u8::is_ascii_alphabetic);
    letters.take(UNIQUE_CHARS).map(|letter| char::from(letter.to_ascii_lowercase())).collect()
}
