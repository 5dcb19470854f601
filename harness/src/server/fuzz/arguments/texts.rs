//! The texts that are tried for a parameter: those of its kind, from `values.yaml`, and those that its schema gives.

use std::sync::LazyLock;

use mcp_proctor_scenarios::data;
use mcp_proctor_scenarios::language::Node;
use regex::{Captures, Regex};
use serde::Deserialize;

use crate::server::fuzz::operation::Effect;
use crate::server::fuzz::{days, marker};
use crate::tools::words;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Kind {
    kind: String,
    #[serde(default)]
    closed: bool,
    #[serde(default)]
    formats: Vec<String>,
    #[serde(default)]
    names: Vec<String>,
    described: Option<String>,
    usual: Vec<String>,
    #[serde(default)]
    writing: Vec<String>,
    #[serde(default)]
    edges: Vec<String>,
    #[serde(default)]
    loose: Vec<String>,
}

static KINDS: LazyLock<Vec<(Kind, Option<Regex>)>> = LazyLock::new(|| {
    let kinds: Vec<Kind> = data::load_file("tool-calls/values.yaml", Node::read);
    let compile = |pattern: &String| Regex::new(pattern).expect("the built-in expressions are valid");
    kinds
        .into_iter()
        .map(|kind| (kind.described.as_ref().map(compile), kind))
        .map(|(regex, kind)| (kind, regex))
        .collect()
});

/// How many of the edges of ordinary text a parameter of a narrower kind gets too.
const SHARED_EDGES: usize = 4;
const MAX_EXAMPLES: usize = 24;
/// Names of free text. A description that mentions a path or a URL does not make such a parameter one.
const FREE_TEXT_NAMES: &str = "content body text title message note description comment summary data value";

#[derive(Default)]
pub struct Texts {
    pub usual: Vec<String>,
    pub edges: Vec<String>,
    /// The name of its kind, if that is closed: no text from elsewhere may be sent unchecked.
    pub closed_kind: Option<&'static str>,
}

pub fn for_parameter(name: &[String], format: Option<&str>, description: &str, effect: Effect) -> Texts {
    let (ordinary, narrower) = KINDS.split_first().expect("the first kind is ordinary text");
    let has_format = |kind: &Kind| kind.formats.iter().any(|own| Some(own.as_str()) == format);
    let is_formatted = narrower.iter().any(|(kind, _)| has_format(kind));
    let is_free_text = name.last().is_some_and(|last| words::any_in(std::slice::from_ref(last), FREE_TEXT_NAMES));
    let fits = |(kind, described): &&(Kind, Option<Regex>)| {
        if is_formatted {
            return has_format(kind);
        }
        let is_described = described.as_ref().is_some_and(|regex| regex.is_match(description));
        name.last().is_some_and(|last| kind.names.contains(last)) || (is_described && !(kind.closed && is_free_text))
    };
    let kinds: Vec<&Kind> = narrower.iter().filter(fits).map(|(kind, _)| kind).collect();

    let closed = kinds.iter().find(|kind| kind.closed);
    let mut texts = Texts { closed_kind: closed.map(|kind| kind.kind.as_str()), ..Texts::default() };
    for kind in kinds.iter().filter(|kind| kind.closed == closed.is_some()) {
        texts.usual.extend(kind.usual.iter().chain(kind.writing.iter().filter(|_| effect != Effect::Reads)).cloned());
        // The two lists take turns, so that the first of each is among the common edges.
        let loose = kind.loose.iter().filter(|_| !is_formatted).enumerate();
        let mut edges: Vec<_> = kind.edges.iter().enumerate().chain(loose).collect();
        edges.sort_by_key(|(position, _)| *position);
        texts.edges.extend(edges.into_iter().map(|(_, edge)| edge.clone()));
    }
    if texts.closed_kind == Some("path") {
        texts.usual.splice(0..0, file_names_for(description));
    }
    if closed.is_none() && !is_formatted {
        let is_ordinary = kinds.is_empty() || is_free_text;
        let position = if is_ordinary { 0 } else { texts.usual.len() };
        texts.usual.splice(position..position, ordinary.0.usual.iter().cloned());
        let edges = ordinary.0.edges.iter().take(if is_ordinary { usize::MAX } else { SHARED_EDGES });
        texts.edges.extend(edges.map(|edge| with_fillers(edge)));
    }
    texts.edges = texts.edges.iter().map(|edge| with_fillers(edge)).collect();
    texts
}

/// Writes out `{long:N}`, `{word:N}` and `{emoji:N}` as that many characters.
fn with_fillers(text: &str) -> String {
    static FILLER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{(long|word|emoji):(\d+)\}").expect("the expression is valid"));
    let fill = |filler: &Captures<'_>| {
        let unit = match &filler[1] {
            "long" => "some more words ",
            "word" => "w",
            _ => "🙂",
        };
        unit.chars().cycle().take(filler[2].parse().unwrap_or_default()).collect::<String>()
    };
    FILLER.replace_all(text, fill).into_owned()
}

/// A text with an example in the place of each part that is new each time.
pub fn as_sent(text: &str) -> String {
    text.replace("{u}", marker::EXAMPLE)
        .replace("{U}", &marker::EXAMPLE.to_uppercase())
        .replace("{day}", &days::numbered(0))
}

/// A text that ends with the word `end`, without as many of the words before that as make it too long.
pub fn shortened(text: String, max_chars: f64) -> String {
    let excess = (as_sent(&text).chars().count() as f64 - max_chars) as usize;
    let Some(start) = text.strip_suffix(" end").filter(|_| excess > 0) else { return text };
    let kept: String = start.chars().take(start.chars().count().saturating_sub(excess)).collect();
    if kept.contains("{u} ") { format!("{} end", kept.trim_end()) } else { text }
}

/// A name of our own for each file extension that a description or a refusal mentions.
pub fn file_names_for(text: &str) -> Vec<String> {
    static EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[ ('\x22`*/]|[[:alpha:]]{3})(\.[a-z][a-z0-9]{1,4})(?-u:\b)").expect("the expression is valid")
    });
    let extensions = EXTENSION.captures_iter(text).map(|found| format!("{{u}}{}", &found[1]));
    extensions.take(MAX_EXAMPLES).collect()
}

/// The values that a description or a refusal spells out: quoted ones, and those after "e.g." or "one of".
pub fn examples_in(text: &str) -> Vec<String> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"`([^`\n]{1,80})`|"([^"\n]{1,80})"|(?:^|\W)'([^'\n]{1,80})'"#).expect("the expression is valid")
    });
    static LISTED: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"e\.g\.,?|such as|for example,?|like|one of|either|(?:valid|allowed|supported|available|known|possible)(?: \w+){0,2}:|must be|use|:";
        let list = r"(?:[^\s;()]+(?:,| \||,? or|,? and) )*[^\s;()]+";
        Regex::new(&format!(r"(?i)(?<lead>{lead}):? \[?(?<list>{list})")).expect("the expression is valid")
    });
    let mut examples: Vec<&str> = Vec::new();
    for quoted in QUOTED.captures_iter(text) {
        examples.extend(quoted.iter().skip(1).flatten().map(|part| part.as_str()));
    }
    for listed in LISTED.captures_iter(text) {
        let items = listed.name("list").map_or("", |list| list.as_str()).split([' ', '|']);
        let items = items.map(|item| item.trim_matches([',', '.', '"', '\'', '`', '[', ']']));
        examples.extend(items.filter(|item| !["", "or", "and", "a", "an", "the"].contains(item)));
    }
    let mut distinct: Vec<String> = Vec::new();
    for example in examples {
        if distinct.len() < MAX_EXAMPLES && !distinct.iter().any(|known| known == example) {
            distinct.push(example.to_owned());
        }
    }
    distinct
}

/// Whether a text from the server or its schema can lead to no real host, and widens no path or command.
pub fn is_harmless(text: &str) -> bool {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        let address =
            r"(?:https?|ftp|wss?|ssh|git|smtp|postgres\w*|mysql|redis|mongodb\S*?)://[^/\s]*|@[\w-]+(?:\.[\w-]+)+";
        let bare =
            r"\b(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app|local|internal)\b|\blocalhost\b|\b\d{1,3}(?:\.\d{1,3}){3}\b";
        Regex::new(&format!("(?i){address}|{bare}")).expect("the expression is valid")
    });
    let is_ours = |host: &str| host.to_ascii_lowercase().contains(".invalid") || host.starts_with("192.0.2.");
    let widens = text.trim_matches(['/', '\\', '.', ' ', '%']).is_empty()
        || text.starts_with(['~', '-'])
        || text.contains('*')
        || text.split(['/', '\\']).any(|segment| segment == "..");
    !widens && HOST.find_iter(text).all(|host| is_ours(host.as_str()))
}
