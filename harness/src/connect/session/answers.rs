//! Our answers to a server's requests for input: sampling, elicitation and roots.

use std::sync::OnceLock;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::language::{Answer, Diagnostic, Variables};
use mcp_proctor_scenarios::wire::code;
use serde_json::{Map, Value, json};

use crate::tools;

/// A scenario's answers. What they do not cover gets a harmless default: no roots, a fixed text for sampling, and
/// a declined elicitation.
#[derive(Debug, Default)]
pub struct Responder {
    answers: Vec<Answer>,
    variables: Variables,
    mistake: OnceLock<Diagnostic>,
}

impl Responder {
    /// The first of `answers` that matches a request is used.
    pub fn new(answers: Vec<Answer>, variables: Variables) -> Responder {
        Responder { answers, variables, mistake: OnceLock::new() }
    }

    /// The first mistake that was found in an answer when it was needed, such as a variable with no value.
    pub fn mistake(&self) -> Option<&Diagnostic> {
        self.mistake.get()
    }

    /// The `inputResponses` for an input-required result, or `None` if one of the answers is an error.
    pub fn answer_all(&self, result: &Value) -> Option<Map<String, Value>> {
        let mut responses = Map::new();
        for (key, request) in input_requests(result) {
            let request = Message(request);
            responses.insert(key.clone(), self.answer(request.method(), request.params()).ok()?);
        }
        Some(responses)
    }

    /// The `result` or the `error` of our response to one request.
    pub fn answer(&self, method: &str, params: &Value) -> Result<Value, Value> {
        let mut variables = self.variables.clone();
        variables.set("params", params.clone());
        variables.set("sample", tools::instance(&params["requestedSchema"], tools::Fill::Everything));
        let Some(answer) = self.answers.iter().find(|answer| self.fits(answer, method, params, &mut variables)) else {
            return default_answer(method);
        };
        match answer.reply.render(&variables) {
            Ok(reply) if answer.is_error => Err(reply),
            Ok(reply) => Ok(reply),
            Err(mistake) => {
                let error = json!({"code": code::INTERNAL_ERROR, "message": mistake.message});
                self.mistake.get_or_init(|| mistake);
                Err(error)
            }
        }
    }

    /// Whether an answer is meant for a request. If so, what its pattern captures is set in `variables`.
    fn fits(&self, answer: &Answer, method: &str, params: &Value, variables: &mut Variables) -> bool {
        if answer.method != method {
            return false;
        }
        let Some(pattern) = &answer.params else { return true };
        let Err(mismatch) = pattern.check(Some(params), variables) else { return true };
        if let Some(mistake) = mismatch.unresolved() {
            self.mistake.get_or_init(|| mistake.clone());
        }
        false
    }
}

/// The requests in an input-required result or in a task's status, each with its key.
pub fn input_requests(result: &Value) -> impl Iterator<Item = (&String, &Value)> {
    result["inputRequests"].as_object().into_iter().flatten()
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
