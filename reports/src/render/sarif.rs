//! The report as SARIF 2.1.0, for code-scanning services: a rule for each requirement, and a result for each cause.
//! Known findings are left out, because GitHub ignores `suppressions` and would raise an alert for each.

use indexmap::IndexMap;
use mcp_proctor_scenarios::catalogue;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::TOOL;
use super::summary::FindingGroup;
use crate::evidence::About;
use crate::model::{Finding, Location, Report, StaleEntry};
use crate::text::{visible_json, visible_lines};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ENCODED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(report: &Report) -> String {
    let mut rules = IndexMap::new();
    let mut results = Vec::new();
    for group in report.finding_groups().into_iter().filter(|group| group.finding.known.is_none()) {
        rules.entry(group.finding.requirement.clone()).or_insert_with(|| rule(&group.finding));
        results.push(result(&group));
    }
    for stale in &report.stale {
        let description = message("An entry of the baseline no longer fails.");
        let rule = json!({ "id": StaleEntry::ID, "shortDescription": description, "help": message(StaleEntry::HELP) });
        rules.insert(StaleEntry::ID.to_owned(), rule);
        results.push(json!({
            "ruleId": StaleEntry::ID,
            "level": "error",
            "message": message(&stale.headline()),
            "locations": [file_location(&stale.location, stale.repository_path.as_deref())],
        }));
    }
    let notification = |why: &String| json!({ "level": "error", "message": message(why) });
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": TOOL,
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().collect::<Value>(),
            } },
            "invocations": [{
                "executionSuccessful": report.incomplete.is_empty(),
                "toolExecutionNotifications": report.incomplete.iter().map(notification).collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    visible_json(&log)
}

fn rule(finding: &Finding) -> Value {
    let statement = catalogue::get(&finding.requirement).map_or(&finding.headline, |requirement| &requirement.says);
    let mut rule = json!({
        "id": finding.requirement,
        "shortDescription": message(&finding.headline),
        "fullDescription": message(statement),
        "help": message(finding.help.as_ref().unwrap_or(statement)),
        "defaultConfiguration": { "level": finding.severity },
    });
    if let Some(link) = finding.link() {
        rule["helpUri"] = link.into();
    }
    rule
}

fn result(group: &FindingGroup) -> Value {
    let finding = &group.finding;
    let subject = finding.subject.clone().unwrap_or_else(|| finding.role.to_string());
    // GitHub refuses a result that has no file, so one is made up from the subject's name.
    let made_up_location = || {
        let uri = format!("mcp/{}", utf8_percent_encode(&subject, NON_ALPHANUMERIC));
        json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": 1 } } })
    };
    let within = finding.failed_scenario().or(finding.bug_in().and_then(About::name)).unwrap_or_default();
    let fingerprint = [&subject, &finding.requirement, within].join("|");
    let in_file = |location| file_location(location, finding.repository_path.as_deref());
    let mut text = format!("{}: {} ({})", finding.headline, finding.message, group.context());
    text.extend(finding.sdk_hint().map(|hint| format!("; {hint}")));
    text.extend(finding.stderr.iter().map(|line| format!("\n{line}")));
    json!({
        "ruleId": finding.requirement,
        "level": finding.severity,
        "message": message(&text),
        "locations": [finding.location.as_ref().map_or_else(made_up_location, in_file)],
        "partialFingerprints": { "cause/v1": fingerprint },
        "occurrenceCount": finding.count.max(1),
        "properties": { "revisions": group.revisions, "transports": group.transports, "details": group.to_string() },
    })
}

fn file_location(location: &Location, repository_path: Option<&str>) -> Value {
    let path = repository_path.unwrap_or(&location.file).replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), ENCODED_IN_PATH));
    let column = location.column.max(1);
    json!({ "physicalLocation": {
        "artifactLocation": { "uri": uri },
        "region": {
            "startLine": location.line.max(1),
            "startColumn": column,
            "endColumn": column.saturating_add(location.width),
        },
    } })
}

/// Returns a SARIF message. Brackets and braces are escaped, as `[text](target)` would be a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    let text = visible_lines(text).replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}");
    json!({ "text": text })
}
