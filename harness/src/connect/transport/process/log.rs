//! The latest output of a process, for those who read more of it than its last lines.

use std::sync::Arc;

use parking_lot::Mutex;

/// At least this much is kept.
const KEPT_BYTES: usize = 256 << 10;

/// Clones share the output. A position counts the bytes since the process started.
#[derive(Clone, Default)]
pub struct OutputLog(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    /// The position of the first of them.
    start: usize,
}

impl OutputLog {
    pub(super) fn push(&self, bytes: &[u8]) {
        let mut kept = self.0.lock();
        kept.bytes.extend_from_slice(bytes);
        if kept.bytes.len() > 2 * KEPT_BYTES {
            // Only whole lines go, so that no secret is cut in two.
            let newline = memchr::memchr(b'\n', &kept.bytes[KEPT_BYTES..]);
            let dropped = newline.map_or(kept.bytes.len(), |offset| KEPT_BYTES + offset + 1);
            kept.bytes.drain(..dropped);
            kept.start += dropped;
        }
    }

    /// Takes a last line that has no newline as whole.
    pub(super) fn end_line(&self) {
        let mut kept = self.0.lock();
        if kept.bytes.last().is_some_and(|byte| *byte != b'\n') {
            kept.bytes.push(b'\n');
        }
    }

    pub fn end(&self) -> usize {
        let kept = self.0.lock();
        kept.start + kept.bytes.len()
    }

    /// All of the output, unless there was too much to keep.
    pub fn whole(&self) -> Option<String> {
        let kept = self.0.lock();
        (kept.start == 0).then(|| String::from_utf8_lossy(&kept.bytes).into_owned())
    }

    /// The whole lines that have ended since `position`, as far as they are kept.
    pub fn lines_since(&self, position: usize) -> String {
        let kept = self.0.lock();
        let after_newline = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |newline| newline + 1);
        let start = after_newline(&kept.bytes[..position.saturating_sub(kept.start)]);
        String::from_utf8_lossy(&kept.bytes[start..after_newline(&kept.bytes)]).into_owned()
    }
}
