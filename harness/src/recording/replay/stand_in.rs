//! A mock's script that stands in for a real server, from a recording or a snapshot of it.

use std::sync::Arc;

use indexmap::IndexMap;
use mcp_proctor_mock::{Config, Feature, Script};
use mcp_proctor_reports::MASK;
use mcp_proctor_scenarios::language::script::{Declared, Mode, Step};
use mcp_proctor_scenarios::language::{Diagnostic, Node, Place, Source, Template, When};
use mcp_proctor_scenarios::wire::{Listing, code, declares, meta};
use mcp_proctor_scenarios::{Message, Revision, shapes};
use serde_json::{Map, Value, json};

use super::{Call, Recording, without};
use crate::own::authoring::literal;
use crate::snapshot::Snapshot;
use crate::tools::{self, Fill};

const PLACEHOLDER: &str = "This is a stand-in's reply. A snapshot holds no real ones.";

#[derive(Default)]
pub struct StandIn {
    /// Any of `serverInfo`, `instructions` and `capabilities`.
    handshake: Map<String, Value>,
    entries: IndexMap<(Listing, String), Value>,
    /// Whether an entry's use gets a made-up reply where no step answers.
    makes_up_replies: bool,
    /// In the language of scripts, each with the line that it comes from.
    steps: Vec<(usize, Value)>,
}

impl StandIn {
    /// Each request gets the replies that it got in the recording, in turn, and the last one from then on.
    pub fn of_recording(recording: &Recording) -> StandIn {
        let mut stand_in = StandIn::default();
        let mut alike: IndexMap<String, Vec<(&Call, Message<'_>)>> = IndexMap::new();
        for talk in &recording.conversations {
            talk.handshake.iter().for_each(|handshake| stand_in.greet(handshake));
            for (call, response) in talk.answered() {
                if let Some(listing) = call.listing() {
                    stand_in
                        .list(listing, response.0["result"][listing.member()].as_array().cloned().unwrap_or_default());
                // The mock itself keeps a client's log level and subscriptions.
                } else if !matches!(&*call.method, "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe")
                {
                    let mut request = json!([call.method, call.params]);
                    request.sort_all_objects();
                    alike.entry(request.to_string()).or_default().push((call, response));
                }
            }
        }
        // Parameters match as subsets, so the fuller ones must be tried first.
        alike.sort_by_cached_key(|request, _| std::cmp::Reverse(request.len()));
        let listed = Listing::ALL.map(|listing| stand_in.entries.keys().any(|(own, _)| *own == listing));
        for turns in alike.into_values() {
            let call = turns[0].0;
            let used = Listing::ALL.into_iter().find(|listing| use_of(*listing) == call.method);
            if let Some(listing) = used.filter(|listing| !listed[*listing as usize])
                && turns.iter().any(|(_, response)| response.result().is_some())
            {
                stand_in.list(listing, [least_entry(listing, &call.params[listing.key()])]);
            }
            stand_in.steps.extend(steps(call, &turns).map(|step| (call.line, step)));
        }
        stand_in
    }

    /// A snapshot has no replies, so they are made up: text, and structured content that fits a tool's schema.
    pub fn of_snapshot(snapshot: &Snapshot) -> StandIn {
        let mut stand_in = StandIn { makes_up_replies: true, ..StandIn::default() };
        stand_in.greet(&snapshot.handshake());
        Listing::ALL.into_iter().for_each(|listing| stand_in.list(listing, snapshot.listed(listing)));
        stand_in
    }

    fn greet(&mut self, handshake: &Value) {
        let info = handshake.get("serverInfo").or(handshake["_meta"].get(meta::SERVER_INFO));
        let members = ["instructions", "capabilities"].map(|name| (name, handshake.get(name)));
        let members = members.into_iter().chain([("serverInfo", info)]);
        let given =
            members.filter_map(|(name, value)| Some((name.to_owned(), value.filter(|it| !it.is_null())?.clone())));
        self.handshake.extend(given);
    }

    fn list(&mut self, listing: Listing, entries: impl IntoIterator<Item = Value>) {
        let keyed = |entry: Value| Some(((listing, entry[listing.key()].as_str()?.to_owned()), entry));
        self.entries.extend(entries.into_iter().filter_map(keyed));
    }

    /// Adds this to what `config` has, which goes first. `file` is named when a request matches nothing.
    pub fn added_to(mut self, config: Config, file: &str) -> Result<Config, Diagnostic> {
        for own in &config.declared {
            let key = own.definition[own.listing.key()].as_str().unwrap_or_default();
            self.entries.shift_remove(&(own.listing, key.to_owned()));
        }
        let lines = self.steps.iter().map(|(line, _)| *line).max().unwrap_or_default();
        let source = Source::new(file, "\n".repeat(lines));
        let node = |line: usize, value: &Value| Node::of_value(&Place::new(&source, line - 1..line - 1), value);
        let own_steps = self.identity().into_iter().map(|step| (1, step)).chain(std::mem::take(&mut self.steps));
        let steps = own_steps.map(|(line, step)| Step::parse(&node(line, &step), &When::default()).map(Arc::new));
        let steps = steps.collect::<Result<_, _>>()?;
        let mode = Mode { builtin: Some(false), without: Some(self.lacking()), ..Mode::default() };
        let declare = |((listing, _), definition): ((Listing, String), Value)| {
            let reply = self.makes_up_replies.then(|| Template::parse(&node(1, &literal(&made_up_reply(&definition)))));
            Ok(Declared { listing, definition, reply: reply.transpose()?.map(Arc::new) })
        };
        let declared = self.entries.into_iter().map(declare).collect::<Result<_, Diagnostic>>()?;
        Ok(config.with_script(&Script { mode, declared, steps }))
    }

    fn lacking(&self) -> Vec<Feature> {
        let Some(capabilities) = self.handshake.get("capabilities") else { return Vec::new() };
        let has = |path: &str| declares(capabilities, path);
        let changes = Listing::ALL.iter().any(|listing| has(&format!("{}.listChanged", listing.capability())));
        let features = [
            (Feature::Logging, has("logging")),
            (Feature::Completions, has("completions")),
            (Feature::Subscribe, has("resources.subscribe")),
            (Feature::ListChanged, changes),
        ];
        features.into_iter().filter_map(|(feature, is_there)| (!is_there).then_some(feature)).collect()
    }

    /// The steps by which the mock speaks of itself as the real server did.
    fn identity(&self) -> Vec<Value> {
        let given = |name: &str| self.handshake.get(name).map(|value| json!({"$exact": literal(value)}));
        let mut handshake = json!({"instructions": given("instructions").unwrap_or(json!({"$absent": true}))});
        let mut steps = Vec::new();
        // By itself the mock declares only what it has entries for.
        let has_entries = |name: &str| self.entries.keys().any(|(listing, _)| listing.capability() == name);
        let is_declared = |name: &str| self.handshake.get("capabilities").is_some_and(|all| declares(all, name));
        let is_empty = |listing: &Listing| is_declared(listing.capability()) && !has_entries(listing.capability());
        for listing in Listing::ALL.into_iter().filter(is_empty) {
            handshake["capabilities"][listing.capability()] = json!({});
            steps.push(json!({"on": listing.method(), "reply": {listing.member(): []}}));
        }
        steps.push(json!({"on": ["initialize", "server/discover"], "edit_result": handshake}));
        if let Some(info) = given("serverInfo") {
            let in_meta = json!({"_meta": {meta::SERVER_INFO: info}});
            steps.push(json!({"on": "initialize", "edit_result": {"serverInfo": info}}));
            steps.push(json!({"on": "request", "when": {"revisions": "modern"}, "edit_result": in_meta}));
        }
        steps
    }
}

fn made_up_reply(entry: &Value) -> Value {
    match entry.get("outputSchema").map(|schema| tools::instance(schema, Fill::Required)) {
        Some(data) => json!({"content": [{"type": "text", "text": data.to_string()}], "structuredContent": data}),
        None => PLACEHOLDER.into(),
    }
}

fn use_of(listing: Listing) -> &'static str {
    match listing {
        Listing::Tools => "tools/call",
        Listing::Prompts => "prompts/get",
        Listing::Resources | Listing::Templates => "resources/read",
    }
}

/// An entry for something that was used, although the recording has no list of its kind.
fn least_entry(listing: Listing, key: &Value) -> Value {
    match listing {
        Listing::Tools => json!({"name": key, "inputSchema": {"type": "object"}}),
        _ => json!({"name": key, listing.key(): key}),
    }
}

/// One step, or one for each era where they answer differently.
fn steps(call: &Call, turns: &[(&Call, Message<'_>)]) -> impl Iterator<Item = Value> {
    let mut step = match Revision::ALL.into_iter().any(|revision| shapes::method(revision, &call.method).is_some()) {
        true => json!({"on": call.method}),
        false => json!({"on": "request", "message": {"method": literal(&call.method.clone().into())}}),
    };
    let mut params = without(&call.params, &["arguments"]);
    if call.method == "tools/call" {
        step["tool"] = pattern(&params["name"], false);
        params = without(&params, &["name"]);
    }
    if matches!(&*call.method, "tools/call" | "prompts/get") || call.params.get("arguments").is_some() {
        step["arguments"] = pattern(call.params.get("arguments").unwrap_or(&json!({})), true);
    }
    if params != json!({}) {
        step["params"] = pattern(&params, false);
    }
    let sequence = |is_modern| turns.iter().map(|(call, response)| actions(call, *response, is_modern)).collect();
    let (legacy, modern): (Value, Value) = (sequence(false), sequence(true));
    let own = (legacy != modern).then(|| {
        let mut own = step.clone();
        own["when"] = json!({"revisions": "modern"});
        own["sequence"] = modern;
        own
    });
    step["sequence"] = legacy;
    own.into_iter().chain([step])
}

/// Matches `value`, with anything in the place of a secret that was masked.
fn pattern(value: &Value, is_exact: bool) -> Value {
    match value {
        _ if is_exact && !value.to_string().contains(MASK) => json!({"$exact": literal(value)}),
        Value::String(text) if text.contains(MASK) => json!({"$absent": false}),
        Value::Array(items) => items.iter().map(|item| pattern(item, is_exact)).collect(),
        Value::Object(members) if let Value::Object(written) = literal(value) => {
            written.into_iter().zip(members.values()).map(|((key, _), value)| (key, pattern(value, is_exact))).collect()
        }
        scalar => literal(scalar),
    }
}

fn actions(call: &Call, response: Message<'_>, is_modern: bool) -> Value {
    let questions = call.questions.iter().enumerate().map(|(index, question)| {
        let params = without(&question.params, &["task"]);
        json!({"ask": {format!("input{}", index + 1): {"method": question.method, "params": literal(&params)}}})
    });
    let notices = call.notifications.iter().map(Message).filter_map(|notice| {
        let params = literal(&without(notice.params(), &["_meta", meta::PROGRESS_TOKEN]));
        match notice.method() {
            "notifications/progress" => Some(json!({"progress": params})),
            "notifications/message" => Some(json!({"log": params})),
            "notifications/resources/updated" => Some(json!({"notify": {"method": notice.method(), "params": params}})),
            _ => None,
        }
    });
    let answer = match response.error() {
        Some(error) if is_modern && error["code"] == code::RESOURCE_NOT_FOUND => {
            json!({"error": {"code": code::INVALID_PARAMS, "message": literal(&error["message"])}})
        }
        Some(error) => json!({"error": literal(error)}),
        None => {
            let mut result = response.0["result"].clone();
            result.get_mut("_meta").into_iter().for_each(|own| *own = without(own, &[meta::SERVER_INFO]));
            json!({"reply": literal(&if result["_meta"] == json!({}) { without(&result, &["_meta"]) } else { result })})
        }
    };
    questions.chain(notices).chain([answer]).collect()
}
