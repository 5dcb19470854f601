//! Getting in to a protected server, and staying in for as long as a run lasts.

use std::sync::Arc;
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use mcp_proctor_mock::oauth::{Issuer, IssuerSetup, Log, MINT_ENDPOINT, Visit};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::Era;
use tokio::sync::{Mutex, watch};
use tokio::task::JoinSet;

use super::agent::Network;
use crate::connect::oauth::knock::{Knocker, bearer, is_refusal};
use crate::connect::oauth::sheet::Sheet;
use crate::connect::oauth::sign_in::{Authority, Credentials, SignIn, Tokens};
use crate::connect::oauth::web::{Answered, Web};
use crate::connect::target::Target;
use crate::judge::challenge::Challenge;

/// A token is renewed when this much of its life is over.
const RENEWAL_POINT: f64 = 0.75;
const MIN_RENEWAL_PAUSE: Duration = Duration::from_millis(250);

/// Starts the mock authorization server, if the target's server is to trust it.
pub async fn mock_issuer(target: &Target) -> Result<Option<Issuer>, String> {
    let Some(address) = target.credentials.as_ref().and_then(|credentials| credentials.mock_issuer) else {
        return Ok(None);
    };
    let issuer = Issuer::listen(address, IssuerSetup::default(), Log::default()).await;
    issuer.map(Some).map_err(|error| format!("the mock issuer cannot listen on {address}: {error}"))
}

/// An `Authorization` header that is replaced whenever its token is renewed.
#[derive(Clone)]
pub struct Bearer {
    first: HeaderValue,
    current: watch::Sender<HeaderValue>,
}

impl Bearer {
    pub fn header(&self) -> HeaderValue {
        self.current.borrow().clone()
    }

    /// Brings our token up to date in a request. A scenario's own header, or its lack of one, stays.
    pub fn freshen(&self, headers: &mut HeaderMap) {
        if let Some(header) = headers.get_mut(AUTHORIZATION).filter(|header| **header == self.first) {
            *header = self.header();
        }
    }

    pub fn renew(&self, tokens: &Tokens) {
        if let Ok(header) = bearer(&tokens.access) {
            self.current.send_replace(header);
        }
    }
}

/// A sign-in that succeeded. Its token is kept fresh until this is dropped.
pub struct Access {
    pub bearer: Bearer,
    pub state: Arc<Mutex<(SignIn, Tokens)>>,
    _renewal: JoinSet<()>,
}

/// A sign-in that failed, and what the authorization server had shown of itself by then.
pub struct Denied {
    pub why: String,
    pub sheet: Sheet,
}

impl<T: std::fmt::Display> From<T> for Denied {
    fn from(why: T) -> Denied {
        Denied { why: why.to_string(), sheet: Sheet::default() }
    }
}

/// The web around a target that has a URL. The target's own `Authorization` is left out.
pub fn web_around(target: &Target, secrets: &Secrets) -> Option<Web> {
    let mut headers = target.headers.clone();
    headers.remove(AUTHORIZATION);
    let agent = Arc::new(Network { patience: target.timeouts.reply });
    let mut web = Web::new(target.http_url()?.clone(), headers, agent, secrets.clone());
    web.trusted = target.credentials.as_ref().and_then(|credentials| credentials.plan.issuer.as_ref()?.parse().ok());
    Some(web)
}

/// The server's refusal of these credentials, in whichever era it makes one.
async fn refusal(web: &Web, authorization: Option<HeaderValue>) -> Result<Option<Visit>, String> {
    let legacy = Knocker::new(web, Era::Legacy.newest(), authorization.clone()).knock().await?;
    if is_refusal(&legacy) || legacy.succeeded() {
        return Ok(Some(legacy).filter(is_refusal));
    }
    Ok(Knocker::new(web, Era::Modern.newest(), authorization).knock().await.ok().filter(is_refusal))
}

fn challenge_of(refusal: Option<&Visit>) -> Challenge {
    refusal.and_then(|refusal| Challenge::read(&refusal.headers()).ok()).unwrap_or_default()
}

impl Access {
    /// Signs in, if the target says how.
    pub async fn obtain(target: &Target) -> Option<Result<Access, Denied>> {
        let credentials = target.credentials.as_ref()?;
        let masked = |denied: Denied| Denied { why: credentials.secrets.mask(&denied.why).into_owned(), ..denied };
        Some(Box::pin(Access::sign_in(target, credentials)).await.map_err(masked))
    }

    async fn sign_in(target: &Target, credentials: &Credentials) -> Result<Access, Denied> {
        let web = web_around(target, &credentials.secrets).ok_or("signing in needs a URL")?;
        web.keep_secret(credentials.plan.client.as_ref().and_then(|client| client.secret.clone()));
        let challenge = challenge_of(refusal(&web, None).await?.as_ref());
        let authority = Authority::discover(&web, &challenge, credentials.plan.issuer.as_deref()).await?;
        if credentials.mock_issuer.is_some() && authority.metadata.get(MINT_ENDPOINT).is_none() {
            return Err(format!("the server names the issuer {}, and not the mock issuer", authority.issuer).into());
        }
        let mut sign_in = SignIn::at(authority, &web, &credentials.plan).await?;
        let tokens = accepted_tokens(&web, &mut sign_in, challenge, credentials.plan.scope.is_none()).await;
        let tokens = tokens.map_err(|denied| Denied { sheet: sign_in.sheet.clone(), ..denied })?;
        let first = bearer(&tokens.access)?;
        let bearer = Bearer { current: watch::Sender::new(first.clone()), first };
        let (state, mut renewal) = (Arc::new(Mutex::new((sign_in, tokens))), JoinSet::new());
        renewal.spawn(keep_fresh(state.clone(), bearer.clone()));
        Ok(Access { bearer, state, _renewal: renewal })
    }
}

/// Tokens that the server takes, after one step up if it wants more scope and `may_widen`.
async fn accepted_tokens(
    web: &Web,
    sign_in: &mut SignIn,
    mut challenge: Challenge,
    mut may_widen: bool,
) -> Result<Tokens, Denied> {
    loop {
        let tokens = sign_in.answer(&challenge).await?;
        let Some(refused) = refusal(web, Some(bearer(&tokens.access)?)).await? else { return Ok(tokens) };
        challenge = challenge_of(Some(&refused));
        if !(challenge.wants_more_scope() && std::mem::take(&mut may_widen)) {
            let wanted = challenge.scope.map(|scope| format!("; it names the scope `{scope}`")).unwrap_or_default();
            return Err(
                format!("signing in failed at the first use of the token: {}{wanted}", refused.outcome()).into()
            );
        }
    }
}

async fn keep_fresh(state: Arc<Mutex<(SignIn, Tokens)>>, bearer: Bearer) {
    loop {
        let Some(lifetime) = state.lock().await.1.lifetime else { return };
        tokio::time::sleep(lifetime.mul_f64(RENEWAL_POINT).max(MIN_RENEWAL_PAUSE)).await;
        let (sign_in, tokens) = &mut *state.lock().await;
        match sign_in.renew(tokens).await {
            Ok(renewed) => *tokens = renewed,
            Err(failure) => return sign_in.sheet.remarks.push(format!("The token ran out, because {failure}.")),
        }
        bearer.renew(tokens);
    }
}
