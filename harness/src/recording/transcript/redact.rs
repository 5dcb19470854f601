//! Takes secrets out of events before they are written, and leaves what the rules need.
//!
//! A credential is masked everywhere. A setting, such as `--env REGION=eu-west-1`, is masked only in what a message
//! carries, and never in a name, a URI or a schema. A setting that is an ordinary word or number alters no message.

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
use serde_json::Value;

use crate::connect::secrets::is_secret_name;

/// Headers that are known to hold no credential, by the start of their names.
const HARMLESS_HEADERS: [&str; 20] = [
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
/// The members of messages in which no setting is masked: names, ids, schemas and the handshake.
const PROTOCOL_MEMBERS: &str = "_meta annotations blob capabilities clientInfo createdAt cursor elicitationId icons id \
    inputSchema outputSchema execution jsonrpc lastUpdatedAt method mimeType name nextCursor notifications progressToken \
    protocolVersion ref requestId requestState requestedSchema resultType serverInfo \
    status supportedVersions taskId toolUseId type uri uriTemplate url";
/// The members whose content is the user's own data. Inside them, the names above mean nothing.
const DATA_MEMBERS: [&str; 2] = ["arguments", "structuredContent"];
/// How many different credentials are looked for in messages. Later ones are masked only in their own headers.
const MAX_LEARNED: usize = 200;
/// A shorter id is no secret, and two of them could get the same pseudonym.
const MIN_PSEUDONYM_CHARS: usize = 8;
/// The length of `Bearer`. A longer first word in `Authorization` may be the credential itself.
const MAX_SCHEME_CHARS: usize = 6;

/// What was masked in an event, which decides how much of it can still be judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Masking {
    None,
    /// Only arguments, results and text were altered.
    Content,
    /// Any part may have been altered.
    Anywhere,
}

pub(super) struct Redactor {
    secrets: Secrets,
    /// The header values that have been added to `secrets`.
    learned: Mutex<HashSet<HeaderValue>>,
    pseudonym_key: hmac::Key,
}

impl Redactor {
    pub fn new(secrets: Secrets) -> Redactor {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &ring::rand::SystemRandom::new());
        Redactor { secrets, learned: Mutex::default(), pseudonym_key: key.expect("the system has random numbers") }
    }

    /// Adds the credentials among `headers` to the secrets, since a message may repeat them.
    pub fn learn_credentials(&self, headers: &HeaderMap) {
        let mut learned = self.learned.lock();
        for (name, value) in headers {
            let is_credential = name == COOKIE || (!is_harmless(name) && is_secret_name(name.as_str()));
            if is_credential && learned.len() < MAX_LEARNED && learned.insert(value.clone()) {
                let text = String::from_utf8_lossy(value.as_bytes());
                self.secrets.add(&text);
                if name == COOKIE {
                    for (_, cookie_value) in text.split(';').filter_map(|pair| pair.split_once('=')) {
                        self.secrets.add(cookie_value);
                    }
                }
            }
        }
    }

    pub fn redact(&self, wire: &mut Wire) -> Masking {
        match wire {
            Wire::Frame(frame) => return self.redact_frame(frame),
            Wire::HttpRequest(head) => {
                let head = Arc::make_mut(head);
                self.learn_credentials(&head.headers);
                self.redact_headers(&mut head.headers);
                head.target = self.redacted_uri(&head.target);
            }
            Wire::HttpResponse(head) => self.redact_headers(&mut Arc::make_mut(head).headers),
            Wire::Closed(Closing::Broken(Disconnect { message: why, .. })) | Wire::Limit(why) => {
                *why = self.secrets.mask(why).into_owned();
            }
            _ => {}
        }
        Masking::None
    }

    fn redact_frame(&self, frame: &mut Frame) -> Masking {
        let text = String::from_utf8_lossy(frame.bytes());
        if frame.is_endpoint() {
            *frame = Frame::new(self.redacted_uri(text.trim()), frame.framing().clone());
            return Masking::None;
        }
        let Cow::Owned(masked_text) = self.secrets.mask(&text) else { return Masking::None };
        let Ok(original) = frame.json() else {
            *frame = Frame::new(masked_text, frame.framing().clone());
            return Masking::Anywhere;
        };
        // JSON is masked value by value. A secret that is a number, or that spans two strings, would break its text.
        let mut value = original.clone();
        let mut masking = Masking::Anywhere;
        if holds_messages(frame) {
            self.mask_settings(&mut value, false);
            // That has masked credentials too, but not in the protocol's own members.
            let rest = value.to_string();
            if self.secrets.mask_name(&rest) == rest {
                masking = Masking::Content;
            } else {
                self.mask_credentials(&mut value);
            }
        } else {
            // Other JSON is a server's log line, which is free text like its stderr.
            self.secrets.mask_json(&mut value);
        }
        if masking == Masking::Content && value == *original && self.secrets.mask_name(&text) == text {
            return Masking::None;
        }
        *frame = Frame::new(value.to_string(), frame.framing().clone());
        masking
    }

    /// Masks credentials in every key, string and number.
    fn mask_credentials(&self, value: &mut Value) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.mask_credentials(item);
                }
            }
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    self.mask_credentials(&mut member);
                    members.insert(self.secrets.mask_name(&key).into_owned(), member);
                }
            }
            scalar => mask_scalar(scalar, |text| self.secrets.mask_name(text)),
        }
    }

    /// Masks settings in the strings of a message, except in its protocol members. In data, numbers are masked too.
    fn mask_settings(&self, value: &mut Value, is_data: bool) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.mask_settings(item, is_data);
                }
            }
            Value::Object(members) => {
                let is_media = members.contains_key("mimeType");
                for (key, member) in members {
                    let is_base64 = is_media && key == "data";
                    let is_protocol = is_base64 || PROTOCOL_MEMBERS.split(' ').any(|name| name == key);
                    // A prompt's definition has `arguments` too, as a list of their names.
                    let is_definition = key == "arguments" && member.is_array();
                    if is_data || !is_protocol {
                        self.mask_settings(member, is_data || (DATA_MEMBERS.contains(&key.as_str()) && !is_definition));
                    }
                }
            }
            Value::Number(_) if !is_data => {}
            scalar => mask_scalar(scalar, |text| self.secrets.mask_except_words(text)),
        }
    }

    fn redact_headers(&self, all: &mut HeaderMap) {
        for (name, value) in all.iter_mut() {
            let redacted = self.redacted_header(name, &String::from_utf8_lossy(value.as_bytes()));
            *value = HeaderValue::from_bytes(redacted.as_bytes()).unwrap_or(HeaderValue::from_static(MASK));
        }
    }

    fn redacted_header(&self, name: &HeaderName, value: &str) -> String {
        if name == headers::SESSION_ID {
            self.pseudonym(value)
        } else if name.as_str().starts_with(headers::PARAM_PREFIX) {
            // It repeats an argument, and must still equal it.
            self.secrets.mask_except_words(value).into_owned()
        } else if is_harmless(name) {
            self.secrets.mask_name(value).into_owned()
        } else if name == AUTHORIZATION
            && let Some((scheme, _)) = value.split_once(' ')
            && scheme.len() <= MAX_SCHEME_CHARS
        {
            format!("{scheme} {MASK}")
        } else {
            MASK.to_owned()
        }
    }

    /// Every value of a query is hidden, as it can be a key or a session id.
    fn redacted_uri(&self, uri: &str) -> String {
        let Some((path, query)) = uri.split_once('?') else { return self.secrets.mask_name(uri).into_owned() };
        let redact_pair = |pair: &str| match pair.split_once('=') {
            Some((name, value)) if self.secrets.is_in(value) => format!("{name}=redacted"),
            Some((name, value)) => format!("{name}={}", self.pseudonym(value)),
            None if self.secrets.is_in(pair) => "redacted".to_owned(),
            None => self.pseudonym(pair),
        };
        let pairs: Vec<_> = query.split('&').map(redact_pair).collect();
        format!("{}?{}", self.secrets.mask_name(path), pairs.join("&"))
    }

    /// Another id with the same length and punctuation. Equal ids get equal pseudonyms, so sessions can be told apart.
    fn pseudonym(&self, id: &str) -> String {
        if id.len() < MIN_PSEUDONYM_CHARS {
            return id.to_owned();
        }
        let hash = hmac::sign(&self.pseudonym_key, id.as_bytes());
        let mut digits = hash.as_ref().iter().cycle().filter_map(|byte| char::from_digit(u32::from(byte % 16), 16));
        id.chars().map(|c| if c.is_ascii_alphanumeric() { digits.next().unwrap_or('0') } else { c }).collect()
    }
}

fn is_harmless(name: &HeaderName) -> bool {
    HARMLESS_HEADERS.iter().any(|start| name.as_str().starts_with(start))
}

/// Whether a frame is meant as JSON-RPC, even if it is faulty.
fn holds_messages(frame: &Frame) -> bool {
    frame.messages().any(|message| ["jsonrpc", "id", "method"].iter().any(|key| message.0.get(key).is_some()))
}

/// Masks a string, or a number, which then becomes a string.
fn mask_scalar(scalar: &mut Value, mask: impl Fn(&str) -> Cow<'_, str>) {
    let text = match &*scalar {
        Value::String(text) => Cow::Borrowed(text.as_str()),
        Value::Number(number) => Cow::Owned(number.to_string()),
        _ => return,
    };
    if let Cow::Owned(masked) = mask(&text) {
        *scalar = masked.into();
    }
}
