//! Reads a YAML map strictly: a key that the reader did not ask for is an error, so a typo is never ignored.

use super::{Diagnostic, Entry, Node, Place, nearest};

/// A map that is being read, and the keys that have been asked for so far.
pub struct Fields<'a> {
    node: &'a Node,
    entries: &'a [Entry],
    asked: Vec<&'static str>,
    /// The required key that was not there, if reading stopped for that reason.
    missing: Option<&'static str>,
}

impl<'a> Fields<'a> {
    /// Reads the map `node` with `read`, then refuses any key that `read` did not ask for.
    pub fn read<T>(node: &'a Node, read: impl FnOnce(&mut Self) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
        let mut fields = Fields { node, entries: node.entries()?, asked: Vec::new(), missing: None };
        let value = read(&mut fields);
        let unknown = if value.is_ok() {
            fields.unread_entries().next()
        } else {
            // Reading stopped early, so an unread key may be valid, unless it looks like the one that is missing.
            fields.unread_entries().find(|entry| nearest(&entry.key, fields.missing).is_some())
        };
        match unknown {
            Some(entry) => Err(entry.key_place.unknown("key", &entry.key, &fields.asked)),
            None => value,
        }
    }

    fn unread_entries(&self) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| !self.asked.contains(&entry.key.as_str()))
    }

    /// Where the map starts.
    pub fn place(&self) -> &'a Place {
        self.entries.first().map_or(&self.node.place, |first| &first.key_place)
    }

    pub fn node(&self) -> &'a Node {
        self.node
    }

    /// Marks `key` as valid, and returns its value if it is there.
    pub fn take(&mut self, key: &'static str) -> Option<&'a Node> {
        self.asked.push(key);
        self.node.get(key)
    }

    /// Reads the value of `key`, if it is there.
    pub fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Node) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        self.take(key).map(read).transpose()
    }

    /// Reads the value of `key`, which must be there.
    pub fn required<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Node) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let Some(node) = self.take(key) else {
            self.missing = Some(key);
            return Err(self.place().error(format!("the key `{key}` is missing")));
        };
        read(node)
    }

    /// Reads a list, or a single item as a list of one. The list is empty if the key is absent.
    pub fn list<T>(
        &mut self,
        key: &'static str,
        read: impl Fn(&Node) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        Ok(self.optional(key, |node| node.each(read))?.unwrap_or_default())
    }

    /// Reads `true` or `false`.
    pub fn flag(&mut self, key: &'static str, default: bool) -> Result<bool, Diagnostic> {
        Ok(self.optional(key, Node::boolean)?.unwrap_or(default))
    }

    /// Returns the one of `keys` that is present, with its value. Having none, or several, is an error.
    pub fn one_of(&mut self, keys: &[&'static str]) -> Result<(&'static str, &'a Node), Diagnostic> {
        let mut found = None;
        for entry in self.entries {
            let Some(key) = keys.iter().find(|key| **key == entry.key) else { continue };
            if let Some((first, _)) = found {
                return Err(entry.key_place.error(format!("`{key}` cannot be used together with `{first}`")));
            }
            found = Some((*key, &entry.value));
        }
        if let Some((key, value)) = found {
            self.asked.push(key);
            return Ok((key, value));
        }
        let typo = self.unread_entries().find(|entry| nearest(&entry.key, keys.iter().copied()).is_some());
        Err(match typo {
            Some(entry) => entry.key_place.unknown("key", &entry.key, keys),
            None => self.place().error(format!("expected one of the keys {}", keys.join(", "))),
        })
    }
}
