//! Compiles the notation of `data/shapes` for one revision.
//!
//! The files are part of the program and a test compiles them all, so a mistake in one is a panic.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Method;
use super::formats::Format;
use super::model::{
    Call, Cases, Field, Formatted, Judged, MAX_REQUIREMENTS, Object, Protocol, Refinement, Requirement, ResultType,
    Shape, ShapeRef,
};
use crate::catalogue::{RequirementId, ids};
use crate::{Revision, Revisions};

macro_rules! chapters {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../data/shapes/", $name, ".yaml")))),*] };
}

static CHAPTERS: LazyLock<Vec<Chapter>> = LazyLock::new(|| {
    let read = |(name, text)| serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{name}.yaml: {error}"));
    chapters!("basic", "content", "server", "client", "tasks").into_iter().map(read).collect()
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Chapter {
    methods: BTreeMap<String, MethodText>,
    result_types: BTreeMap<String, ResultTypeText>,
    errors: Map<String, Value>,
    shapes: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MethodText {
    from: Sender,
    params: Option<Value>,
    result: Option<Value>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Sender {
    Client,
    Server,
    Both,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResultTypeText {
    shape: Value,
    methods: Vec<String>,
    elsewhere: String,
}

/// `name? @revisions =requirement`, of which only the name is needed.
struct Key {
    name: &'static str,
    optional: bool,
    under: Option<RequirementId>,
}

impl Key {
    /// `None` if the key is for other revisions.
    fn read(text: &'static str, revision: Revision) -> Option<Key> {
        let (text, under) = text.split_once(" =").map_or((text, None), |(rest, id)| (rest, Some(named(id))));
        let (name, revisions) = text.split_once(" @").unwrap_or((text, "all"));
        let revisions: Revisions = revisions.parse().unwrap_or_else(|error| panic!("`{text}`: {error}"));
        assert!(!name.contains(' '), "`{text}` is not a key");
        revisions.contains(revision).then(|| Key {
            name: name.trim_end_matches('?'),
            optional: name.ends_with('?'),
            under,
        })
    }
}

fn named(id: &str) -> RequirementId {
    RequirementId::named(id).unwrap_or_else(|| panic!("`{id}` is not in the catalogue"))
}

/// The entries of a mapping that hold in the revision.
fn entries<T: 'static>(
    mapping: impl IntoIterator<Item = (&'static String, &'static T)>,
    revision: Revision,
) -> impl Iterator<Item = (Key, &'static T)> {
    mapping.into_iter().filter_map(move |(key, value)| Some((Key::read(key, revision)?, value)))
}

pub fn compile(revision: Revision) -> Protocol {
    let chapters: &'static [Chapter] = &CHAPTERS;
    let mut texts = HashMap::new();
    for (key, text) in entries(chapters.iter().flat_map(|chapter| &chapter.shapes), revision) {
        assert!(texts.insert(key.name, text).is_none(), "`{}` is defined twice in {revision}", key.name);
    }
    let mut compiler = Compiler { revision, texts, named: HashMap::new(), requirements: Vec::new() };
    Protocol {
        request: compiler.judged("Request", ids::SCHEMA_REQUEST),
        notification: compiler.judged("Notification", ids::SCHEMA_NOTIFICATION),
        result: compiler.judged("Result", ids::SCHEMA_RESULT),
        calls: entries(chapters.iter().flat_map(|chapter| &chapter.methods), revision)
            .map(|(key, text)| compiler.call(key.name, text))
            .collect(),
        result_types: entries(chapters.iter().flat_map(|chapter| &chapter.result_types), revision)
            .map(|(key, text)| ResultType {
                name: key.name,
                shape: compiler.shape(&text.shape),
                methods: &text.methods,
                elsewhere: compiler.requirement(named(&text.elsewhere)),
            })
            .collect(),
        errors: entries(chapters.iter().flat_map(|chapter| &chapter.errors), revision)
            .map(|(key, text)| {
                let under = compiler.requirement(key.under.unwrap_or(ids::SCHEMA_ERROR_DATA));
                (key.name.parse().expect("an error code"), Judged { shape: compiler.shape(text), under })
            })
            .collect(),
        requirements: compiler.requirements,
    }
}

struct Compiler {
    revision: Revision,
    texts: HashMap<&'static str, &'static Value>,
    named: HashMap<&'static str, ShapeRef>,
    requirements: Vec<RequirementId>,
}

impl Compiler {
    fn requirement(&mut self, id: RequirementId) -> Requirement {
        self.requirements.iter().position(|known| *known == id).unwrap_or_else(|| {
            assert!(self.requirements.len() < MAX_REQUIREMENTS, "the shapes name too many requirements");
            self.requirements.push(id);
            self.requirements.len() - 1
        })
    }

    fn judged(&mut self, name: &'static str, id: RequirementId) -> Judged {
        Judged { shape: self.phrase(name), under: self.requirement(id) }
    }

    fn call(&mut self, name: &'static str, text: &'static MethodText) -> Call {
        let method = Method {
            from_client: text.from != Sender::Server,
            from_server: text.from != Sender::Client,
            is_request: text.result.is_some(),
        };
        let params = text.params.as_ref().map_or(&Shape::Any, |params| self.shape(params));
        Call { name, method, params, result: text.result.as_ref().map(|result| self.shape(result)) }
    }

    fn shape(&mut self, text: &'static Value) -> ShapeRef {
        match text {
            Value::Array(words) => keep(Shape::Words(words.iter().map(word).collect())),
            Value::Object(mapping) => self.mapping(mapping),
            phrase => self.phrase(word(phrase)),
        }
    }

    fn phrase(&mut self, text: &'static str) -> ShapeRef {
        if let Some(shape) = self.named.get(text) {
            return shape;
        }
        let shape = match (text, text.split_once(" of ")) {
            ("any", _) => &Shape::Any,
            ("null", _) => &Shape::Null,
            ("boolean", _) => &Shape::Boolean,
            ("integer", _) => &Shape::Integer,
            ("number", _) => &Shape::Number,
            ("string", _) => &Shape::String,
            ("object", _) => keep(Shape::Object(Object::default())),
            _ if text.contains(" or ") => keep(Shape::Either(text.split(" or ").map(|one| self.phrase(one)).collect())),
            (_, Some(("list", item))) => keep(Shape::List(self.phrase(item))),
            (_, Some(("map", value))) => {
                keep(Shape::Object(Object { values: Some(self.phrase(value)), ..Object::default() }))
            }
            _ => self.shape(self.texts.get(text).unwrap_or_else(|| panic!("no shape `{text}` in {}", self.revision))),
        };
        self.named.insert(text, shape);
        shape
    }

    fn mapping(&mut self, mapping: &'static Map<String, Value>) -> ShapeRef {
        let mut object = Object::default();
        let (mut base, mut tag, mut cases, mut having, mut otherwise) = (None, None, Vec::new(), None, None);
        let mut refinements = Vec::new();
        for (key, text) in entries(mapping, self.revision) {
            match key.name {
                "$is" => base = Some(self.shape(text)),
                "$also" => refinements.extend(self.refinements(text)),
                "$by" => tag = Some(word(text)),
                "$cases" => cases = self.cases(text),
                "$having" => having = Some(self.cases(text)),
                "$else" => otherwise = Some(self.shape(text)),
                "$values" => object.values = Some(self.shape(text)),
                "$keys" => match self.refinements(text).as_slice() {
                    [Refinement::Format(format)] => object.keys = Some(*format),
                    _ => panic!("`$keys` takes one format, not {text}"),
                },
                "$with" => word(text).split(" and ").for_each(|name| self.inherit(name, &mut object)),
                name => {
                    assert!(name == "$schema" || !name.starts_with('$'), "unknown operator `{name}`");
                    let (shape, under) = (self.shape(text), key.under.map(|id| self.requirement(id)));
                    object.fields.retain(|field| field.name != name);
                    object.fields.push(Field { name, required: !key.optional, shape, under });
                }
            }
        }
        object.required = object.fields.iter().filter(|field| field.required).count();
        let base = base.unwrap_or_else(|| {
            keep(match (tag, having) {
                (Some(tag), _) => {
                    let words = keep(Shape::Words(cases.iter().map(|(name, _)| *name).collect()));
                    Shape::Tagged { tag, words, cases, untagged: otherwise }
                }
                (None, Some(cases)) => Shape::Having { cases, otherwise },
                (None, None) => Shape::Object(object),
            })
        });
        if refinements.is_empty() { base } else { keep(Shape::Refined { base, refinements }) }
    }

    fn inherit(&mut self, name: &'static str, object: &mut Object) {
        let Shape::Object(parent) = self.phrase(name) else { panic!("`{name}` is not a plain object") };
        object.fields.extend(&parent.fields);
        object.keys = object.keys.or(parent.keys);
    }

    fn cases(&mut self, text: &'static Value) -> Cases {
        entries(mapping(text), self.revision).map(|(key, text)| (key.name, self.shape(text))).collect()
    }

    fn refinements(&mut self, text: &'static Value) -> Vec<Refinement> {
        entries(mapping(text), self.revision)
            .map(|(key, ids)| {
                let ids = word(ids);
                let (wrong, doubtful) = ids.split_once(" or ").unwrap_or((ids, ids));
                match Format::named(key.name) {
                    Some(format) => Refinement::Format(Formatted {
                        format,
                        wrong: self.requirement(named(wrong)),
                        doubtful: self.requirement(named(doubtful)),
                    }),
                    None => Refinement::Shape(self.judged(key.name, named(ids))),
                }
            })
            .collect()
    }
}

fn keep(shape: Shape) -> ShapeRef {
    Box::leak(Box::new(shape))
}

fn word(text: &Value) -> &str {
    text.as_str().unwrap_or_else(|| panic!("expected text, found {text}"))
}

fn mapping(text: &Value) -> &Map<String, Value> {
    text.as_object().unwrap_or_else(|| panic!("expected a mapping, found {text}"))
}
