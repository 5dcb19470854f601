//! Performs a script's actions on the current message, which is either an input or a packet about to be sent.

use std::io::Write;
use std::sync::Arc;

use http::HeaderValue;
use http::header::CONTENT_TYPE;
use mcp_proctor_scenarios::language::script::{Action, Ask, Audience};
use mcp_proctor_scenarios::language::{Diagnostic, Template, Variables};
use mcp_proctor_scenarios::wire::{Listing, code, headers};
use mcp_proctor_scenarios::{Era, Transport};
use serde_json::{Value, json};

use super::declared::expand_reply;
use super::edits::{edit_input, edit_output, render_bytes, to_bytes};
use super::state::SharedScriptState;
use super::variables;
use crate::connection::{Exchange, Input, Output, Packet, PacketKind};
use crate::server::{self, Change, MethodCall, MethodResult, Question, Server, Stop};

pub(super) enum CurrentMessage {
    Input {
        exchange: Arc<Exchange>,
        input: Input,
        /// The input as a request that the server has admitted, once an action has needed that.
        call: Option<MethodCall>,
    },
    Output(Packet),
}

/// Why the remaining actions are not performed.
enum Halt {
    /// The server has already answered the request, for instance by refusing it.
    Answered,
    ScriptMistake(Diagnostic),
}

impl From<Diagnostic> for Halt {
    fn from(mistake: Diagnostic) -> Halt {
        Halt::ScriptMistake(mistake)
    }
}

pub(super) struct ActionRunner<'a> {
    server: &'a Arc<Server>,
    shared: &'a SharedScriptState,
    exchange: &'a Exchange,
    current: CurrentMessage,
    variables: Variables,
    /// Who gets what is sent. The action `to` changes it.
    audience: Audience,
}

impl<'a> ActionRunner<'a> {
    pub fn new(
        server: &'a Arc<Server>,
        shared: &'a SharedScriptState,
        exchange: &'a Exchange,
        current: CurrentMessage,
        variables: Variables,
    ) -> ActionRunner<'a> {
        ActionRunner { server, shared, exchange, current, variables, audience: Audience::Caller }
    }

    /// Performs the actions in order. If none of them settles the message, it is then passed on.
    pub async fn run(mut self, actions: &[&Action]) {
        for action in actions {
            match self.perform(action).await {
                Ok(()) => {}
                Err(Halt::Answered) => return,
                Err(Halt::ScriptMistake(mistake)) => return self.report(&mistake),
            }
        }
        if !actions.iter().any(|action| action.settles()) {
            self.pass().await;
        }
    }

    /// Reports a mistake in the script, so that it is not taken for the fault that the script meant to show.
    fn report(&self, mistake: &Diagnostic) {
        let _ = writeln!(std::io::stderr(), "{mistake}");
        if self.variables.get("id").is_some() {
            let error = Stop::error(code::INTERNAL_ERROR, format!("the mock's script failed: {}", mistake.message));
            self.exchange.deliver(self.response_packet(Err(error)));
        }
    }

    async fn perform(&mut self, action: &Action) -> Result<(), Halt> {
        match action {
            Action::Pass => self.pass().await,
            Action::Drop => {}
            Action::Reply(reply) => {
                let result = expand_reply(reply.render(&self.variables)?, &self.variables);
                self.answer(Ok(result)).await?;
            }
            Action::Error(template) => {
                let error = self.over(json!({"code": code::INTERNAL_ERROR, "message": "scripted error"}), template)?;
                self.answer(Err(Stop::Error(error))).await?;
            }
            Action::Respond { status, headers, body } => self.respond(*status, headers.as_ref(), body.as_ref())?,
            Action::Notify { method, params } => {
                let params = params.as_ref().map(|params| params.render(&self.variables)).transpose()?;
                self.notify(&method.string(&self.variables)?, params).await;
            }
            Action::Progress(template) => {
                let progress = self.over(json!({"progress": 0}), template)?;
                let call = self.admitted_call().await?;
                if progress.is_object() {
                    call.progress(progress).await;
                }
            }
            Action::Log(template) => {
                let entry = self.over(json!({"level": "info"}), template)?;
                self.admitted_call().await?.log(entry).await;
            }
            Action::Ask(asks) => self.ask(asks).await?,
            Action::Send(frame) => {
                let raw = Some(render_bytes(frame, &self.variables)?);
                self.send(Packet { raw, ..Packet::default() }).await;
            }
            Action::Write(bytes) => {
                let bytes = render_bytes(bytes, &self.variables)?;
                self.open_stream().await;
                self.exchange.message_channel().put(Output::Bytes(bytes));
            }
            Action::Form(replies) => self.exchange.state().replies = *replies,
            Action::To(audience) => self.audience = *audience,
            Action::Set { variables, shared } => self.keep(variables, *shared)?,
            Action::Delay(delay) => tokio::time::sleep(delay.quantile(fastrand::f64())).await,
            Action::Stall => self.exchange.message_channel().closed().await,
            Action::Close => {
                self.open_stream().await;
                self.exchange.message_channel().put(Output::End);
            }
            Action::Reset => self.exchange.message_channel().put(Output::Reset),
            Action::Exit(status) => self.exchange.message_channel().put(Output::Exit(*status)),
            Action::Edit(_)
            | Action::EditResult(_)
            | Action::EditHeaders(_)
            | Action::Replace(_)
            | Action::Status(_)
            | Action::Sse(_)
            | Action::Pieces(_) => self.edit(action)?,
        }
        Ok(())
    }

    /// `defaults`, with `template` laid over them.
    fn over(&self, mut defaults: Value, template: &Template) -> Result<Value, Diagnostic> {
        template.overlay(&mut defaults, &self.variables)?;
        Ok(defaults)
    }

    fn edit(&mut self, action: &Action) -> Result<(), Diagnostic> {
        match &mut self.current {
            CurrentMessage::Input { input, .. } => edit_input(input, action, &self.variables)?,
            CurrentMessage::Output(packet) => {
                edit_output(packet, action, &self.variables)?;
                variables::describe_output(packet, &mut self.variables);
            }
        }
        Ok(())
    }

    /// Passes an input to the server, or an output to the client.
    async fn pass(&mut self) {
        match &mut self.current {
            CurrentMessage::Input { call: Some(call), .. } => server::serve_call(call).await,
            CurrentMessage::Input { exchange, input, .. } => server::serve(self.server, exchange, input).await,
            CurrentMessage::Output(packet) => {
                let copy = packet.clone();
                self.deliver(copy);
                self.renew_event_id();
            }
        }
    }

    /// If the output is passed a second time, that is an event of its own.
    fn renew_event_id(&mut self) {
        if let CurrentMessage::Output(packet) = &mut self.current
            && let Some(id) = self.exchange.channel.next_event_id()
        {
            packet.sse.id = Some(id);
        }
    }

    /// The current input as a request that the server has admitted. Any other input is answered by the server.
    async fn admitted_call(&mut self) -> Result<&MethodCall, Halt> {
        let CurrentMessage::Input { exchange, input, call } = &mut self.current else { return Err(Halt::Answered) };
        if let Some(call) = call {
            return Ok(call);
        }
        if input.request_id().is_none() {
            server::serve(self.server, exchange, input).await;
            return Err(Halt::Answered);
        }
        match server::admit(self.server, exchange, input).await {
            Ok(admitted) => Ok(call.insert(admitted)),
            Err(refusal) => {
                refusal.send(exchange, input).await;
                Err(Halt::Answered)
            }
        }
    }

    /// Performs `reply` or `error`.
    async fn answer(&mut self, outcome: MethodResult) -> Result<(), Halt> {
        match &self.current {
            CurrentMessage::Input { input, .. } if input.request_id().is_some() => {
                self.admitted_call().await?.finish(outcome).await;
            }
            CurrentMessage::Input { .. } => self.deliver(self.response_packet(outcome)),
            CurrentMessage::Output(replaced) => {
                let mut packet = Packet { sse: replaced.sse.clone(), ..self.response_packet(outcome) };
                packet.headers.extend(replaced.headers.clone());
                self.deliver(packet);
            }
        }
        Ok(())
    }

    /// A response to the input, made without the server's checks.
    fn response_packet(&self, outcome: MethodResult) -> Packet {
        let transport = self.exchange.transport;
        let revision = variables::revision(&self.variables).unwrap_or(Era::Legacy.newest());
        let id = self.variables.get("id").cloned().unwrap_or_default();
        let mut packet = server::response_packet(transport, revision, variables::method(&self.variables), id, outcome);
        if transport == Transport::Http && self.exchange.channel.needs_head() {
            packet.status.get_or_insert(200);
            packet.headers.insert(CONTENT_TYPE, HeaderValue::from_static(headers::JSON));
        }
        packet
    }

    fn respond(&self, status: u16, headers: Option<&Template>, body: Option<&Template>) -> Result<(), Diagnostic> {
        let mut packet = Packet::status(status);
        if let Some(body) = body {
            let body = body.render(&self.variables)?;
            let media_type = if body.is_string() { "text/plain" } else { headers::JSON };
            packet.headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
            packet.raw = Some(to_bytes(&body));
        }
        if let Some(headers) = headers {
            headers.overlay_headers(&mut packet.headers, &self.variables)?;
        }
        packet.deliver(&self.exchange.channel);
        Ok(())
    }

    /// Asks the client for input, and keeps each answer as a variable.
    async fn ask(&mut self, asks: &[Ask]) -> Result<(), Halt> {
        let mut questions = Vec::new();
        for ask in asks {
            let params = match &ask.params {
                Some(params) => params.render(&self.variables)?,
                None => json!({}),
            };
            questions.push(Question { key: ask.key.clone(), method: ask.method.clone(), params });
        }
        let call = self.admitted_call().await?;
        let answers = match call.ask_all(questions).await {
            Ok(answers) => answers,
            Err(stop) => {
                call.finish(Err(stop)).await;
                return Err(Halt::Answered);
            }
        };
        for (ask, answer) in asks.iter().zip(answers) {
            self.variables.set(&ask.key, answer);
        }
        Ok(())
    }

    /// A notice of change goes to the clients that listen for it, unless `to` has named another audience.
    async fn notify(&self, method: &str, params: Option<Value>) {
        if self.audience == Audience::Caller
            && let Some(change) = announced_change(method, params.as_ref())
        {
            return self.server.announce(change).await;
        }
        self.send(Packet::message(server::notification(method, params))).await;
    }

    /// Sends an extra packet to the audience.
    async fn send(&self, mut packet: Packet) {
        if self.audience == Audience::Caller {
            self.open_stream().await;
        }
        self.exchange.add_event_fields(&mut packet);
        self.deliver(packet);
    }

    /// Makes the response to a POST a stream, so that it can carry more than one message.
    async fn open_stream(&self) {
        let is_being_opened =
            matches!(&self.current, CurrentMessage::Output(packet) if packet.kind == PacketKind::StreamHead);
        if self.exchange.message_channel().needs_head() && !is_being_opened {
            self.exchange.state().revision = variables::revision(&self.variables);
            self.exchange.open_stream().await;
        }
    }

    /// Queues a packet for the audience. No step sees it again.
    fn deliver(&self, packet: Packet) {
        // Only Streamable HTTP has several streams to choose from.
        if self.audience == Audience::Caller || self.exchange.transport != Transport::Http {
            return self.exchange.deliver(packet);
        }
        for other in self.shared.open_exchanges() {
            if self.audience_includes(&other) {
                let mut copy = Packet { kind: PacketKind::Message, status: None, ..packet.clone() };
                other.add_event_fields(&mut copy);
                copy.deliver(&other.channel);
            }
        }
    }

    fn audience_includes(&self, other: &Exchange) -> bool {
        let is_own = std::ptr::eq(other, self.exchange);
        match self.audience {
            Audience::Caller => is_own,
            Audience::Others => !is_own,
            Audience::Listening => !is_own && other.state().listening && Arc::ptr_eq(&other.peer, &self.exchange.peer),
        }
    }

    /// Performs `set` or `share`.
    fn keep(&mut self, template: &Template, is_shared: bool) -> Result<(), Diagnostic> {
        let Value::Object(kept) = template.render(&self.variables)? else { return Ok(()) };
        let memory = self.shared.memory(&self.exchange.peer, is_shared);
        for (name, value) in &kept {
            self.variables.set(name, value.clone());
        }
        memory.keep(kept);
        Ok(())
    }
}

/// The change that a notification tells of, if it is a notice of change.
fn announced_change<'a>(method: &str, params: Option<&'a Value>) -> Option<Change<'a>> {
    if method == "notifications/resources/updated" {
        return params?["uri"].as_str().map(Change::Resource);
    }
    let capability = method.strip_prefix("notifications/")?.strip_suffix("/list_changed")?;
    Listing::ALL.into_iter().find(|listing| listing.capability() == capability).map(Change::List)
}
