//! How the guard and the authorization server behave. This is the format of `--protect-with` and of a fault's
//! `authorization`. The defaults are correct in every revision.

use std::collections::BTreeMap;

use jsonwebtoken::jwk::Jwk;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::uri::{OAUTH_METADATA, RESOURCE_METADATA};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    pub resource: ResourceSetup,
    pub issuer: IssuerSetup,
}

/// Members that replace those of a JSON object. `null` removes one. In a string, `{origin}` becomes the origin of the
/// server that sends the object, and `{ORIGIN}` the same in upper case.
pub type Edits = Map<String, Value>;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResourceSetup {
    /// The path of the protected resource metadata, if there is any.
    pub metadata_at: Option<String>,
    /// Changes to that metadata.
    pub metadata: Edits,
    /// The scheme of the challenges, if any are sent.
    pub scheme: Option<String>,
    /// Changes to the parameters of the challenge in a 401.
    pub challenge: Edits,
    /// Changes to the parameters of the challenge in a 403.
    pub scope_challenge: Edits,
    /// The scopes that a request needs, unless `method_scopes` has its method.
    pub scopes: Vec<String>,
    pub method_scopes: BTreeMap<String, Vec<String>>,
    /// The methods that need no token. These are MCP methods or, for a request without a message, HTTP methods.
    pub open: Vec<String>,
    /// What happens once, after the first request whose token is accepted.
    pub then: Option<Change>,
    /// Statuses to use in place of the right ones. With 200, the request is served.
    pub statuses: BTreeMap<TokenProblem, u16>,
    /// Faults that the other keys cannot express.
    pub lapses: Vec<ResourceLapse>,
}

/// What is wrong with a request's token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TokenProblem {
    Absent,
    Invalid,
    Expired,
    /// It was issued for another server.
    Audience,
    /// It has too little scope.
    Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// The token of that request expires.
    Expire,
    /// A second authorization server takes the place of the first.
    Move,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ResourceLapse {
    /// A token in the URL's query is accepted.
    TakesQueryToken,
    /// A request with a session id needs no token.
    TrustsSessions,
    /// No scope is ever enough.
    Insatiable,
    /// A request with a session id needs a token, but any will do.
    ChecksTokenOnce,
    /// Any user may act in any session.
    SharesSessions,
    /// The claims of a JWT are believed, whatever its signature.
    IgnoresSignatures,
    /// The claims of a JWT are believed if it has no signature.
    TakesUnsignedTokens,
    /// A token that names no audience is accepted.
    AudienceOptional,
    /// An audience that only starts with the server's URL is accepted.
    AudienceByPrefix,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IssuerSetup {
    /// Whether it lives at the MCP server's origin, as in 2025-03-26, and not on a port of its own.
    pub cohosted: bool,
    /// The path in its identifier.
    pub path: String,
    /// The path below which its endpoints are, if not `path`.
    pub endpoints_at: Option<String>,
    /// The path of its metadata, if there is any.
    pub metadata_at: Option<String>,
    /// Changes to its metadata. An endpoint or a way to register or authenticate that is removed here also stops working.
    pub metadata: Edits,
    /// Changes to the parameters of an authorization response.
    pub redirect: Edits,
    /// Changes to the members of a token response.
    pub token: Edits,
    /// If this is set, every registration is refused, with it as the `error_description`.
    pub refuses_registration: Option<String>,
    /// Clients that are registered beforehand.
    pub clients: Vec<RegisteredClient>,
    /// Faults that the other keys cannot express.
    pub lapses: Vec<IssuerLapse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IssuerLapse {
    /// The PKCE verifier is not checked.
    IgnoresVerifier,
    /// The PKCE verifier is checked only if one is sent.
    VerifierOptional,
    /// A code can be redeemed many times.
    KeepsCodes,
    /// Any redirect URI is accepted.
    RedirectsAnywhere,
    /// A redirect URI that only starts with a registered one is accepted.
    RedirectsByPrefix,
    /// A `resource` whose scheme is in upper case gets no token.
    ComparesResourceAsText,
    /// A refresh gives the same refresh token again.
    KeepsRefreshToken,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegisteredClient {
    pub id: String,
    pub secret: Option<String>,
    /// The public key of a client that uses `private_key_jwt`.
    pub key: Option<Jwk>,
    /// If there are none, any URI on loopback will do.
    #[serde(default)]
    pub redirect_uris: Vec<String>,
}

impl Default for ResourceSetup {
    fn default() -> Self {
        ResourceSetup {
            metadata_at: Some(format!("{RESOURCE_METADATA}/mcp")),
            metadata: Edits::new(),
            scheme: Some("Bearer".into()),
            challenge: Edits::new(),
            scope_challenge: Edits::new(),
            scopes: vec!["mcp:basic".into()],
            method_scopes: BTreeMap::new(),
            open: Vec::new(),
            then: None,
            statuses: BTreeMap::new(),
            lapses: Vec::new(),
        }
    }
}

impl Default for IssuerSetup {
    fn default() -> Self {
        IssuerSetup {
            cohosted: false,
            path: String::new(),
            endpoints_at: None,
            metadata_at: Some(OAUTH_METADATA.into()),
            metadata: Edits::new(),
            redirect: Edits::new(),
            token: Edits::new(),
            refuses_registration: None,
            clients: Vec::new(),
            lapses: Vec::new(),
        }
    }
}

/// Applies `edits` to the object `document`, and removes every member that is `null`.
pub(super) fn edited(document: Value, edits: &Edits, origin: &str) -> Map<String, Value> {
    let mut members = if let Value::Object(members) = document { members } else { Map::new() };
    members.extend(edits.iter().map(|(key, value)| (key.clone(), with_origin(value, origin))));
    members.retain(|_, value| !value.is_null());
    members
}

fn with_origin(value: &Value, origin: &str) -> Value {
    match value {
        Value::String(text) => text.replace("{origin}", origin).replace("{ORIGIN}", &origin.to_uppercase()).into(),
        Value::Array(items) => items.iter().map(|item| with_origin(item, origin)).collect(),
        other => other.clone(),
    }
}
