//! Sends a session's messages, and handles each one that arrives.
//!
//! It reads leniently, so that one fault of the server does not hide the next. Finding faults is the judge's job.

mod arrivals;
mod messages;
mod sending;

use std::sync::Arc;

use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::wire::Disconnect;

use super::answers::Responder;
use super::budget::TimeBudget;
use super::call::CallId;
use super::call_table::CallTable;
use super::channel::Channel;
use super::client_tasks::ClientTasks;
use super::composer::Composer;
use super::draft::Draft;
use super::flood::FloodGuard;
use super::inbox::Inbox;
use super::issued_sessions::IssuedSessions;
use super::leftovers::Leftovers;
use super::mishaps::{HeldFindings, Mishaps};

/// The public fields are parts that guard their own state.
pub struct Connection {
    pub channel: Channel,
    pub composer: Composer,
    pub calls: CallTable,
    /// The server's notifications and requests that no step has taken.
    pub inbox: Inbox,
    pub issued_sessions: IssuedSessions,
    pub leftovers: Leftovers,
    pub mishaps: Mishaps,
    pub held: HeldFindings,
    budget: Option<Arc<TimeBudget>>,
    responder: Arc<Responder>,
    client_tasks: ClientTasks,
    flood: FloodGuard,
    /// While this is `Some`, our answers to the questions of a server's task wait in it.
    held_answers: Option<Vec<Draft>>,
    /// The call of the GET stream, on which the server sends what belongs to no request.
    get_stream: Option<CallId>,
    /// The path to which HTTP+SSE wants messages posted.
    sse_endpoint: Option<String>,
    lost: Option<Disconnect>,
    limit_reached: Option<String>,
    has_heard_json_rpc: bool,
}

impl Connection {
    pub fn new(channel: Channel, composer: Composer, budget: Option<Arc<TimeBudget>>) -> Connection {
        Connection {
            channel,
            composer,
            calls: CallTable::default(),
            inbox: Inbox::default(),
            issued_sessions: IssuedSessions::default(),
            leftovers: Leftovers::default(),
            mishaps: Mishaps::default(),
            held: HeldFindings::default(),
            budget,
            responder: Arc::default(),
            client_tasks: ClientTasks::default(),
            flood: FloodGuard::default(),
            held_answers: None,
            get_stream: None,
            sse_endpoint: None,
            lost: None,
            limit_reached: None,
            has_heard_json_rpc: false,
        }
    }

    pub fn budget(&self) -> Option<&TimeBudget> {
        self.budget.as_deref()
    }

    pub fn set_responder(&mut self, responder: Arc<Responder>) {
        self.responder = responder;
    }

    /// What answers the server's requests for input during a call.
    pub fn responder_for<'a>(&'a self, draft: &'a Draft) -> &'a Responder {
        draft.responder.as_ref().unwrap_or(&self.responder)
    }

    pub fn is_get_stream(&self, id: CallId) -> bool {
        self.get_stream == Some(id)
    }

    pub fn has_sse_endpoint(&self) -> bool {
        self.sse_endpoint.is_some()
    }

    pub fn lost(&self) -> Option<&Disconnect> {
        self.lost.as_ref()
    }

    /// Stops using the connection. The first reason stays.
    pub fn abandon(&mut self, why: Disconnect) {
        self.lost.get_or_insert(why);
    }

    pub fn limit_reached(&self) -> Option<&str> {
        self.limit_reached.as_deref()
    }

    pub fn has_heard_json_rpc(&self) -> bool {
        self.has_heard_json_rpc
    }

    fn transport(&self) -> Transport {
        self.composer.transport()
    }

    fn is_modern(&self) -> bool {
        self.composer.revision().is_modern()
    }
}
