//! Checks that a server's log messages hold none of the credentials that it was given, in a request or at its launch.

use std::collections::VecDeque;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::RequestHead;
use mcp_proctor_scenarios::{Event, Message, Role, Wire};

use crate::judge::rules::support::push_bounded;
use crate::judge::{Context, Rule};
use crate::tools::Credential;

const MAX_CREDENTIALS: usize = 32;

#[derive(Default)]
pub struct LoggedCredentials {
    /// The latest different credentials in the client's HTTP requests.
    sent: VecDeque<Credential>,
}

impl Rule for LoggedCredentials {
    fn event(&mut self, _: &mut Context<'_>, event: &Event) {
        let Wire::HttpRequest(head) = &event.wire else { return };
        for credential in credentials_in(head) {
            // What we send to be refused is not the server's to keep secret.
            if !event.deliberate && !self.sent.contains(&credential) {
                push_bounded(&mut self.sent, credential, MAX_CREDENTIALS);
            }
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, log: Message<'_>) {
        if log.method() != "notifications/message" || cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        let mut given = self.sent.iter().chain(&cx.conversation.launch_credentials).peekable();
        if given.peek().is_none() {
            return;
        }
        let text = log.params().to_string();
        match given.find(|credential| text.contains(&credential.value)) {
            Some(Credential { source, value }) => {
                cx.at(value.as_str()).fail(ids::LOGGING_NO_SECRETS, || format!("it holds the secret from {source}"));
            }
            // The server may never have read what its environment holds.
            None if self.sent.is_empty() => {}
            None => cx.pass(ids::LOGGING_NO_SECRETS),
        }
    }
}

fn credentials_in(head: &RequestHead) -> Vec<Credential> {
    let mut found = Vec::new();
    for (name, value) in &head.headers {
        // These are the protocol's own, or repeat a tool's arguments.
        if name.as_str().starts_with("mcp-") || name == http::header::ACCEPT || name == http::header::CONTENT_TYPE {
            continue;
        }
        let value = value.to_str().unwrap_or_default();
        if name == http::header::COOKIE {
            let cookies = value.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            found.extend(cookies.filter_map(|(name, value)| Credential::find("cookie", name, value)));
        }
        found.extend(Credential::find("header", name.as_str(), value));
    }
    let query = head.target.split_once('?').map_or("", |(_, query)| query);
    let parameters = query.split('&').filter_map(|parameter| parameter.split_once('='));
    found.extend(parameters.filter_map(|(name, value)| Credential::find("URL's parameter", name, value)));
    found
}
