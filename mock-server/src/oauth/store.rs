//! A bounded map in which the authorization server keeps its clients, codes and tokens.

use std::collections::VecDeque;

use parking_lot::Mutex;

/// Past this many entries, the oldest is forgotten.
const MAX_ENTRIES: usize = 10_000;

/// The newest entry comes first, as that is the one most often looked up.
pub(super) struct Store<T>(Mutex<VecDeque<(String, T)>>);

impl<T: Clone> Store<T> {
    pub fn new() -> Self {
        Store(Mutex::default())
    }

    /// Adds an entry, which hides any older one with this key.
    pub fn put(&self, key: &str, value: T) {
        let mut entries = self.0.lock();
        entries.push_front((key.to_owned(), value));
        entries.truncate(MAX_ENTRIES);
    }

    pub fn get(&self, key: &str) -> Option<T> {
        self.0.lock().iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
    }

    /// Removes an entry, and returns its value.
    pub fn take(&self, key: &str) -> Option<T> {
        let mut entries = self.0.lock();
        let index = entries.iter().position(|(known, _)| known == key)?;
        entries.remove(index).map(|(_, value)| value)
    }
}
