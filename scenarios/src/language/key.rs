//! Tells operators, such as `$regex`, from the names of members among the keys of a pattern or a template.

use super::Text;
use crate::yaml::{Diagnostic, Entry};

/// Keywords of JSON Schema. They start with `$`, but are names of members.
pub const SCHEMA_KEYWORDS: [&str; 9] =
    ["$ref", "$schema", "$defs", "$id", "$anchor", "$comment", "$dynamicRef", "$dynamicAnchor", "$vocabulary"];

pub(super) fn is_operator(entry: &Entry) -> bool {
    let key = entry.key.as_str();
    let is_escaped = key.starts_with("$$");
    let is_reference = key.starts_with("${");
    key.starts_with('$') && !is_escaped && !is_reference && !SCHEMA_KEYWORDS.contains(&key)
}

/// Reads a key that is not an operator. It may refer to variables, and `$$name` stands for `$name`.
pub(super) fn member_name(entry: &Entry) -> Result<Text, Diagnostic> {
    let key = entry.key.as_str();
    // `Text` undoes the escape `$${` itself.
    let is_escaped = key.starts_with("$$") && !key.starts_with("$${");
    Text::new(if is_escaped { &key[1..] } else { key }, &entry.key_place)
}
