//! Strict reading of a YAML map: every key must be one that the reader asked for.

use super::{Diagnostic, Entry, Node, Place};

/// The candidate that `name` is most likely a typo of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase());
    let best = candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    best.filter(|candidate| likeness(candidate) >= 0.5)
}

impl Place {
    /// An error for a name that is none of `known`, with the nearest of them or else all.
    pub fn unknown(&self, what: &str, name: &str, known: &[&str]) -> Diagnostic {
        self.error(format!("unknown {what} `{name}`")).with_help(match nearest(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => format!("no {what} is defined here"),
            None => format!("valid here: {}", crate::json::clip(&known.join(", "), 400)),
        })
    }
}

pub struct Fields<'a> {
    node: &'a Node,
    entries: &'a [Entry],
    asked: Vec<&'static str>,
    missing: Option<&'static str>,
}

impl<'a> Fields<'a> {
    /// Reads the map `node` with `read`, then refuses any key that `read` did not ask for.
    pub fn read<T>(node: &'a Node, read: impl FnOnce(&mut Self) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
        let mut fields = Fields { node, entries: node.entries()?, asked: Vec::new(), missing: None };
        let value = read(&mut fields);
        let mut strangers = fields.entries.iter().filter(|entry| !fields.asked.contains(&entry.key.as_str()));
        // Reading stops at a missing key, so then only a near miss of that key is known to be a typo.
        let typo = match (&value, fields.missing) {
            (Ok(_), _) => strangers.next(),
            (Err(_), missing) => strangers.find(|entry| nearest(&entry.key, missing).is_some()),
        };
        typo.map_or(value, |entry| Err(entry.key_place.unknown("key", &entry.key, &fields.asked)))
    }

    /// Where the map starts.
    pub fn place(&self) -> &'a Place {
        self.entries.first().map_or(&self.node.place, |first| &first.key_place)
    }

    pub fn node(&self) -> &'a Node {
        self.node
    }

    pub fn take(&mut self, key: &'static str) -> Option<&'a Node> {
        self.asked.push(key);
        self.node.get(key)
    }

    pub fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Node) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        self.take(key).map(read).transpose()
    }

    pub fn required<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'a Node) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        self.optional(key, read)?.ok_or_else(|| {
            self.missing = Some(key);
            self.place().error(format!("the key `{key}` is missing"))
        })
    }

    /// A list, or a lone item. It is empty if the key is absent.
    pub fn list<T>(
        &mut self,
        key: &'static str,
        read: impl Fn(&Node) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        Ok(self.optional(key, |node| node.each(read))?.unwrap_or_default())
    }

    pub fn flag(&mut self, key: &'static str, default: bool) -> Result<bool, Diagnostic> {
        Ok(self.optional(key, Node::read)?.unwrap_or(default))
    }

    /// The one of `keys` that is present.
    pub fn one_of(&mut self, keys: &[&'static str]) -> Result<(&'static str, &'a Node), Diagnostic> {
        let known = |entry: &'a Entry| Some((*keys.iter().find(|key| **key == entry.key)?, entry));
        let mut present = self.entries.iter().filter_map(known);
        match (present.next(), present.next()) {
            (Some((key, entry)), None) => {
                self.asked.push(key);
                Ok((key, &entry.value))
            }
            (Some((first, _)), Some((second, entry))) => {
                Err(entry.key_place.error(format!("`{second}` cannot stand beside `{first}`")))
            }
            (None, _) => {
                let mut strangers = self.entries.iter().filter(|entry| !self.asked.contains(&entry.key.as_str()));
                Err(match strangers.find(|entry| nearest(&entry.key, keys.iter().copied()).is_some()) {
                    Some(typo) => typo.key_place.unknown("key", &typo.key, keys),
                    None => self.place().error(format!("expected one of the keys {}", keys.join(", "))),
                })
            }
        }
    }
}
