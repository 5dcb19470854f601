//! A report with one of everything. `cargo xtask browser` uses it too.

use mcp_proctor_reports::Report;
use serde_json::Value;

pub const SAMPLE: &str = include_str!("sample.json");

pub fn sample() -> Report {
    Report::from_json(SAMPLE).unwrap()
}

/// The sample, with `text` in every place that a subject or a user can fill.
pub fn sample_with(text: &str) -> Report {
    fn fill(value: &mut Value, key: &str, text: &str) {
        let free_text_keys = "target identity headline message text help scenario again file path name reason remarks incomplete \
             sdks selection baseline_command tested_by stderr commonest_refusal";
        match value {
            Value::String(old) if free_text_keys.split(' ').any(|name| name == key) => old.push_str(text),
            Value::Array(items) => {
                for item in items {
                    fill(item, key, text);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    fill(member, key, text);
                }
            }
            _ => {}
        }
    }
    let mut json: Value = serde_json::from_str(SAMPLE).unwrap();
    json["incomplete"] = ["interrupted"].into();
    json["findings"][3]["sdks"] = ["Python 2"].into();
    json["baseline_command"] = "mcp-proctor check".into();
    json["subjects"][0]["selection"] = ["--only a"].into();
    json["requirements"][4]["tested_by"] = ["prompts/list"].into();
    json["findings"][0]["stderr"] = ["at main"].into();
    json["tools"][0]["commonest_refusal"] = "no".into();
    fill(&mut json, "", text);
    let mut report: Report = serde_json::from_value(json).unwrap();
    report.findings[0].also.push(text.into());
    report.name_subject(text);
    report.conclude();
    report
}
