//! Cuts an input into JSON values, called items. They may stand one on each line, be spread over several lines, or be
//! the elements of one array that is the whole input.

use std::io::{self, Read};

use bytes::Bytes;
use http::HeaderMap;
use mcp_proctor_scenarios::wire::{Framing, MAX_FRAME_BYTES};
use mcp_proctor_scenarios::{Frame, json};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::entry::{Entry, InvalidLine, LINE_START, Line};
use super::headers::Headers;

const READ_BYTES: usize = 256 << 10;
/// Room for the largest frame, even if each of its bytes needs an escape.
const MAX_ITEM_BYTES: usize = 8 * MAX_FRAME_BYTES;
/// How many places in a damaged line are tried as the start of another launch's line.
const MAX_RESTARTS: usize = 16;

pub enum Item {
    /// A line that `record` wrote.
    Entry(Entry),
    /// A message with no sender, and the headers that went with it.
    Bare(Frame, Option<HeaderMap>),
    /// A line whose writer was stopped in the middle of it.
    Torn,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not JSON: {}", json::cause(.0))]
    NotJson(serde_json::Error),
    /// One of our lines, or a wrapped message, has a member of the wrong type.
    #[error("{}", json::cause(.0))]
    WrongShape(serde_json::Error),
    #[error(transparent)]
    InvalidLine(#[from] InvalidLine),
    #[error("the array is not closed")]
    OpenArray,
    #[error("one item is larger than the limit of {} MiB", MAX_ITEM_BYTES >> 20)]
    TooLarge,
    #[error("the encoding changes to UTF-16 here; save the whole file as UTF-8")]
    MixedEncodings,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// Before the first item. Only here does `[` open a list of items; later it opens a batch.
    Start,
    InArray,
    Outside,
}

pub struct Items<R> {
    input: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been taken.
    taken: usize,
    /// Whether the input has been read to its end.
    is_drained: bool,
    position: Position,
    /// The line on which the latest spread item ended. The rest of it is not parsed as one item, which would be
    /// quadratic for many items on one line.
    shared_line: usize,
    /// The line at which the next item starts.
    line: usize,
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

    /// The line that reading has come to.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The next item, and the line on which it starts.
    pub fn next(&mut self) -> Result<Option<(usize, Item)>, ReadError> {
        if !self.skip_gaps()? {
            return if self.position == Position::InArray { Err(ReadError::OpenArray) } else { Ok(None) };
        }
        let line = self.line;
        let may_fill_its_line = self.position != Position::InArray && line != self.shared_line;
        let item = if may_fill_its_line && let Some(item) = self.line_item()? { item } else { self.spread_item()? };
        if self.position == Position::Start {
            self.position = Position::Outside;
        }
        Ok(Some((line, item)))
    }

    /// The bytes that have been read and not yet taken.
    fn rest(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    /// Reads more, and returns whether there was any. It doubles the buffer, so a long item is scanned only a few times.
    fn fill(&mut self) -> Result<bool, ReadError> {
        if self.rest().len() > MAX_ITEM_BYTES {
            return Err(ReadError::TooLarge);
        }
        self.buffer.drain(..std::mem::take(&mut self.taken));
        if !self.is_drained {
            let wanted = self.buffer.len().clamp(READ_BYTES, MAX_FRAME_BYTES) as u64;
            let count = self.input.by_ref().take(wanted).read_to_end(&mut self.buffer)?;
            self.is_drained = count == 0;
        }
        Ok(!self.is_drained)
    }

    /// Reads on to the end of the current line, and returns its length without the newline.
    fn line_length(&mut self) -> Result<usize, ReadError> {
        loop {
            match memchr::memchr(b'\n', self.rest()) {
                Some(length) => return Ok(length),
                None if !self.fill()? => return Ok(self.rest().len()),
                None => {}
            }
        }
    }

    /// Skips whitespace, comments, byte-order marks and the punctuation of the list. Returns whether an item follows.
    fn skip_gaps(&mut self) -> Result<bool, ReadError> {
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
                ([0xFF, 0xFE, ..] | [0xFE, 0xFF, ..], _) => return Err(ReadError::MixedEncodings),
                _ => return Ok(true),
            };
        }
    }

    /// The item that is the whole of this line, if there is one.
    fn line_item(&mut self) -> Result<Option<Item>, ReadError> {
        let mut length = self.line_length()?;
        let text = self.rest()[..length].trim_ascii_end();
        let item = if starts_like_our_line(text) {
            match serde_json::from_slice::<Line>(text) {
                Ok(line) => Item::Entry(line.into_entry()?),
                Err(_) if has_several_values(text) => return Ok(None),
                Err(error) if error.is_eof() && next_launch(text).is_none() => Item::Torn,
                Err(error) => {
                    length = next_launch(text).ok_or(ReadError::WrongShape(error))?;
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
    fn spread_item(&mut self) -> Result<Item, ReadError> {
        loop {
            let mut values = serde_json::Deserializer::from_slice(self.rest()).into_iter::<IgnoredAny>();
            let error = values.next().and_then(Result::err);
            let length = values.byte_offset();
            match error {
                None => {
                    let item = classify(bare_frame(&self.rest()[..length]))?;
                    self.line += memchr::memchr_iter(b'\n', &self.rest()[..length]).count();
                    self.taken += length;
                    self.shared_line = self.line;
                    return Ok(item);
                }
                Some(error) if error.is_eof() && self.fill()? => {}
                Some(error) if error.is_eof() && self.is_on_a_later_last_line() => {
                    self.taken = self.buffer.len();
                    return Ok(Item::Torn);
                }
                Some(error) => {
                    self.line += error.line().saturating_sub(1);
                    return Err(ReadError::NotJson(error));
                }
            }
        }
    }

    /// Whether whole items came before this line, and it has no newline. Its writer may then have been killed.
    fn is_on_a_later_last_line(&self) -> bool {
        self.position == Position::Outside && !self.rest().contains(&b'\n')
    }
}

/// Whether `text` starts as our lines do, or was cut off within that start. A lone `{` opens a spread item.
fn starts_like_our_line(text: &[u8]) -> bool {
    let start = LINE_START.as_bytes();
    text.starts_with(start) || (text.len() > 1 && start.starts_with(text))
}

fn has_several_values(text: &[u8]) -> bool {
    serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>().take(2).filter(Result::is_ok).count() == 2
}

fn bare_frame(text: &[u8]) -> Frame {
    Frame::new(Bytes::copy_from_slice(text), Framing::Line { ended: true })
}

/// Where another launch went on writing, after one was killed in the middle of a line.
fn next_launch(text: &[u8]) -> Option<usize> {
    let starts = memchr::memmem::find_iter(text, LINE_START).filter(|start| *start > 0);
    starts.take(MAX_RESTARTS).find(|start| serde_json::from_slice::<Line>(&text[*start..]).is_ok())
}

/// Decides what a JSON value is: a message, one of our lines that another tool reformatted, or a message that is
/// wrapped with its headers, as mcp-compat writes them.
fn classify(frame: Frame) -> Result<Item, ReadError> {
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
        let line: Line = serde_json::from_slice(frame.bytes()).map_err(ReadError::WrongShape)?;
        Ok(Item::Entry(line.into_entry()?))
    } else if has("message") {
        let wrapped: Wrapped = serde_json::from_slice(frame.bytes()).map_err(ReadError::WrongShape)?;
        Ok(Item::Bare(bare_frame(wrapped.message.get().as_bytes()), wrapped.headers.map(|headers| headers.0)))
    } else {
        Ok(Item::Bare(frame, None))
    }
}
