//! `-v`: shows every message, and what the subject writes to stderr, on our stderr as they come.
//!
//! Like a logger, it is one for the whole process, and does nothing until the command line turns it on.

use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};
use mcp_proctor_reports::Secrets;
use mcp_proctor_reports::text::visible;
use mcp_proctor_scenarios::{Event, Revision, Role};

use crate::judge::evidence;

/// Past this, a message is cut and a line of stderr is left out.
const MAX_LINE_BYTES: usize = 64 << 10;

static IS_ON: AtomicBool = AtomicBool::new(false);
static BEGAN: OnceLock<Instant> = OnceLock::new();
static SECRETS: parking_lot::Mutex<Option<Secrets>> = parking_lot::Mutex::new(None);
static CONNECTIONS: AtomicUsize = AtomicUsize::new(0);

/// Secrets that are added to `secrets` later, as by signing in, are masked too.
pub fn turn_on(secrets: &Secrets) {
    BEGAN.get_or_init(Instant::now);
    *SECRETS.lock() = Some(secrets.clone());
    IS_ON.store(true, Ordering::Relaxed);
}

pub fn turn_off() {
    IS_ON.store(false, Ordering::Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// The number by which the lines of a new connection are told from those of others.
pub fn number_connection() -> usize {
    CONNECTIONS.fetch_add(1, Ordering::Relaxed) + 1
}

pub fn announce(scenario: &str, revision: Revision) {
    if is_on() {
        write_line("play", Style::new().bold(), &format!("{scenario} · {revision}"));
    }
}

pub fn show(connection: usize, event: &Event) {
    if is_on()
        && let Some(text) = evidence::text_of(event, MAX_LINE_BYTES)
    {
        let (arrow, colour) =
            if event.sender == Role::Client { ("→", AnsiColor::Cyan) } else { ("←", AnsiColor::Green) };
        write_line(&format!("#{connection} {arrow}"), colour.on_default(), &text);
    }
}

fn write_line(label: &str, style: Style, text: &str) {
    let (Some(began), Some(secrets)) = (BEGAN.get(), SECRETS.lock().clone()) else { return };
    let seconds = began.elapsed().as_secs_f64();
    let line = format!("{seconds:7.3} {style}{label:>6}{style:#} {}\n", visible(&secrets.mask(text)));
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// One stream of a process. It is shown in whole lines, so that no secret is cut in two.
#[derive(Default)]
pub struct LiveOutput {
    unfinished: Vec<u8>,
}

impl LiveOutput {
    pub fn push(&mut self, bytes: &[u8]) {
        if !is_on() {
            return;
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend_from_slice(piece);
            self.unfinished.truncate(MAX_LINE_BYTES + 1);
            if piece.ends_with(b"\n") {
                self.end();
            }
        }
    }

    /// Shows the line that was being written.
    pub fn end(&mut self) {
        let line = std::mem::take(&mut self.unfinished);
        let text = match line.len() {
            0 => return,
            1..=MAX_LINE_BYTES => strip_str(&String::from_utf8_lossy(&line)).to_string(),
            _ => "(a line that is too long to show)".to_owned(),
        };
        write_line("stderr", AnsiColor::Yellow.on_default(), &text.trim_end().replace('\t', "    "));
    }
}
