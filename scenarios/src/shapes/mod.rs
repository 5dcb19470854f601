//! Checks what messages hold against the shapes in `data/shapes`, whose README explains the notation.
//!
//! The JSON-RPC envelope is not judged here: only `params`, `result` and the `data` of an error.

mod formats;
mod model;
mod notation;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::{LazyLock, OnceLock};

use serde_json::{Map, Value};

use crate::Revision;
use crate::catalogue::RequirementId;
use model::Protocol;
use walk::{Path, Walk};

/// The part of a message that a method gives a shape to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Params,
    Result,
}

/// Who may send a method, and whether it is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    pub from_client: bool,
    pub from_server: bool,
    pub is_request: bool,
}

/// Receives verdicts by catalogue id.
pub trait Observer {
    /// The message put this requirement to the test and broke it nowhere. Called once for a message.
    fn held(&mut self, requirement: RequirementId);
    /// Called for each place that breaks the requirement, up to a hundred in one message.
    fn broken(&mut self, requirement: RequirementId, message: String);
}

/// The method of this name, if the revision has it as a JSON-RPC method.
///
/// What 2026-07-28 only embeds in an input-required result (sampling, elicitation, roots) is not one.
pub fn method(revision: Revision, name: &str) -> Option<Method> {
    protocol(revision).call(name).map(|call| call.method)
}

/// Checks the `params` of a message, or the `result` that answers a request, with this method.
///
/// Of an unknown method only the parts common to all messages are checked. It counts as a notification if its name
/// starts with `notifications/`.
pub fn check(revision: Revision, method: &str, part: Part, value: Option<&Value>, observer: &mut dyn Observer) {
    static NO_PARAMS: LazyLock<Value> = LazyLock::new(|| Value::Object(Map::new()));

    let protocol = protocol(revision);
    let call = protocol.call(method);
    let is_request = call.map_or_else(|| !method.starts_with("notifications/"), |call| call.method.is_request);
    let (common, root, value) = match part {
        Part::Params if is_request => (&protocol.request, "params", value.or(Some(&NO_PARAMS))),
        Part::Params => (&protocol.notification, "params", value.or(Some(&NO_PARAMS))),
        Part::Result => (&protocol.result, "result", value),
    };
    let path = Path::Root(root);
    let mut walk = Walk::new(protocol, common.under, observer);
    walk.check(common.shape, value, common.under, &path);

    if let (Some(call), Some(Value::Object(members))) = (call, value) {
        let shape = match (part, members.get("resultType").and_then(Value::as_str)) {
            (Part::Params, _) => Some(call.params),
            (Part::Result, Some(name)) if revision.is_modern() && name != "complete" => {
                // A name that nobody defines has been reported, and says nothing of what else to expect.
                protocol.result_type(name).and_then(|kind| walk.allows(kind, method, &path).then_some(kind.shape))
            }
            (Part::Result, _) => call.result,
        };
        if let Some(shape) = shape {
            walk.check(shape, value, common.under, &path);
        }
    }
    walk.finish();
}

/// Checks the `data` of an error object whose code defines it. Other errors get no verdict.
pub fn check_error(revision: Revision, error: &Value, observer: &mut dyn Observer) {
    let protocol = protocol(revision);
    let code = error.get("code").and_then(Value::as_f64);
    if let Some((_, error_shape)) = protocol.errors.iter().find(|(known, _)| Some(f64::from(*known)) == code) {
        let mut walk = Walk::new(protocol, error_shape.under, observer);
        walk.check(error_shape.shape, Some(error), error_shape.under, &Path::Root("error"));
        walk.finish();
    }
}

/// Every catalogue id that the shapes judge in this revision.
pub fn requirements(revision: Revision) -> &'static [RequirementId] {
    &protocol(revision).requirements
}

fn protocol(revision: Revision) -> &'static Protocol {
    static COMPILED: [OnceLock<Protocol>; Revision::ALL.len()] = [const { OnceLock::new() }; Revision::ALL.len()];
    COMPILED[revision as usize].get_or_init(|| notation::compile(revision))
}
