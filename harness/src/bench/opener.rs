//! Finds out what a server speaks, and opens sessions with it for a benchmark.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::wire::headers::HeaderParam;
use mcp_proctor_scenarios::{Revisions, json};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::client::LoadClient;
use super::mix::Mix;
use crate::Error;
use crate::connect::Connector;
use crate::connect::detect::{self, Detection, Handshake, choose_revisions};
use crate::connect::session::Session;
use crate::connect::target::Target;
use crate::judge::{Judge, Ledger, rules};

/// A server whose eras are known.
pub struct DetectedServer {
    pub connector: Connector,
    detection: Detection,
}

impl DetectedServer {
    pub async fn detect(target: Target) -> Result<DetectedServer, Error> {
        let mut connector = Connector::start(target, true).await?;
        let detection = detect::detect(&mut connector, false).await;
        if let Some(failure) = &detection.failure {
            return Err(Error::Unusable(failure.to_string()));
        }
        Ok(DetectedServer { connector, detection })
    }

    /// The server's handshake in the newest of the `wanted` revisions that it speaks.
    pub async fn handshake(&mut self, wanted: Revisions) -> Result<Handshake, Error> {
        for handshake in [&self.detection.modern, &self.detection.legacy].into_iter().flatten() {
            if wanted.contains(handshake.revision) {
                return Ok(handshake.clone());
            }
        }
        let newest = choose_revisions(Some(wanted), &self.connector, &mut self.detection).await.pop();
        let failure = self.detection.failure.take();
        newest.ok_or_else(|| Error::Unusable(failure.as_ref().map(ToString::to_string).unwrap_or_default()))
    }
}

/// Opens sessions with one server in one revision.
pub struct SessionOpener<'a> {
    pub connector: &'a Connector,
    pub handshake: Handshake,
    pub mix: Mix,
    /// Where the verdicts of judged sessions go.
    ledger: &'a Mutex<Ledger>,
    /// For each tool, the arguments that modern HTTP repeats in headers.
    header_params: Arc<HashMap<String, Vec<HeaderParam>>>,
    /// The server's tools by name, so that the rules can hold results against their schemas.
    tools: Arc<HashMap<String, Value>>,
}

impl<'a> SessionOpener<'a> {
    pub async fn new(
        connector: &'a Connector,
        handshake: Handshake,
        mix: Mix,
        ledger: &'a Mutex<Ledger>,
    ) -> Result<SessionOpener<'a>, Error> {
        let mut header_params = Arc::default();
        let mut tools = HashMap::default();
        // Listing is no part of the work, so it has a session of its own, which is not judged.
        if mix.calls_tools() {
            let mut session = Session::new(connector, handshake.revision, None)?;
            if session.open(false).await.is_ok() {
                let listed = session.list(Listing::Tools).await.entries;
                tools.extend(listed.into_iter().map(|tool| (json::text(&tool["name"]), tool)));
                header_params = session.header_params();
            }
            session.close(false).await;
        }
        Ok(SessionOpener { connector, handshake, mix, ledger, header_params, tools: Arc::new(tools) })
    }

    /// Opens a session, and returns when it has had its first reply.
    pub async fn open_session(&self, is_judged: bool) -> Result<Session, Error> {
        let revision = self.handshake.revision;
        let judge = is_judged.then(|| {
            let mut judge = Judge::of_server(rules::all(), self.connector.transport);
            judge.decide(revision);
            judge.conversation.assume_tools(self.tools.clone());
            judge
        });
        let mut session = Session::new(self.connector, revision, judge)?;
        // We declare only the capabilities for which a scenario has `answers`.
        let scenarios = self.mix.sequences.iter().map(|sequence| &sequence.scenario);
        let capabilities: Map<_, _> = scenarios.flat_map(|scenario| scenario.answered_capabilities(revision)).collect();
        let expects_requests = !capabilities.is_empty();
        session.declare(Value::Object(capabilities));
        if let Err(error) = session.open(expects_requests).await {
            self.stop_judging(&mut session);
            return Err(error);
        }
        Ok(session)
    }

    /// Opens a session, and plays the `setup` steps on it.
    pub async fn open_client(&self, is_judged: bool) -> Result<LoadClient<'_>, Error> {
        let mut session = self.open_session(is_judged).await?;
        session.set_header_params(self.header_params.clone());
        LoadClient::set_up(session, &self.mix).await
    }

    /// Keeps the session's verdicts so far, and takes its judge away.
    pub fn stop_judging(&self, session: &mut Session) {
        self.ledger.lock().absorb(session.stop_judging());
    }
}
