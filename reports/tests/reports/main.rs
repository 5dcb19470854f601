//! The reports crate, used as the harness uses it.

mod baselines;
mod formats;
mod merging;
mod secrets;

use mcp_proctor_reports::{Format, Report, render};
use serde_json::Value;

const SAMPLE: &str = include_str!("sample.json");

fn sample() -> Report {
    Report::from_json(SAMPLE).unwrap()
}

/// The sample, with `text` in every place that a subject or a user can fill.
fn sample_with(text: &str) -> Report {
    fn fill(value: &mut Value, key: &str, text: &str) {
        let free = "target identity headline message text help scenario again file path name reason remarks incomplete";
        match value {
            Value::String(old) if free.split(' ').any(|name| name == key) => old.push_str(text),
            Value::Array(items) => items.iter_mut().for_each(|item| fill(item, key, text)),
            Value::Object(members) => members.iter_mut().for_each(|(key, member)| fill(member, key, text)),
            _ => {}
        }
    }
    let mut json: Value = serde_json::from_str(SAMPLE).unwrap();
    json["incomplete"] = ["interrupted"].into();
    fill(&mut json, "", text);
    let mut report: Report = serde_json::from_value(json).unwrap();
    report.findings[0].also.push(text.into());
    report.name_subject(text);
    report
}

fn plain(report: &Report) -> String {
    anstream::adapter::strip_str(&render(report, Format::Terminal)).to_string()
}
