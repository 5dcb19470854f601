//! Plays a script: a handler that wraps the reference server, and may alter what it receives and what it sends.
//!
//! For each input, `index` finds the steps that could apply and `matching` chooses among them. Then `actions` performs
//! what they say. A step with `sending` waits for the server's output, and is chosen and performed for each packet.

mod actions;
mod declared;
mod edits;
mod index;
mod matching;
mod nearest;
mod state;
mod variables;

use std::pin::pin;
use std::sync::Arc;

use actions::{ActionRunner, CurrentMessage};
pub(crate) use declared::declared_entry;
use futures_util::future::BoxFuture;
use index::{NumberedStep, StepIndex};
use matching::Matcher;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::language::script::{Action, Step};
use mcp_proctor_scenarios::wire::RequestHead;
pub(crate) use state::SharedScriptState;
use variables::InputVariables;

use crate::connection::{ConnectionSettings, Exchange, Handler, Input, Interceptor, Packet, PacketKind, Peer};
use crate::server::{self, Server};

pub(crate) struct ScriptHandler {
    server: Arc<Server>,
    steps: StepIndex,
    shared: Arc<SharedScriptState>,
}

impl ScriptHandler {
    pub fn new(server: Arc<Server>, steps: &[Arc<Step>], shared: Arc<SharedScriptState>) -> ScriptHandler {
        ScriptHandler { server, steps: StepIndex::new(steps), shared }
    }

    async fn serve(self: &Arc<Self>, exchange: &Arc<Exchange>, input: &Input) {
        if exchange.transport == Transport::Http {
            self.shared.remember_exchange(exchange);
        }
        if !self.steps.has_trigger_for(input) {
            return server::serve(&self.server, exchange, input).await;
        }
        let of_input = variables::of_input(&self.server, exchange, input);
        let candidates = self.steps.candidates(input, &of_input);
        let (input_steps, output_steps): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|numbered| numbered.step.sending.is_empty());

        let mut variables = self.shared.variables(&exchange.peer, &of_input);
        let matcher = Matcher { shared: &self.shared, exchange, of_input: &of_input };
        let actions = matcher.choose_actions(&input_steps, &mut variables, None);
        if !output_steps.is_empty() {
            exchange.intercept_with(OutputSteps { script: self.clone(), steps: output_steps, of_input });
        }
        let current = CurrentMessage::Input { exchange: exchange.clone(), input: input.clone(), call: None };
        ActionRunner::new(&self.server, &self.shared, exchange, current, variables).run(&actions).await;
    }
}

impl Handler for ScriptHandler {
    fn connection_settings(&self) -> &ConnectionSettings {
        self.server.connection_settings()
    }

    fn peer_of(&self, head: &RequestHead) -> Arc<Peer> {
        self.server.peer_of(head)
    }

    fn handle(self: Arc<Self>, exchange: Arc<Exchange>, input: Input) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let work = pin!(self.serve(&exchange, &input));
            exchange.run(&input, work, || self.server.cancellation(&exchange, &input)).await;
        })
    }

    fn explain_unanswered(&self, exchange: &Exchange, input: &Input) -> Option<String> {
        let of_input = variables::of_input(&self.server, exchange, input);
        let variables = self.shared.variables(&exchange.peer, &of_input);
        nearest::describe_nearest_step(&self.steps, input, &of_input, &variables)
    }
}

/// The `sending` steps that one input has set off. They see each packet that is sent because of it.
struct OutputSteps {
    script: Arc<ScriptHandler>,
    steps: Vec<Arc<NumberedStep>>,
    of_input: InputVariables,
}

impl Interceptor for OutputSteps {
    fn intercept<'a>(&'a self, exchange: &'a Exchange, mut packet: Packet) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let ScriptHandler { server, shared, .. } = &*self.script;
            let mut variables = shared.variables(&exchange.peer, &self.of_input);
            variables::describe_output(&packet, &mut variables);
            let matcher = Matcher { shared, exchange, of_input: &self.of_input };
            let actions = matcher.choose_actions(&self.steps, &mut variables, Some(&packet));
            if is_json_body(&packet) && actions.iter().any(|action| needs_stream(action)) {
                move_to_stream(exchange, &mut packet).await;
            }
            let current = CurrentMessage::Output(packet);
            ActionRunner::new(server, shared, exchange, current, variables).run(&actions).await;
        })
    }
}

fn is_json_body(packet: &Packet) -> bool {
    packet.kind == PacketKind::Response && packet.status == Some(200) && packet.message.is_some()
}

/// Whether this action on a response sends more than a JSON body can hold.
fn needs_stream(action: &Action) -> bool {
    matches!(
        action,
        Action::Send(_) | Action::Write(_) | Action::Notify { .. } | Action::Sse(_) | Action::Pass | Action::To(_)
    )
}

/// Opens an event stream, and turns what would have been the JSON body into an event on it.
async fn move_to_stream(exchange: &Exchange, packet: &mut Packet) {
    exchange.state().headers = std::mem::take(&mut packet.headers);
    exchange.open_stream().await;
    packet.status = None;
    exchange.add_event_fields(packet);
}
