//! Performing actions on the message at hand, which is either an input or something about to be sent.

use std::sync::{Arc, Weak};

use http::HeaderValue;
use http::header::CONTENT_TYPE;
use mcp_proctor_scenarios::language::script::{Action, Ask, Audience};
use mcp_proctor_scenarios::language::{Diagnostic, Template, Variables};
use mcp_proctor_scenarios::wire::{Framing, Listing, code, headers};
use mcp_proctor_scenarios::{Era, Frame, Revision, Transport};
use serde_json::{Value, json};

use super::values::{self, Rewrite, expand_reply};
use crate::connection::channel::Out;
use crate::connection::exchange::{Exchange, Packet, Part};
use crate::connection::input::Input;
use crate::server::{self, Call, Change, Outcome, Question, Stop};

pub(super) enum CurrentMessage {
    /// `call` is the input once it has been admitted as a request.
    Input {
        exchange: Arc<Exchange>,
        input: Input,
        call: Option<Call>,
    },
    Output(Packet),
}

/// Why the actions that remain are not performed.
enum Halt {
    /// The request has had its answer, which was not the script's.
    Answered,
    Mistake(Diagnostic),
}

impl From<Diagnostic> for Halt {
    fn from(mistake: Diagnostic) -> Halt {
        Halt::Mistake(mistake)
    }
}

pub(super) struct ActionRunner<'a> {
    exchange: &'a Exchange,
    hand: CurrentMessage,
    variables: Variables,
    audience: Audience,
}

impl<'a> ActionRunner<'a> {
    pub fn new(exchange: &'a Exchange, hand: CurrentMessage, variables: Variables) -> ActionRunner<'a> {
        ActionRunner { exchange, hand, variables, audience: Audience::Caller }
    }

    pub async fn run(mut self, actions: &[&Action]) {
        let settled = actions.iter().any(|action| action.settles());
        for action in actions.iter().copied().chain((!settled).then_some(&Action::Pass)) {
            match self.perform(action).await {
                Ok(()) => {}
                Err(Halt::Answered) => return,
                Err(Halt::Mistake(mistake)) => return self.report(&mistake),
            }
        }
    }

    /// A mistake in the script must not look like the fault that it meant to seed.
    fn report(&self, mistake: &Diagnostic) {
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), "{mistake}");
        if self.variables.get("id").is_some() {
            let error = Stop::error(code::INTERNAL_ERROR, format!("the mock's script failed: {}", mistake.message));
            self.exchange.deliver(self.response(Err(error)));
        }
    }

    fn render(&self, template: &Template) -> Result<Value, Diagnostic> {
        template.render(&self.variables)
    }

    async fn perform(&mut self, action: &Action) -> Result<(), Halt> {
        match action {
            Action::Pass => self.pass().await,
            Action::Drop => {}
            Action::Reply(reply) => self.answer(Ok(expand_reply(self.render(reply)?, &self.variables))).await?,
            Action::Error(template) => {
                let mut error = json!({"code": code::INTERNAL_ERROR, "message": "scripted error"});
                template.overlay(&mut error, &self.variables)?;
                self.answer(Err(Stop::Error(error))).await?;
            }
            Action::Respond { status, headers, body } => self.respond(*status, headers.as_ref(), body.as_ref())?,
            Action::Notify { method, params } => {
                let params = params.as_ref().map(|params| self.render(params)).transpose()?;
                self.notify(&method.string(&self.variables)?, params).await;
            }
            Action::Progress(params) => {
                let mut progress = json!({"progress": 0});
                params.overlay(&mut progress, &self.variables)?;
                let call = self.call().await?;
                if progress.is_object() {
                    call.progress(progress).await;
                }
            }
            Action::Log(params) => {
                let mut entry = json!({"level": "info"});
                params.overlay(&mut entry, &self.variables)?;
                self.call().await?.log(entry).await;
            }
            Action::Ask(asks) => self.ask(asks).await?,
            Action::Send(frame) => {
                self.send(Packet { raw: Some(values::bytes(&self.render(frame)?)), ..Packet::default() }).await
            }
            Action::Write(bytes) => {
                let bytes = values::bytes(&self.render(bytes)?);
                self.open_stream().await;
                self.exchange.message_channel().put(Out::Bytes(bytes));
            }
            Action::Form(replies) => self.exchange.state().replies = *replies,
            Action::To(audience) => self.audience = *audience,
            Action::Set { variables, shared } => self.keep(self.render(variables)?, *shared),
            Action::Delay(delay) => tokio::time::sleep(delay.quantile(fastrand::f64())).await,
            Action::Stall => self.exchange.message_channel().closed().await,
            Action::Close => {
                self.open_stream().await;
                self.exchange.message_channel().put(Out::End);
            }
            Action::Reset => self.exchange.message_channel().put(Out::Reset),
            Action::Exit(status) => self.exchange.message_channel().put(Out::Exit(*status)),
            edit => self.edit(edit)?,
        }
        Ok(())
    }

    fn edit(&mut self, action: &Action) -> Result<(), Diagnostic> {
        let variables = &mut self.variables;
        match &mut self.hand {
            CurrentMessage::Input { input, .. } => edit_input(input, action, variables),
            CurrentMessage::Output(packet) => {
                edit_output(packet, action, variables)?;
                values::describe(packet, variables);
                Ok(())
            }
        }
    }

    async fn pass(&mut self) {
        match &self.hand {
            CurrentMessage::Input { call: Some(call), .. } => server::serve_call(call).await,
            CurrentMessage::Input { exchange, input, .. } => server::serve(exchange, input).await,
            CurrentMessage::Output(packet) => {
                self.deliver(packet.clone());
                // A second copy is an event of its own.
                if let CurrentMessage::Output(Packet { sse, .. }) = &mut self.hand {
                    sse.id = self.exchange.channel.next_event_id().or(sse.id.take());
                }
            }
        }
    }

    /// The request at hand, once the reference server has admitted it.
    async fn call(&mut self) -> Result<&Call, Halt> {
        let CurrentMessage::Input { exchange, input, call } = &mut self.hand else { return Err(Halt::Answered) };
        if call.is_none() {
            if input.request_id().is_none() {
                server::serve(exchange, input).await;
                return Err(Halt::Answered);
            }
            match server::admit(exchange, input).await {
                Ok(admitted) => *call = Some(admitted),
                Err(refusal) => refusal.send(exchange, input).await,
            }
        }
        call.as_ref().ok_or(Halt::Answered)
    }

    fn response(&self, outcome: Outcome) -> Packet {
        let text = |name| self.variables.get(name).and_then(Value::as_str);
        let revision = text("revision").and_then(Revision::named).unwrap_or(Era::Legacy.newest());
        let id = self.variables.get("id").cloned().unwrap_or_default();
        let mut packet =
            server::answer(self.exchange.transport, revision, text("method").unwrap_or_default(), id, outcome);
        if self.exchange.transport == Transport::Http && self.exchange.channel.needs_head() {
            packet.status.get_or_insert(200);
            packet.headers.insert(CONTENT_TYPE, HeaderValue::from_static(headers::JSON));
        }
        packet
    }

    async fn answer(&mut self, outcome: Outcome) -> Result<(), Halt> {
        match &self.hand {
            CurrentMessage::Input { input, .. } if input.request_id().is_some() => {
                self.call().await?.finish(outcome).await
            }
            CurrentMessage::Input { .. } => self.deliver(self.response(outcome)),
            CurrentMessage::Output(replaced) => {
                let mut packet = Packet { sse: replaced.sse.clone(), ..self.response(outcome) };
                packet.headers.extend(replaced.headers.clone());
                self.deliver(packet);
            }
        }
        Ok(())
    }

    fn respond(&self, status: u16, headers: Option<&Template>, body: Option<&Template>) -> Result<(), Diagnostic> {
        let mut packet = Packet::answer(Some(status), None);
        if let Some(body) = body.map(|body| self.render(body)).transpose()? {
            let media_type = if body.is_string() { "text/plain" } else { headers::JSON };
            packet.headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
            packet.raw = Some(values::bytes(&body));
        }
        headers.map(|edit| values::edit_headers(&mut packet.headers, edit, &self.variables)).transpose()?;
        packet.deliver(&self.exchange.channel);
        Ok(())
    }

    async fn ask(&mut self, asks: &[Ask]) -> Result<(), Halt> {
        let question = |ask: &Ask| {
            let params = ask.params.as_ref().map_or(Ok(json!({})), |params| self.render(params))?;
            Ok(Question { key: ask.key.clone(), method: ask.method.clone(), params })
        };
        let questions = asks.iter().map(question).collect::<Result<_, Diagnostic>>()?;
        let call = self.call().await?;
        let answers = match call.ask_all(questions).await {
            Ok(answers) => answers,
            Err(stop) => {
                call.finish(Err(stop)).await;
                return Err(Halt::Answered);
            }
        };
        asks.iter().zip(answers).for_each(|(ask, answer)| self.variables.set(&ask.key, answer));
        Ok(())
    }

    /// A change goes to those who listen for it. Any other notification goes to the audience.
    async fn notify(&self, method: &str, params: Option<Value>) {
        let changed = |listing: &Listing| method == format!("notifications/{}/list_changed", listing.capability());
        let updated = params.as_ref().and_then(|params| params["uri"].as_str());
        let updated = updated.filter(|_| method == "notifications/resources/updated").map(Change::Resource);
        match Listing::ALL.into_iter().find(changed).map(Change::List).or(updated) {
            Some(change) if self.audience == Audience::Caller => self.exchange.mock.0.listeners.announce(change).await,
            _ => self.send(Packet::message(server::notification(method, params))).await,
        }
    }

    async fn send(&self, mut packet: Packet) {
        if self.audience == Audience::Caller {
            self.open_stream().await;
        }
        self.exchange.label(&mut packet);
        self.deliver(packet);
    }

    /// Makes sure that a POST's response can take more than one frame.
    async fn open_stream(&self) {
        let opening = matches!(&self.hand, CurrentMessage::Output(packet) if packet.part == Part::Opening);
        if self.exchange.message_channel().needs_head() && !opening {
            let revision = self.variables.get("revision").and_then(Value::as_str).and_then(Revision::named);
            self.exchange.state().revision = revision;
            self.exchange.open_stream().await;
        }
    }

    fn deliver(&self, packet: Packet) {
        // The other transports have one stream for all that a client is sent.
        if self.audience == Audience::Caller || self.exchange.transport != Transport::Http {
            return self.exchange.deliver(packet);
        }
        let open: Vec<_> = self.exchange.mock.0.stage.exchanges.lock().iter().filter_map(Weak::upgrade).collect();
        for other in open.iter().filter(|other| !std::ptr::eq(&***other, self.exchange)) {
            if self.audience == Audience::Others
                || (other.state().listening && Arc::ptr_eq(&other.peer, &self.exchange.peer))
            {
                let mut copy = Packet { part: Part::Message, status: None, ..packet.clone() };
                other.label(&mut copy);
                copy.deliver(&other.channel);
            }
        }
    }

    fn keep(&mut self, variables: Value, shared: bool) {
        let mut memory = (if shared { &self.exchange.mock.0.stage.memory } else { &self.exchange.peer.memory }).lock();
        for (name, value) in variables.as_object().into_iter().flatten() {
            memory.variables.insert(name.clone(), value.clone());
            self.variables.set(name, value.clone());
        }
    }
}

fn edit_input(input: &mut Input, action: &Action, variables: &Variables) -> Result<(), Diagnostic> {
    match (action, &mut input.head, &mut input.frame) {
        (Action::Edit(edit), _, Some(frame)) => {
            let mut message = frame.json().cloned().unwrap_or_default();
            edit.overlay(&mut message, variables)?;
            *frame = Frame::new(message.to_string(), Framing::Body);
        }
        (Action::Replace(replacement), _, Some(frame)) => {
            *frame = Frame::new(Rewrite::new(replacement, variables)?.apply(frame.bytes()), Framing::Body);
        }
        (Action::EditHeaders(edit), Some(head), _) => {
            values::edit_headers(&mut Arc::make_mut(head).headers, edit, variables)?
        }
        _ => {}
    }
    Ok(())
}

fn edit_output(packet: &mut Packet, action: &Action, variables: &Variables) -> Result<(), Diagnostic> {
    match (action, &mut packet.message) {
        (Action::Edit(edit), message) if packet.raw.is_none() => *message = edit.apply(message.take(), variables)?,
        (Action::Edit(edit), _) => packet.raw = Some(values::bytes(&edit.render(variables)?)),
        (Action::EditResult(edit), Some(message)) => {
            message.get_mut("result").map(|result| edit.overlay(result, variables)).transpose()?;
        }
        (Action::EditHeaders(edit), _) => values::edit_headers(&mut packet.headers, edit, variables)?,
        (Action::Replace(replacement), _) => packet.rewrites.push(Rewrite::new(replacement, variables)?),
        (Action::Status(status), _) => packet.status = packet.status.and(Some(*status)),
        (Action::Sse(edit), _) => values::edit_sse(&mut packet.sse, edit, variables)?,
        (Action::Pieces(size), _) => packet.piece_size = Some(*size),
        _ => {}
    }
    Ok(())
}
