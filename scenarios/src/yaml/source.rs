//! Positions in a file, and errors that point at them.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// The largest YAML file that we read.
const MAX_FILE_BYTES: u64 = 64 << 20;

pub struct Source {
    pub name: String,
    pub text: String,
    newlines: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), text: text.into(), newlines: OnceLock::new() })
    }

    pub fn read(path: &Path) -> Result<Arc<Source>, Diagnostic> {
        let name = path.display().to_string();
        let failed = |error: std::io::Error| Diagnostic::unplaced(format!("cannot read {name}: {error}"));
        // A pipe or a device has no size to ask for.
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)).map_err(failed)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Diagnostic::unplaced(format!("{name} is larger than the limit of {limit} MiB")));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
            Diagnostic::unplaced(format!("cannot read {name}: line {line} is not UTF-8; save the file as UTF-8"))
        })?;
        Ok(Source::new(name, text))
    }
}

/// A stretch of a source, in bytes.
#[derive(Clone)]
pub struct Place {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Place {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Place {
        let inside = |offset: usize| source.text.floor_char_boundary(offset);
        Place { source: source.clone(), range: inside(range.start)..inside(range.end.max(range.start)) }
    }

    fn newlines(&self) -> &[usize] {
        self.source.newlines.get_or_init(|| memchr::memchr_iter(b'\n', self.source.text.as_bytes()).collect())
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.newlines().partition_point(|newline| *newline < self.range.start) + 1
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        self.source.text[self.line_range().start..self.range.start].chars().count() + 1
    }

    /// The line on which the place starts, without its newline.
    pub fn line_range(&self) -> Range<usize> {
        let (newlines, index) = (self.newlines(), self.line() - 1);
        let start = index.checked_sub(1).map_or(0, |before| newlines[before] + 1);
        start..newlines.get(index).copied().unwrap_or(self.source.text.len())
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), place: Some(self.clone()), help: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Something wrong in a file. It displays like a compiler's error.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub place: Option<Place>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn unplaced(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), place: None, help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = self.place.as_ref().map(|place| {
            let line = place.line_range();
            let marked = place.range.start - line.start..place.range.end.min(line.end) - line.start;
            let snippet = Snippet::source(&place.source.text[line]).line_start(place.line()).path(&place.source.name);
            snippet.annotation(AnnotationKind::Primary.span(marked))
        });
        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        let group = Level::ERROR.primary_title(&self.message).elements(snippet).elements(help);
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

impl std::error::Error for Diagnostic {}
