//! A recording as the calls that were made in it, from which a scenario or a stand-in for the server is made.

mod scenario;
mod stand_in;

use std::io::Read;

use foldhash::HashMap;
use mcp_proctor_scenarios::wire::{Id, Kind, Listing, code, meta};
use mcp_proctor_scenarios::{Message, Role, Wire};
use serde_json::{Map, Value, json};
pub use stand_in::StandIn;

use crate::recording::transcript::{self, Follower, Seen, Start};

/// Calls are held in memory, unlike an audit's.
const MAX_BYTES: u64 = 128 << 20;
/// Parameters that belong to an era or to one round, and not to what is asked.
const OF_ONE_ROUND: [&str; 3] = ["_meta", "inputResponses", "requestState"];

#[derive(Default)]
pub struct Recording {
    conversations: Vec<Talk>,
}

#[derive(Default)]
pub struct Talk {
    /// What the client declared.
    capabilities: Option<Value>,
    /// The result of `initialize` or `server/discover`.
    handshake: Option<Value>,
    /// In the order in which they were made.
    calls: Vec<Call>,
    /// What the server asked outside any call.
    questions: Vec<Question>,
    /// The calls that await a response, by id.
    pending: HashMap<Id, usize>,
    /// The calls that await a retry with input.
    interrupted: Vec<usize>,
    /// Where each request of the server went: its call, if any, and its position there.
    asked: HashMap<Id, (Option<usize>, usize)>,
}

/// A request with all that it led to, in either era.
#[derive(Default)]
struct Call {
    method: String,
    params: Value,
    line: usize,
    exchange: Option<u64>,
    progress_token: Option<Value>,
    questions: Vec<Question>,
    notifications: Vec<Value>,
    /// The final one, as a whole message.
    response: Option<Value>,
}

struct Question {
    /// Its key in an input-required result.
    key: Option<String>,
    method: String,
    params: Value,
    /// A response, or just its `result`.
    answer: Option<Value>,
}

impl Recording {
    pub fn read(input: impl Read) -> Result<Recording, String> {
        let (mut recording, mut input) = (Recording::default(), input.take(MAX_BYTES + 1));
        let outcome = transcript::read(&mut input, &mut recording);
        if input.limit() == 0 {
            return Err(format!("it is larger than the limit of {} MiB for a replay", MAX_BYTES >> 20));
        }
        outcome?;
        recording.conversations.sort_by_key(|talk| talk.calls.first().map(|call| call.line));
        match recording.conversations.iter().any(|talk| talk.answered().next().is_some()) {
            true => Ok(recording),
            false => Err("it holds no answered request beyond the opening".to_owned()),
        }
    }
}

impl Follower for Recording {
    type Thread = Talk;

    fn open(&mut self, _: Start) -> Talk {
        Talk::default()
    }

    fn follow(&mut self, talk: &mut Talk, Seen { event, line, .. }: Seen) {
        let Wire::Frame(frame) = &event.wire else { return };
        for message in frame.messages() {
            match (event.sender, message.kind()) {
                (Role::Client, Kind::Request) => talk.call(message, event.exchange, line),
                (Role::Client, Kind::Response) => talk.answer(message),
                (Role::Client, _) if message.method() == "notifications/cancelled" => {
                    talk.pending.remove(&(&message.params()["requestId"]).into());
                }
                (Role::Server, Kind::Response) => talk.respond(message),
                (Role::Server, Kind::Request) if message.method() != "ping" => talk.ask(message, event.exchange),
                (Role::Server, Kind::Notification) => talk.notify(message, event.exchange),
                _ => {}
            }
        }
    }

    fn close(&mut self, talk: Talk) {
        self.conversations.push(talk);
    }
}

fn without(value: &Value, names: &[&str]) -> Value {
    let members = value.as_object().into_iter().flatten().filter(|(name, _)| !names.contains(&name.as_str()));
    members.map(|(name, value)| (name.clone(), value.clone())).collect::<Map<_, _>>().into()
}

fn id_of(message: Message<'_>) -> Id {
    (&message.0["id"]).into()
}

impl Talk {
    /// The calls that can be made again, each with its response. Tasks cannot: their course depends on timing.
    fn answered(&self) -> impl Iterator<Item = (&Call, Message<'_>)> {
        let all = self.calls.iter().filter_map(|call| Some((call, Message(call.response.as_ref()?))));
        all.filter(|(call, response)| {
            !(matches!(&*call.method, "initialize" | "server/discover" | "ping" | "subscriptions/listen")
                || call.method.starts_with("tasks/")
                || call.params.get("task").is_some()
                || response.result_type().is_some_and(|kind| kind != "complete")
                || response.error_code().is_some_and(|code| code::MODERN.contains(&code)))
        })
    }

    fn call(&mut self, request: Message<'_>, exchange: Option<u64>, line: usize) {
        let (method, params) = (request.method(), without(request.params(), &OF_ONE_ROUND));
        let declared = request.meta(meta::CLIENT_CAPABILITIES);
        let declared = declared.or(request.params().get("capabilities").filter(|_| method == "initialize"));
        self.capabilities = declared.cloned().or(self.capabilities.take());
        let is_same = |at: &usize| self.calls[*at].method == method && self.calls[*at].params == params;
        let is_retry = OF_ONE_ROUND[1..].iter().any(|name| request.params().get(name).is_some());
        let retried = is_retry.then(|| self.interrupted.iter().rposition(is_same)).flatten();
        let at = retried.map_or(self.calls.len(), |position| self.interrupted.remove(position));
        if retried.is_none() {
            self.calls.push(Call { method: method.to_owned(), params, line, ..Call::default() });
        }
        let call = &mut self.calls[at];
        (call.exchange, call.progress_token) = (exchange, request.meta(meta::PROGRESS_TOKEN).cloned());
        for question in call.questions.iter_mut().filter(|question| question.answer.is_none()) {
            let given = question.key.as_ref().and_then(|key| request.params()["inputResponses"].get(key));
            question.answer = given.map(|result| json!({"result": result}));
        }
        self.pending.insert(id_of(request), at);
    }

    fn respond(&mut self, response: Message<'_>) {
        let Some(at) = self.pending.remove(&id_of(response)) else { return };
        let (call, result) = (&mut self.calls[at], &response.0["result"]);
        if response.result_type() == Some("input_required") {
            call.questions.retain(|question| question.answer.is_some());
            let requests = result["inputRequests"].as_object().into_iter().flatten();
            call.questions.extend(requests.map(|(key, request)| Question::of(Message(request), Some(key.clone()))));
            return self.interrupted.push(at);
        }
        if matches!(&*call.method, "initialize" | "server/discover") && result.is_object() {
            self.handshake = Some(result.clone());
        }
        call.response = Some(response.0.clone());
    }

    /// The call on whose stream something came, and whether that is certain. Else, the latest that does any work.
    fn cause(&self, exchange: Option<u64>) -> Option<(usize, bool)> {
        let pending = || self.pending.values().copied();
        let own = pending().find(|at| exchange.is_some() && self.calls[*at].exchange == exchange);
        let works = |at: &usize| matches!(&*self.calls[*at].method, "tools/call" | "prompts/get" | "resources/read");
        own.map(|at| (at, true)).or_else(|| Some((pending().filter(works).max()?, false)))
    }

    fn ask(&mut self, request: Message<'_>, exchange: Option<u64>) {
        // Servers ask for roots whenever they like.
        let cause = self.cause(exchange).filter(|(_, is_sure)| *is_sure || request.method() != "roots/list");
        let cause = cause.map(|(at, _)| at);
        let questions = cause.map_or(&mut self.questions, |at| &mut self.calls[at].questions);
        self.asked.insert(id_of(request), (cause, questions.len()));
        questions.push(Question::of(request, None));
    }

    fn answer(&mut self, response: Message<'_>) {
        let Some((cause, position)) = self.asked.remove(&id_of(response)) else { return };
        let questions = cause.map_or(&mut self.questions, |at| &mut self.calls[at].questions);
        questions.get_mut(position).into_iter().for_each(|question| question.answer = Some(response.0.clone()));
    }

    fn notify(&mut self, notification: Message<'_>, exchange: Option<u64>) {
        let cause = match notification.params().get(meta::PROGRESS_TOKEN) {
            None => self.cause(exchange).map(|(at, _)| at),
            token => self.pending.values().copied().find(|at| self.calls[*at].progress_token.as_ref() == token),
        };
        cause.into_iter().for_each(|at| self.calls[at].notifications.push(notification.0.clone()));
    }
}

impl Call {
    fn listing(&self) -> Option<Listing> {
        Listing::of_method(&self.method)
    }
}

impl Question {
    fn of(request: Message<'_>, key: Option<String>) -> Question {
        Question {
            key,
            method: request.method().to_owned(),
            params: without(request.params(), &["_meta"]),
            answer: None,
        }
    }
}
