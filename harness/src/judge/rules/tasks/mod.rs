//! Tasks, in 2025-11-25 and as an extension.
//!
//! One rule keeps a book of each side's tasks, and its parts judge by that book. In 2025-11-25 either side can run a
//! task (the receiver) for the other (the requestor).

mod input;
mod negotiation;
mod notifications;
mod outcomes;
mod related_task;
mod requestor;
mod states;
mod table;

use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, declares, is_circumstantial};
use mcp_proctor_scenarios::{Message, Role};
use table::Book;

use crate::judge::{Context, Request, Rule};

/// How many tasks, keys or cursors are remembered. Later ones are not judged.
const MAX_REMEMBERED: usize = 10_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![Box::<Tasks>::default(), Box::<negotiation::Negotiation>::default(), Box::<notifications::Notices>::default()]
}

/// Of a requirement's ids in the core protocol and in the extension, the one that is in force.
fn either(cx: &Context<'_>, core: RequirementId, extension: RequirementId) -> RequirementId {
    if cx.revision.is_modern() { extension } else { core }
}

fn has_tasks(cx: &Context<'_>) -> bool {
    cx.revision.has_core_tasks() || cx.revision.is_modern()
}

fn declares_extension(cx: &Context<'_>, request: &Request) -> bool {
    cx.conversation.client_capabilities(request).is_some_and(|capabilities| declares(capabilities, TASKS_CAPABILITY))
}

/// Whether the transport turned the request away, so that the reply says nothing of tasks.
fn is_turned_away(cx: &Context<'_>) -> bool {
    let status = cx.exchange().and_then(|exchange| exchange.status()).filter(|_| cx.sender() == Role::Server);
    status.is_some_and(|status| is_circumstantial(status) || (status == 404 && !cx.revision.is_modern()))
}

#[derive(Default)]
struct Tasks {
    /// By the receiver.
    books: [Book; 2],
}

impl Rule for Tasks {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !has_tasks(cx) {
            return;
        }
        if request.method().starts_with("tasks/") {
            let book = &mut self.books[cx.sender().peer() as usize];
            book.note_request(request);
            requestor::request(cx, book, request);
            related_task::absent(cx, request.message());
        } else {
            related_task::request(cx, &mut self.books[cx.sender() as usize], request);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let [own, other] = [cx.sender(), cx.sender().peer()].map(|role| role as usize);
        match notification.method() {
            "notifications/tasks/status" | "notifications/tasks" if has_tasks(cx) => {
                related_task::absent(cx, notification);
                states::report(cx, &mut self.books[own], notification.params(), None);
            }
            "notifications/progress" => related_task::progress(cx, &self.books[own], notification),
            "notifications/cancelled" => requestor::cancelled(cx, &mut self.books[other], notification),
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !has_tasks(cx) {
            return;
        }
        let book = &mut self.books[cx.sender() as usize];
        if let Some(task) = table::created(cx, request, response) {
            states::created(cx, book, request, task);
        } else if !request.method().starts_with("tasks/") {
            outcomes::direct(cx, book, request, response);
            related_task::response(cx, request, response);
        } else if let Some(sent) = book.sent.remove(&request.id).filter(|_| !is_turned_away(cx)) {
            states::response(cx, book, request, response, sent);
        }
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        self.books[cx.sender() as usize].sent.remove(&request.id);
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        for receiver in [Role::Client, Role::Server] {
            requestor::end(&mut cx.against(receiver.peer(), None), &self.books[receiver as usize], receiver.peer());
        }
    }
}
