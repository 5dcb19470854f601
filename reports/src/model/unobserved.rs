//! Says why a requirement was not observed. It goes by the report alone, so it holds for merged shards too.

use std::collections::HashMap;

use mcp_proctor_scenarios::catalogue::{self, Judging};
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::{Revision, Transport};

use super::{Report, RequirementResult, RequirementStatus, ScenarioResult, ScenarioStatus};

/// How many of the scenarios that test a requirement its reason speaks of.
const MAX_SCENARIOS: usize = 2;
const MAX_SKIP_REASON_CHARS: usize = 200;

type ScenarioKey<'a> = (Option<&'a str>, &'a str, Revision, Transport);

impl Report {
    pub(crate) fn explain_unobserved(&mut self) {
        let scenarios: HashMap<ScenarioKey<'_>, &ScenarioResult> = self
            .scenarios
            .iter()
            .map(|it| ((it.subject.as_deref(), &*it.name, it.revision, it.transport), it))
            .collect();
        let reason = |result: &RequirementResult| {
            (result.status == RequirementStatus::NotObserved).then(|| self.why_not_observed(result, &scenarios))
        };
        let reasons: Vec<Option<String>> = self.requirements.iter().map(reason).collect();
        for (result, reason) in self.requirements.iter_mut().zip(reasons) {
            if reason.is_none() {
                result.tested_by.clear();
            }
            result.reason = reason;
        }
    }

    fn why_not_observed(
        &self,
        result: &RequirementResult,
        scenarios: &HashMap<ScenarioKey<'_>, &ScenarioResult>,
    ) -> String {
        match catalogue::get(&result.id).map(|requirement| requirement.judging(result.role)) {
            Some(Judging::Unobservable(reason)) => return format!("it cannot be seen from outside. {reason}"),
            Some(Judging::Pending) => return "mcp-proctor does not judge it yet".to_owned(),
            Some(Judging::Judged) | None => {}
        }
        let subject = self.subjects.iter().find(|subject| subject.name == result.subject);
        let is_partial = self.shard.is_some() || subject.is_some_and(|subject| !subject.selection.is_empty());
        if result.tested_by.is_empty() {
            let run = if is_partial { "partial run" } else { "run" };
            return format!("nothing in this {run} gave occasion to judge it");
        }
        let describe = |name: &String| {
            let played = scenarios.get(&(result.subject.as_deref(), name.as_str(), result.revision, result.transport));
            match played.map(|scenario| (scenario.status, scenario.reason.as_deref())) {
                Some((ScenarioStatus::Skipped, Some(reason))) => {
                    let first_line = reason.lines().next().unwrap_or_default();
                    format!("`{name}` was skipped: {}", clip(first_line, MAX_SKIP_REASON_CHARS))
                }
                Some((ScenarioStatus::Skipped, None)) => format!("`{name}` was skipped"),
                Some((ScenarioStatus::Failed, _)) => format!("`{name}` met another fault"),
                Some((ScenarioStatus::Passed, _)) => format!("`{name}` was played, but gave no occasion to judge it"),
                None if is_partial => format!("`{name}` was not selected"),
                None => format!("`{name}` was not played"),
            }
        };
        let mut parts: Vec<String> = result.tested_by.iter().take(MAX_SCENARIOS).map(describe).collect();
        if result.tested_by.len() > MAX_SCENARIOS {
            parts.push(format!("nor did {} more judge it", result.tested_by.len() - MAX_SCENARIOS));
        }
        parts.join("; ")
    }
}
