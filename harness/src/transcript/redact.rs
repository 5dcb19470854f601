//! Takes secrets out of events before they are written, and leaves what the rules need.

use std::borrow::Cow;
use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::wire::{Closing, Framing, headers};
use mcp_proctor_scenarios::{Frame, Wire};
use ring::hmac;

pub const MASK: &str = "[redacted]";
/// Headers that are known to hold no credential, by the start of their names.
const OPEN_HEADERS: &str = "accept access-control- allow cache-control connection content- date host keep-alive \
    last-event-id mcp- origin retry-after server transfer-encoding user-agent vary www-authenticate x-accel-buffering";
const CREDENTIAL_WORDS: &str = "key apikey token secret password passwd passphrase pat credential credentials \
    authorization cookie dsn";
/// A shorter id is no secret, and two of them could get the same disguise.
const MIN_DISGUISED: usize = 8;

/// Whether the name of a header, a variable or a flag says that it holds a credential.
pub fn is_credential(name: &str) -> bool {
    let mut words = name.split(['-', '_']);
    words.any(|word| CREDENTIAL_WORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known)))
}

fn is_open(name: &HeaderName) -> bool {
    OPEN_HEADERS.split(' ').any(|start| name.as_str().starts_with(start))
}

/// Keeps the credentials among `headers`, since a message may repeat them.
pub(super) fn learn(headers: &HeaderMap, secrets: &Secrets) {
    let credentials =
        headers.iter().filter(|(name, _)| !name.as_str().starts_with("mcp-") && is_credential(name.as_str()));
    credentials.filter_map(|(_, value)| value.to_str().ok()).for_each(|value| secrets.add(value));
}

pub(super) struct Redactor {
    secrets: Secrets,
    key: hmac::Key,
}

impl Redactor {
    pub fn new(secrets: Secrets) -> Redactor {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &ring::rand::SystemRandom::new());
        Redactor { secrets, key: key.expect("the system has random numbers") }
    }

    /// Returns whether a frame had to be changed.
    pub fn redact(&self, wire: &mut Wire) -> bool {
        match wire {
            Wire::Frame(frame) => return self.frame(frame),
            Wire::HttpRequest(head) => {
                let head = Arc::make_mut(head);
                learn(&head.headers, &self.secrets);
                self.headers(&mut head.headers);
                head.target = self.uri(&head.target);
            }
            Wire::HttpResponse(head) => self.headers(&mut Arc::make_mut(head).headers),
            Wire::Closed(Closing::Broken(why)) | Wire::Limit(why) => *why = self.secrets.mask(why).into_owned(),
            _ => {}
        }
        false
    }

    fn frame(&self, frame: &mut Frame) -> bool {
        let text = String::from_utf8_lossy(frame.bytes());
        if matches!(frame.framing(), Framing::Sse(fields) if fields.event.as_deref() == Some("endpoint")) {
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
