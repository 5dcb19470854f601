//! Reads what a server lists, and turns it into the variables by which scenarios adapt to that server.

use std::collections::BTreeSet;
use std::sync::Arc;

use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::{Listing, declares};
use serde_json::{Map, Value, json};

use super::Purpose;
use super::stage::{SHORT_PATIENCE, Stage};
use super::{depth, player::spread};
use crate::samples::{self, Arguments, Fill};
use crate::session::{Session, key_set};

/// How many tools get several sets of arguments.
const MAX_TRIED_TOOLS: usize = 200;
/// How many tools are called to learn which arguments succeed, and how often each at most.
const MAX_REHEARSED_TOOLS: usize = 20;
const MAX_REHEARSALS: usize = 4;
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

    /// One good call for each permitted tool, those that were seen to fail last; and all that the tools are tried with.
    async fn plan_calls(
        &mut self,
        tools: &Value,
        permitted: Vec<&Value>,
        mut session: Option<&mut Session>,
    ) -> (Vec<Value>, Vec<Value>) {
        let is_named = |at: &usize| self.options.calls.named.iter().any(|name| permitted[*at]["name"] == **name);
        let chosen: BTreeSet<_> =
            spread(permitted.len(), MAX_TRIED_TOOLS).chain((0..permitted.len()).filter(is_named)).collect();
        if chosen.len() < permitted.len() {
            let (tried, all) = (chosen.len(), permitted.len());
            let remark = format!("{tried} of {all} tools were tried in depth, spread evenly; --call NAME adds any one");
            self.experience().remarks.insert(remark);
        }
        let (mut calls, mut failing, mut tried) = (Vec::new(), Vec::new(), Vec::new());
        for (position, tool) in permitted.into_iter().enumerate() {
            let name = tool["name"].as_str().unwrap_or_default();
            let call = |arguments: &Value| json!({"name": name, "arguments": arguments});
            if !chosen.contains(&position) {
                calls.push(call(&samples::instance(&tool["inputSchema"], Fill::Everything)));
                continue;
            }
            let Arguments { valid, invalid } = Arguments::for_tool(tool, self.revision);
            let read_only = tool["annotations"]["readOnlyHint"] == true;
            let good = match session.as_deref_mut().filter(|_| read_only && tried.len() < MAX_REHEARSED_TOOLS) {
                Some(session) if valid.len() > 1 => self.rehearse(session, name, &valid).await,
                _ => valid.first(),
            };
            if good.is_some() { &mut calls } else { &mut failing }.push(call(good.unwrap_or(&valid[0])));
            tried.push(json!({
                "name": name,
                "read_only": read_only,
                "valid": valid,
                "invalid": invalid,
                "other_case": other_case(name, tools),
            }));
        }
        calls.append(&mut failing);
        (calls, tried)
    }

    /// The first set of arguments with which a tool succeeds. Once any tool has been slow, none is waited for again.
    async fn rehearse<'v>(&self, session: &mut Session, name: &str, sets: &'v [Value]) -> Option<&'v Value> {
        for arguments in sets.iter().take(MAX_REHEARSALS) {
            if session.lost.is_some() || !self.experience().tool_time.is_empty() {
                return sets.first();
            }
            let params =
                Map::from_iter([("name".to_owned(), name.into()), ("arguments".to_owned(), arguments.clone())]);
            let request = session.request("tools/call", Some(params));
            let (id, patience) = (session.start(request), session.timeouts.work);
            let ended = session.wait(id, patience).await;
            if !ended {
                session.cancel(id);
                session.recover(SHORT_PATIENCE).await;
            }
            let call = session.take(id);
            let mut experience = self.experience();
            experience.tool_answered |= ended;
            if call.elapsed > SHORT_PATIENCE / 2 {
                experience.tool_time.insert(name.to_owned(), call.elapsed);
            }
            if call.result().is_some_and(|result| result["isError"] != true) {
                return Some(arguments);
            }
        }
        None
    }

    fn permitted_tools<'v>(&mut self, tools: &'v Value) -> Vec<&'v Value> {
        let (mut callable, mut left_alone) = (Vec::new(), Vec::new());
        for tool in tools.as_array().into_iter().flatten() {
            let (name, permitted) = (tool["name"].as_str().unwrap_or_default(), self.options.calls.permits(tool));
            // Of two tools with one name, either might be the one that runs.
            *self.permitted.entry(name.to_owned()).or_insert(true) &= permitted;
            if permitted {
                callable.push(tool);
            } else {
                left_alone.push(name);
            }
        }
        if !left_alone.is_empty() && self.options.purpose == Purpose::Conformance {
            let how = match self.options.calls.none {
                true => "drop --no-calls to call the harmless ones",
                false => "--call-read-only adds the read-only ones, and --call NAME any one",
            };
            let names = clip(&left_alone.join(", "), 400);
            self.experience().remarks.insert(format!("tools left alone ({}): {names}; {how}", left_alone.len()));
        }
        callable.retain(|tool| tool["name"].as_str().is_some_and(|name| self.permitted[name]));
        callable
    }
}

/// A tool's name in another letter case, if no other tool could be meant by it.
fn other_case(name: &str, tools: &Value) -> Option<String> {
    let names = tools.as_array()?.iter().filter_map(|tool| tool["name"].as_str());
    let is_alone = names.filter(|other| other.eq_ignore_ascii_case(name)).count() == 1;
    [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|other| is_alone && other != name)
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
