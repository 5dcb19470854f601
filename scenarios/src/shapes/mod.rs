//! Checks that a message has the members and types that its method requires.
//!
//! The expected "shapes" are written in `scenarios/data/shapes`, whose README explains the notation. `notation`
//! compiles them into the types of `model`, and `checker` compares a value with them. Only `params`, `result` and the
//! `data` of an error are checked here. Rules in the harness check the JSON-RPC members around them.

mod checker;
mod display;
mod formats;
mod model;
mod notation;
#[cfg(test)]
mod tests;

use std::sync::{LazyLock, OnceLock};

use serde_json::{Map, Value};

use crate::catalogue::RequirementId;
use crate::revision::Revision;
use checker::Checker;
use display::Path;
use model::Protocol;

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

/// Receives the outcome of a check, for each requirement that it tested.
pub trait Observer {
    /// Called once for each requirement that the message tested and did not break.
    fn held(&mut self, requirement: RequirementId);
    /// Called for each place that breaks the requirement, up to a hundred in one message. `pointer` is the JSON
    /// pointer from the message to that place.
    fn broken(&mut self, requirement: RequirementId, pointer: &str, message: String);
}

/// Looks up a JSON-RPC method of this revision.
///
/// In 2026-07-28, sampling, elicitation and roots are not methods: they appear only inside input-required results.
pub fn method(revision: Revision, name: &str) -> Option<Method> {
    protocol(revision).method(name).map(|shapes| shapes.method)
}

/// The name of every JSON-RPC method that the revision has.
pub fn method_names(revision: Revision) -> impl Iterator<Item = &'static str> {
    protocol(revision).methods.iter().map(|method| method.name)
}

/// Checks the `params` of a message, or the `result` that answers a request, with this method.
///
/// For an unknown method, only what all messages share is checked. It counts as a notification if its name starts
/// with `notifications/`.
pub fn check(revision: Revision, method: &str, part: Part, value: Option<&Value>, observer: &mut dyn Observer) {
    static NO_PARAMS: LazyLock<Value> = LazyLock::new(|| Value::Object(Map::new()));

    let protocol = protocol(revision);
    let known = protocol.method(method);
    let is_request = known.map_or_else(|| !method.starts_with("notifications/"), |shapes| shapes.method.is_request);
    let common = match part {
        Part::Params if is_request => &protocol.request,
        Part::Params => &protocol.notification,
        Part::Result => &protocol.result,
    };
    // Leaving `params` out is the same as sending an empty object.
    let value = if part == Part::Params { value.or(Some(&NO_PARAMS)) } else { value };
    let path = Path::Root(if part == Part::Params { "params" } else { "result" });
    let mut checker = Checker::new(protocol, common.requirement, observer);
    checker.check(common.shape, value, common.requirement, &path);

    if let (Some(shapes), Some(Value::Object(members))) = (known, value) {
        let own_shape = match (part, members.get("resultType").and_then(Value::as_str)) {
            (Part::Params, _) => Some(shapes.params),
            // An unknown `resultType` was reported with the common shape, and leaves nothing more to check.
            (Part::Result, Some(name)) if revision.is_modern() && name != "complete" => {
                protocol.result_type(name).and_then(|result_type| checker.check_result_type(result_type, method, &path))
            }
            (Part::Result, _) => shapes.result,
        };
        if let Some(shape) = own_shape {
            checker.check(shape, value, common.requirement, &path);
        }
    }
    checker.finish();
}

/// Checks the `data` of an error, if the specification defines it for the error's code.
pub fn check_error(revision: Revision, error: &Value, observer: &mut dyn Observer) {
    let protocol = protocol(revision);
    let code = error.get("code").and_then(Value::as_f64);
    if let Some((_, error_shape)) = protocol.errors.iter().find(|(known, _)| Some(f64::from(*known)) == code) {
        let mut checker = Checker::new(protocol, error_shape.requirement, observer);
        checker.check(error_shape.shape, Some(error), error_shape.requirement, &Path::Root("error"));
        checker.finish();
    }
}

/// Returns every requirement that the shapes check in this revision.
pub fn requirements(revision: Revision) -> &'static [RequirementId] {
    &protocol(revision).requirements
}

/// Returns the shapes of a revision, which are compiled on first use.
fn protocol(revision: Revision) -> &'static Protocol {
    static COMPILED: [OnceLock<Protocol>; Revision::ALL.len()] = [const { OnceLock::new() }; Revision::ALL.len()];
    COMPILED[revision as usize].get_or_init(|| notation::compile(revision))
}
