//! One session under load. Every kind of load is the loop in [`LoadClient::drive`], with a schedule and some slots.
//!
//! `run` plays one step after another, and stops to work out who is to blame. Here many sequences are under way on one
//! session, so each is a small state that is moved on when its reply comes. Both build their requests with
//! [`Session::draft`], and both check replies with the step's expectation.

use std::pin::pin;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_scenarios::language::{Action, Exchange, Step, Variables};
use tokio::time::{Instant, sleep_until};

use super::meter::Meter;
use super::mix::{ITERATION, Mix, Sequence, exchange};
use super::reply::{self, CallFailure};
use super::schedule::{Next, Schedule, Ticket};
use crate::Error;
use crate::connect::session::{Call, CallId, Draft, Session};

/// The time to which the timer is set while nothing has a deadline.
const IDLE: Duration = Duration::from_secs(3600);

pub struct LoadClient<'a> {
    pub session: Session,
    mix: &'a Mix,
    /// For each sequence, the variables that its `setup` left.
    variables: Vec<Variables>,
    /// For each sequence, first requests that have been answered. Sending one again with a new id saves building it.
    reusable: Vec<Vec<Draft>>,
    awaiting_reply: HashMap<CallId, RunningSequence>,
    at_wait_step: Vec<RunningSequence>,
    /// When to look for passed deadlines. None comes before this.
    next_check: Instant,
}

/// One start, on its way through the steps of its sequence.
struct RunningSequence {
    /// The index of the sequence in the mix.
    sequence: usize,
    step: usize,
    variables: Variables,
    began: Instant,
    /// When the current step was due.
    due: Instant,
    /// When the current step times out or, for a `wait`, ends.
    deadline: Instant,
}

impl<'a> LoadClient<'a> {
    /// Plays each sequence's `setup` on a session that is open.
    pub async fn set_up(mut session: Session, mix: &'a Mix) -> Result<LoadClient<'a>, Error> {
        let mut variables = Vec::new();
        for sequence in &mix.sequences {
            let mut own = sequence.variables.clone();
            for step in &sequence.scenario.setup {
                play_unmeasured(&mut session, sequence, step, &mut own).await?;
            }
            variables.push(own);
        }
        Ok(LoadClient {
            session,
            mix,
            variables,
            reusable: vec![Vec::new(); mix.sequences.len()],
            awaiting_reply: HashMap::default(),
            at_wait_step: Vec::new(),
            next_check: Instant::now() + IDLE,
        })
    }

    /// Plays every step of every `cleanup`, and ends the session. Returns the first failure.
    pub async fn close(&mut self) -> Result<(), Error> {
        let mut outcome = Ok(());
        if self.session.lost().is_none() {
            for (sequence, variables) in self.mix.sequences.iter().zip(&mut self.variables) {
                for step in &sequence.scenario.cleanup {
                    outcome = outcome.and(play_unmeasured(&mut self.session, sequence, step, variables).await);
                }
            }
        }
        self.session.close(false).await;
        outcome
    }

    /// Makes the schedule's starts, with at most `slots` under way, until it is over and all have ended.
    pub async fn drive(&mut self, schedule: &Schedule, slots: usize, meter: &Meter) -> Result<(), Error> {
        let mut timer = pin!(sleep_until(self.next_check));
        let mut has_room_since = meter.began;
        loop {
            let mut awaits_schedule = false;
            let mut is_over = self.session.lost().is_some();
            while !is_over && !awaits_schedule && self.under_way() < slots {
                let now = Instant::now();
                match schedule.next(now) {
                    Next::Start(ticket) => {
                        if schedule.has_fixed_rate() {
                            meter.note_start(ticket.due, has_room_since, now);
                        }
                        self.start(ticket, meter)?;
                    }
                    Next::Missed(ticket, count) => meter.miss(self.mix, ticket, count),
                    Next::Later => awaits_schedule = true,
                    Next::Over => is_over = true,
                }
            }
            if is_over && self.under_way() == 0 {
                return match self.session.lost() {
                    Some(why) => Err(Error::Unusable(format!("the session was lost: {why}"))),
                    None => Ok(()),
                };
            }
            if timer.deadline() != self.next_check {
                timer.as_mut().reset(self.next_check);
            }
            let was_full = self.under_way() >= slots;
            tokio::select! {
                biased;
                () = &mut timer => {
                    let any_timed_out = self.handle_deadlines(meter)?;
                    // A server that hangs would make a warm-up by count last for hours.
                    if any_timed_out && meter.is_warm_up {
                        schedule.stop();
                    }
                }
                (id, call) = self.session.next_ended() => self.handle_reply(id, call, meter)?,
                () = schedule.next_due(), if awaits_schedule => {}
            }
            if was_full && schedule.has_fixed_rate() {
                has_room_since = Instant::now();
            }
        }
    }

    fn under_way(&self) -> usize {
        self.awaiting_reply.len() + self.at_wait_step.len()
    }

    /// Begins the sequence that a ticket stands for.
    pub fn start(&mut self, ticket: Ticket, meter: &Meter) -> Result<(), Error> {
        let Ticket { iteration, due } = ticket;
        let sequence = self.mix.choose(iteration);
        let mut variables = self.variables[sequence].clone();
        if self.mix.sequences[sequence].reads_iteration {
            variables.set(ITERATION, iteration.into());
        }
        self.begin_step(RunningSequence { sequence, step: 0, variables, began: due, due, deadline: due }, meter)
    }

    /// Begins the step that a sequence has come to. After its last step, records the time that it took.
    fn begin_step(&mut self, mut running: RunningSequence, meter: &Meter) -> Result<(), Error> {
        let sequence = &self.mix.sequences[running.sequence];
        let Some(step) = sequence.scenario.steps.get(running.step) else {
            if let Some(total) = sequence.total {
                meter.lock().sequences[total].latency.record(running.due - running.began);
            }
            return Ok(());
        };
        if let Action::Wait(pause) = step.action {
            running.deadline = later(running.due, pause);
            self.next_check = self.next_check.min(running.deadline);
            self.at_wait_step.push(running);
        } else if let Some(exchange) = exchange(step) {
            let draft = self.next_request(&running, exchange)?;
            let id = self.session.start(draft);
            let timeout = sequence.timeout(step, self.session.timeouts().reply);
            running.deadline = later(self.session.call(id).started, timeout);
            self.next_check = self.next_check.min(running.deadline);
            self.awaiting_reply.insert(id, running);
        }
        Ok(())
    }

    fn next_request(&mut self, running: &RunningSequence, exchange: &Exchange) -> Result<Draft, Error> {
        let mut draft = if running.step == 0
            && let Some(draft) = self.reusable[running.sequence].pop()
        {
            draft
        } else {
            let sequence = &self.mix.sequences[running.sequence];
            let mut draft = build_request(&mut self.session, sequence, exchange, &running.variables)?;
            // Setting the headers here lets them be reused with the draft.
            if self.session.transport().is_http() && draft.headers.is_none() {
                draft.headers = Some(self.session.headers_for(&draft));
            }
            draft
        };
        self.session.renew(&mut draft);
        Ok(draft)
    }

    fn handle_reply(&mut self, id: CallId, call: Call, meter: &Meter) -> Result<(), Error> {
        let Some(mut running) = self.awaiting_reply.remove(&id) else { return Ok(()) };
        let sequence = &self.mix.sequences[running.sequence];
        let exchange = exchange(&sequence.scenario.steps[running.step]).expect("only an exchange makes a call");
        let outcome = reply::check(&call, exchange, &mut running.variables);
        let ended = call.started + call.elapsed;
        if outcome.is_ok() {
            meter.succeed(sequence.operations[running.step], running.due, &call);
        }
        if running.step == 0 && !sequence.reads_iteration && call.is_first_round() {
            self.reusable[running.sequence].push(call.draft);
        }
        match outcome {
            Ok(()) => self.begin_step(RunningSequence { step: running.step + 1, due: ended, ..running }, meter),
            Err(failure) => {
                meter.fail(sequence, running.step, ended, failure);
                Ok(())
            }
        }
    }

    /// Gives up on overdue replies, and ends the waits that are over. Returns whether any reply was overdue.
    fn handle_deadlines(&mut self, meter: &Meter) -> Result<bool, Error> {
        let now = Instant::now();
        let overdue: Vec<_> = self.awaiting_reply.extract_if(|_, running| running.deadline <= now).collect();
        for (id, running) in &overdue {
            self.session.cancel(*id);
            let timeout = running.deadline - self.session.take(*id).started;
            meter.fail(&self.mix.sequences[running.sequence], running.step, now, CallFailure::timeout(timeout));
        }
        let done_waiting: Vec<_> = self.at_wait_step.extract_if(.., |running| running.deadline <= now).collect();
        for running in done_waiting {
            self.begin_step(RunningSequence { step: running.step + 1, due: Instant::now(), ..running }, meter)?;
        }
        let deadlines = self.awaiting_reply.values().chain(&self.at_wait_step).map(|running| running.deadline);
        self.next_check = deadlines.min().unwrap_or(now + IDLE);
        Ok(!overdue.is_empty())
    }
}

/// `from + by`, with `by` cut to a year, as the clock overflows on a time that a user may write.
fn later(from: Instant, by: Duration) -> Instant {
    from + by.min(Duration::from_secs(365 * 24 * 3600))
}

fn build_request(
    session: &mut Session,
    sequence: &Sequence,
    exchange: &Exchange,
    variables: &Variables,
) -> Result<Draft, Error> {
    session.draft(exchange, variables, &sequence.scenario.answers).map_err(|error| Error::Input(error.to_string()))
}

/// Plays a step of a `setup` or a `cleanup`, and waits for its end.
async fn play_unmeasured(
    session: &mut Session,
    sequence: &Sequence,
    step: &Step,
    variables: &mut Variables,
) -> Result<(), Error> {
    if let Action::Wait(pause) = step.action {
        session.until(pause, |_| false).await;
    }
    let Some(exchange) = exchange(step) else { return Ok(()) };
    let draft = build_request(session, sequence, exchange, variables)?;
    let id = session.start(draft);
    let timeout = sequence.timeout(step, session.timeouts().reply);
    let outcome = if session.wait(id, timeout).await {
        reply::check(session.call(id), exchange, variables)
    } else {
        Err(CallFailure::timeout(timeout))
    };
    session.take(id);
    outcome.map_err(|CallFailure { kind, message }| {
        Error::Unusable(format!("{}: this step failed with {kind}: {message}", step.place))
    })
}
