//! A table of figures, and its layout as plain text.

use unicode_width::UnicodeWidthStr;

use crate::text::visible;

/// The first column holds names, which are aligned to the left. Numbers are aligned to the right.
pub struct Table {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// Whether the last column holds words, and not numbers.
    pub ends_in_words: bool,
}

impl Table {
    pub fn ending_in_words(head: &[&str]) -> Table {
        Table { head: head.iter().map(|name| (*name).to_owned()).collect(), rows: Vec::new(), ends_in_words: true }
    }

    /// Returns the head and each row as a line, with the cells padded into columns.
    pub fn lines(&self) -> Vec<String> {
        let rows = || std::iter::once(&self.head).chain(&self.rows);
        let width_of = |column: usize| rows().map(|row| visible(&row[column]).width()).max().unwrap_or_default();
        let widths: Vec<usize> = (0..self.head.len()).map(width_of).collect();
        rows().map(|row| self.line(row, &widths)).collect()
    }

    fn line(&self, row: &[String], widths: &[usize]) -> String {
        let mut cells = Vec::new();
        for (column, cell) in row.iter().enumerate() {
            let cell = visible(cell);
            let padding = " ".repeat(widths[column] - cell.width());
            let holds_words = column == 0 || (self.ends_in_words && column + 1 == widths.len());
            cells.push(if holds_words { format!("{cell}{padding}") } else { format!("{padding}{cell}") });
        }
        cells.join("  ").trim_end().to_owned()
    }
}
