//! Chooses which of a server's tools are called, and with what.

use std::collections::BTreeSet;

use mcp_proctor_scenarios::json::clip;
use serde_json::{Map, Value, json};

use super::player::spread;
use super::stage::{SHORT_PATIENCE, Stage};
use crate::connect::session::Session;
use crate::options::Purpose;
use crate::tools::{self, Arguments, Fill};

/// How many tools get several sets of arguments.
const MAX_TRIED_TOOLS: usize = 200;
/// How many tools are called to learn which arguments succeed, and how often each at most.
const MAX_REHEARSED_TOOLS: usize = 20;
const MAX_REHEARSALS: usize = 4;

impl Stage<'_> {
    /// One good call for each permitted tool, those that were seen to fail last; and all that the tools are tried with.
    pub async fn plan_calls(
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
                calls.push(call(&tools::instance(&tool["inputSchema"], Fill::Everything)));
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
            let (id, patience) = (session.start(request), self.work_patience("tools/call"));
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

    pub fn permitted_tools<'v>(&mut self, tools: &'v Value) -> Vec<&'v Value> {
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
