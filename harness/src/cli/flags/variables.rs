//! `--var`: the variables that a user's scenarios read.

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::json;
use serde_json::{Map, Value};

use crate::cli::Failure;
use crate::connect::secrets::{in_given_value, in_marked_value};
use crate::server::FACTS;

/// Reads each `NAME=TEXT`, `NAME:=JSON` and `NAME`, and adds what is secret in them to `secrets`.
pub fn parse_variables(given: &[String], secrets: &Secrets) -> Result<Map<String, Value>, Failure> {
    given.iter().map(|word| parse_variable(word, secrets)).collect()
}

fn parse_variable(word: &str, secrets: &Secrets) -> Result<(String, Value), Failure> {
    let (name, text) = match word.split_once('=') {
        Some((name, text)) => (name, Some(text)),
        None => (word, None),
    };
    let is_json = name.ends_with(':');
    let name = name.strip_suffix(':').unwrap_or(name);
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
        return Err(Failure::usage("--var takes NAME=TEXT, NAME:=JSON or NAME, with letters, digits, _ and - in NAME"));
    }
    let refused = |why: String| Failure::usage(format!("--var {name}: {why}"));
    if FACTS.contains(&name) {
        return Err(refused("mcp-proctor sets this variable itself".to_owned()));
    }
    let value = match text {
        Some(text) if is_json => {
            serde_json::from_str(text).map_err(|error| refused(format!("invalid JSON: {error}")))?
        }
        Some(text) => Value::from(text),
        None => {
            let text = std::env::var(name).map_err(|error| refused(error.to_string()))?;
            in_given_value(name, &text, secrets);
            Value::from(text)
        }
    };
    in_marked_value(name, &json::text(&value), secrets);
    Ok((name.to_owned(), value))
}
