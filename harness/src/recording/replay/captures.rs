//! Links the steps of a written scenario where a request sends back a value from an earlier result.
//!
//! If one tool returns a new id and another is called with it, the first step gets `$capture: value1` and the second
//! sends `${value1}`. The scenario then works with whatever id the server makes up next time.

use foldhash::HashMap;
use mcp_proctor_reports::MASK;
use serde_json::Value;

/// A shorter text could recur in a later request by chance.
const MIN_DISTINCTIVE_BYTES: usize = 8;

#[derive(Default)]
pub(super) struct Captures {
    /// The values in results that may differ from run to run, by their JSON text.
    sources: HashMap<String, CaptureSource>,
    variables_made: usize,
}

/// Where a value first appeared.
struct CaptureSource {
    step: usize,
    /// The JSON pointer to the value's pattern in that step.
    pointer: String,
    /// The variable that captures the value, once a later request has needed it.
    variable: Option<String>,
}

impl Captures {
    /// Notes each part of `value` for which `pattern` expects no exact value. `pointer` leads to `pattern` in the step.
    pub fn note_result(&mut self, step: usize, pointer: String, pattern: &Value, value: &Value) {
        let is_loose = pattern.get("$type").is_some() || pattern.get("$regex").is_some();
        match (pattern, value) {
            (_, Value::String(text)) if let Some(inner) = pattern.get("$json") => {
                self.note_result(step, pointer + "/$json", inner, &serde_json::from_str(text).unwrap_or_default());
            }
            (_, Value::String(_) | Value::Number(_)) if is_loose => {
                self.sources.entry(value.to_string()).or_insert(CaptureSource { step, pointer, variable: None });
            }
            (Value::Array(patterns), Value::Array(items)) => {
                for (index, (pattern, item)) in patterns.iter().zip(items).enumerate() {
                    self.note_result(step, format!("{pointer}/{index}"), pattern, item);
                }
            }
            (Value::Object(patterns), Value::Object(_)) => {
                for (name, pattern) in patterns {
                    // These two characters have a meaning in a pointer.
                    if !name.contains(['/', '~']) {
                        self.note_result(step, format!("{pointer}/{name}"), pattern, &value[name]);
                    }
                }
            }
            _ => {}
        }
    }

    /// Replaces the noted values in `sent` with variables, and adds their captures to `earlier_steps`.
    ///
    /// `name` is the member that holds `sent`.
    pub fn use_variables(&mut self, name: &str, sent: &mut Value, earlier_steps: &mut [Value]) {
        match sent {
            Value::Object(members) => {
                for (name, value) in members {
                    self.use_variables(name, value, earlier_steps);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.use_variables(name, item, earlier_steps);
                }
            }
            scalar => {
                if let Some(variable) = self.capture(name, scalar, earlier_steps) {
                    *scalar = format!("${{{variable}}}").into();
                }
            }
        }
    }

    /// Makes the step that returned `sent` capture it, and returns the variable's name.
    fn capture(&mut self, name: &str, sent: &Value, earlier_steps: &mut [Value]) -> Option<String> {
        let source = self.sources.get_mut(&sent.to_string())?;
        // A short value counts only if the names fit too, as `noteId` fits `id`.
        let is_distinctive =
            sent.as_str().is_some_and(|text| text.len() >= MIN_DISTINCTIVE_BYTES && !text.contains(MASK));
        let name_in_result = source.pointer.rsplit('/').next().unwrap_or_default();
        let names_fit = name.to_lowercase().ends_with(&name_in_result.to_lowercase());
        if !is_distinctive && !names_fit {
            return None;
        }
        let pattern = earlier_steps[source.step].pointer_mut(&source.pointer)?;
        let variable = source.variable.get_or_insert_with(|| {
            self.variables_made += 1;
            format!("value{}", self.variables_made)
        });
        pattern["$capture"] = variable.clone().into();
        Some(variable.clone())
    }
}
