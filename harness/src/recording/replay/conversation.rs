//! Groups the messages of one recorded conversation into calls: each request with all that it led to.
//!
//! A call looks the same in both eras. The retries with which a modern client supplies input are folded into one call.

use foldhash::HashMap;
use mcp_proctor_scenarios::wire::{Id, Kind, Listing, code, meta};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::{Value, json};

use super::pending::PendingCalls;
use super::without;

#[derive(Default)]
pub struct RecordedConversation {
    pub(super) client_capabilities: Option<Value>,
    /// The result of `initialize` or `server/discover`.
    pub(super) handshake: Option<Value>,
    /// What the server asked outside any call.
    pub(super) questions: Vec<RecordedQuestion>,
    /// In the order in which they were made.
    calls: Vec<RecordedCall>,
    pending: PendingCalls,
    /// The positions of the calls that await a retry with input, by [`RecordedCall::request_key`].
    awaiting_retry: HashMap<String, Vec<usize>>,
    /// Where each unanswered request of the server is kept, by its id.
    open_questions: HashMap<Id, QuestionPosition>,
}

#[derive(Default)]
pub(super) struct RecordedCall {
    pub method: String,
    /// Without the parameters that depend on the era or on the retry.
    pub params: Value,
    /// The request's line in the recording.
    pub line: usize,
    pub questions: Vec<RecordedQuestion>,
    pub notifications: Vec<Value>,
    /// The final response, as a whole message.
    response: Option<Value>,
}

/// A call that has its final response.
#[derive(Clone, Copy)]
pub(super) struct AnsweredCall<'a> {
    pub call: &'a RecordedCall,
    pub response: Message<'a>,
}

/// A request of the server for input from the client.
pub(super) struct RecordedQuestion {
    /// The question's key, if it came in an input-required result.
    key: Option<String>,
    pub method: String,
    pub params: Value,
    /// An object with the client's `result` or `error`.
    pub answer: Option<Value>,
}

struct QuestionPosition {
    /// The position of the call that the question belongs to, if there is one.
    call: Option<usize>,
    question: usize,
}

impl RecordedConversation {
    pub(super) fn add(&mut self, sender: Role, message: Message<'_>, http_exchange: Option<u64>, line: usize) {
        match (sender, message.kind()) {
            (Role::Client, Kind::Request) => self.add_request(message, http_exchange, line),
            (Role::Client, Kind::Response) => self.add_answer(message),
            (Role::Client, _) if message.method() == "notifications/cancelled" => {
                self.pending.remove(&Id::from(&message.params()["requestId"]));
            }
            (Role::Server, Kind::Response) => self.add_response(message),
            (Role::Server, Kind::Request) if message.method() != "ping" => self.add_question(message, http_exchange),
            (Role::Server, Kind::Notification) => self.add_notification(message, http_exchange),
            _ => {}
        }
    }

    pub(super) fn first_line(&self) -> Option<usize> {
        self.calls.first().map(|call| call.line)
    }

    /// The calls that can be made again, in order.
    pub(super) fn replayable_calls(&self) -> impl Iterator<Item = AnsweredCall<'_>> {
        self.calls.iter().filter_map(RecordedCall::answered).filter(AnsweredCall::is_replayable)
    }

    pub(super) fn has_replayable_calls(&self) -> bool {
        self.replayable_calls().next().is_some()
    }

    fn add_request(&mut self, request: Message<'_>, http_exchange: Option<u64>, line: usize) {
        if let Some(capabilities) = declared_capabilities(request) {
            self.client_capabilities = Some(capabilities.clone());
        }
        let params = without(request.params(), &["_meta", "inputResponses", "requestState"]);
        let call = RecordedCall { method: request.method().to_owned(), params, line, ..RecordedCall::default() };
        let position = if let Some(position) = self.take_retried_call(request, &call) {
            self.calls[position].add_input_responses(&request.params()["inputResponses"]);
            position
        } else {
            self.calls.push(call);
            self.calls.len() - 1
        };
        self.pending.insert(position, request, http_exchange);
    }

    /// If `request` is a retry: the position of the latest call that awaits it.
    fn take_retried_call(&mut self, request: Message<'_>, call: &RecordedCall) -> Option<usize> {
        let params = request.params();
        if params.get("inputResponses").is_none() && params.get("requestState").is_none() {
            return None;
        }
        self.awaiting_retry.get_mut(&call.request_key())?.pop()
    }

    fn add_response(&mut self, response: Message<'_>) {
        let Some(position) = self.pending.remove(&id_of(response)) else { return };
        let call = &mut self.calls[position];
        let result = &response.0["result"];
        if response.result_type() == Some("input_required") {
            call.add_input_requests(&result["inputRequests"]);
            self.awaiting_retry.entry(call.request_key()).or_default().push(position);
            return;
        }
        if call.is_handshake() && result.is_object() {
            self.handshake = Some(result.clone());
        }
        call.response = Some(response.0.clone());
    }

    fn add_question(&mut self, request: Message<'_>, http_exchange: Option<u64>) {
        let mut call = http_exchange.and_then(|exchange| self.pending.on_http_exchange(exchange));
        // Servers ask for the roots whenever they like, so no guess is made at the cause of that.
        if call.is_none() && request.method() != "roots/list" {
            call = self.pending.latest_working();
        }
        let questions = self.questions_of(call);
        let position = QuestionPosition { call, question: questions.len() };
        questions.push(RecordedQuestion::new(request, None));
        self.open_questions.insert(id_of(request), position);
    }

    fn add_answer(&mut self, response: Message<'_>) {
        if let Some(position) = self.open_questions.remove(&id_of(response))
            && let Some(question) = self.questions_of(position.call).get_mut(position.question)
        {
            question.answer = Some(response.0.clone());
        }
    }

    fn questions_of(&mut self, call: Option<usize>) -> &mut Vec<RecordedQuestion> {
        match call {
            Some(position) => &mut self.calls[position].questions,
            None => &mut self.questions,
        }
    }

    /// Files a notification under the call whose token it has, or whose stream it came on, or else the latest one.
    fn add_notification(&mut self, notification: Message<'_>, http_exchange: Option<u64>) {
        let call = match notification.params().get(meta::PROGRESS_TOKEN) {
            Some(token) => self.pending.with_progress_token(&Id::from(token)),
            None => {
                let on_stream = http_exchange.and_then(|exchange| self.pending.on_http_exchange(exchange));
                on_stream.or(self.pending.latest_working())
            }
        };
        if let Some(position) = call {
            self.calls[position].notifications.push(notification.0.clone());
        }
    }
}

impl RecordedCall {
    /// The list that this call asks for, if it is such a call.
    pub fn listing(&self) -> Option<Listing> {
        Listing::of_method(&self.method)
    }

    /// Text that is the same for calls that ask the same.
    pub fn request_key(&self) -> String {
        let mut request = json!([self.method, self.params]);
        request.sort_all_objects();
        request.to_string()
    }

    fn is_handshake(&self) -> bool {
        matches!(&*self.method, "initialize" | "server/discover")
    }

    fn answered(&self) -> Option<AnsweredCall<'_>> {
        Some(AnsweredCall { call: self, response: Message(self.response.as_ref()?) })
    }

    /// Takes the questions of an input-required result. They replace those that the client left unanswered.
    fn add_input_requests(&mut self, requests: &Value) {
        self.questions.retain(|question| question.answer.is_some());
        let Value::Object(requests) = requests else { return };
        for (key, request) in requests {
            self.questions.push(RecordedQuestion::new(Message(request), Some(key.clone())));
        }
    }

    /// Takes the answers that a retry carries.
    fn add_input_responses(&mut self, responses: &Value) {
        for question in &mut self.questions {
            if question.answer.is_none()
                && let Some(key) = &question.key
                && let Some(result) = responses.get(key)
            {
                question.answer = Some(json!({"result": result}));
            }
        }
    }
}

impl AnsweredCall<'_> {
    fn is_replayable(&self) -> bool {
        let AnsweredCall { call, response } = self;
        let serves_connection = call.is_handshake() || matches!(&*call.method, "ping" | "subscriptions/listen");
        // What becomes of a task depends on timing.
        let concerns_task = call.method.starts_with("tasks/") || call.params.get("task").is_some();
        let is_unfinished = response.result_type().is_some_and(|result_type| result_type != "complete");
        // These errors are about the request's headers, version or capabilities, which a replay chooses anew.
        let is_refused_envelope = response.error_code().is_some_and(|code| code::MODERN.contains(&code));
        !(serves_connection || concerns_task || is_unfinished || is_refused_envelope)
    }
}

impl RecordedQuestion {
    fn new(request: Message<'_>, key: Option<String>) -> RecordedQuestion {
        let params = without(request.params(), &["_meta"]);
        RecordedQuestion { key, method: request.method().to_owned(), params, answer: None }
    }
}

fn declared_capabilities(request: Message<'_>) -> Option<&Value> {
    match request.meta(meta::CLIENT_CAPABILITIES) {
        None if request.method() == "initialize" => request.params().get("capabilities"),
        in_meta => in_meta,
    }
}

fn id_of(message: Message<'_>) -> Id {
    Id::from(&message.0["id"])
}
