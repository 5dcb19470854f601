//! Reads what a server lists, and turns it into the variables by which scenarios adapt to that server.

use std::sync::Arc;

use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::{Listing, declares};
use serde_json::{Map, Value, json};

use super::Purpose;
use super::stage::Stage;
use crate::samples::{self, Fill};
use crate::session::Session;

/// The variables that a scenario is given. Those after the first eight need a survey.
pub const FACTS: [&str; 16] = [
    "revision",
    "transport",
    "server",
    "legacy",
    "modern",
    "origin",
    "loopback",
    "session_id",
    "tools",
    "prompts",
    "resources",
    "templates",
    "lists",
    "calls",
    "requests",
    "harmless",
];

pub fn is_needed_by(scenario: &Scenario) -> bool {
    let names_tools =
        !scenario.heading.when.tools.is_empty() || scenario.all_steps().iter().any(|step| !step.when.tools.is_empty());
    names_tools || scenario.inputs.iter().any(|(name, _)| FACTS[8..].contains(&name.as_str()))
}

impl Stage<'_> {
    /// Returns the session that it used, which is still open.
    pub async fn survey(&mut self) -> Result<Session, String> {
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
                    lists.push(json!({"name": listing.name(), "method": listing.method(), "member": listing.member(), "key": listing.key()}));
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
        facts.insert("calls".to_owned(), self.plan_calls(&facts["tools"]).into());
        facts.insert("requests".to_owned(), requests(&facts).into());
        let known = Arc::make_mut(&mut self.facts);
        facts.into_iter().for_each(|(name, value)| _ = known.entry(name).or_insert(value));
        self.experience().incomplete.extend(opened.err());
        Ok(session)
    }

    /// A call with valid arguments for each permitted tool.
    fn plan_calls(&mut self, tools: &Value) -> Vec<Value> {
        let (mut calls, mut left_alone) = (Vec::new(), Vec::new());
        for tool in tools.as_array().into_iter().flatten() {
            let (name, permitted) = (tool["name"].as_str().unwrap_or_default(), self.options.calls.permits(tool));
            // Of two tools with one name, either might be the one that runs.
            *self.permitted.entry(name.to_owned()).or_insert(true) &= permitted;
            if permitted {
                calls.push(
                    json!({"name": name, "arguments": samples::instance(&tool["inputSchema"], Fill::Everything)}),
                );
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
        calls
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
    requests.extend(first("prompts").map(|prompt| {
        let names =
            prompt["arguments"].as_array().into_iter().flatten().filter_map(|argument| argument["name"].as_str());
        let arguments: Map<_, _> = names.map(|name| (name.to_owned(), "1".into())).collect();
        request(&"prompts/get".into(), json!({"name": prompt["name"], "arguments": arguments}))
    }));
    requests.extend(first("calls").map(|call| request(&"tools/call".into(), call.clone())));
    requests
}
