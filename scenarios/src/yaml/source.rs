//! The text of a file, and the encoding that it was saved in.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Diagnostic;

/// The largest file that [`Source::read`] accepts.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The text of a file, with the name that error messages give it.
pub struct Source {
    pub name: String,
    pub text: String,
    /// The encoding that the file's byte-order mark names, if it has one.
    marked_encoding: Option<&'static Encoding>,
    newlines: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), text: text.into(), marked_encoding: None, newlines: OnceLock::new() })
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark. The mark is not part of `text`.
    pub fn read(path: &Path) -> Result<Arc<Source>, Diagnostic> {
        let name = path.display().to_string();
        // A pipe or a device has no size to ask for, so we read one byte past the limit to find out.
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::unplaced(format!("cannot read {name}: {error}")))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Diagnostic::unplaced(format!("{name} is larger than the limit of {limit} MiB")));
        }
        Source::decode(name, &bytes)
    }

    fn decode(name: String, bytes: &[u8]) -> Result<Arc<Source>, Diagnostic> {
        let (text, encoding, is_malformed) = UTF_8.decode(bytes);
        if is_malformed {
            let line = text.split('\n').take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
            let message = format!("cannot read {name}: line {line} is not {}; save the file as UTF-8", encoding.name());
            return Err(Diagnostic::unplaced(message));
        }
        let marked_encoding = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Ok(Arc::new(Source { name, text: text.into_owned(), marked_encoding, newlines: OnceLock::new() }))
    }

    /// Returns the bytes that save `text` with this file's encoding and byte-order mark.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let Some(encoding) = self.marked_encoding else { return text.into() };
        let marked = format!("\u{feff}{text}");
        // encoding_rs reads UTF-16, but does not write it.
        if encoding == UTF_16LE {
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            marked.into_bytes()
        }
    }

    /// The byte offset of each newline in the text.
    pub(super) fn newlines(&self) -> &[usize] {
        self.newlines.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_is_read_and_written_back_byte_for_byte() {
        let files: [&[u8]; 4] =
            [b"\xc3\xa9\r\n", b"\xef\xbb\xbf\xc3\xa9\r\n", b"\xff\xfe\xe9\0\r\0\n\0", b"\xfe\xff\0\xe9\0\r\0\n"];
        for bytes in files {
            let source = Source::decode("a.yaml".into(), bytes).unwrap();
            assert_eq!(source.text, "é\r\n");
            assert_eq!(source.encode(&source.text), bytes);
        }
    }

    #[test]
    fn malformed_bytes_are_refused_with_their_line() {
        let error = |bytes: &[u8]| Source::decode("a.yaml".into(), bytes).err().unwrap().message;
        assert!(error(b"a: 1\nb: caf\xe9\n").contains("line 2 is not UTF-8"));
        assert!(error(b"\xff\xfe\n\0\n\0\x00\xd8a\0").contains("line 3 is not UTF-16LE"));
    }
}
