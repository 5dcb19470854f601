//! Cuts an input into JSON values: one on each line, several lines for each, or the items of one great array.

use std::io::{self, Read};

use bytes::Bytes;
use http::HeaderMap;
use mcp_proctor_scenarios::wire::{Framing, MAX_FRAME_BYTES};
use mcp_proctor_scenarios::{Frame, json};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::entry::{Entry, Headers, Line, START};

const READ_BYTES: usize = 256 << 10;
/// Room for the largest frame, even if each of its bytes needs an escape.
const MAX_ITEM_BYTES: usize = 8 * MAX_FRAME_BYTES;
/// How many places in a damaged line are tried as the start of another launch's line.
const MAX_RESTARTS: usize = 16;

pub enum Item {
    Entry(Entry),
    /// A message with no sender, and the headers that went with it.
    Bare(Frame, Option<HeaderMap>),
    /// A line whose writer was stopped in the middle of it.
    Torn,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Start,
    InArray,
    Outside,
}

pub struct Items<R> {
    input: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been taken.
    taken: usize,
    is_drained: bool,
    position: Position,
    /// The line on which the latest spread item ended. What else it holds is not tried as a whole line again.
    shared_line: usize,
    /// The line at which the next item starts.
    pub line: usize,
}

impl<R: Read> Items<R> {
    pub fn new(input: R) -> Items<R> {
        Items {
            input,
            buffer: Vec::new(),
            taken: 0,
            is_drained: false,
            position: Position::Start,
            shared_line: 0,
            line: 1,
        }
    }

    pub fn next(&mut self) -> Result<Option<(usize, Item)>, String> {
        if !self.skip_gaps()? {
            return if self.position == Position::InArray { Err("the array is not closed".into()) } else { Ok(None) };
        }
        let line = self.line;
        let whole_line =
            if self.position == Position::InArray || line == self.shared_line { None } else { self.line_item()? };
        let item = whole_line.map_or_else(|| self.spread_item(), Ok)?;
        self.position = if self.position == Position::Start { Position::Outside } else { self.position };
        Ok(Some((line, item)))
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    /// Reads as much again as is waiting, so that a long item is scanned only a few times. Returns whether any came.
    fn fill(&mut self) -> Result<bool, String> {
        if self.rest().len() > MAX_ITEM_BYTES {
            return Err(format!("one item is larger than the limit of {} MiB", MAX_ITEM_BYTES >> 20));
        }
        self.buffer.drain(..std::mem::take(&mut self.taken));
        if !self.is_drained {
            let wanted = self.buffer.len().clamp(READ_BYTES, MAX_FRAME_BYTES) as u64;
            let count = self.input.by_ref().take(wanted).read_to_end(&mut self.buffer);
            self.is_drained = count.map_err(|error: io::Error| error.to_string())? == 0;
        }
        Ok(!self.is_drained)
    }

    fn line_length(&mut self) -> Result<usize, String> {
        loop {
            match memchr::memchr(b'\n', self.rest()) {
                Some(length) => return Ok(length),
                None if !self.fill()? => return Ok(self.rest().len()),
                None => {}
            }
        }
    }

    /// Passes what stands between items. Returns whether one follows.
    fn skip_gaps(&mut self) -> Result<bool, String> {
        loop {
            if self.rest().len() < 3 {
                self.fill()?;
            }
            self.taken += match (self.rest(), self.position) {
                ([], _) => return Ok(false),
                ([b'\n', ..], _) => {
                    self.line += 1;
                    1
                }
                ([b' ' | b'\t' | b'\r', ..], _) | ([b',', ..], Position::InArray) => 1,
                ([0xEF, 0xBB, 0xBF, ..], _) => 3,
                ([b'#', ..] | [b'/', b'/', ..], _) => self.line_length()?,
                ([b'[', ..], Position::Start) => {
                    self.position = Position::InArray;
                    1
                }
                ([b']', ..], Position::InArray) => {
                    self.position = Position::Outside;
                    1
                }
                ([0xFF, 0xFE, ..] | [0xFE, 0xFF, ..], _) => return Err("this is UTF-16; save it as UTF-8".into()),
                _ => return Ok(true),
            };
        }
    }

    /// The item that is the whole of this line, if there is one.
    fn line_item(&mut self) -> Result<Option<Item>, String> {
        let mut length = self.line_length()?;
        let text = self.rest()[..length].trim_ascii_end();
        let item = if text.starts_with(&START.as_bytes()[..START.len().min(text.len().max(2))]) {
            match serde_json::from_slice::<Line>(text) {
                Ok(line) => Item::Entry(line.into_entry()?),
                Err(_) if has_several_values(text) => return Ok(None),
                Err(error) if error.is_eof() && next_launch(text).is_none() => Item::Torn,
                Err(error) => {
                    length = next_launch(text).ok_or_else(|| json::cause(&error))?;
                    Item::Torn
                }
            }
        } else {
            let frame = bare_frame(text);
            if frame.json().is_err() {
                return Ok(None);
            }
            classify(frame)?
        };
        self.taken += length;
        Ok(Some(item))
    }

    /// An item that may take several lines, or share one.
    fn spread_item(&mut self) -> Result<Item, String> {
        loop {
            let mut values = serde_json::Deserializer::from_slice(self.rest()).into_iter::<IgnoredAny>();
            let (error, length) = (values.next().and_then(Result::err), values.byte_offset());
            match error {
                None => {
                    let item = classify(bare_frame(&self.rest()[..length]))?;
                    self.line += memchr::memchr_iter(b'\n', &self.rest()[..length]).count();
                    self.taken += length;
                    self.shared_line = self.line;
                    return Ok(item);
                }
                Some(error) if error.is_eof() && self.fill()? => {}
                Some(error)
                    if error.is_eof() && self.position == Position::Outside && !self.rest().contains(&b'\n') =>
                {
                    self.taken = self.buffer.len();
                    return Ok(Item::Torn);
                }
                Some(error) => {
                    self.line += error.line().saturating_sub(1);
                    return Err(format!("not JSON: {}", json::cause(&error)));
                }
            }
        }
    }
}

fn has_several_values(text: &[u8]) -> bool {
    serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>().take(2).filter(Result::is_ok).count() == 2
}

fn bare_frame(text: &[u8]) -> Frame {
    Frame::new(Bytes::copy_from_slice(text), Framing::Line { ended: true })
}

/// Where another launch went on writing, after one was killed in the middle of a line.
fn next_launch(text: &[u8]) -> Option<usize> {
    let starts = memchr::memmem::find_iter(text, START).filter(|start| *start > 0);
    starts.take(MAX_RESTARTS).find(|start| serde_json::from_slice::<Line>(&text[*start..]).is_ok())
}

/// Tells a message from what wraps one: our own line, rewritten by another tool, or mcp-compat's item.
fn classify(frame: Frame) -> Result<Item, String> {
    #[derive(Deserialize)]
    struct Wrapped<'a> {
        #[serde(borrow)]
        message: &'a RawValue,
        headers: Option<Headers>,
    }

    let has = |key: &str| frame.json().is_ok_and(|value| json::member(value, key).is_some());
    if has("jsonrpc") {
        Ok(Item::Bare(frame, None))
    } else if has("launch") {
        let line: Line = serde_json::from_slice(frame.bytes()).map_err(|error| json::cause(&error))?;
        line.into_entry().map(Item::Entry)
    } else if has("message") {
        let wrapped: Wrapped = serde_json::from_slice(frame.bytes()).map_err(|error| json::cause(&error))?;
        Ok(Item::Bare(bare_frame(wrapped.message.get().as_bytes()), wrapped.headers.map(|headers| headers.0)))
    } else {
        Ok(Item::Bare(frame, None))
    }
}
