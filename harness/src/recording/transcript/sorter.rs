//! Sorts the lines of our transcripts into conversations: one for each byte stream, session or HTTP+SSE stream, and
//! one for all of a launch's modern HTTP traffic.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use http::{HeaderValue, Method};
use mcp_proctor_scenarios::wire::{RequestHead, headers};
use mcp_proctor_scenarios::{Frame, Message, Revision, Transport, Wire};

use super::entry::Entry;
use super::{Follower, Seen, Start};

/// Past this many conversations, the idlest one ends, and what still comes of it is a fragment.
const MAX_THREADS: usize = 256;
const MAX_NAMES: usize = 50_000;
const MAX_HELD: usize = 1_000;

/// What leads to a conversation, within one launch.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Stream,
    Modern,
    /// The one that `initialize` opened last.
    Latest,
    Session(HeaderValue),
    Endpoint(String),
    Exchange(u64),
}

pub(super) struct Sorter<T> {
    /// Each with the line of its latest event.
    threads: BTreeMap<usize, (T, usize)>,
    opened: usize,
    names: HashMap<(u64, Name), usize>,
    /// The launches that were seen from their first line.
    whole: HashSet<u64>,
    /// The heads of exchanges, until a body or a first event shows where they belong.
    held: BTreeMap<(u64, u64), Vec<Seen>>,
}

impl<T> Default for Sorter<T> {
    fn default() -> Self {
        let (threads, names, whole, held) = Default::default();
        Sorter { threads, opened: 0, names, whole, held }
    }
}

impl<T> Sorter<T> {
    pub fn take(&mut self, follower: &mut impl Follower<Thread = T>, entry: Entry, line: usize) {
        let Entry { launch, event, is_masked } = entry;
        if self.names.len() + self.whole.len() > MAX_NAMES {
            self.finish(follower);
        }
        let Some(event) = event else {
            self.names.remove(&(launch, Name::Stream));
            return self.whole.extend([launch]);
        };
        let seen = Seen { event, line, is_masked };
        let Some(number) = seen.event.exchange else {
            let key = self.find(launch, Name::Stream).unwrap_or_else(|| {
                let is_whole = self.whole.remove(&launch);
                self.open(follower, launch, Name::Stream, Transport::Stdio, is_whole)
            });
            return self.deliver(follower, launch, key, seen);
        };
        let is_stream_head = |held: &[Seen]| matches!(head(held), Some(head) if head.method == Method::GET);
        match (&seen.event.wire, self.held.get_mut(&(launch, number))) {
            (Wire::HttpRequest(head), _) => {
                let is_plain = head.method != Method::POST && head.headers.contains_key(headers::SESSION_ID);
                self.held.insert((launch, number), vec![seen]);
                if is_plain || self.held.len() > MAX_HELD {
                    self.release(follower, launch, number, None);
                }
            }
            (Wire::HttpResponse(_), Some(held)) if held.len() == 1 && is_stream_head(held) => held.push(seen),
            (wire, held) => {
                if held.is_some() {
                    let first = if let Wire::Frame(frame) = wire { Some(frame) } else { None };
                    self.release(follower, launch, number, first);
                }
                // An exchange whose head lies outside the input cannot be judged.
                if let Some(key) = self.find(launch, Name::Exchange(number)) {
                    self.deliver(follower, launch, key, seen);
                }
            }
        }
    }

    pub fn finish(&mut self, follower: &mut impl Follower<Thread = T>) {
        // A POST that is still held was cut off before its body.
        self.held.retain(|_, held| held.len() > 1);
        while let Some((&(launch, number), _)) = self.held.first_key_value() {
            self.release(follower, launch, number, None);
        }
        std::mem::take(self).threads.into_values().for_each(|(thread, _)| follower.close(thread));
    }

    fn find(&self, launch: u64, name: Name) -> Option<usize> {
        self.names.get(&(launch, name)).copied().filter(|key| self.threads.contains_key(key))
    }

    fn open(
        &mut self,
        follower: &mut impl Follower<Thread = T>,
        launch: u64,
        name: Name,
        transport: Transport,
        is_whole: bool,
    ) -> usize {
        if self.threads.len() >= MAX_THREADS {
            let idlest = self.threads.iter().min_by_key(|(_, (_, line))| *line).map(|(key, _)| *key);
            idlest.and_then(|key| self.threads.remove(&key)).into_iter().for_each(|(idle, _)| follower.close(idle));
        }
        self.opened += 1;
        self.threads.insert(self.opened, (follower.open(Start { transport, is_whole, is_bare: false }), 0));
        self.names.insert((launch, name), self.opened);
        self.opened
    }

    /// Finds the conversation of an exchange from its head and its `first` frame, and hands over what was held.
    fn release(&mut self, follower: &mut impl Follower<Thread = T>, launch: u64, number: u64, first: Option<&Frame>) {
        let held = self.held.remove(&(launch, number)).unwrap_or_default();
        let Some(head) = head(&held) else { return };
        let key = self.place(follower, launch, head, first);
        self.names.insert((launch, Name::Exchange(number)), key);
        held.into_iter().for_each(|seen| self.deliver(follower, launch, key, seen));
    }

    fn place(
        &mut self,
        follower: &mut impl Follower<Thread = T>,
        launch: u64,
        head: &RequestHead,
        first: Option<&Frame>,
    ) -> usize {
        if let Some(frame) = first
            && frame.is_endpoint()
        {
            let name = endpoint(&String::from_utf8_lossy(frame.bytes()));
            return self.open(follower, launch, name, Transport::Sse, true);
        }
        if let Some(key) = self.find(launch, endpoint(&head.target)).filter(|_| head.method == Method::POST) {
            return key;
        }
        let (is_whole, message) = (self.whole.contains(&launch), first.and_then(|frame| frame.messages().next()));
        if !is_whole && head.target.to_ascii_lowercase().contains("?session") {
            return self.open(follower, launch, endpoint(&head.target), Transport::Sse, false);
        }
        if message.is_some_and(|message| message.method() == "initialize") {
            return self.open(follower, launch, Name::Latest, Transport::Http, true);
        }
        let session = head.headers.get(headers::SESSION_ID).cloned().map(Name::Session);
        if let Some(key) = session.clone().and_then(|session| self.find(launch, session)) {
            return key;
        }
        let (name, is_whole) = match session {
            _ if is_modern(head, message) => (Name::Modern, is_whole),
            Some(session) => (session, false),
            None if self.find(launch, Name::Latest).is_none() && self.find(launch, Name::Modern).is_some() => {
                (Name::Modern, false)
            }
            None => (Name::Latest, false),
        };
        let is_new = !self.names.contains_key(&(launch, name.clone()));
        self.find(launch, name.clone())
            .unwrap_or_else(|| self.open(follower, launch, name, Transport::Http, is_whole && is_new))
    }

    fn deliver(&mut self, follower: &mut impl Follower<Thread = T>, launch: u64, key: usize, seen: Seen) {
        match (&seen.event.wire, seen.event.exchange) {
            (Wire::HttpResponse(head), _) if let Some(id) = head.headers.get(headers::SESSION_ID) => {
                self.names.insert((launch, Name::Session(id.clone())), key);
            }
            (Wire::Closed(_) | Wire::Limit(_), Some(number)) => {
                self.names.remove(&(launch, Name::Exchange(number)));
            }
            _ => {}
        }
        if let Some((thread, latest)) = self.threads.get_mut(&key) {
            *latest = seen.line;
            follower.follow(thread, seen);
        }
    }
}

fn head(held: &[Seen]) -> Option<&RequestHead> {
    if let Wire::HttpRequest(head) = &held.first()?.event.wire { Some(head) } else { None }
}

/// The end of a URI, which is the same whether it is absolute or relative.
fn endpoint(uri: &str) -> Name {
    let end = uri.split_once('?').or(uri.rsplit_once('/')).map_or(uri, |(_, end)| end);
    Name::Endpoint(end.trim().to_owned())
}

fn is_modern(head: &RequestHead, message: Option<Message<'_>>) -> bool {
    let named = headers::text(&head.headers, headers::PROTOCOL_VERSION).and_then(Revision::named);
    named.is_some_and(Revision::is_modern) || message.is_some_and(Message::is_modern)
}
