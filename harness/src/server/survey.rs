//! Reads what a server lists, and turns it into the variables by which scenarios adapt to that server.

use std::sync::Arc;

use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::{Listing, declares};
use serde_json::{Map, Value, json};

use super::depth;
use super::player::spread;
use super::stage::Stage;
use crate::connect::session::{Session, key_set};

/// How many prompts, and how many resources, stand for the rest in `operations`.
const OPERATIONS_OF_A_KIND: usize = 4;

/// The variables that a scenario is given. Those after the first nine need a survey.
pub const FACTS: [&str; 20] = [
    "revision",
    "transport",
    "server",
    "legacy",
    "modern",
    "origin",
    "loopback",
    "instances",
    "session_id",
    "tools",
    "mirrors",
    "prompts",
    "resources",
    "templates",
    "lists",
    "calls",
    "requests",
    "operations",
    "harmless",
    "samples",
];

pub fn is_needed_by(scenario: &Scenario) -> bool {
    scenario.tools().next().is_some() || scenario.inputs.iter().any(|(name, _)| FACTS[9..].contains(&name.as_str()))
}

impl Stage<'_> {
    /// Returns the session that it used, which is still open. Only with `rehearse` does it call tools.
    pub async fn survey(&mut self, rehearse: bool) -> Result<Session, String> {
        let mut session = self.session(Session::full_capabilities(self.revision))?;
        let opened = self.open(&mut session, true).await;
        let mut facts = Map::new();
        let mut lists = Vec::new();
        for listing in Listing::ALL {
            let mut entries = Vec::new();
            let declared = declares(&self.capabilities, listing.capability());
            let mut whole = !declared;
            if declared && session.lost.is_none() {
                let pages = session.list(listing).await;
                whole = pages.last.result().is_some() && pages.cut_short.is_none();
                if pages.last.result().is_some() {
                    lists.push(json!({"name": listing.name(), "method": listing.method(), "member": listing.member(), "key": listing.key(), "set": key_set(listing, &pages.entries)}));
                    self.marker = self.marker.or(Some(listing.method()));
                }
                self.experience().remarks.extend(pages.cut_short);
                entries = pages.entries;
            }
            self.knows_all_tools |= listing == Listing::Tools && whole;
            entries.retain(|entry| entry[listing.key()].is_string());
            facts.insert(listing.name().to_owned(), entries.into());
        }
        // A list stands in as the marker only where the usual one is not answered.
        let usual = session.request(session.marker_method(), None);
        if session.ask(usual).await.result().is_some() {
            self.marker = None;
        }
        session.marker = self.marker;
        self.header_params = session.header_params.clone();
        facts.insert("lists".to_owned(), lists.into());
        facts.insert("harmless".to_owned(), session.marker_method().into());
        let mut permitted = self.permitted_tools(&facts["tools"]);
        let tasks = self.plan_tasks(&mut permitted);
        let (calls, tools) = self.plan_calls(&facts["tools"], permitted, rehearse.then_some(&mut session)).await;
        let mut samples = depth::plan(&facts, &self.capabilities, self.revision);
        samples["tools"] = tools.into();
        samples["tasks"] = tasks;
        let target = &self.connector.target;
        samples["anonymous"] = (target.headers.is_empty() && target.credentials.is_none()).into();
        facts.insert("calls".to_owned(), calls.into());
        facts.insert("samples".to_owned(), samples);
        facts.insert("operations".to_owned(), operations(&facts).into());
        facts.insert("requests".to_owned(), requests(&facts).into());
        facts.insert("mirrors".to_owned(), super::mirrors::all(&facts, &self.capabilities, &self.header_params).into());
        let known = Arc::make_mut(&mut self.facts);
        facts.into_iter().for_each(|(name, value)| _ = known.entry(name).or_insert(value));
        self.experience().incomplete.extend(opened.err());
        Ok(session)
    }
}

/// One harmless request for each method that the server has, as `method` and `params`.
fn requests(facts: &Map<String, Value>) -> Vec<Value> {
    let first = |name: &str| facts[name].get(0);
    let request = |method: &Value, params: Value| json!({"method": method, "params": params});
    let mut requests = vec![request(&facts["harmless"], json!({}))];
    requests.extend(facts["lists"].as_array().into_iter().flatten().map(|list| request(&list["method"], json!({}))));
    requests
        .extend(first("resources").map(|resource| request(&"resources/read".into(), json!({"uri": resource["uri"]}))));
    let get = facts["samples"]["prompts"][0]["valid"].get(0);
    requests.extend(get.map(|params| request(&"prompts/get".into(), params.clone())));
    requests.extend(first("calls").map(|call| request(&"tools/call".into(), call.clone())));
    requests
}

/// The requests that set a server to work: every permitted call, and a few gets and reads. Each has its own `number`.
fn operations(facts: &Map<String, Value>) -> Vec<Value> {
    fn few(list: &Value) -> impl Iterator<Item = &Value> {
        spread(list.as_array().map_or(0, Vec::len), OPERATIONS_OF_A_KIND).map(|position| &list[position])
    }
    let reads = few(&facts["resources"]).map(|resource| ("resources/read", json!({"uri": resource["uri"]})));
    let gets = few(&facts["samples"]["prompts"]).filter_map(|one| Some(("prompts/get", one["valid"].get(0)?.clone())));
    let calls = facts["calls"].as_array().into_iter().flatten().map(|call| ("tools/call", call.clone()));
    let numbered = reads.chain(gets).chain(calls).zip(1001..);
    numbered.map(|((method, params), number)| json!({"method": method, "params": params, "number": number})).collect()
}
