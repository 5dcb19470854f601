//! Makes one harmless value from a JSON Schema. The work is bounded, so a recursive or huge schema is no danger.

use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::json_schema::resolve;
use serde_json::{Map, Value, json};

use super::constraints::Constraints;
use super::{Fill, pattern, text};

/// From this depth on, only what is required is filled in, so that a recursive schema comes to an end.
const MAX_OPTIONAL_DEPTH: usize = 3;
const MAX_DEPTH: usize = 16;
/// How many subschemas are visited for one value.
const MAX_STEPS: usize = 2000;
const MAX_ITEMS: usize = 100;
/// A larger default or example might make a tool work hard.
const MAX_EXAMPLE_NUMBER: f64 = 100.0;
/// The numbers that [`Style::Choice`] goes through.
const NUMBER_CHOICES: [f64; 5] = [1.0, 2.0, 0.5, 3.0, -1.0];
/// Up to here, an `f64` holds every integer exactly.
const MAX_EXACT_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Which of the many values that fit a schema is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Our own name for text, 1 for a number, `false`, and the first of any alternatives.
    Plain,
    /// The schema's own examples and defaults, where they look harmless.
    Examples,
    /// Text with characters outside ASCII.
    NotAscii,
    /// Empty text, empty lists and zero.
    Empty,
    /// Wherever there is a choice, the alternative at this position. That includes booleans and numbers.
    Choice(usize),
    /// Like `Plain`, but with the value at this position of each `enum`.
    EnumChoice(usize),
}

pub fn sample(schema: &Value, fill: Fill, style: Style) -> Value {
    Sampler { root: schema, fill, style, steps_left: MAX_STEPS }.value(&[schema], "", 0)
}

struct Sampler<'a> {
    /// The whole schema, in which references are resolved.
    root: &'a Value,
    fill: Fill,
    style: Style,
    steps_left: usize,
}

impl<'a> Sampler<'a> {
    /// Makes a value that fits all of `schemas`. `name` is that of the property that it is for.
    fn value(&mut self, schemas: &[&'a Value], name: &str, depth: usize) -> Value {
        let constraints = self.expand(schemas);
        if let Some(listed) = self.listed_value(&constraints, name) {
            return listed.clone();
        }
        if depth > MAX_DEPTH || self.steps_left == 0 {
            return Value::Null;
        }
        let default_type = if depth == 0 { "object" } else { "string" };
        match self.named_type(&constraints).or(constraints.implied_type()).unwrap_or(default_type) {
            "object" => self.object(&constraints, depth).into(),
            "array" => self.array(&constraints, name, depth).into(),
            kind @ ("integer" | "number") => self.number(&constraints, name, kind == "integer"),
            "boolean" => self.is_odd_choice().into(),
            "null" => Value::Null,
            _ => self.text(&constraints, name).into(),
        }
    }

    /// Which alternative to take, where a schema has several.
    fn choice(&self) -> usize {
        if let Style::Choice(position) = self.style { position } else { 0 }
    }

    /// Decides between two possibilities, so that the choices take turns.
    fn is_odd_choice(&self) -> bool {
        self.choice() % 2 == 1
    }

    /// Adds to `schemas` those that they bring in with `$ref`, `allOf`, `anyOf`, `oneOf` and `if`.
    fn expand(&mut self, schemas: &[&'a Value]) -> Constraints<'a> {
        let mut found = schemas.to_vec();
        let mut visited = 0;
        while visited < found.len() && self.steps_left > 0 {
            let schema = found[visited];
            visited += 1;
            self.steps_left -= 1;

            found.extend(schema["$ref"].as_str().and_then(|reference| resolve(self.root, reference)));
            found.extend(items(&schema["allOf"]).iter().take(MAX_ITEMS));
            found.extend(pick(&schema["anyOf"], self.choice()));
            found.extend(pick(&schema["oneOf"], self.choice()));
            // Every other choice meets the condition, and the rest try to do without it.
            if self.is_odd_choice() {
                found.extend(schema.get("if"));
                found.extend(schema.get("then"));
            }
        }
        found.truncate(visited);
        Constraints(found)
    }

    /// A value that the schema itself spells out: its `const`, an example, or one from its `enum`.
    fn listed_value(&self, constraints: &Constraints<'a>, name: &str) -> Option<&'a Value> {
        if let Some(constant) = constraints.all("const").next() {
            return Some(constant);
        }
        if self.style == Style::Examples {
            let mut examples = constraints.all_items("examples").chain(constraints.all("default"));
            if let Some(example) = examples.find(|example| is_harmless_example(example, constraints, name)) {
                return Some(example);
            }
        }
        let position = if let Style::EnumChoice(position) = self.style { position } else { self.choice() };
        pick(constraints.first("enum"), position)
    }

    /// The `type`, or one of them if it is a list.
    fn named_type(&self, constraints: &Constraints<'a>) -> Option<&'a str> {
        let single = constraints.all("type").find_map(Value::as_str);
        single.or_else(|| pick(constraints.first("type"), self.choice())?.as_str())
    }

    fn object(&mut self, constraints: &Constraints<'a>, depth: usize) -> Map<String, Value> {
        let mut names: Vec<&str> = constraints.all_items("required").filter_map(Value::as_str).collect();

        let fills_optional = self.fill == Fill::Everything && depth < MAX_OPTIONAL_DEPTH;
        let optional = constraints.properties().filter(|(name, schema)| {
            let is_forbidden = **schema == false;
            // A time to wait is always given, because its default may be long.
            let is_wanted = fills_optional || (depth == 0 && text::is_wait_time(name));
            is_wanted && !is_forbidden
        });
        names.extend(optional.map(|(name, _)| name).take(MAX_ITEMS));

        let still_needed = constraints.nearest_size(0, "minProperties", "maxProperties").saturating_sub(names.len());
        let spare_names = constraints.properties().map(|(name, _)| name).chain([text::PLACEHOLDER]);
        names.extend(spare_names.take(still_needed));

        let mut members = Map::new();
        for name in names.into_iter().take(MAX_STEPS) {
            members.entry(name).or_insert_with(|| self.value(&constraints.of_member(name), name, depth + 1));
        }
        members
    }

    fn array(&mut self, constraints: &Constraints<'a>, name: &str, depth: usize) -> Vec<Value> {
        // Older dialects give the schemas of the first items as a list in `items`.
        let leading: Vec<_> = constraints.all_items("prefixItems").chain(constraints.all_items("items")).collect();
        let other: Vec<_> = constraints.all("items").chain(constraints.all("contains")).chain([&Value::Null]).collect();

        let wants_item = self.style != Style::Empty && depth < MAX_OPTIONAL_DEPTH;
        let wanted = leading.len().max(usize::from(wants_item));
        let length = constraints.nearest_size(wanted, "minItems", "maxItems").min(MAX_ITEMS);

        let own_style = self.style;
        let first_choice = self.choice();
        let mut array = Vec::new();
        for position in 0..length {
            // Later items differ from the first, in case they have to be unique.
            if position > 0 {
                self.style = Style::Choice(first_choice + position);
            }
            let schemas = leading.get(position).map_or(&other[..], std::slice::from_ref);
            array.push(self.value(schemas, name, depth + 1));
        }
        self.style = own_style;
        array
    }

    fn number(&self, constraints: &Constraints<'a>, name: &str, is_integer: bool) -> Value {
        let wanted = if text::is_wait_time(name) {
            if is_integer { 0.0 } else { 0.01 }
        } else if self.style == Style::Empty {
            0.0
        } else {
            NUMBER_CHOICES[self.choice() % NUMBER_CHOICES.len()]
        };
        number_value(constraints.nearest_number(wanted, is_integer))
    }

    fn text(&self, constraints: &Constraints<'a>, name: &str) -> String {
        let format = constraints.first("format").as_str().or(constraints.first("contentEncoding").as_str());
        let preferred = match format.and_then(text::for_format).or(text::for_name(name)) {
            Some(fitting) => fitting.to_owned(),
            None => self.free_text(),
        };
        let nearest_length = |wanted| constraints.nearest_size(wanted, "minLength", "maxLength").min(text::MAX_LENGTH);
        let length = nearest_length(preferred.chars().count());
        let sized: String = preferred.chars().chain(std::iter::repeat('a')).take(length).collect();

        // Our own address is kept even if it breaks the pattern, as one made from the pattern might be real.
        let is_address = sized.contains(".invalid");
        if !is_address
            && let Some(pattern) = constraints.first("pattern").as_str()
            && regex::Regex::new(pattern).is_ok_and(|regex| !regex.is_match(&sized))
            && let Some(matching) = pattern::matching_text(pattern, nearest_length(1))
        {
            return matching;
        }
        sized
    }

    /// Text for a property whose schema and name say nothing about its form.
    fn free_text(&self) -> String {
        match self.style {
            Style::NotAscii => text::NOT_ASCII.to_owned(),
            Style::Empty => String::new(),
            Style::Choice(position) if position > 0 => format!("{position}-{}", text::PLACEHOLDER),
            _ => text::PLACEHOLDER.to_owned(),
        }
    }
}

/// A whole number is written as `1` and not as `1.0`, which some servers do not take for an integer.
pub fn number_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() <= MAX_EXACT_INTEGER { json!(number as i64) } else { json!(number) }
}

/// The alternative at `position` in a list, counting round and round. Null comes last, since it tests the least.
fn pick(alternatives: &Value, position: usize) -> Option<&Value> {
    let mut alternatives: Vec<&Value> = items(alternatives).iter().collect();
    alternatives.sort_by_key(|one| one.is_null() || *one == "null" || one["type"] == "null");
    alternatives.get(position.checked_rem(alternatives.len())?).copied()
}

/// Whether a schema's own example is safe to send: it is no large number, no wait, and no address that may be real.
fn is_harmless_example(example: &Value, constraints: &Constraints<'_>, name: &str) -> bool {
    match example {
        Value::Bool(_) => true,
        Value::Number(number) => {
            number.as_f64().is_some_and(|number| number.abs() <= MAX_EXAMPLE_NUMBER) && !text::is_wait_time(name)
        }
        Value::String(example) => {
            // If our own text for this property has a dot or a colon, the property may well hold an address.
            let own_text = constraints.first("format").as_str().and_then(text::for_format).or(text::for_name(name));
            let may_be_address = example.contains("://") || own_text.is_some_and(|own| own.contains(['.', ':']));
            !may_be_address
        }
        _ => false,
    }
}
