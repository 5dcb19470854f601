//! What is sent: one request, or a weighted mix of sequences.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_reports::bench::Operation;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::language::{
    Action, Diagnostic, Exchange, Node, NodeKind, Payload, Place, Scenario, Setting, Source, Step, Variables, When,
};
use mcp_proctor_scenarios::wire::declares;
use serde_json::{Map, Value, json};

use crate::connect::detect::Handshake;

/// The variable that numbers the starts of a run.
pub const ITERATION: &str = "iteration";

/// By default, a list or discovery request that changes nothing.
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
        let (place, patterns) = (Place::new(&source, 0..0), Node::documents(&source)?);
        if expect.is_some() && patterns.len() != 1 {
            return Err(Diagnostic::unplaced("--expect takes one pattern"));
        }
        let node = |kind| Node { place: place.clone(), kind };
        let text = |text: &str| node(NodeKind::Scalar(text.into()));
        let (name, own_params) = (text(&method.replace("${", "$${")), text("${params}"));
        let members =
            [("request", Some(&name)), ("params", params.as_ref().map(|_| &own_params)), ("result", patterns.first())];
        let step = Node::map(&place, members.into_iter().filter_map(|(key, value)| Some((key, value?))));
        let about = params.as_ref().and_then(|params| params["name"].as_str().or(params["uri"].as_str()));
        let title = text(format!("{method} {}", about.unwrap_or_default()).trim());
        let scenario = Node::map(&place, [("name", &title), ("steps", &node(NodeKind::List(vec![step])))]);
        Work::scenarios(vec![Scenario::parse(&scenario)?], Map::from_iter([("params".to_owned(), params.into())]))
    }

    /// A mix of scenarios, each started as often as its `weight` says. Their steps are requests and waits.
    pub fn scenarios(scenarios: Vec<Scenario>, variables: Map<String, Value>) -> Result<Work, Diagnostic> {
        for scenario in &scenarios {
            scenario.all_steps().into_iter().try_for_each(check_step)?;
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

    fn harmless(handshake: &Handshake) -> Work {
        let method = match handshake.revision.is_modern() {
            _ if declares(&handshake.result["capabilities"], "tools") => "tools/list",
            true => "server/discover",
            false => "ping",
        };
        Work::request(method, None, None).expect("a bare request is valid")
    }

    /// What applies to a server, and remarks on what does not.
    pub(super) fn mix(&self, handshake: &Handshake, transport: Transport) -> Result<(Mix, Vec<String>), String> {
        if self.scenarios.is_empty() {
            return Work::harmless(handshake).mix(handshake, transport);
        }
        let (mut mix, mut remarks) = (Mix::default(), Vec::new());
        let given = Variables::over(Arc::new(self.variables.clone()));
        for scenario in &self.scenarios {
            let mut variables = given.clone();
            for (name, template) in scenario.variables.iter().filter(|(name, _)| given.get(name).is_none()) {
                variables.set(name, template.render(&variables).map_err(|error| error.to_string())?);
            }
            let setting = Setting { capabilities: &handshake.result["capabilities"], variables: &variables };
            let applies = |when: &When| when.applies_to(handshake.revision, transport) && when.unmet(setting).is_none();
            let [setup, steps, cleanup] = [&scenario.setup, &scenario.steps, &scenario.cleanup]
                .map(|steps| steps.iter().filter(|step| applies(&step.when)).cloned().collect::<Vec<_>>());
            if applies(&scenario.heading.when) && steps.iter().any(|step| exchange(step).is_some()) {
                mix.add(Scenario { setup, steps, cleanup, ..scenario.clone() }, variables);
            } else {
                remarks.push(format!(
                    "`{}` does not apply in {}, and was left out",
                    scenario.heading.name, handshake.revision
                ));
            }
        }
        if mix.sequences.is_empty() { Err("no scenario applies to this server".to_owned()) } else { Ok((mix, remarks)) }
    }
}

fn check_step(step: &Step) -> Result<(), Diagnostic> {
    let is_request = |exchange: &Exchange| {
        let is_plain = exchange.background.is_none() && !exchange.invalid && !exchange.expect.allows_silence();
        is_plain
            && exchange.envelope.is_none()
            && matches!(exchange.payload, Payload::Request { .. } | Payload::Tool { .. })
    };
    match step.or_skip.is_none() && (matches!(step.action, Action::Wait(_)) || exchange(step).is_some_and(is_request)) {
        true => Ok(()),
        false => Err(step.place.error("`bench` cannot play this step").with_help(
            "it plays `request`, `tool` and `wait`, without `background`, `envelope`, `invalid`, `no_reply` or `or_skip`",
        )),
    }
}

pub(super) fn exchange(step: &Step) -> Option<&Exchange> {
    if let Action::Exchange(exchange) = &step.action { Some(exchange) } else { None }
}

/// The work, cut to one server.
#[derive(Default)]
pub(super) struct Mix {
    pub sequences: Vec<Sequence>,
    /// Empty results for each request, and for each sequence of several.
    pub operations: Vec<Operation>,
    pub wholes: Vec<Operation>,
    weight: u64,
}

pub(super) struct Sequence {
    pub scenario: Scenario,
    pub variables: Variables,
    /// For each step, the index of its operation. A wait has that of the next.
    pub operations: Vec<usize>,
    /// Its index among the wholes.
    pub whole: Option<usize>,
    pub reads_iteration: bool,
    /// The sum of the weights up to and with its own.
    weight_so_far: u64,
}

impl Sequence {
    pub fn patience(&self, step: &Step, usual: Duration) -> Duration {
        step.timeout.or(self.scenario.timeout).unwrap_or(usual)
    }
}

impl Mix {
    fn add(&mut self, scenario: Scenario, variables: Variables) {
        let name = &scenario.heading.name;
        let is_several = scenario.steps.iter().filter_map(exchange).count() > 1;
        let mut operations = Vec::new();
        for (step, number) in scenario.steps.iter().zip(1..) {
            operations.push(self.operations.len());
            let what = match exchange(step).map(|exchange| &exchange.payload) {
                Some(Payload::Request { method: what, .. } | Payload::Tool { name: what, .. }) => what.literal(),
                _ => continue,
            };
            let step_name = format!("{name}: {number}. {}", what.unwrap_or("request"));
            self.operations.push(Operation::named(if is_several { &step_name } else { name }));
        }
        let whole = is_several.then_some(self.wholes.len());
        self.wholes.extend(is_several.then(|| Operation::named(format!("{name}: whole"))));
        self.weight += u64::from(scenario.weight.get());
        let reads_iteration = scenario.heading.place.source.text.contains(ITERATION);
        self.sequences.push(Sequence {
            scenario,
            variables,
            operations,
            whole,
            reads_iteration,
            weight_so_far: self.weight,
        });
    }

    /// The sequence for a start. Steps of the golden ratio spread the sequences evenly, and alike in every run.
    pub fn choose(&self, iteration: u64) -> usize {
        let point =
            ((u128::from(iteration.wrapping_mul(0x9E37_79B9_7F4A_7C15)) * u128::from(self.weight)) >> 64) as u64;
        self.sequences.partition_point(|sequence| sequence.weight_so_far <= point)
    }

    pub fn calls_tools(&self) -> bool {
        let steps = self.sequences.iter().flat_map(|sequence| sequence.scenario.all_steps());
        steps.filter_map(exchange).any(Exchange::may_call_tool)
    }
}
