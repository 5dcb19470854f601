//! Signs in to a protected server, and renews the token for as long as a run lasts.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::Era;
use tokio::sync::{Mutex, MutexGuard};
use tokio::task::JoinSet;

use super::http::{OAuthHttp, bearer_header};
use super::minter::{Claims, TokenMinter};
use super::mock_issuer::MINT_ENDPOINT;
use super::probe::{AccessProbe, ProbeResult, ProbeToken};
use super::sign_in::{AuthorizationServer, SignIn, SignInError, SignInRecord, SignInStep, Tokens};
use crate::Error;
use crate::connect::credentials::Credentials;
use crate::connect::target::Target;
use crate::connect::transport::Bearer;
use crate::judge::challenge::Challenge;

/// A token is renewed when this share of its lifetime is over.
const RENEWAL_POINT: f64 = 0.75;
const MIN_RENEWAL_PAUSE: Duration = Duration::from_millis(250);

/// A sign-in that succeeded. Its token is renewed until this is dropped.
pub struct Access {
    bearer: Bearer,
    state: Arc<Mutex<AccessState>>,
    _renewal: JoinSet<()>,
}

pub struct AccessState {
    pub sign_in: SignIn,
    pub tokens: Tokens,
    /// Why the token is no longer being renewed, if a renewal failed.
    pub renewal_failure: Option<SignInError>,
    bearer: Bearer,
}

/// A sign-in that failed.
pub struct AccessDenied {
    pub error: Error,
    /// What the authorization server had sent by then, if we got as far as being its client.
    pub record: Option<Box<SignInRecord>>,
}

impl Access {
    pub async fn obtain(target: &Target, credentials: &Credentials) -> Result<Access, AccessDenied> {
        let masked = |error: Error| Error::SignIn(credentials.secrets.mask(&error.to_string()).into_owned());
        let (mut sign_in, challenge) = match become_client(target, credentials).await {
            Ok(begun) => begun,
            Err(error) => return Err(AccessDenied { error: masked(error), record: None }),
        };
        let may_step_up = credentials.plan.scope.is_none();
        match accepted_tokens(target, &mut sign_in, challenge, may_step_up).await {
            Ok((tokens, bearer)) => Ok(Access::start_renewing(sign_in, tokens, bearer)),
            Err(error) => Err(AccessDenied { error: masked(error), record: Some(Box::new(sign_in.record().clone())) }),
        }
    }

    fn start_renewing(sign_in: SignIn, tokens: Tokens, bearer: Bearer) -> Access {
        let state = AccessState { sign_in, tokens, renewal_failure: None, bearer: bearer.clone() };
        let state = Arc::new(Mutex::new(state));
        let mut renewal = JoinSet::new();
        renewal.spawn(keep_renewing(state.clone()));
        Access { bearer, state, _renewal: renewal }
    }

    pub fn bearer(&self) -> &Bearer {
        &self.bearer
    }

    /// Returns `None` unless we signed in at the mock issuer.
    pub async fn minter(&self) -> Option<TokenMinter> {
        TokenMinter::of(&self.lock().await.sign_in)
    }

    /// The `Authorization` header of a second user, if the issuer is the mock and the server admits that user.
    pub async fn other_user(&self, target: &Target) -> Option<String> {
        let minter = self.minter().await?;
        let token = minter.mint(Claims { user: "other-user", ..minter.usual_claims() }).await?;
        let refusal = find_refusal(target, ProbeToken::Header(bearer_header(&token).ok()?)).await.ok()?;
        refusal.is_none().then(|| format!("Bearer {token}"))
    }

    /// Gives the sign-in to the caller. No renewal happens while the guard is held.
    pub async fn lock(&self) -> MutexGuard<'_, AccessState> {
        self.state.lock().await
    }
}

impl AccessState {
    /// Uses these tokens from now on, in every session.
    pub fn set_tokens(&mut self, tokens: Tokens) {
        if let Ok(header) = bearer_header(&tokens.access) {
            self.bearer.replace(header);
        }
        self.tokens = tokens;
    }
}

/// Gets the server's challenge, finds its authorization server, and becomes a client of that.
async fn become_client(target: &Target, credentials: &Credentials) -> Result<(SignIn, Challenge), Error> {
    let http = OAuthHttp::for_target(target, &credentials.secrets)
        .ok_or_else(|| Error::Usage("signing in needs a URL".to_owned()))?;
    let refusal = find_refusal(target, ProbeToken::None).await?;
    let challenge = refusal.and_then(|refusal| refusal.challenge().ok()).unwrap_or_default();
    let server = AuthorizationServer::discover(&http, &challenge, credentials.plan.issuer.as_deref()).await?;
    if credentials.mock_issuer.is_some() && server.metadata.get(MINT_ENDPOINT).is_none() {
        return Err(Error::SignIn(format!("the server names the issuer {}, and not the mock issuer", server.issuer)));
    }
    let sign_in = SignIn::at(server, &http, &credentials.plan).await?;
    Ok((sign_in, challenge))
}

/// Gets tokens that the server accepts. With `may_step_up`, we ask once more if the server wants more scope.
async fn accepted_tokens(
    target: &Target,
    sign_in: &mut SignIn,
    mut challenge: Challenge,
    mut may_step_up: bool,
) -> Result<(Tokens, Bearer), Error> {
    loop {
        let tokens = sign_in.answer(&challenge).await?;
        let header = bearer_header(&tokens.access)?;
        let Some(refusal) = find_refusal(target, ProbeToken::Header(header.clone())).await? else {
            return Ok((tokens, Bearer::new(header)));
        };
        challenge = refusal.challenge().unwrap_or_default();
        if may_step_up && challenge.wants_more_scope() {
            may_step_up = false;
            continue;
        }
        let mut reason = refusal.response.summary();
        if let Some(scope) = &challenge.scope {
            reason += &format!("; it names the scope `{scope}`");
        }
        return Err(SignInStep::FirstUse.failed(reason).into());
    }
}

/// The server's refusal of this token, if it refuses it. The modern era is tried if the legacy one gets another error.
async fn find_refusal(target: &Target, token: ProbeToken) -> Result<Option<ProbeResult>, Error> {
    let legacy = AccessProbe::run(target, Era::Legacy.newest(), token.clone()).await?;
    if legacy.was_refused() {
        return Ok(Some(legacy));
    }
    if legacy.status() < 400 {
        return Ok(None);
    }
    let modern = AccessProbe::run(target, Era::Modern.newest(), token).await;
    Ok(modern.ok().filter(ProbeResult::was_refused))
}

async fn keep_renewing(shared: Arc<Mutex<AccessState>>) {
    loop {
        let Some(lifetime) = shared.lock().await.tokens.lifetime else { return };
        tokio::time::sleep(lifetime.mul_f64(RENEWAL_POINT).max(MIN_RENEWAL_PAUSE)).await;
        let state = &mut *shared.lock().await;
        match state.sign_in.renew(&state.tokens).await {
            Ok(tokens) => state.set_tokens(tokens),
            Err(error) => {
                state.renewal_failure = Some(error);
                return;
            }
        }
    }
}
