//! Why a sign-in failed. Every failure names its step, so that the user knows where to look.

use std::fmt;

use crate::Error;

#[derive(Clone, Debug, thiserror::Error)]
#[error("signing in failed at {step}: {reason}")]
pub struct SignInError {
    pub step: SignInStep,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignInStep {
    ResourceMetadata,
    IssuerMetadata,
    Registration,
    Authorization,
    Token,
    FirstUse,
    Refresh,
}

impl SignInStep {
    /// The error for a failure at this step.
    pub(crate) fn failed(self, reason: impl ToString) -> SignInError {
        SignInError { step: self, reason: reason.to_string() }
    }
}

impl fmt::Display for SignInStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            SignInStep::ResourceMetadata => "the protected resource metadata",
            SignInStep::IssuerMetadata => "the authorization server metadata",
            SignInStep::Registration => "the registration of the client",
            SignInStep::Authorization => "the authorization request",
            SignInStep::Token => "the token request",
            SignInStep::FirstUse => "the first use of the token",
            SignInStep::Refresh => "the refresh of the token",
        })
    }
}

impl From<SignInError> for Error {
    fn from(error: SignInError) -> Error {
        Error::SignIn(error.to_string())
    }
}
