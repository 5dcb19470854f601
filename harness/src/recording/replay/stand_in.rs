//! Writes a mock's script that stands in for a real server, from a recording or a snapshot of that server.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;
use mcp_proctor_mock::{Config, Feature, Script};
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::script::{Declared, Mode, Step};
use mcp_proctor_scenarios::language::{Diagnostic, Node, Place, Source, Template, When};
use mcp_proctor_scenarios::wire::{Listing, declares, meta};
use serde_json::{Value, json};

use super::conversation::AnsweredCall;
use super::{Recording, replies};
use crate::own::authoring::literal;
use crate::snapshot::Snapshot;
use crate::tools::{self, Fill};

const PLACEHOLDER: &str = "This is a stand-in's reply. A snapshot holds no real ones.";
/// The mock answers these itself, since it has to keep each client's log level and subscriptions.
const LEFT_TO_THE_MOCK: [&str; 3] = ["logging/setLevel", "resources/subscribe", "resources/unsubscribe"];

#[derive(Default)]
pub struct StandIn {
    server_info: Option<Value>,
    instructions: Option<Value>,
    capabilities: Option<Value>,
    /// The tools, prompts, resources and templates, by their list and their name or URI.
    entries: IndexMap<(Listing, String), Value>,
    /// Whether using an entry gets a made-up reply, where no step answers.
    makes_up_replies: bool,
    steps: Vec<WrittenStep>,
}

/// A step of a script, before it is parsed.
struct WrittenStep {
    /// The line of the recording that the step comes from, counted from 1.
    line: usize,
    step: Value,
}

impl StandIn {
    /// Each request gets the replies that it got in the recording, in turn, and the last one from then on.
    pub fn of_recording(recording: &Recording) -> StandIn {
        let mut stand_in = StandIn::default();
        let mut by_request: IndexMap<String, Vec<AnsweredCall<'_>>> = IndexMap::new();
        for conversation in &recording.conversations {
            if let Some(handshake) = &conversation.handshake {
                stand_in.add_handshake(handshake);
            }
            for answered in conversation.replayable_calls() {
                if let Some(listing) = answered.call.listing() {
                    let page = json::items(&answered.response.0["result"][listing.member()]);
                    stand_in.add_entries(listing, page.iter().cloned());
                } else if !LEFT_TO_THE_MOCK.contains(&answered.call.method.as_str()) {
                    by_request.entry(answered.call.request_key()).or_default().push(answered);
                }
            }
        }
        // A step also matches a request with more parameters, so the longer requests must be tried first.
        by_request.sort_by_cached_key(|request, _| Reverse(request.len()));
        let recorded_lists: HashSet<Listing> = stand_in.entries.keys().map(|(listing, _)| *listing).collect();
        for repeats in by_request.into_values() {
            let call = repeats[0].call;
            let has_succeeded = repeats.iter().any(|repeat| repeat.response.result().is_some());
            if let Some(listing) = listing_used_by(&call.method)
                && !recorded_lists.contains(&listing)
                && has_succeeded
            {
                stand_in.add_entries(listing, [minimal_entry(listing, &call.params[listing.key()])]);
            }
            for step in replies::steps_for(&repeats) {
                stand_in.steps.push(WrittenStep { line: call.line, step });
            }
        }
        stand_in
    }

    /// A snapshot has no replies, so they are made up: text, and structured content that fits a tool's schema.
    pub fn of_snapshot(snapshot: &Snapshot) -> StandIn {
        let mut stand_in = StandIn { makes_up_replies: true, ..StandIn::default() };
        stand_in.add_handshake(&snapshot.handshake());
        for listing in Listing::ALL {
            stand_in.add_entries(listing, snapshot.listed(listing));
        }
        stand_in
    }

    /// Keeps what the result of `initialize` or `server/discover` says of the server.
    fn add_handshake(&mut self, result: &Value) {
        let keep = |field: &mut Option<Value>, value: &Value| {
            if !value.is_null() {
                *field = Some(value.clone());
            }
        };
        keep(&mut self.server_info, result.get("serverInfo").unwrap_or(&result["_meta"][meta::SERVER_INFO]));
        keep(&mut self.instructions, &result["instructions"]);
        keep(&mut self.capabilities, &result["capabilities"]);
    }

    fn add_entries(&mut self, listing: Listing, entries: impl IntoIterator<Item = Value>) {
        for entry in entries {
            if let Some(key) = entry[listing.key()].as_str() {
                self.entries.insert((listing, key.to_owned()), entry);
            }
        }
    }

    /// Adds the stand-in to `config`, whose own entries and steps take precedence.
    ///
    /// `file` is the name under which the steps appear in errors.
    pub fn added_to(mut self, config: Config, file: &str) -> Result<Config, Diagnostic> {
        let overridden: HashSet<(Listing, String)> = config.declared.iter().map(entry_key).collect();
        self.entries.retain(|key, _| !overridden.contains(key));

        // A source of empty lines, so that a step's place is its line in the recording.
        let last_line = self.steps.iter().map(|written| written.line).max().unwrap_or_default();
        let source = Source::new(file, "\n".repeat(last_line));
        let node_at = |line: usize, value: &Value| Node::of_value(&Place::new(&source, line - 1..line - 1), value);

        let mode = Mode { builtin: Some(false), without: Some(self.undeclared_features()), ..Mode::default() };
        let mut script = Script { mode, ..Script::default() };
        let handshake_steps = self.handshake_steps().into_iter().map(|step| WrittenStep { line: 1, step });
        for WrittenStep { line, step } in handshake_steps.chain(self.steps) {
            script.steps.push(Arc::new(Step::parse(&node_at(line, &step), &When::default())?));
        }
        for ((listing, _), definition) in self.entries {
            let mut reply = None;
            if self.makes_up_replies {
                reply = Some(Arc::new(Template::parse(&node_at(1, &literal(&made_up_reply(&definition))))?));
            }
            script.declared.push(Declared { listing, definition, reply });
        }
        Ok(config.with_script(&script))
    }

    /// The features that the real server did not declare. None, if its capabilities are unknown.
    fn undeclared_features(&self) -> Vec<Feature> {
        let Some(capabilities) = &self.capabilities else { return Vec::new() };
        let declaring_paths: [(Feature, &[&str]); 4] = [
            (Feature::Logging, &["logging"]),
            (Feature::Completions, &["completions"]),
            (Feature::Subscribe, &["resources.subscribe"]),
            (Feature::ListChanged, &["tools.listChanged", "prompts.listChanged", "resources.listChanged"]),
        ];
        let mut undeclared = Vec::new();
        for (feature, paths) in declaring_paths {
            if !paths.iter().any(|path| declares(capabilities, path)) {
                undeclared.push(feature);
            }
        }
        undeclared
    }

    /// The steps that make the mock describe itself as the real server did.
    fn handshake_steps(&self) -> Vec<Value> {
        let exactly = |value: &Value| json!({"$exact": literal(value)});
        let mut steps = Vec::new();
        let mut edit = json!({"instructions": self.instructions.as_ref().map_or(json!({"$absent": true}), exactly)});
        // By itself the mock would neither declare nor serve a list that has no entries.
        for listing in Listing::ALL {
            if self.is_declared_and_empty(listing.capability()) {
                edit["capabilities"][listing.capability()] = json!({});
                steps.push(json!({"on": listing.method(), "reply": {listing.member(): []}}));
            }
        }
        steps.push(json!({"on": ["initialize", "server/discover"], "edit_result": edit}));
        if let Some(info) = self.server_info.as_ref().map(exactly) {
            let in_meta = json!({"_meta": {meta::SERVER_INFO: info}});
            steps.push(json!({"on": "initialize", "edit_result": {"serverInfo": info}}));
            steps.push(json!({"on": "request", "when": {"revisions": "modern"}, "edit_result": in_meta}));
        }
        steps
    }

    fn is_declared_and_empty(&self, capability: &str) -> bool {
        let is_declared = self.capabilities.as_ref().is_some_and(|all| declares(all, capability));
        is_declared && !self.entries.keys().any(|(listing, _)| listing.capability() == capability)
    }
}

fn entry_key(declared: &Declared) -> (Listing, String) {
    let key = declared.definition[declared.listing.key()].as_str().unwrap_or_default();
    (declared.listing, key.to_owned())
}

fn made_up_reply(entry: &Value) -> Value {
    let Some(schema) = entry.get("outputSchema") else { return PLACEHOLDER.into() };
    let data = tools::instance(schema, Fill::Required);
    json!({"content": [{"type": "text", "text": data.to_string()}], "structuredContent": data})
}

/// The list whose entries `method` uses.
fn listing_used_by(method: &str) -> Option<Listing> {
    match method {
        "tools/call" => Some(Listing::Tools),
        "prompts/get" => Some(Listing::Prompts),
        "resources/read" => Some(Listing::Resources),
        _ => None,
    }
}

/// An entry for something that was used, where the recording holds no list of its kind.
fn minimal_entry(listing: Listing, key: &Value) -> Value {
    match listing {
        Listing::Tools => json!({"name": key, "inputSchema": {"type": "object"}}),
        _ => json!({"name": key, listing.key(): key}),
    }
}
