//! Splits the bytes of stdio into lines, each of which is one frame.

#![doc(hidden)]

use bytes::BytesMut;

use super::{Frame, Framing, MAX_FRAME_BYTES, TooLarge};

/// How much room the buffer gets for a read.
const READ_BYTES: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct LineDecoder {
    buffer: BytesMut,
    /// How much of the buffer is known to hold no newline, so that a long line is scanned once.
    scanned: usize,
}

impl LineDecoder {
    /// Returns the buffer to append the next bytes to, with room for a read.
    pub fn buffer(&mut self) -> &mut BytesMut {
        if self.buffer.capacity() - self.buffer.len() < READ_BYTES / 4 {
            self.buffer.reserve(READ_BYTES);
        }
        &mut self.buffer
    }

    /// Returns the next whole line, or `None` if more bytes are needed.
    pub fn next_frame(&mut self) -> Result<Option<Frame>, TooLarge> {
        let newline = memchr::memchr(b'\n', &self.buffer[self.scanned..]).map(|offset| self.scanned + offset);
        if newline.unwrap_or(self.buffer.len()) > MAX_FRAME_BYTES {
            *self = LineDecoder::default();
            return Err(TooLarge);
        }
        let Some(end) = newline else {
            self.scanned = self.buffer.len();
            return Ok(None);
        };
        self.scanned = 0;
        let mut line = self.buffer.split_to(end + 1);
        line.truncate(end);
        Ok(Some(Frame::new(line, Framing::Line { ended: true })))
    }

    /// Call this when the stream ends. It returns the last line, if that had no newline.
    pub fn finish(&mut self) -> Option<Frame> {
        self.scanned = 0;
        if self.buffer.is_empty() {
            return None;
        }
        Some(Frame::new(self.buffer.split(), Framing::Line { ended: false }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_how_bytes_are_cut() {
        for size in 1..12 {
            let mut decoder = LineDecoder::default();
            let mut lines = Vec::new();
            for piece in b"one\r\n\ntwo\nrest".chunks(size) {
                decoder.buffer().extend_from_slice(piece);
                lines.extend(std::iter::from_fn(|| decoder.next_frame().unwrap()).map(|line| line.bytes().clone()));
            }
            assert_eq!(lines, ["one\r", "", "two"]);
            assert_eq!(decoder.finish().unwrap().framing(), &Framing::Line { ended: false });
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        let mut decoder = LineDecoder::default();
        decoder.buffer().resize(MAX_FRAME_BYTES + 1, b'x');
        assert_eq!(decoder.next_frame().unwrap_err(), TooLarge);
    }
}
