//! What the user wants sent: one request, or scenarios with weights.

use std::sync::Arc;

use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::language::{
    Action, Diagnostic, Exchange, Node, NodeKind, Payload, Place, Scenario, Setting, Source, Step, Variables, When,
};
use mcp_proctor_scenarios::wire::declares;
use serde_json::{Map, Value, json};

use super::mix::{ITERATION, Mix, exchange};
use crate::Error;
use crate::connect::detect::Handshake;

/// What a benchmark sends. By default, it is a list or discovery request that changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Work {
    scenarios: Vec<Scenario>,
    variables: Map<String, Value>,
}

impl Work {
    /// Calls one tool. `expect` is a pattern for each result, in YAML or JSON.
    pub fn tool(name: &str, arguments: Value, expect: Option<&str>) -> Result<Work, Diagnostic> {
        Work::request("tools/call", Some(json!({"name": name, "arguments": arguments})), expect)
    }

    /// Sends one request, with `params` taken as they are.
    pub fn request(method: &str, params: Option<Value>, expect: Option<&str>) -> Result<Work, Diagnostic> {
        let source = Source::new("--expect", expect.unwrap_or_default());
        let patterns = Node::documents(&source)?;
        if expect.is_some() && patterns.len() != 1 {
            return Err(Diagnostic::unplaced("--expect takes one pattern"));
        }
        // The request becomes a scenario of one step. Its params go in as a variable, so `${…}` in them stays as it is.
        let place = Place::new(&source, 0..0);
        let node = |kind| Node { place: place.clone(), kind };
        let text = |text: &str| node(NodeKind::Scalar(text.into()));
        let method_node = text(&method.replace("${", "$${"));
        let params_node = text("${params}");
        let mut members = vec![("request", &method_node)];
        if params.is_some() {
            members.push(("params", &params_node));
        }
        if let Some(pattern) = patterns.first() {
            members.push(("result", pattern));
        }
        let steps = node(NodeKind::List(vec![Node::map(&place, members)]));
        let subject = params.as_ref().and_then(|params| params["name"].as_str().or(params["uri"].as_str()));
        let name = text(format!("{method} {}", subject.unwrap_or_default()).trim());
        let scenario = Scenario::parse(&Node::map(&place, [("name", &name), ("steps", &steps)]))?;
        Work::scenarios(vec![scenario], Map::from_iter([("params".to_owned(), params.into())]))
    }

    /// A mix of scenarios, each started as often as its `weight` says. Their steps are requests and waits.
    pub fn scenarios(scenarios: Vec<Scenario>, variables: Map<String, Value>) -> Result<Work, Diagnostic> {
        for scenario in &scenarios {
            for step in scenario.all_steps() {
                check_step(step)?;
            }
            let place = &scenario.heading.place;
            if scenario.client.is_some() {
                return Err(place.error("`bench` opens the sessions itself, so it cannot follow `client`"));
            }
            let is_unknown = |name: &str| name != ITERATION && !variables.contains_key(name);
            if let Some((name, place)) = scenario.inputs.iter().find(|(name, _)| is_unknown(name)) {
                return Err(place
                    .error(format!("`{name}` has no value"))
                    .with_help(format!("pass --var {name}=VALUE")));
            }
        }
        Ok(Work { scenarios, variables })
    }

    /// The default work: a request that the server has, and that changes nothing.
    fn harmless(handshake: &Handshake) -> Work {
        let method = if declares(&handshake.result["capabilities"], "tools") {
            "tools/list"
        } else if handshake.revision.is_modern() {
            "server/discover"
        } else {
            "ping"
        };
        Work::request(method, None, None).expect("a request with no params is valid")
    }

    /// The scenarios and steps that apply to a server.
    pub(super) fn mix(&self, handshake: &Handshake, transport: Transport) -> Result<Mix, Error> {
        if self.scenarios.is_empty() {
            return Work::harmless(handshake).mix(handshake, transport);
        }
        let mut mix = Mix::default();
        let given = Variables::over(Arc::new(self.variables.clone()));
        for scenario in &self.scenarios {
            let mut variables = given.clone();
            scenario.set_variables(&mut variables, &self.variables).map_err(|error| Error::Input(error.to_string()))?;
            let setting = Setting { capabilities: &handshake.result["capabilities"], variables: &variables };
            let applies = |when: &When| when.applies_to(handshake.revision, transport) && when.unmet(setting).is_none();
            let applicable = |steps: &[Step]| steps.iter().filter(|step| applies(&step.when)).cloned().collect();
            let filtered = Scenario {
                setup: applicable(&scenario.setup),
                steps: applicable(&scenario.steps),
                cleanup: applicable(&scenario.cleanup),
                ..scenario.clone()
            };
            let sends_something = filtered.steps.iter().any(|step| exchange(step).is_some());
            if applies(&scenario.heading.when) && sends_something {
                mix.add(filtered, variables);
            } else {
                mix.left_out.push(scenario.heading.name.clone());
            }
        }
        if mix.sequences.is_empty() {
            return Err(Error::Unusable("no scenario applies to this server".to_owned()));
        }
        Ok(mix)
    }
}

/// Refuses a step that cannot be played under load.
fn check_step(step: &Step) -> Result<(), Diagnostic> {
    let is_playable = matches!(step.action, Action::Wait(_)) || exchange(step).is_some_and(is_plain_request);
    if is_playable && step.or_skip.is_none() {
        return Ok(());
    }
    Err(step.place.error("`bench` cannot play this step").with_help(
        "it plays `request`, `tool` and `wait`, without `background`, `envelope`, `eventually`, `invalid`, \
         `no_reply` or `or_skip`, and `use` without `with`",
    ))
}

/// Whether a step sends a valid request and waits for its reply.
fn is_plain_request(exchange: &Exchange) -> bool {
    let is_request = matches!(exchange.payload, Payload::Request { .. } | Payload::Tool { .. });
    let is_valid = !exchange.invalid && exchange.envelope.is_none();
    let awaits_reply = exchange.background.is_none() && !exchange.expect.allows_no_reply();
    is_request && is_valid && awaits_reply && exchange.eventually.is_none()
}
