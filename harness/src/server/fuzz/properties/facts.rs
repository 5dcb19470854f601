//! Splits a result into facts that can be compared with those of another, and leaves out clocks and counters.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use mcp_proctor_scenarios::json::{self, clip};
use regex::Regex;
use serde_json::Value;

use crate::server::fuzz::step::Played;
use crate::tools::words;

/// Names of what keeps a record of calls, and so changes with any.
pub const RECORDS: &str = "history log audit event activity metric usage telemetry recent";
/// Names of clocks and counters.
const COUNTERS: &str = "view viewed hit miss access accessed call request visit seq sequence uptime elapsed version revision rev etag cache \
    cached timestamp updated modified touched seen last operation op lookup query searche search read_count age ms millis idle remaining ttl now latency";

/// One value of a result, or one line of its prose.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub path: String,
    pub text: String,
}

impl Fact {
    /// What stays of it if only its numbers change.
    pub fn place(&self) -> (String, String) {
        (self.path.clone(), self.text.replace(|c: char| c.is_ascii_digit(), ""))
    }

    pub fn describe(&self) -> String {
        let text = clip(&self.text, 80);
        if self.path.starts_with('/') { format!("`{text}` at {}", self.path) } else { format!("`{text}`") }
    }
}

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d:\d\d:\d\d|\b1\d{9}(\d{3}|\.\d+)?\b|\d ?(ms|s|seconds?)\b|(?i)\bago\b")
        .expect("the expression is valid")
});

fn is_volatile(name: &str, keeps_records: bool) -> bool {
    let name = words::stems(name);
    let counts_reads = words::any_in(&name, "read open fetch") && words::any_in(&name, "count time");
    words::any_in(&name, COUNTERS) || (!keeps_records && words::any_in(&name, RECORDS)) || counts_reads
}

pub fn facts(played: &Played) -> BTreeSet<Fact> {
    all_facts(played, false)
}

pub fn facts_with_records(played: &Played) -> BTreeSet<Fact> {
    all_facts(played, true)
}

fn all_facts(played: &Played, keeps_records: bool) -> BTreeSet<Fact> {
    let mut facts = BTreeSet::new();
    for data in &played.content.data {
        add_facts(&mut facts, data, String::new(), keeps_records);
    }
    for (number, line) in played.content.prose.iter().flat_map(|text| text.lines()).enumerate() {
        // A line may have a clock beside a real value, so each of its parts stands alone.
        for part in line.split([',', ';', '|', '(', '·']).map(str::trim) {
            let has_counter = part.contains(|c: char| c.is_ascii_digit()) && is_volatile(part, keeps_records);
            if !part.is_empty() && !has_counter && !CLOCK.is_match(part) {
                facts.insert(Fact { path: format!("line {number}"), text: part.to_owned() });
            }
        }
    }
    facts
}

fn add_facts(facts: &mut BTreeSet<Fact>, value: &Value, path: String, keeps_records: bool) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add_facts(facts, item, format!("{path}/{index}"), keeps_records);
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter().filter(|(name, _)| !is_volatile(name, keeps_records)) {
                add_facts(facts, member, format!("{path}/{name}"), keeps_records);
            }
        }
        scalar => {
            let text = json::text(scalar);
            if !CLOCK.is_match(&text) {
                facts.insert(Fact { path, text });
            }
        }
    }
}
