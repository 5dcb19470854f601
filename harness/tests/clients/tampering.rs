//! An HTTP agent that applies a fault's `edits` to what our OAuth client sends and receives.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::Method;
use http::header::LOCATION;
use mcp_proctor::Error;
use mcp_proctor::oauth::{HttpAgent, Network};
use mcp_proctor::scenarios::json;
use mcp_proctor::scenarios::wire::{BufferedRequest, BufferedResponse};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use url::{Url, form_urlencoded};

use super::fault::HttpEdit;

const NETWORK: Network = Network { timeout: Duration::from_secs(10) };

/// The members of a JSON object, the fields of a form, or a request's headers.
type Members = Map<String, Value>;

pub struct TamperingAgent {
    edits: Vec<HttpEdit>,
    /// The first value that has been seen under each name, in a query or a response. Edits refer to these as `{name}`.
    seen: Mutex<HashMap<String, String>>,
}

impl HttpAgent for TamperingAgent {
    fn fetch(
        &self,
        mut request: BufferedRequest,
        addresses: Vec<IpAddr>,
    ) -> BoxFuture<'_, Result<BufferedResponse, Error>> {
        Box::pin(async move {
            let edits: Vec<_> = self.edits.iter().filter(|edit| request.url.path().ends_with(&edit.to)).collect();
            if edits.iter().any(|edit| edit.dropped) {
                return Err(Error::System("the fault drops this request".to_owned()));
            }
            self.remember(query_members(&request.url));
            for edit in &edits {
                self.edit_request(edit, &mut request);
            }
            let mut response = NETWORK.fetch(request.clone(), addresses).await?;
            self.remember(body_members(&response.body));
            for edit in &edits {
                self.edit_response(edit, &request, &mut response);
            }
            Ok(response)
        })
    }
}

impl TamperingAgent {
    pub fn new(edits: Vec<HttpEdit>) -> TamperingAgent {
        TamperingAgent { edits, seen: Mutex::default() }
    }

    fn remember(&self, members: Members) {
        let mut seen = self.seen.lock();
        for (name, value) in members {
            seen.entry(name).or_insert(json::text(&value));
        }
    }

    fn edit_request(&self, edit: &HttpEdit, request: &mut BufferedRequest) {
        let origin = request.origin();
        if let Some(path) = &edit.path {
            request.url.set_path(path);
        }
        self.edit_query(&edit.query, &mut request.url, &origin);
        if request.method == Method::GET {
            self.edit_query(&edit.fields, &mut request.url, &origin);
        } else {
            self.edit_body(&edit.fields, &mut request.body, &origin);
        }
        let headers = request.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
        let edited = self.apply(&edit.headers, headers.collect(), &origin);
        request.headers =
            edited.iter().map(|(name, value)| (name.parse().unwrap(), json::text(value).parse().unwrap())).collect();
    }

    fn edit_response(&self, edit: &HttpEdit, request: &BufferedRequest, response: &mut BufferedResponse) {
        response.status = edit.status.unwrap_or(response.status);
        if let Some(mut location) = response.location(&request.url) {
            self.edit_query(&edit.reads, &mut location, &request.origin());
            response.headers.insert(LOCATION, location.as_str().parse().unwrap());
        } else if is_json(&response.body) && String::from_utf8_lossy(&response.body).contains(&edit.if_reply_has) {
            self.edit_body(&edit.reads, &mut response.body, &request.origin());
        }
    }

    fn edit_query(&self, changes: &Members, url: &mut Url, origin: &str) {
        let query = encode_form(&self.apply(changes, query_members(url), origin));
        url.set_query(if query.is_empty() { None } else { Some(&query) });
    }

    fn edit_body(&self, changes: &Members, body: &mut Bytes, origin: &str) {
        let edited = self.apply(changes, body_members(body), origin);
        let text = if is_json(body) { Value::from(edited).to_string() } else { encode_form(&edited) };
        *body = text.into();
    }

    fn apply(&self, changes: &Members, mut members: Members, origin: &str) -> Members {
        for (name, change) in changes {
            match change {
                Value::Null => {
                    members.remove(name);
                }
                Value::String(template) => {
                    if let Some(text) = self.fill_in(template, origin) {
                        members.insert(name.clone(), text.into());
                    }
                }
                other => {
                    members.insert(name.clone(), other.clone());
                }
            }
        }
        members
    }

    /// Replaces each `{name}`. Returns `None` if one of the names has not been seen yet.
    fn fill_in(&self, template: &str, origin: &str) -> Option<String> {
        let mut text = template.replace("{origin}", origin);
        for (name, value) in self.seen.lock().iter() {
            text = text.replace(&format!("{{{name}}}"), value);
        }
        if text.contains('{') { None } else { Some(text) }
    }
}

fn is_json(body: &[u8]) -> bool {
    body.starts_with(b"{")
}

fn body_members(body: &[u8]) -> Members {
    serde_json::from_slice(body).unwrap_or_else(|_| decode_form(body))
}

fn query_members(url: &Url) -> Members {
    decode_form(url.query().unwrap_or_default().as_bytes())
}

fn decode_form(bytes: &[u8]) -> Members {
    form_urlencoded::parse(bytes).map(|(name, value)| (name.into(), value.into())).collect()
}

fn encode_form(members: &Members) -> String {
    let pairs = members.iter().map(|(name, value)| (name, json::text(value)));
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
