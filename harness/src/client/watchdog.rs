//! Decides when a client that does not exit has had enough time.

use std::fmt;
use std::time::{Duration, Instant};

use mcp_proctor_mock::oauth::RequestLog;
use mcp_proctor_scenarios::language::script::ClientScenario;

use super::event_view::EventViews;
use super::progress::FurthestStep;
use super::setting::ClientSetting;
use super::traffic::TrafficCollector;

const POLL: Duration = Duration::from_millis(10);
/// How long a client that is known never to exit may stay silent once it has done its work.
const SILENCE_AFTER_WORK: Duration = Duration::from_millis(400);
/// A client that is never silent may run for this many times the longest silence.
const MAX_SILENCES: u32 = 10;

#[derive(Clone, Copy, Debug)]
pub enum StopReason {
    NoContact(Duration),
    Silent(Duration),
    TooManyMessages,
    DoesNotExit,
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            StopReason::NoContact(time) => write!(f, "it made no contact within {time:?}"),
            StopReason::Silent(time) => write!(f, "it was silent for {time:?}, and was stopped"),
            StopReason::TooManyMessages => f.write_str("it sent messages without end, and was stopped"),
            StopReason::DoesNotExit => f.write_str("it did not exit, and was stopped"),
        }
    }
}

pub struct Watchdog<'a> {
    collector: &'a TrafficCollector,
    sign_in_log: Option<&'a RequestLog>,
    start_timeout: Duration,
    max_silence: Duration,
    /// For a client that is known never to exit, the step at which it has done its work.
    done_at: Option<FurthestStep>,
    began: Instant,
    /// How long the client took to make contact, once it has.
    start_up: Option<Duration>,
    sign_in_requests: usize,
    last_sign_in_request_at: Option<Instant>,
}

impl<'a> Watchdog<'a> {
    /// Starts the clock.
    pub fn new(
        collector: &'a TrafficCollector,
        sign_in_log: Option<&'a RequestLog>,
        scenario: &ClientScenario,
        setting: &ClientSetting,
    ) -> Watchdog<'a> {
        let done_at = match setting.basic_run_for(scenario) {
            Some(basic_run) if basic_run.ending.was_stopped() => Some(basic_run.furthest_step),
            _ => None,
        };
        Watchdog {
            collector,
            sign_in_log,
            start_timeout: setting.timeouts.start,
            max_silence: scenario.timeout.unwrap_or(setting.timeouts.reply).saturating_mul(scenario.patience),
            done_at,
            began: Instant::now(),
            start_up: None,
            sign_in_requests: 0,
            last_sign_in_request_at: None,
        }
    }

    /// How long the client took to make contact. It is zero if the client ended before we saw that.
    pub fn start_up(&self) -> Duration {
        self.start_up.unwrap_or_default()
    }

    /// Resolves when the client should be stopped.
    pub async fn expire(&mut self) -> StopReason {
        loop {
            tokio::time::sleep(POLL).await;
            if let Some(reason) = self.poll() {
                return reason;
            }
        }
    }

    fn poll(&mut self) -> Option<StopReason> {
        // A client that is signing in is not silent.
        let sign_in_requests = self.sign_in_log.map_or(0, RequestLog::count);
        if sign_in_requests > self.sign_in_requests {
            self.sign_in_requests = sign_in_requests;
            self.last_sign_in_request_at = Some(Instant::now());
        }
        let traffic = self.collector.traffic();
        let elapsed = self.began.elapsed();
        let Some(last_activity) = traffic.last_event_at.max(self.last_sign_in_request_at) else {
            return (elapsed > self.start_timeout).then_some(StopReason::NoContact(self.start_timeout));
        };
        let since_contact = elapsed.saturating_sub(*self.start_up.get_or_insert(elapsed));
        let silence = last_activity.elapsed();
        let is_done = self.done_at.is_some_and(|step| traffic.furthest_step >= step) && silence > SILENCE_AFTER_WORK;

        if silence > self.max_silence {
            Some(StopReason::Silent(self.max_silence))
        } else if traffic.events.as_ref().is_some_and(EventViews::is_full) {
            Some(StopReason::TooManyMessages)
        } else if is_done || since_contact > self.max_silence.saturating_mul(MAX_SILENCES) {
            Some(StopReason::DoesNotExit)
        } else {
            None
        }
    }
}
