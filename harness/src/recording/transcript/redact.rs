//! Takes secrets out of events before they are written, and leaves what the rules need.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_proctor_reports::{MASK, Secrets};
use mcp_proctor_scenarios::wire::{Closing, Disconnect, headers};
use mcp_proctor_scenarios::{Frame, Wire};
use parking_lot::Mutex;
use ring::hmac;

use crate::connect::secrets::is_telling;

/// Headers that are known to hold no credential, by the start of their names.
const OPEN_HEADERS: [&str; 20] = [
    "accept",
    "access-control-",
    "allow",
    "cache-control",
    "connection",
    "content-",
    "date",
    "host",
    "keep-alive",
    "last-event-id",
    "mcp-",
    "origin",
    "retry-after",
    "sec-fetch-",
    "server",
    "transfer-encoding",
    "user-agent",
    "vary",
    "www-authenticate",
    "x-accel-buffering",
];
/// How many different credentials are looked for in messages. Later ones are masked in their headers alone.
const MAX_LEARNED: usize = 200;
/// A shorter id is no secret, and two of them could get the same disguise.
const MIN_DISGUISED: usize = 8;

fn is_open(name: &HeaderName) -> bool {
    OPEN_HEADERS.iter().any(|start| name.as_str().starts_with(start))
}

pub(super) struct Redactor {
    secrets: Secrets,
    learned: Mutex<HashSet<HeaderValue>>,
    key: hmac::Key,
}

impl Redactor {
    pub fn new(secrets: Secrets) -> Redactor {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &ring::rand::SystemRandom::new());
        Redactor { secrets, learned: Mutex::default(), key: key.expect("the system has random numbers") }
    }

    /// Keeps the credentials among `headers`, since a message may repeat them.
    pub fn learn(&self, headers: &HeaderMap) {
        let mut learned = self.learned.lock();
        let is_credential = |name: &HeaderName| name == COOKIE || (!is_open(name) && is_telling(name.as_str()));
        for (name, value) in headers.iter().filter(|(name, _)| is_credential(name)) {
            if learned.len() < MAX_LEARNED && learned.insert(value.clone()) {
                let text = String::from_utf8_lossy(value.as_bytes());
                let cookies = text.split(';').filter_map(|pair| pair.split_once('=').filter(|_| name == COOKIE));
                cookies.map(|(_, value)| value).chain([&*text]).for_each(|secret| self.secrets.add(secret));
            }
        }
    }

    /// Returns whether a frame had to be changed.
    pub fn redact(&self, wire: &mut Wire) -> bool {
        match wire {
            Wire::Frame(frame) => return self.frame(frame),
            Wire::HttpRequest(head) => {
                let head = Arc::make_mut(head);
                self.learn(&head.headers);
                self.headers(&mut head.headers);
                head.target = self.uri(&head.target);
            }
            Wire::HttpResponse(head) => self.headers(&mut Arc::make_mut(head).headers),
            Wire::Closed(Closing::Broken(Disconnect { message: why, .. })) | Wire::Limit(why) => {
                *why = self.secrets.mask(why).into_owned()
            }
            _ => {}
        }
        false
    }

    fn frame(&self, frame: &mut Frame) -> bool {
        let text = String::from_utf8_lossy(frame.bytes());
        if frame.is_endpoint() {
            *frame = Frame::new(self.uri(text.trim()), frame.framing().clone());
            return false;
        }
        let Cow::Owned(mut masked) = self.secrets.mask(&text) else { return false };
        // A secret that is a number, or that spans two strings, must not leave broken JSON behind.
        if let Ok(value) = frame.json() {
            let mut value = value.clone();
            self.secrets.mask_json(&mut value);
            masked = value.to_string();
        }
        *frame = Frame::new(masked, frame.framing().clone());
        true
    }

    fn headers(&self, all: &mut HeaderMap) {
        for (name, value) in all.iter_mut() {
            let text = String::from_utf8_lossy(value.as_bytes());
            let kept = match text.split_once(' ') {
                _ if name == headers::SESSION_ID => self.disguise(&text),
                _ if is_open(name) => self.secrets.mask(&text).into_owned(),
                Some((scheme, _)) if name == AUTHORIZATION && scheme.len() <= 6 => format!("{scheme} {MASK}"),
                _ => MASK.to_owned(),
            };
            *value = HeaderValue::from_bytes(kept.as_bytes()).unwrap_or(HeaderValue::from_static(MASK));
        }
    }

    /// A query can hold a key or a session id.
    fn uri(&self, uri: &str) -> String {
        let Some((path, query)) = uri.split_once('?') else { return self.secrets.mask(uri).into_owned() };
        let pair = |pair: &str| match pair.split_once('=') {
            Some((name, value)) if self.secrets.mask(value) != value => format!("{name}=redacted"),
            Some((name, value)) => format!("{name}={}", self.disguise(value)),
            None => self.disguise(pair),
        };
        format!("{}?{}", self.secrets.mask(path), query.split('&').map(pair).collect::<Vec<_>>().join("&"))
    }

    /// Another id of the same length and punctuation, which is the same whenever `id` is.
    fn disguise(&self, id: &str) -> String {
        if id.len() < MIN_DISGUISED {
            return id.to_owned();
        }
        let tag = hmac::sign(&self.key, id.as_bytes());
        let mut digits = tag.as_ref().iter().cycle().filter_map(|byte| char::from_digit(u32::from(byte % 16), 16));
        id.chars().map(|c| if c.is_ascii_alphanumeric() { digits.next().unwrap_or('0') } else { c }).collect()
    }
}
