//! Builds requests and HTTP headers as a correct client does, from what the server has told us so far.

use std::sync::Arc;

use foldhash::HashMap;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::headers::HeaderParam;
use mcp_proctor_scenarios::wire::{Kind, headers, meta};
use mcp_proctor_scenarios::{Era, Message, Revision, Transport};
use serde_json::{Map, Value, json};

use super::draft::{Body, Draft};
use crate::tools::client_info;

/// By tool name: the arguments marked `x-mcp-header`, which a modern client repeats in HTTP headers.
pub type HeaderParams = HashMap<String, Vec<HeaderParam>>;

pub struct Composer {
    /// The revision that is offered, and then the one that was agreed.
    revision: Revision,
    transport: Transport,
    /// The capabilities that the client declares.
    capabilities: Value,
    /// The user's headers, which go with every request.
    user_headers: HeaderMap,
    header_params: Arc<HeaderParams>,
    /// The result of `initialize` or `server/discover`.
    handshake: Option<Value>,
    session_id: Option<HeaderValue>,
}

impl Composer {
    pub fn new(revision: Revision, transport: Transport, user_headers: HeaderMap) -> Composer {
        Composer {
            revision,
            transport,
            capabilities: json!({}),
            user_headers,
            header_params: Arc::default(),
            handshake: None,
            session_id: None,
        }
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn transport(&self) -> Transport {
        self.transport
    }

    pub fn capabilities(&self) -> &Value {
        &self.capabilities
    }

    pub fn declare(&mut self, capabilities: Value) {
        self.capabilities = capabilities;
    }

    pub fn header_params(&self) -> &Arc<HeaderParams> {
        &self.header_params
    }

    pub fn set_header_params(&mut self, params: Arc<HeaderParams>) {
        self.header_params = params;
    }

    pub fn handshake(&self) -> Option<&Value> {
        self.handshake.as_ref()
    }

    pub fn session_id(&self) -> Option<&HeaderValue> {
        self.session_id.as_ref()
    }

    /// The session id that goes with a draft, whose own headers may name another than ours.
    pub fn session_id_of<'a>(&'a self, draft: &'a Draft) -> Option<&'a HeaderValue> {
        draft.headers.as_ref().map_or(self.session_id(), |all| all.get(headers::SESSION_ID))
    }

    pub fn set_session_id(&mut self, id: Option<HeaderValue>) {
        self.session_id = id;
    }

    /// Forgets the session and its handshake, after the server has accepted a DELETE.
    pub fn forget_session(&mut self) {
        self.session_id = None;
        self.handshake = None;
    }

    pub fn sends_authorization(&self) -> bool {
        self.user_headers.contains_key(AUTHORIZATION)
    }

    /// Takes from a result whatever later requests depend on.
    pub fn learn(&mut self, method: &str, result: &Value) {
        let is_modern = self.revision.is_modern();
        match method {
            "initialize" if !is_modern => {
                let agreed = result["protocolVersion"].as_str().and_then(Revision::named);
                self.revision = agreed.filter(|agreed| !agreed.is_modern()).unwrap_or(self.revision);
                self.handshake = Some(result.clone());
            }
            "server/discover" if is_modern && self.handshake.is_none() => self.handshake = Some(result.clone()),
            "tools/list" if is_modern && self.transport.is_http() => self.learn_header_params(&result["tools"]),
            _ => {}
        }
    }

    fn learn_header_params(&mut self, tools: &Value) {
        for tool in items(tools) {
            let Some(name) = tool["name"].as_str() else { continue };
            let params = headers::header_params(&tool["inputSchema"]);
            // The map is shared with other sessions, so it is copied only for a real change.
            if params != self.header_params_of(name) {
                Arc::make_mut(&mut self.header_params).insert(name.to_owned(), params);
            }
        }
    }

    fn header_params_of(&self, tool: &str) -> &[HeaderParam] {
        self.header_params.get(tool).map_or(&[], Vec::as_slice)
    }

    /// A request. What the revision demands of it is added to `params`, unless `params` has it already.
    pub fn request(&self, id: Value, method: &str, mut params: Option<Map<String, Value>>) -> Draft {
        if method == "initialize" {
            let defaults = [
                ("protocolVersion", self.revision_in(Era::Legacy).as_str().into()),
                ("capabilities", self.capabilities.clone()),
                ("clientInfo", client_info()),
            ];
            add_missing(params.get_or_insert_default(), defaults);
        } else if self.is_modern_request(method) {
            let defaults = [
                (meta::PROTOCOL_VERSION, self.revision_in(Era::Modern).as_str().into()),
                (meta::CLIENT_INFO, client_info()),
                (meta::CLIENT_CAPABILITIES, self.capabilities.clone()),
            ];
            if let Value::Object(meta) = params.get_or_insert_default().entry("_meta").or_insert_with(|| json!({})) {
                add_missing(meta, defaults);
            }
        }
        let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method});
        if let Some(params) = params {
            message["params"] = params.into();
        }
        Draft::new(Body::Json(message))
    }

    /// The headers that go with a draft.
    pub fn headers_for(&self, draft: &Draft) -> HeaderMap {
        let mut all = HeaderMap::with_capacity(8 + self.user_headers.len());
        if draft.http_method == Method::GET {
            all.insert(ACCEPT, HeaderValue::from_static(headers::EVENT_STREAM));
        } else {
            all.insert(ACCEPT, headers::JSON_OR_STREAM);
        }
        if draft.http_method == Method::POST {
            all.insert(CONTENT_TYPE, HeaderValue::from_static(headers::JSON));
        }
        if self.transport == Transport::Http && draft.method() != "initialize" {
            if self.revision.has_version_header() {
                all.insert(headers::PROTOCOL_VERSION, HeaderValue::from_static(self.revision.as_str()));
            }
            if let Some(id) = &self.session_id {
                all.insert(headers::SESSION_ID, id.clone());
            }
            if let Some(message) = draft.messages().next()
                && self.is_modern_request(message.method())
                && message.kind() != Kind::Response
            {
                self.add_mirrors(&mut all, message);
            }
        }
        all.extend(self.user_headers.clone());
        all
    }

    /// Adds the headers that repeat parts of a modern request's body.
    fn add_mirrors(&self, all: &mut HeaderMap, message: Message<'_>) {
        let params = match message.params()["name"].as_str() {
            Some(tool) if message.method() == "tools/call" => self.header_params_of(tool),
            _ => &[],
        };
        for mirror in headers::mirrors(message, params) {
            if let Some(value) = mirror.header_value() {
                all.insert(mirror.header, value);
            }
        }
    }

    /// A DELETE that ends the session with this id. Only legacy revisions have sessions, so it names one of them.
    pub fn deletion_of(&self, session_id: HeaderValue) -> Draft {
        let mut draft = Draft::http(Method::DELETE);
        let mut all = self.headers_for(&draft);
        all.insert(headers::SESSION_ID, session_id);
        if self.revision.is_modern() {
            all.insert(headers::PROTOCOL_VERSION, HeaderValue::from_static(Era::Legacy.newest().as_str()));
        }
        draft.headers = Some(all);
        draft
    }

    fn is_modern_request(&self, method: &str) -> bool {
        self.revision.is_modern() || method == "server/discover"
    }

    /// The session's revision if it is of `era`, or else that era's newest.
    fn revision_in(&self, era: Era) -> Revision {
        if self.revision.era() == era { self.revision } else { era.newest() }
    }
}

pub fn notification(method: &str, params: Option<Value>) -> Draft {
    let mut message = json!({"jsonrpc": "2.0", "method": method});
    if let Some(params) = params {
        message["params"] = params;
    }
    Draft::new(Body::Json(message))
}

/// The capabilities of a client that can give every kind of input in this revision.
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

fn add_missing<const N: usize>(members: &mut Map<String, Value>, defaults: [(&str, Value); N]) {
    for (name, value) in defaults {
        members.entry(name).or_insert(value);
    }
}
