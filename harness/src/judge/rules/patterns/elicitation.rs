//! Checks an elicitation, in which a server asks the user for something by a form or by sending them to a URL. It must
//! use a mode that the client declared, and keep secrets out of forms and URLs.
//!
//! The rule in `input.rs` finds the elicitations, and calls these checks.

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::is_loopback;
use ring::digest::{Digest, SHA256, digest};
use serde_json::{Map, Value};
use url::{Url, form_urlencoded};

use super::MAX_REMEMBERED;
use super::secrets::{asks_for_secret, is_label_of_secret, is_name_of_secret};
use crate::judge::rules::protocol::supports_elicitation_mode;
use crate::judge::rules::support::{at_most_warning_if, short};
use crate::judge::{Context, Spot};

#[derive(Default)]
pub struct Elicitations {
    /// A digest of the URL of each elicitation that had an id, by that id.
    urls: HashMap<String, Digest>,
}

impl Elicitations {
    /// `capability` is the client's `elicitation` capability, if it is known.
    pub fn check_request(&mut self, cx: &mut Context<'_>, params: &Value, capability: Option<&Value>) {
        let mode = params["mode"].as_str().unwrap_or("form");
        // The shapes report any other mode.
        if let Some(capability) = capability
            && matches!(mode, "form" | "url")
        {
            check_mode(cx, params, mode, capability);
        }
        if mode != "url" {
            return check_form(cx, params);
        }
        if let Some(Ok(url)) = params["url"].as_str().map(Url::parse) {
            check_url(&mut cx.at(&params["url"]), &url);
        }
        if let Some(id) = params["elicitationId"].as_str()
            && !self.urls.is_empty()
        {
            let had_other_url =
                self.urls.get(id).is_some_and(|earlier| earlier.as_ref() != url_digest(params).as_ref());
            cx.at(id).check(ids::ELICITATION_ID_UNIQUE, !had_other_url, || {
                format!("the elicitationId `{}` was used before, for another URL", short(id))
            });
        }
        self.remember(params);
    }

    /// Notes an elicitation's id, so that the server may later say that it is complete.
    pub fn remember(&mut self, params: &Value) {
        if let Some(id) = params["elicitationId"].as_str()
            && self.urls.len() < MAX_REMEMBERED
        {
            self.urls.insert(id.to_owned(), url_digest(params));
        }
    }

    /// Checks that `notifications/elicitation/complete` names an elicitation that this client was sent.
    pub fn check_completion(&self, cx: &mut Context<'_>, params: &Value) {
        let requirement = ids::ELICITATION_COMPLETION_NAMES_OWN_ELICITATION;
        let Some(id) = params["elicitationId"].as_str() else { return };
        let knows_all_ids = !cx.conversation.partial && self.urls.len() < MAX_REMEMBERED;
        if self.urls.contains_key(id) {
            cx.pass(requirement);
        } else if knows_all_ids {
            // Over HTTP the elicitation may be on a slower stream, or in an earlier session of the same client.
            let severity = at_most_warning_if(cx.conversation.transport == Transport::Http);
            cx.at(id).fail_at_most(severity, requirement, || format!("no elicitation had the id `{}`", short(id)));
        }
    }
}

fn url_digest(params: &Value) -> Digest {
    digest(&SHA256, params["url"].as_str().unwrap_or_default().as_bytes())
}

fn check_mode(cx: &mut Context<'_>, params: &Value, mode: &str, capability: &Value) {
    // Only a client that lacks a mode shows whether the server looks.
    if ["form", "url"].iter().all(|mode| supports_elicitation_mode(capability, mode)) {
        return;
    }
    let member = if params.get("mode").is_some() { "/mode" } else { "/requestedSchema" };
    let is_supported = supports_elicitation_mode(capability, mode);
    cx.at(Spot::Below(params, member)).check(ids::ELICITATION_MODE_SUPPORTED, is_supported, || {
        format!("the mode is `{mode}`, and the client's `elicitation` capability is {}", brief(Some(capability)))
    });
}

fn check_form(cx: &mut Context<'_>, params: &Value) {
    let Some(fields) = params["requestedSchema"]["properties"].as_object() else { return };
    check_no_secret_asked(cx, &params["message"], fields);

    // A field that takes a URL may well show an example of one.
    let descriptions = fields.values().filter(|field| field["format"] != "uri").map(|field| &field["description"]);
    let mut texts = descriptions.chain([&params["message"]]);
    let link = texts.find(|text| text.as_str().is_some_and(invites_click));
    cx.at(link.unwrap_or(params))
        .check(ids::ELICITATION_NO_LINKS_IN_FORMS, link.is_none(), || format!("the form says {}", brief(link)));
}

fn check_no_secret_asked(cx: &mut Context<'_>, message: &Value, fields: &Map<String, Value>) {
    let requirement = ids::ELICITATION_NO_SECRETS_IN_FORMS;
    // A choice or a checkbox cannot take a secret, whatever it is called.
    let free_texts = || fields.iter().filter(|(_, field)| is_free_text(field));
    for (name, field) in free_texts() {
        let evidence = if is_name_of_secret(name) {
            field
        } else if field["title"].as_str().is_some_and(is_label_of_secret) {
            &field["title"]
        } else if field["format"] == "password" {
            &field["format"]
        } else {
            continue;
        };
        return cx.at(evidence).fail(requirement, || format!("the form's field `{}` takes a secret", short(name)));
    }
    // A sentence can be misread, so it gives only a warning.
    let asks = |text: &Value| text.as_str().is_some_and(asks_for_secret);
    let mut descriptions = free_texts().map(|(_, field)| &field["description"]);
    let sentence = descriptions
        .find(|text| asks(text) || text.as_str().is_some_and(is_label_of_secret))
        .or((free_texts().next().is_some() && asks(message)).then_some(message));
    match sentence {
        Some(text) => {
            cx.at(text).fail_at_most(Severity::Warning, requirement, || format!("the form says {}", brief(sentence)));
        }
        None => cx.pass(requirement),
    }
}

fn is_free_text(field: &Value) -> bool {
    field["type"] == "string" && field.get("enum").is_none() && field.get("oneOf").is_none()
}

/// Whether text sends its reader to a URL, and does not merely mention one.
fn invites_click(text: &str) -> bool {
    const INVITATIONS: [&str; 8] = ["](http", "href=", "click", "visit ", "open ", "go to ", "sign in", "log in"];
    let text = text.to_lowercase();
    let has_url = text.contains("http://") || text.contains("https://");
    has_url && INVITATIONS.iter().any(|invitation| text.contains(invitation))
}

fn check_url(cx: &mut Context<'_>, url: &Url) {
    match secret_in(url) {
        Some(name) => {
            cx.fail(ids::ELICITATION_URL_HAS_NO_SECRETS, || format!("the URL holds a value for `{}`", short(&name)));
        }
        None => cx.pass(ids::ELICITATION_URL_HAS_NO_SECRETS),
    }
    cx.check(ids::ELICITATION_URL_USES_HTTPS, url.scheme() != "http" || is_loopback(url), || {
        format!("the user is sent to {}", short(&url.origin().ascii_serialization()))
    });
}

/// The name of a secret that the URL holds.
fn secret_in(url: &Url) -> Option<String> {
    if url.password().is_some() {
        return Some("password".to_owned());
    }
    let in_fragment = form_urlencoded::parse(url.fragment().unwrap_or_default().as_bytes());
    let (name, _) =
        url.query_pairs().chain(in_fragment).find(|(name, value)| is_name_of_secret(name) && !value.is_empty())?;
    Some(name.into_owned())
}
