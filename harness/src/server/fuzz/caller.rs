//! Makes the calls, tells how each ended, and starts the server afresh when asked. It keeps what was played since then.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::catalogue::{RequirementId, Tag, ids};
use mcp_proctor_scenarios::language::{Answer, Node, Source, Variables};
use mcp_proctor_scenarios::wire::{Cause, Disconnect, TASKS_EXTENSION, is_unrelated_to_request, task_support};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::extract;
use super::folder;
use super::operation::Operation;
use super::step::{Ending, Played, Step, StepId};
use crate::connect::scratch::{Scratch, TEMP_DIR};
use crate::connect::session::{CallId, End, Responder, Session, end_of_task, task_started_by};
use crate::judge::Ledger;
use crate::options::Progress;
use crate::server::context::ServerContext;
use crate::tools::outcome::{self, Reading};
use crate::tools::trace::{self, Trace};

/// The least time between calls to a server on another machine.
const REMOTE_INTERVAL: Duration = Duration::from_millis(100);
/// How often a wait looks for a panic in stderr, after which no reply will come.
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
/// How many times its slowest answer an operation gets, at least.
const SLOWNESS_ALLOWED: u32 = 10;

/// The server cannot be called any more, for this reason.
#[derive(Clone, Debug)]
pub struct Unreachable(pub String);

/// How long to wait for a call of an operation that has answered before. Any other gets the whole timeout for work.
#[derive(Clone, Copy)]
pub enum Patience {
    /// Long enough to tell which of many sequences shows a hang that is known.
    Least,
    /// Long enough to suspect a hang.
    Brief,
    /// Long enough to report one.
    Full,
}

pub struct Caller<'a> {
    context: &'a ServerContext<'a>,
    operations: &'a [Operation],
    session: Session,
    scratch: Scratch,
    /// What was played since the server last started afresh.
    pub history: Vec<Played>,
    /// The size of all replies in `history`.
    pub reply_bytes: usize,
    /// The passes and the counts of calls. Findings go with their steps.
    ledger: Ledger,
    /// For each operation that has answered, the longest that it took.
    slowest: Vec<Option<Duration>>,
    last_id: StepId,
    last_sent: Instant,
}

impl<'a> Caller<'a> {
    pub fn new(
        context: &'a ServerContext<'a>,
        operations: &'a [Operation],
        session: Session,
        scratch: Scratch,
    ) -> Caller<'a> {
        let slowest = vec![None; operations.len()];
        let (history, ledger) = Default::default();
        Caller {
            context,
            operations,
            session,
            scratch,
            history,
            reply_bytes: 0,
            ledger,
            slowest,
            last_id: StepId(0),
            last_sent: Instant::now(),
        }
    }

    pub fn operations(&self) -> &'a [Operation] {
        self.operations
    }

    /// The id that the next step will get.
    pub fn next_id(&self) -> StepId {
        StepId(self.last_id.0 + 1)
    }

    /// The steps from the one with this id on.
    pub fn since(&self, id: StepId) -> &[Played] {
        &self.history[self.history.partition_point(|played| played.step.id < id)..]
    }

    pub fn is_connected(&self) -> bool {
        self.session.lost().is_none()
    }

    pub fn tell_progress(&self, calls: usize, bugs: usize) {
        self.context.options().tell(Progress::Fuzzing { revision: self.context.revision(), calls, bugs });
    }

    pub fn variables(&self) -> Arc<serde_json::Map<String, Value>> {
        self.context.variables().clone()
    }

    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Launches the server again if we can, and otherwise opens a new session.
    pub async fn start_afresh(&mut self) -> Result<(), Unreachable> {
        self.close().await;
        self.context
            .connector()
            .start_afresh(Scratch::default())
            .await
            .map_err(|error| Unreachable(error.to_string()))?;
        self.history.clear();
        self.reply_bytes = 0;
        (self.session, self.scratch) = open_session(self.context).await?;
        Ok(())
    }

    pub async fn pause(&mut self, time: Duration) {
        self.session.pause(time).await;
    }

    pub async fn close(&mut self) {
        self.session.cancel_all();
        let mut ledger = self.session.stop_judging();
        ledger.forget_findings();
        self.ledger.absorb(ledger);
        self.context.close_unjudged(&mut self.session).await;
    }

    pub fn into_ledger(self) -> Ledger {
        self.ledger
    }

    /// Sends the steps at once, waits for them all, and adds them to the history with new ids.
    pub async fn play(&mut self, steps: Vec<Step>, patience: Patience) {
        if !self.context.facts().loopback {
            tokio::time::sleep_until(self.last_sent + REMOTE_INTERVAL * steps.len() as u32).await;
            self.last_sent = Instant::now();
        }
        self.session.skip_stderr();
        let started: Vec<(CallId, Step)> = steps.into_iter().map(|step| (self.start(&step), step)).collect();
        for (id, step) in started {
            self.finish(id, step, patience).await;
        }
    }

    fn start(&mut self, step: &Step) -> CallId {
        let operation = &self.operations[step.operation];
        let mut params = operation.params(&step.arguments);
        if let Some(arguments) = params.get_mut("arguments")
            && let Ok(path) = self.scratch.value(TEMP_DIR)
        {
            *arguments = folder::replace_start(arguments, folder::PLACEHOLDER, &path);
        }
        if self.context.revision().has_core_tasks() && task_support(&operation.definition) == Some("required") {
            params.insert("task".to_owned(), json!({}));
        }
        let session = &mut self.session;
        let mut draft = session.request(operation.method(), Some(params));
        draft.responder = step.answer.as_ref().map(responder);
        session.start(draft)
    }

    /// Waits for a call that was sent for `step`, and adds it to the history.
    pub async fn finish(&mut self, id: CallId, mut step: Step, patience: Patience) {
        self.last_id = self.next_id();
        step.id = self.last_id;
        let operation = &self.operations[step.operation];
        let timeout = self.timeout_for(step.operation, patience);
        let session = &mut self.session;
        let began = Instant::now();
        let mut panic = None;
        let has_ended = |session: &Session| session.call(id).end.is_some() || session.has_malformed_reply(id);
        while session.lost().is_none() && !session.until(LOOK_INTERVAL, has_ended).await && began.elapsed() < timeout {
            panic = session.recent_stderr().and_then(|text| trace::all(&text).into_iter().find(|trace| trace.is_panic));
            if panic.is_some() {
                break;
            }
        }
        let mut call = session.take(id);
        let mut task_ending = None;
        if let Some(task) = task_started_by(&call) {
            task_ending = Some(end_of_task(session, task, call.draft.responder.clone(), timeout).await);
        }
        if call.end == Some(End::Replied) {
            let slowest = &mut self.slowest[step.operation];
            *slowest = (*slowest).max(Some(call.elapsed));
        }
        self.reply_bytes += call.reply_bytes();

        let mut findings = self.take_findings().await;
        let reply = match &task_ending {
            Some(ending) => ending.as_ref().map(Message),
            None => call.reply(),
        };
        let content = reply.and_then(Message::result).map(extract::from_result).unwrap_or_default();
        let ending = match (reply, &call.end) {
            _ if findings.iter().any(|finding| finding.has_tag(Tag::Crash)) => Ending::Crashed,
            _ if call.is_throttled() || call.status().is_some_and(is_unrelated_to_request) => Ending::Unjudged,
            (Some(reply), _) => ending_of(reply, operation, content.data.is_empty()),
            (None, None) if panic.is_some() => {
                findings = Vec::from_iter(panic.map(|trace| self.panic_finding(&trace, operation)));
                Ending::Crashed
            }
            (None, None) if findings.is_empty() && self.is_connected() => {
                let finding = self.hang_finding(operation, timeout).await;
                findings.extend((!operation.may_wait()).then_some(finding));
                Ending::Hung
            }
            (None, _) => match self.death().await {
                Some(finding) => {
                    findings = vec![finding];
                    Ending::Died
                }
                None => Ending::Unjudged,
            },
        };
        if let Some(mut ending) = task_ending.flatten() {
            call.asked.extend(ending["asked"].as_array_mut().map(std::mem::take).unwrap_or_default());
        }
        let sent = extract::from_arguments(&step.arguments);
        self.history.push(Played { step, ending, call: Some(call), content, sent, findings });
    }

    /// Waits a moment, and gives the last step a finding if the server dies in that time.
    pub async fn wait_for_death(&mut self, moment: Duration) {
        if !self.is_connected() {
            return;
        }
        let session = &mut self.session;
        session.pause(moment).await;
        let request = session.request(session.sync_method(), None);
        let has_answered = session.ask_within(request, session.timeouts().work).await.reply().is_some();
        if !has_answered
            && let Some(finding) = self.death().await
            && let Some(last) = self.history.last_mut()
        {
            last.findings.push(finding);
        }
    }

    fn timeout_for(&self, operation: usize, patience: Patience) -> Duration {
        let context = self.context;
        match (self.slowest[operation], patience) {
            (None, Patience::Least | Patience::Brief) => context.work_timeout(),
            (None, Patience::Full) => context.work_timeout().max(context.timeouts().reply),
            (Some(slowest), Patience::Least) => (slowest * 3).max(context.short_timeout() / 8),
            (Some(slowest), Patience::Brief) => (slowest * SLOWNESS_ALLOWED).max(context.short_timeout() / 2),
            (Some(slowest), Patience::Full) => (slowest * SLOWNESS_ALLOWED).max(context.work_timeout()),
        }
    }

    /// The bugs and the broken MUSTs that the rules have seen. Lesser matters of the protocol are for `check`.
    async fn take_findings(&mut self) -> Vec<Finding> {
        let is_wanted = |finding: &Finding| finding.severity == Severity::Error || finding.has_tag(Tag::Bug);
        let session = &mut self.session;
        if session.awaits_trace() {
            session.let_stderr_arrive().await;
        } else if !session.findings().any(is_wanted) {
            return Vec::new();
        }
        let mut ledger = session.take_verdicts();
        let findings = ledger.forget_findings();
        self.ledger.absorb(ledger);
        findings.into_iter().filter(is_wanted).collect()
    }

    pub fn finding(&self, id: RequirementId, signature: String, message: String) -> Finding {
        let finding =
            Ledger::finding(id.requirement(), Role::Server, self.context.revision(), self.context.transport(), message);
        Finding { signature: Some(signature), ..finding }
    }

    fn panic_finding(&self, trace: &Trace, operation: &Operation) -> Finding {
        let words = trace.exception.as_deref().unwrap_or_default();
        let signature =
            trace.place.clone().unwrap_or_else(|| format!("{}: {}", operation.name, outcome::without_values(words)));
        let finding =
            self.finding(ids::BUGS_UNHANDLED_EXCEPTION, signature, format!("it panicked, and never answered: {words}"));
        Finding { stderr: trace.lines.clone(), ..finding }
    }

    async fn hang_finding(&mut self, operation: &Operation, waited: Duration) -> Finding {
        let brief = waited.min(self.context.short_timeout() / 2);
        let session = &mut self.session;
        session.abandon_if_busy(brief).await;
        let others = if session.lost().is_some() {
            "the server answers nothing else either"
        } else {
            "the server still answers other requests"
        };
        // Whatever it is doing would disturb the calls that follow.
        session.abandon(Disconnect::new(Cause::StoppedAnswering, "a call never returned"));
        self.finding(
            ids::BUGS_CALL_HANGS,
            operation.name.clone(),
            format!("no reply within {waited:.1?}, and {others}"),
        )
    }

    /// A finding if a process that we launched has ended.
    async fn death(&mut self) -> Option<Finding> {
        let lost = self.session.lost().filter(|why| why.cause == Cause::Exited).map(Disconnect::to_string);
        let how = match lost {
            Some(how) => how,
            None => self.context.connector().server_exit().await?,
        };
        let operations = self.operations;
        let session = &mut self.session;
        session.abandon(Disconnect::new(Cause::Exited, how.clone()));
        // An SDK logs the exceptions that it has caught, under a heading that names the tool.
        let is_caught =
            |trace: &Trace| trace.is_deliberate || operations.iter().any(|it| trace.heading.contains(&it.name));
        let last_trace = session.last_stderr().and_then(|text| trace::all(&text).pop());
        let trace = last_trace.filter(|trace| !is_caught(trace)).unwrap_or_default();
        let (status, last_lines) = Disconnect::split_stderr(&how);
        let signature =
            trace.place.or(trace.exception.map(|it| outcome::without_values(&it))).unwrap_or_else(|| status.to_owned());
        let stderr = if trace.lines.is_empty() { last_lines } else { trace.lines };
        Some(Finding { stderr, ..self.finding(ids::BUGS_PROCESS_DIED, signature, status.to_owned()) })
    }
}

/// A session in which the server may ask for input and start tasks, and the folder that the server was launched with.
pub async fn open_session(context: &ServerContext<'_>) -> Result<(Session, Scratch), Unreachable> {
    let mut capabilities = Session::full_capabilities(context.revision());
    if context.revision().is_modern() {
        capabilities["extensions"] = json!({ TASKS_EXTENSION: {} });
    }
    let scratch = if context.transport().is_http() { context.connector().scratch().await } else { Scratch::default() };
    let mut session =
        context.new_session(capabilities, scratch.clone()).map_err(|error| Unreachable(error.to_string()))?;
    if let Err(why) = context.open(&mut session, false, &mut Default::default()).await {
        context.close_unjudged(&mut session).await;
        return Err(Unreachable(why.message));
    }
    // The handshake is for `check` to judge.
    session.take_verdicts();
    Ok((session, scratch))
}

fn ending_of(reply: Message<'_>, operation: &Operation, is_prose: bool) -> Ending {
    let read = outcome::read(reply, &operation.definition);
    let has_error_member = || {
        let data = reply.result().and_then(|result| result.get("structuredContent"));
        // Python's SDK wraps some results.
        let data = data.map(|data| data.get("result").unwrap_or(data)).filter(|data| data.is_object()).cloned();
        outcome::says_it_failed(&data.or_else(|| serde_json::from_str(read.text).ok()).unwrap_or_default())
    };
    let is_refusal = match read.reading {
        Reading::Success if is_prose => outcome::reads_as_refusal(read.text),
        Reading::Success => read.text.len() < 500 && has_error_member(),
        _ => true,
    };
    if is_refusal { Ending::Refused(outcome::without_wrappers(read.text).to_owned()) } else { Ending::Succeeded }
}

fn responder(reply: &Value) -> Arc<Responder> {
    let written = json!({ "on": "elicitation/create", "reply": reply });
    let documents = Node::documents(&Source::new("answer", written.to_string())).unwrap_or_default();
    let answers = documents.iter().filter_map(|node| Answer::parse(node).ok()).collect();
    Arc::new(Responder::new(answers, Variables::default()))
}
