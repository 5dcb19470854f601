//! Holds a part of a message against its shape, and turns what that finds into verdicts.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::shapes::{self, Observer, Part};
use serde_json::Value;

use super::support::short;
use crate::judge::{Context, Spot};

pub fn check_params(cx: &mut Context<'_>, message: Message<'_>) {
    if cx.is_judged() {
        let params = message.0.get("params");
        shapes::check(
            cx.revision,
            message.method(),
            Part::Params,
            params,
            &mut Verdicts { cx, holder: message.0, method: message.method() },
        );
    }
}

/// Checks the `result` member of `holder`, which is a response or a task, as the result of `method`.
pub fn check_result(cx: &mut Context<'_>, method: &str, holder: &Value) {
    shapes::check(cx.revision, method, Part::Result, holder.get("result"), &mut Verdicts { cx, holder, method });
}

pub fn check_error(cx: &mut Context<'_>, response: Message<'_>) {
    if let Some(error) = response.error() {
        shapes::check_error(cx.revision, error, &mut Verdicts { cx, holder: response.0, method: "" });
    }
}

struct Verdicts<'a, 'b> {
    cx: &'a mut Context<'b>,
    /// The object whose member is checked.
    holder: &'a Value,
    /// Empty if it is not known, or does not matter.
    method: &'a str,
}

impl Observer for Verdicts<'_, '_> {
    fn held(&mut self, requirement: RequirementId) {
        self.cx.pass(requirement);
    }

    fn broken(&mut self, requirement: RequirementId, pointer: &str, message: String) {
        let message = if self.method.is_empty() { message } else { format!("{}: {message}", short(self.method)) };
        self.cx.at(Spot::Below(self.holder, pointer)).fail(requirement, || message);
    }
}
