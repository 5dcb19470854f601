//! What all scenarios share while one server is judged in one revision: what is known of it, and how to connect.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Cause, Disconnect, is_loopback};
use mcp_proctor_scenarios::{Revision, Role, Transport};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value};

use super::facts::{self, Facts, RESTART, Survey};
use super::history::ServerHistory;
use super::permissions::{ToolPermissions, name_of};
use super::policy::Policy;
use super::tidy;
use crate::Error;
use crate::connect::Connector;
use crate::connect::detect::{Detection, Handshake};
use crate::connect::session::{HeaderParams, Interrupt, Pace, Session, SessionConfig, TimeBudget};
use crate::connect::target::{Address, Timeouts};
use crate::judge::{Judge, Ledger, rules};
use crate::options::Options;

/// How long a fast server gets for a reply that we have reason to doubt will come.
const SHORT_TIMEOUT: Duration = Duration::from_secs(1);
/// How long closing a session may take after an interrupt.
const CLOSING_AFTER_INTERRUPT: Duration = Duration::from_secs(5);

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
}

/// What a session's judge has recorded.
#[derive(Default)]
pub struct SessionRecord {
    pub ledger: Ledger,
    pub conversation: Vec<Line>,
}

impl SessionRecord {
    /// Takes what was recorded since it was last taken.
    pub fn take_from(session: &mut Session) -> SessionRecord {
        SessionRecord { ledger: session.take_verdicts(), conversation: session.take_transcript() }
    }
}

// What is known.
impl<'a> ServerContext<'a> {
    pub fn new(
        connector: &'a Connector,
        options: &'a Options,
        interrupt: &'a Interrupt,
        detection: &Detection,
        handshake: &Handshake,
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
        }
    }

    pub fn adopt_survey(&mut self, survey: Survey, permissions: ToolPermissions) {
        let variables = Arc::make_mut(&mut self.variables);
        for (name, value) in facts::variables(&survey) {
            variables.entry(name).or_insert(value);
        }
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

// Sessions.
impl ServerContext<'_> {
    /// A judged session on which nothing has been sent.
    pub fn new_session(&self, capabilities: Value) -> Result<Session, Error> {
        if let Some(reason) = self.history().reason_not_to_connect() {
            return Err(Error::Unusable(reason));
        }
        if let Some(reason) = self.binding_budget().and_then(TimeBudget::reason_to_stop) {
            return Err(Error::Limit(reason));
        }
        let mut judge = Judge::of_server(rules::all(), self.transport());
        judge.decide(self.revision());
        judge.transcript = self.options.keep_conversations.then(Vec::new);
        if let Some(tools) = &self.assumed_tools {
            judge.conversation.assume_tools(tools.clone());
        }
        let config = SessionConfig {
            judge: Some(judge),
            capabilities: Some(capabilities),
            header_params: self.header_params.clone(),
            sync_method: self.sync_method,
            budget: Some(self.budget.clone()),
            pace: self.pace.clone(),
        };
        Session::with_config(self.connector, self.revision(), config)
    }

    /// Makes the handshake, and remembers if the server can no longer be reached. Its verdict goes into `ledger`.
    pub async fn open(&self, session: &mut Session, listen: bool, ledger: &mut Ledger) -> Result<(), Disconnect> {
        if let Err(error) = session.open(listen).await {
            let cause = self.connector.server_exit().await.unwrap_or_else(|| error.to_string());
            let why = Disconnect::new(Cause::NotOpened, format!("a new connection failed: {cause}"));
            session.abandon(why.clone());
            self.history().note_failed_opening(why.to_string());
            return Err(why);
        }
        self.history().note_opened();
        if let Some(handshake) = session.handshake()
            && !self.revision().is_modern()
        {
            // The server agreed to this revision in detection, so it must agree again.
            let before = &self.facts.server["protocolVersion"];
            let now = &handshake["protocolVersion"];
            let has_changed = *before == self.revision().as_str() && before != now;
            let problem = has_changed.then(|| format!("it agreed to {before} before, and now answers that with {now}"));
            let id = ids::LIFECYCLE_SUPPORTED_VERSION_ECHOED;
            ledger.verdict(id, Role::Server, self.revision(), self.transport(), problem);
        }
        Ok(())
    }

    /// Ends a session, and returns what its judge has recorded. It can be cancelled, and called again.
    pub async fn close(&self, session: &mut Session) -> SessionRecord {
        // Once we are in a hurry, what the server does or fails to do at the end is not held against it.
        let before_interrupt = self.interrupt.is_raised().then(|| SessionRecord::take_from(session));
        let closing = async {
            if self.policy.tidies_up {
                self.tidy_up(session).await;
            }
            session.close(self.judges_next_exit()).await;
        };
        self.interrupt.stops_after(CLOSING_AFTER_INTERRUPT, closing).await;
        self.history().note_closed(session.lingered());
        before_interrupt.unwrap_or_else(|| SessionRecord::take_from(session))
    }

    /// Ends a session that has no judge, and so need not wait to see its process exit.
    pub async fn close_unjudged(&self, session: &mut Session) {
        self.interrupt.stops_after(CLOSING_AFTER_INTERRUPT, session.close(false)).await;
    }

    fn judges_next_exit(&self) -> bool {
        let history = self.history();
        let is_wanted = self.policy.judges_every_exit || !history.has_closed_a_session();
        is_wanted && !history.lingers() && !self.interrupt.is_raised()
    }

    async fn tidy_up(&self, session: &mut Session) {
        let leftovers = session.take_leftovers();
        let has_changed_level = leftovers.log_level.as_deref().is_some_and(|level| level != tidy::USUAL_LOG_LEVEL);
        // Many servers have one level for all sessions, so a later session pays what a lost one owes.
        let owes_level = has_changed_level || self.history().owes_log_level();
        let is_usable = session.lost().is_none() && session.is_ready();
        self.history().set_owes_log_level(owes_level && !is_usable);
        if !is_usable {
            return;
        }
        if owes_level && !tidy::reset_log_level(session).await {
            return;
        }
        tidy::end_subscriptions_and_tasks(session, &leftovers, self.capabilities()).await;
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
