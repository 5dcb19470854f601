//! The ids that links lead to. They are made of names and not of positions, so a link holds for the next run's page.

use std::collections::HashMap;

use mcp_proctor_scenarios::Role;

use crate::cause::GroupKey;
use crate::model::{Finding, ScenarioResult};
use crate::render::summary::FindingGroup;

const MAX_NAME_CHARS: usize = 60;

pub struct FindingAnchors(HashMap<GroupKey, String>);

impl FindingAnchors {
    pub fn new(groups: &[FindingGroup]) -> FindingAnchors {
        let mut uses = HashMap::<String, usize>::new();
        let mut anchors = HashMap::new();
        for FindingGroup { finding, .. } in groups {
            let side = (finding.role == Role::Client).then_some("client");
            let names = [Some(&*finding.requirement), finding.failed_scenario(), side, finding.subject.as_deref()];
            let mut anchor = anchor("finding", names.into_iter().flatten());
            // One requirement can be an error in one revision and a warning in another.
            let count = uses.entry(anchor.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                anchor += &format!("~{count}");
            }
            anchors.insert(finding.group_key(), anchor);
        }
        FindingAnchors(anchors)
    }

    pub fn of(&self, finding: &Finding) -> &str {
        self.0.get(&finding.group_key()).map_or("findings", String::as_str)
    }
}

pub fn of_scenario(result: &ScenarioResult) -> String {
    let transport = result.transport.to_string();
    let names = [Some(&*result.name), Some(result.revision.as_str()), Some(&transport), result.subject.as_deref()];
    anchor("scenario", names.into_iter().flatten())
}

/// The anchor of the offending message of the finding with this anchor.
pub fn of_message(finding: &str) -> String {
    format!("{finding}~message")
}

fn anchor<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> String {
    format!("{kind}-{}", names.map(for_url).collect::<Vec<_>>().join(":"))
}

/// Returns `name` in characters that a URL need not escape. If that loses anything, a checksum keeps it distinct.
fn for_url(name: &str) -> String {
    let kept = |c: char| if c.is_ascii_alphanumeric() || "./_".contains(c) { c } else { '-' };
    let short: String = name.chars().take(MAX_NAME_CHARS).map(kept).collect();
    if short == name { short } else { format!("{short}-{:08x}", fnv1a(name)) }
}

/// The standard library's hash may change between releases, which would break saved links.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
