//! Messages and headers as a correct client of the session's revision writes them.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use mcp_proctor_scenarios::wire::{Kind, headers, meta};
use mcp_proctor_scenarios::{Revision, Transport};
use serde_json::{Map, Value, json};

use super::{Body, Draft, Session};
use crate::tools::client_info;

impl Session {
    /// Every kind of input that a client of this revision can be asked for.
    pub fn full_capabilities(revision: Revision) -> Value {
        let mut capabilities = json!({"roots": {}, "sampling": {}});
        if !revision.is_modern() {
            capabilities["roots"]["listChanged"] = true.into();
        }
        if revision.has_elicitation() {
            capabilities["elicitation"] = json!({});
        }
        if revision >= Revision::V2025_11_25 {
            capabilities["elicitation"] = json!({"form": {}, "url": {}});
            capabilities["sampling"] = json!({"tools": {}, "context": {}});
        }
        capabilities
    }

    pub(super) fn fresh_id(&mut self) -> Value {
        // An id that a scenario chose for itself may be in use.
        while self.by_id.contains_key(&mcp_proctor_scenarios::wire::Id::Integer(self.next_id)) {
            self.next_id += 1;
        }
        self.next_id += 1;
        (self.next_id - 1).into()
    }

    /// A request with a fresh id. `params` is joined to what the revision wants in every such request.
    pub fn request(&mut self, method: &str, params: Option<Map<String, Value>>) -> Draft {
        let mut params = params;
        if method == "initialize" {
            let offered =
                if self.revision.is_modern() { mcp_proctor_scenarios::Era::Legacy.newest() } else { self.revision };
            let own = [
                ("protocolVersion", offered.as_str().into()),
                ("capabilities", self.capabilities.clone()),
                ("clientInfo", client_info()),
            ];
            fill(params.get_or_insert_default(), own);
        } else if self.revision.is_modern() || method == "server/discover" {
            let revision =
                if self.revision.is_modern() { self.revision } else { mcp_proctor_scenarios::Era::Modern.newest() };
            let own = [
                (meta::PROTOCOL_VERSION, revision.as_str().into()),
                (meta::CLIENT_INFO, client_info()),
                (meta::CLIENT_CAPABILITIES, self.capabilities.clone()),
            ];
            if let Value::Object(given) = params.get_or_insert_default().entry("_meta").or_insert_with(|| json!({})) {
                fill(given, own);
            }
        }
        let mut message = json!({"jsonrpc": "2.0", "id": self.fresh_id(), "method": method});
        if let Some(params) = params {
            message["params"] = params.into();
        }
        Draft::new(Body::Json(message))
    }

    pub fn notification(method: &str, params: Option<Value>) -> Draft {
        let mut message = json!({"jsonrpc": "2.0", "method": method});
        if let Some(params) = params {
            message["params"] = params;
        }
        Draft::new(Body::Json(message))
    }

    /// The headers that go with a draft.
    pub fn headers_for(&self, draft: &Draft) -> HeaderMap {
        let mut all = HeaderMap::with_capacity(8 + self.standing_headers.len());
        if draft.http_method == Method::GET {
            all.insert(ACCEPT, HeaderValue::from_static(headers::EVENT_STREAM));
        } else {
            all.insert(ACCEPT, headers::JSON_OR_STREAM);
        }
        if draft.http_method == Method::POST {
            all.insert(CONTENT_TYPE, HeaderValue::from_static(headers::JSON));
        }
        let message = draft.messages().next();
        if self.transport == Transport::Http && draft.method() != "initialize" {
            if self.revision.has_version_header() {
                all.insert(headers::PROTOCOL_VERSION, HeaderValue::from_static(self.revision.as_str()));
            }
            all.extend(self.session_id.clone().map(|id| (headers::SESSION_ID, id)));
            let is_modern = self.revision.is_modern() || draft.method() == "server/discover";
            if let Some(message) = message.filter(|message| is_modern && message.kind() != Kind::Response) {
                let tool = message.params()["name"].as_str().filter(|_| message.method() == "tools/call");
                let params = tool.and_then(|name| self.header_params.get(name)).map_or(&[][..], Vec::as_slice);
                for mirror in headers::mirrors(message, params) {
                    if let Some(value) = mirror.header_value() {
                        all.insert(mirror.header, value);
                    }
                }
            }
        }
        all.extend(self.standing_headers.clone());
        all
    }
}

fn fill<const N: usize>(given: &mut Map<String, Value>, defaults: [(&str, Value); N]) {
    for (name, value) in defaults {
        given.entry(name).or_insert(value);
    }
}
