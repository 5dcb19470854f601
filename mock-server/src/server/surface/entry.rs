//! One tool, prompt, resource or template.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::language::Template;
use mcp_proctor_scenarios::language::script::Declared;
use mcp_proctor_scenarios::wire::headers::{self, HeaderParam};
use mcp_proctor_scenarios::wire::{Listing, code, task_support};
use serde_json::{Value, json};

use crate::script;
use crate::server::{Call, Outcome, Question, Stop, object};

pub(crate) struct Entry {
    pub listing: Listing,
    /// As the newest revision lists it.
    pub definition: Value,
    /// What `completion/complete` offers for its arguments.
    pub suggestions: &'static [&'static str],
    /// What a modern call is asked before it becomes a task.
    pub first_question: Option<fn() -> Question>,
    pub(super) since: Revision,
    /// Whether it comes and goes as its list changes.
    pub(super) passing: bool,
    behavior: Behavior,
    schema: OnceLock<Result<Schema, String>>,
    header_params: OnceLock<Vec<HeaderParam>>,
}

enum Behavior {
    Plain(fn(&Call) -> Value),
    Waiting(for<'a> fn(&'a Call) -> BoxFuture<'a, Outcome>),
    Scripted(Option<Arc<Template>>),
}

impl Entry {
    fn new(listing: Listing, definition: Value) -> Entry {
        Entry {
            listing,
            definition,
            suggestions: &[],
            first_question: None,
            since: Revision::ALL[0],
            passing: false,
            behavior: Behavior::Scripted(None),
            schema: OnceLock::new(),
            header_params: OnceLock::new(),
        }
    }

    pub fn declared(declared: &Declared) -> Entry {
        let behavior = Behavior::Scripted(declared.reply.clone());
        Entry { behavior, ..Entry::new(declared.listing, declared.definition.clone()) }
    }

    /// A tool that takes no arguments, and makes no promise about what it does.
    pub fn tool(name: &str, description: &str) -> Entry {
        let schema = json!({"type": "object", "properties": {}});
        Entry::new(
            Listing::Tools,
            object([("name", name.into()), ("description", description.into()), ("inputSchema", schema)]),
        )
    }

    /// A prompt whose arguments are all required.
    pub fn prompt(name: &str, description: &str, arguments: &[&str]) -> Entry {
        let arguments: Vec<_> = arguments.iter().map(|name| json!({"name": name, "required": true})).collect();
        Entry::new(Listing::Prompts, json!({"name": name, "description": description, "arguments": arguments}))
    }

    /// A resource, or a template if `uri` has a variable.
    pub fn resource(uri: &str, name: &str, description: &str, mime_type: &str) -> Entry {
        let listing = if uri.contains('{') { Listing::Templates } else { Listing::Resources };
        Entry::new(
            listing,
            json!({listing.key(): uri, "name": name, "description": description, "mimeType": mime_type}),
        )
    }

    pub fn with(mut self, member: &str, value: Value) -> Entry {
        self.definition[member] = value;
        self
    }

    pub fn takes(mut self, properties: Value, required: &[&str]) -> Entry {
        self.definition["inputSchema"]["properties"] = properties;
        if !required.is_empty() {
            self.definition["inputSchema"]["required"] = required.into();
        }
        self
    }

    /// Marks a tool as read-only and closed-world, so that a check calls it unasked.
    pub fn harmless(self) -> Entry {
        self.with("annotations", json!({"readOnlyHint": true, "openWorldHint": false}))
    }

    /// `support` is `optional` or `required`.
    pub fn task(self, support: &str) -> Entry {
        self.with("execution", json!({"taskSupport": support}))
    }

    pub fn asks_first(self, question: fn() -> Question) -> Entry {
        Entry { first_question: Some(question), ..self }
    }

    pub fn since(self, since: Revision) -> Entry {
        Entry { since, ..self }
    }

    pub fn passing(self) -> Entry {
        Entry { passing: true, ..self }
    }

    pub fn suggests(self, suggestions: &'static [&'static str]) -> Entry {
        Entry { suggestions, ..self }
    }

    pub fn gives(self, result: fn(&Call) -> Value) -> Entry {
        Entry { behavior: Behavior::Plain(result), ..self }
    }

    pub fn runs(self, handler: for<'a> fn(&'a Call) -> BoxFuture<'a, Outcome>) -> Entry {
        Entry { behavior: Behavior::Waiting(handler), ..self }
    }

    pub fn key(&self) -> &str {
        self.definition[self.listing.key()].as_str().unwrap_or_default()
    }

    pub fn task_support(&self) -> Option<&str> {
        task_support(&self.definition)
    }

    pub fn header_params(&self) -> &[HeaderParam] {
        self.header_params.get_or_init(|| headers::header_params(&self.definition["inputSchema"]))
    }

    /// Checks a tool's arguments. A schema that cannot be compiled accepts nothing.
    pub fn validate(&self, arguments: &Value) -> Result<(), String> {
        self.schema.get_or_init(|| Schema::compile(&self.definition["inputSchema"])).as_ref()?.validate(arguments)
    }

    /// The values of a template's variables, if `uri` fits it. Only `{+name}` spans a slash.
    pub fn variables_in(&self, uri: &str) -> Option<Value> {
        let mut parts = self.key().split('{');
        let (mut rest, mut variables) = (uri.strip_prefix(parts.next()?)?, json!({}));
        for part in parts {
            let (name, literal) = part.split_once('}')?;
            let (value, after) = if literal.is_empty() { (rest, "") } else { rest.split_once(literal)? };
            if value.is_empty() || value.contains(' ') || (value.contains('/') && !name.starts_with('+')) {
                return None;
            }
            variables[name.trim_start_matches('+')] = value.into();
            rest = after;
        }
        rest.is_empty().then_some(variables)
    }

    pub async fn run(&self, call: &Call) -> Outcome {
        match &self.behavior {
            Behavior::Plain(result) => Ok(result(call)),
            Behavior::Waiting(handler) => handler(call).await,
            Behavior::Scripted(Some(reply)) => self.render(reply, call),
            Behavior::Scripted(None) => {
                let message = format!("the script has no reply to this use of `{}`", self.key());
                Err(Stop::error(code::INTERNAL_ERROR, message + &script::nearest_step(call)))
            }
        }
    }

    fn render(&self, reply: &Template, call: &Call) -> Outcome {
        let mut variables = script::variables_of(call);
        if let Some(values) = call.params()["uri"].as_str().and_then(|uri| self.variables_in(uri)) {
            variables.set("arguments", values);
        }
        let reply = reply.render(&variables).map_err(|mistake| {
            Stop::error(
                code::INTERNAL_ERROR,
                format!("the mock's script failed at {}: {}", reply.place, mistake.message),
            )
        })?;
        let only_text = reply.is_string();
        let mut result = script::expand_reply(reply, &variables);
        if let Some(mime_type) = self.definition.get("mimeType").filter(|_| only_text) {
            result["contents"][0]["mimeType"] = mime_type.clone();
        }
        Ok(result)
    }
}
