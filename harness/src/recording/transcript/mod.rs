//! Transcripts: the files that `record` writes. This module writes them, and reads them back as conversations.
//!
//! It also reads other tools' logs, whose messages are called *bare* because they come with no sender.
//!
//! Reading has two stages. `items` cuts the input into JSON values. Then `sorter` (for our own lines) or `bare` decides
//! which conversation each belongs to, and passes it to a [`ConversationSink`].

mod bare;
mod entry;
mod headers;
mod items;
mod redact;
mod sorter;
mod writer;

use std::io::Read;

use bare::BareMessages;
use encoding_rs_io::DecodeReaderBytesBuilder;
use items::{Item, Items};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::{Event, Transport};
pub use redact::Masking;
use redact::Redactor;
use sorter::Sorter;
pub use writer::Writer;

use crate::Error;

/// Receives the conversations of an input. Their events may be interleaved.
pub trait ConversationSink {
    /// The sink's state for one conversation.
    type Conversation;

    /// A conversation begins.
    fn open(&mut self, start: ConversationStart) -> Self::Conversation;

    /// A conversation has its next event.
    fn follow(&mut self, conversation: &mut Self::Conversation, seen: RecordedEvent);

    /// A conversation has no more events.
    fn close(&mut self, conversation: Self::Conversation);
}

/// What is known of a conversation when it begins.
#[derive(Clone, Copy, Debug)]
pub struct ConversationStart {
    pub transport: Transport,
    /// The input has the conversation from its first event. If not, it is called a fragment.
    pub is_whole: bool,
    /// The input has only messages, so senders are inferred and HTTP statuses are made up.
    pub is_bare: bool,
}

/// An event, as it was read from the input.
pub struct RecordedEvent {
    pub event: Event,
    /// Counted from 1.
    pub line: usize,
    pub masking: Masking,
}

/// What an input held besides its conversations.
#[derive(Debug, Default)]
pub struct Summary {
    /// Whether any line was written by `record`.
    pub has_launch: bool,
    pub torn_lines: Option<TornLines>,
    /// The credentials in the headers of bare messages.
    pub secrets: Secrets,
}

/// Lines that stop in the middle, because their writer was killed.
#[derive(Debug)]
pub struct TornLines {
    pub first: usize,
    pub count: usize,
}

/// Reads a whole input in bounded memory. An error names its line.
pub fn read<F: ConversationSink>(input: impl Read, sink: &mut F) -> Result<Summary, Error> {
    let mut items = Items::new(as_utf8(input));
    let mut sorter = Sorter::default();
    let mut bare = BareMessages::default();
    let mut summary = Summary::default();
    let redactor = Redactor::new(summary.secrets.clone());
    while let Some((line, item)) = items.next().map_err(|why| Error::Input(format!("line {}: {why}", items.line())))? {
        match item {
            Item::Entry(entry) => {
                summary.has_launch = true;
                sorter.add(sink, entry, line);
            }
            Item::Bare(frame, headers) => {
                if let Some(headers) = &headers {
                    redactor.learn_credentials(headers);
                }
                bare.add(sink, frame, headers, line);
            }
            Item::Torn => summary.torn_lines.get_or_insert(TornLines { first: line, count: 0 }).count += 1,
        }
    }
    sorter.finish(sink);
    bare.finish(sink);
    Ok(summary)
}

/// Converts UTF-16 that has a byte-order mark, as PowerShell writes it. Any other bytes pass unchanged.
fn as_utf8(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input)
}

/// Whether a file that starts with `head` is one of our transcripts.
pub fn is_ours(head: &str) -> bool {
    let Some(rest) = head.trim_start_matches('\u{feff}').strip_prefix(entry::LINE_START) else { return false };
    let after_launch = rest.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    [r#"","format":"#, r#"","ms":"#].iter().any(|next| after_launch.starts_with(next))
}
