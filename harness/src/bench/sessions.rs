//! Puts load on one server in one revision, in each of the modes of `--sessions`.

use futures_util::future::{join_all, try_join_all};
use mcp_proctor_reports::bench::{FailureKind, Load, Measurement, Operation, Sessions};
use tokio::time::Instant;

use super::client::LoadClient;
use super::meter::Meter;
use super::opener::SessionOpener;
use super::options::Length;
use super::reply::CallFailure;
use super::schedule::{Next, Schedule, Ticket};
use super::usage::ServerProcesses;
use crate::Error;
use crate::connect::session::Session;

/// The sessions that load one server.
pub struct LoadSessions<'a> {
    opener: &'a SessionOpener<'a>,
    pub load: Load,
    /// Whether this is the other server of `--against`.
    is_reference: bool,
    /// The sessions that last through all phases. There are none if each start opens its own.
    clients: Vec<LoadClient<'a>>,
    /// How many starts the earlier phases made.
    iterations: u64,
}

pub struct PhaseEnd {
    pub seconds: f64,
    /// An error if the phase was cut short.
    pub outcome: Result<(), Error>,
}

impl<'a> LoadSessions<'a> {
    /// Opens the sessions that last. They are judged until [`LoadSessions::stop_judging`].
    pub async fn open(opener: &'a SessionOpener<'a>, load: Load, is_reference: bool) -> Result<Self, Error> {
        let count = match load.sessions {
            Sessions::Shared => 1,
            Sessions::PerWorker => load.concurrency,
            Sessions::PerRequest | Sessions::ColdStart => 0,
        };
        let clients = try_join_all((0..count).map(|_| opener.open_client(true))).await?;
        Ok(LoadSessions { opener, load, is_reference, clients, iterations: 0 })
    }

    pub fn stop_judging(&mut self) {
        for client in &mut self.clients {
            self.opener.stop_judging(&mut client.session);
        }
    }

    /// A measurement that names the server and the operations, and has no samples yet.
    pub fn empty_measurement(&self) -> Measurement {
        let SessionOpener { connector, handshake, mix, .. } = self.opener;
        let mut empty =
            Measurement::new(connector.target.to_string(), handshake.revision, connector.transport, self.load);
        empty.identity = handshake.identity();
        empty.is_reference = self.is_reference;
        if self.load.sessions == Sessions::ColdStart {
            empty.operations = vec![Operation::named("launch to first reply")];
        } else {
            empty.operations = mix.operations.clone();
            empty.sequences = mix.totals.clone();
        }
        empty
    }

    /// The processes that we launched, if they last through a phase.
    pub async fn processes(&self) -> Option<ServerProcesses> {
        let mut roots: Vec<u32> = self.clients.iter().filter_map(|client| client.session.process_id()).collect();
        if self.load.sessions != Sessions::ColdStart
            && let Some(http_server) = self.opener.connector.server_id().await
        {
            roots.push(http_server);
        }
        ServerProcesses::of(&roots)
    }

    /// Runs one phase, whose results go to `meter`.
    pub async fn run(&mut self, length: Length, meter: &Meter) -> PhaseEnd {
        let opener = self.opener;
        let timeout = opener.connector.target.timeouts.reply;
        let schedule = Schedule::new(meter.began, self.iterations, length, self.load.rate, timeout);
        let outcomes = match self.load.sessions {
            Sessions::ColdStart => {
                time_cold_starts(opener, &schedule, meter).await;
                Vec::new()
            }
            Sessions::PerRequest => {
                join_all((0..self.load.concurrency).map(|_| run_with_new_sessions(opener, &schedule, meter))).await
            }
            Sessions::Shared | Sessions::PerWorker => {
                let slots = self.load.concurrency / self.clients.len();
                join_all(self.clients.iter_mut().map(|client| client.drive(&schedule, slots, meter))).await
            }
        };
        self.iterations += schedule.issued();
        // At a fixed rate the last reply can come before the phase's time is up, which must not inflate the throughput.
        let scheduled = schedule.scheduled_time().min(length.time.unwrap_or_default());
        let seconds = meter.began.elapsed().max(scheduled).as_secs_f64();

        let has_transport_failure = |operation: &Operation| operation.failures.contains_key(&FailureKind::Transport);
        let server_may_be_gone = meter.lock().operations.iter().any(has_transport_failure);
        if server_may_be_gone && let Some(exit) = opener.connector.server_exit().await {
            return PhaseEnd { seconds, outcome: Err(Error::Unusable(exit)) };
        }
        PhaseEnd { seconds, outcome: outcomes.into_iter().collect() }
    }

    pub async fn close(mut self) -> Result<(), Error> {
        self.stop_judging();
        join_all(self.clients.iter_mut().map(LoadClient::close)).await.into_iter().collect()
    }
}

/// One worker, which opens a new session for each start.
async fn run_with_new_sessions(opener: &SessionOpener<'_>, schedule: &Schedule, meter: &Meter) -> Result<(), Error> {
    let mut has_room_since = meter.began;
    loop {
        let now = Instant::now();
        match schedule.next(now) {
            Next::Start(ticket) => {
                if schedule.has_fixed_rate() {
                    meter.note_start(ticket.due, has_room_since, now);
                }
                start_in_new_session(opener, ticket, meter).await?;
                if meter.is_warm_up && meter.lock().failed() > 0 {
                    schedule.stop();
                }
                has_room_since = Instant::now();
            }
            Next::Missed(ticket, count) => meter.miss(&opener.mix, ticket, count),
            Next::Later => schedule.next_due().await,
            Next::Over => return Ok(()),
        }
    }
}

async fn start_in_new_session(opener: &SessionOpener<'_>, ticket: Ticket, meter: &Meter) -> Result<(), Error> {
    let mut client = match opener.open_client(meter.is_warm_up).await {
        Ok(client) => client,
        Err(error) => {
            let sequence = &opener.mix.sequences[opener.mix.choose(ticket.iteration)];
            meter.fail(sequence, 0, Instant::now(), CallFailure::new(FailureKind::Transport, error.to_string()));
            // Opening can fail without ever waiting, and Ctrl-C must still be noticed.
            tokio::task::yield_now().await;
            return Ok(());
        }
    };
    client.start(ticket, meter)?;
    let mut outcome = client.drive(&Schedule::empty(), 1, meter).await;
    if client.session.lost().is_some() {
        // Here a lost session is just one failed request, which has been counted.
        outcome = Ok(());
    }
    opener.stop_judging(&mut client.session);
    outcome.and(client.close().await)
}

/// Launches the server anew for each start, and times it up to its first reply.
async fn time_cold_starts(opener: &SessionOpener<'_>, schedule: &Schedule, meter: &Meter) {
    while let Next::Start(_) = schedule.next(Instant::now()) {
        opener.connector.stop().await;
        let launched = Instant::now();
        let opened = launch_and_open(opener, meter.is_warm_up).await;
        let at = meter.began.elapsed();
        match opened {
            Ok(mut session) => {
                meter.lock().succeed(0, at, launched.elapsed());
                opener.stop_judging(&mut session);
                session.close(false).await;
            }
            Err(error) => meter.lock().fail(0, at, FailureKind::Transport, 1, || error.to_string()),
        }
    }
}

/// An HTTP server is launched by `restart`, and a stdio server by opening a session.
async fn launch_and_open(opener: &SessionOpener<'_>, is_judged: bool) -> Result<Session, Error> {
    opener.connector.restart().await?;
    opener.open_session(is_judged).await
}
