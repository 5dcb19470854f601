//! A request to start no more scenarios. Unlike an interrupt, it lets those under way come to their end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Clones share their state.
#[derive(Clone, Default)]
pub struct Halt(Arc<State>);

#[derive(Default)]
struct State {
    is_requested: AtomicBool,
    has_held_back_work: AtomicBool,
}

impl Halt {
    pub fn request(&self) {
        self.0.is_requested.store(true, Ordering::Relaxed);
    }

    /// Ask this before each piece of work, and leave the work out if it says so.
    pub fn holds_back_work(&self) -> bool {
        let is_requested = self.0.is_requested.load(Ordering::Relaxed);
        self.0.has_held_back_work.fetch_or(is_requested, Ordering::Relaxed);
        is_requested
    }

    pub fn has_held_back_work(&self) -> bool {
        self.0.has_held_back_work.load(Ordering::Relaxed)
    }
}
