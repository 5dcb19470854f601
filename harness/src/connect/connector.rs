//! Makes a target ready for sessions: launches its HTTP server and signs in, as far as it needs either.

use std::ops::{Deref, DerefMut};

use mcp_proctor_mock::oauth::Issuer;

use super::target::Target;
use super::transport::{Access, Denied, Dialer, mock_issuer};
use crate::Error;

/// A [`Dialer`] whose server is running and whose requests carry the token of our sign-in, if there was one.
pub struct Connector {
    dialer: Dialer,
    /// How signing in went, if the target asks for it.
    pub(crate) sign_in: Option<Result<Access, Denied>>,
    _mock_issuer: Option<Issuer>,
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
        // A server may ask its issuer for metadata as it starts.
        let mock_issuer = mock_issuer(&dialer.target).await.map_err(Error::System)?;
        dialer.restart().await?;
        let sign_in = Access::obtain(&dialer.target).await;
        if let Some(Ok(access)) = &sign_in {
            dialer.set_bearer(&access.bearer);
        }
        Ok(Connector { dialer, sign_in, _mock_issuer: mock_issuer })
    }

    /// Why signing in failed, if it did.
    pub fn denial(&self) -> Option<Error> {
        Some(Error::SignIn(self.sign_in.as_ref()?.as_ref().err()?.why.clone()))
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
