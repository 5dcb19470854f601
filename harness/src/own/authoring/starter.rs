//! A first suite for a live server: what it lists, and what it answers to harmless requests.

use std::collections::{BTreeMap, BTreeSet};

use mcp_proctor_reports::{Secrets, Withheld};
use mcp_proctor_scenarios::wire::{Disconnect, Listing, declares};
use mcp_proctor_scenarios::{Revision, Revisions, json};
use serde_json::{Value, json};

use super::skeleton::Skeleton;
use super::{literal, step};
use crate::Error;
use crate::connect::Connector;
use crate::connect::detect;
use crate::connect::session::{Call, Interrupt, Session};
use crate::connect::target::Target;
use crate::options::Calls;
use crate::server::check_exceptions;
use crate::tools::{self, Fill, outcome};

/// A starter suite is meant to be read, so it takes only so many entries of each list.
const MAX_NAMES_IN_LIST: usize = 50;
const MAX_TOOLS: usize = 25;
const MAX_PROMPTS_OR_RESOURCES: usize = 3;
/// Each request is sent at least this often, to learn what changes from one time to the next.
const MIN_ROUNDS: usize = 2;

/// The scenarios of a starter suite, as JSON, and what got none.
pub struct Starter {
    pub scenarios: Vec<Value>,
    pub left_out: Vec<LeftOut>,
    /// The skeleton for each of `scenarios` that sends a request, by name, in case it must be left out after all.
    skeletons: BTreeMap<String, Skeleton>,
}

pub struct LeftOut {
    pub skeleton: Skeleton,
    /// Words that follow the name of the tool, the prompt or the resource.
    pub why: String,
}

/// The request that one scenario will send.
struct TriedRequest {
    scenario_name: String,
    listing: Listing,
    method: &'static str,
    params: Value,
    skeleton: Skeleton,
    /// One for each round, or why the request is not sent any more.
    responses: Result<Vec<Value>, String>,
}

/// What the server has said in the rounds so far.
#[derive(Default)]
struct Observations {
    /// For each list, the names or URIs that were in it in every round.
    steady_keys: Vec<(Listing, Vec<String>)>,
    requests: Vec<TriedRequest>,
}

impl Starter {
    /// Asks in each of `revisions` that is spoken or, by default, in the newest of each era.
    pub async fn from_server(
        target: Target,
        revisions: Option<Revisions>,
        calls: &Calls,
        secrets: &Secrets,
        interrupt: &Interrupt,
    ) -> Result<Starter, Error> {
        let mut connector = interrupt.fails(Connector::start(target, true)).await?;
        let observations = Observations::gather(&mut connector, revisions, calls, interrupt).await;
        connector.stop().await;
        Ok(observations?.into_starter(secrets))
    }

    /// Puts a skeleton in the place of a scenario that did not pass when it was played.
    pub fn leave_out(&mut self, name: &str, why: String) {
        let Some(position) = self.scenarios.iter().position(|scenario| scenario["name"] == name) else { return };
        let scenario = self.scenarios.remove(position);
        let skeleton = self.skeletons.remove(name).unwrap_or_else(|| Skeleton::of_scenario(scenario));
        self.left_out.push(LeftOut { skeleton, why });
    }
}

/// A session like that of a scenario without `answers`, which declares no capabilities.
async fn open_session(connector: &Connector, revision: Revision) -> Result<Session, Error> {
    let mut session = Session::new(connector, revision, None)?;
    session.declare(json!({}));
    session.open(false).await?;
    Ok(session)
}

impl Observations {
    async fn gather(
        connector: &mut Connector,
        wanted: Option<Revisions>,
        calls: &Calls,
        interrupt: &Interrupt,
    ) -> Result<Observations, Error> {
        let mut detection = interrupt.stops(detect::detect(connector, false)).await.ok_or(Error::Interrupted)?;
        let handshakes = detect::choose_revisions(wanted, connector, &mut detection).await;
        if let Some(failure) = detection.failure.take() {
            return Err(Error::Unusable(failure.to_string()));
        }
        interrupt.fails(check_exceptions(calls, connector, &handshakes)).await?;
        let mut observations = Observations::default();
        let mut listed_tools = BTreeSet::new();
        for round in 0..handshakes.len().max(MIN_ROUNDS) {
            let revision = handshakes[round % handshakes.len()].revision;
            let mut session = open_session(connector, revision).await?;
            let played = interrupt.fails(observations.play_round(connector, &mut session, calls, round == 0)).await;
            session.close(false).await;
            listed_tools.extend(played?);
        }
        calls.check_names(&listed_tools)?;
        Ok(observations)
    }

    /// Reads every list, and sends every request once. Returns the names of the tools.
    async fn play_round(
        &mut self,
        connector: &Connector,
        session: &mut Session,
        calls: &Calls,
        is_first_round: bool,
    ) -> Result<BTreeSet<String>, Error> {
        let mut tools = BTreeSet::new();
        for listing in Listing::ALL {
            let keys = self.read_list(session, listing, calls, is_first_round).await;
            if listing == Listing::Tools {
                tools = keys;
            }
        }
        for request in self.requests.iter_mut().filter(|request| request.responses.is_ok()) {
            if session.lost().is_some() {
                *session = open_session(connector, session.revision()).await?;
                session.list(Listing::Tools).await;
            }
            request.send(session).await;
        }
        Ok(tools)
    }

    /// Reads one list, and returns its keys. The first round chooses the requests, and later ones can only drop them.
    async fn read_list(
        &mut self,
        session: &mut Session,
        listing: Listing,
        calls: &Calls,
        is_first_round: bool,
    ) -> BTreeSet<String> {
        let mut entries = Vec::new();
        if declares(session.server_capabilities(), listing.capability()) {
            entries = session.list(listing).await.entries;
        }
        let key_of = |entry: &Value| json::text(&entry[listing.key()]);
        // This comes before duplicates are dropped: of two tools with one name, either might be the one that runs.
        let withheld =
            |tool: &Value| Some((key_of(tool), calls.withholds(tool).filter(|_| listing == Listing::Tools)?));
        let forbidden: BTreeMap<String, Withheld> = entries.iter().filter_map(withheld).collect();
        let mut keys = BTreeSet::new();
        entries.retain(|entry| entry[listing.key()].is_string() && keys.insert(key_of(entry)));

        if is_first_round {
            self.steady_keys.push((listing, entries.iter().map(key_of).collect()));
            let limit = if listing == Listing::Tools { entries.len() } else { MAX_PROMPTS_OR_RESOURCES };
            self.requests.extend(entries.iter().filter_map(|entry| TriedRequest::using(listing, entry)).take(limit));
        }
        for (_, steady) in self.steady_keys.iter_mut().filter(|(own, _)| *own == listing) {
            steady.retain(|key| keys.contains(key));
        }
        let mut tried = 0;
        for request in
            self.requests.iter_mut().filter(|request| request.listing == listing && request.responses.is_ok())
        {
            let key = key_of(&request.params);
            if let Some(withheld) = forbidden.get(&key) {
                request.responses = Err(why_withheld(*withheld).to_owned());
            } else if !keys.contains(&key) {
                request.responses = Err("is not always listed".to_owned());
            } else if tried == MAX_TOOLS {
                request.responses =
                    Err(format!("comes after the first {MAX_TOOLS} tools, which are all that `init` calls"));
            } else {
                tried += 1;
            }
        }
        keys
    }

    fn into_starter(self, secrets: &Secrets) -> Starter {
        let in_names = secrets.only_credentials();
        let in_values = secrets.without_words();
        // A resource's URI is more than a name: it often holds a folder that was given with `--env`.
        let in_keys = |listing: Listing| match listing {
            Listing::Tools | Listing::Prompts => &in_names,
            Listing::Resources | Listing::Templates => &in_values,
        };
        let mut starter = Starter { scenarios: Vec::new(), left_out: Vec::new(), skeletons: BTreeMap::new() };
        for (listing, keys) in self.steady_keys.into_iter().filter(|(_, keys)| !keys.is_empty()) {
            let can_name_all = keys.len() <= MAX_NAMES_IN_LIST && !keys.iter().any(|key| in_keys(listing).is_in(key));
            let expected = if can_name_all {
                json!({"$unordered": literal(&keys.into())})
            } else {
                json!({"$length": {"$min": 1}})
            };
            let steps = json!([{"list": listing.name(), "result": {"keys": expected}}]);
            starter.scenarios.push(json!({"name": format!("lists/{}", listing.name()), "steps": steps}));
        }
        for TriedRequest { scenario_name, listing, method, params, skeleton, responses } in self.requests {
            match responses {
                Err(why) => starter.left_out.push(LeftOut { skeleton, why }),
                Ok(_) if in_keys(listing).is_in(&params.to_string()) => {
                    let why = "has a secret in its request; give that with --var".to_owned();
                    starter.left_out.push(LeftOut { skeleton, why });
                }
                Ok(all) => {
                    let step = step(method, &params, &all.iter().collect::<Vec<_>>(), &in_values);
                    starter.scenarios.push(json!({"name": scenario_name, "steps": [step]}));
                    starter.skeletons.insert(scenario_name, skeleton);
                }
            }
        }
        starter
    }
}

impl TriedRequest {
    /// The request that uses an entry of a list, with as few arguments as it needs.
    fn using(listing: Listing, entry: &Value) -> Option<TriedRequest> {
        let key = &entry[listing.key()];
        let (method, params) = match listing {
            Listing::Tools => {
                let arguments = tools::instance(&entry["inputSchema"], Fill::Required);
                ("tools/call", json!({"name": key, "arguments": arguments}))
            }
            Listing::Prompts => {
                let required = json::items(&entry["arguments"]).iter().filter(|argument| argument["required"] == true);
                let arguments: Value = required.map(|argument| (json::text(&argument["name"]), "1")).collect();
                ("prompts/get", json!({"name": key, "arguments": arguments}))
            }
            Listing::Resources => ("resources/read", json!({"uri": key})),
            Listing::Templates => return None,
        };
        let scenario_name = format!("{}/{}", listing.name(), json::text(key));
        let skeleton = Skeleton::new(&scenario_name, method, &params, entry);
        Some(TriedRequest { scenario_name, listing, method, params, skeleton, responses: Ok(Vec::new()) })
    }

    /// Sends the request once more. It is given up if it fails, or if the server asks for input to answer it.
    async fn send(&mut self, session: &mut Session) {
        let draft = session.request(self.method, self.params.as_object().cloned());
        let id = session.start(draft);
        let timeout = session.timeouts().work;
        let has_ended = session.wait(id, timeout).await;
        if !has_ended {
            session.cancel(id);
        }
        let call = session.take(id);
        let response = if has_ended || !call.asked.is_empty() {
            usable_response(&call)
        } else {
            Err(format!("took longer than {timeout:?}; --timeout allows more"))
        };
        match (response, &mut self.responses) {
            (Ok(response), Ok(responses)) => responses.push(response),
            (Err(why), Ok(responses)) if !responses.is_empty() => {
                self.responses = Err(format!("worked once, and then {why}"))
            }
            (Err(why), _) => self.responses = Err(why),
            (Ok(_), Err(_)) => {}
        }
    }
}

/// The response to a call that succeeded by itself, or words for what it did instead.
fn usable_response(call: &Call) -> Result<Value, String> {
    match call.reply() {
        _ if !call.asked.is_empty() => Err("asked for input; give its scenario `answers`".to_owned()),
        Some(reply) if reply.result().is_some() && !reply.is_tool_error() => Ok(reply.0.clone()),
        Some(reply) => {
            let words = outcome::without_wrappers(outcome::read(reply, &Value::Null).text);
            Err(format!("answered made-up arguments with the error {}", json::brief(Some(&words.into()))))
        }
        None => Err(format!("got no reply: {}", Disconnect::split_stderr(&call.trouble()).0)),
    }
}

fn why_withheld(withheld: Withheld) -> &'static str {
    match withheld {
        Withheld::NoCalls => "was not called, as --no-calls was given",
        Withheld::Excepted => "was not called, as --no-call names it",
        Withheld::OpenWorld => "was not called, as it is not marked `openWorldHint: false`; --call-read-only calls it",
        Withheld::NotReadOnly => {
            "was not called, as it is not marked `readOnlyHint: true`; --call NAME or --call-all calls it"
        }
    }
}
