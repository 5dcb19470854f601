//! From values that a server sent to a pattern that will also match what it sends tomorrow.

use std::sync::LazyLock;

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::json;
use regex::Regex;
use serde_json::{Value, json};

use super::{literal, literal_key};
use crate::connect::secrets::is_secret_name;

/// Of a longer text only the start is expected, and of a longer array only what its items share.
const MAX_TEXT_CHARS: usize = 200;
const START_CHARS: usize = 60;
const MAX_ITEMS: usize = 12;
const MAX_DEPTH: usize = 12;

/// Parts of a text that change by themselves: UUIDs, dates and times, tokens, epoch times, durations and ports.
static VOLATILE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
        r"\b\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d:?\d\d)?)?",
        r"\b\d\d?/\d\d?/\d{4}\b",
        r"\b\d\d?:\d\d:\d\d(\.\d+)?(\s[AP]M\b)?",
        r"\b(\d\d? )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* (\d\d?,? )?\d{4}\b",
        r"\b(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b",
        r"\b[0-9a-f]{16,}\b",
        r"\b[12]\d{9}(\d{3})?(\.\d+)?\b",
        r"\b\d+(\.\d+)? ?(ms|µs|ns)\b",
        r"\b(localhost|127\.0\.0\.1):\d+",
    ];
    Regex::new(&parts.join("|")).expect("the expression is valid")
});

/// The last word of a member's name, where that says that its value changes by itself.
static VOLATILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let words = "id|uuid|pid|token|nonce|etag|cursor|at|timestamp|modified|duration|elapsed|latency|uptime|ms|blob";
    Regex::new(&format!("(^|[_-])({words})$|[a-z](Id|ID|Token|Cursor|At|Timestamp|Modified|Ms)$"))
        .expect("the expression is valid")
});

/// A pattern that every sample matches. What the samples agree on is kept, unless it looks volatile or is secret.
pub fn loosen(samples: &[&Value], secrets: &Secrets) -> Value {
    Loosener { secrets }.pattern(samples, 0)
}

struct Loosener<'a> {
    secrets: &'a Secrets,
}

/// A pattern that only expects the types of the samples.
fn of_type(samples: &[&Value]) -> Value {
    let mut types: Vec<_> = samples.iter().map(|sample| json::type_name(sample)).collect();
    types.sort_unstable();
    types.dedup();
    if let [only] = types[..] { json!({"$type": only}) } else { json!({"$type": types}) }
}

fn all_equal<T: PartialEq>(items: impl IntoIterator<Item = T>) -> bool {
    let mut items = items.into_iter();
    items.next().is_some_and(|first| items.all(|item| item == first))
}

impl Loosener<'_> {
    fn pattern(&self, samples: &[&Value], depth: usize) -> Value {
        if depth > MAX_DEPTH || !all_equal(samples.iter().map(|sample| json::type_name(sample))) {
            return of_type(samples);
        }
        let pattern = match samples[0] {
            Value::Object(_) => Some(self.object(samples, depth)),
            Value::Array(_) => self.array(&samples.iter().filter_map(|one| one.as_array()).collect::<Vec<_>>(), depth),
            Value::String(_) => self.text(&samples.iter().filter_map(|one| one.as_str()).collect::<Vec<_>>(), depth),
            scalar => {
                let text = scalar.to_string();
                (all_equal(samples) && !VOLATILE_TEXT.is_match(&text) && !self.secrets.is_in(&text))
                    .then(|| scalar.clone())
            }
        };
        pattern.unwrap_or_else(|| of_type(samples))
    }

    /// Objects match as subsets, so a member that some sample lacks is left out.
    fn object(&self, samples: &[&Value], depth: usize) -> Value {
        // A dump of an environment fits one machine, and may hold its secrets.
        if samples[0].get("PATH").or(samples[0].get("Path")).is_some_and(Value::is_string) {
            return of_type(samples);
        }
        let is_media = samples[0].get("mimeType").is_some();
        let member = |name: &String| {
            let values: Vec<_> = samples.iter().map(|sample| sample.get(name)).collect::<Option<_>>()?;
            let is_opaque = VOLATILE_NAME.is_match(name) || is_secret_name(name) || (is_media && name == "data");
            let pattern = if is_opaque { of_type(&values) } else { self.pattern(&values, depth + 1) };
            Some((literal_key(name), pattern))
        };
        let names = samples[0].as_object().into_iter().flatten().map(|(name, _)| name);
        names
            .filter(|name| *name != "_meta" && !self.secrets.is_in(name) && !VOLATILE_TEXT.is_match(name))
            .filter_map(member)
            .collect()
    }

    fn array(&self, samples: &[&Vec<Value>], depth: usize) -> Option<Value> {
        let length = samples[0].len();
        if length <= MAX_ITEMS && all_equal(samples.iter().map(|items| items.len())) {
            let at = |index: usize| samples.iter().map(|items| &items[index]).collect::<Vec<_>>();
            return Some((0..length).map(|index| self.pattern(&at(index), depth + 1)).collect());
        }
        let items: Vec<_> = samples.iter().copied().flatten().collect();
        Some(json!({"$each": self.pattern(&items, depth + 1)}))
    }

    fn text(&self, samples: &[&str], depth: usize) -> Option<Value> {
        let parse = |text: &&str| serde_json::from_str(text).ok().filter(|it: &Value| it.is_object() || it.is_array());
        if let Some(parsed) = samples.iter().map(parse).collect::<Option<Vec<_>>>() {
            return Some(json!({"$json": self.pattern(&parsed.iter().collect::<Vec<_>>(), depth + 1)}));
        }
        let first = samples[0];
        if self.secrets.is_in(first) {
            return None;
        }
        if first.chars().count() <= MAX_TEXT_CHARS {
            if all_equal(samples) && !VOLATILE_TEXT.is_match(first) {
                return Some(literal(&first.into()));
            }
            if let Some(expression) = steady_parts(samples) {
                return Some(json!({"$regex": expression}));
            }
        }
        let start = steady_start(samples);
        (start.chars().count() >= 4).then(|| json!({"$contains": literal(&start.into())}))
    }
}

/// A regular expression that every sample matches: the first one, with its volatile parts left open. If the others
/// differ from it in numbers, those are left open too.
fn steady_parts(samples: &[&str]) -> Option<String> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-?\d+(\.\d+)?").expect("the expression is valid"));
    let parts: Vec<_> = VOLATILE_TEXT.split(samples[0]).collect();
    if parts.concat().is_empty() {
        return None;
    }
    let with_open_numbers = |part: &&str| NUMBER.split(part).map(regex::escape).collect::<Vec<_>>().join(r"[-\d.]+");
    let exact: Vec<_> = parts.iter().map(|part| regex::escape(part)).collect();
    let loose: Vec<_> = parts.iter().map(with_open_numbers).collect();
    let matches_all =
        |expression: &String| Regex::new(expression).is_ok_and(|regex| samples.iter().all(|text| regex.is_match(text)));
    [exact, loose].map(|parts| format!("^{}$", parts.join(".+"))).into_iter().find(matches_all)
}

/// The whole words with which every text starts, up to the end of the line or anything volatile.
fn steady_start<'a>(samples: &[&'a str]) -> &'a str {
    let first = VOLATILE_TEXT.split(samples[0].trim_start()).next().unwrap_or_default();
    let line = first.split_inclusive('\n').next().unwrap_or_default();
    let starts = line.char_indices().take(START_CHARS).filter(|(_, c)| c.is_whitespace()).map(|(end, _)| &line[..end]);
    starts
        .take_while(|start| samples.iter().all(|text| text.trim_start().starts_with(start)))
        .last()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_changes_is_loosened_and_the_rest_is_kept() {
        let secrets = Secrets::default();
        secrets.add("hunter2-token");
        for (samples, pattern) in [
            (json!([{"sum": 3, "noteId": 7}]), json!({"sum": 3, "noteId": {"$type": "number"}})),
            (json!([{"a": 1, "b": 2}, {"a": 2}]), json!({"a": {"$type": "number"}})),
            (json!(["saved at 2027-01-02T10:00:00Z."]), json!({"$regex": r"^saved at .+\.$"})),
            (json!(["3 left", "2 left"]), json!({"$regex": r"^[-\d.]+ left$"})),
            (json!(["the winner is Ada", "the winner is Bo"]), json!({"$contains": "the winner is"})),
            (json!([r#"{"day": "Monday", "n": 1}"#]), json!({"$json": {"day": {"$type": "string"}, "n": 1}})),
            (json!([["a"], ["a", "a"]]), json!({"$each": "a"})),
            (json!([{"PATH": "/bin", "DB": "x"}]), json!({"$type": "object"})),
            (json!([{"apiKey": "k", "author": "Ada"}]), json!({"apiKey": {"$type": "string"}, "author": "Ada"})),
            (json!(["key hunter2-token"]), json!({"$type": "string"})),
        ] {
            assert_eq!(loosen(&samples.as_array().unwrap().iter().collect::<Vec<_>>(), &secrets), pattern);
        }
    }
}
