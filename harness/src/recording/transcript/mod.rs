//! Recorded traffic: the lines that `record` writes, and reading them, or other tools' logs, back as conversations.

mod bare;
mod entry;
mod items;
mod redact;
mod sorter;
mod writer;

use std::io::Read;

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::{Event, Transport};
pub use writer::Writer;

use items::{Item, Items};

/// Takes the conversations of a transcript, which may be interleaved.
pub trait Follower {
    /// What is kept of one conversation.
    type Thread;

    fn open(&mut self, start: Start) -> Self::Thread;

    fn follow(&mut self, thread: &mut Self::Thread, seen: Seen);

    fn close(&mut self, thread: Self::Thread);
}

#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub transport: Transport,
    /// Nothing of the conversation came before this.
    pub is_whole: bool,
    /// The input has messages alone, so senders are inferred and HTTP statuses made up.
    pub is_bare: bool,
}

pub struct Seen {
    pub event: Event,
    /// Counted from 1.
    pub line: usize,
    /// A secret was taken out of its frame.
    pub is_masked: bool,
}

/// What an input held besides its conversations.
#[derive(Debug, Default)]
pub struct Summary {
    /// It has a line of one of our transcripts.
    pub has_launch: bool,
    /// How many lines stop in the middle, and the first of them.
    pub torn: Option<(usize, usize)>,
    /// The credentials in its headers.
    pub secrets: Secrets,
}

/// Reads a whole input in bounded memory. An error names its line.
pub fn read<F: Follower>(input: impl Read, follower: &mut F) -> Result<Summary, String> {
    let (mut items, mut sorter, mut bare) = (Items::new(input), sorter::Sorter::default(), bare::Bare::default());
    let mut summary = Summary::default();
    let redactor = redact::Redactor::new(summary.secrets.clone());
    while let Some((line, item)) = items.next().map_err(|why| format!("line {}: {why}", items.line))? {
        match item {
            Item::Entry(entry) => {
                summary.has_launch = true;
                sorter.take(follower, entry, line);
            }
            Item::Bare(frame, headers) => {
                headers.iter().for_each(|headers| redactor.learn(headers));
                bare.take(follower, frame, headers, line);
            }
            Item::Torn => summary.torn.get_or_insert((0, line)).0 += 1,
        }
    }
    sorter.finish(follower);
    bare.finish(follower);
    Ok(summary)
}

/// Whether a file that starts with `head` is one of our transcripts.
pub fn is_ours(head: &str) -> bool {
    head.trim_start_matches('\u{feff}').starts_with(entry::START)
}
