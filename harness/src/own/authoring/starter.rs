//! A first suite for a live server: what it lists, and what it answers to harmless requests.

use std::collections::BTreeSet;

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::wire::{Listing, declares};
use mcp_proctor_scenarios::{Revision, Revisions, json};
use serde_json::{Value, json};

use super::{literal, step};
use crate::Error;
use crate::connect::Connector;
use crate::connect::detect;
use crate::connect::session::{Interrupt, Session};
use crate::connect::target::Target;
use crate::options::Calls;
use crate::server::check_exceptions;
use crate::tools::{self, Fill};

/// A starter suite is meant to be read, so it takes only so many entries of each list.
const MAX_NAMES_IN_LIST: usize = 50;
const MAX_TOOLS: usize = 25;
const MAX_PROMPTS_OR_RESOURCES: usize = 3;
/// Each request is sent at least this often, to learn what changes from one time to the next.
const MIN_ROUNDS: usize = 2;

/// The scenarios of a starter suite, as JSON, and the names of what got none.
pub struct Starter {
    pub scenarios: Vec<Value>,
    /// The tools that may not be called.
    pub not_permitted: Vec<String>,
    /// The scenarios whose request did not succeed every time.
    pub unanswered: Vec<String>,
    /// The scenarios whose request would have put a secret into the file.
    pub holding_secrets: Vec<String>,
}

/// The request that one scenario will send.
struct TriedRequest {
    scenario_name: String,
    listing: Listing,
    method: &'static str,
    params: Value,
    /// One for each round. `None` once a round has gone without a result.
    responses: Option<Vec<Value>>,
}

/// What the server has said in the rounds so far.
#[derive(Default)]
struct Observations {
    /// For each list, the names or URIs that were in it in every round.
    steady_keys: Vec<(Listing, Vec<String>)>,
    requests: Vec<TriedRequest>,
    not_permitted: Vec<String>,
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
        for request in self.requests.iter_mut().filter(|request| request.responses.is_some()) {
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
        let forbidden: BTreeSet<String> =
            entries.iter().filter(|tool| listing == Listing::Tools && !calls.permits(tool)).map(key_of).collect();
        let mut keys = BTreeSet::new();
        entries.retain(|entry| entry[listing.key()].is_string() && keys.insert(key_of(entry)));
        let may_use = |key: String| keys.contains(&key) && !forbidden.contains(&key);

        if is_first_round {
            self.steady_keys.push((listing, entries.iter().map(key_of).collect()));
            let usable = entries.iter().filter(|entry| may_use(key_of(entry)));
            let limit = if listing == Listing::Tools { MAX_TOOLS } else { MAX_PROMPTS_OR_RESOURCES };
            self.requests.extend(usable.filter_map(|entry| TriedRequest::using(listing, entry)).take(limit));
            self.not_permitted.extend(forbidden.iter().cloned());
        }
        for (_, steady) in self.steady_keys.iter_mut().filter(|(own, _)| *own == listing) {
            steady.retain(|key| keys.contains(key));
        }
        self.requests.retain(|request| request.listing != listing || may_use(key_of(&request.params)));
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
        let mut starter = Starter {
            scenarios: Vec::new(),
            not_permitted: self.not_permitted,
            unanswered: Vec::new(),
            holding_secrets: Vec::new(),
        };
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
        for TriedRequest { scenario_name, listing, method, params, responses } in self.requests {
            match responses {
                _ if in_keys(listing).is_in(&params.to_string()) => {
                    starter.holding_secrets.push(in_keys(listing).mask(&scenario_name).into_owned());
                }
                Some(all) => {
                    let step = step(method, &params, &all.iter().collect::<Vec<_>>(), &in_values);
                    starter.scenarios.push(json!({"name": scenario_name, "steps": [step]}));
                }
                None => starter.unanswered.push(scenario_name),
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
        Some(TriedRequest { scenario_name, listing, method, params, responses: Some(Vec::new()) })
    }

    /// Sends the request once more. It is given up if it fails, or if the server asks for input to answer it.
    async fn send(&mut self, session: &mut Session) {
        let draft = session.request(self.method, self.params.as_object().cloned());
        let id = session.start(draft);
        if !session.wait(id, session.timeouts().work).await {
            session.cancel(id);
        }
        let call = session.take(id);
        let succeeded = call.result().is_some_and(|result| result["isError"] != true) && call.asked.is_empty();
        match (call.reply(), &mut self.responses) {
            (Some(reply), Some(responses)) if succeeded => responses.push(reply.0.clone()),
            _ => self.responses = None,
        }
    }
}
