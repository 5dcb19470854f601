//! One server in one revision, with the sessions that load it.

use std::sync::Arc;

use foldhash::HashMap;
use futures_util::future::{join_all, try_join_all};
use mcp_proctor_reports::bench::{FailureKind, Load, Measurement, Operation, Sessions};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::wire::headers::HeaderParam;
use mcp_proctor_scenarios::{Revisions, Transport};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use super::Length;
use super::client::Client;
use super::meter::Meter;
use super::schedule::{Next, Schedule, Ticket};
use super::usage::Tree;
use super::work::Mix;
use crate::connect::detect::{self, Detection, Handshake, choose_revisions};
use crate::connect::session::Session;
use crate::connect::target::Target;
use crate::connect::transport::Connector;
use crate::judge::{Judge, Ledger, rules};

/// A server whose eras are known.
pub struct Server {
    pub connector: Connector,
    detection: Detection,
}

impl Server {
    pub async fn find(target: Target) -> Result<Server, String> {
        let mut connector = Connector::start(target, true).await?;
        let mut detection = detect::detect(&mut connector, false).await;
        detection.failure.take().map_or(Ok(Server { connector, detection }), Err)
    }

    /// Its handshake in the newest of `wanted` that it speaks.
    pub async fn handshake(&mut self, wanted: Revisions) -> Result<Handshake, String> {
        let newest = [&self.detection.modern, &self.detection.legacy];
        let mut handshake = newest.into_iter().flatten().find(|handshake| wanted.contains(handshake.revision)).cloned();
        if handshake.is_none() {
            handshake = choose_revisions(Some(wanted), &self.connector, &mut self.detection).await.pop();
        }
        handshake.ok_or_else(|| self.detection.failure.take().unwrap_or_default())
    }
}

/// What all sessions of a rig have in common.
pub struct Setup<'a> {
    connector: &'a Connector,
    handshake: Handshake,
    mix: Mix,
    /// What the rules found during the warm-up.
    ledger: &'a Mutex<Ledger>,
    header_params: Arc<HashMap<String, Vec<HeaderParam>>>,
}

pub struct Rig<'a> {
    setup: &'a Setup<'a>,
    pub load: Load,
    pub is_reference: bool,
    /// The sessions that last. There are none if each request has its own.
    clients: Vec<Client<'a>>,
    iterations: u64,
}

impl<'a> Setup<'a> {
    pub async fn new(
        server: &'a Server,
        handshake: Handshake,
        mix: Mix,
        ledger: &'a Mutex<Ledger>,
    ) -> Result<Setup<'a>, String> {
        let (connector, mut header_params) = (&server.connector, Arc::default());
        // The list says which arguments to mirror in headers. It is no part of the work, so it is not judged.
        if handshake.revision.is_modern() && connector.transport == Transport::Http && mix.calls_tools() {
            let mut session = Session::new(connector, handshake.revision, None)?;
            session.list(Listing::Tools).await;
            header_params = session.header_params();
        }
        Ok(Setup { connector, handshake, mix, ledger, header_params })
    }

    /// A session that has had its first reply.
    async fn open(&self, is_judged: bool) -> Result<Session, String> {
        let (revision, transport) = (self.handshake.revision, self.connector.transport);
        let mut judge = is_judged.then(|| Judge::of_server(rules::all(), transport));
        judge.iter_mut().for_each(|judge| judge.decide(revision));
        let mut session = Session::new(self.connector, revision, judge)?;
        let answered = self.mix.sequences.iter().flat_map(|sequence| sequence.scenario.answered_capabilities(revision));
        let capabilities: serde_json::Map<_, _> = answered.collect();
        let is_asked = !capabilities.is_empty();
        session.declare(Value::Object(capabilities));
        let opened = session.open(is_asked).await;
        if opened.is_err() {
            self.stop_judging(&mut session);
        }
        Ok(opened.map(|()| session)?)
    }

    async fn client(&self, is_judged: bool) -> Result<Client<'_>, String> {
        let mut session = self.open(is_judged).await?;
        session.set_header_params(self.header_params.clone());
        Client::set_up(session, &self.mix).await
    }

    fn stop_judging(&self, session: &mut Session) {
        self.ledger.lock().absorb(session.stop_judging());
    }

    /// One worker, which opens a session for each start.
    async fn each_in_a_new_session(&self, schedule: &Schedule, meter: &Meter) -> Result<(), String> {
        let nothing_more =
            Schedule::new(meter.began, 0, Length { time: None, count: Some(0) }, None, Default::default());
        let mut has_room_since = meter.began;
        loop {
            let now = Instant::now();
            match schedule.next(now) {
                Next::Start(ticket) => {
                    if schedule.is_paced() {
                        meter.note_start(ticket.due, has_room_since, now);
                    }
                    self.one_in_a_new_session(ticket, &nothing_more, meter).await?;
                    if meter.is_warm_up && meter.lock().failed() > 0 {
                        schedule.stop();
                    }
                    has_room_since = Instant::now();
                }
                Next::Missed(ticket, count) => meter.miss(&self.mix, ticket, count),
                Next::Later => schedule.ring().await,
                Next::Over => return Ok(()),
            }
        }
    }

    async fn one_in_a_new_session(&self, ticket: Ticket, nothing_more: &Schedule, meter: &Meter) -> Result<(), String> {
        let mut client = match self.client(meter.is_warm_up).await {
            Ok(client) => client,
            Err(why) => {
                let sequence = &self.mix.sequences[self.mix.choose(ticket.iteration)];
                meter.fail(sequence, 0, Instant::now(), (FailureKind::Transport, why));
                // Opening can fail without ever waiting, and an interruption must still be heard.
                tokio::task::yield_now().await;
                return Ok(());
            }
        };
        client.begin(ticket, meter)?;
        let outcome = client.drive(nothing_more, 1, meter).await;
        // A lost session is one failed request here, and has been counted.
        let outcome = if client.session.lost().is_some() { Ok(()) } else { outcome };
        self.stop_judging(&mut client.session);
        outcome.and(client.close().await)
    }

    async fn cold_starts(&self, schedule: &Schedule, meter: &Meter) -> Result<(), String> {
        while let Next::Start(_) = schedule.next(Instant::now()) {
            self.connector.stop().await;
            let launched = Instant::now();
            let opened = async { self.connector.restart().await.and(Ok(self.open(meter.is_warm_up)))?.await }.await;
            let at = meter.began.elapsed();
            match opened {
                Ok(mut session) => {
                    meter.lock().succeed(0, at, launched.elapsed());
                    self.stop_judging(&mut session);
                    session.close(false).await;
                }
                Err(why) => meter.lock().fail(0, at, FailureKind::Transport, 1, || why),
            }
        }
        Ok(())
    }
}

impl<'a> Rig<'a> {
    /// Opens the sessions that last. They are judged until [`Rig::stop_judging`].
    pub async fn open(setup: &'a Setup<'a>, load: Load) -> Result<Rig<'a>, String> {
        let count = match load.sessions {
            Sessions::Shared => 1,
            Sessions::PerWorker => load.concurrency,
            Sessions::PerRequest | Sessions::ColdStart => 0,
        };
        let clients = try_join_all((0..count).map(|_| setup.client(true))).await?;
        Ok(Rig { setup, load, is_reference: false, clients, iterations: 0 })
    }

    pub fn stop_judging(&mut self) {
        self.clients.iter_mut().for_each(|client| self.setup.stop_judging(&mut client.session));
    }

    pub fn blank(&self) -> Measurement {
        let Setup { connector, handshake, mix, .. } = self.setup;
        let (operations, sequences) = match self.load.sessions {
            Sessions::ColdStart => (vec![Operation::named("launch to first reply")], Vec::new()),
            _ => (mix.operations.clone(), mix.wholes.clone()),
        };
        let blank = Measurement::new(connector.target.to_string(), handshake.revision, connector.transport, self.load);
        Measurement { identity: handshake.identity(), is_reference: self.is_reference, operations, sequences, ..blank }
    }

    /// The processes that we launched and that last.
    pub async fn processes(&self) -> Option<Tree> {
        let own = self.clients.iter().filter_map(|client| client.session.process_id());
        let mut roots: Vec<u32> = own.collect();
        roots.extend(self.setup.connector.server_id().await.filter(|_| self.load.sessions != Sessions::ColdStart));
        Tree::of(&roots)
    }

    /// Applies the load. Returns the seconds that it lasted, and whether it was completed.
    pub async fn run(&mut self, length: Length, meter: &Meter) -> (f64, Result<(), String>) {
        let (setup, load) = (self.setup, self.load);
        let schedule =
            Schedule::new(meter.began, self.iterations, length, load.rate, setup.connector.target.timeouts.reply);
        let outcomes = match load.sessions {
            Sessions::ColdStart => vec![setup.cold_starts(&schedule, meter).await],
            Sessions::PerRequest => {
                join_all((0..load.concurrency).map(|_| setup.each_in_a_new_session(&schedule, meter))).await
            }
            Sessions::Shared | Sessions::PerWorker => {
                let slots = load.concurrency / self.clients.len();
                join_all(self.clients.iter_mut().map(|client| client.drive(&schedule, slots, meter))).await
            }
        };
        self.iterations += schedule.issued();
        let seconds = meter.began.elapsed().max(schedule.span().min(length.time.unwrap_or_default())).as_secs_f64();
        let has_failed = meter.lock().operations.iter().any(|one| one.failures.contains_key(&FailureKind::Transport));
        let exit = if has_failed { setup.connector.server_exit().await } else { None };
        (seconds, exit.map_or_else(|| outcomes.into_iter().collect(), Err))
    }

    pub async fn close(mut self) -> Result<(), String> {
        self.stop_judging();
        join_all(self.clients.iter_mut().map(Client::close)).await.into_iter().collect()
    }
}
