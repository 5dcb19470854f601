//! What all scenarios share while one server is judged in one revision: what is known of it, and how to connect.

mod fatal_calls;
mod sessions;

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_scenarios::wire::is_loopback;
use mcp_proctor_scenarios::{Revision, Transport};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value};
pub use sessions::{SessionRecord, failed_opening};

use super::blame::repeats::Precedents;
use super::facts::{self, Facts, RESTART, Survey};
use super::history::ServerHistory;
use super::permissions::{ToolPermissions, name_of};
use super::policy::Policy;
use crate::connect::Connector;
use crate::connect::detect::{Detection, Handshake};
use crate::connect::session::{HeaderParams, Interrupt, Pace, Session, TimeBudget};
use crate::connect::target::{Address, Timeouts};
use crate::options::Options;

/// How long a fast server gets for a reply that we have reason to doubt will come.
const SHORT_TIMEOUT: Duration = Duration::from_secs(1);

pub struct ServerContext<'a> {
    connector: &'a Connector,
    options: &'a Options,
    interrupt: &'a Interrupt,
    policy: Policy,
    facts: Facts,
    speaks_modern: bool,
    /// Empty unless the server was surveyed.
    survey: Survey,
    /// The facts, the survey, and on top of them the variables that the user gave.
    variables: Arc<Map<String, Value>>,
    permissions: ToolPermissions,
    /// By name: the tools that each new session's judge is told about.
    assumed_tools: Option<Arc<HashMap<String, Value>>>,
    header_params: Arc<HeaderParams>,
    sync_method: Option<&'static str>,
    budget: Arc<TimeBudget>,
    pace: Arc<Pace>,
    history: Mutex<ServerHistory>,
    /// Shared by all revisions of the run.
    precedents: &'a Mutex<Precedents>,
}

// What is known.
impl<'a> ServerContext<'a> {
    pub fn new(
        connector: &'a Connector,
        options: &'a Options,
        interrupt: &'a Interrupt,
        detection: &Detection,
        handshake: &Handshake,
        precedents: &'a Mutex<Precedents>,
    ) -> ServerContext<'a> {
        let policy = Policy::of(options.purpose);
        let facts = gather_facts(connector, options, detection, handshake);
        let mut variables = facts::variables(&facts);
        variables.extend(options.variables.clone());
        ServerContext {
            connector,
            options,
            interrupt,
            facts,
            speaks_modern: detection.modern.is_some(),
            survey: Survey::default(),
            variables: Arc::new(variables),
            permissions: ToolPermissions::default(),
            assumed_tools: None,
            header_params: Arc::default(),
            sync_method: None,
            budget: Arc::new(TimeBudget::new(connector.target.timeouts, policy.retries)),
            pace: detection.pace.clone(),
            history: Mutex::new(ServerHistory::new(detection.lingers && !handshake.revision.is_modern())),
            policy,
            precedents,
        }
    }

    pub fn adopt_survey(&mut self, survey: Survey, permissions: ToolPermissions) {
        let variables = Arc::make_mut(&mut self.variables);
        for (name, value) in facts::variables(&survey) {
            variables.entry(name).or_insert(value);
        }
        let may_write = |tool: &&Value| tool["annotations"]["readOnlyHint"] != true;
        self.budget.set_writing_tools(survey.tools.iter().filter(may_write).map(|tool| name_of(tool).to_owned()));
        self.survey = survey;
        self.permissions = permissions;
    }

    /// Gives every later session what this one has learned about sending requests.
    pub fn learn_from(&mut self, session: &Session) {
        self.header_params = session.header_params();
        self.sync_method = Some(session.sync_method());
    }

    /// Tells the judge of every later session about these tools, so that it can hold results against their schemas.
    pub fn assume_tools(&mut self, tools: Vec<Value>) {
        let by_name = tools.into_iter().map(|tool| (name_of(&tool).to_owned(), tool));
        self.assumed_tools = Some(Arc::new(by_name.collect()));
    }

    pub fn connector(&self) -> &'a Connector {
        self.connector
    }

    pub fn options(&self) -> &'a Options {
        self.options
    }

    pub fn interrupt(&self) -> &'a Interrupt {
        self.interrupt
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn revision(&self) -> Revision {
        self.facts.revision
    }

    pub fn transport(&self) -> Transport {
        self.facts.transport
    }

    /// What the server declared, or `null`.
    pub fn capabilities(&self) -> &Value {
        &self.facts.server["capabilities"]
    }

    /// Whether the server speaks a modern revision, be it this one or not.
    pub fn speaks_modern(&self) -> bool {
        self.speaks_modern
    }

    /// Whether a launched HTTP server is started again for each play. Over stdio every play has a new process anyway.
    pub fn starts_server_afresh(&self) -> bool {
        self.options.starts_afresh(&self.connector.target)
    }

    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    pub fn survey(&self) -> &Survey {
        &self.survey
    }

    pub fn variables(&self) -> &Arc<Map<String, Value>> {
        &self.variables
    }

    pub fn permissions(&self) -> &ToolPermissions {
        &self.permissions
    }

    pub fn history(&self) -> MutexGuard<'_, ServerHistory> {
        self.history.lock()
    }

    pub fn precedents(&self) -> MutexGuard<'_, Precedents> {
        self.precedents.lock()
    }
}

// How long to wait.
impl ServerContext<'_> {
    pub fn timeouts(&self) -> Timeouts {
        self.connector.target.timeouts
    }

    /// The time budget, if this run is held to one.
    pub fn binding_budget(&self) -> Option<&TimeBudget> {
        self.policy.limits_time.then_some(&*self.budget)
    }

    /// A short `wait`, made long enough for the pace at which the server has been answering.
    pub fn paced(&self, wait: Duration) -> Duration {
        self.pace.stretch(wait, self.timeouts().reply)
    }

    /// A `timeout` or a `wait` that a scenario names. A user's is taken as it is.
    pub fn scenario_time(&self, written: Duration) -> Duration {
        if self.policy.stretches_waits { self.paced(written) } else { written }
    }

    pub fn short_timeout(&self) -> Duration {
        self.paced(SHORT_TIMEOUT)
    }

    /// Work that ends within this time is not charged, so that a busy machine does not change what is tried.
    pub fn free_work_time(&self) -> Duration {
        self.paced(SHORT_TIMEOUT / 2)
    }

    /// How long a tool, a prompt or a resource may work.
    pub fn work_timeout(&self) -> Duration {
        self.paced(self.timeouts().work)
    }

    /// The same, but the first call of a tool gets longer, as a run in which no tool answers is incomplete.
    pub fn work_timeout_for(&self, method: &str) -> Duration {
        let is_first_call = {
            let history = self.history();
            method == "tools/call" && !history.has_tool_answered() && !history.has_charged_work()
        };
        if is_first_call { self.work_timeout().max(self.timeouts().reply) } else { self.work_timeout() }
    }
}

fn gather_facts(connector: &Connector, options: &Options, detection: &Detection, handshake: &Handshake) -> Facts {
    let target = &connector.target;
    let url = target.http_url();
    let result_of = |era: &Option<Handshake>| era.as_ref().map_or(Value::Null, |handshake| handshake.result.clone());
    let mut instances = Vec::new();
    if let Address::Http { replicas, .. } = &target.address {
        instances.extend((1..=replicas.len()).map(Value::from));
    }
    if options.restart && target.launch().is_some() {
        instances.push(RESTART.into());
    }
    // A test can say that a server on loopback is to be judged as a remote one.
    let given_loopback = options.variables.get("loopback").and_then(Value::as_bool);
    Facts {
        revision: handshake.revision,
        transport: connector.transport,
        server: handshake.result.clone(),
        legacy: result_of(&detection.legacy),
        modern: result_of(&detection.modern),
        origin: url.map(|url| url.origin().ascii_serialization()),
        loopback: given_loopback.unwrap_or_else(|| url.is_none_or(is_loopback)),
        instances,
    }
}
