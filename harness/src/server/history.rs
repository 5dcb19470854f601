//! How a server has behaved so far in one revision. Later scenarios use it to avoid waiting for the same thing twice.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Finding;
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json::clip;
use serde_json::Value;

use crate::connect::session::RequestKind;

/// How many connections in a row may fail to open before we stop trying.
const MAX_FAILED_OPENINGS: usize = 2;
/// A server may end a session at any time. A run is incomplete once it has lost this many,
const MAX_LOST_SESSIONS: usize = 10;
/// or once that has kept this many scenarios from their end, or one in four.
const MAX_UNFINISHED_SCENARIOS: usize = 3;
/// How many of the tools that block the server are tried further.
const MAX_BLOCKING_CALLS: usize = 2;
/// How often the cause of a death may be sought in vain.
const MAX_FAILED_SEARCHES: usize = 2;
/// How many of the failures that did not last a remark quotes, and how much of each.
const QUOTED_FAILURES: usize = 2;
const QUOTED_CHARS: usize = 120;

/// What slow work is charged to. Each account may take about one timeout for work, and is then left out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum WorkAccount {
    Tool(String),
    /// A scenario that is about slow work gets time of its own for each tool.
    ToolInScenario {
        tool: String,
        scenario: String,
    },
    /// All tasks share one account.
    Tasks,
}

/// The requests that the server has been reported for leaving unanswered.
#[derive(Clone, Default)]
pub struct Unanswered {
    /// The requirement that it broke by letting a wait run out.
    silence: Option<RequirementId>,
    /// The requests that it has never answered.
    requests: HashMap<RequestKind, RequirementId>,
}

/// How the valid calls of the server's tools have fared.
#[derive(Clone, Default)]
pub struct CallRecord {
    pub has_result: bool,
    /// How one of them was refused.
    pub refusal: Option<String>,
    /// The arguments that we made up cannot be the reason for that.
    pub is_regardless_of_arguments: bool,
}

#[derive(Default)]
struct LostSessions {
    count: usize,
    finished_scenarios: usize,
    unfinished_scenarios: usize,
}

#[derive(Default)]
pub struct ServerHistory {
    unanswered: Unanswered,
    /// By method: the code of the error that a list got when we first read it.
    list_errors: HashMap<&'static str, i64>,
    calls: CallRecord,
    lost_sessions: LostSessions,
    /// What went wrong and did not repeat.
    excused: BTreeSet<String>,
    work_time: HashMap<WorkAccount, Duration>,
    /// The names of the tools, prompts and resources that we stopped waiting for, which is no fault of theirs.
    too_slow: BTreeSet<String>,
    /// The `params` of calls during which the server answered nothing else.
    blocking_calls: Vec<Value>,
    /// The findings on the tools that end the process a moment after their reply.
    fatal_calls: Vec<Finding>,
    failed_searches_for_fatal_call: usize,
    tools_that_ask: BTreeSet<String>,
    /// The request ids that the server is known to fail on.
    unusable_ids: Vec<Value>,
    has_tool_answered: bool,
    has_closed_a_session: bool,
    lingers: bool,
    /// Why each of the latest connections failed to open, since one last did open.
    failed_openings: Vec<String>,
    /// A session changed the log level, and was lost before it could set it back.
    owes_log_level: bool,
    remarks: BTreeSet<String>,
    caveats: BTreeSet<String>,
    incomplete: BTreeSet<String>,
}

/// What a revision adds to the report besides its verdicts.
pub struct Notes {
    pub remarks: BTreeSet<String>,
    /// Remarks that say what was not judged.
    pub caveats: BTreeSet<String>,
    /// Reasons why the run is incomplete.
    pub incomplete: BTreeSet<String>,
}

impl ServerHistory {
    /// `lingers` says that the server's process is already known not to exit when its stdin closes.
    pub fn new(lingers: bool) -> ServerHistory {
        ServerHistory { lingers, ..ServerHistory::default() }
    }

    pub fn remark(&mut self, remark: String) {
        self.remarks.insert(remark);
    }

    pub fn caveat(&mut self, caveat: String) {
        self.caveats.insert(caveat);
    }

    pub fn leave_incomplete(&mut self, reason: String) {
        self.incomplete.insert(reason);
    }

    /// The requirement that the server broke by leaving a request unanswered, if it has.
    pub fn silence(&self) -> Option<RequirementId> {
        self.unanswered.silence
    }

    pub fn note_silence(&mut self, requirement: RequirementId) {
        self.unanswered.silence = Some(requirement);
    }

    /// The requirement under which the server was reported for never answering such a request.
    pub fn never_answers(&self, kind: &RequestKind) -> Option<RequirementId> {
        self.unanswered.requests.get(kind).copied()
    }

    pub fn note_never_answered(&mut self, kind: RequestKind, requirement: RequirementId) {
        self.unanswered.requests.insert(kind, requirement);
    }

    pub fn unanswered(&self) -> Unanswered {
        self.unanswered.clone()
    }

    /// Goes back to what was known before an attempt whose findings do not count, or not yet.
    pub fn restore_unanswered(&mut self, earlier: Unanswered) {
        self.unanswered = earlier;
    }

    pub fn list_error(&self, method: &str) -> Option<i64> {
        self.list_errors.get(method).copied()
    }

    pub fn note_list_error(&mut self, method: &'static str, code: i64) {
        self.list_errors.insert(method, code);
    }

    pub fn calls(&self) -> &CallRecord {
        &self.calls
    }

    pub fn note_call_result(&mut self) {
        self.calls.has_result = true;
    }

    pub fn note_call_refusal(&mut self, refusal: String, is_regardless_of_arguments: bool) {
        if !self.calls.is_regardless_of_arguments {
            self.calls.refusal = Some(refusal);
            self.calls.is_regardless_of_arguments = is_regardless_of_arguments;
        }
    }

    /// Notes how many sessions a scenario lost, and whether it got to its end.
    pub fn note_scenario(&mut self, lost_sessions: usize, is_finished: bool) {
        self.lost_sessions.count += lost_sessions;
        self.lost_sessions.finished_scenarios += usize::from(is_finished);
        self.lost_sessions.unfinished_scenarios += usize::from(!is_finished);
    }

    pub fn excuse(&mut self, failures: impl IntoIterator<Item = String>) {
        self.excused.extend(failures);
    }

    pub fn work_time(&self, account: &WorkAccount) -> Duration {
        self.work_time.get(account).copied().unwrap_or_default()
    }

    pub fn charge_work(&mut self, account: WorkAccount, time: Duration) {
        let spent = self.work_time.entry(account).or_default();
        *spent = spent.saturating_add(time);
    }

    pub fn has_charged_work(&self) -> bool {
        !self.work_time.is_empty()
    }

    pub fn note_too_slow(&mut self, name: String) {
        self.too_slow.insert(name);
    }

    /// For a tool that has turned out to be faulty, and not slow.
    pub fn forget_too_slow(&mut self, name: &str) {
        self.too_slow.remove(name);
    }

    pub fn blocking_calls(&self) -> &[Value] {
        &self.blocking_calls
    }

    pub fn note_blocking_call(&mut self, params: Value) {
        let is_new = self.blocking_calls.iter().all(|known| known["name"] != params["name"]);
        if is_new && self.blocking_calls.len() < MAX_BLOCKING_CALLS {
            self.blocking_calls.push(params);
        }
    }

    pub fn fatal_call_of(&self, tool: &str) -> Option<&Finding> {
        self.fatal_calls.iter().find(|finding| finding.about.tool.as_deref() == Some(tool))
    }

    pub fn may_search_for_fatal_call(&self) -> bool {
        self.failed_searches_for_fatal_call < MAX_FAILED_SEARCHES
    }

    pub fn note_search_for_fatal_call(&mut self, found: Option<&Finding>) {
        self.failed_searches_for_fatal_call += usize::from(found.is_none());
        self.fatal_calls.extend(found.cloned());
    }

    pub fn has_tool_answered(&self) -> bool {
        self.has_tool_answered
    }

    pub fn note_tool_answered(&mut self) {
        self.has_tool_answered = true;
    }

    /// Whether a tool has asked for input.
    pub fn has_asked(&self, tool: &str) -> bool {
        self.tools_that_ask.contains(tool)
    }

    pub fn note_asked(&mut self, tool: &str) {
        self.tools_that_ask.insert(tool.to_owned());
    }

    pub fn unusable_ids(&self) -> &[Value] {
        &self.unusable_ids
    }

    pub fn note_unusable_id(&mut self, id: Value) {
        self.unusable_ids.push(id);
    }

    pub fn lingers(&self) -> bool {
        self.lingers
    }

    pub fn has_closed_a_session(&self) -> bool {
        self.has_closed_a_session
    }

    pub fn note_closed(&mut self, lingered: bool) {
        self.has_closed_a_session = true;
        self.lingers |= lingered;
    }

    /// If connections keep failing to open, the reason to give for not trying another.
    pub fn reason_not_to_connect(&self) -> Option<String> {
        self.failed_openings.get(MAX_FAILED_OPENINGS - 1).cloned()
    }

    pub fn note_opened(&mut self) {
        self.failed_openings.clear();
    }

    pub fn note_failed_opening(&mut self, reason: String) {
        self.failed_openings.push(reason);
    }

    pub fn owes_log_level(&self) -> bool {
        self.owes_log_level
    }

    pub fn set_owes_log_level(&mut self, owes: bool) {
        self.owes_log_level = owes;
    }

    pub fn notes(&self, work_timeout: Duration) -> Notes {
        let mut notes =
            Notes { remarks: self.remarks.clone(), caveats: self.caveats.clone(), incomplete: self.incomplete.clone() };
        if !self.too_slow.is_empty() {
            let names = self.too_slow.iter().cloned().collect::<Vec<_>>().join(", ");
            let text = format!(
                "not judged fully, as it took more than {work_timeout:?}: {names}; raise --timeout to wait longer"
            );
            // If no tool ever answered, a pass would say nothing about the server's tools.
            if self.has_charged_work() && !self.has_tool_answered {
                notes.incomplete.insert(text);
            } else {
                notes.caveats.insert(text);
            }
        }
        self.add_note_on_lost_sessions(&mut notes);
        if !self.excused.is_empty() {
            let first_lines =
                self.excused.iter().filter_map(|failure| failure.lines().next()).map(|line| clip(line, QUOTED_CHARS));
            let quoted = first_lines.take(QUOTED_FAILURES).collect::<Vec<_>>().join("; ");
            let more = if self.excused.len() > QUOTED_FAILURES { "; and more" } else { "" };
            notes.caveats.insert(format!("not held against the server, as it did not last: {quoted}{more}"));
        }
        notes
    }

    fn add_note_on_lost_sessions(&self, notes: &mut Notes) {
        let LostSessions { count, finished_scenarios, unfinished_scenarios } = self.lost_sessions;
        let has_too_many_unfinished = unfinished_scenarios >= MAX_UNFINISHED_SCENARIOS
            || (unfinished_scenarios > 0 && unfinished_scenarios * 3 >= finished_scenarios);
        if count >= MAX_LOST_SESSIONS || has_too_many_unfinished {
            notes.incomplete.insert(format!(
                "the server keeps losing sessions: {count} of them got HTTP 404 while in use; \
                 if it runs as several instances, they must share their sessions"
            ));
        } else if unfinished_scenarios > 0 {
            notes
                .caveats
                .insert("not judged fully, as the server ended a session each time that one check was tried".into());
        }
    }
}
