//! Failures that may be a passing circumstance, and the findings that rest on nothing else.
//!
//! Such findings are held apart from the judge's ledger. They are dropped if the request is served when it is sent
//! again. Otherwise the session's owner decides whether they count.

use mcp_proctor_reports::Finding;
use mcp_proctor_scenarios::wire::{Closing, Id, code};
use mcp_proctor_scenarios::{Frame, Role, Transport, Wire};

use super::call::CallId;
use super::connection::Connection;
use crate::judge::Ledger;

/// With more than this held, the failures are no longer in doubt.
const MAX_HELD: usize = 200;
const NOT_IMPLEMENTED: u16 = 501;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    /// A wait ran out.
    Silence,
    /// A connection broke or could not be made, or a stream ended before its response.
    Broken,
    /// An HTTP status of 500 or more, or the error -32603.
    Failure,
}

/// Which kinds of mishap have happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mishaps {
    pub silence: bool,
    pub broken: bool,
    pub failure: bool,
}

impl Mishaps {
    pub fn any(self) -> bool {
        self != Mishaps::default()
    }

    fn note(&mut self, mishap: Mishap) {
        match mishap {
            Mishap::Silence => self.silence = true,
            Mishap::Broken => self.broken = true,
            Mishap::Failure => self.failure = true,
        }
    }
}

pub fn is_failure_status(status: u16) -> bool {
    status >= 500 && status != NOT_IMPLEMENTED
}

#[derive(Default)]
pub struct HeldFindings(Vec<Held>);

/// The findings on one try of a request.
struct Held {
    call: Option<CallId>,
    exchange: Option<u64>,
    findings: Vec<Finding>,
}

impl HeldFindings {
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter().flat_map(|held| &held.findings)
    }

    pub fn take(&mut self) -> Vec<Finding> {
        self.0.drain(..).flat_map(|held| held.findings).collect()
    }

    /// For a call that was served in the end.
    pub fn drop_all_of(&mut self, call: CallId) {
        self.0.retain(|held| held.call != Some(call));
    }

    /// For a call that failed each time, which counts once.
    pub fn keep_first_of(&mut self, call: CallId) {
        let mut is_first = true;
        self.0.retain(|held| held.call != Some(call) || std::mem::take(&mut is_first));
    }

    fn take_of_exchange(&mut self, exchange: Option<u64>) -> Option<Held> {
        let position = self.0.iter().position(|held| exchange.is_some() && held.exchange == exchange)?;
        Some(self.0.remove(position))
    }
}

impl Connection {
    /// Shows the judge what the server did. `carrier` is the call on whose HTTP exchange it came.
    pub(super) fn record_arrival(&mut self, exchange: Option<u64>, carrier: Option<CallId>, wire: Wire) {
        match self.mishap_in(exchange, carrier, &wire) {
            Some((mishap, call)) => self.record_mishap(mishap, call, Role::Server, exchange, wire),
            None => self.channel.record(Role::Server, exchange, false, wire),
        }
    }

    /// Shows the judge an event, and holds apart whatever the rules find in it.
    pub(super) fn record_mishap(
        &mut self,
        mishap: Mishap,
        call: Option<CallId>,
        sender: Role,
        exchange: Option<u64>,
        wire: Wire,
    ) {
        self.mishaps.note(mishap);
        let Some(judge) = self.channel.judge_mut().filter(|_| self.held.0.len() < MAX_HELD) else {
            return self.channel.record(sender, exchange, false, wire);
        };
        let proven = std::mem::take(&mut judge.ledger);
        // The judge adds an error's body to the findings on its head, so it needs to see those again.
        for finding in self.held.take_of_exchange(exchange).into_iter().flat_map(|held| held.findings) {
            judge.ledger.add(finding);
        }
        self.channel.record(sender, exchange, false, wire);
        let Some(judge) = self.channel.judge_mut() else { return };
        let mut apart: Ledger = std::mem::replace(&mut judge.ledger, proven);
        if !apart.findings.is_empty() {
            self.held.0.push(Held { call, exchange, findings: std::mem::take(&mut apart.findings) });
            apart.forget(|_, _, _| true);
        }
        judge.ledger.absorb(apart);
    }

    /// The mishap that an arrival is a part of, and the call that it befell.
    fn mishap_in(
        &self,
        exchange: Option<u64>,
        carrier: Option<CallId>,
        wire: &Wire,
    ) -> Option<(Mishap, Option<CallId>)> {
        let known = self.channel.judge()?.conversation.exchange(exchange.unwrap_or_default());
        let status = match wire {
            Wire::HttpResponse(head) => Some(head.status),
            _ => known.and_then(|known| known.status()),
        };
        if status.is_some_and(is_failure_status) {
            return Some((Mishap::Failure, carrier));
        }
        let is_cut_short = || {
            let is_only_stream = self.composer.transport() == Transport::Sse && known.is_some_and(|it| it.is_stream());
            is_only_stream || known.is_some_and(|known| known.is_stream() && !known.unanswered.is_empty())
        };
        match wire {
            Wire::Closed(Closing::Broken(_)) => Some((Mishap::Broken, carrier)),
            Wire::Closed(Closing::Clean) if is_cut_short() => Some((Mishap::Broken, carrier)),
            Wire::Frame(frame) => self.call_with_internal_error(frame).map(|call| (Mishap::Failure, Some(call))),
            _ => None,
        }
    }

    /// The call that a frame answers with -32603. A malformed error is left out, as its bytes prove a fault. So is the
    /// error of a call that must not be made again, which could never be confirmed.
    fn call_with_internal_error(&self, frame: &Frame) -> Option<CallId> {
        let response = frame.messages().next().filter(|first| first.error_code() == Some(code::INTERNAL_ERROR))?;
        let is_well_formed = response.0["jsonrpc"] == "2.0"
            && response.0["error"]["message"].is_string()
            && response.0.get("result").is_none();
        let id = self.calls.waiting_for(&Id::from(response.id()?)).filter(|_| is_well_formed)?;
        (!self.budget()?.may_write(&self.calls.get(id).draft)).then_some(id)
    }
}
