//! Compares each reading of a list of tools, prompts or resources with the one before. A server that declares
//! `listChanged` must announce a difference, and tools that have not changed should keep their order.
//!
//! `pagination.rs` checks the pages within one reading.

use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, Listing, headers, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use super::pagination::Reading;
use super::showing;
use crate::judge::rules::protocol::{LIST_CHANGES, ListChange};
use crate::judge::rules::support::hash;
use crate::judge::{Context, Request, Rule};

#[derive(Default)]
pub struct Listings {
    /// Indexed by [`Listing`].
    lists: [List; Listing::ALL.len()],
    /// The exchange of the GET stream on which a legacy HTTP server can announce changes.
    get_stream: Option<u64>,
}

#[derive(Default)]
struct List {
    /// The reading whose last page has not come yet.
    in_progress: Option<ClientReading>,
    /// The latest complete reading, which the next one is compared with.
    previous: Option<Arc<ClientReading>>,
    /// The subscription on which a modern server has agreed to announce changes.
    subscription: Option<Id>,
    /// An announcement came, and the change that it is about has not been seen yet.
    has_unmatched_announcement: bool,
    /// The readings before and after a change whose announcement has not come. It can until the conversation ends.
    unannounced_change: Option<[Arc<ClientReading>; 2]>,
}

/// A reading, with the client's circumstances when it began.
struct ClientReading {
    reading: Reading,
    /// A hash of what the list may rightly depend on. Readings with different hashes are not compared.
    caller: u64,
    channel: Option<Channel>,
}

/// Where a client can receive announcements. One is expected only if the same channel was open for both readings.
#[derive(Clone, PartialEq)]
enum Channel {
    /// Legacy stdio or HTTP+SSE, after the handshake.
    Connection,
    /// Legacy Streamable HTTP.
    GetStream { exchange: u64 },
    /// Any modern transport.
    Subscription(Id),
}

impl Rule for Listings {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let opens_get_stream = matches!(event.wire, Wire::HttpResponse(_))
            && cx
                .exchange()
                .is_some_and(|exchange| exchange.request.method == http::Method::GET && exchange.is_stream());
        if opens_get_stream && self.open_get_stream(cx).is_none() {
            self.get_stream = event.exchange;
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if cx.sender() != Role::Server {
            return;
        }
        if let Some(change) = ListChange::of_notification(notification.method()) {
            let list = &mut self.lists[change.listing as usize];
            if list.unannounced_change.is_some() {
                cx.pass(change.requirement);
            }
            list.note_announcement();
        } else if notification.method() == "notifications/subscriptions/acknowledged" {
            let agreed = &notification.params()["notifications"];
            for change in LIST_CHANGES.iter().filter(|change| agreed[change.filter] == true) {
                self.lists[change.listing as usize].subscription =
                    notification.meta(meta::SUBSCRIPTION_ID).map(Id::from);
            }
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(listing) = Listing::of_method(request.method()) else { return };
        let Some(page) = response.result() else { return };
        if !cx.is_judged() || !page[listing.member()].is_array() {
            return;
        }
        let caller = caller_hash(cx, request);
        let channel = self.open_channel(cx, listing);
        let list = &mut self.lists[listing as usize];

        let mut current = match request.params()["cursor"].as_str() {
            None => ClientReading { reading: Reading::default(), caller, channel: channel.clone() },
            Some(cursor) => match list.in_progress.take_if(|current| current.continues_with(cursor, caller)) {
                Some(current) => current,
                None => return,
            },
        };
        current.reading.check_page(cx, listing, page);

        list.in_progress = None;
        if current.reading.next_cursor.is_none() {
            list.finish_reading(cx, listing, current, channel);
        } else if current.reading.is_worth_following() {
            list.in_progress = Some(current);
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        if cx.conversation.partial {
            return;
        }
        for change in &LIST_CHANGES {
            if let Some([before, after]) = &self.lists[change.listing as usize].unannounced_change {
                report_unannounced(cx, change, &before.reading, &after.reading);
            }
        }
    }
}

impl Listings {
    fn open_get_stream(&self, cx: &Context<'_>) -> Option<u64> {
        self.get_stream.filter(|number| cx.conversation.exchange(*number).is_some())
    }

    fn open_channel(&self, cx: &Context<'_>, listing: Listing) -> Option<Channel> {
        if cx.revision.is_modern() {
            let id = self.lists[listing as usize].subscription.as_ref()?;
            cx.conversation.side(Role::Client).awaits(id).then(|| Channel::Subscription(id.clone()))
        } else if cx.conversation.transport == Transport::Http {
            self.open_get_stream(cx).map(|exchange| Channel::GetStream { exchange })
        } else {
            cx.conversation.initialized.then_some(Channel::Connection)
        }
    }
}

impl List {
    fn note_announcement(&mut self) {
        self.has_unmatched_announcement = self.unannounced_change.take().is_none();
        if let Some(current) = &mut self.in_progress {
            current.reading.changed_meanwhile = true;
        }
    }

    /// Compares a complete reading with the previous one, and keeps it. `channel` is the one that is open now.
    fn finish_reading(
        &mut self,
        cx: &mut Context<'_>,
        listing: Listing,
        current: ClientReading,
        channel: Option<Channel>,
    ) {
        let previous = self.previous.take();
        if current.reading.changed_meanwhile {
            return;
        }
        let current = Arc::new(current);
        if let Some(previous) = previous.filter(|previous| previous.caller == current.caller) {
            if previous.reading.keys != current.reading.keys {
                let was_announced = std::mem::take(&mut self.has_unmatched_announcement);
                let was_listening = channel.is_some() && channel == previous.channel;
                match promised_change(cx, listing) {
                    Some(change) if was_announced => cx.pass(change.requirement),
                    Some(_) if was_listening => self.unannounced_change = Some([previous, current.clone()]),
                    _ => {}
                }
            } else if listing == Listing::Tools {
                check_same_order(cx, &previous.reading, &current.reading);
            }
        }
        self.previous = Some(current);
    }
}

impl ClientReading {
    fn continues_with(&self, cursor: &str, caller: u64) -> bool {
        self.reading.next_cursor.as_deref() == Some(cursor) && self.caller == caller
    }
}

/// A list may depend on the client's credentials and on the capabilities in its request.
fn caller_hash(cx: &Context<'_>, request: &Request) -> u64 {
    let credentials = cx.exchange().and_then(|exchange| headers::text(&exchange.request.headers, "authorization"));
    hash((credentials, request.message().meta(meta::CLIENT_CAPABILITIES)))
}

/// How the server announces a change to this list, if it has promised to.
fn promised_change(cx: &Context<'_>, listing: Listing) -> Option<&'static ListChange> {
    let change = LIST_CHANGES.iter().find(|change| change.listing == listing);
    change.filter(|change| cx.conversation.declared(Role::Server, change.capability) == Some(true))
}

fn report_unannounced(cx: &mut Context<'_>, change: &ListChange, before: &Reading, after: &Reading) {
    let ListChange { listing, notification, requirement, .. } = *change;
    let added = after.find_key(listing, |_, key| !before.keys.contains(&key)).map(|found| (found, "appeared in"));
    let removed =
        || before.find_key(listing, |_, key| !after.keys.contains(&key)).map(|found| (found, "vanished from"));
    let message = |what: String| format!("{what} {}, and no {notification} came", listing.method());
    match added.or_else(removed) {
        Some(((page, key), verb)) => {
            showing(cx, page).after(page).at(key).fail(requirement, || message(format!("{} {verb}", brief(Some(key)))));
        }
        None => cx.against(Role::Server, None).fail(requirement, || message("something changed in".to_owned())),
    }
}

fn check_same_order(cx: &mut Context<'_>, before: &Reading, now: &Reading) {
    let requirement = ids::TOOLS_LIST_ORDER_STABLE;
    // The same tools in lists of different lengths means that one is listed twice, which has been reported.
    if before.keys_in_order.len() != now.keys_in_order.len() || now.keys_in_order.len() < 2 {
        return;
    }
    let Some(position) = before.keys_in_order.iter().zip(&now.keys_in_order).position(|(old, new)| old != new) else {
        return cx.pass(requirement);
    };
    let [old, new] = [before, now].map(|reading| reading.find_key(Listing::Tools, |at, _| at == position));
    let Some(((_, old), (page, new))) = old.zip(new) else {
        return cx.fail(requirement, || format!("the order differs from tool number {} on", position + 1));
    };
    showing(cx, page).at(new).fail(requirement, || {
        format!("tool number {} was {} before, and is {} now", position + 1, brief(Some(old)), brief(Some(new)))
    });
}
