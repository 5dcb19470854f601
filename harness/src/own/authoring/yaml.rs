//! YAML as people write scenarios: what fits on a line stays on one. The libraries choose one style for a whole file.

use mcp_proctor_reports::text::visible;
use serde_json::Value;

const WIDTH: usize = 100;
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

fn lines(value: &Value, indent: usize, are_steps: bool) -> String {
    let on_one_line = |value: &Value, start: usize| {
        let is_short = |text: &String| start + text.chars().count() <= WIDTH;
        Some(flow(value)).filter(|text| is_short(text) || !has_parts(value))
    };
    let item = |item: &Value| {
        let line = on_one_line(item, indent + 2).filter(|_| !are_steps);
        format!("- {}", line.unwrap_or_else(|| block(item, indent + 2)))
    };
    let member = |(name, value): (&String, &Value)| {
        let (key, are_steps) = (key(name), STEP_LISTS.contains(&name.as_str()) && has_parts(value));
        match on_one_line(value, indent + key.len() + 2).filter(|_| !are_steps) {
            Some(line) => format!("{key}: {line}"),
            None => format!("{key}:\n{}{}", " ".repeat(indent + 2), lines(value, indent + 2, are_steps)),
        }
    };
    let all: Vec<String> = match value {
        Value::Array(items) if has_parts(value) => items.iter().map(item).collect(),
        Value::Object(members) if has_parts(value) => members.iter().map(member).collect(),
        _ => return flow(value),
    };
    all.join(&format!("\n{}", " ".repeat(indent)))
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
    if name == "on" { name.to_owned() } else { flow(&name.into()) }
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
