//! Adding and removing entries in the text of a baseline, so that the user's comments, order and layout are kept.
//!
//! The list under `known:` is either in block style, with a `- ` before each entry, or in flow style, within `[ ]`.
//! The edited text is parsed again, and refused unless it holds exactly the wanted entries.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use mcp_proctor_scenarios::language::{Diagnostic, Node, Place, Source};

use super::file::{list_items, parse_own_entry};
use super::{Baseline, Entry, EntryContent};
use crate::model::FORMAT;

impl Baseline {
    /// Returns the text of the baseline `old`, edited so that it lists the entries of this one.
    #[doc(hidden)]
    pub fn edit_yaml(&self, old: &Arc<Source>) -> Result<String, Diagnostic> {
        let wanted: HashSet<_> = self.own_entries().map(Entry::content).collect();
        let present = contents(&Baseline::parse(old)?);
        if present == wanted {
            return Ok(old.text.clone());
        }
        let missing: Vec<_> = self.own_entries().filter(|entry| !present.contains(&entry.content())).collect();
        let edited = with_list(old)
            .and_then(|source| add_entries(&source, &missing))
            .and_then(|source| remove_unwanted(&source, &wanted));
        match edited {
            Some(new) if Baseline::parse(&new).is_ok_and(|new| contents(&new) == wanted) => Ok(new.text.clone()),
            _ => {
                let message = format!("{} was not written, as its entries cannot be edited where they stand", old.name);
                let help = "under `known:`, start each entry on a new line with `- `, and use no anchors or aliases";
                Err(Diagnostic::unplaced(message).with_help(help))
            }
        }
    }
}

fn contents(baseline: &Baseline) -> HashSet<EntryContent> {
    baseline.entries.iter().map(Entry::content).collect()
}

/// Appends the keys that a file lacks if the user has deleted them along with the last entry.
fn with_list(source: &Arc<Source>) -> Option<Arc<Source>> {
    let missing = match Node::documents(source).ok()?.first() {
        Some(root) if root.get("known").is_some() => return Some(source.clone()),
        Some(_) => "known:\n".to_owned(),
        None => format!("format: {FORMAT}\nknown:\n"),
    };
    let text = insert_lines(&source.text, source.text.len(), &missing);
    Some(Source::new(&source.name, text))
}

fn add_entries(source: &Arc<Source>, entries: &[&Entry]) -> Option<Arc<Source>> {
    if entries.is_empty() {
        return Some(source.clone());
    }
    let list = KnownList::find(source)?;
    let text = if list.is_flow { list.append_in_flow_style(entries)? } else { list.append_in_block_style(entries)? };
    Some(Source::new(&source.name, text))
}

fn remove_unwanted(source: &Arc<Source>, wanted: &HashSet<EntryContent>) -> Option<Arc<Source>> {
    let list = KnownList::find(source)?;
    let mut text = String::new();
    let mut copied = 0;
    for item in list.items() {
        if !wanted.contains(&parse_own_entry(item).ok()?.content()) {
            let range = if list.is_flow { list.flow_item_with_comma(item)? } else { list.block_item(item)? };
            text += source.text.get(copied..range.start)?;
            copied = range.end;
        }
    }
    text += &source.text[copied..];
    Some(Source::new(&source.name, text))
}

/// The list under `known:`, and where it stands. Methods return `None` for a layout that they do not understand.
struct KnownList<'a> {
    text: &'a str,
    key: Place,
    value: Node,
    /// The offset of the value's first character, after any spaces and comments.
    value_start: usize,
    is_flow: bool,
}

impl<'a> KnownList<'a> {
    fn find(source: &'a Arc<Source>) -> Option<KnownList<'a>> {
        let text = source.text.as_str();
        let root = Node::documents(source).ok()?.into_iter().next()?;
        let known = root.entries().ok()?.iter().find(|member| member.key == "known")?;
        let key = known.key_place.clone();
        let colon = key.range.start + text[key.range.start..].find(':')?;
        let value_start = skip_blanks_and_comments(text, colon + 1);
        // We write `known: []` for a run with no failures. Its first entries go in block style, like all that we write.
        let is_placeholder = text[key.line_range()].trim_end() == "known: []";
        let is_flow = text[value_start..].starts_with('[') && !is_placeholder;
        Some(KnownList { text, key, value: known.value.clone(), value_start, is_flow })
    }

    fn items(&self) -> &[Node] {
        list_items(Some(&self.value))
    }

    fn append_in_block_style(&self, entries: &[&Entry]) -> Option<String> {
        let lines = serde_saphyr::to_string(&entries).ok()?;
        if let Some(last) = self.items().last() {
            let last = self.block_item(last)?;
            return Some(insert_lines(self.text, last.end, &indented(&lines, indent_of(&self.text[last]))));
        }
        let key_line = self.key.line_range();
        let lines = indented(&lines, indent_of(&self.text[key_line.clone()]));
        let mut text = insert_lines(self.text, self.text.len().min(key_line.end + 1), &lines);
        if self.text[self.value_start..].starts_with("[]") {
            text.replace_range(self.value_start - 1..self.value_start + 2, "");
        }
        Some(text)
    }

    /// Returns the whole lines of an entry: the line with its `-`, and the lines after it that are indented further.
    fn block_item(&self, item: &Node) -> Option<Range<usize>> {
        let first_key = item.entries().ok()?.first()?.key_place.range.start;
        let mut start = line_start(self.text, first_key);
        while !self.text[start..].trim_start_matches(' ').starts_with('-') {
            start = line_start(self.text, start.checked_sub(1)?);
        }
        let dash_indent = indent_of(&self.text[start..]);
        let mut lines = self.text[start..].split_inclusive('\n');
        let mut end = start + lines.next()?.len();
        let mut offset = end;
        for line in lines {
            offset += line.len();
            let content = line.trim();
            if !content.is_empty() && indent_of(line) > dash_indent {
                end = offset;
            } else if !content.is_empty() && !content.starts_with('#') {
                break;
            }
        }
        Some(start..end)
    }

    /// Writes each entry as JSON, which is also YAML in flow style.
    fn append_in_flow_style(&self, entries: &[&Entry]) -> Option<String> {
        let objects: Vec<String> = entries.iter().map(serde_json::to_string).collect::<Result<_, _>>().ok()?;
        let mut text = self.text.to_owned();
        match self.items().last() {
            Some(last) => text.insert_str(self.flow_item(last)?.end, &format!(", {}", objects.join(", "))),
            None => text.insert_str(self.value_start + 1, &objects.join(", ")),
        }
        Some(text)
    }

    /// Returns the text of an entry from its `{` to its `}`.
    fn flow_item(&self, item: &Node) -> Option<Range<usize>> {
        let members = item.entries().ok()?;
        let start = self.text[..members.first()?.key_place.range.start].rfind('{')?;
        let last_value_end = members.last()?.value.place.range.end;
        Some(start..last_value_end + self.text[last_value_end..].find('}')? + 1)
    }

    fn flow_item_with_comma(&self, item: &Node) -> Option<Range<usize>> {
        let range = self.flow_item(item)?;
        match self.text[range.end..].trim_start().strip_prefix(',') {
            Some(rest) => Some(range.start..self.text.len() - rest.trim_start_matches(' ').len()),
            None => Some(range),
        }
    }
}

/// Inserts whole `lines` at `offset`, which is the start of a line or the end of `text`, with the line ends of `text`.
fn insert_lines(text: &str, offset: usize, lines: &str) -> String {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (before, after) = text.split_at(offset);
    let separator = if before.is_empty() || before.ends_with('\n') { "" } else { line_end };
    [before, separator, &lines.replace('\n', line_end), after].concat()
}

fn indented(lines: &str, spaces: usize) -> String {
    lines.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect()
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Returns the offset of the first character from `offset` on that is neither white space nor part of a comment.
fn skip_blanks_and_comments(text: &str, offset: usize) -> usize {
    let mut rest = text[offset..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, later)| later).trim_start();
    }
    text.len() - rest.len()
}
