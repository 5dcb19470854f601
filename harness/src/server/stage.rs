//! One server in one revision: how to connect to it, what is known of it, and how it has been behaving.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::headers::HeaderParam;
use mcp_proctor_scenarios::wire::{Cause, Disconnect};
use mcp_proctor_scenarios::{Revision, Role};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value, json};

use crate::connect::detect::{Detection, Handshake};
use crate::connect::session::{Session, Strain};
use crate::connect::target::is_loopback;
use crate::connect::transport::Connector;
use crate::judge::{Judge, Ledger, rules};
use crate::options::Options;

/// How long a reply is waited for once the server is known to leave requests unanswered.
pub const SHORT_PATIENCE: Duration = Duration::from_secs(1);
/// How many connections in a row may fail to open before we stop trying.
const MAX_FAILED_OPENINGS: usize = 2;

pub struct Stage<'a> {
    pub connector: &'a Connector,
    pub options: Arc<Options>,
    pub revision: Revision,
    pub capabilities: Value,
    /// The variables that every scenario is given.
    pub facts: Arc<Map<String, Value>>,
    /// Whether each listed tool may be called.
    pub permitted: HashMap<String, bool>,
    /// The list of tools was read to its end, so a name that is not in it is no tool.
    pub knows_all_tools: bool,
    pub header_params: Arc<HashMap<String, Vec<HeaderParam>>>,
    pub marker: Option<&'static str>,
    pub strain: Arc<Strain>,
    experience: Mutex<Experience>,
}

#[derive(Default)]
pub struct Experience {
    /// The requirement that the server broke by leaving a request unanswered.
    pub silence: Option<String>,
    /// How long each tool has kept us waiting.
    pub tool_time: HashMap<String, Duration>,
    /// What outlasted our patience without being at fault.
    pub slow: BTreeSet<String>,
    /// The tools that have asked for input.
    pub asking: BTreeSet<String>,
    /// A tool that we chose to call has answered.
    pub tool_answered: bool,
    pub remarks: BTreeSet<String>,
    pub incomplete: BTreeSet<String>,
    /// It is known whether the process exits when its stdin closes.
    exit_seen: bool,
    lingers: bool,
    failed_openings: Vec<String>,
}

/// What a tool's time is counted under. A scenario that is about slow work gets an allowance of its own.
pub fn time_account(scenario: &Scenario, tool: &str) -> String {
    match scenario.heading.tags.iter().any(|tag| tag == "slow-work") {
        true => format!("{}\n{tool}", scenario.heading.name),
        false => tool.to_owned(),
    }
}

/// The verdicts that a session's judge has reached since they were last taken.
pub fn take_verdicts(session: &mut Session) -> Ledger {
    session.judge.as_mut().map(|judge| std::mem::take(&mut judge.ledger)).unwrap_or_default()
}

/// The conversation since it was last taken, if it is kept.
pub fn take_transcript(session: &mut Session) -> Vec<Line> {
    session.judge.as_mut().and_then(|judge| judge.transcript.as_mut()).map(std::mem::take).unwrap_or_default()
}

impl<'a> Stage<'a> {
    pub fn new(
        connector: &'a Connector,
        options: Arc<Options>,
        detection: &Detection,
        handshake: &Handshake,
    ) -> Stage<'a> {
        let url = connector.target.http_url();
        let mut facts = Map::from_iter([
            ("revision".to_owned(), handshake.revision.as_str().into()),
            ("transport".to_owned(), json!(connector.transport)),
            ("server".to_owned(), handshake.result.clone()),
            ("legacy".to_owned(), detection.legacy.as_ref().map(|handshake| handshake.result.clone()).into()),
            ("modern".to_owned(), detection.modern.as_ref().map(|handshake| handshake.result.clone()).into()),
            ("origin".to_owned(), url.map(|url| url.origin().ascii_serialization()).into()),
            ("instances".to_owned(), super::instances::others(&connector.target, &options).into()),
            ("loopback".to_owned(), url.is_none_or(is_loopback).into()),
        ]);
        facts.extend(options.variables.clone());
        let strain = Strain::new(connector.target.timeouts, options.purpose == super::Purpose::Conformance);
        Stage {
            connector,
            options,
            revision: handshake.revision,
            capabilities: handshake.result["capabilities"].clone(),
            facts: Arc::new(facts),
            permitted: HashMap::default(),
            knows_all_tools: false,
            header_params: Arc::default(),
            marker: None,
            strain: Arc::new(strain),
            experience: Mutex::new(Experience {
                lingers: detection.lingers && !handshake.revision.is_modern(),
                ..Experience::default()
            }),
        }
    }

    pub fn experience(&self) -> MutexGuard<'_, Experience> {
        self.experience.lock()
    }

    /// How long to wait for work. The first call of a tool gets longer, as a run in which none answers is incomplete.
    pub fn work_patience(&self, method: &str) -> Duration {
        let (timeouts, experience) = (self.connector.target.timeouts, self.experience());
        let is_first = method == "tools/call" && !experience.tool_answered && experience.tool_time.is_empty();
        if is_first { timeouts.work.max(timeouts.reply) } else { timeouts.work }
    }

    /// Why the built-in suite goes no further. A user's scenarios are all played, whatever they cost.
    pub fn exhausted(&self) -> Option<String> {
        self.strain.exhausted().filter(|_| self.options.purpose == super::Purpose::Conformance)
    }

    /// A judged session on which nothing has been sent.
    pub fn session(&self, capabilities: Value) -> Result<Session, String> {
        if let Some(reason) = self.experience().failed_openings.get(MAX_FAILED_OPENINGS - 1) {
            return Err(reason.clone());
        }
        self.exhausted().map_or(Ok(()), Err)?;
        let mut judge = Judge::of_server(rules::all(), self.connector.transport);
        judge.decide(self.revision);
        judge.transcript = self.options.keep_conversations.then(Vec::new);
        let mut session = Session::new(self.connector, self.revision, Some(judge))?;
        (session.capabilities, session.marker) = (capabilities, self.marker);
        session.header_params = self.header_params.clone();
        session.strain = Some(self.strain.clone());
        Ok(session)
    }

    /// Makes the handshake, and remembers if the server can no longer be reached.
    pub async fn open(&self, session: &mut Session, listen: bool) -> Result<(), String> {
        let Err(why) = session.open(listen).await else {
            self.experience().failed_openings.clear();
            if let (Some(judge), Some(handshake), false) =
                (&mut session.judge, &session.handshake, self.revision.is_modern())
            {
                // The server has named this revision before, so it supports it.
                let (before, now) = (&self.facts["server"]["protocolVersion"], &handshake["protocolVersion"]);
                let problem = (*before == self.revision.as_str() && before != now)
                    .then(|| format!("it named {before} before, and answers an offer of that with {now}"));
                judge.ledger.verdict(
                    ids::LIFECYCLE_SUPPORTED_VERSION_ECHOED,
                    Role::Server,
                    self.revision,
                    session.transport,
                    problem,
                );
            }
            return Ok(());
        };
        let reason =
            format!("a new connection failed: {}", self.connector.server_exit().await.unwrap_or(why.to_string()));
        session.lost = Some(Disconnect::new(Cause::NotOpened, reason.clone()));
        self.experience().failed_openings.push(reason.clone());
        Err(reason)
    }

    pub async fn close(&self, mut session: Session) -> (Ledger, Vec<Line>) {
        let patient = {
            let experience = self.experience();
            !experience.lingers && (!experience.exit_seen || self.options.purpose == super::Purpose::Conformance)
        };
        session.close(patient).await;
        let ledger = take_verdicts(&mut session);
        let mut experience = self.experience();
        experience.exit_seen = true;
        experience.lingers |= session.lingered;
        (ledger, take_transcript(&mut session))
    }

    /// Remarks for the reader, and reasons why the run is incomplete.
    pub fn closing_words(&self) -> (Vec<String>, Vec<String>) {
        let mut experience = self.experience();
        if !experience.slow.is_empty() {
            let slow = experience.slow.iter().cloned().collect::<Vec<_>>().join(", ");
            let patience = self.connector.target.timeouts.work;
            let words =
                format!("not judged fully, as it took more than {patience:?}: {slow}; raise --timeout to wait longer");
            let no_tool_answered = !experience.tool_answered && !experience.tool_time.is_empty();
            if no_tool_answered {
                experience.incomplete.insert(words)
            } else {
                experience.remarks.insert(words)
            };
        }
        (experience.remarks.iter().cloned().collect(), experience.incomplete.iter().cloned().collect())
    }
}
