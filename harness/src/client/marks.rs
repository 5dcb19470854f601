//! The evidence of an unmet expectation: the event that it is about, with the offending part marked, among its neighbours.

use mcp_proctor_reports::{Line, Mark};
use mcp_proctor_scenarios::{Role, Wire};

use super::event_view::EventView;
use crate::judge::{Spot, Traffic};

/// How many events are shown on each side of the marked one.
const NEIGHBOURS: usize = 2;

/// The events that an expectation has matched, by their indexes.
#[derive(Clone, Copy, Default)]
pub struct Matched {
    /// The last of `after`, or else of `given`.
    pub occasion: Option<usize>,
    /// The one that `never` forbids.
    pub offence: Option<usize>,
}

/// Marks what one of `pointers` names in the offence, else in the occasion, else in the latest event that has it.
/// Failing that, it marks all of the offence or the occasion, or else the last message that the client was sent.
pub fn evidence(events: &[EventView], matched: Matched, pointers: &[String]) -> Vec<Line> {
    let preferred = [matched.offence, matched.occasion].into_iter().flatten().filter(|index| *index < events.len());
    let pointed_at = preferred.clone().chain((0..events.len()).rev()).find_map(|index| {
        let pointer = pointers.iter().find(|pointer| events[index].value.pointer(pointer).is_some())?;
        Some((event_that_shows(events, index, pointer), pointer.as_str()))
    });
    let whole = || Some((preferred.clone().next().or_else(|| last_received(events))?, ""));
    let Some((marked, pointer)) = pointed_at.or_else(whole) else { return Vec::new() };

    let is_worth_showing = |index: &usize| !events[*index].is_routine();
    let before = (0..marked).rev().filter(is_worth_showing).take(NEIGHBOURS);
    let after = (marked + 1..events.len()).filter(is_worth_showing).take(NEIGHBOURS);
    let after = after.take_while(|_| matched.offence != Some(marked));
    let mut shown: Vec<usize> = before.chain([marked]).chain(after).chain(preferred).collect();
    shown.sort_unstable();
    shown.dedup();
    let line =
        |index: usize| if index == marked { marked_line(&events[index], pointer) } else { events[index].line.clone() };
    shown.into_iter().map(line).collect()
}

/// The evidence of a client that stopped short: the last message that it was sent.
pub fn last_message(events: &[EventView]) -> Vec<Line> {
    evidence(events, Matched::default(), &[])
}

/// If no whole message reached the client, the last thing that happened before it left stands in.
fn last_received(events: &[EventView]) -> Option<usize> {
    let is_received = |view: &EventView| view.event.sender == Role::Server && !view.is_part_of_leaving();
    let message = events.iter().rposition(|view| is_received(view) && matches!(view.event.wire, Wire::Frame(_)));
    message.or_else(|| events.iter().rposition(|view| !view.is_part_of_leaving())).or(events.len().checked_sub(1))
}

/// Every event of an HTTP exchange has its status, path and headers as members, but only the line of a head shows them.
fn event_that_shows(events: &[EventView], index: usize, pointer: &str) -> usize {
    let shows_it = |view: &EventView| match view.event.wire {
        Wire::HttpResponse(_) => pointer == "/status",
        Wire::HttpRequest(_) => pointer == "/path" || pointer.starts_with("/headers/"),
        _ => false,
    };
    let exchange = events[index].event.exchange;
    events[..=index].iter().rposition(|view| view.event.exchange == exchange && shows_it(view)).unwrap_or(index)
}

fn marked_line(view: &EventView, pointer: &str) -> Line {
    let header = pointer.strip_prefix("/headers/").or(pointer.strip_prefix("/response_headers/"));
    let spot = match (&view.event.wire, header) {
        (Wire::Frame(frame), _) => match frame.messages().nth(view.position) {
            Some(message) => Spot::Below(message.0, pointer),
            None => Spot::Whole,
        },
        (_, Some(name)) => Spot::Header(name),
        (Wire::HttpRequest(head), None) if pointer == "/path" => Spot::Text(head.path()),
        (Wire::HttpResponse(_), _) if pointer == "/status" => Spot::Status,
        _ => Spot::Whole,
    };
    let mut traffic = Traffic::default();
    traffic.add_event(&view.event);
    let line = traffic.marked(view.event.sender, &spot).lines.pop().filter(|line| line.mark.is_some());
    line.unwrap_or_else(|| Line {
        mark: Some(Mark { start: 0, end: view.line.text.chars().count() }),
        ..view.line.clone()
    })
}
