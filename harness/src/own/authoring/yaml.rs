//! Writes YAML as people write scenarios: what fits on a line stays on one.
//!
//! YAML libraries cannot do this, as they choose one style for a whole file.

use mcp_proctor_reports::text::visible;
use serde_json::Value;

const WIDTH: usize = 100;
/// YAML wants a key of more than 1024 characters to be marked with `?`.
const MAX_PLAIN_KEY_BYTES: usize = 1000;
const EXPLICIT_KEY: &str = "? ";
/// Words that one version of YAML or another reads as something other than text.
const RESERVED: [&str; 12] = ["true", "false", "null", "yes", "no", "y", "n", "on", "off", "nan", "inf", "infinity"];
/// Keys whose items are steps, which read best with a line for each key.
const STEP_LISTS: [&str; 4] = ["steps", "setup", "cleanup", "answers"];

/// A document, with a line for each of its keys.
pub fn document(value: &Value) -> String {
    block(value, 0) + "\n"
}

/// A list or a map as lines at this indentation. The first line has none, and the last has no end.
pub fn block(value: &Value, indent: usize) -> String {
    lines(value, indent, false)
}

/// Like [`block`]. Items that `are_steps` always get a line for each key.
fn lines(value: &Value, indent: usize, are_steps: bool) -> String {
    let all: Vec<String> = match value {
        Value::Array(items) if has_parts(value) => {
            items.iter().map(|item| list_item(item, indent, are_steps)).collect()
        }
        Value::Object(members) if has_parts(value) => {
            members.iter().map(|(name, value)| member(name, value, indent)).collect()
        }
        _ => return flow(value),
    };
    all.join(&format!("\n{}", " ".repeat(indent)))
}

fn list_item(item: &Value, indent: usize, is_step: bool) -> String {
    match on_one_line(item, indent + 2) {
        Some(line) if !is_step => format!("- {line}"),
        _ => format!("- {}", block(item, indent + 2)),
    }
}

fn member(name: &str, value: &Value, indent: usize) -> String {
    let mut key = key(name);
    if key.starts_with(EXPLICIT_KEY) {
        // Outside braces, the colon after such a key starts a line.
        key = format!("{}\n{}", key.trim_end(), " ".repeat(indent));
    }
    let holds_steps = STEP_LISTS.contains(&name) && has_parts(value);
    match on_one_line(value, indent + key.len() + 2) {
        Some(line) if !holds_steps => format!("{key}: {line}"),
        _ => format!("{key}:\n{}{}", " ".repeat(indent + 2), lines(value, indent + 2, holds_steps)),
    }
}

/// The value on one line that starts at `column`, unless it is too long for that and can be split.
fn on_one_line(value: &Value, column: usize) -> Option<String> {
    let text = flow(value);
    let fits = column + text.chars().count() <= WIDTH;
    (fits || !has_parts(value)).then_some(text)
}

fn has_parts(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty()) || value.as_object().is_some_and(|map| !map.is_empty())
}

/// A value on one line, valid wherever a value can stand.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(text) if is_plain(text) => text.clone(),
        // A regular expression reads best with its backslashes single.
        Value::String(text) if text.contains(['\\', '"']) => quoted(text, '\''),
        Value::String(text) => quoted(text, '"'),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(members) if !members.is_empty() => {
            let members = members.iter().map(|(name, value)| format!("{}: {}", key(name), flow(value)));
            format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn key(name: &str) -> String {
    // The key of a mock's step, which is a reserved word only in YAML 1.1.
    if name == "on" {
        return name.to_owned();
    }
    let text = flow(&name.into());
    if text.len() > MAX_PLAIN_KEY_BYTES { format!("{EXPLICIT_KEY}{text} ") } else { text }
}

fn is_plain(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || matches!(c, '$' | '_'))
        && text.chars().all(|c| (c.is_alphanumeric() || " $_-./()!+=".contains(c)) && !needs_escape(c))
        && !text.ends_with([' ', '-'])
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn needs_escape(c: char) -> bool {
    let mut buffer = [0; 4];
    let text = &*c.encode_utf8(&mut buffer);
    c.is_control()
        || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
        || visible(text) != text
}

/// Text between `quote`s or, where single quotes cannot hold it, between double ones.
pub fn quoted(text: &str, quote: char) -> String {
    if quote == '\'' && !text.contains(needs_escape) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => r"\n".to_owned(),
        '\r' => r"\r".to_owned(),
        '\t' => r"\t".to_owned(),
        _ if !needs_escape(c) => c.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
