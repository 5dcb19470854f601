//! One tool, prompt, resource or template.

use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::wire::headers::{self, HeaderParam};
use mcp_proctor_scenarios::wire::{Listing, task_support};
use serde_json::{Value, json};

use crate::server::{MethodCall, MethodResult, Question, object};

pub(crate) struct Entry {
    pub listing: Listing,
    /// The entry as the newest revision lists it.
    pub definition: Value,
    /// What `completion/complete` offers for its arguments.
    pub suggestions: &'static [&'static str],
    /// What a modern call is asked before it becomes a task.
    pub first_question: Option<fn() -> Question>,
    /// The oldest revision that lists the entry.
    pub(super) since: Revision,
    /// Whether each change to its list adds or removes the entry.
    pub(super) is_transient: bool,
    behavior: Behavior,
    schema: OnceLock<Result<Schema, InvalidArguments>>,
    header_params: OnceLock<Vec<HeaderParam>>,
}

/// What an entry does when it is called or read.
enum Behavior {
    Plain(fn(&MethodCall) -> Value),
    Async(for<'a> fn(&'a MethodCall) -> BoxFuture<'a, MethodResult>),
    Custom(Box<CustomBehavior>),
}

type CustomBehavior = dyn Fn(&Entry, &MethodCall) -> MethodResult + Send + Sync;

#[derive(Clone, Debug, thiserror::Error)]
#[error("invalid arguments: {0}")]
pub(in crate::server) struct InvalidArguments(String);

impl Entry {
    fn new(listing: Listing, definition: Value) -> Entry {
        Entry {
            listing,
            definition,
            suggestions: &[],
            first_question: None,
            since: Revision::ALL[0],
            is_transient: false,
            behavior: Behavior::Plain(|_| json!({})),
            schema: OnceLock::new(),
            header_params: OnceLock::new(),
        }
    }

    /// An entry that is not built in. `behavior` answers each use of it.
    pub fn custom(
        listing: Listing,
        definition: Value,
        behavior: impl Fn(&Entry, &MethodCall) -> MethodResult + Send + Sync + 'static,
    ) -> Entry {
        Entry { behavior: Behavior::Custom(Box::new(behavior)), ..Entry::new(listing, definition) }
    }

    /// A tool that takes no arguments, and has no annotations.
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

    /// Sets a member of the definition.
    pub fn with(mut self, member: &str, value: Value) -> Entry {
        self.definition[member] = value;
        self
    }

    pub fn with_arguments(mut self, properties: Value, required: &[&str]) -> Entry {
        self.definition["inputSchema"]["properties"] = properties;
        if !required.is_empty() {
            self.definition["inputSchema"]["required"] = required.into();
        }
        self
    }

    /// Marks a tool as changing nothing and reaching nothing outside the server, so that `check` calls it by default.
    pub fn read_only(self) -> Entry {
        self.with("annotations", json!({"readOnlyHint": true, "openWorldHint": false}))
    }

    /// `support` is `optional` or `required`.
    pub fn with_task_support(self, support: &str) -> Entry {
        self.with("execution", json!({"taskSupport": support}))
    }

    pub fn asks_first(self, question: fn() -> Question) -> Entry {
        Entry { first_question: Some(question), ..self }
    }

    pub fn since(self, since: Revision) -> Entry {
        Entry { since, ..self }
    }

    pub fn transient(self) -> Entry {
        Entry { is_transient: true, ..self }
    }

    pub fn suggests(self, suggestions: &'static [&'static str]) -> Entry {
        Entry { suggestions, ..self }
    }

    /// Answers each use at once, with what `result` returns.
    pub fn returns(self, result: fn(&MethodCall) -> Value) -> Entry {
        Entry { behavior: Behavior::Plain(result), ..self }
    }

    /// Answers each use with `handler`, which may wait, send messages or fail.
    pub fn runs(self, handler: for<'a> fn(&'a MethodCall) -> BoxFuture<'a, MethodResult>) -> Entry {
        Entry { behavior: Behavior::Async(handler), ..self }
    }

    /// The name, URI or URI template by which clients ask for the entry.
    pub fn key(&self) -> &str {
        self.definition[self.listing.key()].as_str().unwrap_or_default()
    }

    pub fn task_support(&self) -> Option<&str> {
        task_support(&self.definition)
    }

    /// The arguments of a tool that modern HTTP repeats in headers.
    pub fn header_params(&self) -> &[HeaderParam] {
        self.header_params.get_or_init(|| headers::header_params(&self.definition["inputSchema"]))
    }

    /// Checks a tool's arguments. A schema that cannot be compiled accepts nothing.
    pub(in crate::server) fn validate(&self, arguments: &Value) -> Result<(), InvalidArguments> {
        let compile =
            || Schema::compile(&self.definition["inputSchema"]).map_err(|why| InvalidArguments(why.to_string()));
        let schema = self.schema.get_or_init(compile).as_ref().map_err(Clone::clone)?;
        schema.validate(arguments).map_err(|why| InvalidArguments(why.to_string()))
    }

    /// The values of a template's variables, if `uri` fits it. Only `{+name}` spans a slash.
    pub fn variables_in(&self, uri: &str) -> Option<Value> {
        let mut parts = self.key().split('{');
        let mut rest = uri.strip_prefix(parts.next()?)?;
        let mut variables = json!({});
        for part in parts {
            let (name, literal) = part.split_once('}')?;
            let (value, after) = if literal.is_empty() { (rest, "") } else { rest.split_once(literal)? };
            let has_stray_slash = value.contains('/') && !name.starts_with('+');
            if value.is_empty() || value.contains(' ') || has_stray_slash {
                return None;
            }
            variables[name.trim_start_matches('+')] = value.into();
            rest = after;
        }
        rest.is_empty().then_some(variables)
    }

    pub async fn run(&self, call: &MethodCall) -> MethodResult {
        match &self.behavior {
            Behavior::Plain(result) => Ok(result(call)),
            Behavior::Async(handler) => handler(call).await,
            Behavior::Custom(behavior) => behavior(self, call),
        }
    }
}
