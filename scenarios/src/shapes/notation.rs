//! Compiles the YAML files of `data/shapes` into the shapes of one revision. Their README explains the notation.
//!
//! The files are part of the program, and a test compiles them all, so a mistake in one is a panic.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Method;
use super::formats::Format;
use super::model::{
    Cases, Field, MAX_REQUIREMENTS, MethodShapes, Object, Protocol, Refinement, RequiredFormat, RequiredShape,
    RequirementIndex, ResultType, Shape, ShapeRef,
};
use crate::catalogue::{RequirementId, ids};
use crate::data;
use crate::revision::{Revision, Revisions};

static FILES: LazyLock<Vec<ShapeFile>> = LazyLock::new(|| {
    let read = |(path, text)| serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{path}: {error}"));
    data::files("shapes").map(read).collect()
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct ShapeFile {
    methods: BTreeMap<String, WrittenMethod>,
    result_types: BTreeMap<String, WrittenResultType>,
    errors: Map<String, Value>,
    shapes: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenMethod {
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
struct WrittenResultType {
    shape: Value,
    methods: Vec<String>,
    elsewhere: String,
}

/// A key of the form `name? @revisions =requirement`. All but the name may be left out.
struct Key {
    name: &'static str,
    is_optional: bool,
    revisions: Revisions,
    requirement: Option<RequirementId>,
}

impl Key {
    fn parse(text: &'static str) -> Key {
        let (rest, requirement) = match text.split_once(" =") {
            Some((rest, id)) => (rest, Some(requirement_id(id))),
            None => (text, None),
        };
        let (name, revisions) = rest.split_once(" @").unwrap_or((rest, "all"));
        assert!(!name.contains(' '), "`{text}` is not a key");
        Key {
            name: name.trim_end_matches('?'),
            is_optional: name.ends_with('?'),
            revisions: revisions.parse().unwrap_or_else(|error| panic!("`{text}`: {error}")),
            requirement,
        }
    }
}

/// Returns the entries of a map whose keys apply in `revision`.
fn entries<T: 'static>(
    map: impl IntoIterator<Item = (&'static String, &'static T)>,
    revision: Revision,
) -> impl Iterator<Item = (Key, &'static T)> {
    let parsed = map.into_iter().map(|(key, value)| (Key::parse(key), value));
    parsed.filter(move |(key, _)| key.revisions.contains(revision))
}

pub fn compile(revision: Revision) -> Protocol {
    let files: &'static [ShapeFile] = &FILES;
    let mut definitions = HashMap::new();
    for (key, written) in entries(files.iter().flat_map(|file| &file.shapes), revision) {
        let earlier = definitions.insert(key.name, written);
        assert!(earlier.is_none(), "`{}` is defined twice in {revision}", key.name);
    }
    let mut compiler = Compiler { revision, definitions, compiled: HashMap::new(), requirements: Vec::new() };
    Protocol {
        request: compiler.required_shape("Request", ids::SCHEMA_REQUEST),
        notification: compiler.required_shape("Notification", ids::SCHEMA_NOTIFICATION),
        result: compiler.required_shape("Result", ids::SCHEMA_RESULT),
        methods: entries(files.iter().flat_map(|file| &file.methods), revision)
            .map(|(key, written)| compiler.method(key.name, written))
            .collect(),
        result_types: entries(files.iter().flat_map(|file| &file.result_types), revision)
            .map(|(key, written)| compiler.result_type(key.name, written))
            .collect(),
        errors: entries(files.iter().flat_map(|file| &file.errors), revision)
            .map(|(key, written)| (key.name.parse().expect("an error code"), compiler.error(&key, written)))
            .collect(),
        requirements: compiler.requirements,
    }
}

struct Compiler {
    revision: Revision,
    /// The named shapes, as they are written.
    definitions: HashMap<&'static str, &'static Value>,
    /// The shapes that are written as text, such as `list of Tool`, so that each is compiled once.
    compiled: HashMap<&'static str, ShapeRef>,
    requirements: Vec<RequirementId>,
}

impl Compiler {
    /// Returns the index of a requirement, and gives it one if it is new.
    fn index_of(&mut self, id: RequirementId) -> RequirementIndex {
        if let Some(index) = self.requirements.iter().position(|known| *known == id) {
            return index;
        }
        assert!(self.requirements.len() < MAX_REQUIREMENTS, "the shapes name too many requirements");
        self.requirements.push(id);
        self.requirements.len() - 1
    }

    fn required_shape(&mut self, name: &'static str, id: RequirementId) -> RequiredShape {
        RequiredShape { shape: self.shape_from_text(name), requirement: self.index_of(id) }
    }

    fn method(&mut self, name: &'static str, written: &'static WrittenMethod) -> MethodShapes {
        let method = Method {
            from_client: written.from != Sender::Server,
            from_server: written.from != Sender::Client,
            is_request: written.result.is_some(),
        };
        let params = written.params.as_ref().map_or(&Shape::Any, |params| self.shape(params));
        let result = written.result.as_ref().map(|result| self.shape(result));
        MethodShapes { name, method, params, result }
    }

    fn result_type(&mut self, name: &'static str, written: &'static WrittenResultType) -> ResultType {
        ResultType {
            name,
            shape: self.shape(&written.shape),
            methods: &written.methods,
            elsewhere: self.index_of(requirement_id(&written.elsewhere)),
        }
    }

    fn error(&mut self, key: &Key, written: &'static Value) -> RequiredShape {
        let requirement = self.index_of(key.requirement.unwrap_or(ids::SCHEMA_ERROR_DATA));
        RequiredShape { shape: self.shape(written), requirement }
    }

    fn shape(&mut self, written: &'static Value) -> ShapeRef {
        match written {
            Value::Array(words) => leak(Shape::Words(words.iter().map(as_text).collect())),
            Value::Object(map) => self.shape_from_map(map),
            text => self.shape_from_text(as_text(text)),
        }
    }

    /// Compiles the name of a type or a shape, or a phrase such as `string or list of string`.
    fn shape_from_text(&mut self, text: &'static str) -> ShapeRef {
        if let Some(shape) = self.compiled.get(text) {
            return shape;
        }
        let shape = match (text, text.split_once(" of ")) {
            ("any", _) => &Shape::Any,
            ("null", _) => &Shape::Null,
            ("boolean", _) => &Shape::Boolean,
            ("integer", _) => &Shape::Integer,
            ("number", _) => &Shape::Number,
            ("string", _) => &Shape::String,
            ("object", _) => leak(Shape::Object(Object::default())),
            _ if text.contains(" or ") => {
                leak(Shape::Either(text.split(" or ").map(|one| self.shape_from_text(one)).collect()))
            }
            (_, Some(("list", item))) => leak(Shape::List(self.shape_from_text(item))),
            (_, Some(("map", value))) => {
                leak(Shape::Object(Object { values: Some(self.shape_from_text(value)), ..Object::default() }))
            }
            _ => match self.definitions.get(text) {
                Some(written) => self.shape(written),
                None => panic!("no shape `{text}` in {}", self.revision),
            },
        };
        self.compiled.insert(text, shape);
        shape
    }

    /// Compiles a map of fields and operators.
    fn shape_from_map(&mut self, map: &'static Map<String, Value>) -> ShapeRef {
        let mut object = Object::default();
        let mut base = None;
        let mut tag = None;
        let mut cases = Vec::new();
        let mut having = None;
        let mut otherwise = None;
        let mut refinements = Vec::new();
        for (key, written) in entries(map, self.revision) {
            match key.name {
                "$is" => base = Some(self.shape(written)),
                "$also" => refinements.extend(self.refinements(written)),
                "$by" => tag = Some(as_text(written)),
                "$cases" => cases = self.cases(written),
                "$having" => having = Some(self.cases(written)),
                "$else" => otherwise = Some(self.shape(written)),
                "$values" => object.values = Some(self.shape(written)),
                "$keys" => match self.refinements(written).as_slice() {
                    [Refinement::Format(format)] => object.keys = Some(*format),
                    _ => panic!("`$keys` takes one format, not {written}"),
                },
                "$with" => {
                    for parent in as_text(written).split(" and ") {
                        self.inherit(parent, &mut object);
                    }
                }
                _ => self.add_field(&key, written, &mut object),
            }
        }
        object.required_count = object.fields.iter().filter(|field| field.required).count();
        let base = if let Some(base) = base {
            base
        } else if let Some(tag) = tag {
            let words = leak(Shape::Words(cases.iter().map(|(name, _)| *name).collect()));
            leak(Shape::Tagged { tag, words, cases, untagged: otherwise })
        } else if let Some(cases) = having {
            leak(Shape::Having { cases, otherwise })
        } else {
            leak(Shape::Object(object))
        };
        if refinements.is_empty() { base } else { leak(Shape::Refined { base, refinements }) }
    }

    /// Adds a field to `object`, in the place of any that it inherited with the same name.
    fn add_field(&mut self, key: &Key, written: &'static Value, object: &mut Object) {
        let name = key.name;
        assert!(name == "$schema" || !name.starts_with('$'), "unknown operator `{name}`");
        let shape = self.shape(written);
        let requirement = key.requirement.map(|id| self.index_of(id));
        object.fields.retain(|field| field.name != name);
        object.fields.push(Field { name, required: !key.is_optional, shape, requirement });
    }

    /// Adds the fields of the shape `name` to `object`.
    fn inherit(&mut self, name: &'static str, object: &mut Object) {
        let Shape::Object(parent) = self.shape_from_text(name) else { panic!("`{name}` is not a plain object") };
        object.fields.extend(&parent.fields);
        object.keys = object.keys.or(parent.keys);
    }

    fn cases(&mut self, written: &'static Value) -> Cases {
        entries(as_map(written), self.revision).map(|(key, case)| (key.name, self.shape(case))).collect()
    }

    /// Compiles a map from formats or shapes to the requirements that they stand for.
    fn refinements(&mut self, written: &'static Value) -> Vec<Refinement> {
        let mut refinements = Vec::new();
        for (key, ids) in entries(as_map(written), self.revision) {
            let ids = as_text(ids);
            let refinement = match Format::named(key.name) {
                Some(format) => {
                    let (wrong, doubtful) = ids.split_once(" or ").unwrap_or((ids, ids));
                    Refinement::Format(RequiredFormat {
                        format,
                        wrong: self.index_of(requirement_id(wrong)),
                        doubtful: self.index_of(requirement_id(doubtful)),
                    })
                }
                None => Refinement::Shape(self.required_shape(key.name, requirement_id(ids))),
            };
            refinements.push(refinement);
        }
        refinements
    }
}

/// Keeps a shape for the life of the process, so that other shapes can share it by a plain reference.
fn leak(shape: Shape) -> ShapeRef {
    Box::leak(Box::new(shape))
}

fn requirement_id(name: &str) -> RequirementId {
    RequirementId::named(name).unwrap_or_else(|| panic!("`{name}` is not in the catalogue"))
}

fn as_text(written: &Value) -> &str {
    written.as_str().unwrap_or_else(|| panic!("expected text, found {written}"))
}

fn as_map(written: &Value) -> &Map<String, Value> {
    written.as_object().unwrap_or_else(|| panic!("expected a map, found {written}"))
}
