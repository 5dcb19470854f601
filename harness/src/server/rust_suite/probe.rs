//! What a scenario in Rust is written with: a [`Probe`] to send, an [`Expected`] reply, and [`group!`].

use std::time::Duration;

use http::{HeaderName, HeaderValue, Method};
use mcp_proctor_scenarios::catalogue::RequirementId;
use serde_json::{Map, Value};

use crate::connect::session::{Body, Call, CallId, Draft, Session};
use crate::server::blame::StepOutcome;
use crate::server::facts::Request;
use crate::server::steps::{ClientSetup, Driver, Expects, StepSpec, Stop, exchange};

/// Awaits a future of steps, and lets the scenario go on however they end, as `group` does in YAML.
macro_rules! group {
    ($driver:ident, $steps:expr) => {{
        let group = $driver.begin_group();
        let outcome = $steps.await;
        $driver.end_group(group, outcome);
    }};
}
pub(super) use group;

/// One step that sends something. Most methods stand for the YAML key of the same name.
#[derive(Clone)]
pub struct Probe {
    payload: Payload,
    /// Headers to set or, with `None`, to leave out.
    headers: Vec<(String, Option<String>)>,
    /// The request's id, in place of a fresh one.
    id: Option<Value>,
    proves: Option<RequirementId>,
    or_skip: Option<&'static str>,
    timeout: Option<Duration>,
    unanswered: Option<RequirementId>,
    is_invalid: bool,
    may_be_slow: bool,
    follows: bool,
}

#[derive(Clone)]
enum Payload {
    Request { method: &'static str, params: Option<Map<String, Value>> },
    Notification { method: &'static str },
    Http(Method),
}

/// What a reply must be like.
#[derive(Clone, Copy)]
pub struct Expected {
    /// Words that can follow "expected".
    words: &'static str,
    holds: fn(&Call) -> bool,
    expects: Expects,
}

const NOTHING_IN_PARTICULAR: Expects =
    Expects { any_reply: false, describes_reply: false, describes_more: false, allows_no_reply: false };

impl Expected {
    /// For a step that is there for the rules to judge.
    pub const ANYTHING: Expected =
        Expected { words: "anything", holds: |_| true, expects: Expects { any_reply: true, ..NOTHING_IN_PARTICULAR } };
    pub const ANY_RESPONSE: Expected = Expected::reply("a response", |call| call.reply().is_some());
    pub const ANY_RESULT: Expected = Expected::reply("a result", |call| call.result().is_some_and(Value::is_object));

    /// An expectation of the JSON-RPC response.
    pub const fn reply(words: &'static str, holds: fn(&Call) -> bool) -> Expected {
        Expected { words, holds, expects: Expects { describes_reply: true, ..NOTHING_IN_PARTICULAR } }
    }

    /// An expectation of the HTTP status alone.
    pub const fn status(words: &'static str, holds: fn(&Call) -> bool) -> Expected {
        Expected { words, holds, expects: Expects { describes_more: true, ..NOTHING_IN_PARTICULAR } }
    }
}

impl Probe {
    fn new(payload: Payload) -> Probe {
        Probe {
            payload,
            headers: Vec::new(),
            id: None,
            proves: None,
            or_skip: None,
            timeout: None,
            unanswered: None,
            is_invalid: false,
            may_be_slow: false,
            follows: true,
        }
    }

    /// A request with no `params` but those that the revision demands.
    pub fn request(method: &'static str) -> Probe {
        Probe::new(Payload::Request { method, params: None })
    }

    /// One of the survey's requests, which may set the server to work and so may be slow.
    pub fn work(request: &Request) -> Probe {
        let payload = Payload::Request { method: request.method, params: request.params.as_object().cloned() };
        Probe { may_be_slow: true, ..Probe::new(payload) }
    }

    /// A request that the server answers, and that does nothing.
    pub fn harmless(driver: &Driver<'_>) -> Probe {
        Probe::request(driver.context().survey().harmless)
    }

    pub fn notification(method: &'static str) -> Probe {
        Probe::new(Payload::Notification { method })
    }

    /// An HTTP request with no body.
    pub fn http(method: Method) -> Probe {
        Probe::new(Payload::Http(method))
    }

    /// Sets one member of a request's `params`.
    pub fn param(mut self, name: &str, value: impl Into<Value>) -> Probe {
        if let Payload::Request { params, .. } = &mut self.payload {
            params.get_or_insert_default().insert(name.to_owned(), value.into());
        }
        self
    }

    pub fn header(mut self, name: &str, value: &str) -> Probe {
        self.headers.push((name.to_owned(), Some(value.to_owned())));
        self
    }

    pub fn without_header(mut self, name: &str) -> Probe {
        self.headers.push((name.to_owned(), None));
        self
    }

    pub fn id(self, id: impl Into<Value>) -> Probe {
        Probe { id: Some(id.into()), ..self }
    }

    pub fn proves(self, id: RequirementId) -> Probe {
        Probe { proves: Some(id), ..self }
    }

    pub fn or_skip(self, reason: &'static str) -> Probe {
        Probe { or_skip: Some(reason), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Probe {
        Probe { timeout: Some(timeout), ..self }
    }

    pub fn unanswered(self, id: RequirementId) -> Probe {
        Probe { unanswered: Some(id), ..self }
    }

    pub fn invalid(self) -> Probe {
        Probe { is_invalid: true, ..self }
    }

    /// An input-required result is taken as the reply, and is not answered.
    pub fn one_round(self) -> Probe {
        Probe { follows: false, ..self }
    }

    /// Sends it, waits for the reply, and has that judged. Returns the call only if the reply is as expected.
    pub async fn send(self, driver: &mut Driver<'_>, expected: Expected) -> Result<Call, Stop> {
        let step = StepSpec { expects: expected.expects, ..self.spec(driver) };
        let id = self.start_as(driver, &step).await?;
        let call = exchange::wait(driver, &step, id).await?;
        let comparison =
            if (expected.holds)(&call) { Ok(()) } else { Err(call.observation().mismatch(step.place, expected.words)) };
        exchange::judge(driver, &step, &call, comparison).await?;
        Ok(call)
    }

    /// Sends it and does not wait. [`Driver::cancel_all_calls`] ends it, as does the end of the scenario.
    pub async fn start(self, driver: &mut Driver<'_>) -> Result<(), Stop> {
        self.begin(driver).await.map(drop)
    }

    /// The same, for a scenario that takes the call from the session itself.
    pub async fn begin(self, driver: &mut Driver<'_>) -> Result<CallId, Stop> {
        let step = self.spec(driver);
        self.start_as(driver, &step).await
    }

    fn spec<'a>(&self, driver: &Driver<'a>) -> StepSpec<'a> {
        StepSpec {
            proves: self.proves,
            or_skip: self.or_skip,
            timeout: self.timeout,
            is_invalid: self.is_invalid,
            may_be_slow: self.may_be_slow,
            unanswered: self.unanswered,
            ..plain_step(driver)
        }
    }

    async fn start_as(self, driver: &mut Driver<'_>, step: &StepSpec<'_>) -> Result<CallId, Stop> {
        get_ready(driver, step).await?;
        let Some(draft) = self.into_draft(driver.session()) else {
            let why = "the server names a header, or a value for one, that HTTP cannot carry".to_owned();
            return Err(driver.stop(StepOutcome::NotTried(why), step));
        };
        exchange::start(driver, step, draft)
    }

    fn into_draft(self, session: &mut Session) -> Option<Draft> {
        let mut draft = match self.payload {
            Payload::Request { method, params } => session.request(method, params),
            Payload::Notification { method } => Session::notification(method, None),
            Payload::Http(method) => Draft::http(method),
        };
        if let (Some(id), Body::Json(request)) = (self.id, &mut draft.body) {
            request["id"] = id;
        }
        draft.deliberate = self.is_invalid;
        draft.follow = self.follows;
        if !self.headers.is_empty() {
            let mut all = session.headers_for(&draft);
            for (name, value) in self.headers {
                let name = HeaderName::try_from(name).ok()?;
                match value {
                    Some(value) => all.insert(name, HeaderValue::from_bytes(value.as_bytes()).ok()?),
                    None => all.remove(name),
                };
            }
            draft.headers = Some(all);
        }
        Some(draft)
    }
}

/// A step with no options. Its place is the scenario's heading.
pub fn plain_step<'a>(driver: &Driver<'a>) -> StepSpec<'a> {
    StepSpec::at(&driver.scenario().heading.place)
}

/// Opens the current connection if it is closed, and stops the step if nothing more can be sent on it.
pub async fn get_ready(driver: &mut Driver<'_>, step: &StepSpec<'_>) -> Result<(), Stop> {
    if !driver.is_connected() {
        let name = driver.connection_name().to_owned();
        driver.connect(&name, ClientSetup::default()).await?;
    }
    driver.require_connection(step)?;
    exchange::require_time(driver, step)
}

/// Skips the rest of a group unless a precondition holds.
pub fn require(driver: &mut Driver<'_>, holds: bool, reason: &str) -> Result<(), Stop> {
    if holds { Ok(()) } else { Err(skip(driver, reason)) }
}

pub fn skip(driver: &mut Driver<'_>, reason: &str) -> Stop {
    driver.stop(StepOutcome::NotTried(reason.to_owned()), &plain_step(driver))
}
