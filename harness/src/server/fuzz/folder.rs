//! The temporary folder of a launch, for tools that take only absolute paths. It is another one after each restart, so a
//! step holds a placeholder, which is filled in when the step is sent.

use serde_json::Value;

pub const PLACEHOLDER: &str = "{temp_dir}";

/// The value with `new` in the place of `old`, wherever a text starts with that.
pub fn replace_start(value: &Value, old: &str, new: &str) -> Value {
    match value {
        Value::String(text) => {
            text.strip_prefix(old).map_or_else(|| value.clone(), |rest| format!("{new}{rest}").into())
        }
        Value::Array(items) => items.iter().map(|item| replace_start(item, old, new)).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, it)| (name.clone(), replace_start(it, old, new))).collect()
        }
        other => other.clone(),
    }
}
