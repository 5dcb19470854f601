//! Reading the JSON files that mcp-proctor wrote earlier, and checking their format version.

use mcp_proctor_scenarios::json;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::{FORMAT, Report};

/// Why the text of a saved file cannot be used. `kind` names what was expected, such as "snapshot".
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavedFileError {
    /// It is not JSON, or not of the expected shape.
    #[error("this is not a {kind} of mcp-proctor: {error}")]
    Malformed { kind: &'static str, error: serde_json::Error },
    /// Another version of mcp-proctor wrote it, in a format that this one does not know.
    #[error("this {kind} has format {found}, and this version of mcp-proctor reads only format {FORMAT}")]
    UnknownFormat { kind: &'static str, found: u64 },
    #[error("`format` must be a whole number without quotes, such as {FORMAT}, and this {kind} has {found}")]
    FormatNotANumber { kind: &'static str, found: String },
}

impl Report {
    /// Reads a report that was saved as JSON.
    pub fn from_json(text: &str) -> Result<Report, SavedFileError> {
        parse_versioned(text, "JSON report")
    }
}

/// Parses a JSON file that has a `format` member. That is checked first, as another format may have any shape.
pub fn parse_versioned<T: DeserializeOwned>(text: &str, kind: &'static str) -> Result<T, SavedFileError> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct Versioned {
        format: Value,
    }

    let text = text.trim_start_matches('\u{feff}');
    let malformed = |error| SavedFileError::Malformed { kind, error };
    let versioned: Versioned = serde_json::from_str(text).map_err(malformed)?;
    check_format(&versioned.format, kind)?;
    serde_json::from_str(text).map_err(malformed)
}

pub(crate) fn check_format(format: &Value, kind: &'static str) -> Result<(), SavedFileError> {
    match format.as_u64() {
        Some(found) if found == u64::from(FORMAT) => Ok(()),
        Some(found) => Err(SavedFileError::UnknownFormat { kind, found }),
        None => Err(SavedFileError::FormatNotANumber { kind, found: json::brief(Some(format)) }),
    }
}
