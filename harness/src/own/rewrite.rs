//! Puts new values in the place of old ones in a YAML file, and leaves every other byte as it is.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{Node, NodeKind, Place, Source, Text};
use serde_json::Value;

use crate::own::authoring::{literal, literal_key, yaml};

const SHARED: &str = "an alias or a merge key shares this value with another place; edit it by hand";
const COMMENTED: &str = "the value has another shape now, and rewriting it would lose a comment; edit it by hand";
const OPERATED: &str = "rewriting the value would lose an operator or a variable; edit it by hand";
const UNWRITABLE: &str = "the new value does not fit the layout here; edit it by hand";

/// The node that has its place at `range` is to hold `value`.
pub struct Change<'a> {
    pub range: Range<usize>,
    pub value: &'a Value,
}

struct Edit<'a> {
    node: &'a Node,
    value: Value,
    range: Range<usize>,
    text: String,
}

type Outcome<T> = Result<T, &'static str>;

/// The new text, and for each change, whether it was made. The text is read back first, and is kept only if it holds
/// the new values and differs in nothing else.
pub fn rewrite(source: &Arc<Source>, changes: &[Change<'_>]) -> (String, Vec<Outcome<()>>) {
    let documents = Node::documents(source).unwrap_or_default();
    let newline = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut file = File { source, newline, nodes: HashMap::new() };
    for document in &documents {
        document.walk("", &mut |_, node| file.nodes.entry(node.place.range.clone()).or_default().push(node));
    }
    let mut planned: Vec<_> =
        changes.iter().map(|change| file.edits(file.only_node(&change.range)?, &literal(change.value))).collect();
    let text = apply(source, &documents, &planned).or_else(|| {
        refuse_unsound(source, &documents, &mut planned);
        apply(source, &documents, &planned)
    });
    let outcomes = planned.into_iter().map(|edits| edits.and(text.as_ref().map(drop).ok_or(UNWRITABLE))).collect();
    (text.unwrap_or_else(|| source.text.clone()), outcomes)
}

/// Finds the changes that do not read back by halving, as each try reads the whole file.
fn refuse_unsound(source: &Source, documents: &[Node], planned: &mut [Outcome<Vec<Edit<'_>>>]) {
    let half = planned.len().div_ceil(2);
    match planned {
        _ if planned.iter().all(Result::is_err) || apply(source, documents, planned).is_some() => {}
        [only] => *only = Err(UNWRITABLE),
        _ => planned.chunks_mut(half).for_each(|part| refuse_unsound(source, documents, part)),
    }
}

fn apply(source: &Source, documents: &[Node], planned: &[Outcome<Vec<Edit<'_>>>]) -> Option<String> {
    let mut edits: Vec<_> = planned.iter().flatten().flatten().collect();
    edits.sort_by_key(|edit| edit.range.start);
    let (mut text, mut done) = (String::new(), 0);
    for edit in &edits {
        text.extend([source.text.get(done..edit.range.start)?, &edit.text]);
        done = edit.range.end;
    }
    text += source.text.get(done..)?;
    let values = edits.iter().map(|edit| (std::ptr::from_ref(edit.node), &edit.value)).collect();
    let read = Node::documents(&Source::new("", &text)).ok()?;
    read.iter().map(Node::to_value).eq(documents.iter().map(|node| with_values(node, &values))).then_some(text)
}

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

struct File<'a> {
    source: &'a Arc<Source>,
    newline: &'static str,
    nodes: HashMap<Range<usize>, Vec<&'a Node>>,
}

impl<'a> File<'a> {
    fn only_node(&self, range: &Range<usize>) -> Outcome<&'a Node> {
        match self.nodes.get(range).map(Vec::as_slice) {
            Some([node]) => Ok(node),
            _ => Err(SHARED),
        }
    }

    /// The smallest edits after which `node` holds `value`.
    fn edits(&self, node: &'a Node, value: &Value) -> Outcome<Vec<Edit<'a>>> {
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
        let edits = parts.into_iter().map(|(node, value)| self.edits(node, value)).collect::<Outcome<Vec<_>>>()?;
        Ok(edits.into_iter().flatten().collect())
    }

    fn replace(&self, node: &'a Node, value: &Value) -> Outcome<Edit<'a>> {
        self.only_node(&node.place.range)?;
        let mut has_operator = false;
        node.walk("", &mut |key, node| has_operator |= is_operator(key) || reads_variable(node));
        if has_operator {
            return Err(OPERATED);
        }
        let (range, whole) = (self.extent(node)?, &self.source.text);
        let indent = Place::new(self.source, range.clone()).column() - 1;
        let old = &whole[range.clone()];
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

    /// Where the `|` or `>` and its indicators stand, if the node is text in lines. Its place starts after them.
    fn block_header(&self, node: &Node) -> Option<Range<usize>> {
        static HEADER: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(r"^[^#]*?[:-] +([|>][-+0-9]*)( +#.*)?$").expect("the expression is valid")
        });
        let before = self.source.text[..node.place.range.start].trim_end();
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let header = HEADER.captures(&before[start..])?.get(1)?.range();
        Some(start + header.start..start + header.end)
    }

    /// Text in lines stays so where it can. A comment after the header stays either way.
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
    fn extent(&self, node: &Node) -> Outcome<Range<usize>> {
        let (text, start) = (&self.source.text, node.place.range.start);
        let parts: Vec<Range<usize>> = match &node.kind {
            NodeKind::Scalar(_) => return Ok(start..start + text[node.place.range.clone()].trim_end().len()),
            NodeKind::List(items) => items.iter().map(|item| self.extent(item)).collect::<Outcome<_>>()?,
            NodeKind::Map(entries) => {
                let parts =
                    entries.iter().flat_map(|entry| [Ok(entry.key_place.range.clone()), self.extent(&entry.value)]);
                parts.collect::<Outcome<_>>()?
            }
        };
        let is_flow = text[start..].starts_with(['[', '{']);
        let mut end = start + usize::from(is_flow);
        let skip_to = |end: usize, next: usize| match text.get(end..next) {
            None => Err(SHARED),
            Some(between) if between.contains('#') => Err(COMMENTED),
            Some(_) => Ok(()),
        };
        for part in parts {
            skip_to(end, part.start)?;
            end = part.end;
        }
        if is_flow {
            let closing = end + text[end..].find([']', '}']).ok_or(UNWRITABLE)?;
            skip_to(end, closing)?;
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
