//! An elicitation is in a mode that the client declared, and keeps secrets out of forms and URLs.

use foldhash::HashMap;
use mcp_proctor_mock::oauth::uri::is_loopback;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, clip};
use mcp_proctor_scenarios::wire::declares;
use ring::digest::{Digest, SHA256, digest};
use serde_json::Value;
use url::Url;

use super::MAX_REMEMBERED;
use crate::judge::Context;

/// How a name ends that can stand for nothing but a secret. `token` and `key` alone have harmless meanings too.
const SECRET_NAMES: [&str; 16] = [
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "apisecret",
    "apitoken",
    "accesstoken",
    "authtoken",
    "bearertoken",
    "refreshtoken",
    "secretkey",
    "privatekey",
    "clientsecret",
    "creditcard",
    "creditcardnumber",
    "cvv",
];

#[derive(Default)]
pub struct Elicitations {
    /// A digest of each URL elicitation's address, by its id.
    visits: HashMap<String, Digest>,
}

impl Elicitations {
    /// `declared` is the client's `elicitation` capability, if it is known.
    pub fn judge(&mut self, cx: &mut Context<'_>, params: &Value, declared: Option<&Value>) {
        let mode = params["mode"].as_str().unwrap_or("form");
        if let Some(declared) = declared.filter(|_| matches!(mode, "form" | "url")) {
            // A declaration that names no mode stands for forms.
            let supported = declares(declared, mode) || (mode == "form" && !declares(declared, "url"));
            cx.check(ids::ELICITATION_MODE_SUPPORTED, supported, || {
                format!("the mode is `{mode}`, and the client declared {}", brief(Some(declared)))
            });
        }
        if mode != "url" {
            return check_form(cx, params);
        }
        if let Some(Ok(url)) = params["url"].as_str().map(Url::parse) {
            check_url(cx, &url);
        }
        if let Some(id) = params["elicitationId"].as_str() {
            let is_own = self.visits.get(id).is_none_or(|earlier| earlier.as_ref() == address(params).as_ref());
            cx.check(ids::ELICITATION_ID_UNIQUE, is_own, || format!("`{}` was the id of another URL", clip(id, 100)));
        }
        self.remember(params);
    }

    pub fn remember(&mut self, params: &Value) {
        if let Some(id) = params["elicitationId"].as_str().filter(|_| self.visits.len() < MAX_REMEMBERED) {
            self.visits.insert(id.to_owned(), address(params));
        }
    }

    pub fn complete(&self, cx: &mut Context<'_>, params: &Value) {
        let requirement = ids::ELICITATION_COMPLETION_NAMES_OWN_ELICITATION;
        let Some(id) = params["elicitationId"].as_str() else { return };
        if self.visits.contains_key(id) {
            cx.pass(requirement);
        } else if !cx.conversation.partial && self.visits.len() < MAX_REMEMBERED {
            // Over HTTP the elicitation may be on a slower stream, or in an earlier session of the same client.
            let ceiling =
                if cx.conversation.transport == Transport::Http { Severity::Warning } else { Severity::Error };
            cx.fail_at_most(ceiling, requirement, || format!("no elicitation had the id `{}`", clip(id, 100)));
        }
    }
}

fn address(params: &Value) -> Digest {
    digest(&SHA256, params["url"].as_str().unwrap_or_default().as_bytes())
}

fn names_secret(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    SECRET_NAMES.iter().any(|secret| letters.ends_with(secret))
}

fn check_form(cx: &mut Context<'_>, params: &Value) {
    let Some(fields) = params["requestedSchema"]["properties"].as_object() else { return };
    // A choice or a checkbox cannot take a secret, whatever it is called.
    let is_free_text = |field: &Value| field["type"] == "string" && field.get("enum").or(field.get("oneOf")).is_none();
    let secret = fields.iter().find(|(name, field)| is_free_text(field) && names_secret(name)).map(|(name, _)| name);
    cx.check(ids::ELICITATION_NO_SECRETS_IN_FORMS, secret.is_none(), || {
        format!("the form has the field `{}`", clip(secret.map_or("", String::as_str), 100))
    });
    // A field that takes a URL may well show an example of one.
    let labels = fields.values().filter(|field| field["format"] != "uri").map(|field| &field["description"]);
    let mut texts = labels.chain([&params["message"]]);
    let link = texts.find(|text| text.as_str().is_some_and(invites_click));
    cx.check(ids::ELICITATION_NO_LINKS_IN_FORMS, link.is_none(), || format!("the form says {}", brief(link)));
}

/// Whether text sends its reader to a URL, and does not merely mention one.
fn invites_click(text: &str) -> bool {
    let text = text.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    has(&["http://", "https://"])
        && has(&["](http", "href=", "click", "visit ", "open ", "go to ", "sign in", "log in"])
}

fn check_url(cx: &mut Context<'_>, url: &Url) {
    let in_query = url.query_pairs().find(|(name, value)| names_secret(name) && !value.is_empty());
    let secret = url.password().map(|_| "password".into()).or(in_query.map(|(name, _)| name));
    cx.check(ids::ELICITATION_URL_HAS_NO_SECRETS, secret.is_none(), || {
        format!("the URL holds a value for `{}`", clip(&secret.unwrap_or_default(), 100))
    });
    cx.check(ids::ELICITATION_URL_USES_HTTPS, url.scheme() != "http" || is_loopback(url), || {
        format!("the URL is on {}", clip(&url.origin().ascii_serialization(), 100))
    });
}
