//! Finds the call that has ended a server on stdio a moment after its reply, as a promise that nobody awaits can.
//!
//! By then other requests have been sent, and the rules would blame the one that went unanswered. The built-in suite makes
//! the latest calls again on new processes, to find the one. A user's scenario makes no call that it does not name, so
//! there the last call is blamed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_reports::Finding;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Cause, Listing};
use mcp_proctor_scenarios::{Role, json};
use serde_json::{Map, Value};

use super::ServerContext;
use crate::connect::session::Session;
use crate::judge::{Ledger, Request, Spot, Traffic, evidence};
use crate::server::blame::repeats::Attempt;
use crate::tools::trace;

/// A call that was answered longer ago than this is not suspected.
const SUSPECT_TIME: Duration = Duration::from_secs(2);
/// How long a new process gets to die after the calls.
const DYING_TIME: Duration = Duration::from_secs(1);

impl ServerContext<'_> {
    /// A finding if the session's server has died, and a call that it had answered is the cause.
    pub(super) async fn find_fatal_call(&self, session: &mut Session) -> Option<Finding> {
        session.lost()?;
        let suspects = session.calls_answered_within(SUSPECT_TIME);
        if suspects.is_empty() || !has_died(session).await {
            return None;
        }
        if !self.policy.judges_whole_server {
            let is_due_to_a_call = !has_unanswered_work(session) && self.exits_well_without_calls().await;
            return self.death_after_last_of(&suspects, session).filter(|_| is_due_to_a_call);
        }
        let known =
            suspects.iter().find_map(|call| self.history().fatal_call_of(call.params()["name"].as_str()?).cloned());
        if known.is_some() || !self.history().may_search_for_fatal_call() {
            return known;
        }
        let found = self.search(suspects).await;
        self.history().note_search_for_fatal_call(found.as_ref());
        found
    }

    /// The session's verdicts, with the fatal call in the place of what its death has led to.
    pub(super) fn take_verdicts_after_fatal_call(&self, session: &mut Session, fatal: Finding) -> Attempt {
        session.take_unconfirmed();
        session.take_mishaps();
        let mut ledger = session.take_verdicts();
        ledger.add(fatal);
        Attempt { ledger, was_ended_by_call: self.policy.judges_whole_server, ..Attempt::default() }
    }

    /// Whether the server of a session that is over lived for as long as it was needed, after a call.
    pub(super) fn has_outlived_a_call(&self, session: &Session) -> bool {
        let is_closed = session.judge().is_some_and(|judge| judge.conversation.side(Role::Client).closed);
        is_closed && !self.transport().is_http() && !session.calls_answered_within(Duration::MAX).is_empty()
    }

    /// Halves the suspects until one is left. With no call at all, the server must stay alive.
    async fn search(&self, answered: Vec<Arc<Request>>) -> Option<Finding> {
        let mut distinct: Vec<Arc<Request>> = Vec::new();
        for call in answered {
            if distinct.iter().all(|known| plain_params(known) != plain_params(&call)) {
                distinct.push(call);
            }
        }
        let mut suspects = distinct.as_slice();
        let mut dead = self.dies_after(suspects).await?;
        while suspects.len() > 1 {
            let (earlier, later) = suspects.split_at(suspects.len() / 2);
            (suspects, dead) = match self.dies_after(earlier).await {
                Some(dead) => (earlier, dead),
                None => (later, self.dies_after(later).await?),
            };
        }
        self.dies_after(&[]).await.is_none().then(|| self.death_after(&suspects[0], &dead))
    }

    /// Makes the calls on a new process. Returns its session if it dies.
    async fn dies_after(&self, calls: &[Arc<Request>]) -> Option<Session> {
        let mut session = self.open_unjudged().await?;
        for call in calls {
            let request = session.request("tools/call", Some(plain_params(call)));
            let id = session.start(request);
            session.until(self.work_timeout(), |session| session.call(id).end.is_some()).await;
        }
        session.pause(self.paced(DYING_TIME)).await;
        let has_died = has_died(&mut session).await;
        self.close_unjudged(&mut session).await;
        has_died.then_some(session)
    }

    /// Some servers fail whenever their stdin closes.
    async fn exits_well_without_calls(&self) -> bool {
        let Some(mut session) = self.open_unjudged().await else { return false };
        session.close(true).await;
        !session.has_crashed().await
    }

    fn death_after_last_of(&self, calls: &[Arc<Request>], dead: &Session) -> Option<Finding> {
        let mut finding = self.death_after(calls.last()?, dead);
        let names = calls.iter().filter_map(|call| call.params()["name"].as_str());
        let others: BTreeSet<_> = names.filter(|name| finding.about.name() != Some(name)).collect();
        if !others.is_empty() {
            let others = json::clip(&Vec::from_iter(others).join("`, `"), 200);
            finding.message += &format!("; the cause may also be an earlier call, of `{others}`");
        }
        Some(finding)
    }

    fn death_after(&self, call: &Request, dead: &Session) -> Finding {
        // After we have closed its stdin, the end of a process is recorded without its status.
        let how = match dead.lost() {
            Some(why) if why.cause == Cause::Exited || dead.process().is_none() => why.to_string(),
            _ => "the process ended with an error".to_owned(),
        };
        let trace = dead.last_stderr().and_then(|text| trace::all(&text).pop());
        let last_lines = || dead.process().map(|process| process.last_stderr_lines()).unwrap_or_default();
        let stderr = trace.map_or_else(last_lines, |trace| trace.lines);
        let status = how.split([';', '\n']).next().unwrap_or_default();

        let about = evidence::named_by(call.message());
        let message = format!("a moment after {about} replied, {status}");
        let mut traffic = Traffic::default();
        traffic.add_event(&call.event);
        let requirement = ids::BUGS_PROCESS_DIED.requirement();
        Finding {
            evidence: traffic.marked(Role::Server, &Spot::Value(&call.params()["name"])).lines,
            signature: about.tool.clone(),
            about,
            stderr,
            ..Ledger::finding(requirement, Role::Server, self.revision(), self.transport(), message)
        }
    }
}

/// Whether a byte stream has ended before we closed it, or its process has failed after that.
async fn has_died(session: &mut Session) -> bool {
    let has_ended = session.lost().is_some_and(|why| matches!(why.cause, Cause::Exited | Cause::Reset));
    if !has_ended || session.transport().is_http() {
        return false;
    }
    let was_closed_by_us = session.judge().is_some_and(|judge| judge.conversation.side(Role::Client).closed);
    !was_closed_by_us || (session.process().is_some() && session.has_crashed().await)
}

/// Whether a request was under way that runs the author's code, and so may have been the cause itself.
fn has_unanswered_work(session: &Session) -> bool {
    let pending = session.judge().into_iter().flat_map(|judge| judge.conversation.side(Role::Client).pending.values());
    let is_routine = |method: &str| method == session.sync_method() || Listing::of_method(method).is_some();
    pending.into_iter().any(|request| !is_routine(request.method()))
}

/// A call's name and arguments, without what tied it to its session.
fn plain_params(call: &Request) -> Map<String, Value> {
    let member = |name: &str| Some((name.to_owned(), call.params().get(name)?.clone()));
    ["name", "arguments"].into_iter().filter_map(member).collect()
}
