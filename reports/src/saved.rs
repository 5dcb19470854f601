//! Reading the JSON files that we wrote earlier.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{FORMAT, Report};

impl Report {
    /// Reads a report that was saved as JSON.
    pub fn from_json(text: &str) -> Result<Report, String> {
        read_versioned(text, "JSON report")
    }
}

/// Reads a JSON file of the kind `what`. Its version is looked at first, as another version may have any shape.
pub fn read_versioned<T: DeserializeOwned>(text: &str, what: &str) -> Result<T, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct Versioned {
        format: Value,
    }

    let text = text.trim_start_matches('\u{feff}');
    let foreign = |error: serde_json::Error| format!("this is not a {what} of mcp-proctor: {error}");
    check_version(&serde_json::from_str::<Versioned>(text).map_err(foreign)?.format, what)?;
    serde_json::from_str(text).map_err(foreign)
}

pub(crate) fn check_version(format: &Value, what: &str) -> Result<(), String> {
    if *format == FORMAT {
        return Ok(());
    }
    let format = mcp_proctor_scenarios::json::brief(Some(format));
    Err(format!("this {what} has format {format}, and this version of mcp-proctor reads only format {FORMAT}"))
}
