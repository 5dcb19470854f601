//! Finds the tools that can run as tasks, and plays the step that follows one.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::language::{Exchange, Step, Text};
use mcp_proctor_scenarios::wire::{Cause, Disconnect, declares, task_support};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::player::{Player, Stop, spread};
use super::stage::{SHORT_PATIENCE, Stage};
use super::verdicts::Own;
use crate::connect::session::Responder;
use crate::tools::Arguments;

const MAX_TOOLS: usize = 20;
/// Stands among the slow tools for all tasks, which share the time that one tool gets.
const ANY_TASK: &str = "a task";

impl Stage<'_> {
    /// In 2025-11-25: the `permitted` tools that can run as tasks. Those that run only so are taken out of it.
    pub(super) fn plan_tasks(&self, permitted: &mut Vec<&Value>) -> Value {
        if !self.revision.has_core_tasks() || !declares(&self.capabilities, "tasks.requests.tools.call") {
            return json!([]);
        }
        let able: Vec<_> = permitted.iter().copied().filter(|tool| task_support(tool).is_some()).collect();
        permitted.retain(|tool| task_support(tool) != Some("required"));
        let plan = |tool: &Value| {
            let valid = Arguments::for_tool(tool, self.revision).valid;
            json!({"name": tool["name"], "support": task_support(tool), "valid": valid})
        };
        spread(able.len(), MAX_TOOLS).map(|position| plan(able[position])).collect()
    }
}

impl Player<'_> {
    pub(super) async fn follow_task(&mut self, step: &Step, exchange: &Exchange, id: &Text) -> Result<bool, Stop> {
        let id = id.string(&self.variables).map_err(|error| self.unresolved(&error))?;
        let (stage, began) = (self.stage, Instant::now());
        let patience = match exchange.may_be_slow {
            true => {
                let spent = stage.experience().tool_time.get(ANY_TASK).copied().unwrap_or_default();
                stage.connector.target.timeouts.work.saturating_mul(2).saturating_sub(spent)
            }
            false => self.patience(step),
        };
        let answers = exchange.answers.iter().chain(&self.scenario.answers).cloned().collect();
        let responder = exchange.follow.then(|| Arc::new(Responder { answers, variables: self.variables.clone() }));
        let followed = self.session().follow_task(&id, responder, patience).await;
        // Quick tasks cost nothing, so that a busy machine does not change what is tried.
        if exchange.may_be_slow && began.elapsed() > SHORT_PATIENCE / 4 {
            *stage.experience().tool_time.entry(ANY_TASK.to_owned()).or_insert(Duration::ZERO) += began.elapsed();
        }
        if followed.poll.end.is_none() {
            self.timed_out = true;
            return Err(self.cut_off(step, Disconnect::new(Cause::StoppedAnswering, "tasks/get got no response")));
        }
        if !followed.unfinished {
            return self.compare(step, exchange, &followed.poll, followed.poll.observation()).await;
        }
        if stage.revision.is_modern() || declares(&stage.capabilities, "tasks.cancel") {
            self.session().cancel_task(&id).await;
        }
        let message = format!("the task did not end within {patience:.1?}");
        if self.is_own() && !exchange.may_be_slow {
            return Err(self.fail_own(Own::Expectation, &step.place, message, followed.poll.evidence(), None));
        }
        stage.experience().slow.insert(ANY_TASK.to_owned());
        self.timed_out = true;
        Err(Stop::Skipped(message))
    }
}
