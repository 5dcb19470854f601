//! Playing a script: choosing the steps that match, and performing their actions.

mod actions;
mod matching;
mod values;

use std::sync::{Arc, Weak};

use actions::{ActionRunner, CurrentMessage};
use foldhash::HashMap;
use futures_util::future::BoxFuture;
pub(crate) use matching::nearest_step;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::language::Variables;
use mcp_proctor_scenarios::language::script::{Action, Step};
use parking_lot::Mutex;
use serde_json::{Map, Value};
pub(crate) use values::{Rewrite, expand_reply};

use crate::connection::exchange::{Exchange, Packet, Part};
use crate::connection::input::Input;
use crate::server;

/// What a script remembers, of one client or of all.
#[derive(Default)]
pub(crate) struct Memory {
    variables: Map<String, Value>,
    /// How often each step has matched, by its address.
    counts: HashMap<usize, usize>,
}

/// What the steps of one mock share.
#[derive(Default)]
pub(crate) struct SharedScriptState {
    memory: Mutex<Memory>,
    /// The exchanges that may still be open, so that a step can send on another's stream.
    exchanges: Mutex<Vec<Weak<Exchange>>>,
}

/// The `sending` steps whose input has come, and what is known of that input.
pub(crate) struct Watch {
    steps: Vec<Arc<Step>>,
    facts: Arc<Map<String, Value>>,
}

pub(crate) fn incoming(exchange: &Arc<Exchange>, input: Input) -> BoxFuture<'_, ()> {
    Box::pin(async move {
        let (steps, stage) = (&exchange.mock.config().steps, &exchange.mock.0.stage);
        if exchange.transport == Transport::Http {
            let mut exchanges = stage.exchanges.lock();
            exchanges.retain(|open| open.strong_count() > 0);
            exchanges.push(Arc::downgrade(exchange));
        }
        let triggered = steps.iter().filter(|step| matching::is_triggered(step, &input));
        let (acting, watching): (Vec<_>, Vec<_>) = triggered.cloned().partition(|step| step.sending.is_empty());
        if acting.is_empty() && watching.is_empty() {
            return server::serve(exchange, &input).await;
        }
        let facts = Arc::new(values::facts(exchange, &input));
        let mut variables = values::variables(exchange, &facts);
        let actions = matching::choose(exchange, &acting, &mut variables, None);
        if !watching.is_empty() {
            exchange.watch.get_or_init(|| Watch { steps: watching, facts });
        }
        let hand = CurrentMessage::Input { exchange: exchange.clone(), input, call: None };
        ActionRunner::new(exchange, hand, variables).run(&actions).await;
    })
}

pub(crate) fn outgoing<'a>(exchange: &'a Exchange, watch: &'a Watch, mut packet: Packet) -> BoxFuture<'a, ()> {
    Box::pin(async move {
        let mut variables = values::variables(exchange, &watch.facts);
        values::describe(&packet, &mut variables);
        let actions = matching::choose(exchange, &watch.steps, &mut variables, Some(&packet));
        let is_response = packet.part == Part::Answer && packet.status == Some(200) && packet.message.is_some();
        if is_response && needs_stream(&actions) {
            exchange.state().headers = std::mem::take(&mut packet.headers);
            exchange.open_stream().await;
            packet.status = None;
            exchange.label(&mut packet);
        }
        ActionRunner::new(exchange, CurrentMessage::Output(packet), variables).run(&actions).await;
    })
}

/// Whether these actions on a response do more than a JSON body can hold.
fn needs_stream(actions: &[&Action]) -> bool {
    use Action::*;
    actions.iter().any(|action| matches!(action, Send(_) | Write(_) | Notify { .. } | Sse(_) | Pass | To(_)))
}

/// The variables that a declared entry's `reply` can read.
pub(crate) fn variables_of(call: &server::Call) -> Variables {
    values::variables(&call.exchange, &Arc::new(values::facts(&call.exchange, &call.input)))
}
