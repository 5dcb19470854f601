//! Puts new values in the place of old ones in a YAML file, and leaves every other byte as it is.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{Node, NodeKind, Place, Source, Text};
use serde_json::Value;

use crate::own::authoring::{literal, literal_key, yaml};

/// Why a value cannot be rewritten.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("an alias or a merge key shares this value with another place")]
    Shared,
    #[error("the value has another shape now, and rewriting it would lose a comment")]
    WouldLoseComment,
    #[error("rewriting the value would lose an operator or a variable")]
    WouldLoseOperator,
    #[error("the new value does not fit the layout here")]
    DoesNotFit,
}

/// The node that has its place at `range` is to hold `value`.
pub struct Change<'a> {
    pub range: Range<usize>,
    pub value: &'a Value,
}

/// Putting `text` at `range` makes `node` hold `value`.
struct Edit<'a> {
    node: &'a Node,
    value: Value,
    range: Range<usize>,
    text: String,
}

/// The edits that make one change, or why it cannot be made.
type PlannedChange<'a> = Result<Vec<Edit<'a>>, Obstacle>;

/// The new text, and for each change, whether it was made. The text is read back first, and is kept only if it holds
/// the new values and differs in nothing else.
pub fn rewrite(source: &Arc<Source>, changes: &[Change<'_>]) -> (String, Vec<Result<(), Obstacle>>) {
    let documents = Node::documents(source).unwrap_or_default();
    let newline = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut file = File { source, newline, nodes: HashMap::new() };
    for document in &documents {
        document.walk("", &mut |_, node| file.nodes.entry(node.place.range.clone()).or_default().push(node));
    }
    let mut planned: Vec<_> =
        changes.iter().map(|change| file.edits(file.only_node(&change.range)?, &literal(change.value))).collect();
    let mut text = apply(source, &documents, &planned);
    if text.is_none() {
        refuse_unreadable(source, &documents, &mut planned);
        text = apply(source, &documents, &planned);
    }
    match text {
        Some(text) => (text, planned.into_iter().map(|edits| edits.map(drop)).collect()),
        None => (source.text.clone(), planned.into_iter().map(|edits| edits.and(Err(Obstacle::DoesNotFit))).collect()),
    }
}

/// Refuses the changes after which the file does not read back. Each try reads the whole file, so they are found by
/// halving the list.
fn refuse_unreadable(source: &Source, documents: &[Node], planned: &mut [PlannedChange<'_>]) {
    if planned.iter().all(Result::is_err) || apply(source, documents, planned).is_some() {
        return;
    }
    if let [only] = planned {
        *only = Err(Obstacle::DoesNotFit);
        return;
    }
    for half in planned.chunks_mut(planned.len().div_ceil(2)) {
        refuse_unreadable(source, documents, half);
    }
}

/// The text after the edits, if it reads back as the same documents with the new values.
fn apply(source: &Source, documents: &[Node], planned: &[PlannedChange<'_>]) -> Option<String> {
    let mut edits: Vec<_> = planned.iter().flatten().flatten().collect();
    edits.sort_by_key(|edit| edit.range.start);
    let mut text = String::new();
    let mut done = 0;
    for edit in &edits {
        text.extend([source.text.get(done..edit.range.start)?, &edit.text]);
        done = edit.range.end;
    }
    text += source.text.get(done..)?;
    let values = edits.iter().map(|edit| (std::ptr::from_ref(edit.node), &edit.value)).collect();
    let read = Node::documents(&Source::new("", &text)).ok()?;
    let wanted = documents.iter().map(|node| with_values(node, &values));
    read.iter().map(Node::to_value).eq(wanted).then_some(text)
}

/// The JSON of `node`, with `values` in the place of the nodes that they are given for.
fn with_values(node: &Node, values: &HashMap<*const Node, &Value>) -> Value {
    match (values.get(&std::ptr::from_ref(node)), &node.kind) {
        (Some(value), _) => (*value).clone(),
        (_, NodeKind::Scalar(value)) => value.clone(),
        (_, NodeKind::List(items)) => items.iter().map(|item| with_values(item, values)).collect(),
        (_, NodeKind::Map(entries)) => {
            entries.iter().map(|entry| (&entry.key, with_values(&entry.value, values))).collect()
        }
    }
}

/// The file that is rewritten.
struct File<'a> {
    source: &'a Arc<Source>,
    newline: &'static str,
    /// The nodes at each place. An alias puts several at one.
    nodes: HashMap<Range<usize>, Vec<&'a Node>>,
}

impl<'a> File<'a> {
    fn only_node(&self, range: &Range<usize>) -> Result<&'a Node, Obstacle> {
        match self.nodes.get(range).map(Vec::as_slice) {
            Some([node]) => Ok(node),
            _ => Err(Obstacle::Shared),
        }
    }

    /// The smallest edits after which `node` holds `value`.
    fn edits(&self, node: &'a Node, value: &Value) -> Result<Vec<Edit<'a>>, Obstacle> {
        let parts: Option<Vec<_>> = match (&node.kind, value) {
            _ if json::equal(&node.to_value(), value) => Some(Vec::new()),
            (NodeKind::List(items), Value::Array(new)) if items.len() == new.len() => {
                Some(items.iter().zip(new).collect())
            }
            (NodeKind::Map(entries), Value::Object(new)) if entries.len() == new.len() => {
                entries.iter().map(|entry| Some((&entry.value, new.get(&entry.key)?))).collect()
            }
            _ => None,
        };
        let Some(parts) = parts else { return self.replace(node, value).map(|edit| vec![edit]) };
        let edits =
            parts.into_iter().map(|(node, value)| self.edits(node, value)).collect::<Result<Vec<_>, Obstacle>>()?;
        Ok(edits.into_iter().flatten().collect())
    }

    /// One edit that replaces all of `node`, in the style in which it is written.
    fn replace(&self, node: &'a Node, value: &Value) -> Result<Edit<'a>, Obstacle> {
        self.only_node(&node.place.range)?;
        let mut has_operator = false;
        node.walk("", &mut |key, node| has_operator |= is_operator(key) || reads_variable(node));
        if has_operator {
            return Err(Obstacle::WouldLoseOperator);
        }
        let range = self.extent(node)?;
        let indent = Place::new(self.source, range.clone()).column() - 1;
        let old = &self.source.text[range.clone()];
        let text = match (&node.kind, value, old.chars().next()) {
            (NodeKind::Scalar(_), ..) if let Some(header) = self.block_header(node) => {
                return Ok(self.replace_block_text(node, value, header, range));
            }
            (NodeKind::Scalar(_), Value::String(text), Some(quote @ ('"' | '\''))) => yaml::quoted(text, quote),
            (NodeKind::Scalar(_), ..) | (_, _, Some('[' | '{')) => yaml::flow(value),
            _ => yaml::block(value, indent),
        };
        Ok(self.edit(node, value, range, &text))
    }

    fn edit(&self, node: &'a Node, value: &Value, range: Range<usize>, text: &str) -> Edit<'a> {
        Edit { node, value: value.clone(), range, text: text.replace('\n', self.newline) }
    }

    /// Where the `|` or `>` and its indicators stand, if the node is a block scalar. Its own place starts after them.
    fn block_header(&self, node: &Node) -> Option<Range<usize>> {
        static HEADER: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(r"^[^#]*?[:-] +([|>][-+0-9]*)( +#.*)?$").expect("the expression is valid")
        });
        let before = self.source.text[..node.place.range.start].trim_end();
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let header = HEADER.captures(&before[start..])?.get(1)?.range();
        Some(start + header.start..start + header.end)
    }

    /// A block scalar stays one where it can. A comment after the header stays either way.
    fn replace_block_text(&self, node: &'a Node, value: &Value, header: Range<usize>, body: Range<usize>) -> Edit<'a> {
        let comment = self.source.text[header.end..body.start].trim_end();
        let indent = " ".repeat(Place::new(self.source, body.clone()).column() - 1);
        let fits = |text: &&str| {
            text.starts_with(|c: char| !c.is_whitespace())
                && !text.ends_with("\n\n")
                && text.split('\n').all(|line| line.trim_end() == line && !line.contains(yaml::needs_escape))
        };
        let text = match value.as_str().filter(fits) {
            Some(text) => {
                let line = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("\n{indent}{line}") };
                let chomping = if text.ends_with('\n') { "" } else { "-" };
                format!("|{chomping}{comment}{}", text.lines().map(line).collect::<String>())
            }
            None => yaml::flow(value) + comment,
        };
        self.edit(node, value, header.start..body.end, &text)
    }

    /// All the bytes of a node, whose own place covers only the start of a list or a map.
    fn extent(&self, node: &Node) -> Result<Range<usize>, Obstacle> {
        let text = &self.source.text;
        let start = node.place.range.start;
        let parts: Vec<Range<usize>> = match &node.kind {
            NodeKind::Scalar(_) => return Ok(start..start + text[node.place.range.clone()].trim_end().len()),
            NodeKind::List(items) => items.iter().map(|item| self.extent(item)).collect::<Result<_, Obstacle>>()?,
            NodeKind::Map(entries) => {
                let parts =
                    entries.iter().flat_map(|entry| [Ok(entry.key_place.range.clone()), self.extent(&entry.value)]);
                parts.collect::<Result<_, Obstacle>>()?
            }
        };
        let is_flow = text[start..].starts_with(['[', '{']);
        let mut end = start + usize::from(is_flow);
        // What stands between the parts is replaced too, so it must hold no comment.
        let check_gap = |end: usize, next: usize| match text.get(end..next) {
            None => Err(Obstacle::Shared),
            Some(between) if between.contains('#') => Err(Obstacle::WouldLoseComment),
            Some(_) => Ok(()),
        };
        for part in parts {
            check_gap(end, part.start)?;
            end = part.end;
        }
        if is_flow {
            let closing = end + text[end..].find([']', '}']).ok_or(Obstacle::DoesNotFit)?;
            check_gap(end, closing)?;
            end = closing + 1;
        }
        Ok(start..end)
    }
}

/// Whether a key is an operator, and not a member as [`literal`] would write it.
fn is_operator(key: &str) -> bool {
    !key.starts_with("$$") && literal_key(key) != key
}

fn reads_variable(node: &Node) -> bool {
    Text::parse(node).is_ok_and(|text| text.literal().is_none())
}
