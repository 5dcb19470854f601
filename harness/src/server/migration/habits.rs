//! Calls a legacy server's permitted tools, to see which of them do what the modern era has changed.

use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::wire::{Listing, declares};
use serde_json::{Value, json};

use crate::connect::scratch::Scratch;
use crate::connect::session::{Call, Session, key_set};
use crate::server::context::ServerContext;
use crate::server::facts::ToolCall;
use crate::server::permissions::name_of;
use crate::server::survey;

/// How many tools are called, and how many may be too slow before the rest are left.
const MAX_TOOLS: usize = 100;
const MAX_SLOW_TOOLS: usize = 5;

/// Each list has the names of tools.
#[derive(Default)]
pub struct Habits {
    /// The definitions of all tools.
    pub tools: Vec<Value>,
    pub eliciting: Vec<String>,
    pub sampling: Vec<String>,
    pub listing_roots: Vec<String>,
    pub logging: Vec<String>,
    pub relying_on_session: Vec<String>,
    pub list_differs_by_session: bool,
    /// Those that were not called, or that neither succeeded nor asked for anything.
    pub unseen: Vec<String>,
}

impl Habits {
    pub async fn observe(context: &ServerContext<'_>) -> Habits {
        let mut habits = Habits::default();
        // Only a judged session is tidied up when it is closed. Its verdicts are not wanted.
        let capabilities = Session::full_capabilities(context.revision());
        let Ok(mut session) = context.new_session(capabilities, Scratch::default()) else { return habits };
        let observing = async {
            if session.open(true).await.is_ok() {
                habits.observe_in(context, &mut session).await;
            }
        };
        context.interrupt().stops(Box::pin(observing)).await;
        session.cancel_all();
        context.close(&mut session).await;
        habits
    }

    async fn observe_in(&mut self, context: &ServerContext<'_>, session: &mut Session) {
        let (survey, _) = survey::take(context, session, true).await;
        self.unseen = survey.tools.iter().map(|tool| name_of(tool).to_owned()).collect();
        self.tools = survey.tools;
        if declares(context.capabilities(), "logging") {
            let request = session.request("logging/setLevel", json!({"level": "debug"}).as_object().cloned());
            session.ask(request).await;
        }
        let mut answered = Vec::new();
        let mut slow_tools = 0;
        for planned in survey.calls.iter().take(MAX_TOOLS) {
            if session.lost().is_some() || slow_tools == MAX_SLOW_TOOLS {
                break;
            }
            let call = call(context, session, planned).await;
            self.note(&planned.name, &call);
            match call.reply() {
                Some(_) => answered.push(planned),
                None => slow_tools += 1,
            }
        }
        if session.session_id().is_some() || context.transport() == Transport::Sse {
            for planned in answered {
                if relies_on_session(context, session, planned).await == Some(true) {
                    self.relying_on_session.push(planned.name.clone());
                }
            }
            self.list_differs_by_session = list_differs(context, session).await == Some(true);
        }
    }

    fn note(&mut self, name: &str, call: &Call) {
        let seen = call.observation();
        for (tools, messages, method) in [
            (&mut self.eliciting, &seen.asked, "elicitation/create"),
            (&mut self.sampling, &seen.asked, "sampling/createMessage"),
            (&mut self.listing_roots, &seen.asked, "roots/list"),
            (&mut self.logging, &seen.notifications, "notifications/message"),
        ] {
            if messages.iter().any(|message| message["method"] == method) {
                tools.push(name.to_owned());
            }
        }
        if call.result().is_some_and(|result| result["isError"] != true) || !seen.asked.is_empty() {
            self.unseen.retain(|unseen| unseen != name);
        }
    }
}

async fn call(context: &ServerContext<'_>, session: &mut Session, planned: &ToolCall) -> Call {
    let request = session.request("tools/call", json!(planned).as_object().cloned());
    let id = session.start(request);
    if !session.wait(id, context.work_timeout()).await {
        session.cancel(id);
    }
    session.take(id)
}

/// Whether a tool answers otherwise in the `used` session than in new ones. Two new ones, before and after, must
/// agree, or the cause is a clock or state that all sessions share.
async fn relies_on_session(context: &ServerContext<'_>, used: &mut Session, planned: &ToolCall) -> Option<bool> {
    let outcome = |call: Call| call.reply().and_then(|reply| reply.result().or(reply.error()).cloned());
    let in_new_session = async || {
        let mut session = context.open_unjudged().await?;
        let call = call(context, &mut session, planned).await;
        context.close_unjudged(&mut session).await;
        outcome(call)
    };
    let before = in_new_session().await?;
    let own = outcome(call(context, used, planned).await)?;
    let shows_id = used.session_id().and_then(|id| id.to_str().ok()).is_some_and(|id| own.to_string().contains(id));
    Some(shows_id || (own != before && in_new_session().await? == before))
}

async fn list_differs(context: &ServerContext<'_>, used: &mut Session) -> Option<bool> {
    let names = async |session: &mut Session| {
        let pages = session.list(Listing::Tools).await;
        pages.is_whole().then(|| key_set(Listing::Tools, &pages.entries))
    };
    let mut session = context.open_unjudged().await?;
    let in_new_session = names(&mut session).await;
    context.close_unjudged(&mut session).await;
    Some(in_new_session? != names(used).await?)
}
