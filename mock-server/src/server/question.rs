//! A request for input from the client: an elicitation, a sampling or the roots.

use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::wire::{capability_for, declares};
use serde_json::{Value, json};

use super::MethodCall;

#[derive(Clone)]
pub(crate) struct Question {
    /// Names the question in `inputRequests`, and its answer in `inputResponses`.
    pub key: String,
    pub method: String,
    pub params: Value,
}

/// Why a client's answer to a question is not accepted.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadAnswer {
    #[error("{answer} does not answer {method}")]
    Malformed { answer: String, method: String },
    #[error("the answer does not fit the form: {0}")]
    BreaksForm(String),
}

impl Question {
    /// Asks the user to fill in a form.
    pub(super) fn form(key: &str, message: &str, properties: Value, required: &[&str]) -> Question {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let params = json!({"mode": "form", "message": message, "requestedSchema": schema});
        Question { key: key.into(), method: "elicitation/create".into(), params }
    }

    /// Puts a prompt to the client's model.
    pub(super) fn sample(key: &str, prompt: &str) -> Question {
        let message = json!({"role": "user", "content": {"type": "text", "text": prompt}});
        let params = json!({"messages": [message], "maxTokens": 100});
        Question { key: key.into(), method: "sampling/createMessage".into(), params }
    }

    pub(super) fn roots(key: &str) -> Question {
        Question { key: key.into(), method: "roots/list".into(), params: json!({}) }
    }

    /// The capability that this question needs and the caller lacks, as a path such as `elicitation.url`.
    pub(super) fn missing_capability(&self, call: &MethodCall) -> Option<&'static str> {
        let is_declared = |path| declares(call.capabilities(), path);
        let needed = match capability_for(&self.method, call.revision)? {
            "elicitation" if !call.revision.has_elicitation() => return Some("elicitation"),
            "elicitation" if self.params["mode"] == "url" => "elicitation.url",
            // A bare `elicitation` stands for forms, but a client that names URLs has to name forms too.
            "elicitation" if is_declared("elicitation.url") => "elicitation.form",
            "sampling" if self.params.get("tools").is_some() => "sampling.tools",
            capability => capability,
        };
        if is_declared(needed) { None } else { Some(needed) }
    }

    /// This question as an entry of `inputRequests`.
    pub(super) fn as_request(&self) -> Value {
        json!({"method": self.method, "params": self.params})
    }

    pub(super) fn check_answer(&self, answer: &Value) -> Result<(), BadAnswer> {
        // A question that asks for a task is answered with that task.
        if self.params.get("task").is_some() && answer["task"].is_object() {
            return Ok(());
        }
        let is_well_formed = match self.method.as_str() {
            "elicitation/create" => matches!(answer["action"].as_str(), Some("accept" | "decline" | "cancel")),
            "sampling/createMessage" => answer["role"].is_string() && answer.get("content").is_some(),
            "roots/list" => answer["roots"].is_array(),
            _ => answer.is_object(),
        };
        if !is_well_formed {
            return Err(BadAnswer::Malformed { answer: brief(Some(answer)), method: self.method.clone() });
        }
        if answer["action"] == "accept"
            && let Some(form) = self.params.get("requestedSchema")
            && let Ok(schema) = Schema::compile(form)
            && let Err(why) = schema.validate(answer.get("content").unwrap_or(&json!({})))
        {
            return Err(BadAnswer::BreaksForm(why.to_string()));
        }
        Ok(())
    }
}
