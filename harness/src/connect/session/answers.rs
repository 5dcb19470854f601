//! Answers to a server's requests for input, which are the same in both eras.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::language::{Answer, Variables};
use mcp_proctor_scenarios::wire::code;
use serde_json::{Map, Value, json};

use crate::tools;

/// Scripted answers, over harmless defaults: no roots, a fixed text for sampling, and elicitation declined.
#[derive(Debug, Default)]
pub struct Responder {
    pub answers: Vec<Answer>,
    pub variables: Variables,
}

impl Responder {
    /// The `inputResponses` for an input-required result, unless one of the answers is an error.
    pub fn answer_all(&self, result: &Value) -> Option<Map<String, Value>> {
        let answer = |(key, request): (&String, &Value)| {
            let request = Message(request);
            Some((key.clone(), self.answer(request.method(), request.params()).ok()?))
        };
        result["inputRequests"].as_object().into_iter().flatten().map(answer).collect()
    }

    /// A result, or an error object.
    pub fn answer(&self, method: &str, params: &Value) -> Result<Value, Value> {
        let mut variables = self.variables.clone();
        variables.set("params", params.clone());
        variables.set("sample", tools::instance(&params["requestedSchema"], tools::Fill::Everything));
        let matches = |answer: &&Answer| {
            answer.method == method
                && answer.params.as_ref().is_none_or(|pattern| pattern.check(Some(params), &mut variables).is_ok())
        };
        let Some(answer) = self.answers.iter().find(matches) else { return default_answer(method) };
        match answer.reply.render(&variables) {
            Ok(reply) if answer.is_error => Err(reply),
            Ok(reply) => Ok(reply),
            Err(error) => Err(json!({"code": code::INTERNAL_ERROR, "message": error.message})),
        }
    }
}

fn default_answer(method: &str) -> Result<Value, Value> {
    Ok(match method {
        "ping" => json!({}),
        "roots/list" => json!({"roots": []}),
        "elicitation/create" => json!({"action": "decline"}),
        "sampling/createMessage" => json!({
            "role": "assistant",
            "content": {"type": "text", "text": "This is a fixed answer from mcp-proctor."},
            "model": "mcp-proctor",
            "stopReason": "endTurn",
        }),
        _ => return Err(json!({"code": code::METHOD_NOT_FOUND, "message": "Method not found"})),
    })
}
