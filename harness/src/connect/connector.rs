//! Makes a target ready for sessions: launches its HTTP server and signs in, as far as it needs either.

use std::ops::{Deref, DerefMut};

use super::oauth::access::{Access, AccessDenied};
use super::oauth::mock_issuer::MockIssuer;
use super::target::Target;
use super::transport::Dialer;
use crate::Error;

/// A [`Dialer`] whose server is running, and whose requests carry the token of our sign-in if there was one.
pub struct Connector {
    dialer: Dialer,
    /// How signing in went, if the target asks for it.
    sign_in: Option<Result<Access, AccessDenied>>,
    _mock_issuer: Option<MockIssuer>,
}

impl Connector {
    /// Fails if the server cannot be launched or signing in fails. Without `keep_alive`, each HTTP request has its own
    /// connection.
    pub async fn start(target: Target, keep_alive: bool) -> Result<Connector, Error> {
        let connector = Connector::open(target, keep_alive).await?;
        match connector.denial() {
            Some(error) => Err(error),
            None => Ok(connector),
        }
    }

    /// Like [`Connector::start`], but if signing in fails it goes on without a token.
    pub async fn open(target: Target, keep_alive: bool) -> Result<Connector, Error> {
        let mut dialer = Dialer::new(target, keep_alive)?;
        let Some(credentials) = dialer.target.credentials.clone() else {
            dialer.restart().await?;
            return Ok(Connector { dialer, sign_in: None, _mock_issuer: None });
        };
        // The secret is noted first, because a server that fails to start may print it.
        if let Some(secret) = credentials.plan.client.as_ref().and_then(|client| client.secret.as_ref()) {
            credentials.secrets.add(secret);
        }
        // The issuer starts before the server, which may ask it for metadata as it starts.
        let mock_issuer = match credentials.mock_issuer {
            Some(address) => Some(MockIssuer::start(address).await?),
            None => None,
        };
        dialer.restart().await?;
        // The future is large, and boxing it keeps that size out of every caller's.
        let sign_in = Box::pin(Access::obtain(&dialer.target, &credentials)).await;
        if let Ok(access) = &sign_in {
            dialer.set_bearer(access.bearer());
        }
        Ok(Connector { dialer, sign_in: Some(sign_in), _mock_issuer: mock_issuer })
    }

    /// Our sign-in, if it succeeded.
    pub(crate) fn access(&self) -> Option<&Access> {
        self.sign_in.as_ref()?.as_ref().ok()
    }

    /// Our sign-in, if it failed.
    pub(crate) fn failed_sign_in(&self) -> Option<&AccessDenied> {
        self.sign_in.as_ref()?.as_ref().err()
    }

    /// Why signing in failed, if it did.
    pub fn denial(&self) -> Option<Error> {
        self.failed_sign_in().map(|denied| denied.error.clone())
    }
}

impl Deref for Connector {
    type Target = Dialer;

    fn deref(&self) -> &Dialer {
        &self.dialer
    }
}

impl DerefMut for Connector {
    fn deref_mut(&mut self) -> &mut Dialer {
        &mut self.dialer
    }
}
