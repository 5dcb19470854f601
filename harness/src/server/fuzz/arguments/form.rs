//! A schema as a tree of nodes, each with the options that can be chosen there.

use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::json_schema::resolve;
use regex::Regex;
use serde_json::{Value, json};

use super::{numbers, texts};
use crate::server::fuzz::marker;
use crate::server::fuzz::operation::Effect;
use crate::tools::constraints::Constraints;
use crate::tools::{self, Fill, words};

/// These bound the tree of a recursive or huge schema. Past them, a value is a plain sample.
const MAX_DEPTH: usize = 7;
const MAX_NODES: usize = 400;
const MAX_SUBSCHEMAS: usize = 50;
const MAX_LISTED_VALUES: usize = 60;
const USUAL_LENGTHS: [usize; 2] = [1, 2];
const EDGE_LENGTHS: [usize; 4] = [0, 3, 12, 130];
/// The longest text that is made to reach a `maxLength`.
const MAX_TEXT_CHARS: usize = 70_000;

/// Forms of a new name, for a pattern that a plain marker does not fit.
const NAME_SHAPES: [&str; 10] =
    ["{U}", "{U}-1", "{u}-1", "{u}_1", "{U}1", "{u}.{u}", "{u}/{u}", "#{u}", "@{u}", "/{u}"];

/// The options of a member that is not required.
pub const ABSENT: usize = 0;
pub const PRESENT: usize = 1;
pub const NULL: usize = 2;

/// The first node is the root.
pub struct Form {
    pub effect: Effect,
    pub nodes: Vec<Node>,
}

/// One option of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variation {
    pub node: usize,
    pub option: usize,
}

pub struct Node {
    /// The node above, and its option that leads here.
    pub parent: Option<(usize, usize)>,
    pub kind: NodeKind,
    /// The options up to here are expected to work, and the rest are edges.
    pub usual: usize,
    pub options: usize,
}

pub enum NodeKind {
    Object(Vec<(String, usize)>),
    Optional(usize),
    /// Its options are the lengths. With one more, it has the same item twice.
    Array {
        item: usize,
        lengths: Vec<usize>,
    },
    Alternatives(Vec<usize>),
    Leaf(Leaf),
}

#[derive(Default)]
pub struct Leaf {
    /// Its options. `{u}` in a text stands for a new marker.
    pub values: Vec<Value>,
    /// What else it takes, besides those.
    pub takes: Takes,
    /// The words of its name, after those of the member that it is in.
    pub name: Vec<String>,
    /// Its name as it is written, after that of the member that it is in.
    pub label: String,
    pub description: Vec<String>,
    pub pattern: Option<Regex>,
    pub closed_kind: Option<&'static str>,
    /// That of its operation.
    pub effect: Effect,
    /// The bounds of a number, or of the length of a text.
    pub bounds: (f64, f64),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Takes {
    #[default]
    NothingElse,
    Text,
    Integer,
    Number,
}

impl Form {
    pub fn new(schema: &Value, effect: Effect) -> Form {
        let mut reader = Reader { root: schema, effect, nodes: Vec::new() };
        reader.read(vec![schema], &Place::default(), Vec::new());
        Form { effect, nodes: reader.nodes }
    }

    /// The variation, and the options of the nodes above that lead to it.
    pub fn path_to(&self, variation: Variation) -> impl Iterator<Item = (usize, usize)> {
        std::iter::successors(Some((variation.node, variation.option)), |(node, _)| self.nodes[*node].parent)
    }

    /// Whether one call can have this variation beside the others.
    pub fn are_apart(&self, variation: Variation, others: &[Variation]) -> bool {
        let mut taken = others.iter().flat_map(|other| self.path_to(*other));
        taken.all(|(node, option)| self.path_to(variation).all(|own| own.0 != node || own.1 == option))
    }
}

impl Leaf {
    /// Whether only a random text is both new and fit for its pattern.
    pub fn may_be_drawn(&self) -> bool {
        self.pattern.is_some()
            && self.closed_kind.is_none()
            && (0..self.values.len()).all(|it| !self.is_new_each_time(it))
    }

    pub fn is_new_each_time(&self, option: usize) -> bool {
        self.values[option].as_str().is_some_and(|text| ["{u}", "{U}", "{day}"].iter().any(|part| text.contains(part)))
    }

    /// Whether a value from elsewhere fits its type, bounds and pattern.
    pub fn admits(&self, value: &Value) -> bool {
        let is_within = |size: f64| (self.bounds.0..=self.bounds.1).contains(&size);
        match (self.takes, value) {
            (Takes::Text, Value::String(text)) => {
                is_within(text.chars().count() as f64) && self.pattern.as_ref().is_none_or(|it| it.is_match(text))
            }
            (Takes::Integer, Value::Number(number)) if number.is_f64() => false,
            (Takes::Integer | Takes::Number, Value::Number(number)) => number.as_f64().is_some_and(is_within),
            _ => false,
        }
    }
}

#[derive(Clone, Default)]
struct Place<'a> {
    parent: Option<(usize, usize)>,
    name: &'a str,
    outer_name: &'a str,
    depth: usize,
}

struct Reader<'a> {
    root: &'a Value,
    effect: Effect,
    nodes: Vec<Node>,
}

impl<'a> Reader<'a> {
    /// Adds the node for a value that must fit all of `schemas`. `decided` holds the lists of alternatives, and of types,
    /// from which one was chosen above, each with the choice.
    fn read(&mut self, schemas: Vec<&'a Value>, place: &Place<'a>, decided: Vec<(&'a Value, &'a Value)>) -> usize {
        let constraints = self.expand(schemas);
        let id = self.reserve(place.parent);
        let inside = |option: usize| Place { parent: Some((id, option)), depth: place.depth + 1, ..place.clone() };
        let is_open =
            |list: &&Value| !items(list).is_empty() && !decided.iter().any(|(it, _)| std::ptr::eq(*it, *list));
        let alternatives = ["anyOf", "oneOf", "type"].into_iter().flat_map(|it| constraints.all(it)).find(is_open);

        if let Some(listed) = listed_values(&constraints) {
            self.set_leaf(id, Leaf { name: words::stems(place.name), ..Leaf::default() }, listed, Vec::new());
        } else if place.depth > MAX_DEPTH || self.nodes.len() > MAX_NODES {
            let whole =
                json!({ "allOf": constraints.0, "$defs": self.root["$defs"], "definitions": self.root["definitions"] });
            self.set_leaf(id, Leaf::default(), vec![tools::instance(&whole, Fill::Required)], Vec::new());
        } else if let Some(list) = alternatives {
            let mut choices: Vec<&Value> = items(list).iter().take(MAX_LISTED_VALUES).collect();
            choices.sort_by_key(|choice| is_null(choice));
            let usual = choices.iter().filter(|choice| !is_null(choice)).count().max(1);
            let mut branches = Vec::new();
            for (option, choice) in choices.into_iter().enumerate() {
                let schemas = [&[choice], &constraints.0[..]].concat();
                let place = Place { depth: place.depth, ..inside(option) };
                branches.push(self.read(schemas, &place, [&decided[..], &[(list, choice)]].concat()));
            }
            self.set(id, usual, branches.len(), NodeKind::Alternatives(branches));
        } else {
            let named =
                constraints.all("type").chain(decided.iter().map(|(_, choice)| *choice)).find_map(Value::as_str);
            match named.or(constraints.implied_type()).unwrap_or(if id == 0 { "object" } else { "any" }) {
                "object" => self.object(id, &constraints, &inside(0)),
                "array" => self.array(id, &constraints, &inside(0)),
                kind => self.scalar(id, kind, &constraints, place),
            }
        }
        id
    }

    /// Adds to `schemas` those that they bring in with `$ref` and `allOf`.
    fn expand(&self, mut schemas: Vec<&'a Value>) -> Constraints<'a> {
        let mut visited = 0;
        while visited < schemas.len().min(MAX_SUBSCHEMAS) {
            let schema = schemas[visited];
            visited += 1;
            let referred = schema["$ref"].as_str().and_then(|reference| resolve(self.root, reference));
            for more in referred.into_iter().chain(items(&schema["allOf"])) {
                if !schemas.iter().any(|known| std::ptr::eq(*known, more)) {
                    schemas.push(more);
                }
            }
        }
        schemas.truncate(visited);
        Constraints(schemas)
    }

    fn reserve(&mut self, parent: Option<(usize, usize)>) -> usize {
        self.nodes.push(Node { parent, kind: NodeKind::Object(Vec::new()), usual: 1, options: 1 });
        self.nodes.len() - 1
    }

    fn set(&mut self, id: usize, usual: usize, options: usize, kind: NodeKind) {
        self.nodes[id] = Node { parent: self.nodes[id].parent, kind, usual, options };
    }

    fn set_leaf(&mut self, id: usize, mut leaf: Leaf, usual: Vec<Value>, edges: Vec<Value>) {
        let mut usual_count = 0;
        for (is_usual, value) in usual.into_iter().map(|it| (true, it)).chain(edges.into_iter().map(|it| (false, it))) {
            if !leaf.values.contains(&value) {
                usual_count += usize::from(is_usual);
                leaf.values.push(value);
            }
        }
        self.set(id, usual_count, leaf.values.len(), NodeKind::Leaf(leaf));
    }

    fn object(&mut self, id: usize, constraints: &Constraints<'a>, inside: &Place<'a>) {
        let required: Vec<&str> = constraints.all_items("required").filter_map(Value::as_str).collect();
        let declared = constraints.properties().filter(|(_, schema)| **schema != false).map(|(name, _)| name);
        let mut names: indexmap::IndexSet<&str> = declared.chain(required.iter().copied()).take(MAX_NODES).collect();
        // A map, or an object of any shape.
        if names.is_empty() && id != 0 && *constraints.first("additionalProperties") != false {
            names.extend(["name", "{u}", "1"]);
        }
        let mut members = Vec::new();
        for name in names {
            let schemas = constraints.of_member(name);
            let place = Place { name, outer_name: inside.name, ..inside.clone() };
            // A time to wait is always given, because its default may be long.
            let member = if required.contains(&name) || tools::text::is_wait_time(name) {
                self.read(schemas, &place, Vec::new())
            } else {
                let optional = self.reserve(place.parent);
                let value = self.read(schemas, &Place { parent: Some((optional, PRESENT)), ..place }, Vec::new());
                let Node { kind, usual, options, .. } = &self.nodes[value];
                let has_own_null = matches!(kind, NodeKind::Alternatives(_)) && options > usual;
                self.set(optional, NULL, NULL + usize::from(!has_own_null), NodeKind::Optional(value));
                optional
            };
            members.push((name.to_owned(), member));
        }
        self.set(id, 1, 1, NodeKind::Object(members));
    }

    fn array(&mut self, id: usize, constraints: &Constraints<'a>, inside: &Place<'a>) {
        let allowed = |wanted: usize| constraints.nearest_size(wanted, "minItems", "maxItems").min(EDGE_LENGTHS[3]);
        let mut lengths: indexmap::IndexSet<usize> = USUAL_LENGTHS.into_iter().map(allowed).collect();
        let usual = lengths.len();
        lengths.extend(EDGE_LENGTHS.into_iter().map(allowed));
        let leading = constraints.all_items("prefixItems").chain(constraints.all_items("items")).take(1);
        let item = self.read(constraints.all("items").chain(leading).collect(), inside, Vec::new());
        let may_repeat = *constraints.first("uniqueItems") != true && allowed(2) == 2;
        let options = lengths.len() + usize::from(may_repeat);
        self.set(id, usual, options, NodeKind::Array { item, lengths: lengths.into_iter().collect() });
    }

    fn scalar(&mut self, id: usize, kind: &str, constraints: &Constraints<'a>, place: &Place<'a>) {
        let description = constraints.first("description").as_str().unwrap_or_default();
        let label = format!("{} {}", place.outer_name, place.name);
        let mut leaf = Leaf {
            name: words::stems(&label),
            label,
            description: words::stems(description),
            effect: self.effect,
            ..Leaf::default()
        };
        let (usual, edges) = match kind {
            "null" => (vec![Value::Null], Vec::new()),
            "boolean" => (vec![false.into(), true.into()], Vec::new()),
            "integer" | "number" => {
                leaf.takes = if kind == "integer" { Takes::Integer } else { Takes::Number };
                if tools::text::is_wait_time(place.name) {
                    leaf.takes = Takes::NothingElse;
                }
                leaf.bounds = (constraints.nearest_number(-1e16, false), constraints.nearest_number(1e16, false));
                numbers::for_parameter(place.name, constraints, kind == "integer")
            }
            _ => {
                let (mut usual, mut edges) = self.texts(&mut leaf, constraints, place.name, description);
                if kind != "string" && leaf.closed_kind.is_none() {
                    usual.push(json!(2));
                    let others =
                        json!([null, 0, false, [], {}, 1.5, [1, "{u}", null], { "a": { "b": ["{u}"] } }, true]);
                    edges.splice(0..0, items(&others).iter().cloned());
                }
                (usual, edges)
            }
        };
        self.set_leaf(id, leaf, usual, edges);
    }

    fn texts(
        &self,
        leaf: &mut Leaf,
        constraints: &Constraints<'a>,
        name: &str,
        description: &str,
    ) -> (Vec<Value>, Vec<Value>) {
        let format = constraints.first("format").as_str().or(constraints.first("contentEncoding").as_str());
        let mut texts = texts::for_parameter(&words::split(name), format, description, self.effect);
        let (min, max) = (constraints.largest("minLength"), constraints.smallest("maxLength"));
        leaf.takes = Takes::Text;
        leaf.closed_kind = texts.closed_kind;
        leaf.bounds = (min.unwrap_or_default(), max.unwrap_or(f64::MAX));
        leaf.pattern = constraints.first("pattern").as_str().and_then(|pattern| Regex::new(pattern).ok());

        // An example of a path or a command may name a real one.
        if texts.closed_kind.is_none() {
            let given = constraints.all_items("examples").chain(constraints.all("default")).filter_map(Value::as_str);
            let examples = given.map(str::to_owned).chain(texts::examples_in(description));
            texts.usual.splice(0..0, examples.filter(|example| texts::is_harmless(example)));
            let of_length = |chars: f64| {
                let text = format!("{}{}", marker::EXAMPLE, " some more words".repeat(MAX_TEXT_CHARS / 16));
                let cut = text.chars().take(chars as usize).collect::<String>().replace(marker::EXAMPLE, "{u}");
                if cut.ends_with(' ') { format!("{}s", cut.trim_end()) } else { cut }
            };
            texts.usual.extend(min.filter(|min| *min > marker::EXAMPLE.len() as f64).map(of_length));
            // A bound is among the likeliest edges to matter.
            let position = texts.edges.len().min(2);
            texts.edges.splice(position..position, max.map(of_length));
            texts.edges.extend(max.filter(|max| *max <= 1000.0).map(|max| "é".repeat(max as usize)));
        }
        if self.effect == Effect::MayDestroy {
            texts.edges.retain(|edge| !edge.trim().is_empty());
        }
        let fits = |text: &String| leaf.admits(&texts::as_sent(text).into());
        let fitting = |all: Vec<String>| -> Vec<Value> {
            let shortened = all.into_iter().map(|text| texts::shortened(text, leaf.bounds.1));
            shortened.filter(fits).map(Value::from).collect()
        };
        if leaf.pattern.is_some() && leaf.closed_kind.is_none() && !fits(&"{u}".to_owned()) {
            texts.usual.extend(NAME_SHAPES.iter().map(|shape| shape.to_string()).find(fits));
        }
        let mut usual = fitting(texts.usual);
        if usual.is_empty() {
            let sample = tools::instance(
                &json!({ "required": [name], "properties": { name: { "allOf": constraints.0 } } }),
                Fill::Required,
            );
            usual.push(sample[name].clone());
        }
        (usual, fitting(texts.edges))
    }
}

fn is_null(alternative: &Value) -> bool {
    *alternative == "null" || alternative["type"] == "null"
}

fn listed_values(constraints: &Constraints<'_>) -> Option<Vec<Value>> {
    let listed = constraints.all("const").take(1).chain(constraints.all_items("enum"));
    let values: Vec<Value> = listed.take(MAX_LISTED_VALUES).cloned().collect();
    (!values.is_empty()).then_some(values)
}
