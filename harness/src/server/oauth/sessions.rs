//! The part of `authorization/tokens` that opens a session with a good token, and goes on as somebody else.

use http::{HeaderValue, Method};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::headers;

use super::bad_tokens::MADE_UP;
use super::tester::TokenTester;
use crate::connect::oauth::http::bearer_header;
use crate::connect::oauth::probe::{AccessProbe, Caller, ProbeResult, ProbeToken};
use crate::judge::oauth::{Place, Shown};

impl TokenTester<'_> {
    /// Returns a session in which the good token has been seen to work, with the listing that showed that.
    async fn open_session(&self) -> Option<(AccessProbe, ProbeResult)> {
        let token = ProbeToken::Header(self.good_token.clone()?);
        let mut probe = AccessProbe::new(&self.subject.connector.target, self.protection.revision, token).ok()?;
        if probe.handshake().await.is_ok_and(|result| result.was_served())
            && let Some(listing) = probe.list_tools(Caller::Same).await.ok().filter(ProbeResult::was_admitted)
        {
            return Some((probe, listing));
        }
        probe.close().await;
        None
    }

    /// Returns whether a made-up token was refused after a good one.
    pub async fn try_session_without_good_token(&mut self) -> Option<bool> {
        let made_up = bearer_header(MADE_UP).ok()?;
        let (mut probe, control) = self.open_session().await?;
        let with_made_up = probe.list_tools(Caller::Other(&made_up)).await.ok();
        let listing = probe.list_tools(Caller::WithoutToken).await.ok();
        let mut served = listing.clone().filter(ProbeResult::was_served);
        // A server that opens sessions for anyone may also let anyone listen to them and end them.
        let handshake_needs_token = !self.protection.refusal.is_tool_listing();
        if served.is_none() && handshake_needs_token {
            served = probe.send_to_session(Method::GET, Caller::WithoutToken).await.filter(opened_stream);
        }
        if served.is_none() && handshake_needs_token {
            served = try_ending(&mut probe, Caller::WithoutToken).await.and_then(Deletion::if_obeyed);
        }
        probe.close().await;

        let requirement = ids::AUTH_EVERY_REQUEST_CHECKED;
        if let Some(result) = served {
            let request = if result.is_tool_listing() { "`tools/list`" } else { result.request.method.as_str() };
            let message = format!("after a request with a token, a {request} without one was served");
            self.verdicts.fail(requirement, message, result.in_response(Place::Status).after([&control]));
            return None;
        }
        let with_made_up = with_made_up?;
        if with_made_up.was_served() && !self.serves_any_token() {
            let message = "after a request with a good token, a `tools/list` with a made-up one was served";
            self.verdicts.fail(requirement, message, with_made_up.in_response(Place::Status).after([&control]));
        } else if with_made_up.was_refused() && listing?.was_refused() {
            self.verdicts.pass(requirement);
        }
        Some(with_made_up.was_refused())
    }

    /// A server may keep nothing in a session, so serving another user there is harmless. Letting them end it is not.
    pub async fn try_session_as(&mut self, other_user: &HeaderValue) -> Option<()> {
        let (mut probe, control) = self.open_session().await?;
        let deletion = try_ending(&mut probe, Caller::Other(other_user)).await;
        probe.close().await;
        match deletion? {
            Deletion::Obeyed(result) => {
                let message = "a second user sent DELETE with the first user's session id, and the session ended";
                let evidence = result.in_response(Place::Status).after([&control]);
                self.verdicts.fail(ids::AUTH_SESSION_BOUND_TO_USER, message, evidence);
            }
            Deletion::Refused => self.verdicts.pass(ids::AUTH_SESSION_BOUND_TO_USER),
        }
        Some(())
    }
}

/// A web page or a health check at the endpoint's URL is no part of the session.
fn opened_stream(result: &ProbeResult) -> bool {
    result.response.is_success() && headers::has_content_type(&result.response.headers, headers::EVENT_STREAM)
}

enum Deletion {
    Obeyed(Box<ProbeResult>),
    Refused,
}

impl Deletion {
    fn if_obeyed(self) -> Option<ProbeResult> {
        if let Deletion::Obeyed(result) = self { Some(*result) } else { None }
    }
}

/// Sends a DELETE, and sees whether the session's owner is still served. A server that lets nobody end a session, or
/// that accepts the DELETE and does nothing, shows neither outcome.
async fn try_ending(probe: &mut AccessProbe, caller: Caller<'_>) -> Option<Deletion> {
    let deletion = probe.send_to_session(Method::DELETE, caller).await?;
    let afterwards = probe.list_tools(Caller::Same).await.ok()?;
    if deletion.response.is_success() && matches!(afterwards.status(), 400 | 404) && !afterwards.was_admitted() {
        return Some(Deletion::Obeyed(Box::new(deletion)));
    }
    (matches!(deletion.status(), 400..=404) && afterwards.was_admitted()).then_some(Deletion::Refused)
}
