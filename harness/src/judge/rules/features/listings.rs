//! Follows each list from its first page to its last, and from one reading to the next.

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::wire::{Id, Listing, headers, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};
use serde_json::Value;

use super::MAX_REMEMBERED;
use crate::judge::rules::hash;
use crate::judge::{Context, Request, Rule};

/// Pages in a row that may repeat earlier entries, under new cursors, before the list counts as endless.
const MAX_REPEATING_PAGES: usize = 10;

#[derive(Default)]
pub struct Listings {
    lists: [List; Listing::ALL.len()],
    /// The latest GET stream of a legacy HTTP session.
    stream: Option<u64>,
}

#[derive(Default)]
struct List {
    walk: Option<Walk>,
    last: Option<Walk>,
    /// The subscription on which a modern server has agreed to announce changes.
    subscription: Option<Id>,
    /// An announcement has come that no change has been put down to yet.
    announced: bool,
    /// A change was seen, and its announcement is still to come.
    owed: bool,
}

/// One reading of a list. Names and cursors are kept as hashes.
#[derive(Default)]
struct Walk {
    caller: u64,
    /// The channel on which the client could hear of changes when it began.
    channel: Option<Id>,
    scope: Option<String>,
    next: Option<String>,
    order: Vec<u64>,
    keys: HashSet<u64>,
    cursors: HashSet<u64>,
    repeating_pages: usize,
    /// The list changed meanwhile, so its pages need not fit together.
    disturbed: bool,
}

struct Terms {
    unique: RequirementId,
    notified: RequirementId,
    notification: &'static str,
    capability: &'static str,
    filter: &'static str,
}

fn terms(listing: Listing) -> Option<Terms> {
    match listing {
        Listing::Tools => Some(Terms {
            unique: ids::TOOLS_NAME_UNIQUE,
            notified: ids::TOOLS_LIST_CHANGE_NOTIFIED,
            notification: "notifications/tools/list_changed",
            capability: "tools.listChanged",
            filter: "toolsListChanged",
        }),
        Listing::Prompts => Some(Terms {
            unique: ids::PROMPTS_NAME_UNIQUE,
            notified: ids::PROMPTS_LIST_CHANGE_NOTIFIED,
            notification: "notifications/prompts/list_changed",
            capability: "prompts.listChanged",
            filter: "promptsListChanged",
        }),
        Listing::Resources => Some(Terms {
            unique: ids::RESOURCES_URI_UNIQUE,
            notified: ids::RESOURCES_LIST_CHANGE_NOTIFIED,
            notification: "notifications/resources/list_changed",
            capability: "resources.listChanged",
            filter: "resourcesListChanged",
        }),
        Listing::Templates => None,
    }
}

impl Rule for Listings {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if matches!(event.wire, Wire::HttpResponse(_))
            && cx
                .exchange()
                .is_some_and(|exchange| exchange.request.method == http::Method::GET && exchange.is_stream())
            && self.stream.is_none_or(|open| cx.conversation.exchange(open).is_none())
        {
            self.stream = event.exchange;
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let method = notification.method();
        let acknowledges = method == "notifications/subscriptions/acknowledged";
        if cx.sender() != Role::Server || !(acknowledges || method.ends_with("list_changed")) {
            return;
        }
        for (list, terms) in self.lists.iter_mut().zip(Listing::ALL.into_iter().map_while(terms)) {
            if acknowledges && notification.params()["notifications"][terms.filter] == true {
                list.subscription = notification.meta(meta::SUBSCRIPTION_ID).map(Id::from);
            } else if method == terms.notification {
                list.announced = !std::mem::take(&mut list.owed);
                list.walk.iter_mut().for_each(|walk| walk.disturbed = true);
                cx.pass(terms.notified);
            }
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(listing) = Listing::of_method(request.method()).filter(|_| cx.is_judged()) else { return };
        let Some(result) = response.result().filter(|result| result[listing.member()].is_array()) else { return };
        let (caller, channel) = (caller(cx, request), self.channel(cx, listing));
        let list = &mut self.lists[listing as usize];
        let mut walk = match request.params()["cursor"].as_str() {
            None => Walk { caller, channel: channel.clone(), ..Walk::default() },
            cursor => match list.walk.take_if(|walk| walk.next.as_deref() == cursor && walk.caller == caller) {
                Some(walk) => walk,
                None => return,
            },
        };
        let goes_on = walk.add_page(cx, listing, result);
        list.walk = None;
        if walk.next.is_none() {
            list.compare(cx, listing, &walk, channel);
            list.last = Some(walk).filter(|walk| !walk.disturbed);
        } else if goes_on && walk.order.len() + walk.cursors.len() < MAX_REMEMBERED {
            list.walk = Some(walk);
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        for (list, listing) in self.lists.iter().zip(Listing::ALL) {
            if let Some(terms) = terms(listing).filter(|_| list.owed && !cx.conversation.partial) {
                let message = || format!("two readings of {} differed, and no announcement came", listing.method());
                cx.against(Role::Server, None).fail(terms.notified, message);
            }
        }
    }
}

impl Listings {
    /// What tells the open channel for announcements from any earlier one.
    fn channel(&self, cx: &Context<'_>, listing: Listing) -> Option<Id> {
        let (conversation, client) = (cx.conversation, cx.conversation.side(Role::Client));
        if cx.revision.is_modern() {
            let subscription = self.lists[listing as usize].subscription.clone();
            return subscription.filter(|id| client.awaits(id));
        }
        match conversation.transport {
            Transport::Http => self.stream.filter(|open| conversation.exchange(*open).is_some()),
            _ => conversation.initialized.then_some(0),
        }
        .map(|number| Id::Integer(number as i64))
    }
}

/// What a list may rightly depend on: the credentials, and what the request says of its client.
fn caller(cx: &Context<'_>, request: &Request) -> u64 {
    let credentials = cx.exchange().and_then(|exchange| headers::text(&exchange.request.headers, "authorization"));
    hash((credentials, request.message().meta(meta::CLIENT_CAPABILITIES)))
}

impl Walk {
    /// Returns whether the list may still come to an end.
    fn add_page(&mut self, cx: &mut Context<'_>, listing: Listing, result: &Value) -> bool {
        let (method, is_first) = (listing.method(), self.next.is_none());
        let entries = items(&result[listing.member()]);
        let (known, mut twice) = (self.keys.len(), None);
        for key in entries.iter().map(|entry| &entry[listing.key()]).filter(|key| key.is_string()) {
            self.order.push(hash(key));
            twice = twice.or((!self.keys.insert(hash(key))).then_some(key));
        }
        self.next = result["nextCursor"].as_str().map(str::to_owned);
        let is_idle = self.keys.len() == known;
        self.repeating_pages = if is_idle && twice.is_some() { self.repeating_pages + 1 } else { 0 };
        let circles = self.next.as_ref().is_some_and(|cursor| {
            (!self.cursors.insert(hash(cursor)) && is_idle) || self.repeating_pages >= MAX_REPEATING_PAGES
        });
        if circles || (!is_first && self.next.is_none()) {
            cx.check(ids::PAGINATION_CURSOR_ENDS, !circles, || {
                format!("{method} brought nothing new, and gave the cursor {}", brief(result.get("nextCursor")))
            });
        }
        // A page that only repeats others is judged as a cursor that goes round.
        if let Some(terms) = terms(listing).filter(|_| !(self.disturbed || is_idle && self.next.is_some())) {
            cx.check(terms.unique, twice.is_none(), || format!("{} is listed twice", brief(twice)));
        }
        match (result["cacheScope"].as_str(), &self.scope) {
            (Some(scope), Some(first)) => drop(cx.check(ids::CACHING_SCOPE_SAME_ON_ALL_PAGES, scope == first, || {
                format!("{method} began as {first:?}, and a later page is {}", brief(result.get("cacheScope")))
            })),
            (scope, None) => self.scope = scope.map(str::to_owned),
            (None, _) => {}
        }
        !circles
    }
}

impl List {
    fn compare(&mut self, cx: &mut Context<'_>, listing: Listing, walk: &Walk, channel: Option<Id>) {
        let Some(last) = self.last.as_ref().filter(|last| last.caller == walk.caller && !walk.disturbed) else {
            return;
        };
        if last.keys != walk.keys {
            let promised = terms(listing).and_then(|terms| cx.conversation.declared(Role::Server, terms.capability));
            let was_listening = channel.is_some() && channel == last.channel;
            self.owed |= !std::mem::take(&mut self.announced) && was_listening && promised == Some(true);
        } else if listing == Listing::Tools && last.order.len() == walk.order.len() {
            let moved = last.order.iter().zip(&walk.order).position(|(before, now)| before != now);
            cx.check(ids::TOOLS_LIST_ORDER_STABLE, moved.is_none(), || {
                format!("tools[{}] is another tool than before", moved.unwrap_or_default())
            });
        }
    }
}
