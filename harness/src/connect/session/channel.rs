//! Moves a session's bytes over its transport, and shows all of them to its judge.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use http::header::CONTENT_LENGTH;
use mcp_proctor_scenarios::language::Spelling;
use mcp_proctor_scenarios::wire::{Closing, Framing, RequestHead};
use mcp_proctor_scenarios::{Event, Frame, Role, Wire};
use tokio::time::Instant;
use url::Url;

use super::draft::Draft;
use crate::connect::live;
use crate::connect::transport::{Arrival, HttpRequest, Link, Process};
use crate::judge::Judge;

pub struct Channel {
    link: Link,
    judge: Option<Judge>,
    is_recording: bool,
    began: Instant,
    /// What `-v` calls this connection.
    number: usize,
}

impl Channel {
    pub fn new(link: Link, judge: Option<Judge>) -> Channel {
        Channel { link, judge, is_recording: true, began: Instant::now(), number: live::number_connection() }
    }

    pub fn judge(&self) -> Option<&Judge> {
        self.judge.as_ref()
    }

    pub fn judge_mut(&mut self) -> Option<&mut Judge> {
        self.judge.as_mut()
    }

    pub fn take_judge(&mut self) -> Option<Judge> {
        self.judge.take()
    }

    /// Shows the judge nothing more. It keeps its verdicts.
    pub fn stop_recording(&mut self) {
        self.is_recording = false;
    }

    pub fn record(&mut self, sender: Role, exchange: Option<u64>, deliberate: bool, wire: Wire) {
        if !self.is_watched() || !self.is_recording {
            return;
        }
        let event = Event { at: self.began.elapsed(), sender, exchange, deliberate, wire };
        live::show(self.number, &event);
        if let Some(judge) = &mut self.judge {
            judge.observe(event);
        }
    }

    pub fn is_watched(&self) -> bool {
        self.judge.is_some() || live::is_on()
    }

    /// Waits for the next thing that the server does. It can be cancelled without loss.
    pub async fn next(&mut self) -> Arrival {
        self.link.next().await
    }

    /// Sends a draft over stdio or a byte stream.
    pub fn send_line(&mut self, draft: &Draft) {
        let Link::Lines(link) = &mut self.link else { return };
        let bytes = draft.bytes();
        if draft.spelling.contains(&Spelling::Split) {
            link.send_in_halves(&bytes);
        } else {
            link.send(&bytes, draft.spelling.contains(&Spelling::Pieces));
        }
        self.announce_variation(draft);
        if self.is_watched() {
            for line in bytes.split(|byte| *byte == b'\n') {
                let frame = Frame::new(Bytes::copy_from_slice(line), Framing::Line { ended: true });
                self.record(Role::Client, None, draft.deliberate, Wire::Frame(frame));
            }
        }
    }

    /// Sends a draft as an HTTP request after `delay`, by default to the endpoint. Returns the exchange's number.
    pub fn send_http(
        &mut self,
        draft: &Draft,
        path: Option<&str>,
        mut headers: HeaderMap,
        delay: Duration,
    ) -> Option<u64> {
        self.announce_variation(draft);
        let is_watched = self.is_watched();
        let Link::Http(link) = &mut self.link else { return None };
        let target = path.unwrap_or_else(|| link.next_pool().target()).to_owned();
        let body = draft.bytes();
        let is_split = draft.spelling.contains(&Spelling::Split);
        if is_split {
            // Without a length the body would go out as chunks, which a server may refuse.
            headers.insert(CONTENT_LENGTH, body.len().into());
        }
        let head = RequestHead { method: draft.http_method.clone(), target, headers };
        let head_to_record = is_watched.then(|| Arc::new(head.clone()));
        let exchange = Some(link.send(HttpRequest {
            head,
            body: body.clone(),
            in_pieces: is_split || draft.spelling.contains(&Spelling::Pieces),
            title_case: draft.spelling.contains(&Spelling::TitleCase),
            delay,
        }));
        if let Some(head) = head_to_record {
            self.record(Role::Client, exchange, draft.deliberate, Wire::HttpRequest(head));
            if !body.is_empty() {
                self.record(Role::Client, exchange, draft.deliberate, Wire::Frame(Frame::new(body, Framing::Body)));
            }
        }
        exchange
    }

    fn announce_variation(&mut self, draft: &Draft) {
        if let Some(judge) = &mut self.judge {
            judge.conversation.next_variation.clone_from(&draft.variation);
        }
    }

    /// The head of an exchange's request, if the session is judged.
    pub fn recorded_head(&self, exchange: u64) -> Option<&Arc<RequestHead>> {
        Some(&self.judge.as_ref()?.conversation.exchange(exchange)?.request)
    }

    /// Closes an HTTP exchange from our side, and records that we did.
    pub fn hang_up(&mut self, exchange: u64) {
        if self.abort(exchange) {
            self.record(Role::Client, Some(exchange), false, Wire::Closed(Closing::Clean));
        }
    }

    /// Closes an HTTP exchange and records nothing. Returns whether it was open.
    pub fn abort(&mut self, exchange: u64) -> bool {
        match &mut self.link {
            Link::Http(link) => link.abort(exchange),
            Link::Lines(_) => false,
        }
    }

    /// The HTTP exchanges that are open, oldest first.
    pub fn open_exchanges(&self) -> Vec<u64> {
        match &self.link {
            Link::Http(link) => link.open(),
            Link::Lines(_) => Vec::new(),
        }
    }

    pub fn open_exchange_count(&self) -> usize {
        match &self.link {
            Link::Http(link) => link.open_count(),
            Link::Lines(_) => 0,
        }
    }

    /// The URL that takes the next HTTP request.
    pub fn url(&self) -> Option<&Url> {
        match &self.link {
            Link::Http(link) => Some(&link.next_pool().url),
            Link::Lines(_) => None,
        }
    }

    /// Sends all later HTTP requests to one instance of the server.
    pub fn pin_instance(&mut self, instance: usize) {
        if let Link::Http(link) = &mut self.link {
            link.pinned = Some(instance);
        }
    }

    /// Closes the server's stdin.
    pub fn close_input(&mut self) {
        if let Link::Lines(link) = &mut self.link {
            link.close_input();
        }
    }

    /// The time now, as events give it.
    pub fn now(&self) -> Duration {
        self.began.elapsed()
    }

    /// The server's process, if it was started for this connection.
    pub fn process(&self) -> Option<&Process> {
        match &self.link {
            Link::Lines(link) => link.process.as_ref(),
            Link::Http(_) => None,
        }
    }

    pub fn process_mut(&mut self) -> Option<&mut Process> {
        match &mut self.link {
            Link::Lines(link) => link.process.as_mut(),
            Link::Http(_) => None,
        }
    }
}
