//! Plays a step whose request is a legal variation of a plain one, such as one with the id 0.
//!
//! The variation is blamed only if the plain request is served on a new connection, and the varied one then fails
//! again. What the rules made of those two failures is dropped, as they could not know the cause.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::catalogue::Tag;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::language::{ClientOptions, Exchange, Variation};
use mcp_proctor_scenarios::wire::{Framing, is_unrelated_to_request};
use mcp_proctor_scenarios::{Frame, Message, Role};
use serde_json::Value;

use super::{Player, single_steps};
use crate::connect::session::{Call, Draft, End, Session};
use crate::judge::{Spot, Traffic};
use crate::server::blame::Blame;
use crate::server::blame::repeats::Attempt;
use crate::server::steps::{Evidence, Expects, StepSpec, Stop, exchange};

/// No client's ordinary ids are longer than a UUID.
const ORDINARY_ID_CHARS: usize = 36;

/// One sending of the varied request.
struct Sending {
    call: Call,
    /// What the rules made of it.
    verdicts: Attempt,
    /// A response with a wrong id, or none, that came in place of its own.
    stray: Option<Frame>,
    waited: Duration,
}

#[derive(PartialEq)]
enum Fate {
    Served,
    /// It got an error with this code.
    Refused(i64),
    /// It got no response.
    Lost,
    /// The rules have said all there is to say, or something else than the variation got in the way.
    BesideThePoint,
}

impl Player<'_, '_> {
    /// Returns whether the variation was served.
    pub(super) async fn play_variation(
        &mut self,
        spec: StepSpec<'_>,
        written: &Exchange,
        variation: Arc<Variation>,
    ) -> Result<bool, Stop> {
        let spec = StepSpec { expects: Expects { any_reply: true, ..Expects::default() }, ..spec };
        // Silence is put to the test again, so the first wait can be short.
        let first = self.send_varied(&spec, written, &variation, self.driver.context().short_timeout()).await?;
        let fate = self.fate_of(&first, &variation);
        let is_usual = match fate {
            Fate::Served | Fate::BesideThePoint => true,
            Fate::Refused(code) => self.send_plain(&spec, written).await?.error_code() == Some(code),
            Fate::Lost => false,
        };
        if is_usual {
            return self.accept(&spec, first, &variation).await;
        }

        // Of the findings on a lost connection, only those on a dead process need no confirmation.
        let has_died = matches!(first.call.end, Some(End::Lost(_))) && !first.verdicts.ledger.findings.is_empty();
        match self.reconnect().await {
            // The plain request was served before, and now the server is gone for good.
            Err(_) if has_died => return Err(self.blame(&spec, &first, &variation)),
            Err(stop) => {
                self.driver.scorecard().attempt_mut().absorb(first.verdicts);
                return Err(stop);
            }
            Ok(()) => {}
        }
        let plain = self.send_plain(&spec, written).await?;
        let timeout = self.driver.reply_timeout(&spec);
        let second = self.send_varied(&spec, written, &variation, timeout).await?;
        match self.fate_of(&second, &variation) {
            Fate::Refused(code) if plain.error_code() == Some(code) => {}
            Fate::Refused(_) | Fate::Lost => {
                if second.call.end.is_some() && !self.follows_the_variation(&spec, written, &variation, &plain).await? {
                    let method = second.call.draft.method();
                    return Err(Stop::Skipped(format!("{method} fails now and then, however it is sent")));
                }
                let stop = self.blame(&spec, &second, &variation);
                // The next step gets a connection on which nothing is left over.
                let name = self.driver.connection_name().to_owned();
                self.disconnect(&name).await?;
                return Err(stop);
            }
            Fate::Served | Fate::BesideThePoint => {}
        }
        if has_died {
            // Something before the variation has brought the server down, and the rules say what.
            self.driver.scorecard().attempt_mut().absorb(first.verdicts);
        }
        self.accept(&spec, second, &variation).await
    }

    /// A backend that fails every other or every third request could fail just the varied ones twice. So where a failure
    /// costs no wait, both requests are sent some more times, in an order with no period.
    async fn follows_the_variation(
        &mut self,
        spec: &StepSpec<'_>,
        written: &Exchange,
        variation: &Arc<Variation>,
        control: &Call,
    ) -> Result<bool, Stop> {
        for is_varied in [true, true, false, true, false, false, true] {
            if self.driver.session().lost().is_some() {
                break;
            }
            let is_as_before = if is_varied {
                let timeout = self.driver.reply_timeout(spec);
                let sending = self.send_varied(spec, written, variation, timeout).await?;
                self.fate_of(&sending, variation) != Fate::Served
            } else {
                self.send_plain(spec, written).await?.error_code() == control.error_code()
            };
            if !is_as_before {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn send_varied(
        &mut self,
        spec: &StepSpec<'_>,
        written: &Exchange,
        variation: &Arc<Variation>,
        timeout: Duration,
    ) -> Result<Sending, Stop> {
        let draft = single_steps::draft(self.driver, spec, written, &self.variables)?;
        let context = self.driver.context();
        let earlier = context.take_verdicts(self.driver.session()).await;
        self.driver.scorecard().attempt_mut().absorb(earlier);
        let id = exchange::start(self.driver, spec, Draft { variation: Some(variation.clone()), ..draft })?;

        let session = self.driver.session();
        let is_over = |session: &Session| session.call(id).end.is_some() || session.has_malformed_reply(id);
        if spec.may_be_slow && !session.until(timeout, is_over).await {
            let call = exchange::wait(self.driver, spec, id).await?;
            let verdicts = context.take_verdicts(self.driver.session()).await;
            return Ok(Sending { call, verdicts, stray: None, waited: timeout });
        }
        session.wait(id, timeout).await;
        let server = session.judge().map(|judge| judge.conversation.side(Role::Server));
        let stray = server.and_then(|side| side.last_unmatched.clone()).filter(|_| session.has_malformed_reply(id));
        let call = session.take(id);
        Ok(Sending { call, verdicts: context.take_verdicts(session).await, stray, waited: timeout })
    }

    fn fate_of(&mut self, sending: &Sending, variation: &Variation) -> Fate {
        let call = &sending.call;
        let is_circumstance = call.is_throttled()
            || call.is_declined_work()
            || call.status().is_some_and(is_unrelated_to_request)
            || matches!(call.end, Some(End::Limit(_)))
            || self.driver.session().had_expired_at(call);
        let mut strays = sending.stray.iter().flat_map(Frame::messages);
        let has_changed_id = strays.any(|response| response.result().is_some() || has_id(response));
        if is_circumstance || (has_changed_id && variation.is_of_id()) {
            return Fate::BesideThePoint;
        }
        match (call.reply(), call.error_code()) {
            (None, _) => Fate::Lost,
            (Some(_), Some(code)) => Fate::Refused(code),
            (Some(_), None) => Fate::Served,
        }
    }

    /// Sends the step's request without its `envelope`, `spelling` and `headers`, to be judged like any other.
    async fn send_plain(&mut self, spec: &StepSpec<'_>, written: &Exchange) -> Result<Call, Stop> {
        let plain = Exchange { envelope: None, headers: None, spelling: Vec::new(), ..written.clone() };
        let id = single_steps::start(self.driver, spec, &plain, &mut self.variables)?;
        let call = exchange::wait(self.driver, spec, id).await?;
        exchange::judge(self.driver, spec, &call, Ok(())).await?;
        Ok(call)
    }

    async fn reconnect(&mut self) -> Result<(), Stop> {
        let name = self.driver.connection_name().to_owned();
        self.disconnect(&name).await?;
        self.connect(&name, &ClientOptions::default()).await
    }

    /// Keeps the rules' verdicts on a sending for which the variation is not blamed.
    async fn accept(&mut self, spec: &StepSpec<'_>, sending: Sending, variation: &Variation) -> Result<bool, Stop> {
        let is_served = self.fate_of(&sending, variation) == Fate::Served;
        let is_faulty = sending
            .verdicts
            .ledger
            .findings
            .iter()
            .chain(&sending.verdicts.unconfirmed)
            .any(|it| it.has_tag(Tag::Answering));
        self.driver.scorecard().attempt_mut().absorb(sending.verdicts);
        if sending.stray.is_some() {
            self.note_unusable_id(&sending.call, variation);
        }
        if !is_faulty {
            exchange::judge(self.driver, spec, &sending.call, Ok(())).await?;
        }
        self.driver.note_played(spec);
        Ok(is_served)
    }

    fn blame(&mut self, spec: &StepSpec<'_>, sending: &Sending, variation: &Variation) -> Stop {
        let call = &sending.call;
        let outcome = match (&call.end, &sending.stray) {
            (Some(End::Lost(why)), _) => why.to_string(),
            (None, Some(stray)) => match stray.messages().find_map(Message::error) {
                Some(error) => format!("it got the error {}, and not under its id", brief(Some(error))),
                None => "what came back does not have its id".to_owned(),
            },
            (None, None) => format!("it got no response within {:?}", sending.waited),
            (Some(_), _) => format!("it got {}", call.trouble()),
        };
        let message = format!("{} fails only when sent with {}: {outcome}", call.draft.method(), variation.with);
        self.note_unusable_id(call, variation);
        self.driver.set_leave_loop(true);
        // The failure has been repeated already, so no earlier mishap puts it in doubt.
        let scorecard = self.driver.scorecard();
        let had_mishap = std::mem::take(&mut scorecard.attempt_mut().had_mishap);
        let blame = Blame::Requirement(variation.requirement);
        let stop = scorecard.fail(blame, message, spec.place, evidence(sending, variation));
        scorecard.attempt_mut().had_mishap = had_mishap;
        stop
    }

    fn note_unusable_id(&self, call: &Call, variation: &Variation) {
        if let Some(id) = call.draft.id().filter(|_| variation.is_of_id()) {
            self.driver.context().history().note_unusable_id(id.clone());
        }
    }
}

/// Whether a server that has failed on one id can be expected to fail on another.
pub fn fails_alike(failed: &Value, id: &Value) -> bool {
    let (Some(failed_text), Some(text)) = (failed.as_str(), id.as_str()) else { return failed == id };
    let is_ordinary = (1..=ORDINARY_ID_CHARS).contains(&failed_text.len())
        && failed_text.is_ascii()
        && failed_text.parse::<Value>().is_err();
    is_ordinary || failed_text == text || (!failed_text.is_ascii() && !text.is_ascii())
}

fn has_id(response: Message<'_>) -> bool {
    response.id().is_some_and(|id| !id.is_null())
}

/// The varied request with the variation marked, and what came back.
fn evidence(sending: &Sending, variation: &Variation) -> Evidence {
    let mut traffic = sending.call.traffic();
    if let Some(stray) = &sending.stray {
        traffic.add_frame(Role::Server, stray);
    }
    let request = Frame::new(sending.call.draft.bytes(), Framing::Body);
    let mut alone = Traffic::default();
    alone.add_frame(Role::Client, &request);
    let mut marked = alone.marked(Role::Server, &Spot::of_variation(variation, &request)).lines;
    let mut lines = traffic.lines();
    if let (Some(line), Some(marked)) = (lines.iter_mut().rfind(|line| line.sender == Role::Client), marked.pop()) {
        *line = marked;
    }
    Evidence { lines, help: Some(variation.help.clone()), ..Evidence::default() }
}
