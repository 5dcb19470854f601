//! The steps that have been sent and not yet waited for: those with `background`, and those of a `parallel` block.

use std::collections::BTreeMap;

use mcp_proctor_scenarios::language::{Exchange, Step, Variables};

use crate::connect::session::CallId;
use crate::server::steps::StepSpec;

pub struct Started<'a> {
    pub connection: String,
    pub call: CallId,
    pub step: &'a Step,
    pub spec: StepSpec<'a>,
    pub exchange: &'a Exchange,
    /// In a parallel block: the variables at its start, as its round of a loop is over when its reply is checked.
    pub variables: Option<Variables>,
}

impl Started<'_> {
    pub fn expects_something(&self) -> bool {
        self.exchange.expect.is_written() || self.exchange.within.is_some()
    }
}

/// Each step gets a serial number, by which a block finds those that were started within it.
#[derive(Default)]
pub struct Background<'a> {
    by_serial: BTreeMap<u64, Started<'a>>,
    next_serial: u64,
}

impl<'a> Background<'a> {
    pub fn next_serial(&self) -> u64 {
        self.next_serial
    }

    pub fn is_empty(&self) -> bool {
        self.by_serial.is_empty()
    }

    pub fn push(&mut self, started: Started<'a>) {
        self.by_serial.insert(self.next_serial, started);
        self.next_serial += 1;
    }

    /// The call that was started last, if it is on this connection.
    pub fn latest_on(&self, connection: &str) -> Option<CallId> {
        let latest = self.by_serial.values().next_back()?;
        (latest.connection == connection).then_some(latest.call)
    }

    /// Takes the latest step with this label.
    pub fn take_labelled(&mut self, label: &str) -> Option<Started<'a>> {
        let (&serial, _) = self.by_serial.iter().rfind(|(_, it)| it.exchange.background.as_deref() == Some(label))?;
        self.by_serial.remove(&serial)
    }

    /// Takes the steps from this serial number on, oldest first.
    pub fn take_since(&mut self, serial: u64) -> Vec<Started<'a>> {
        self.by_serial.split_off(&serial).into_values().collect()
    }

    /// Takes the steps that were sent on this connection.
    pub fn take_on(&mut self, connection: &str) -> Vec<Started<'a>> {
        let (taken, kept): (BTreeMap<_, _>, _) =
            std::mem::take(&mut self.by_serial).into_iter().partition(|(_, it)| it.connection == connection);
        self.by_serial = kept;
        taken.into_values().collect()
    }
}
