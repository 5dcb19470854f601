//! One session under load. Every load shape is this one loop, with a schedule and a number of slots.

use std::pin::pin;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::bench::FailureKind;
use mcp_proctor_scenarios::language::{Action, Exchange, Step, Variables};
use tokio::time::{Instant, sleep_until};

use super::meter::Meter;
use super::reply::{self, Failure};
use super::schedule::{Next, Schedule, Ticket};
use super::work::{ITERATION, Mix, exchange};
use crate::connect::session::{Call, CallId, Draft, Session};

/// How often a client with nothing in flight looks at its clock.
const IDLE: Duration = Duration::from_secs(3600);

pub struct Client<'a> {
    pub session: Session,
    mix: &'a Mix,
    /// For each sequence, the variables that its setup left.
    variables: Vec<Variables>,
    /// For each sequence, first requests that have been answered, and can be sent again under a new id.
    spare: Vec<Vec<Draft>>,
    flying: HashMap<CallId, Flight>,
    /// Those at a `wait` step.
    resting: Vec<Flight>,
    /// No deadline comes before this.
    alarm: Instant,
}

/// One start of a sequence, on its way through the steps.
struct Flight {
    sequence: usize,
    step: usize,
    variables: Variables,
    began: Instant,
    /// When the current step was due.
    due: Instant,
    deadline: Instant,
}

impl<'a> Client<'a> {
    /// Plays each sequence's setup on a session that is open.
    pub async fn set_up(mut session: Session, mix: &'a Mix) -> Result<Client<'a>, String> {
        let mut variables = Vec::new();
        for sequence in &mix.sequences {
            let mut own = sequence.variables.clone();
            for step in &sequence.scenario.setup {
                play_alone(&mut session, sequence, step, &mut own).await?;
            }
            variables.push(own);
        }
        let (spare, alarm) = (vec![Vec::new(); variables.len()], Instant::now() + IDLE);
        Ok(Client { session, mix, variables, spare, flying: HashMap::default(), resting: Vec::new(), alarm })
    }

    /// Plays each step of each cleanup, and ends the session. Returns the first failure.
    pub async fn close(&mut self) -> Result<(), String> {
        let mut outcome = Ok(());
        let is_open = self.session.lost().is_none();
        for (sequence, variables) in self.mix.sequences.iter().zip(&mut self.variables).filter(|_| is_open) {
            for step in &sequence.scenario.cleanup {
                outcome = outcome.and(play_alone(&mut self.session, sequence, step, variables).await);
            }
        }
        self.session.close(false).await;
        outcome
    }

    /// Starts what the schedule gives, with at most `slots` under way, until it is over and all have ended.
    pub async fn drive(&mut self, schedule: &Schedule, slots: usize, meter: &Meter) -> Result<(), String> {
        let mut alarm = pin!(sleep_until(self.alarm));
        let mut has_room_since = meter.began;
        loop {
            let (mut is_waiting, mut is_over) = (false, self.session.lost().is_some());
            while !(is_waiting || is_over) && self.under_way() < slots {
                let now = Instant::now();
                match schedule.next(now) {
                    Next::Start(ticket) => {
                        if schedule.is_paced() {
                            meter.note_start(ticket.due, has_room_since, now);
                        }
                        self.begin(ticket, meter)?;
                    }
                    Next::Missed(ticket, count) => meter.miss(self.mix, ticket, count),
                    Next::Later => is_waiting = true,
                    Next::Over => is_over = true,
                }
            }
            if is_over && self.under_way() == 0 {
                return self.session.lost().map_or(Ok(()), |why| Err(format!("the session was lost: {why}")));
            }
            if alarm.deadline() != self.alarm {
                alarm.as_mut().reset(self.alarm);
            }
            let was_full = self.under_way() >= slots;
            tokio::select! {
                biased;
                () = &mut alarm => {
                    if self.expire(meter)? && meter.is_warm_up {
                        // A server that hangs would make a warm-up by count last for hours.
                        schedule.stop();
                    }
                }
                (id, call) = self.session.next_ended() => self.conclude(id, call, meter)?,
                () = schedule.ring(), if is_waiting => {}
            }
            if was_full && schedule.is_paced() {
                has_room_since = Instant::now();
            }
        }
    }

    fn under_way(&self) -> usize {
        self.flying.len() + self.resting.len()
    }

    pub fn begin(&mut self, Ticket { iteration, due }: Ticket, meter: &Meter) -> Result<(), String> {
        let sequence = self.mix.choose(iteration);
        let mut variables = self.variables[sequence].clone();
        if self.mix.sequences[sequence].reads_iteration {
            variables.set(ITERATION, iteration.into());
        }
        self.advance(Flight { sequence, step: 0, variables, began: due, due, deadline: due }, meter)
    }

    /// Starts the step that a flight has come to.
    fn advance(&mut self, mut flight: Flight, meter: &Meter) -> Result<(), String> {
        let sequence = &self.mix.sequences[flight.sequence];
        let Some(step) = sequence.scenario.steps.get(flight.step) else {
            sequence.whole.inspect(|whole| meter.lock().sequences[*whole].latency.record(flight.due - flight.began));
            return Ok(());
        };
        if let Action::Wait(pause) = step.action {
            flight.deadline = flight.due + pause;
            self.alarm = self.alarm.min(flight.deadline);
            self.resting.push(flight);
        } else if let Some(exchange) = exchange(step) {
            let draft = self.draft(&flight, exchange)?;
            let id = self.session.start(draft);
            flight.deadline = self.session.call(id).started + sequence.patience(step, self.session.timeouts().reply);
            self.alarm = self.alarm.min(flight.deadline);
            self.flying.insert(id, flight);
        }
        Ok(())
    }

    fn draft(&mut self, flight: &Flight, exchange: &Exchange) -> Result<Draft, String> {
        let mut draft = match self.spare[flight.sequence].pop_if(|_| flight.step == 0) {
            Some(draft) => draft,
            None => {
                let answers = &self.mix.sequences[flight.sequence].scenario.answers;
                let mut draft =
                    self.session.draft(exchange, &flight.variables, answers).map_err(|error| error.to_string())?;
                if self.session.transport().is_http() && draft.headers.is_none() {
                    draft.headers = Some(self.session.headers_for(&draft));
                }
                draft
            }
        };
        self.session.renew(&mut draft);
        Ok(draft)
    }

    fn conclude(&mut self, id: CallId, call: Call, meter: &Meter) -> Result<(), String> {
        let Some(mut flight) = self.flying.remove(&id) else { return Ok(()) };
        let sequence = &self.mix.sequences[flight.sequence];
        let exchange = exchange(&sequence.scenario.steps[flight.step]).expect("only an exchange makes a call");
        let (outcome, ended) = (reply::check(&call, exchange, &mut flight.variables), call.started + call.elapsed);
        if outcome.is_ok() {
            meter.succeed(sequence.operations[flight.step], flight.due, &call);
        }
        if flight.step == 0 && !sequence.reads_iteration && call.is_first_round() {
            self.spare[flight.sequence].push(call.draft);
        }
        match outcome {
            Ok(()) => return self.advance(Flight { step: flight.step + 1, due: ended, ..flight }, meter),
            Err(failure) => meter.fail(sequence, flight.step, ended, failure),
        }
        Ok(())
    }

    /// Ends the waits that are over, and gives up on replies that are overdue. Returns whether there were any of those.
    fn expire(&mut self, meter: &Meter) -> Result<bool, String> {
        let now = Instant::now();
        let overdue: Vec<_> = self.flying.extract_if(|_, flight| flight.deadline <= now).collect();
        for (id, flight) in &overdue {
            self.session.cancel(*id);
            let patience = flight.deadline - self.session.take(*id).started;
            let failure = (FailureKind::Timeout, format!("no response within {patience:?}"));
            meter.fail(&self.mix.sequences[flight.sequence], flight.step, now, failure);
        }
        for flight in self.resting.extract_if(.., |flight| flight.deadline <= now).collect::<Vec<_>>() {
            self.advance(Flight { step: flight.step + 1, due: Instant::now(), ..flight }, meter)?;
        }
        self.alarm =
            self.flying.values().chain(&self.resting).map(|flight| flight.deadline).min().unwrap_or(now + IDLE);
        Ok(!overdue.is_empty())
    }
}

/// Plays a step of a setup or a cleanup.
async fn play_alone(
    session: &mut Session,
    sequence: &super::work::Sequence,
    step: &Step,
    variables: &mut Variables,
) -> Result<(), String> {
    if let Action::Wait(pause) = step.action {
        session.until(pause, |_| false).await;
    }
    let Some(exchange) = exchange(step) else { return Ok(()) };
    let draft = session.draft(exchange, variables, &sequence.scenario.answers).map_err(|error| error.to_string())?;
    let (id, patience) = (session.start(draft), sequence.patience(step, session.timeouts().reply));
    let outcome: Result<(), Failure> = match session.wait(id, patience).await {
        true => reply::check(session.call(id), exchange, variables),
        false => Err((FailureKind::Timeout, format!("no response within {patience:?}"))),
    };
    session.take(id);
    outcome.map_err(|(kind, why)| format!("{}: this step failed with {kind}: {why}", step.place))
}
