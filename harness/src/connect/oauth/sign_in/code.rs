//! The authorization code flow, with PKCE.

use crate::connect::random::random_text;
use http::Method;
use mcp_proctor_mock::oauth::{Call, Endpoint, Visit, pkce_challenge};
use mcp_proctor_scenarios::catalogue::ids;
use url::{Position, Url};

use super::{Failure, SignIn, Step, scope_field};
use crate::connect::oauth::web::Answered;

/// How many redirects an authorization server may take to answer by itself.
const MAX_HOPS: usize = 4;

pub(super) struct Code {
    value: String,
    pub verifier: String,
    redirect_uri: String,
}

impl SignIn {
    pub(super) fn authorization_url(&self, redirect_uri: &str, state: &str, verifier: &str) -> Result<Url, String> {
        let mut url = self.authority.endpoint("authorization_endpoint")?;
        url.query_pairs_mut()
            .extend_pairs([
                ("response_type", "code"),
                ("client_id", &self.client.id),
                ("redirect_uri", redirect_uri),
                ("state", state),
                ("code_challenge", &pkce_challenge(verifier)),
                ("code_challenge_method", "S256"),
                ("resource", &self.authority.resource),
            ])
            .extend_pairs(scope_field(&self.scopes));
        Ok(url)
    }

    pub(super) async fn authorize(&mut self) -> Result<Code, Failure> {
        self.ask_for_code().await.map_err(|why| Step::Authorization.failed(why))
    }

    async fn ask_for_code(&mut self) -> Result<Code, String> {
        let callback = self.callback.as_ref().ok_or("a client that acts for itself gets no code")?;
        let (state, verifier, redirect_uri) = (random_text(), random_text(), callback.uri.clone());
        let url = self.authorization_url(&redirect_uri, &state, &verifier)?;
        let response = match self.answer_without_a_person(url.clone(), &redirect_uri).await? {
            Some(response) => response,
            None => {
                self.attended = true;
                callback.await_person(&url, &state).await?
            }
        };
        self.web.keep_secret(response.field("code"));
        if response.field("state") != Some(state) {
            return Err("the response does not return our `state`".into());
        }
        self.check_issuer(&response)?;
        let value = response.field("code").ok_or_else(|| {
            let details: Vec<String> =
                ["error", "error_description"].iter().filter_map(|f| response.field(f)).collect();
            format!(
                "the sign-in was refused: {}",
                Some(details.join(": ")).filter(|why| !why.is_empty()).unwrap_or("no code".into())
            )
        })?;
        Ok(Code { value, verifier, redirect_uri })
    }

    /// The response, if the authorization server redirects straight back, as those made for tests do.
    async fn answer_without_a_person(&self, mut url: Url, redirect_uri: &str) -> Result<Option<Call>, String> {
        for _ in 0..MAX_HOPS {
            let visit = self.web.send(Endpoint::Authorize, Call::new(Method::GET, url.clone())).await?;
            match visit.redirect() {
                Some(next) if next[..Position::AfterPath] == *redirect_uri => {
                    return Ok(Some(Call::new(Method::GET, next)));
                }
                Some(next) if next.origin() == url.origin() => url = next,
                None if visit.status() == Some(404) || (!visit.succeeded() && visit.body()["error"].is_string()) => {
                    return Err(format!("{} answered {}", &url[..Position::AfterPath], visit.outcome()));
                }
                _ => break,
            }
        }
        Ok(None)
    }

    /// Makes sure, as RFC 9207 has it, that the response comes from the authorization server that we asked.
    fn check_issuer(&mut self, response: &Call) -> Result<(), String> {
        let advertised = self.authority.advertises("authorization_response_iss_parameter_supported");
        let expected = self.authority.metadata["issuer"].as_str().unwrap_or_default();
        let evidence = Visit::new(Endpoint::Authorize, response.clone(), None);
        let fault = match response.field("iss") {
            Some(iss) => {
                let unadvertised = (!advertised).then(|| "the authorization response has `iss`".to_owned());
                self.sheet.check(ids::AUTH_ISS_ADVERTISED, unadvertised, [&evidence]);
                (iss != expected).then(|| format!("the response's `iss` is \"{iss}\", and not \"{expected}\""))
            }
            None if advertised => Some("the response has no `iss`, although the metadata promises one".into()),
            None => return Ok(()),
        };
        self.sheet.check(ids::AUTH_ISS_SENT, fault.clone(), [&evidence]);
        fault.map_or(Ok(()), Err)
    }

    pub(super) async fn redeem(&self, code: &Code) -> Result<Visit, Failure> {
        let fields = [("code", &code.value), ("code_verifier", &code.verifier), ("redirect_uri", &code.redirect_uri)];
        let fields = fields.map(|(name, value)| (name, value.clone())).to_vec();
        self.request_token("authorization_code", fields).await.map_err(|why| Step::Token.failed(why))
    }
}
