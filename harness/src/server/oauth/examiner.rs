//! Judging a protected server. Only requests that open a conversation or list tools are sent.

use http::HeaderValue;
use http::header::AUTHORIZATION;
use mcp_proctor_mock::oauth::{Call, Endpoint, MINT_ENDPOINT, Reply, Visit};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::ids;

use super::metadata::Published;
use super::tokens::{Mint, Trials, admits};
use crate::connect::oauth::knock::{Knocker, bearer, is_refusal};
use crate::connect::oauth::sheet::Sheet;
use crate::connect::oauth::web::{Answered, Web};
use crate::connect::transport::{Access, Connector, web_around};

/// The parts of the judging, under the names that they have as scenarios.
pub const PARTS: [&str; 3] = [METADATA, TOKENS, "authorization/issuer"];
const METADATA: &str = "authorization/metadata";
const TOKENS: &str = "authorization/tokens";

/// A server, and what we have to get in with.
pub struct Examiner<'a> {
    web: Web,
    connector: &'a Connector,
    issuer: Option<Sheet>,
}

/// How a server meets a stranger in one revision.
pub struct Protection {
    pub revision: Revision,
    refusal: Visit,
    /// Whether our knock is what it refuses, so that knocking can put tokens to the test.
    guards_knock: bool,
    published: Published,
}

impl Protection {
    /// Whether it authorizes as only 2025-03-26 does.
    pub fn is_own_issuer(&self) -> bool {
        self.published.is_own_issuer()
    }
}

impl<'a> Examiner<'a> {
    pub fn new(connector: &'a Connector, secrets: &Secrets) -> Option<Examiner<'a>> {
        Some(Examiner { web: web_around(&connector.target, secrets)?, connector, issuer: None })
    }

    fn access(&self) -> Option<&'a Access> {
        self.connector.sign_in.as_ref()?.as_ref().ok()
    }

    fn authorization(&self) -> Option<HeaderValue> {
        let given = || self.connector.target.headers.get(AUTHORIZATION).cloned();
        self.access().map(|access| access.bearer.header()).or_else(given)
    }

    pub fn has_credentials(&self) -> bool {
        self.authorization().is_some()
    }

    /// None if the server has refused us nothing.
    pub async fn protection(&self, revision: Revision) -> Option<Protection> {
        let knock = Knocker::new(&self.web, revision, None).knock().await.ok()?;
        let guards_knock = is_refusal(&knock) || (!admits(&knock) && self.is_admitted(revision).await);
        let refusal = if guards_knock {
            knock
        } else {
            let reply = Reply { headers: self.connector.challenge()?.clone(), ..Reply::empty(401) };
            Visit::new(Endpoint::Mcp, Call::new(http::Method::POST, self.web.endpoint.clone()), Some(reply))
        };
        let published = Published::fetch(&self.web, &refusal, revision).await;
        Some(Protection { revision, refusal, guards_knock, published })
    }

    async fn is_admitted(&self, revision: Revision) -> bool {
        let Some(authorization) = self.authorization() else { return false };
        Knocker::new(&self.web, revision, Some(authorization)).knock().await.is_ok_and(|visit| admits(&visit))
    }

    pub async fn play(&mut self, part: &str, protection: &Protection) -> Sheet {
        match part {
            METADATA => self.metadata(protection),
            TOKENS => self.tokens(protection).await,
            _ => match &self.issuer {
                Some(known) => known.clone(),
                None => self.issuer.insert(self.sign_in().await).clone(),
            },
        }
    }

    fn metadata(&self, Protection { revision, refusal, published, .. }: &Protection) -> Sheet {
        let mut sheet = Sheet::default();
        if published.shows_oauth() || self.connector.target.credentials.is_some() {
            sheet.held(ids::AUTH_FRAMEWORK_FOLLOWED);
            published.judge(&self.web.endpoint, refusal, *revision, &mut sheet);
        } else if published.resource.inconclusive {
            return Sheet::skipped(published.resource.why_not());
        } else if refusal.status() == Some(401) || self.has_credentials() {
            let fault = format!("it answers {}, and {}", refusal.outcome(), published.resource.why_not());
            sheet.broken(ids::AUTH_FRAMEWORK_FOLLOWED, fault, [refusal]);
        } else {
            return Sheet::skipped("a 403 with no sign of OAuth may come from a firewall");
        }
        sheet
    }

    async fn tokens(&self, protection: &Protection) -> Sheet {
        if !protection.guards_knock {
            return Sheet::skipped("the server lists its tools to anyone, and no tool is called to try a token");
        }
        if !protection.published.shows_oauth() {
            return Sheet::skipped("the server does not use OAuth");
        }
        let mut sheet = Sheet::default();
        let mut trials = Trials { web: &self.web, revision: protection.revision, sheet: &mut sheet };
        trials.made_up_tokens().await;
        if let Some(authorization) = self.authorization() {
            trials.narrow_token(authorization.clone()).await;
            trials.session_without_token(authorization, &protection.refusal).await;
        }
        let mut mint = None;
        if let Some(access) = self.access() {
            let sign_in = &mut access.state.lock().await.0;
            mint = sign_in.authority.endpoint(MINT_ENDPOINT).ok().map(|url| Mint {
                url,
                resource: sign_in.authority.resource.clone(),
                scope: sign_in.scope(),
            });
            match &mint {
                Some(mint) => drop(trials.minted_tokens(mint).await),
                None => {
                    if let Some(narrow) = sign_in.token_without_scope().await.and_then(|token| bearer(&token).ok()) {
                        trials.narrow_token(narrow).await;
                    }
                }
            }
        }
        if mint.is_none() {
            let remark = "Expired tokens, those for another audience and those in a URL were not tried: for that, \
                          have the server trust the issuer that --mock-issuer starts.";
            sheet.remarks.push(remark.into());
        }
        sheet
    }

    /// What the authorization server shows to a client. It is the same in every revision.
    async fn sign_in(&self) -> Sheet {
        let Some(access) = self.access() else {
            let denied = self.connector.sign_in.as_ref().and_then(|sign_in| sign_in.as_ref().err());
            let marks = denied.map(|denied| denied.sheet.marks.clone()).unwrap_or_default();
            return Sheet { marks, ..Sheet::skipped("mcp-proctor did not sign in") };
        };
        let (sign_in, tokens) = &mut *access.state.lock().await;
        *tokens = sign_in.experiment(tokens.clone()).await;
        access.bearer.renew(tokens);
        sign_in.sheet.clone()
    }
}
