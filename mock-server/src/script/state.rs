//! What a script remembers between messages, for one client and for all of them.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use mcp_proctor_scenarios::language::Variables;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::variables::InputVariables;
use crate::connection::{Exchange, Peer};

/// Its clones are the same memory.
#[derive(Clone, Default)]
pub(super) struct Memory(Arc<Mutex<Remembered>>);

#[derive(Default)]
struct Remembered {
    /// What `set` or `share` has kept.
    variables: Map<String, Value>,
    /// How often each step has matched, by the step's number.
    match_counts: HashMap<usize, usize>,
}

impl Memory {
    fn of_client(peer: &Peer) -> Memory {
        peer.extensions.lock().get_or_insert_default::<Memory>().clone()
    }

    pub fn keep(&self, variables: Map<String, Value>) {
        self.0.lock().variables.extend(variables);
    }

    /// Counts one more match of a step, and returns how many there have been.
    pub fn count_match(&self, step_number: usize) -> usize {
        let mut remembered = self.0.lock();
        let count = remembered.match_counts.entry(step_number).or_default();
        *count += 1;
        *count
    }

    fn copy_into(&self, variables: &mut Variables) {
        for (name, value) in &self.0.lock().variables {
            variables.set(name, value.clone());
        }
    }
}

/// What all clients of one scripted mock share.
#[derive(Default)]
pub(crate) struct SharedScriptState {
    memory: Memory,
    /// The exchanges of Streamable HTTP that may still be open, so that a step can send on another one's stream.
    exchanges: Mutex<Vec<Weak<Exchange>>>,
}

impl SharedScriptState {
    /// The memory of all clients if `is_shared`, or else that of `peer`.
    pub(super) fn memory(&self, peer: &Peer, is_shared: bool) -> Memory {
        if is_shared { self.memory.clone() } else { Memory::of_client(peer) }
    }

    /// All that a step can read: the input's variables, then the shared ones over them, then the client's own.
    pub(super) fn variables(&self, peer: &Peer, of_input: &InputVariables) -> Variables {
        let mut variables = Variables::over(of_input.clone());
        self.memory.copy_into(&mut variables);
        Memory::of_client(peer).copy_into(&mut variables);
        variables
    }

    pub(super) fn remember_exchange(&self, exchange: &Arc<Exchange>) {
        let mut exchanges = self.exchanges.lock();
        exchanges.retain(|open| open.strong_count() > 0);
        exchanges.push(Arc::downgrade(exchange));
    }

    pub(super) fn open_exchanges(&self) -> Vec<Arc<Exchange>> {
        self.exchanges.lock().iter().filter_map(Weak::upgrade).collect()
    }
}
