//! Makes one value from a schema, within a bound on the work.

use mcp_proctor_scenarios::json_schema::resolve;
use serde_json::{Map, Value, json};

use super::{Fill, text};

/// Deeper than this only what is required is filled in, so that a recursive schema comes to an end.
const FULL_DEPTH: usize = 3;
const MAX_DEPTH: usize = 16;
const MAX_STEPS: usize = 2000;
const MAX_ITEMS: usize = 100;
/// A default or an example beyond this might make a tool work hard.
const SMALL_NUMBER: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// The schema's own defaults and examples.
    Given,
    NotAscii,
    /// Empty text, empty lists and zero.
    Least,
    /// Wherever there is a choice, the alternative at this position.
    Choice(usize),
}

pub fn sample(schema: &Value, fill: Fill, style: Style) -> Value {
    Sampler { root: schema, fill, style, steps_left: MAX_STEPS }.value(&[schema], "", 0)
}

/// The schemas that all apply to one value.
struct Layers<'a>(Vec<&'a Value>);

impl<'a> Layers<'a> {
    fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |layer| layer.get(keyword))
    }

    fn get(&self, keyword: &'static str) -> &'a Value {
        self.all(keyword).next().unwrap_or(&Value::Null)
    }

    fn items(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.all(keyword).filter_map(Value::as_array).flatten()
    }

    fn lower(&self, keyword: &'static str) -> Option<f64> {
        self.all(keyword).filter_map(Value::as_f64).reduce(f64::max)
    }

    fn upper(&self, keyword: &'static str) -> Option<f64> {
        self.all(keyword).filter_map(Value::as_f64).reduce(f64::min)
    }

    fn size(&self, wanted: usize, least: &'static str, most: &'static str) -> usize {
        let size = (wanted as f64).min(self.upper(most).unwrap_or(f64::MAX));
        size.max(self.lower(least).unwrap_or_default()) as usize
    }
}

struct Sampler<'a> {
    root: &'a Value,
    fill: Fill,
    style: Style,
    steps_left: usize,
}

impl<'a> Sampler<'a> {
    fn choice(&self) -> usize {
        if let Style::Choice(position) = self.style { position } else { 0 }
    }

    /// One of several alternatives. Null comes last, since it shows the least.
    fn pick(&self, alternatives: &'a Value) -> Option<&'a Value> {
        let mut all: Vec<_> = alternatives.as_array()?.iter().collect();
        all.sort_by_key(|one| one.is_null() || *one == "null" || one["type"] == "null");
        all.get(self.choice().checked_rem(all.len())?).copied()
    }

    fn layers(&mut self, schemas: &[&'a Value]) -> Layers<'a> {
        let (mut layers, mut next) = (schemas.to_vec(), 0);
        while let Some(&layer) = layers.get(next).filter(|_| self.steps_left > 0) {
            (next, self.steps_left) = (next + 1, self.steps_left - 1);
            layers.extend(layer["$ref"].as_str().and_then(|reference| resolve(self.root, reference)));
            layers.extend(layer["allOf"].as_array().into_iter().flatten().take(MAX_ITEMS));
            layers.extend(["anyOf", "oneOf"].iter().filter_map(|keyword| self.pick(&layer[keyword])));
            // The odd choices meet a condition, and the even ones try to do without.
            layers.extend(["if", "then"].iter().filter_map(|key| layer.get(key)).filter(|_| self.choice() % 2 == 1));
        }
        layers.truncate(next);
        Layers(layers)
    }

    fn value(&mut self, schemas: &[&'a Value], name: &str, depth: usize) -> Value {
        let layers = self.layers(schemas);
        if let Some(fixed) = layers.all("const").next().or_else(|| self.given(&layers, name)) {
            return fixed.clone();
        }
        if let Some(chosen) = self.pick(layers.get("enum")) {
            return chosen.clone();
        }
        let named = layers.all("type").find_map(Value::as_str).or_else(|| self.pick(layers.get("type"))?.as_str());
        let implied = [("properties", "object"), ("required", "object"), ("items", "array"), ("minimum", "number")];
        let implied = implied.into_iter().find(|(keyword, _)| !layers.get(keyword).is_null()).map(|(_, kind)| kind);
        match named.or(implied).unwrap_or(if depth == 0 { "object" } else { "string" }) {
            _ if depth > MAX_DEPTH || self.steps_left == 0 => Value::Null,
            "object" => self.object(&layers, depth).into(),
            "array" => self.array(&layers, name, depth).into(),
            kind @ ("integer" | "number") => self.number(&layers, name, kind == "integer"),
            "boolean" => (self.choice() % 2 == 1).into(),
            "null" => Value::Null,
            _ => self.text(&layers, name).into(),
        }
    }

    fn given(&self, layers: &Layers<'a>, name: &str) -> Option<&'a Value> {
        let is_harmless = |value: &&Value| match value {
            Value::Number(number) => number.as_f64().is_some_and(|n| n.abs() <= SMALL_NUMBER) && !is_wait(name),
            Value::String(given) => {
                let own = layers.get("format").as_str().and_then(text::for_format).or(text::for_name(name));
                !given.contains("://") && own.is_none_or(|own| !own.contains(['.', ':']))
            }
            other => other.is_boolean(),
        };
        let is_wanted = self.style == Style::Given;
        layers.items("examples").chain(layers.all("default")).filter(|_| is_wanted).find(is_harmless)
    }

    fn object(&mut self, layers: &Layers<'a>, depth: usize) -> Map<String, Value> {
        let declared = || layers.all("properties").filter_map(Value::as_object).flatten();
        let is_full = self.fill == Fill::Everything && depth < FULL_DEPTH;
        // Left out, a time to wait would have its default, which may be long.
        let optional =
            declared().filter(|(name, schema)| **schema != false && (is_full || (depth == 0 && is_wait(name))));
        let mut names: Vec<_> = layers.items("required").filter_map(Value::as_str).collect();
        names.extend(optional.map(|(name, _)| name.as_str()).take(MAX_ITEMS));
        let lacking = layers.size(0, "minProperties", "maxProperties").saturating_sub(names.len());
        names.extend(declared().map(|(name, _)| name.as_str()).chain([text::WORD]).take(lacking));
        let mut members = Map::new();
        for name in names.into_iter().take(MAX_STEPS) {
            let mut schemas: Vec<_> = layers.all("properties").filter_map(|properties| properties.get(name)).collect();
            if schemas.is_empty() {
                schemas.push(layers.get("additionalProperties"));
            }
            members.entry(name).or_insert_with(|| self.value(&schemas, name, depth + 1));
        }
        members
    }

    fn array(&mut self, layers: &Layers<'a>, name: &str, depth: usize) -> Vec<Value> {
        let leading: Vec<_> = layers.items("prefixItems").chain(layers.items("items")).collect();
        let wanted = usize::from(self.style != Style::Least && depth < FULL_DEPTH).max(leading.len());
        let rest: Vec<_> = layers.all("items").chain(layers.all("contains")).chain([&Value::Null]).collect();
        let (style, first) = (self.style, self.choice());
        let item = |position: usize| {
            // Later items differ from the first, in case they have to be unique.
            self.style = if position == 0 { style } else { Style::Choice(first + position) };
            self.value(leading.get(position).map_or(&rest[..], std::slice::from_ref), name, depth + 1)
        };
        let items = (0..layers.size(wanted, "minItems", "maxItems").min(MAX_ITEMS)).map(item).collect();
        self.style = style;
        items
    }

    fn number(&self, layers: &Layers<'a>, name: &str, is_whole: bool) -> Value {
        let wanted = match self.style {
            _ if is_wait(name) => {
                if is_whole {
                    0.0
                } else {
                    0.01
                }
            }
            Style::Least => 0.0,
            Style::Choice(position) => [1.0, 2.0, 0.5, 3.0, -1.0][position % 5],
            _ => 1.0,
        };
        let step = layers.lower("multipleOf").filter(|step| *step > 0.0).or(is_whole.then_some(1.0));
        let (above, below) = (layers.lower("exclusiveMinimum"), layers.upper("exclusiveMaximum"));
        let low = layers.lower("minimum").into_iter().chain(above).fold(f64::MIN, f64::max);
        let high = layers.upper("maximum").into_iter().chain(below).fold(f64::MAX, f64::min);
        let near = f64::max(f64::min(wanted, high), low);
        let (near, stride) =
            step.map_or((near, ((high - low) / 2.0).min(0.5)), |step| ((near / step).round() * step, step));
        let fits = |n: &f64| (low..=high).contains(n) && Some(*n) != above && Some(*n) != below;
        let number = [near, near + stride, near - stride].into_iter().find(fits).unwrap_or(near);
        if number.fract() == 0.0 && number.abs() < 9e15 { json!(number as i64) } else { json!(number) }
    }

    fn text(&self, layers: &Layers<'a>, name: &str) -> String {
        let format = layers.get("format").as_str().or(layers.get("contentEncoding").as_str());
        let word = format.and_then(text::for_format).or(text::for_name(name)).map(str::to_owned);
        let word = word.unwrap_or_else(|| match self.style {
            Style::NotAscii => text::NOT_ASCII.to_owned(),
            Style::Least => String::new(),
            Style::Choice(position) if position > 0 => format!("{position}-{}", text::WORD),
            _ => text::WORD.to_owned(),
        });
        let length = layers.size(word.chars().count(), "minLength", "maxLength").min(text::MAX_LENGTH);
        let word: String = word.chars().chain(std::iter::repeat('a')).take(length).collect();
        let misses = |pattern: &&str| regex::Regex::new(pattern).is_ok_and(|regex| !regex.is_match(&word));
        let least = layers.size(1, "minLength", "maxLength").min(text::MAX_LENGTH);
        // An address made from a pattern might be a real one.
        let pattern = layers.get("pattern").as_str().filter(|_| !word.contains(".invalid")).filter(misses);
        pattern.and_then(|pattern| text::matching(pattern, least)).unwrap_or(word)
    }
}

fn is_wait(name: &str) -> bool {
    let words = ["duration", "delay", "sleep", "wait", "seconds", "secs", "ms", "millis", "milliseconds"];
    words.contains(&text::last_word(name).as_str()) && !name.to_ascii_lowercase().contains("timeout")
}
