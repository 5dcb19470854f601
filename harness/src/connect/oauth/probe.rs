//! Finds out whether a server accepts a token, with harmless requests: the handshake and `tools/list`.

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Method};
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse, code, headers};
use mcp_proctor_scenarios::{Message, Revision};
use serde_json::Value;
use url::Url;

use super::discovery::is_overloaded;
use super::retry::with_retries;
use super::urls::without_query;
use crate::Error;
use crate::connect::session::{Draft, End, Session};
use crate::connect::target::Target;
use crate::connect::transport::Dialer;
use crate::judge::challenge::{Challenge, NoChallenge};
use crate::judge::oauth::{Exchange, Shown};

/// The token that a probe sends.
#[derive(Clone)]
pub enum ProbeToken {
    None,
    /// The whole value of the `Authorization` header.
    Header(HeaderValue),
    /// A token in the URL's query, where none should be accepted. Only tokens of the mock issuer are sent so.
    Query(String),
}

/// Who sends a request within a probe's session.
#[derive(Clone, Copy)]
pub enum Caller<'a> {
    /// The one who opened it.
    Same,
    WithoutToken,
    /// One with this `Authorization` header.
    Other(&'a HeaderValue),
}

/// One unjudged session with a server, in which only the HTTP status and the success of each request matter.
pub struct AccessProbe {
    session: Session,
    url: Url,
    /// The id that the handshake gave. The session forgets it once a DELETE seems to have succeeded.
    session_id: Option<HeaderValue>,
}

/// A request of a probe, and what came back.
#[derive(Clone, Debug)]
pub struct ProbeResult {
    pub request: BufferedRequest,
    /// Its body is empty if it was an event stream.
    pub response: BufferedResponse,
    /// The JSON-RPC response, from the body or from the event stream.
    pub reply: Option<Value>,
}

impl AccessProbe {
    /// Makes the handshake and, if that is served, lists the tools. Returns the result of the last of these requests.
    /// After a failure that may pass, it starts again.
    pub async fn run(target: &Target, revision: Revision, token: ProbeToken) -> Result<ProbeResult, Error> {
        with_retries(|| AccessProbe::run_once(target, revision, token.clone()), ProbeResult::status).await
    }

    async fn run_once(target: &Target, revision: Revision, token: ProbeToken) -> Result<ProbeResult, Error> {
        let mut probe = AccessProbe::new(target, revision, token)?;
        let mut result = probe.handshake().await;
        if result.as_ref().is_ok_and(ProbeResult::was_served) {
            result = probe.list_tools(Caller::Same).await;
        }
        probe.close().await;
        result
    }

    /// Sends nothing yet. The probe goes to the target's first URL, with `token` in place of the target's own.
    pub fn new(target: &Target, revision: Revision, token: ProbeToken) -> Result<AccessProbe, Error> {
        let mut url = target.http_url().ok_or_else(|| Error::Usage("signing in needs a URL".to_owned()))?.clone();
        let mut headers = target.headers.clone();
        headers.remove(AUTHORIZATION);
        match token {
            ProbeToken::None => {}
            ProbeToken::Header(header) => {
                headers.insert(AUTHORIZATION, header);
            }
            ProbeToken::Query(token) => {
                url.query_pairs_mut().append_pair("access_token", &token);
            }
        }
        let mut probed = Target::url(url.clone());
        probed.headers = headers;
        // The server is running already, so the first reply gets no more time than any other.
        probed.timeouts = target.timeouts;
        probed.timeouts.start = target.timeouts.reply;
        let dialer = Dialer::new(probed, false)?;
        let session = Session::new(&dialer, revision, None)?;
        Ok(AccessProbe { session, url, session_id: None })
    }

    /// Sends `initialize` or `server/discover`, and completes the handshake if that is served.
    pub async fn handshake(&mut self) -> Result<ProbeResult, Error> {
        let opening = self.session.opening();
        let result = self.send(opening, Caller::Same).await?;
        self.session_id = self.session.session_id().cloned();
        if result.was_served() {
            self.session.complete_handshake(false).await;
        }
        Ok(result)
    }

    pub async fn list_tools(&mut self, caller: Caller<'_>) -> Result<ProbeResult, Error> {
        let request = self.session.request("tools/list", Some(Default::default()));
        self.send(request, caller).await
    }

    /// Sends a GET or a DELETE for the session. Returns `None` if the server gave no session id, or does not answer.
    pub async fn send_to_session(&mut self, method: Method, caller: Caller<'_>) -> Option<ProbeResult> {
        self.session_id.as_ref()?;
        self.send(Draft::http(method), caller).await.ok()
    }

    pub async fn close(mut self) {
        if self.session.session_id().is_none() {
            self.send_to_session(Method::DELETE, Caller::Same).await;
        }
        self.session.close(false).await;
    }

    async fn send(&mut self, mut draft: Draft, caller: Caller<'_>) -> Result<ProbeResult, Error> {
        let mut request = BufferedRequest::new(draft.http_method.clone(), self.url.clone());
        request.headers = self.session.headers_for(&draft);
        if let Some(id) = &self.session_id {
            request.headers.insert(headers::SESSION_ID, id.clone());
        }
        match caller {
            Caller::Same => None,
            Caller::WithoutToken => request.headers.remove(AUTHORIZATION),
            Caller::Other(header) => request.headers.insert(AUTHORIZATION, header.clone()),
        };
        if let Some(message) = draft.messages().next() {
            request.body = message.0.to_string().into();
        }
        draft.headers = Some(request.headers.clone());

        let call = self.session.ask(draft).await;
        let is_complete = matches!(call.end, Some(End::Replied | End::NoReply));
        // A refusal is clear from its head. After a success, only the whole body tells whether the request was served.
        let Some(head) = call.head.as_ref().filter(|head| is_complete || head.status >= 300) else {
            return Err(Error::Unusable(format!("{}: {}", without_query(&self.url), call.trouble())));
        };
        let body = call.body.as_ref().map_or_else(Bytes::new, |frame| frame.bytes().clone());
        Ok(ProbeResult {
            request,
            response: BufferedResponse { status: head.status, headers: head.headers.clone(), body },
            reply: call.reply().map(|reply| reply.0.clone()),
        })
    }
}

impl ProbeResult {
    pub fn status(&self) -> u16 {
        self.response.status
    }

    /// The JSON-RPC method of the request. It is empty for a GET or a DELETE.
    pub fn method(&self) -> String {
        Message(&self.request.json()).method().to_owned()
    }

    pub fn is_tool_listing(&self) -> bool {
        self.method() == "tools/list"
    }

    pub fn challenge(&self) -> Result<Challenge, NoChallenge> {
        Challenge::read(&self.response.headers)
    }

    /// Whether the server carried the request out.
    pub fn was_served(&self) -> bool {
        let expects_reply = !self.request.body.is_empty();
        let has_result =
            self.reply.as_ref().is_some_and(|reply| !reply["result"].is_null() && reply["error"].is_null());
        self.response.is_success() && (has_result || !expects_reply)
    }

    /// Whether a failure says nothing about the request, as it comes from a rate limit or a failing gateway.
    pub fn is_overloaded(&self) -> bool {
        is_overloaded(self.status())
    }

    /// Whether the server refused the request for its credentials.
    pub fn was_refused(&self) -> bool {
        matches!(self.status(), 401 | 403) || (!self.was_served() && self.challenge().is_ok())
    }

    /// Whether the request got past the server's check of credentials. A server that has no tools answers the listing
    /// with an error, but only after it has served the handshake.
    pub fn was_admitted(&self) -> bool {
        if self.was_served() {
            return true;
        }
        let is_unknown_method = self.response.json()["error"]["code"] == code::METHOD_NOT_FOUND;
        self.is_tool_listing() && (self.status() == 200 || is_unknown_method)
    }
}

impl Shown for ProbeResult {
    fn exchange(&self) -> Exchange<'_> {
        Exchange::Mcp(&self.request, Some(&self.response))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wiremock::matchers::any;
    use wiremock::{Mock, MockServer, ResponseTemplate};

    use super::*;

    async fn handshake_is_served(body: String, content_type: &str) -> bool {
        let server = MockServer::builder().start().await;
        Mock::given(any())
            .respond_with(ResponseTemplate::new(200).set_body_raw(body, content_type))
            .mount(&server)
            .await;
        let target = Target::url(server.uri().parse().unwrap());
        let mut probe = AccessProbe::new(&target, Revision::V2025_11_25, ProbeToken::None).unwrap();
        probe.handshake().await.unwrap().was_served()
    }

    #[tokio::test]
    async fn only_a_reply_with_a_result_and_no_error_counts_as_served() {
        let error = json!({ "code": -32001, "message": "no token", "data": { "result": "denied" } });
        let replies = [
            (json!({ "jsonrpc": "2.0", "id": 1, "result": {} }), true),
            (json!({ "jsonrpc": "2.0", "id": 1, "result": {}, "error": null }), true),
            (json!({ "jsonrpc": "2.0", "id": 1, "result": null, "error": error }), false),
            (json!({ "jsonrpc": "2.0", "id": 1, "error": error }), false),
            (json!({ "status": "result" }), false),
        ];
        for (reply, is_served) in replies {
            assert_eq!(handshake_is_served(reply.to_string(), "application/json").await, is_served, "{reply}");
            assert_eq!(
                handshake_is_served(format!("data: {reply}\n\n"), "text/event-stream").await,
                is_served,
                "{reply}"
            );
        }
    }
}
