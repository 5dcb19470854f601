//! How the guard and the authorization server behave. The defaults follow every revision.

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

/// Members that replace those of a document. `null` removes one. In text, `{origin}` is the sender's origin, and
/// `{ORIGIN}` the same in upper case.
pub type Edits = Map<String, Value>;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResourceSetup {
    /// The path of the protected resource metadata, if there is any.
    pub metadata_at: Option<String>,
    pub metadata: Edits,
    /// The scheme of the challenges, if any are sent.
    pub scheme: Option<String>,
    /// The parameters of the challenge of a 401.
    pub challenge: Edits,
    /// The parameters of the challenge of a 403.
    pub scope_challenge: Edits,
    /// What a request needs, unless `method_scopes` has its method.
    pub scopes: Vec<String>,
    pub method_scopes: BTreeMap<String, Vec<String>>,
    /// Methods that need no token: those of MCP, or of HTTP for a request that has none.
    pub open: Vec<String>,
    /// What happens once, after the first request that a token let in.
    pub then: Option<Change>,
    /// Statuses to use in place of the right ones. With 200, the request is served.
    pub statuses: BTreeMap<Objection, u16>,
    pub lapses: Vec<ResourceLapse>,
}

/// Why the guard would turn a request away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objection {
    Absent,
    Invalid,
    Expired,
    Audience,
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
    TakesQueryToken,
    TrustsSessions,
    /// No scope is ever enough.
    Insatiable,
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
    /// It also does as this says: an endpoint, a way to register or a way to authenticate that is removed is not served.
    pub metadata: Edits,
    /// The parameters of an authorization response.
    pub redirect: Edits,
    /// The members of a token response.
    pub token: Edits,
    /// Clients that are registered beforehand.
    pub clients: Vec<Client>,
    pub lapses: Vec<IssuerLapse>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IssuerLapse {
    IgnoresVerifier,
    RedirectsAnywhere,
    KeepsRefreshToken,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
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
            clients: Vec::new(),
            lapses: Vec::new(),
        }
    }
}

/// The members of the object `document` after `edits`, without those that are `null`.
pub(super) fn edited(document: Value, edits: &Edits, origin: &str) -> Map<String, Value> {
    let mut members = if let Value::Object(members) = document { members } else { Map::new() };
    members.extend(edits.iter().map(|(key, value)| (key.clone(), filled(value, origin))));
    members.retain(|_, value| !value.is_null());
    members
}

fn filled(value: &Value, origin: &str) -> Value {
    match value {
        Value::String(text) => text.replace("{origin}", origin).replace("{ORIGIN}", &origin.to_uppercase()).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, origin)).collect(),
        other => other.clone(),
    }
}
