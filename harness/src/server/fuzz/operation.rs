//! The things that can be called: tools, prompts, resource templates and resources, and what their names tell of them.

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::SimpleContext;
use mcp_proctor_reports::About;
use mcp_proctor_scenarios::json_schema::{Schema, Verdict};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, json};
use serde_json::{Map, Value, json};

use super::verbs::{self, Verb};
use crate::tools::words;

/// What an operation seems to do, which decides how careful its arguments are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Effect {
    #[default]
    Reads,
    Writes,
    /// It gets no text that might match everything.
    MayDestroy,
}

pub struct Operation {
    pub listing: Listing,
    /// Its name or URI.
    pub name: String,
    /// Its entry in the list.
    pub definition: Value,
    /// For a prompt or a template, this is made from its arguments.
    pub schema: Value,
    validator: Option<Schema>,
    pub name_words: Vec<String>,
    verb: Option<Verb>,
    /// The words of its name that are no verbs: what it works on.
    pub nouns: Vec<String>,
    /// The words of its name, its descriptions and its parameters.
    all_words: Vec<String>,
    /// The words of its parameters' names.
    pub parameter_words: Vec<String>,
}

impl Operation {
    pub fn new(listing: Listing, definition: Value, revision: Revision) -> Operation {
        let name = json::text(&definition[listing.key()]);
        let schema = match listing {
            Listing::Tools => definition["inputSchema"].clone(),
            Listing::Prompts => schema_of(json::items(&definition["arguments"])),
            Listing::Resources => schema_of(&[]),
            Listing::Templates => schema_of(&variables_of(&name)),
        };
        let name_words = words::stems(&name);
        let (verb, nouns) = verbs::read(&name_words);
        let parameters = schema["properties"].as_object().into_iter().flatten();
        Operation {
            listing,
            validator: Schema::of_peer(&schema, revision).ok(),
            verb,
            nouns,
            all_words: words::stems(&format!("{name} {} {schema}", definition["description"])),
            parameter_words: parameters.flat_map(|(name, _)| words::stems(name)).collect(),
            name_words,
            name,
            definition,
            schema,
        }
    }

    fn hint(&self, name: &str) -> Option<bool> {
        self.definition["annotations"][name].as_bool()
    }

    pub fn is_marked_read_only(&self) -> bool {
        self.hint("readOnlyHint") == Some(true)
    }

    pub fn is_marked_idempotent(&self) -> bool {
        self.hint("idempotentHint") == Some(true) && !self.is_marked_read_only()
    }

    pub fn is_marked_open_world(&self) -> bool {
        self.hint("openWorldHint") == Some(true)
    }

    /// Whether it seems only to read. This orders the calls, and permits none.
    pub fn reads(&self) -> bool {
        self.listing != Listing::Tools || self.hint("readOnlyHint").unwrap_or(self.verb == Some(Verb::Reads))
    }

    /// Whether it seems to make a new thing with each call.
    pub fn creates(&self) -> bool {
        self.verb == Some(Verb::Creates) && !self.reads()
    }

    pub fn deletes(&self) -> bool {
        self.verb == Some(Verb::Deletes) && !self.reads()
    }

    /// Whether it may be meant to wait, for as long as something else takes.
    pub fn may_wait(&self) -> bool {
        self.is_named("wait poll watch listen await sleep") || words::any_in(&self.parameter_words, "timeout")
    }

    pub fn effect(&self) -> Effect {
        if self.deletes() || (self.hint("destructiveHint") == Some(true) && !self.is_marked_read_only()) {
            Effect::MayDestroy
        } else if self.reads() {
            Effect::Reads
        } else {
            Effect::Writes
        }
    }

    /// Whether its name has one of these words.
    pub fn is_named(&self, any_of: &str) -> bool {
        words::any_in(&self.name_words, any_of)
    }

    /// Whether its definition has a word that starts with one of these.
    pub fn mentions(&self, any_of: &str) -> bool {
        words::any_starts_with(&self.all_words, any_of)
    }

    /// The same, but only where the definition may speak of this parameter, and not of another.
    pub fn says_of(&self, parameter: &str, any_of: &str) -> bool {
        let Some(own) = self.schema["properties"].get(parameter) else { return self.mentions(any_of) };
        let name = words::stems(parameter);
        let mut sentences = self.description().split(['.', ';', '\n']).map(words::stems);
        let is_about_it = |sentence: &Vec<String>| {
            name.iter().any(|word| sentence.contains(word))
                || !sentence.iter().any(|word| self.parameter_words.contains(word))
        };
        words::any_starts_with(&words::stems(&format!("{} {own}", self.name)), any_of)
            || sentences.any(|sentence| words::any_starts_with(&sentence, any_of) && is_about_it(&sentence))
    }

    /// Its description, and those of its parameters.
    pub fn prose(&self) -> String {
        let parameters = self.schema["properties"].as_object().into_iter().flatten();
        let descriptions = parameters.filter_map(|(_, parameter)| parameter["description"].as_str());
        descriptions.chain([self.description()]).collect::<Vec<_>>().join("\n")
    }

    pub fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default()
    }

    pub fn shares_noun_with(&self, other: &Operation) -> bool {
        self.nouns.iter().any(|noun| other.nouns.contains(noun))
    }

    /// Whether the schema allows these arguments, as far as we can tell.
    pub fn accepts(&self, arguments: &Value) -> bool {
        self.validator.as_ref().is_none_or(|schema| !matches!(schema.judge(arguments), Verdict::Broken(_)))
    }

    pub fn method(&self) -> &'static str {
        match self.listing {
            Listing::Tools => "tools/call",
            Listing::Prompts => "prompts/get",
            Listing::Resources | Listing::Templates => "resources/read",
        }
    }

    /// `null` stands for no `arguments` member at all.
    pub fn params(&self, arguments: &Value) -> Map<String, Value> {
        let mut params = Map::new();
        if self.method() == "resources/read" {
            params.insert("uri".to_owned(), self.uri(arguments).into());
            return params;
        }
        params.insert("name".to_owned(), self.name.as_str().into());
        if !arguments.is_null() {
            params.insert("arguments".to_owned(), arguments.clone());
        }
        params
    }

    fn uri(&self, arguments: &Value) -> String {
        let mut values = SimpleContext::new();
        for (name, value) in arguments.as_object().into_iter().flatten() {
            values.insert(name, json::text(value));
        }
        let template = UriTemplateStr::new(&self.name).ok().filter(|_| self.listing == Listing::Templates);
        let expanded = template.and_then(|template| template.expand::<UriSpec, _>(&values).ok());
        expanded.map_or_else(|| self.name.clone(), |uri| uri.to_string())
    }

    pub fn about(&self) -> About {
        let name = Some(self.name.clone());
        match self.listing {
            Listing::Tools => About { tool: name, ..About::default() },
            Listing::Prompts => About { prompt: name, ..About::default() },
            Listing::Resources | Listing::Templates => About { resource: name, ..About::default() },
        }
    }
}

/// A schema for arguments that are listed as a prompt lists them.
fn schema_of(arguments: &[Value]) -> Value {
    let mut schema = json!({ "type": "object", "properties": {}, "required": [] });
    let mut required = Vec::new();
    for argument in arguments {
        let name = json::text(&argument["name"]);
        let mut property =
            json!({ "type": "string", "description": argument["description"].as_str().unwrap_or_default() });
        for keyword in ["format", "minLength"].into_iter().filter(|keyword| argument.get(keyword).is_some()) {
            property[keyword] = argument[keyword].clone();
        }
        schema["properties"][&name] = property;
        if argument["required"] == true {
            required.push(name);
        }
    }
    schema["required"] = required.into();
    schema
}

fn variables_of(template: &str) -> Vec<Value> {
    // In a web address, any variable might be the host, and in a `file:` URI each is a path.
    let may_be_web = template.starts_with("http") || template.starts_with('{');
    let Ok(parsed) = UriTemplateStr::new(template) else { return Vec::new() };
    let variable = |name: &str| {
        let mut variable = json!({ "name": name, "required": true, "minLength": 1 });
        if may_be_web {
            variable["format"] = "hostname".into();
        } else if template.starts_with("file:") {
            variable["description"] = "path".into();
        }
        variable
    };
    parsed.variables().map(|name| variable(name.as_str())).collect()
}
