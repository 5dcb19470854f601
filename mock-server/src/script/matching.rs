//! Chooses the steps that apply to an input, or to a packet that is about to be sent.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::language::script::{Action, Sending, Step};
use mcp_proctor_scenarios::language::{Diagnostic, Mismatch, Setting, Variables};
use mcp_proctor_scenarios::wire::Kind;
use serde_json::Value;

use super::index::NumberedStep;
use super::state::SharedScriptState;
use super::variables::{self, InputVariables};
use crate::connection::{Exchange, Packet, PacketKind};

pub(super) struct Matcher<'a> {
    pub shared: &'a SharedScriptState,
    pub exchange: &'a Exchange,
    pub of_input: &'a InputVariables,
}

impl Matcher<'_> {
    /// The actions of each step that matches, up to the first step that settles the message.
    ///
    /// `packet` is the output, for steps with `sending`. What the steps capture is added to `variables`.
    pub fn choose_actions<'s>(
        &self,
        steps: &'s [Arc<NumberedStep>],
        variables: &mut Variables,
        packet: Option<&Packet>,
    ) -> Vec<&'s Action> {
        let mut chosen = Vec::new();
        for numbered in steps {
            match self.match_step(numbered, variables, packet) {
                Ok(None) => {}
                Ok(Some(nth)) => {
                    variables.set("nth", nth.into());
                    let actions = numbered.step.actions(nth);
                    chosen.extend(actions);
                    if actions.iter().any(Action::settles) {
                        break;
                    }
                }
                Err(missing_variable) => warn_once(numbered, missing_variable),
            }
        }
        chosen
    }

    /// If the step matches, returns which time this is. Fails if it compares with a variable that has no value.
    fn match_step(
        &self,
        numbered: &NumberedStep,
        variables: &mut Variables,
        packet: Option<&Packet>,
    ) -> Result<Option<usize>, Diagnostic> {
        let step = &numbered.step;
        if let Some(packet) = packet
            && !self.is_sending(step, packet, variables)?
        {
            return Ok(None);
        }
        let patterns = check_patterns(step, self.of_input, variables).map_err(|miss| miss.mismatch);
        if !has_matched(patterns)? || !self.conditions_hold(step, variables)? {
            return Ok(None);
        }
        let nth = self.shared.memory(&self.exchange.peer, step.overall).count_match(numbered.number);
        if let Some(pattern) = &step.nth
            && !has_matched(pattern.check(Some(&nth.into()), variables))?
        {
            return Ok(None);
        }
        Ok(Some(nth))
    }

    /// Whether `packet` is any of the things that the step's `sending` lists.
    fn is_sending(&self, step: &Step, packet: &Packet, variables: &mut Variables) -> Result<bool, Diagnostic> {
        let message = Message(packet.message.as_ref().unwrap_or(&Value::Null));
        let requires_input = message.result_type() == Some("input_required");
        for sending in &step.sending {
            let matches = match sending {
                Sending::Any => packet.message.is_some(),
                // Over HTTP+SSE a request gets a 202 too, which is not its response.
                Sending::Response if packet.status == Some(202) => !self.input_is_request(),
                Sending::Response => packet.kind == PacketKind::Response,
                Sending::Result => message.result().is_some() && !requires_input,
                Sending::InputRequired => requires_input,
                Sending::Error => message.error().is_some(),
                Sending::Request => message.kind() == Kind::Request,
                Sending::Notification => message.kind() == Kind::Notification,
                Sending::Head => packet.status.is_some(),
                Sending::Priming => packet.kind == PacketKind::Priming,
                Sending::Endpoint => packet.kind == PacketKind::Endpoint,
                Sending::Status(status) => packet.status == Some(*status),
                Sending::Method(method) => message.method() == method,
                Sending::Message(pattern) => has_matched(pattern.check(packet.message.as_ref(), variables))?,
            };
            if matches {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn input_is_request(&self) -> bool {
        self.of_input.get("message").is_some_and(|message| Message(message).kind() == Kind::Request)
    }

    /// Whether the step's `when` holds, and that of its script.
    fn conditions_hold(&self, step: &Step, variables: &Variables) -> Result<bool, Diagnostic> {
        let setting = Setting { capabilities: variables.get("capabilities").unwrap_or(&Value::Null), variables };
        for when in &step.conditions {
            // Before a client has shown its revision, any revision will do.
            let revision = variables::revision(variables).or(when.revisions.iter().next());
            if !revision.is_some_and(|revision| when.applies_to(revision, self.exchange.transport)) {
                return Ok(false);
            }
            when.check_references(setting)?;
            if when.unmet(setting).is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Where an input first failed to fit a step's patterns.
pub(super) struct Miss {
    /// How many of the patterns it did fit.
    pub patterns_matched: usize,
    pub mismatch: Box<Mismatch>,
}

/// Checks the input against a step's patterns (`tool`, `arguments` and so on), in turn.
pub(super) fn check_patterns(step: &Step, of_input: &InputVariables, variables: &mut Variables) -> Result<(), Miss> {
    for (position, (name, pattern)) in step.patterns.iter().enumerate() {
        if let Err(mismatch) = pattern.check(of_input.get(*name), variables) {
            return Err(Miss { patterns_matched: position, mismatch: mismatch.under(name) });
        }
    }
    Ok(())
}

/// Tells an ordinary mismatch from a pattern that reads a variable with no value.
fn has_matched(checked: Result<(), Box<Mismatch>>) -> Result<bool, Diagnostic> {
    let Err(mismatch) = checked else { return Ok(true) };
    match mismatch.unresolved() {
        Some(missing_variable) => Err(missing_variable.clone()),
        None => Ok(false),
    }
}

/// The variable may be misspelt, or may only be set later. So the user is told, but the request does not fail.
fn warn_once(numbered: &NumberedStep, missing_variable: Diagnostic) {
    if !numbered.has_warned.swap(true, Ordering::Relaxed) {
        let help = "the step was skipped. Check the spelling, or write `${name?}` for a value that may be missing";
        let _ = writeln!(std::io::stderr(), "{}", missing_variable.with_help(help));
    }
}
