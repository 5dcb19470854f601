//! Which steps apply to an input, or to something that is about to be sent.

use std::sync::Arc;

use mcp_proctor_scenarios::language::script::{Action, Sending, Step, Trigger};
use mcp_proctor_scenarios::language::{Mismatch, Setting, Variables};
use mcp_proctor_scenarios::wire::Kind;
use mcp_proctor_scenarios::{Message, Revision};
use serde_json::Value;

use crate::connection::exchange::{Exchange, Packet, Part};
use crate::connection::input::{Edge, Input};
use crate::server::Call;

pub(super) fn is_triggered(step: &Step, input: &Input) -> bool {
    let message = input.message();
    step.on.iter().any(|trigger| match trigger {
        Trigger::Any => input.edge.is_none(),
        Trigger::Request => message.kind() == Kind::Request,
        Trigger::Notification => message.kind() == Kind::Notification,
        Trigger::Response => message.kind() == Kind::Response,
        Trigger::Batch => message.0.is_array(),
        Trigger::Unparsable => input.frame.as_ref().is_some_and(|frame| frame.json().is_err()),
        Trigger::Start => input.edge == Some(Edge::Start),
        Trigger::End => input.edge == Some(Edge::End),
        Trigger::Http(method) => input.head.as_ref().is_some_and(|head| head.method == method),
        Trigger::Method(method) => message.method() == method,
    })
}

fn is_sent(sending: &Sending, packet: &Packet, variables: &mut Variables) -> bool {
    let message = Message(packet.message.as_ref().unwrap_or(&Value::Null));
    let interim = message.result_type() == Some("input_required");
    match sending {
        Sending::Any => packet.message.is_some(),
        // Over HTTP+SSE a request gets a 202 too, which is not its response.
        Sending::Response if packet.status == Some(202) => {
            variables.get("message").is_none_or(|input| Message(input).kind() != Kind::Request)
        }
        Sending::Response => packet.part == Part::Answer,
        Sending::Result => message.result().is_some() && !interim,
        Sending::InputRequired => interim,
        Sending::Error => message.error().is_some(),
        Sending::Request => message.kind() == Kind::Request,
        Sending::Notification => message.kind() == Kind::Notification,
        Sending::Head => packet.status.is_some(),
        Sending::Priming => packet.part == Part::Priming,
        Sending::Endpoint => packet.part == Part::Endpoint,
        Sending::Status(status) => packet.status == Some(*status),
        Sending::Method(method) => message.method() == method,
        Sending::Message(pattern) => pattern.check(packet.message.as_ref(), variables).is_ok(),
    }
}

/// Checks a step's patterns in turn. A failure says how many of them held.
fn check_patterns(step: &Step, variables: &mut Variables) -> Result<(), (usize, Box<Mismatch>)> {
    step.patterns.iter().enumerate().try_for_each(|(held, (name, pattern))| {
        let value = variables.get(name).cloned();
        pattern.check(value.as_ref(), variables).map_err(|mismatch| (held, mismatch.under(name)))
    })
}

fn conditions_hold(step: &Step, exchange: &Exchange, variables: &Variables) -> bool {
    let revision = variables.get("revision").and_then(Value::as_str).and_then(Revision::named);
    let setting = Setting { capabilities: variables.get("capabilities").unwrap_or(&Value::Null), variables };
    step.conditions.iter().all(|when| {
        // Before a client has shown its revision, any will do.
        let revision = revision.or(when.revisions.iter().next());
        revision.is_some_and(|revision| when.applies_to(revision, exchange.transport)) && when.unmet(setting).is_none()
    })
}

fn count(step: &Arc<Step>, exchange: &Exchange) -> usize {
    let mut memory = (if step.overall { &exchange.mock.0.stage.memory } else { &exchange.peer.memory }).lock();
    let count = memory.counts.entry(Arc::as_ptr(step).addr()).or_default();
    *count += 1;
    *count
}

/// The actions of each step that matches, up to the first step that settles the message.
pub(super) fn choose<'a>(
    exchange: &Exchange,
    steps: &'a [Arc<Step>],
    variables: &mut Variables,
    packet: Option<&Packet>,
) -> Vec<&'a Action> {
    let mut chosen: Vec<&Action> = Vec::new();
    for step in steps {
        let sent = packet.is_none_or(|packet| step.sending.iter().any(|sending| is_sent(sending, packet, variables)));
        if !sent || check_patterns(step, variables).is_err() || !conditions_hold(step, exchange, variables) {
            continue;
        }
        let nth = count(step, exchange);
        if step.nth.as_ref().is_none_or(|pattern| pattern.matches(Some(&nth.into()), variables)) {
            variables.set("nth", nth.into());
            chosen.extend(step.actions(nth));
            if chosen.iter().any(|action| action.settles()) {
                break;
            }
        }
    }
    chosen
}

/// For a request that nothing answers: the step that came nearest and why it missed, as the end of a sentence.
pub(crate) fn nearest_step(call: &Call) -> String {
    let answers = |step: &&Arc<Step>| {
        let replies = step.turns.iter().flatten().any(|action| matches!(action, Action::Reply(_) | Action::Error(_)));
        replies && step.sending.is_empty() && is_triggered(step, &call.input)
    };
    let misses = call.mock().config().steps.iter().filter(answers).filter_map(|step| {
        let (held, mismatch) = check_patterns(step, &mut super::variables_of(call)).err()?;
        Some(((held, mismatch.path.matches(['.', '[']).count()), step, mismatch))
    });
    let nearest = misses.rev().max_by_key(|(depth, ..)| *depth);
    nearest
        .map(|(_, step, mismatch)| format!("; the nearest step, at {}, differs in {mismatch}", step.place))
        .unwrap_or_default()
}
