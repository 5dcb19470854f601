//! What the code that plays a step needs to know about it, whether it is written in YAML or in Rust.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::Place;
use serde_json::Value;

use crate::connect::session::Responder;

/// Most fields stand for the YAML key of the same name, which docs/scenarios.md describes.
#[derive(Clone, Copy)]
pub struct StepSpec<'a> {
    pub place: &'a Place,
    pub proves: Option<RequirementId>,
    /// What the block around the step proves. The step stands for that, unless it names a requirement of its own.
    pub block_proves: Option<RequirementId>,
    pub or_skip: Option<&'a str>,
    pub timeout: Option<Duration>,
    pub is_invalid: bool,
    pub may_be_slow: bool,
    pub unanswered: Option<RequirementId>,
    /// The step has `answers` of its own for the server's requests for input.
    pub has_answers: bool,
    pub expects: Expects,
}

/// What a step's expectation is about, which decides how long its reply is waited for.
#[derive(Clone, Copy, Default)]
pub struct Expects {
    /// Any reply will do, as the step is there for the rules to judge.
    pub any_reply: bool,
    /// It says what the JSON-RPC response must be.
    pub describes_reply: bool,
    /// It says something about the HTTP response, notifications or requests for input.
    pub describes_more: bool,
    /// It can hold although no reply comes.
    pub allows_no_reply: bool,
}

impl<'a> StepSpec<'a> {
    /// A step that tests no requirement, and has no options.
    pub fn at(place: &'a Place) -> StepSpec<'a> {
        StepSpec {
            place,
            proves: None,
            block_proves: None,
            or_skip: None,
            timeout: None,
            is_invalid: false,
            may_be_slow: false,
            unanswered: None,
            has_answers: false,
            expects: Expects::default(),
        }
    }
}

/// How a connection is opened.
#[derive(Clone)]
pub struct ClientSetup {
    /// Whether it opens with `initialize` or `server/discover`, or leaves that to the steps.
    pub handshake: bool,
    /// Whether a legacy session opens the GET stream.
    pub listen: bool,
    /// What the client declares, if not the default of the run.
    pub capabilities: Option<Value>,
    pub responder: Arc<Responder>,
}

impl Default for ClientSetup {
    fn default() -> ClientSetup {
        ClientSetup { handshake: true, listen: true, capabilities: None, responder: Arc::default() }
    }
}
