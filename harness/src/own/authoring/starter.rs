//! A first suite for a live server: what it lists, and what it answers to harmless requests.

use std::collections::BTreeSet;

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::wire::{Listing, declares};
use mcp_proctor_scenarios::{Revision, Revisions, json};
use serde_json::{Value, json};

use super::{literal, step};
use crate::connect::detect;
use crate::connect::session::Session;
use crate::connect::target::Target;
use crate::connect::transport::Connector;
use crate::options::Calls;
use crate::tools::{self, Fill};

/// A starter suite is meant to be read, so it takes only so many entries of each list.
const MAX_NAMED: usize = 50;
const MAX_TOOLS: usize = 25;
const MAX_OTHERS: usize = 3;
/// Each request is sent at least this often, to learn what changes from one time to the next.
const MIN_ROUNDS: usize = 2;

pub struct Starter {
    pub scenarios: Vec<Value>,
    /// The tools that may not be called.
    pub left_alone: Vec<String>,
    /// The scenarios that were tried, and that got no result to build on.
    pub unanswered: Vec<String>,
}

struct Request {
    name: String,
    listing: Listing,
    method: &'static str,
    params: Value,
    /// Nothing, once a round has gone without a result.
    responses: Option<Vec<Value>>,
}

#[derive(Default)]
struct Notes {
    /// For each list, the keys that every round saw.
    keys: Vec<(Listing, Vec<Value>)>,
    requests: Vec<Request>,
    left_alone: Vec<String>,
}

impl Starter {
    /// Asks in each of `revisions` that is spoken or, by default, in the newest of each era.
    pub async fn draw(
        target: Target,
        revisions: Option<Revisions>,
        calls: &Calls,
        secrets: &Secrets,
    ) -> Result<Starter, String> {
        let mut connector = Connector::start(target, true).await?;
        let notes = Notes::take(&mut connector, revisions, calls).await;
        connector.stop().await;
        Ok(notes?.into_starter(secrets))
    }
}

impl Notes {
    async fn take(connector: &mut Connector, wanted: Option<Revisions>, calls: &Calls) -> Result<Notes, String> {
        let mut detection = detect::detect(connector, false).await;
        let handshakes = crate::connect::detect::choose_revisions(wanted, connector, &mut detection).await;
        detection.failure.take().map_or(Ok(()), Err)?;
        let rounds =
            handshakes.iter().map(|handshake| handshake.revision).cycle().take(handshakes.len().max(MIN_ROUNDS));
        let mut notes = Notes::default();
        for (round, revision) in rounds.collect::<Vec<Revision>>().into_iter().enumerate() {
            // A scenario without `answers` declares no capabilities, so neither does this.
            let mut session = Session::new(connector, revision, None)?;
            session.declare(json!({}));
            session.open(false).await?;
            notes.read_lists(&mut session, calls, round == 0).await;
            for request in notes.requests.iter_mut().filter(|request| request.responses.is_some()) {
                if session.lost().is_some() {
                    session = Session::new(connector, revision, None)?;
                    session.declare(json!({}));
                    session.open(false).await?;
                    session.list(Listing::Tools).await;
                }
                let draft = session.request(request.method, request.params.as_object().cloned());
                let (id, patience) = (session.start(draft), session.timeouts().work);
                if !session.wait(id, patience).await {
                    session.cancel(id);
                }
                let call = session.take(id);
                let is_usable = call.result().is_some_and(|result| result["isError"] != true) && call.asked.is_empty();
                match call.reply().filter(|_| is_usable).zip(request.responses.as_mut()) {
                    Some((reply, responses)) => responses.push(reply.0.clone()),
                    None => request.responses = None,
                }
            }
            session.close(false).await;
        }
        Ok(notes)
    }

    async fn read_lists(&mut self, session: &mut Session, calls: &Calls, is_first: bool) {
        for listing in Listing::ALL {
            let mut entries = Vec::new();
            if declares(session.server_capabilities(), listing.capability()) {
                entries = session.list(listing).await.entries;
            }
            // Of two tools with one name, either might be the one that runs.
            let forbidden = entries.iter().filter(|tool| listing == Listing::Tools && !calls.permits(tool));
            let forbidden: BTreeSet<String> = forbidden.map(|tool| json::text(&tool["name"])).collect();
            let mut seen = BTreeSet::new();
            entries.retain(|entry| entry[listing.key()].as_str().is_some_and(|key| seen.insert(key.to_owned())));
            let may_use = |key: &Value| key.as_str().is_some_and(|key| seen.contains(key) && !forbidden.contains(key));
            if is_first {
                self.keys.push((listing, entries.iter().map(|entry| entry[listing.key()].clone()).collect()));
                let usable = entries.iter().filter(|entry| may_use(&entry[listing.key()]));
                let limit = if listing == Listing::Tools { MAX_TOOLS } else { MAX_OTHERS };
                self.requests.extend(usable.filter_map(|entry| Request::using(listing, entry)).take(limit));
                self.left_alone.extend(forbidden.iter().cloned());
            }
            for (_, keys) in self.keys.iter_mut().filter(|(own, _)| *own == listing) {
                keys.retain(|key| key.as_str().is_some_and(|key| seen.contains(key)));
            }
            self.requests.retain(|request| request.listing != listing || may_use(&request.params[listing.key()]));
        }
    }

    fn into_starter(self, secrets: &Secrets) -> Starter {
        let is_open = |value: &Value| secrets.mask(&value.to_string()) == value.to_string();
        let (mut scenarios, mut unanswered) = (Vec::new(), Vec::new());
        for (listing, keys) in self.keys.iter().filter(|(_, keys)| !keys.is_empty()) {
            let named: Vec<_> = keys.iter().filter(|key| is_open(key)).take(MAX_NAMED).map(literal).collect();
            let expected = match named.len() == keys.len() {
                true => json!({"$unordered": named}),
                false => json!({"$length": {"$min": 1}}),
            };
            let steps = json!([{"list": listing.name(), "result": {"keys": expected}}]);
            scenarios.push(json!({"name": format!("lists/{}", listing.name()), "steps": steps}));
        }
        for Request { name, method, params, responses, .. } in
            self.requests.into_iter().filter(|it| is_open(&it.params))
        {
            match responses {
                Some(all) => {
                    let step = step(method, &params, &all.iter().collect::<Vec<_>>(), secrets);
                    scenarios.push(json!({"name": name, "steps": [step]}));
                }
                None => unanswered.push(name),
            }
        }
        Starter { scenarios, left_alone: self.left_alone, unanswered }
    }
}

impl Request {
    /// The request that uses an entry of a list, with as few arguments as it needs.
    fn using(listing: Listing, entry: &Value) -> Option<Request> {
        let key = &entry[listing.key()];
        let (method, params) = match listing {
            Listing::Tools => (
                "tools/call",
                json!({"name": key, "arguments": tools::instance(&entry["inputSchema"], Fill::Required)}),
            ),
            Listing::Prompts => {
                let required = entry["arguments"].as_array().into_iter().flatten().filter(|it| it["required"] == true);
                let arguments: Value = required.map(|argument| (json::text(&argument["name"]), "1")).collect();
                ("prompts/get", json!({"name": key, "arguments": arguments}))
            }
            Listing::Resources => ("resources/read", json!({"uri": key})),
            Listing::Templates => return None,
        };
        let name = format!("{}/{}", listing.name(), json::text(key));
        Some(Request { name, listing, method, params, responses: Some(Vec::new()) })
    }
}
