//! The `answers` key: what our client replies when the server asks it for input, such as a form to fill in.

use super::{Pattern, Template};
use crate::yaml::{Diagnostic, Fields, Node};

/// One answer. It serves both a legacy server's own request and a modern input-required result.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The method of the request that this answers, such as `elicitation/create`.
    pub method: String,
    /// If present, the answer is only for requests whose parameters match.
    pub params: Option<Pattern>,
    /// The result to send, or the error if `is_error` is true.
    pub reply: Template,
    pub is_error: bool,
}

impl Answer {
    /// Variables that only an answer can read: the request's parameters, and made-up content that fits its form.
    pub(crate) const VARIABLES: [&str; 2] = ["params", "sample"];

    pub fn parse(node: &Node) -> Result<Answer, Diagnostic> {
        Fields::read(node, |fields| {
            let method = fields.required("on", Node::string)?;
            let params = fields.optional("params", Pattern::parse)?;
            let (key, reply) = fields.one_of(&["reply", "error"])?;
            Ok(Answer { method, params, reply: Template::parse(reply)?, is_error: key == "error" })
        })
    }
}
