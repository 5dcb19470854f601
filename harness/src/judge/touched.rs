//! Which of a server's prompts and resources have been asked for.

use indexmap::{IndexMap, IndexSet};
use mcp_proctor_reports::EntryUse;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::Value;

use super::names::MAX_NAMES;

const MAX_KEY_BYTES: usize = 2048;

/// A list, with the name or URI of an entry.
type Key = (Listing, String);

#[derive(Clone, Debug, Default)]
pub struct Touched {
    listed: IndexSet<Key>,
    /// How often each prompt was got, and each URI read.
    requests: IndexMap<Key, u64>,
}

impl Touched {
    pub fn note_listed(&mut self, listing: Listing, entries: &[Value]) {
        let room = MAX_NAMES.saturating_sub(self.listed.len());
        self.listed.extend(entries.iter().filter_map(|entry| key(listing, entry)).take(room));
    }

    pub fn note_request(&mut self, method: &str, params: &Value) {
        let listing = match method {
            "prompts/get" => Listing::Prompts,
            "resources/read" => Listing::Resources,
            _ => return,
        };
        if let Some(key) = key(listing, params) {
            self.count(key, 1);
        }
    }

    fn count(&mut self, key: Key, more: u64) {
        if self.requests.len() < MAX_NAMES || self.requests.contains_key(&key) {
            *self.requests.entry(key).or_default() += more;
        }
    }

    pub fn absorb(&mut self, other: &Touched) {
        self.listed.extend(other.listed.iter().cloned());
        for (key, count) in &other.requests {
            self.count(key.clone(), *count);
        }
    }

    pub fn listed(&self, listing: Listing) -> impl Iterator<Item = EntryUse> {
        let keys = self.listed.iter().filter(move |(own, _)| *own == listing);
        keys.map(|key| EntryUse { name: key.1.clone(), calls: self.requests_for(key), subject: None })
    }

    fn requests_for(&self, key: &Key) -> u64 {
        let (Listing::Templates, template) = key else { return self.requests.get(key).copied().unwrap_or_default() };
        let is_of_template = |(listing, uri): &Key| *listing == Listing::Resources && could_expand_to(template, uri);
        self.requests.iter().filter(|(read, _)| is_of_template(read)).map(|(_, count)| count).sum()
    }
}

fn key(listing: Listing, entry: &Value) -> Option<Key> {
    let name = entry[listing.key()].as_str().filter(|name| name.len() <= MAX_KEY_BYTES)?;
    Some((listing, name.to_owned()))
}

/// Whether `uri` has the template's literal parts. Only an expression with an operator, as in `{+path}`, or one that
/// is exploded, as in `{path*}`, can stand for text with a `/`.
fn could_expand_to(template: &str, uri: &str) -> bool {
    let mut pattern = String::from("^");
    for (index, part) in template.split(['{', '}']).enumerate() {
        let is_plain = part.starts_with(|c: char| c.is_alphanumeric() || c == '_') && !part.ends_with('*');
        match (index % 2 == 1, is_plain) {
            (false, _) => pattern += &regex::escape(part),
            (true, true) => pattern += "[^/]*",
            (true, false) => pattern += ".*",
        }
    }
    let literal_start = template.split('{').next().unwrap_or_default();
    uri.starts_with(literal_start) && regex::Regex::new(&(pattern + "$")).is_ok_and(|pattern| pattern.is_match(uri))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_touches_only_the_templates_that_could_give_its_uri() {
        for (template, uri, expected) in [
            ("notes://{id}", "notes://7", true),
            ("notes://{id}", "notes://7/tags", false),
            ("notes://{id}/tags", "notes://7/tags", true),
            ("notes://{id}/tags", "notes://7", false),
            ("file:///{+path}", "file:///a/b.txt", true),
            ("notes://all{?limit}", "notes://all?limit=1", true),
            ("a.b://{id}", "axb://1", false),
        ] {
            assert_eq!(could_expand_to(template, uri), expected, "{template} {uri}");
        }
    }
}
